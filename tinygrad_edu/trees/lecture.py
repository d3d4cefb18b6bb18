"""How a tree chooses a question, as plainly as it can be written. Each feature here is 0 or 1."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tinygrad_edu.evaluation.labels import as_labels
from tinygrad_edu.support.tables import check_same_length


def compute_entropy(y: Any) -> float:
    """Measure how mixed a set of labels is, in bits.

    Entropy is 0 if the labels are all alike, and 1 for an even mix of two classes. An even mix of more
    classes has more: 2 for four of them. A decision tree looks for the questions that lower it the most,
    which `compute_information_gain` measures. Lesson 14 builds a tree from these pieces.

    Formula:
        H = −Σ p · log₂(p)        p is each class's share of the labels

    Args:
        y: The labels, as whole numbers or text. There may be any number of classes.

    Returns:
        A number of at least 0. It is 0 if there are no labels.

    Example:
        >>> tg.trees.compute_entropy([1, 1, 0, 0]), tg.trees.compute_entropy([1, 1, 1, 1])
        (1.0, 0.0)

        Three cats and a dog give −0.75 · log₂(0.75) − 0.25 · log₂(0.25).

        >>> round(tg.trees.compute_entropy(["cat", "cat", "cat", "dog"]), 3)
        0.811
    """
    if len(y) == 0:
        return 0.0
    _, counts = np.unique(as_labels(y, "y"), return_counts=True)
    p = counts / counts.sum()  # a class that is absent is not counted, so 0·log 0 never arises
    return float(np.sum(p * np.log2(1 / p)))


def split_dataset(X: Any, node_indices: Iterable[int], feature: int) -> tuple[list[int], list[int]]:
    """Divide a node's examples into those that have a feature and those that lack it.

    A node is a place in a decision tree, with the training examples that have reached it. Asking a yes-or-no
    question there, such as "has it whiskers?", sends each of them down one of two branches: left for yes, and
    right for no. The table is never cut up, as a node needs only the positions of its rows.

    Args:
        X: The whole training table, as an array or a list of rows, with one example in each row.
        node_indices: The positions in `X` of the rows that have reached this node. At the root, the first
            node, that is all of them: `range(len(X))`.
        feature: The position of the column to ask about. It must hold 1 for yes and 0 for no.

    Returns:
        Two lists of row positions, `(left, right)`. The feature is 1 in the left rows, and 0 in the right
        ones.

    Raises:
        ValueError: If the feature is neither 0 nor 1 in one of the node's rows. `DecisionTreeClassifier`
            takes any column.

    Example:
        Rows 0 and 2 have the feature, and row 1 lacks it.

        >>> tg.trees.split_dataset([[1], [0], [1]], [0, 1, 2], feature=0)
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
    """Measure how much asking about one feature would unmix the labels at a node of a tree.

    Entropy measures how mixed labels are. The information gain is the node's entropy, less the entropy of the
    two sides that the question makes. Each side is weighted by its share of the examples, because a large
    mixed group is worse than a small one. A decision tree asks the question with the greatest gain, which
    `get_best_split` finds.

    Formula:
        gain = H(node) − (s · H(left) + (1 − s) · H(right))

        H is the entropy, and s the share of the examples that go left

    Args:
        X: The whole training table, as an array or a list of rows, with one example in each row.
        y: The label of each row of `X`.
        node_indices: The positions in `X` of the rows that have reached this node. At the root, the first
            node, that is all of them: `range(len(X))`.
        feature: The position of the column to ask about. It must hold 1 for yes, which goes left, and 0 for
            no.

    Returns:
        The gain in bits, from 0 for a useless question up to the node's whole entropy for a perfect one. It
        is 0 if all the examples go the same way.

    Example:
        Feature 0 separates the classes completely. Feature 1 leaves both sides as mixed as before.

        >>> X, y = [[1, 1], [1, 0], [0, 1], [0, 0]], ["cat", "cat", "dog", "dog"]
        >>> tg.trees.compute_information_gain(X, y, range(4), feature=0)
        1.0
        >>> tg.trees.compute_information_gain(X, y, range(4), feature=1)
        0.0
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
    """Find the feature that a node of a decision tree should ask about.

    It tries every feature, and chooses the one with the greatest information gain: the one whose two sides
    have the least mixed labels. To grow a whole tree, divide the node's examples by that feature with
    `split_dataset`, and do the same again on each side, until no feature gains anything.

    Args:
        X: The whole training table, as an array or a list of rows, with one example in each row. Every
            feature must be 0 or 1.
        y: The label of each row of `X`.
        node_indices: The positions in `X` of the rows that have reached this node. At the root, the first
            node, that is all of them: `range(len(X))`.

    Returns:
        The position of the best column; of equals, the first. It is -1 if no feature gains anything, as when
        the node's labels are all alike.

    Example:
        Feature 1 tells the cats from the dogs. Among the cats alone, there is nothing left to gain.

        >>> X, y = [[1, 1], [0, 1], [1, 0], [0, 0]], ["cat", "cat", "dog", "dog"]
        >>> tg.trees.get_best_split(X, y, range(4))
        1
        >>> tg.trees.get_best_split(X, y, [0, 1])
        -1
    """
    best_feature, best_gain = -1, 0.0
    for feature in range(np.shape(X)[1]):
        gain = compute_information_gain(X, y, node_indices, feature)
        if gain > best_gain + 1e-12:  # by more than rounding
            best_feature, best_gain = feature, gain
    return best_feature
