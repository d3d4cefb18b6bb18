"""Growing a tree one level at a time, so with no recursion however deep it gets."""

from typing import NamedTuple

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.random import generator
from tinygrad_edu.trees.criteria import Criterion
from tinygrad_edu.trees.nodes import LEAF, Nodes
from tinygrad_edu.trees.runs import RankedTable
from tinygrad_edu.trees.search import TIE, Questions, best_questions


class Rules(NamedTuple):
    """When to stop, and how many features, drawn at random, each node may choose from."""

    max_depth: float
    min_samples_split: int
    min_samples_leaf: int
    min_gain: float
    max_features: int


def grow(
    table: RankedTable, y: Array, rows: Array, criterion: Criterion, rules: Rules, weights: Array = None
) -> Nodes:
    """A tree for these rows, which may repeat. `node` says where in the current level each of them is."""
    node, grown = np.zeros(len(rows), np.intp), 0
    levels: list[Nodes] = []
    while len(rows):
        size = np.bincount(node)
        weight, relative = weights_in_nodes(weights, rows, node, size)
        value, impurity = criterion.describe(y[rows], node, size, relative)

        # The four stopping rules: too deep, too few examples, pure, and too little gain.
        may_split = (len(levels) < rules.max_depth) & (size >= rules.min_samples_split) & (impurity > 0)
        gain, feature, threshold, missing_left = _ask(
            table, criterion, rows, node, may_split, rules, relative
        )
        splits = gain + TIE >= rules.min_gain / np.where(may_split, criterion.unit, 1)

        # Each node that splits gets two places in the next level: one for yes, and the next for no.
        grown += len(size)
        yes_child = 2 * (np.cumsum(splits) - 1)
        level = Nodes(
            feature=np.where(splits, feature, LEAF),
            threshold=np.where(splits, threshold, 0),
            missing_left=missing_left & splits,
            left=np.where(splits, grown + yes_child, LEAF),
            size=size,
            weight=weight,
            value=value,
            impurity=impurity,
            gain=np.where(splits & (gain > TIE), gain, 0) * criterion.unit,
        )
        levels.append(level)

        # The rows in leaves are done. The others answer their node's question.
        rows, node = rows[splits[node]], node[splits[node]]
        yes = table.kinds.says_yes(
            table.X[rows, feature[node]], feature[node], threshold[node], missing_left[node]
        )
        node = np.where(yes, yes_child[node], yes_child[node] + 1)
    return Nodes(**{field: np.concatenate([vars(each)[field] for each in levels]) for field in vars(level)})


def weights_in_nodes(weights: Array, rows: Array, node: Array, size: Array) -> tuple[Array, Array]:
    """Each node's total weight, and each row's weight beside the average in its node. None stays None."""
    if weights is None:
        return size.astype(np.float64), None
    total = np.bincount(node, weights[rows])
    return total, weights[rows] / total[node] * size[node]


def _ask(
    table: RankedTable,
    criterion: Criterion,
    rows: Array,
    node: Array,
    waiting: Array,
    rules: Rules,
    weights: Array,
) -> Questions:
    """The best question for each waiting node. One whose drawn features all fail may try the others."""
    count, everything = len(waiting), table.X.shape[1]
    best = Questions(
        np.full(count, -np.inf), np.zeros(count, np.intp), np.zeros(count), np.zeros(count, bool)
    )
    for choices in sorted({rules.max_features, everything}):
        if not waiting.any():
            break
        features = np.broadcast_to(np.arange(everything)[:, None], (everything, waiting.sum()))
        if choices < everything:
            features = np.ascontiguousarray(generator().random(features.shape[::-1]).argsort()[:, :choices].T)
        theirs = waiting[node]
        renumbered = (np.cumsum(waiting) - 1)[node[theirs]]
        found = best_questions(
            table,
            criterion,
            rows[theirs],
            renumbered,
            criterion.targets[theirs],
            features,
            rules.min_samples_leaf,
            None if weights is None else weights[theirs],
        )
        for kept, offered in zip(best, found, strict=True):
            kept[waiting] = offered
        waiting = waiting & np.isneginf(best.gain)
    return best
