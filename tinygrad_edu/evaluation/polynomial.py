"""Polynomial regression: the simplest model whose flexibility can be turned up and down."""

import itertools
import math
from typing import Any, Self

import numpy as np

from tinygrad_edu.support import tables
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import number, whole_number

MOST_TERMS = 5_000


class PolynomialRegression:
    """Minimizes the textbook's `1/(2m)·Σ(ŷ - y)² + λ/(2m)·Σw²` over all terms up to `degree`.

    The inputs are standardized before their powers are taken, and the powers after, both by the
    training set's statistics. That keeps even the tenth power of a calendar year accurate.

    >>> PolynomialRegression(2).fit([1, 2, 3], [1, 4, 9]).predict([10]).round(6)
    array([100.])
    """

    _estimator_type = "regressor"

    def __init__(self, degree: int, lambda_: float = 0.0) -> None:
        self.degree = whole_number("degree", degree, minimum=0)
        self.lambda_ = number("lambda_", lambda_)
        self._names: list[str] | None = None

    def fit(self, X: Any, y: Any) -> Self:
        names, inputs, targets = tables.column_names(X), _columns(X), tables.as_numbers(y, "y").astype(float)
        tables.check_same_length(inputs, targets)
        if (count := math.comb(inputs.shape[1] + self.degree, self.degree)) > MOST_TERMS:
            raise ValueError(
                f"That makes {count:,} terms, over the limit of {MOST_TERMS:,}. Lower the degree."
            )
        self._names, self._input_scale = names, _scale(inputs)
        terms = self._terms(inputs)
        mean, std = self._term_scale = _scale(terms)
        self.intercept_ = targets.mean(0)
        # The penalty is the squared error of one made-up example for each weight. Solving by least squares
        # keeps the digits that the normal equations, which square the matrix, would lose.
        penalty_rows = math.sqrt(self.lambda_) * np.eye(terms.shape[1])
        wanted = np.concatenate([targets - self.intercept_, np.zeros((terms.shape[1], *targets.shape[1:]))])
        self.coef_ = np.linalg.lstsq(np.vstack([(terms - mean) / std, penalty_rows]), wanted)[0]
        return self

    def predict(self, X: Any) -> Array:
        if not hasattr(self, "coef_"):
            raise RuntimeError("Call fit(X, y) before predict.")
        inputs = _columns(tables.in_column_order(X, self._names))
        if inputs.shape[1] != (expected := len(self._input_scale[0])):
            raise ValueError(f"The model was fitted on {expected} features, but X has shape {inputs.shape}.")
        mean, std = self._term_scale
        return (self._terms(inputs) - mean) / std @ self.coef_ + self.intercept_

    def _terms(self, inputs: Array) -> Array:
        mean, std = self._input_scale
        columns = ((inputs - mean) / std).T
        known: dict[tuple[int, ...], Array] = {(): np.ones(len(inputs))}
        for degree in range(1, self.degree + 1):
            for factors in itertools.combinations_with_replacement(range(len(columns)), degree):
                known[factors] = known[factors[:-1]] * columns[factors[-1]]
        return np.column_stack(list(known.values()))[:, 1:]

    def __repr__(self) -> str:
        return f"PolynomialRegression(degree={self.degree}, lambda_={self.lambda_:g})"


def _columns(X: Any) -> Array:
    array = tables.as_numbers(X, "X").astype(np.float64)
    return array.reshape(len(array), -1)


def _scale(columns: Array) -> tuple[Array, Array]:
    return columns.mean(0), np.where(np.ptp(columns, axis=0) > 0, columns.std(0), 1)
