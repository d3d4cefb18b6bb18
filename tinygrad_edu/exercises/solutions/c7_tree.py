"""A decision tree: ask the best question, and then do the same in each branch."""

import numpy as np

from c6_entropy import compute_information_gain, split_dataset

Tree = int | tuple[int, "Tree", "Tree"]  # a leaf's label, or (feature, left tree, right tree)


def get_best_split(X: np.ndarray, y: np.ndarray, node_indices: list[int]) -> int:
    """The feature with the highest information gain, or -1 if none gains anything."""
    gains = [compute_information_gain(X, y, node_indices, feature) for feature in range(X.shape[1])]
    return int(np.argmax(gains)) if max(gains) > 1e-9 else -1


def build_tree(X: np.ndarray, y: np.ndarray, node_indices: list[int], max_depth: int) -> Tree:
    """A tree for the node's examples that asks at most max_depth questions about any one of them."""
    feature = get_best_split(X, y, node_indices)
    if feature == -1 or max_depth == 0:
        return int(y[node_indices].mean() >= 0.5)
    left, right = split_dataset(X, node_indices, feature)
    return feature, build_tree(X, y, left, max_depth - 1), build_tree(X, y, right, max_depth - 1)
