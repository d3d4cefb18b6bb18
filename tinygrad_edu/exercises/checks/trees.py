"""Checks of entropy, information gain and the tree. Where features or labels tie, any choice passes."""

import math
from collections import Counter
from numbers import Real
from typing import Any

import numpy as np
from numpy.random import Generator

from tinygrad_edu.exercises.checks.case import Case, TooDeep, likely
from tinygrad_edu.exercises.checks.compare import Function, Several, close, compare, is_numbers, require
from tinygrad_edu.exercises.checks.describe import brief, show
from tinygrad_edu.support.arrays import Array

NOTHING = 1e-9  # a gain below this is rounding
LEAF = "The answer here is a leaf, because {}. If your code splits again, it has no stopping rule for that."
NO_GAIN = "No feature gains anything here, so the answer is -1. Count any gain below 1e-9 as nothing."
NO_STOP = "no stopping rule for this case. Return a leaf, and do not call build_tree again, when "


def _entropy(y: Any) -> float:
    return sum(count / len(y) * math.log2(len(y) / count) for count in Counter(y.tolist()).values())


def _branches(X: Array, rows: Any, feature: int) -> list[list[int]]:
    return [np.compress(X[rows, feature] == answer, rows).tolist() for answer in (1, 0)]


def _gain(X: Array, y: Array, rows: list[int], feature: int) -> float:
    """The mutual information of the feature and the label, which is the gain by another road."""
    return _entropy(y[rows]) + _entropy(X[rows, feature]) - _entropy(2 * X[rows, feature] + y[rows])


def _node(rng: Generator, m: int, n: int, present: int) -> dict[str, Any]:
    """Some data, and a node that `present` of its rows have reached."""
    rows = sorted(rng.permutation(m)[:present].tolist())
    return {"X": rng.integers(0, 2, (m, n)), "y": rng.integers(0, 2, m), "node_indices": rows}


def _whole(X: list[list[int]], y: list[int]) -> dict[str, Any]:
    return {"X": np.array(X), "y": np.array(y), "node_indices": list(range(len(y)))}


def check_compute_entropy(compute_entropy: Function, rng: Generator) -> None:
    mixed = [rng.permutation([0, 1, *rng.integers(0, 2, more)]) for more in (0, 1, 3, 7)]
    pure = likely(
        "0 * log2(0). All these labels are the same, and NumPy's log2(0) is -inf, which times 0 is nan. "
        "Return 0 when p is 0 or 1."
    )
    cases = [Case({"y": y}) for y in mixed] + [Case({"y": np.array([k, k])}, note=pure) for k in (1, 0)]
    cases += [
        Case({"y": np.array([], int)}, note="There are no labels here, as in an empty branch. Return 0.")
    ]
    slips: dict[Function, str] = {
        lambda y: _entropy(y) * math.log(2): "natural logarithms. Entropy is in bits, so use np.log2.",
        lambda y: -_entropy(y): "the minus signs are left out. Entropy is never negative.",
    }
    compare(compute_entropy, cases, _entropy, slips)


def check_split_dataset(split_dataset: Function, rng: Generator) -> None:
    def in_any_order(X: Array, rows: list[int], feature: int) -> Any:
        halves = split_dataset(X, rows, feature)
        tidy = isinstance(halves, list | tuple) and all(is_numbers(h) and np.ndim(h) == 1 for h in halves)
        return [sorted(half) for half in halves] if tidy else halves

    def right(X: Array, rows: list[int], feature: int) -> Several:
        return Several(zip(["left", "right"], _branches(X, rows, feature), strict=True))

    nodes = [_whole([[1], [0]], [0, 0]), _whole([[1], [1]], [0, 0]), _node(rng, 4, 2, 2), _node(rng, 9, 3, 6)]
    nodes += [_node(rng, 9, 3, 5) | {"node_indices": [1, 4, 5, 8]}]
    cases = [
        Case({"X": node["X"], "node_indices": node["node_indices"], "feature": node["X"].shape[1] - 1})
        for node in nodes
    ]
    slips: dict[Function, str] = {
        lambda X, rows, k: _branches(X, rows, k)[::-1]: (
            "the sides are swapped. Left is where the feature is 1."
        ),
        lambda X, rows, k: _branches(X, range(len(X)), k): "all of X is split. Split only node_indices.",
        lambda X, rows, k: _branches(X[rows], range(len(rows)), k): (
            "these are positions within node_indices. Return the row numbers themselves."
        ),
    }
    compare(in_any_order, cases, right, slips)


