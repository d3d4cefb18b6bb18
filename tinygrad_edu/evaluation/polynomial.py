"""Polynomial regression: the simplest model whose flexibility can be turned up and down."""

import itertools
import math
from typing import Any, Self

import numpy as np

from tinygrad_edu.support import frames, matching, tables
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import not_fitted, number, whole_number

MOST_TERMS = 5_000
BLOCK_VALUES = 2**21


class PolynomialRegression:
    """A model that predicts a quantity by fitting a polynomial, such as a line or a parabola, to the data.

    It is linear regression on the powers of the inputs, and the simplest model whose flexibility can be
    turned up and down. With too low a degree it underfits, and with too high a degree it follows the noise,
    or overfits. It trains in an instant, so it is good for trying out `select_model`, `learning_curve` and
    `diagnose_model`.

    You need not scale the inputs. They are standardized, which means shifted and scaled to a mean of 0 and a
    standard deviation of 1, before their powers are taken, and the powers are standardized after. Both steps
    use the training set's statistics. That keeps even the tenth power of a calendar year accurate.

    Formula:
        ŷ = w₁·t₁ + w₂·t₂ + … + b        t are the standardized terms
        cost = Σ (ŷ − y)² / (2m) + λ · Σ w² / (2m)        for m examples

    Args:
        degree: The highest power, a whole number of at least 0. Degree 0 predicts a constant, 1 a straight
            line and 2 a parabola. With several features the terms include their products, so degree 2 of `u`
            and `v` has `u`, `v`, `u²`, `u·v` and `v²`. There may be at most 5,000 terms, counting the
            constant.
        lambda_: λ, the strength of the penalty on large weights, at least 0. A larger one gives a smoother
            curve that overfits less. The underscore is there because `lambda` is a reserved word in Python.
            Default: `0.0`, no penalty.

    Attributes:
        coef_: The weights `w` that `fit` found, one for each term, the lowest powers first. They belong to
            the standardized terms, so they are not the coefficients of the powers of your own `x`.
        intercept_: The bias `b`, which is the mean of `y` in the training set.

    Example:
        Three points of y = x² are enough to find the parabola.

        >>> model = tg.evaluation.PolynomialRegression(2).fit([1, 2, 3], [1, 4, 9])
        >>> model.predict([10]).round(6)
        array([100.])
    """

    _estimator_type = "regressor"

    def __init__(self, degree: int, lambda_: float = 0.0) -> None:
        self.degree = whole_number("degree", degree, minimum=0)
        self.lambda_ = number("lambda_", lambda_)
        self._names: list[str] | None = None

    def fit(self, X: Any, y: Any) -> Self:
        """Find the weights that give the lowest cost on these examples.

        They are solved for directly, so there is no learning rate and there are no epochs. Whatever the model
        had learnt before is replaced.

        Args:
            X: The inputs, as numbers with no gaps: shape `(m, features)` for `m` examples, or `(m,)` for one
                feature.
            y: The quantity to predict for each example: shape `(m,)`, or `(m, k)` for `k` quantities at once.

        Returns:
            The model itself, so that you can write `model = PolynomialRegression(2).fit(X, y)`.

        Raises:
            ValueError: If this degree and this many features make more than 5,000 terms.

        Example:
            The points lie on the line y = 2x + 1.

            >>> model = tg.evaluation.PolynomialRegression(1).fit([0, 1, 2], [1, 3, 5])
            >>> model.predict([10]).round(6)
            array([21.])
        """
        names, inputs, targets = frames.header_of(X), _columns(X), tables.as_numbers(y, "y").astype(float)
        tables.check_same_length(inputs, targets)
        if (count := math.comb(inputs.shape[1] + self.degree, self.degree)) > MOST_TERMS:
            raise ValueError(
                f"That makes {count:,} terms, over the limit of {MOST_TERMS:,}. Lower the degree."
            )
        self._names, self._input_scale = names, _scale(inputs)
        self._term_scale, self.intercept_ = self._scale_of_terms(inputs), targets.mean(0)
        self.coef_ = self._least_squares(inputs, targets - self.intercept_)
        return self

    def predict(self, X: Any) -> Array:
        """Compute the fitted polynomial's value for each example.

        Call `fit` first. Be wary of inputs outside the range of the training set, where a polynomial of a
        high degree soon shoots off.

        Args:
            X: The inputs, with the features that `fit` was given: shape `(m, features)`, or `(m,)` for one
                feature. If both tables have named columns, they are matched by name.

        Returns:
            An array of shape `(m,)`, or of shape `(m, k)` if the `y` that was given to `fit` had `k` columns.

        Example:
            >>> model = tg.evaluation.PolynomialRegression(2).fit([1, 2, 3], [1, 4, 9])
            >>> model.predict([4, 5]).round(6)
            array([16., 25.])
        """
        if not hasattr(self, "coef_"):
            raise not_fitted(self)
        inputs = _columns(matching.in_column_order(X, self._names))
        if inputs.shape[1] != (expected := len(self._input_scale[0])):
            raise ValueError(f"The model was fitted on {expected} features, but X has shape {inputs.shape}.")
        parts = [self._scaled_terms(inputs[rows]) @ self.coef_ for rows in self._blocks(inputs)]
        return np.concatenate(parts) + self.intercept_

    def _least_squares(self, inputs: Array, wanted: Array) -> Array:
        """Each example is an equation, `terms @ w = wanted`. The penalty adds `√λ·w = 0` for each weight.

        Solving them directly keeps digits that the normal equations, which square the matrix, would lose.
        """
        n, columns = len(self._term_scale[0]), wanted.reshape(len(wanted), -1)
        equations: Array = math.sqrt(self.lambda_) * np.eye(n, n + columns.shape[1])  # left sides, then right
        for rows in self._blocks(inputs):
            if rows.start:  # QR boils the equations so far down to a few with the same best solution
                equations = np.linalg.qr(equations, "r")
            equations = np.vstack([np.hstack([self._scaled_terms(inputs[rows]), columns[rows]]), equations])
        negligible = np.finfo(float).eps * (len(inputs) + n)
        w = np.linalg.lstsq(equations[:, :n], equations[:, n:], negligible)[0]
        return w.reshape(n, *wanted.shape[1:])

    def _blocks(self, inputs: Array) -> list[slice]:
        """A few rows at a time, as the terms of all of them can take hundreds of times the data's memory."""
        terms = math.comb(inputs.shape[1] + self.degree, self.degree)
        size = max(BLOCK_VALUES // terms, terms)
        return [slice(start, start + size) for start in range(0, len(inputs), size)]

    def _scale_of_terms(self, inputs: Array) -> tuple[Array, Array]:
        blocks, first = self._blocks(inputs), self._terms(inputs[:1])[0]
        # Measured from the first row, a term that never varies has a spread of exactly 0.
        shift = sum((self._terms(inputs[rows]) - first).sum(0) for rows in blocks) / len(inputs)
        squares = sum(((self._terms(inputs[rows]) - first - shift) ** 2).sum(0) for rows in blocks)
        return first + shift, np.where(squares > 0, np.sqrt(squares / len(inputs)), 1)

    def _scaled_terms(self, inputs: Array) -> Array:
        mean, std = self._term_scale
        return (self._terms(inputs) - mean) / std

    def _terms(self, inputs: Array) -> Array:
        mean, std = self._input_scale
        columns = np.ascontiguousarray(((inputs - mean) / std).T)
        known: dict[tuple[int, ...], Array] = {(): np.ones(len(inputs))}
        for degree in range(1, self.degree + 1):
            for factors in itertools.combinations_with_replacement(range(len(columns)), degree):
                known[factors] = known[factors[:-1]] * columns[factors[-1]]
        return np.array(list(known.values()))[1:].T

    def __repr__(self) -> str:
        return f"PolynomialRegression(degree={self.degree}, lambda_={self.lambda_:g})"


def _columns(X: Any) -> Array:
    array = tables.as_numbers(X, "X").astype(np.float64)
    return array.reshape(len(array), -1)


def _scale(columns: Array) -> tuple[Array, Array]:
    """A column that never varies must become exactly 0, and its mean may be off by a rounding error."""
    varies = np.ptp(columns, axis=0) > 0
    return np.where(varies, columns.mean(0), columns[0]), np.where(varies, columns.std(0), 1)
