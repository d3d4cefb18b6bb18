"""Finding the best question for every node of one level at once. The search is exact.

Sort a node's examples by a feature, and every threshold is a place to cut the list in two. Running
totals then give both sides of every cut, so all of them are scored in a few passes.
"""

from typing import NamedTuple

import numpy as np

from tinygrad_edu.arrays import Array
from tinygrad_edu.trees.columns import Columns
from tinygrad_edu.trees.criteria import Criterion
from tinygrad_edu.trees.nodes import Kinds

AT_ONCE = 2**16  # cells of the table, few enough to stay in the processor's cache
TIE = 1e-11  # gains closer than this differ only by rounding


class RankedTable:
    """Each cell as its rank within its column, found once. Gaps rank last, and yes ranks before no."""

    def __init__(self, X: Array, columns: Columns) -> None:
        self.X, self.columns, self.kinds = X, columns, Kinds(columns)
        self.ranks = np.empty(X.shape[::-1], np.min_scalar_type(len(X)))
        distinct = []
        for j, sign in enumerate(np.where(self.kinds.is_yes_no, -1.0, 1.0)):
            values, self.ranks[j] = np.unique(X[:, j].astype(np.float64) * sign, return_inverse=True)
            distinct.append(values * sign)
        self.rank_count = max(map(len, distinct))
        self.starts = np.cumsum([0, *map(len, distinct)])
        self.values = np.concatenate(distinct)
        self.has_gaps = np.isnan(self.values[self.starts[1:] - 1])

    def value(self, feature: Array, rank: Array) -> Array:
        return self.values[self.starts[feature] + rank]


class Questions(NamedTuple):
    """One question for each node. A node that nothing can split has a gain of -infinity."""

    gain: Array
    feature: Array
    threshold: Array
    missing_left: Array


