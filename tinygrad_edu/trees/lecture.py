"""How a tree chooses a question, as plainly as it can be written. Each feature here is 0 or 1."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tinygrad_edu.evaluation.labels import as_labels
from tinygrad_edu.support.tables import check_same_length


def compute_entropy(y: Any) -> float:
    """How mixed the labels are, in bits: `-Σ p·log₂(p)`. It is 0 if they are all alike, or there are none.

    >>> compute_entropy([1, 1, 0, 0]), compute_entropy([1, 1, 1, 1])
    (1.0, 0.0)
    """
    if len(y) == 0:
        return 0.0
    _, counts = np.unique(as_labels(y, "y"), return_counts=True)
    p = counts / counts.sum()  # a class that is absent is not counted, so 0·log 0 never arises
    return float(np.sum(p * np.log2(1 / p)))


def split_dataset(X: Any, node_indices: Iterable[int], feature: int) -> tuple[list[int], list[int]]:
    """The node's examples that have the feature, which go left, and those that lack it, which go right.

    >>> split_dataset([[1], [0], [1]], [0, 1, 2], feature=0)
    ([0, 2], [1])
    """
    column, left, right = np.asarray(X)[:, feature].tolist(), list[int](), list[int]()
    for i in node_indices:
        if column[i] not in (0, 1):
            raise ValueError(
                f"Feature {feature} is {column[i]!r} in row {i}, not 0 or 1. Turn it into a question, as in "
                "`weight <= 9`, or use DecisionTreeClassifier, which takes any column."
            )
        (left if column[i] == 1 else right).append(int(i))
    return left, right


def compute_information_gain(X: Any, y: Any, node_indices: Sequence[int], feature: int) -> float:
    """The node's entropy, less the entropy of its two sides, each weighted by its share of the examples.

    >>> compute_information_gain([[1], [1], [0], [0]], [1, 1, 0, 0], range(4), feature=0)
    1.0
    """
    check_same_length(X, y)
    y = np.asarray(y)
    left, right = split_dataset(X, node_indices, feature)
    if not left or not right:
        return 0.0
    left_share = len(left) / len(node_indices)
    after = left_share * compute_entropy(y[left]) + (1 - left_share) * compute_entropy(y[right])
    return compute_entropy(y[left + right]) - after


def get_best_split(X: Any, y: Any, node_indices: Sequence[int]) -> int:
    """The feature with the greatest gain, the first of equals; or -1 if none gains anything.

    >>> get_best_split([[1, 1], [0, 1], [1, 0], [0, 0]], [1, 1, 0, 0], range(4))
    1
    """
    best_feature, best_gain = -1, 0.0
    for feature in range(np.shape(X)[1]):
        gain = compute_information_gain(X, y, node_indices, feature)
        if gain > best_gain + 1e-12:  # by more than rounding
            best_feature, best_gain = feature, gain
    return best_feature
