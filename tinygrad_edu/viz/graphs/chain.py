"""Laying out a graph with no branches: a straight main line, with paired arrows forward and back.

Graphviz would bend and merge the pairs, so it only measures the labels, and we place them. Scalars
run left to right, and arrays top to bottom. Lengths are in points, and y grows downwards.
"""

from typing import Any

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.viz import style
from tinygrad_edu.viz.graphs.diagram import Diagram, Edge
from tinygrad_edu.viz.markup import new_graph

X, Y = 0, 1
ARROWHEAD, MARGIN, BAND_TITLE = 9, 12, 22
# How far the forward and the backward arrow lie from the cards' middle, by the main line's axis and
# their own.
LANES = {(X, X): (-8, 32), (X, Y): (-40, -24), (Y, X): (-16, 16), (Y, Y): (-45, 45)}


def chain_labels(diagram: Diagram, heading: str) -> dict[str, str]:
    """Everything that is to be measured and placed, by name."""
    labels = {diagram.names[card]: label for card, label in diagram.card_labels().items()}
    labels |= {f"{edge.name}_label": label for edge in diagram.edges if (label := diagram.edge_label(edge))}
    return (
        labels
        | {f"band{i}_label": band.label for i, band in enumerate(diagram.bands())}
        | {"heading": heading}
    )


def chain_layout(diagram: Diagram, labels: dict[str, str], sizes: dict[str, Array]) -> Any:
    return _Chain(diagram, labels, sizes).graph()


def _point(place: Array) -> str:
    return f"{place[X]:.1f},{-place[Y]:.1f}"


class _Chain:
    def __init__(self, diagram: Diagram, labels: dict[str, str], sizes: dict[str, Array]) -> None:
        self.diagram, self.bands = diagram, diagram.bands()
        self.main = X if diagram.trace.all_scalars else Y
        self.labels, self.sizes, self.centres = labels, sizes, dict[str, Array]()
        self.between: dict[Edge, float] = {}  # the middle of the free space on the main line
        self._place_cards()

    def _gap(self, edge: Edge, axis: int) -> float:
        return max(self.sizes.get(f"{edge.name}_label", (0, 0))[axis] + 20, 36)

    def _place_cards(self) -> None:
        diagram, main, across, names = self.diagram, self.main, 1 - self.main, self.diagram.names
        band_of = {card: i for i, band in enumerate(self.bands) for card in band.cards}
        card, end = diagram.cards[-1], 0.0
        while True:  # from the result back to the start
            beside = [edge for edge in diagram.incoming[card] if edge in diagram.sides]
            length = max(self.sizes[names[each]][main] for each in (card, *(edge.source for edge in beside)))
            centre = self.centres[names[card]] = np.roll([end - length / 2, 0], main)
            for edge in beside:
                reach = (self.sizes[names[card]] + self.sizes[names[edge.source]])[across] / 2 + self._gap(
                    edge, across
                )
                self.centres[names[edge.source]] = centre + np.roll([0, diagram.sides[edge] * reach], main)
            before = [edge for edge in diagram.incoming[card] if edge not in beside]
            if not before:
                return
            edge, crosses = before[0], band_of.get(card) != band_of.get(before[0].source)
            end -= length + (BAND_TITLE + MARGIN) * (crosses and card in band_of)
            self.between[edge] = end - self._gap(edge, main) / 2
            end -= self._gap(edge, main) + MARGIN * (crosses and edge.source in band_of)
            card = edge.source

    def _corners(self, names: list[str]) -> tuple[Array, Array]:
        corners = [self.centres[name] + sign * self.sizes[name] / 2 for name in names for sign in (-1, 1)]
        return np.min(corners, 0), np.max(corners, 0)

    def graph(self) -> Any:
        graph = new_graph(layout="nop2", outputorder="nodesfirst")
        boxes = [self._corners([self.diagram.names[card] for card in band.cards]) for band in self.bands]
        for i, (low, high) in enumerate(boxes):
            # All bands are equally wide, and wide enough to keep their labels clear of the arrows.
            widest_label = max(self.sizes[f"band{n}_label"][X] for n in range(len(boxes)))
            left = min(LANES[Y, Y][0] - widest_label - MARGIN, *(box[0][X] for box in boxes))
            low = np.array([left, low[Y] - BAND_TITLE]) - MARGIN
            high = np.array([max(box[1][X] for box in boxes), high[Y]]) + MARGIN
            width, height = (f"{side / 72:.2f}" for side in high - low)
            graph.node(
                f"band{i}",
                "",
                pos=_point((low + high) / 2),
                shape="box",
                width=width,
                height=height,
                **style.BAND,
            )
            self.centres[f"band{i}_label"] = low + np.array([MARGIN, 8]) + self.sizes[f"band{i}_label"] / 2
        for edge in self.diagram.edges:
            self._draw_arrows(graph, edge)
        low, _ = self._corners(list(self.centres))
        self.centres["heading"] = low + self.sizes["heading"] * [0.5, -0.5] - [0, MARGIN]
        for name, label in self.labels.items():
            graph.node(name, label, pos=_point(self.centres[name]), id=name)
        return graph

    def _draw_arrows(self, graph: Any, edge: Edge) -> None:
        tail, head = self.diagram.names[edge.source], self.diagram.names[edge.target]
        axis = 1 - self.main if edge in self.diagram.sides else self.main
        way, sideways = np.sign(self.centres[head] - self.centres[tail]), np.roll([0, 1], axis)
        start = self.centres[tail] + way * self.sizes[tail] / 2
        stop = self.centres[head] - way * self.sizes[head] / 2

        def arrow(begin: Array, end: Array, **attributes: str) -> None:
            neck = end - ARROWHEAD * np.sign(end - begin)
            spline = " ".join(map(_point, (begin, begin, neck, neck)))
            graph.edge(tail, head, pos=f"e,{_point(end)} {spline}", **attributes)

        if not self.diagram.flows_back(edge):
            arrow(start, stop, id=edge.name)
            return
        forward, back = (lane * sideways for lane in LANES[self.main, axis])
        arrow(start + forward, stop + forward, id=edge.name)
        arrow(stop + back, start + back, id=f"{edge.name}-back", style="dashed", color=style.GRADIENT)
        if (label := f"{edge.name}_label") in self.labels:
            middle = (start + stop) / 2 if axis == X or self.main == X else np.array([0, self.between[edge]])
            # It stands above a level arrow, and to the right of an upright one.
            self.centres[label] = middle + back + self.sizes[label] / 2 * ([0, -1] if axis == X else [1, 0])
