"""R²: how much of a quantity's variation the predictions explain."""

from typing import Any, Self

import numpy as np

from tinygrad_edu.evaluation.labels import number_pair
from tinygrad_edu.support.arrays import Array


class R2(float):
    """A number that keeps the `actual` and `predicted` values that it compares, for `tg.plot`."""

    actual: Array
    predicted: Array

    @classmethod
    def of(cls, value: float, actual: Array, predicted: Array) -> Self:
        self = cls(value)
        self.actual, self.predicted = actual, predicted
        return self


def r2_score(y: Any, yhat: Any) -> R2:
    """Measure how much of a quantity's variation the predictions explain, which is called R².

    It sets the model's squared error beside that of the laziest model there is, which always predicts the
    mean. It is 1 for perfect predictions, 0 for a model that is no better than the mean, and negative for a
    worse one. It has no unit, so it reads the same for prices as for weights.

    Formula:
        R² = 1 − Σ (ŷ − y)² / Σ (ȳ − y)²

        ȳ is the mean of y, and the sums are over the examples

    Args:
        y: The true quantity for each example. With a column for each of several quantities, they are scored
            one by one, and the scores are averaged. A quantity that never varies scores 1 if it is predicted
            exactly, and otherwise 0.
        yhat: The predictions, ŷ, in the same order and shape. The shapes `(m,)` and `(m, 1)`, for `m`
            examples, count as the same.

    Returns:
        A number of at most 1, which you can use like any float. It also keeps the values that it compared, as
        `.actual` and `.predicted`, and `tg.plot(score)` draws one against the other.

    Example:
        The model's squared errors add up to 1. Those of always predicting the mean, 2, add up to 2.

        >>> tg.evaluation.r2_score([1, 2, 3], [1, 2, 4])
        0.5
    """
    y, yhat = number_pair(y, yhat)
    varies, is_right = np.ptp(y, axis=0) > 0, (y == yhat).all(0)
    scores = 1 - np.mean((yhat - y) ** 2, 0) / np.where(varies, y.var(0), 1)
    return R2.of(np.where(varies, scores, is_right).mean(), y, yhat)