def best_questions(
    table: RankedTable,
    criterion: Criterion,
    rows: Array,
    node: Array,
    tags: Array,
    features: Array,
    min_leaf: int,
) -> Questions:
    """`rows[i]` is in `node[i]`, and node n may ask about the features `features[:, n]`. The first of equals wins."""
    nodes = np.arange(features.shape[1])
    best = Questions(np.full(len(nodes), -np.inf), 0 * nodes, 0.0 * nodes, nodes < 0)
    step = max(AT_ONCE // len(rows), 1)
    for first in range(0, len(features), step):
        found = _search(table, criterion, rows, node, tags, features[first : first + step], min_leaf)
        winner = (found.gain >= found.gain.max(0) - TIE).argmax(0)
        better = found.gain[winner, nodes] > best.gain + TIE
        for kept, offered in zip(best, found, strict=True):
            kept[better] = offered[winner, nodes][better]
    return best


def _search(
    table: RankedTable,
    criterion: Criterion,
    rows: Array,
    node: Array,
    tags: Array,
    features: Array,
    min_leaf: int,
) -> Questions:
    """The best question about each of these features, for each node."""
    runs = _Runs(table, rows, node, tags, criterion.tag_count, features)
    n_left, n_right = runs.sides(runs.sizes)
    terms_left, terms_right = np.zeros(n_left.shape), np.zeros(n_left.shape)
    terms_whole = np.zeros(features.size)
    for totals in criterion.totals(runs.tags, runs.run_of_cell, len(runs.sizes)):
        left, right = runs.sides(totals)
        terms_left += criterion.term(left)
        terms_right += criterion.term(right)
        terms_whole += criterion.term(left[0, runs.first] + right[0, runs.first])
    n = n_left[0, runs.first] + n_right[0, runs.first]
    costs = criterion.cost(n_left, terms_left) + criterion.cost(n_right, terms_right)
    costs[np.minimum(n_left, n_right) < min_leaf] = np.inf

    # The cheapest cut in each list, the first of equals.
    cheapest = costs.min(0)
    lowest = np.minimum.reduceat(cheapest, runs.first)
    tied = np.flatnonzero(cheapest <= np.repeat(lowest + TIE * n, runs.lengths))
    cut = tied[np.searchsorted(tied, runs.first)]
    gain = (criterion.cost(n, terms_whole) - lowest) / n

    feature, is_text = features.ravel(), table.kinds.is_text[features.ravel()]
    below, above = (table.value(feature, runs.rank[np.minimum(i, runs.last)]) for i in (cut, cut + 1))
    middle = below / 2 + above / 2
    middle = np.where(middle == above, below, middle)  # between neighbouring floats there is no middle
    everything = np.where(table.kinds.is_yes_no[feature], -np.inf, np.inf)  # against the gaps
    threshold = np.where(is_text, below, np.where(np.isnan(above), everything, middle))
    # Where training met no gap, a gap will follow the majority.
    missing_left = np.where(runs.ends_in_gap, costs[:, cut].argmin(0) == 1, n_left[0, cut] > n_right[0, cut])
    missing_left = np.where(is_text & runs.ends_in_gap, np.isnan(below) | missing_left, missing_left)
    return Questions(*(each.reshape(features.shape) for each in (gain, feature, threshold, missing_left)))


class _Runs:
    """For each feature and node, a list of the examples in order; the equal values in it form runs.

    The lists lie end to end. List i has the runs `first[i]` to `last[i]`, and a cut follows each run.
    """

    def __init__(
        self, table: RankedTable, rows: Array, node: Array, tags: Array, tag_count: int, features: Array
    ) -> None:
        # Packing node, rank and tag into one integer lets the quickest sort there is carry the tags along.
        tag_bits, rank_bits = (tag_count - 1).bit_length(), (table.rank_count - 1).bit_length()
        bits = (features.shape[1] - 1).bit_length() + rank_bits + tag_bits
        if bits > 64:
            raise ValueError("The tree is too wide for this many rows. Set max_depth or min_samples_leaf.")
        dtype = np.uint32 if bits <= 32 else np.uint64
        if (features == features[:, :1]).all():
            keys = table.ranks[features[:, 0]].take(rows, 1).astype(dtype)
        else:
            keys = table.ranks.take(features.take(node, 1) * len(table.X) + rows).astype(dtype)
        keys <<= tag_bits
        keys |= node.astype(dtype) << (rank_bits + tag_bits) | tags.astype(dtype)
        keys.sort()
        self.tags = (keys & (2**tag_bits - 1)).ravel()
        keys >>= tag_bits

        begins_run = np.ones(keys.shape, bool)
        np.not_equal(keys[:, 1:], keys[:, :-1], out=begins_run[:, 1:])
        starts = np.flatnonzero(begins_run)
        self.sizes = np.diff(starts, append=keys.size)
        self.run_of_cell = (
            np.repeat(np.arange(len(starts)), self.sizes)
            if 4 * len(starts) < keys.size
            else begins_run.cumsum() - 1
        )
        self.rank = keys.ravel()[starts] & (2**rank_bits - 1)
        node_starts = np.searchsorted(keys[0] >> rank_bits, np.arange(features.shape[1], dtype=dtype))
        self.first = self.run_of_cell[(np.arange(len(keys))[:, None] * len(rows) + node_starts).ravel()]
        self.lengths = np.diff(self.first, append=len(starts))
        self.last = self.first + self.lengths - 1
        self.ends_in_gap = np.isnan(table.value(features.ravel(), self.rank[self.last].astype(np.intp)))
        is_text = table.kinds.is_text[features.ravel()]
        self.is_text = np.repeat(is_text, self.lengths) if is_text.any() else None
        self.rank = self.rank.astype(np.intp)

    def sides(self, totals: Array) -> tuple[Array, Array]:
        """A statistic's total left and right of each cut: with the gaps on the right, and if any, on the left."""
        whole = np.add.reduceat(totals, self.first)
        left = totals.copy()
        left[self.first[1:]] -= whole[:-1]  # so that the running total starts afresh in each list
        left.cumsum(out=left)
        if self.is_text is not None:  # a category stands alone against all the others
            left = np.where(self.is_text, totals, left)
        if self.ends_in_gap.any():
            gaps = np.repeat(totals[self.last] * self.ends_in_gap, self.lengths)
            gaps[self.last] = 0
            left = np.stack([left, left + gaps])
        left = left.reshape(-1, len(totals))
        return left, np.repeat(whole, self.lengths) - left
