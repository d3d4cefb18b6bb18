"""Measures of impurity, written so that they can be computed from running totals.

A group of n examples has a cost, n times its impurity, and a split gains the cost that it removes:

    entropy     n·log₂(n) - Σ c·log₂(c)     over the count c of each class
    Gini        n - Σ c² / n
    variance    Σ y² - (Σ y)² / n

A term that merely adds up over the examples, like the n in Gini's, is the same before and after.
"""

from collections.abc import Iterator

import numpy as np

from tinygrad_edu.arrays import Array

CLASSES_AT_ONCE = 16


class Criterion:
    """`describe` sums up the nodes of one level, and gives each row a small whole number, its tag.

    The search sorts the tags along with the features, and `totals` turns them back into statistics.
    """

    tags: Array
    tag_count: int
    unit: Array  # of each node's gain

    def describe(self, y: Array, node: Array, size: Array) -> tuple[Array, Array]:
        """Each node's value and impurity."""
        raise NotImplementedError

    def totals(self, tags: Array, group: Array, groups: int) -> Iterator[Array]:
        """Each statistic's total in each group."""
        raise NotImplementedError

    def term(self, total: Array) -> Array:
        return total * total

    def cost(self, n: Array, terms: Array) -> Array:
        return -terms / np.maximum(n, 1)


class Variance(Criterion):
    def describe(self, y: Array, node: Array, size: Array) -> tuple[Array, Array]:
        # Measuring from one of the node's own targets keeps 1e9 + 1 apart from 1e9, and a pure node exactly pure.
        anchor = np.empty(len(size))
        anchor[node] = y
        offset = np.bincount(node, y - anchor[node]) / size
        centred = y - anchor[node] - offset[node]
        self.unit = np.bincount(node, centred**2) / size
        self.standardized = centred / np.sqrt(self.unit + (self.unit == 0))[node]
        self.tags, self.tag_count = np.arange(len(y)), len(y)
        return (anchor + offset)[:, None], self.unit

    def totals(self, tags: Array, group: Array, groups: int) -> Iterator[Array]:
        yield np.bincount(group, self.standardized[tags], groups)


class Gini(Criterion):
    def __init__(self, classes: int, rows: int) -> None:
        self.tag_count = classes

    def describe(self, y: Array, node: Array, size: Array) -> tuple[Array, Array]:
        classes, self.tags, self.unit = self.tag_count, y, np.ones(len(size))
        shares = (
            np.bincount(node * classes + y, minlength=len(size) * classes).reshape(-1, classes)
            / size[:, None]
        )
        return shares, self.impurity(shares)

    def impurity(self, shares: Array) -> Array:
        return 1 - (shares**2).sum(1)

    def totals(self, tags: Array, group: Array, groups: int) -> Iterator[Array]:
        for first in range(0, self.tag_count, CLASSES_AT_ONCE):
            count = min(CLASSES_AT_ONCE, self.tag_count - first)
            among = slice(None) if count == self.tag_count else (tags >= first) & (tags < first + count)
            cells = (tags[among] - first).astype(np.intp) * groups + group[among]
            yield from np.bincount(cells, minlength=count * groups).reshape(count, groups)


class Entropy(Gini):
    def __init__(self, classes: int, rows: int) -> None:
        super().__init__(classes, rows)
        counts = np.arange(rows + 1)
        self.n_log_n = counts * np.log2(np.maximum(counts, 1))  # looking up is quicker than a logarithm

    def impurity(self, shares: Array) -> Array:
        return (shares * np.log2(1 / (shares + (shares == 0)))).sum(1)

    def term(self, total: Array) -> Array:
        return self.n_log_n.take(total)

    def cost(self, n: Array, terms: Array) -> Array:
        return self.term(n) - terms
