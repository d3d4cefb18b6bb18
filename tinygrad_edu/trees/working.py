"""A tree's reasoning in words: its questions, its text form, and one example's path."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tinygrad_edu.evaluation.predictions import classifies, labels_from
from tinygrad_edu.support import frames
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.columns import TEXT, YES_NO, Columns
from tinygrad_edu.support.errors import whole_number
from tinygrad_edu.support.text import counted
from tinygrad_edu.trees.nodes import LEAF, Kinds, Nodes

MOST_CLASSES = 4  # listed for one node


def _plain(value: float) -> str:
    """Enough digits to tell timestamps apart, and none of a float's noise."""
    return f"{value:.12g}" if abs(value) >= 1e5 else f"{value:.6g}"


def ask(columns: Columns, feature: int, threshold: float) -> str:
    name, kind = columns.name(feature), columns.kinds[feature]
    if not np.isfinite(threshold):
        return f"{name} is {'missing' if np.isnan(threshold) else 'known'}?"
    if kind == TEXT:
        return f"{name} is {columns.categories[feature][int(threshold)]}?"
    return f"{name}?" if kind == YES_NO else f"{name} ≤ {_plain(threshold)}?"


def headline(tree: Any, node: int) -> str:
    """The node's question; or, for a leaf, its prediction."""
    nodes = tree.tree_
    if nodes.feature[node] != LEAF:
        return ask(tree.columns_, nodes.feature[node], nodes.threshold[node])
    value = nodes.value[node]
    return str(labels_from(value, True, classes=tree.classes_)) if classifies(tree) else _plain(value[0])


def amount(weight: float, thousands: str = ",") -> str:
    """A number of examples, or their total weight."""
    is_whole = abs(weight - round(weight)) < 1e-9 * weight or weight >= 1000
    return f"{round(weight):{thousands}}" if is_whole else f"{weight:.4g}"


def mix(tree: Any, node: int) -> str:
    """Such as `4 cat, 1 dog`."""
    value, size, weight = tree.tree_.value[node], tree.tree_.size[node], tree.tree_.weight[node]
    if not classifies(tree):
        return counted(size, "example")
    largest = sorted(k for k in np.argsort(-value, kind="stable")[:MOST_CLASSES] if value[k])
    joint = " " if tree.classes_.dtype.kind == "U" else " of class "
    listed = ", ".join(f"{amount(value[k] * weight)}{joint}{tree.classes_[k]}" for k in largest)
    return listed + ", …" * int(np.count_nonzero(value) > MOST_CLASSES) + " by weight" * int(weight != size)


def measure_name(tree: Any) -> str:
    return str(getattr(tree, "criterion", "variance"))


def scores(tree: Any, node: int) -> str:
    nodes = tree.tree_
    gain = f"; gain {nodes.gain[node]:.3g}" if nodes.feature[node] != LEAF else ""
    return f"{measure_name(tree)} {nodes.impurity[node]:.3g}{gain}"


def answers(tree: Any, node: int) -> tuple[str, str]:
    """What the two branches are called.

    If the column had gaps in training, one of them says that it takes those.
    """
    nodes = tree.tree_
    if not tree.columns_.has_gaps[nodes.feature[node]] or not np.isfinite(nodes.threshold[node]):
        return "yes", "no"
    return ("yes or missing", "no") if nodes.missing_left[node] else ("yes", "no or missing")


def subtree_sizes(nodes: Nodes) -> Array:
    """How many nodes lie below each node."""
    below = np.zeros(len(nodes.left), int)
    for node in np.flatnonzero(nodes.feature != LEAF)[::-1]:  # children always come after their parent
        below[node] = 2 + below[nodes.left[node]] + below[nodes.left[node] + 1]
    return below


def as_text(tree: Any, max_depth: int) -> str:
    whole_number("max_depth", max_depth, minimum=0)
    nodes, below, lines = tree.tree_, subtree_sizes(tree.tree_), []
    waiting = [(0, 0, "", "")]
    while waiting:
        node, depth, lead, indent = waiting.pop()
        folded = f" … {below[node]:,} more nodes" if below[node] and depth == max_depth else ""
        lines.append(
            f"{lead}{headline(tree, node)}  (node {node}: {mix(tree, node)}; {scores(tree, node)}){folded}"
        )
        if below[node] and not folded:
            yes, no = answers(tree, node)
            waiting.append((nodes.left[node] + 1, depth + 1, f"{indent}└─ {no}: ", f"{indent}   "))
            waiting.append((nodes.left[node], depth + 1, f"{indent}├─ {yes}: ", f"{indent}│  "))
    return "\n".join(lines)


def path_of(tree: Any, row: Any) -> list[str]:
    """A line for each question that one example meets, and one for its leaf."""
    columns, nodes = tree.columns_, tree.tree_
    if frames.is_pandas(row) and row.ndim == 1:
        row = row.to_dict() if tree.feature_names else list(row)
    is_a_table = not isinstance(row, np.void | Mapping) and (frames.header_of(row) or np.ndim(row) == 2)
    X = tree._read_inputs(np.array([row]) if isinstance(row, np.void) else row if is_a_table else [row])
    if len(X) != 1:
        raise ValueError(f"explain follows one example, but got {len(X)} rows.")
    node, lines, kinds = 0, [], Kinds(columns)
    while (feature := nodes.feature[node]) != LEAF:
        child, x = nodes.child_for(X, np.array([0]), np.array([node]), kinds)[0], float(X[0, feature])
        found = "missing" if np.isnan(x) else _plain(x)
        if columns.kinds[feature] == TEXT and not np.isnan(x):
            found = columns.categories[feature][int(x)] if x >= 0 else "a category not seen in training"
        answer = "yes" if child == nodes.left[node] else "no"
        lines.append(f"{headline(tree, node)}  It is {found}, so {answer}. That leaves {mix(tree, child)}.")
        node = child
    return [
        f"Training began with {mix(tree, 0)}.",
        *lines,
        f"Prediction: {headline(tree, node)} (node {node}).",
    ]
