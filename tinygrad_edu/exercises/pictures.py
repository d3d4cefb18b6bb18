"""Drawings of a learner's own graph and of their tree, in the style of the library's."""

import itertools
from typing import Any

import numpy as np

from tinygrad_edu.exercises.checks.describe import brief
from tinygrad_edu.exercises.checks.formulas import Card, first_wrong
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.text import shorten
from tinygrad_edu.viz import style
from tinygrad_edu.viz.markup import cell, heading, new_graph, table, text
from tinygrad_edu.viz.picture import Picture


def draw_graph(cards: list[Card], function: str) -> Picture:
    culprit = first_wrong(cards)
    title = f"The gradients from your {function}"
    if culprit:
        line = f"Read from right to left. The first wrong node is {culprit.name}, in red."
    else:
        line = "Values flow from left to right, and gradients back from right to left."
    graph = new_graph(rankdir="LR", ranksep="0.45", label=heading(title, text(line, 12, style.FAINT)))
    for card in cards:
        graph.node(card.name, _label(card, card is culprit))
    names = [card.name for card in cards]
    graph.edges((source, card.name) for card in cards for source in card.inputs if source in names)
    return Picture(graph, title)


def _label(card: Card, is_culprit: bool) -> str:
    def row(words: str, size: int, colour: str, background: str, bold: bool = False) -> str:
        return cell(text(shorten(words, 60), size, colour, bold), bgcolor=background, cellpadding=5)

    role = "computed" if card.formula else "data" if card.name in "xy" else "parameter"
    top = ("white", style.ALARM) if is_culprit else (style.INK, style.ROLES[role])
    rows = [
        row(f"{card.name} = {card.formula}" if card.formula else card.name, 13, *top, bold=True),
        row(brief(card.value), 12 if np.ndim(card.value) else 20, style.INK, "white", bold=True),
    ]
    if card.wanted:
        rows.append(row(f"dJ/d{card.name} = {brief(card.gradient)}", 12, style.GRADIENT, style.GRADIENT_TINT))
    if not card.is_right:
        colours = ("white", style.ALARM) if is_culprit else (style.FAINT, "white")
        rows.append(row(f"should be {brief(card.expected)}", 12, *colours, bold=is_culprit))
    return f"<{table(rows, border=1 + is_culprit, color=style.ALARM if is_culprit else style.RULE)}>"


def draw_tree(tree: Any, X: Array, y: Array, features: list[str]) -> Picture:
    title = "Your tree for the ten animals"
    graph, serials = new_graph(label=heading(title), nodesep="0.4"), itertools.count()

    def add(tree: Any, rows: Array) -> str:
        name, cats = f"n{next(serials)}", int(y[rows].sum())
        if is_question := isinstance(tree, list | tuple):
            words, colour = f"Has it {features[tree[0]]}?", style.ROLES["data"]
        else:
            words, colour = ("dog", "cat")[int(tree)], style.tint(style.CLASSES[int(tree)], 0.25)
        lines = [
            cell(text(words, 14, bold=True), bgcolor=colour, cellpadding=7),
            cell(text(f"cats: {cats}   dogs: {len(rows) - cats}", 12), cellpadding=6),
        ]
        graph.node(name, f"<{table(lines, border=1, color=style.RULE)}>")
        if is_question:
            for branch, answer, label in [(tree[1], 1, " yes"), (tree[2], 0, " no")]:
                graph.edge(name, add(branch, rows[X[rows, tree[0]] == answer]), label)
        return name

    add(tree, np.arange(len(y)))
    return Picture(graph, title)