def check_compute_information_gain(compute_information_gain: Function, rng: Generator) -> None:
    def weighted(weight: Function) -> Function:
        return lambda X, y, rows, k: (
            _entropy(y[rows]) - sum(weight(b, rows, y) * _entropy(y[b]) for b in _branches(X, rows, k))
        )

    nodes = [_whole([[1], [0]], [1, 0]), _whole([[1], [0], [0]], [1, 1, 0])]
    nodes += [_whole([[1], [0], [0], [1]], [1, 1, 0, 1]) | {"node_indices": [0, 1, 2]}]
    nodes += [_node(rng, 8, 2, 6), _node(rng, 14, 3, 11)]
    cases = [Case(node | {"feature": node["X"].shape[1] - 1}) for node in nodes]
    cases += [Case(_whole([[1], [1]], [1, 0]) | {"feature": 0}, note="Here one branch is empty.")]
    unweighted = "the branches are not weighted. Multiply each one's entropy by its share of the examples."
    slips = {
        weighted(lambda branch, rows, y: 1): unweighted,
        weighted(lambda branch, rows, y: 0.5): unweighted,
        weighted(lambda branch, rows, y: len(branch) / len(y)): (
            "the weights are shares of all the data. They must be shares of this node's examples, "
            "len(node_indices)."
        ),
        lambda X, y, rows, k: _gain(X, y, rows, k) + _entropy(y) - _entropy(y[rows]): (
            "H(node) is taken over all of y. Only y[node_indices] has reached this node."
        ),
    }
    compare(compute_information_gain, cases, _gain, slips)


def _best(X: Array, y: Array, rows: list[int]) -> list[int]:
    """Every feature that ties for the best, or none if nothing is gained."""
    gains = [_gain(X, y, rows, feature) for feature in range(X.shape[1])]
    return [k for k, gain in enumerate(gains) if gain > NOTHING and gain > max(gains) - NOTHING]


def check_get_best_split(get_best_split: Function, rng: Generator) -> None:
    nodes = [_whole([[1], [0]], [1, 0]), _whole([[1, 1], [1, 0]], [1, 0])]
    nodes += [_node(rng, m, 4, m - 2) for m in (6, 8, 10, 12, 14, 16)]
    nodes += [_whole([[1], [0]], [1, 1]), _whole([[1], [1]], [1, 0])]
    for labels in ([0, 1, 1], [0, 0, 0, 1, 1], [0, 0, 0, 0, 1], [0, 0, 0, 0, 1, 1, 1]):
        for copies in (2, 4):  # both branches have the same mixture, so all that is gained is rounding
            nodes.append(_whole([[1]] * len(labels) + [[0]] * len(labels) * copies, labels * (1 + copies)))
    for node in nodes:
        best = _best(*node.values())
        case = Case(node, note="" if best else NO_GAIN)
        got = case.run(get_best_split)
        if best and close(_gain(*node.values(), best[0]), got):  # type: ignore[call-arg]
            case.note = likely("this is the highest gain itself. Return the number of its feature.")
        if not (isinstance(got, Real) and got in best):
            require(case, best[0] if best else -1, got)


def check_build_tree(build_tree: Function, rng: Generator) -> None:
    one_question = _whole([[1], [0]], [1, 0])
    cases = [
        Case(_whole([[1], [0]], [1, 1]) | {"max_depth": 2}, note=LEAF.format("no feature gains anything")),
        Case(
            _whole([[1], [1], [1]], [0, 1, 0]) | {"max_depth": 2},
            note=LEAF.format("no feature gains anything"),
        ),
        Case(_whole([[1], [0], [0]], [0, 1, 1]) | {"max_depth": 0}, note=LEAF.format("max_depth is 0")),
        Case(one_question | {"max_depth": 1}),
    ]
    cases += [Case(_node(rng, m, 4, m - 2) | {"max_depth": d}) for m in (8, 12, 20) for d in (1, 2, 5)]
    for case in cases:
        X, y, rows, depth = case.arguments.values()
        try:
            tree = case.run(build_tree)
        except TooDeep as wrong:
            wrong.cause = likely(NO_STOP + "no feature gains anything, or max_depth is 0.")
            raise
        if fault := tree_fault(tree, X, y, rows, depth):
            case.note = ""  # the fault says more
            raise case.wrong("grew the wrong tree", show("got", tree), fault[0], cause=fault[1])


def tree_fault(tree: Any, X: Array, y: Array, rows: list[int], depth: int) -> tuple[str, str] | None:
    """What is wrong at the first wrong node, and the likely cause if there is one."""
    best, at = _best(X, y, rows), f"For the rows {rows}, with a max_depth of {depth} left,"
    is_question = isinstance(tree, list | tuple) and len(tree) == 3 and isinstance(tree[0], Real)
    if not is_question and not isinstance(tree, Real | np.bool_):
        return f"{at} expected a label or a tuple (feature, left, right), and got {brief(tree)}.", ""
    if not best or depth == 0:
        labels = [label for label in (0, 1) if np.mean(y[rows] == label) >= 0.5]
        if is_question:
            reason = (
                "max_depth is 0. Give each branch max_depth - 1." if best else "no feature gains anything."
            )
            return f"{at} expected the leaf {labels[0]}, and got a question.", NO_STOP + reason
        if tree not in labels:
            return f"{at} expected the leaf {labels[0]}, the commoner label there, and got {brief(tree)}.", ""
        return None
    if not is_question or tree[0] not in best:
        got = f"one about feature {brief(tree[0])}" if is_question else f"the leaf {brief(tree)}"
        return f"{at} expected a question about feature {best[0]}, and got {got}.", ""

    def below(left: list[int], right: list[int]) -> tuple[str, str] | None:
        return tree_fault(tree[1], X, y, left, depth - 1) or tree_fault(tree[2], X, y, right, depth - 1)

    yes, no = _branches(X, rows, int(tree[0]))
    if (fault := below(yes, no)) and not below(no, yes):
        return fault[0], "left and right are swapped. Left is the tree for the examples whose feature is 1."
    return fault
