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
    """Count how often each class is taken for each other class.

    Accuracy says how many mistakes a classifier makes, and this table says which. It has a row for each
    actual class and a column for each predicted one. The right answers lie on the diagonal, from top left to
    bottom right, and a large number anywhere else shows a class that the model confuses with another.

    Args:
        y: The true label of each example, as whole numbers, booleans or text.
        yhat: The predicted label of each example, in the same order and the same form. These are labels, not
            probabilities: turn probabilities into labels with `p >= 0.5` or `p.argmax(axis=1)`.

    Returns:
        A result that prints as a table, if there are at most 40 classes, and that `tg.plot` can draw. It has
        these attributes:

        - `labels`: the classes that occur in `y` or `yhat`, in sorted order.
        - `counts`: a square array, in which `counts[i, j]` examples of the class `labels[i]` were predicted
          to be `labels[j]`. `np.array(result)` gives it too.

    Raises:
        ValueError: If an example has several labels, or there are more than 5,000 classes.

    Example:
        One of the two cats was taken for a dog.

        >>> tg.evaluation.confusion_matrix(["cat", "cat", "dog"], ["cat", "dog", "dog"])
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
