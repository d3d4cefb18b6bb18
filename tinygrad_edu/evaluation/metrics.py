"""Measures of how good predictions are. Each is called as `(y, yhat)`: the truth, then the guess."""

from typing import Any, NamedTuple

import numpy as np

from tinygrad_edu.evaluation.labels import encode, label_pair, number_pair, positive_label
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import look_up, warn

AVERAGES = {name: name for name in ("binary", "macro", "micro", "weighted")}


def eval_mse(y: Any, yhat: Any) -> float:
    """The textbook's squared error, `Σ(ŷ - y)² / 2m`: half of the mean.

    >>> eval_mse([1, 2], [[1], [4]])
    1.0
    """
    y, yhat = number_pair(y, yhat)
    return float(np.mean((yhat - y) ** 2) / 2)


def eval_cat_err(y: Any, yhat: Any) -> float:
    """The share of examples that are classified wrongly. With several labels, any wrong one counts.

    >>> eval_cat_err(["cat", "dog", "dog", "cat"], ["cat", "dog", "cat", "cat"])
    0.25
    """
    y, yhat = label_pair(y, yhat)
    return float(np.mean((y != yhat).reshape(len(y), -1).any(1)))


def accuracy(y: Any, yhat: Any) -> float:
    """The share of examples that are classified rightly. With several labels, all must be right."""
    y, yhat = label_pair(y, yhat)
    return float(np.mean((y == yhat).reshape(len(y), -1).all(1)))


def precision(y: Any, yhat: Any, *, average: str | None = "binary", pos_label: Any = 1) -> Any:
    """Of the examples predicted positive, the share that are: `TP / (TP + FP)`.

    With more than two classes or several labels, choose an `average`: `"macro"` (each class counts
    alike), `"weighted"` (by its size), `"micro"` (each decision counts alike), or None for each.

    >>> precision([1, 1, 0, 0], [1, 0, 0, 0])
    1.0
    """
    counts = tally(y, yhat, average, pos_label)
    if not counts.predicted.all():
        warn(
            "Precision is 0/0 for a class that is never predicted, and is counted as 0. The model "
            "may be always saying no: lower the threshold, or train with class_weight."
        )
    return counts.precision()


def recall(y: Any, yhat: Any, *, average: str | None = "binary", pos_label: Any = 1) -> Any:
    """Of the examples that are positive, the share that were found: `TP / (TP + FN)`.

    >>> recall([1, 1, 0, 0], [1, 0, 0, 0])
    0.5
    """
    counts = tally(y, yhat, average, pos_label)
    if not counts.actual.all():
        warn(
            "Recall is 0/0 for a class that has no examples in y, and is counted as 0. "
            "Split with stratify=True so that every set has some."
        )
    return counts.recall()


def f1_score(y: Any, yhat: Any, *, average: str | None = "binary", pos_label: Any = 1) -> Any:
    """`2PR / (P + R)`: a mean of precision and recall that stays close to the smaller one."""
    return tally(y, yhat, average, pos_label).f1()


class Tally(NamedTuple):
    """For each class: how often it was rightly predicted, predicted at all, and truly there."""

    right: Array
    predicted: Array
    actual: Array
    average: str | None

    def precision(self) -> Any:
        return self._averaged(self.right, self.predicted)

    def recall(self) -> Any:
        return self._averaged(self.right, self.actual)

    def f1(self) -> Any:
        return self._averaged(2 * self.right, self.predicted + self.actual)

    def _averaged(self, part: Array, whole: Array) -> Any:
        shares = part / np.maximum(whole, 1)
        if self.average is None:
            return shares
        weighted = self.average == "weighted" and self.actual.any()
        return float(np.average(shares, weights=self.actual if weighted else None))


def tally(y: Any, yhat: Any, average: str | None, pos_label: Any = 1) -> Tally:
    y, yhat = label_pair(y, yhat)
    average = None if average is None else look_up("average", average, AVERAGES)
    if average == "binary":
        if y.ndim == 2:
            raise ValueError('With several labels, pass average="micro", "macro" or None.')
        positive = positive_label(np.union1d(np.unique(y), np.unique(yhat)), pos_label)
        y, yhat = (y == positive)[:, None], (yhat == positive)[:, None]
    if y.ndim == 2:
        counts = [np.count_nonzero(column, axis=0) for column in (y * yhat, yhat, y)]
    else:
        classes, y, yhat = encode(y, yhat)
        counts = [np.bincount(part, minlength=len(classes)) for part in (y[y == yhat], yhat, y)]
    right, predicted, actual = (n.sum(keepdims=True) if average == "micro" else n for n in counts)
    return Tally(right, predicted, actual, average)
