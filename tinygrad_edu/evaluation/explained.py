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
    """`1 - Σ(ŷ - y)² / Σ(ȳ - y)²`: the model's squared error, beside that of always predicting the mean ȳ.

    It is 1 for perfect predictions, 0 for a model that is no better than the mean, and negative for a worse
    one. It has no unit, so it reads the same for prices as for weights. Several targets are scored one by
    one, and averaged. A target that never varies scores 1 if it is predicted exactly, and otherwise 0.

    >>> r2_score([1, 2, 3], [1, 2, 4])
    0.5
    """
    y, yhat = number_pair(y, yhat)
    varies, is_right = np.ptp(y, axis=0) > 0, (y == yhat).all(0)
    scores = 1 - np.mean((yhat - y) ** 2, 0) / np.where(varies, y.var(0), 1)
    return R2.of(np.where(varies, scores, is_right).mean(), y, yhat)
