"""A whole decision tree, as plainly as it can be written: ask the best question, and repeat on each side.

`DecisionTreeClassifier` grows the same tree quickly, and takes text and gaps. A test holds it to this one.
"""

from typing import Any, NamedTuple

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.trees.lecture import compute_entropy


class Question(NamedTuple):
    """Is `x[feature] <= threshold`? Each answer leads to another question, or to a label."""

    feature: int
    threshold: float
    yes: Any
    no: Any


def grow(X: Array, y: Array, max_depth: float = np.inf) -> Any:
    split = best_split(X, y) if max_depth > 0 and compute_entropy(y) > 0 else None
    if split is None:  # a leaf: the commonest label
        labels, counts = np.unique(y, return_counts=True)
        return labels[counts.argmax()]
    feature, threshold = split
    yes = X[:, feature] <= threshold
    return Question(*split, grow(X[yes], y[yes], max_depth - 1), grow(X[~yes], y[~yes], max_depth - 1))


def best_split(X: Array, y: Array) -> tuple[int, float] | None:
    """Try each feature, at each threshold halfway between two of its values. None if all rows are alike."""
    best, best_gain = None, -1.0
    for feature in range(X.shape[1]):
        values = np.unique(X[:, feature])
        for threshold in (values[:-1] + values[1:]) / 2:
            yes = X[:, feature] <= threshold
            after = yes.mean() * compute_entropy(y[yes]) + (1 - yes.mean()) * compute_entropy(y[~yes])
            if (gain := compute_entropy(y) - after) > best_gain + 1e-11:  # by more than rounding
                best, best_gain = (feature, float(threshold)), gain
    return best


def predict(tree: Any, x: Array) -> Any:
    while isinstance(tree, Question):
        tree = tree.yes if x[tree.feature] <= tree.threshold else tree.no
    return tree
