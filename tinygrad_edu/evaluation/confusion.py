"""The confusion matrix: how often each class is taken for each other."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tinygrad_edu.evaluation.labels import encode, label_pair
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.text import format_table

MOST_CLASSES = 5_000
MOST_PRINTED = 40


@dataclass(repr=False, eq=False)
class ConfusionMatrix:
    """`counts[i, j]` examples of class `labels[i]` were predicted to be `labels[j]`."""

    counts: Array
    labels: Array

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.counts, dtype)

    def __repr__(self) -> str:
        if len(self.labels) > MOST_PRINTED:
            return f"A confusion matrix of {len(self.labels):,} classes, too wide to print. See .counts."
        rows = ([label, *counts] for label, counts in zip(self.labels, self.counts, strict=True))
        return format_table(["actual ↓  predicted →", *self.labels], rows)


def confusion_matrix(y: Any, yhat: Any) -> ConfusionMatrix:
    """Rows are the actual classes and columns the predicted ones, as in scikit-learn.

    >>> confusion_matrix(["cat", "cat", "dog"], ["cat", "dog", "dog"])
    actual ↓  predicted →  cat  dog
    ───────────────────────────────
    cat                      1    1
    dog                      0    1
    """
    y, yhat = label_pair(y, yhat)
    if y.ndim == 2:
        raise ValueError(
            "A confusion matrix is for one label. Pass one column, or .argmax(axis=1) of one-hot rows."
        )
    labels, actual, predicted = encode(y, yhat)
    if (n := len(labels)) > MOST_CLASSES:
        raise ValueError(
            f"There are {n:,} different labels, over the limit of {MOST_CLASSES:,}. Are they quantities?"
        )
    return ConfusionMatrix(np.bincount(actual * n + predicted, minlength=n * n).reshape(n, n), labels)
