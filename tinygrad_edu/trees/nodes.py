"""A grown tree as parallel arrays, one entry for each node, and how an example finds its leaf."""

from dataclasses import dataclass

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.columns import TEXT, YES_NO, Columns

LEAF = -1


@dataclass(eq=False)
class Nodes:
    """Node 0 is the root. A node's yes-child is `left`, and its no-child is `left + 1`."""

    feature: Array  # the column asked about, or LEAF
    threshold: Array  # for text, the category's position
    missing_left: Array  # the answer for a gap
    left: Array
    size: Array  # training examples
    weight: Array  # their total weight, which without weights is their number
    value: Array  # a row for each node: the share of each class, or the mean
    impurity: Array
    gain: Array

    def leaves_for(self, X: Array, columns: Columns) -> Array:
        """The leaf that each row ends in. All rows take a step together, until each has arrived."""
        at, rows, kinds = np.zeros(len(X), np.intp), np.arange(len(X)), Kinds(columns)
        while len(rows := rows[self.feature[at[rows]] != LEAF]):
            at[rows] = self.child_for(X, rows, at[rows], kinds)
        return at

    def child_for(self, X: Array, rows: Array, at: Array, kinds: "Kinds") -> Array:
        feature = self.feature[at]
        return self.left[at] + ~kinds.says_yes(
            X[rows, feature], feature, self.threshold[at], self.missing_left[at]
        )

    def importances(self, features: int) -> Array:
        """For each feature, the impurity that its questions removed, per training example."""
        asks = self.feature != LEAF
        return np.bincount(self.feature[asks], (self.gain * self.weight)[asks], features) / self.weight[0]


class Kinds:
    """The three kinds of question: is the number at most this, is it yes, is the text this?"""

    def __init__(self, columns: Columns) -> None:
        self.is_text, self.is_yes_no = (np.array(columns.kinds) == kind for kind in (TEXT, YES_NO))

    def says_yes(self, x: Array, feature: Array, threshold: Array, missing_left: Array) -> Array:
        yes = np.where(self.is_text[feature], x == threshold, (x <= threshold) != self.is_yes_no[feature])
        return np.where(x != x, missing_left, yes)
