"""How mixed some labels are, and how much a question unmixes them."""

import numpy as np


def compute_entropy(y: np.ndarray) -> float:
    """How mixed the labels are: 0 if they are all the same, and 1 if they are half and half."""
    p = y.mean() if len(y) else 0
    if p in (0, 1):
        return 0.0
    return -p * np.log2(p) - (1 - p) * np.log2(1 - p)


def split_dataset(X: np.ndarray, node_indices: list[int], feature: int) -> tuple[list[int], list[int]]:
    """(left, right): the node's examples that have the feature, and those that do not."""
    left = [i for i in node_indices if X[i, feature] == 1]
    right = [i for i in node_indices if X[i, feature] == 0]
    return left, right


def compute_information_gain(X: np.ndarray, y: np.ndarray, node_indices: list[int], feature: int) -> float:
    """How far the entropy falls when the node's examples are split on the feature."""
    branches = split_dataset(X, node_indices, feature)
    after = sum(len(branch) / len(node_indices) * compute_entropy(y[branch]) for branch in branches)
    return compute_entropy(y[node_indices]) - after
