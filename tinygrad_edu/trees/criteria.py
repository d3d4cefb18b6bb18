"""Measures of impurity, written so that they can be computed from running totals.

A group of n examples has a cost, n times its impurity, and a split gains the cost that it removes:

    entropy     n·log₂(n) - Σ c·log₂(c)     over the count c of each class
    Gini        n - Σ c² / n
    variance    Σ y² - (Σ y)² / n

A term that merely adds up over the examples, like the n in Gini's, is the same before and after.
With weights, each count and each sum is weighted, and n is the total weight.
"""

from collections.abc import Iterator

import numpy as np

from tinygrad_edu.support.arrays import Array

CLASSES_AT_ONCE = 16
NO_WEIGHT = 1e-9  # of an average example's; any less may be only a rounding error in a running total


class Criterion:
    """`describe` sums up the nodes of one level, and leaves the `targets` whose totals the search needs."""

    targets: Array
    unit: Array  # the search scores each node in its own unit, to lose no digits; times this gives the gain

    def describe(self, y: Array, node: Array, size: Array, weights: Array = None) -> tuple[Array, Array]:
        """Each node's value and impurity. Any weights must average 1 within each node."""
        raise NotImplementedError

    def totals(self, targets: Array, weights: Array, group: Array, groups: int) -> Iterator[Array]:
        """Each statistic's total in each group. `group` has a row for each way of grouping the targets."""
        raise NotImplementedError

    def term(self, total: Array) -> Array:
        return total * total

    def cost(self, n: Array, terms: Array) -> Array:
        return -terms / np.maximum(n, NO_WEIGHT)


def totals_by(group: Array, values: Array, groups: int) -> Array:
    """The total of the values in each group; or, given None for them, the number of its members."""
    return np.bincount(group.ravel(), None if values is None else np.tile(values, len(group)), groups)


class Variance(Criterion):
    def describe(self, y: Array, node: Array, size: Array, weights: Array = None) -> tuple[Array, Array]:
        def weighted(values: Array) -> Array:
            return values if weights is None else weights * values

        # Measuring from one of the node's own targets keeps 1e9 + 1 from 1e9, and a pure node exactly pure.
        anchor = np.empty(len(size))
        anchor[node] = y
        offset = np.bincount(node, weighted(y - anchor[node])) / size
        centred = y - anchor[node] - offset[node]
        self.unit = np.bincount(node, weighted(centred**2)) / size
        self.targets = weighted(centred) / np.sqrt(self.unit + (self.unit == 0))[node]
        return (anchor + offset)[:, None], self.unit

    def totals(self, targets: Array, weights: Array, group: Array, groups: int) -> Iterator[Array]:
        yield totals_by(group, targets, groups)  # the targets are weighted already


class ClassCriterion(Criterion):
    def __init__(self, classes: int, rows: int) -> None:
        self.classes = classes

    def describe(self, y: Array, node: Array, size: Array, weights: Array = None) -> tuple[Array, Array]:
        classes, self.targets, self.unit = self.classes, y, np.ones(len(size))
        counts = np.bincount(node * classes + y, weights, len(size) * classes).reshape(-1, classes)
        shares = counts / counts.sum(1, keepdims=True)
        return shares, self.impurity(shares)

    def impurity(self, shares: Array) -> Array:
        raise NotImplementedError

    def totals(self, targets: Array, weights: Array, group: Array, groups: int) -> Iterator[Array]:
        for first in range(0, self.classes, CLASSES_AT_ONCE):
            count = min(CLASSES_AT_ONCE, self.classes - first)
            among = slice(None) if count == self.classes else (targets >= first) & (targets < first + count)
            cells = group[:, among] + (targets[among] - first) * groups
            theirs = None if weights is None else weights[among]
            yield from totals_by(cells, theirs, count * groups).reshape(count, groups)


class Gini(ClassCriterion):
    def impurity(self, shares: Array) -> Array:
        return 1 - (shares**2).sum(1)


class Entropy(ClassCriterion):
    def __init__(self, classes: int, rows: int) -> None:
        super().__init__(classes, rows)
        counts = np.arange(rows + 1)
        self.n_log_n = counts * np.log2(np.maximum(counts, 1))  # looking up is quicker than a logarithm

    def impurity(self, shares: Array) -> Array:
        return (shares * np.log2(1 / (shares + (shares == 0)))).sum(1)

    def term(self, total: Array) -> Array:
        if total.dtype.kind == "f":  # a total of weights
            return total * np.log2(np.maximum(total, 1e-300))
        return self.n_log_n.take(total)

    def cost(self, n: Array, terms: Array) -> Array:
        return self.term(n) - terms
