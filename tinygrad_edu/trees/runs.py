"""Putting each node's examples in the order of a feature, quickly, for all nodes at once."""

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.columns import Columns
from tinygrad_edu.trees.nodes import Kinds


class RankedTable:
    """Each cell as its rank within its column, found once. Gaps rank last, and yes ranks before no."""

    def __init__(self, X: Array, columns: Columns) -> None:
        self.X, self.columns, self.kinds = X, columns, Kinds(columns)
        self.ranks = np.empty(X.shape[::-1], np.min_scalar_type(len(X)))
        kept = []
        for j, sign in enumerate(np.where(self.kinds.is_yes_no, -1.0, 1.0)):
            column = X[:, j] * sign
            has_few_values = len(np.unique(column[:1000])) < 500  # then looking up beats sorting
            values, ranks = _ranked(column) if has_few_values else np.unique(column, return_inverse=True)
            self.ranks[j] = ranks
            kept.append(values * sign)
        self.rank_count = max(map(len, kept))
        self.starts = np.cumsum([0, *map(len, kept)])
        self.values = np.concatenate(kept)

    def value(self, feature: Array, rank: Array) -> Array:
        return self.values[self.starts[feature] + rank]


def _ranked(column: Array) -> tuple[Array, Array]:
    values = np.unique(column)
    return values, np.searchsorted(values, column)


class Runs:
    """For each feature and node, a list of the values that occur there, in order. Equal values form one run.

    The lists lie end to end. List i has the runs `first[i]` to `last[i]`, and a cut may follow each run.
    """

    def __init__(self, table: RankedTable, rows: Array, node: Array, features: Array) -> None:
        if (features == features[:, :1]).all():
            ranks = table.ranks[features[:, 0]].take(rows, 1)
        else:
            ranks = table.ranks.take(features.take(node, 1) * len(table.X) + rows)
        list_starts = np.arange(features.size) * table.rank_count
        keys = list_starts.reshape(features.shape).take(node, 1)
        keys += ranks
        self.keys, run_of_cell = distinct(keys.ravel(), features.size * table.rank_count)
        self.of_cell = run_of_cell.reshape(keys.shape)
        self.sizes = np.bincount(run_of_cell)

        self.table, self.features = table, features.ravel()
        self.first = np.searchsorted(self.keys, list_starts)
        self.lengths = np.diff(self.first, append=len(self.keys))
        self.last = self.first + self.lengths - 1
        self.ends_in_gap = np.isnan(self.value(self.last))
        self.has_gaps, is_text = self.ends_in_gap.any(), table.kinds.is_text[self.features]
        self.is_text = np.repeat(is_text, self.lengths) if is_text.any() else None

    def value(self, run: Array) -> Array:
        """The feature's value in one run of each list."""
        return self.table.value(self.features, self.keys[run] % self.table.rank_count)

    def sides(self, totals: Array) -> tuple[Array, Array]:
        """A statistic's total left and right of each cut: with the gaps on the right, then if any,
        on the left.
        """
        whole = np.add.reduceat(totals, self.first)
        left = totals.copy()
        left[self.first[1:]] -= whole[:-1]  # so that the running total starts afresh in each list
        left.cumsum(out=left)
        if self.is_text is not None:  # a category stands alone against all the others
            left = np.where(self.is_text, totals, left)
        if self.has_gaps:
            gaps = np.repeat(totals[self.last] * self.ends_in_gap, self.lengths)
            gaps[self.last] = 0
            left = np.stack([left, left + gaps])
        left = left.reshape(-1, len(totals))
        return left, np.repeat(whole, self.lengths) - left


def distinct(keys: Array, bound: int) -> tuple[Array, Array]:
    """`np.unique(keys, return_inverse=True)` for whole numbers below `bound`, in linear time."""
    if bound <= 24 * len(keys):  # few enough to tick off
        occurs, position = np.zeros(bound, bool), np.empty(bound, np.int32)
        occurs[keys] = True
        found = np.flatnonzero(occurs)
        position[found] = np.arange(len(found))
        return found, position.take(keys).astype(np.intp)
    # NumPy sorts 16-bit numbers by radix, so we sort by 16 bits at a time.
    order = np.lexsort([(keys >> shift).astype(np.uint16) for shift in range(0, bound.bit_length(), 16)])
    ordered, is_new, inverse = keys.take(order), np.ones(len(keys), bool), np.empty_like(keys)
    np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:])
    inverse[order] = is_new.cumsum() - 1
    return ordered[is_new], inverse
