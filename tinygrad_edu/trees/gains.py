"""The arithmetic behind one node's choice: each feature's best question there, and its gain."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import whole_number
from tinygrad_edu.support.printing import for_printing
from tinygrad_edu.support.text import format_table
from tinygrad_edu.trees.estimator import Examples
from tinygrad_edu.trees.growth import weights_in_nodes
from tinygrad_edu.trees.nodes import LEAF, Kinds
from tinygrad_edu.trees.runs import RankedTable
from tinygrad_edu.trees.search import best_questions
from tinygrad_edu.trees.working import amount, ask, measure_name


@dataclass(repr=False, eq=False)
class GainTable:
    """For each feature, its best question at one node and that question's gain: 0 if it has none."""

    heading: str
    questions: list[str]
    arithmetic: list[str]
    gains: Array

    @for_printing
    def __repr__(self) -> str:
        rows = (
            [self.questions[j], self.arithmetic[j], f"{self.gains[j]:.3f}"]
            for j in np.argsort(-self.gains, kind="stable")
        )
        header = ["question", "before − (share × yes + share × no)", "gain"]
        return f"{self.heading}\n{format_table(header, rows, left=2)}"


def gain_table(tree: Any, examples: Examples, node: int) -> GainTable:
    X, y, weights = examples
    rows, columns, criterion = _rows_reaching(tree, X, node), tree.columns_, tree._criterion(len(y))
    table, together = RankedTable(X, columns), np.zeros(len(rows), np.intp)

    def describe(side: Array) -> tuple[Array, Array, Array]:
        """Each side's total weight, each row's relative weight, and each side's impurity."""
        totals, relative = weights_in_nodes(weights, rows, side, sizes := np.bincount(side))
        return totals, relative, criterion.describe(y[rows], side, sizes, relative)[1]

    (n,), relative, (before,) = describe(together)
    targets, min_leaf = criterion.targets, tree._rules(1).min_samples_leaf
    heading = f"Node {node}: {len(rows):,} examples, {measure_name(tree)} {before:.3f}"
    result = GainTable(heading, [], [], np.zeros(X.shape[1]))
    for j in range(X.shape[1]):
        found = best_questions(table, criterion, rows, together, targets, np.array([[j]]), min_leaf, relative)
        if np.isneginf(found.gain[0]):
            result.questions.append(columns.name(j))
            result.arithmetic.append("cannot split these examples")
            continue
        says_no = ~table.kinds.says_yes(X[rows, j], j, found.threshold, found.missing_left)
        sizes, _, after = describe(says_no.astype(np.intp))
        yes, no = (f"{amount(sizes[k], '')}/{amount(n, '')} × {after[k]:.3f}" for k in (0, 1))
        result.questions.append(ask(columns, j, found.threshold[0]))
        result.arithmetic.append(f"{before:.3f} − ({yes} + {no})")
        result.gains[j] = max(before - sizes @ after / n, 0)
    return result


def _rows_reaching(tree: Any, X: Array, node: int) -> Array:
    nodes = tree.tree_
    if whole_number("node", node, minimum=0) >= len(nodes.left):
        raise ValueError(
            f"The nodes are numbered from 0 to {len(nodes.left) - 1}, so there is no node {node}."
        )
    at, rows, kinds = np.zeros(len(X), np.intp), np.arange(len(X)), Kinds(tree.columns_)
    while len(rows := rows[(at[rows] != node) & (nodes.feature[at[rows]] != LEAF)]):
        at[rows] = nodes.child_for(X, rows, at[rows], kinds)
    if node not in at:
        raise ValueError(f"None of these examples reaches node {node}. Pass the training set.")
    return np.flatnonzero(at == node)
