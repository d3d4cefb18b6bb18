"""A decision tree as a picture: a card for each node, with its question, its mix of classes and its gain."""

from typing import Any

from tinygrad_edu.evaluation import predictions
from tinygrad_edu.support.text import shorten
from tinygrad_edu.trees import working
from tinygrad_edu.trees.nodes import LEAF
from tinygrad_edu.trees.tree import DecisionTree
from tinygrad_edu.viz import style
from tinygrad_edu.viz.layout.frame import Frame
from tinygrad_edu.viz.layout.placed import X
from tinygrad_edu.viz.markup import cell, heading, legend, new_graph, table, text
from tinygrad_edu.viz.picture import Picture
from tinygrad_edu.viz.script import Script

BAR_WIDTH = 120


def draw_tree(tree: DecisionTree, max_depth: int, most_cards: int, frame: Frame) -> Picture:
    nodes, below = tree.tree_, working.subtree_sizes(tree.tree_)
    shown, depths = [0], {0: 0}
    for node in shown:
        if below[node] and depths[node] < max_depth:
            children = [int(nodes.left[node]), int(nodes.left[node]) + 1]
            shown += children
            depths |= dict.fromkeys(children, depths[node] + 1)
    if len(shown) > most_cards:
        raise ValueError(
            f"That depth has {len(shown):,} nodes, over the limit of {most_cards:,}. Lower max_depth."
        )

    title = f"Decision tree: {len(nodes.left):,} nodes, from {nodes.size[0]:,} examples"
    lines = []
    if hidden := len(nodes.left) - len(shown):
        lines.append(
            text(
                f"{hidden:,} nodes are folded away. To open them, draw with max_depth above {max_depth}.",
                12,
                style.FAINT,
            )
        )
    if (classes := predictions.classes_of(tree)) is not None and len(classes) <= len(style.CLASSES):
        lines.append(
            legend(
                {
                    shorten(str(label), 30): colour
                    for label, colour in zip(classes, style.CLASSES, strict=False)
                }
            )
        )
    graph = new_graph(label=heading(title, *lines), nodesep="0.2", ranksep="0.3", ordering="out")
    if frame.axis == X:
        graph.attr(rankdir="LR")
    details = {}
    for node in shown:
        is_open = below[node] and depths[node] < max_depth
        graph.node(f"card{node}", _card(tree, node, 0 if is_open else below[node]), id=f"card{node}")
        about = f"{working.mix(tree, node)}\n{working.scores(tree, node)}"
        details[f"card{node}"] = {
            "title": working.headline(tree, node),
            "about": about,
            "shape": [],
            "parts": {},
        }
        for offset, answer in enumerate(working.answers(tree, node) if is_open else []):
            graph.edge(f"card{node}", f"card{nodes.left[node] + offset}", f"<{text(f' {answer} ', 12)}>")
    return Picture(graph, title, Script(cards=details), frame.size)


def _card(tree: Any, node: int, folded: int) -> str:
    nodes, colour = tree.tree_, style.ROLES["computed"]
    classifies, is_leaf = predictions.classifies(tree), nodes.feature[node] == LEAF
    if is_leaf:
        colour = (
            style.tint(_class_colour(nodes.value[node].argmax()), 0.3)
            if classifies
            else style.ROLES["parameter"]
        )
    headline = "→ " * int(is_leaf) + working.headline(tree, node)
    rows = [cell(text(shorten(headline), 13, bold=True), bgcolor=colour)]
    if classifies:
        widths = {k: round(BAR_WIDTH * share) for k, share in enumerate(nodes.value[node])}
        pieces = [
            cell(bgcolor=_class_colour(k), width=width, height=7) for k, width in widths.items() if width
        ]
        rows += [cell(table(["".join(pieces)]))] if pieces else []
    rows.append(cell(text(shorten(working.mix(tree, node)), 11)))
    rows.append(cell(text(shorten(f"node {node}: {working.scores(tree, node)}"), 10, style.FAINT)))
    if folded:
        rows.append(cell(text(f"{folded:,} more nodes below", 10), bgcolor=style.ROLES["folded"]))
    return f"<{table(rows, border=1, color=style.RULE, cellpadding=4)}>"


def _class_colour(position: int) -> str:
    return style.CLASSES[position % len(style.CLASSES)]
