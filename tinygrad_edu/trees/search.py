"""Finding the best question for every node of one level at once. The search is exact.

Sort a node's examples by a feature, and every threshold is a place to cut the list in two. Running
totals then give both sides of every cut, so all of them are scored in a few passes.
"""

from typing import NamedTuple

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.trees.criteria import Criterion, totals_by
from tinygrad_edu.trees.runs import RankedTable, Runs

AT_ONCE = 2**16  # cells of the table, few enough to stay in the processor's cache
TIE = 1e-11  # gains closer than this differ only by rounding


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
    targets: Array,
    features: Array,
    min_leaf: int,
    weights: Array = None,
) -> Questions:
    """`rows[i]` is in `node[i]`, and node n may ask about `features[:, n]`. The first of equals wins."""
    nodes = np.arange(features.shape[1])
    best = Questions(np.full(len(nodes), -np.inf), 0 * nodes, 0.0 * nodes, nodes < 0)
    step = max(AT_ONCE // len(rows), 1)
    for first in range(0, len(features), step):
        found = _search(
            table, criterion, rows, node, targets, features[first : first + step], min_leaf, weights
        )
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
    targets: Array,
    features: Array,
    min_leaf: int,
    weights: Array,
) -> Questions:
    """The best question about each of these features, for each node."""
    runs = Runs(table, rows, node, features)
    n_left, n_right = runs.sides(runs.sizes)
    is_too_small = np.minimum(n_left, n_right) < min_leaf
    if weights is not None:
        n_left, n_right = runs.sides(totals_by(runs.of_cell, weights, len(runs.sizes)))
    terms_left, terms_right = np.zeros(n_left.shape), np.zeros(n_left.shape)
    terms_whole = np.zeros(features.size)
    for totals in criterion.totals(targets, weights, runs.of_cell, len(runs.sizes)):
        left, right = runs.sides(totals)
        terms_left += criterion.term(left)
        terms_right += criterion.term(right)
        terms_whole += criterion.term(left[0, runs.first] + right[0, runs.first])
    n = n_left[0, runs.first] + n_right[0, runs.first]
    costs = criterion.cost(n_left, terms_left) + criterion.cost(n_right, terms_right)
    costs[is_too_small] = np.inf

    # The cheapest cut in each list, the first of equals.
    cheapest = costs.min(0)
    lowest = np.minimum.reduceat(cheapest, runs.first)
    tied = np.flatnonzero(cheapest <= np.repeat(lowest + TIE * n, runs.lengths))
    cut = tied[np.searchsorted(tied, runs.first)]
    gain = (criterion.cost(n, terms_whole) - lowest) / n

    feature, is_text = features.ravel(), table.kinds.is_text[features.ravel()]
    below, above = (runs.value(np.minimum(i, runs.last)) for i in (cut, cut + 1))
    middle = below / 2 + above / 2
    middle = np.where(middle == above, below, middle)  # between neighbouring floats there is no middle
    everything = np.where(table.kinds.is_yes_no[feature], -np.inf, np.inf)  # against the gaps
    threshold = np.where(is_text, below, np.where(np.isnan(above), everything, middle))
    # Where training met no gap, a gap will follow the majority.
    missing_left = np.where(runs.ends_in_gap, costs[:, cut].argmin(0) == 1, n_left[0, cut] > n_right[0, cut])
    missing_left = np.where(is_text & runs.ends_in_gap, np.isnan(below) | missing_left, missing_left)
    return Questions(*(each.reshape(features.shape) for each in (gain, feature, threshold, missing_left)))
