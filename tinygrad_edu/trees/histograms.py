"""Growing a regression tree from histograms, as XGBoost and LightGBM do. Boosting does, given `max_bins`.

To score a threshold we need only the count and the sum of the targets on each side. So add them up once for
each bin, and running totals over the bins give every threshold's gain, with no sorting. And a node's
histogram is the sum of its children's, so only the smaller child's rows are ever read.

If no column has more values than bins, the tree divides its rows as `growth.py` would. A test holds it to
that.
"""

from typing import NamedTuple

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.random import generator
from tinygrad_edu.trees.bins import BinnedTable
from tinygrad_edu.trees.criteria import NO_WEIGHT
from tinygrad_edu.trees.growth import Rules
from tinygrad_edu.trees.nodes import LEAF, Nodes
from tinygrad_edu.trees.search import TIE

COUNT, SUM, WEIGHT = 0, 1, 2  # the histograms of a node; it has the last only if the rows have weights


class Cut(NamedTuple):
    gain: float
    feature: int
    bin: int
    missing_left: bool


def grow_from_histograms(table: BinnedTable, y: Array, weights: Array, rules: Rules) -> tuple[Nodes, Array]:
    """A tree for the table's rows, and the leaf that each of them ends in."""
    amounts = [y - y.mean()] if weights is None else [weights * (y - y.mean()), weights]

    def totals_of(rows: Array) -> Array:
        """Shape (2 or 3, columns, bins): the counts, the sums of the targets, and any weights."""
        if len(rows) == len(y):
            return np.stack([table.counts, *(table.histogram(table.bins, each) for each in amounts)])
        bins = table.bins.take(rows, 1)
        return np.stack([table.histogram(bins, each) for each in (None, *(each[rows] for each in amounts))])

    found: dict[int, dict[str, float]] = {}
    leaves, everyone, count = np.empty(len(y), np.intp), np.arange(len(y)), 1
    waiting = [(0, 0, everyone, totals_of(everyone))]
    while waiting:
        number, depth, rows, totals = waiting.pop()
        node = found[number] = _as_a_leaf(y[rows], None if weights is None else weights[rows])
        may_split = depth < rules.max_depth and len(rows) >= rules.min_samples_split and node["impurity"] > 0
        cut = _best_cut(table, totals, node["impurity"], rules) if may_split else None
        if cut is None:
            leaves[rows] = number
            continue

        node |= {"feature": cut.feature, "threshold": table.thresholds[cut.feature, cut.bin], "left": count}
        node |= {"missing_left": cut.missing_left, "gain": cut.gain}
        bins = table.bins[cut.feature].take(rows)
        yes = bins == cut.bin if table.kinds.is_text[cut.feature] else bins <= cut.bin
        if cut.missing_left and table.has_gaps:
            yes |= bins == table.gap
        sides, children = (rows.compress(yes), rows.compress(~yes)), [None, None]
        if depth + 1 < rules.max_depth:
            smaller = int(len(sides[1]) < len(sides[0]))
            children[smaller] = totals_of(sides[smaller])
            children[1 - smaller] = totals - children[smaller]
        waiting += [(count + side, depth + 1, sides[side], children[side]) for side in (1, 0)]
        count += 2
    fields = {name: np.array([found[number][name] for number in range(count)]) for name in found[0]}
    return Nodes(**fields | {"value": fields["value"][:, None]}), leaves


def _as_a_leaf(y: Array, weights: Array) -> dict[str, float]:
    def average(values: Array) -> float:
        return float(values.sum() / len(y) if weights is None else (weights * values).sum() / weights.sum())

    from_first = y - y[0]  # which keeps a pure node exactly pure
    mean = average(from_first)
    return {
        "size": len(y),
        "weight": float(len(y) if weights is None else weights.sum()),
        "value": y[0] + mean,
        "impurity": average(np.square(from_first - mean)),
    } | {"feature": LEAF, "threshold": 0.0, "missing_left": False, "left": LEAF, "gain": 0.0}


def _best_cut(table: BinnedTable, totals: Array, impurity: float, rules: Rules) -> Cut | None:
    """The one that removes the most variance, the first of equals. None if none is allowed."""
    yes = np.where(table.kinds.is_text[:, None], totals, totals.cumsum(-1))[..., None]
    if table.has_gaps:  # on a last axis: with the gaps answering no, then yes
        yes = np.concatenate([yes, yes + totals[..., table.gap :, None]], -1)
        yes[..., table.gap, 1] = yes[..., table.gap, 0]  # the gaps' own bin holds them already
    whole = totals[:, 0].sum(-1)  # every column's bins add up to the same
    no = whole[:, None, None, None] - yes

    # The variance that a cut removes is (share of yes) · (share of no) · (difference of their means)².
    weight = WEIGHT if len(totals) > WEIGHT else COUNT
    w_yes, w_no = (np.maximum(side[weight], NO_WEIGHT * whole[weight] / whole[COUNT]) for side in (yes, no))
    gains = (w_yes / whole[weight]) * (w_no / whole[weight]) * (yes[SUM] / w_yes - no[SUM] / w_no) ** 2
    is_allowed = np.minimum(yes[COUNT], no[COUNT]) >= rules.min_samples_leaf
    is_allowed &= (table.may_ask & (totals[COUNT] > 0))[..., None]
    gains[~is_allowed] = -np.inf
    if rules.max_features < len(gains):  # as in an exact tree, the others are tried if those drawn all fail
        drawn = np.isin(np.arange(len(gains)), generator().permutation(len(gains))[: rules.max_features])
        gains[~drawn & is_allowed[drawn].any()] = -np.inf
    if (best := gains.max()) + TIE * impurity < rules.min_gain:
        return None
    place = feature, bin_, side = np.unravel_index((gains >= best - TIE * impurity).argmax(), gains.shape)
    # Where training met no gap, a gap will follow the majority.
    has_gaps, yes_is_larger = totals[COUNT, feature, table.gap] > 0, yes[weight][place] > no[weight][place]
    missing_left = (side == 1 or bin_ == table.gap) if has_gaps else yes_is_larger
    return Cut(best, int(feature), int(bin_), bool(missing_left))
