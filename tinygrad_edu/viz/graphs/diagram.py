"""What a graph's picture holds: cards, the edges between them, and a band for each layer."""

import math
from collections import Counter
from collections.abc import Collection
from typing import Any, NamedTuple

from tinygrad_edu.compiler.terms import constant
from tinygrad_edu.nn import Layer
from tinygrad_edu.viz import style
from tinygrad_edu.viz.graphs.captions import band_label
from tinygrad_edu.viz.graphs.cards import card_label
from tinygrad_edu.viz.graphs.folding import Card, fold
from tinygrad_edu.viz.graphs.notation import factor, symbol
from tinygrad_edu.viz.graphs.panels import MOST_PRINTED
from tinygrad_edu.viz.graphs.trace import Trace, Use
from tinygrad_edu.viz.markup import cell, stack, table, text

ALL_CELLS, MOST_CELLS = 12_000, 800  # in a picture's heat-maps, and in one of them


class Edge(NamedTuple):
    name: str
    source: Card
    target: Card
    use: Use | None  # None where the target is folded


class Band(NamedTuple):
    label: str
    cards: list[Card]


class Diagram:
    def __init__(self, trace: Trace, budget: int, unfolded: Collection[Layer]) -> None:
        self.trace = trace
        self.cards = fold(trace, budget, unfolded)
        self.names = {card: f"card{i}" for i, card in enumerate(self.cards)}
        self.card_of = {node: card for card in self.cards for node in (*card.nodes, *card.leaves)}
        self.edges = self._edges()
        self.incoming: dict[Card, list[Edge]] = {card: [] for card in self.cards}
        for edge in self.edges:
            self.incoming[edge.target].append(edge)
        self.fan_out = Counter(edge.source for edge in self.edges)
        self.sides = {edge: side for card in self.cards for edge, side in self._sides(card)}
        main_inputs = Counter(edge.target for edge in self.edges if edge not in self.sides)
        is_connected = len(self.edges) == len(self.cards) - 1
        self.is_chain = is_connected and max([1, *self.fan_out.values(), *main_inputs.values()]) == 1

    def _edges(self) -> list[Edge]:
        found: dict[object, Edge] = {}
        for target in (card for card in self.cards if not card.is_penalty):
            for node in target.nodes:
                for position, parent in enumerate(node.parents):
                    if parent and (source := self.card_of[parent]) is not target:
                        use = None if target.title or parent is not source.node else Use(node, position)
                        found.setdefault(
                            use or (source, target), Edge(f"edge{len(found)}", source, target, use)
                        )
        return list(found.values())

    def _sides(self, card: Card) -> list[tuple[Edge, int]]:
        """An input that starts here and serves only this card stands on its side -1 or 1, off the
        main line.
        """
        edges = self.incoming[card]
        spare = [edge for edge in edges if not self.incoming[edge.source] and self.fan_out[edge.source] == 1]
        spare = spare[1:] if len(spare) == len(edges) else spare
        return list(zip(spare, (-1, 1), strict=False)) if len(spare) <= 2 else []

    def card_labels(self) -> dict[Card, str]:
        trace = self.trace
        maps = sum(math.prod(card.node.shape) > MOST_PRINTED for card in self.cards) * (
            1 + trace.has_gradients
        )
        most_cells = min(ALL_CELLS // max(maps, 1), MOST_CELLS)
        alarms = {}
        if found := trace.first_non_finite():
            node, part = found
            alarms[self.card_of[node]] = f"first NaN or ∞: the {part} of {trace.names[node]}"
        return {
            card: card_label(trace, card, name, most_cells, alarms.get(card, ""))
            for card, name in self.names.items()
        }

    def flows_back(self, edge: Edge) -> bool:
        return self.trace.has_gradients and edge.source.node.needs_grad

    def edge_label(self, edge: Edge) -> str:
        """The local derivative: a number for scalars, and the NumPy rule for arrays."""
        if edge.use is None or not self.flows_back(edge):
            return ""
        trace, local = self.trace, self.trace.local_derivative(edge.use)
        if local is None:
            content = text(trace.rule(edge.use, symbol("g")), 12, style.GRADIENT)
        else:
            derivative = f"∂{trace.names[edge.target.node]}/∂{trace.names[edge.source.node]}"
            rule = text(f"{derivative} = {trace.rule(edge.use, constant(1))}", 10, style.GRADIENT)
            content = stack(rule, text(f"× {factor(local)}", 13, style.GRADIENT, bold=True), padding=0)
        return f"<{table([cell(content, id=f'{edge.name}-label', href='#')], cellpadding=3)}>"

    def bands(self) -> list[Band]:
        """The cards of each call of an innermost layer, with the weights that only it uses."""
        layers, bands = self.trace.layers, dict[int, Band]()
        for card in self.cards:
            node = card.node
            if card.title or not (node.op or self.fan_out[card] == 1):
                continue
            call: Any = node.scope if node.op else self.trace.uses[node][0].user.scope
            if call and call.layer in layers.numbers and (node in layers.weights or node.scope is call):
                bands.setdefault(id(call), Band(band_label(call.layer, layers), [])).cards.append(card)
        return [band for band in bands.values() if any(card.node.op for card in band.cards)]
