"""A Graphviz graph in which we say where everything goes. Graphviz only measures the labels, and paints."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.viz import style
from tinygrad_edu.viz.layout.sketch import Arrow, Sketch
from tinygrad_edu.viz.markup import new_graph

X, Y = 0, 1  # y grows downwards
ARROWHEAD, MARGIN = 9, 12


def point(along: float, across: float, axis: int) -> Array:
    """A place, given by how far it is along an axis and how far across it."""
    return np.array([along, across] if axis == X else [across, along], float)


def labels_of(sketch: Sketch, heading: str) -> dict[str, str]:
    """Everything that is to be measured and placed, by name."""
    on_arrows = {f"{arrow.name}_label": arrow.label for arrow in sketch.arrows if arrow.label}
    on_bands = {f"band{i}_label": band.label for i, band in enumerate(sketch.bands)}
    return sketch.boxes | on_arrows | on_bands | {"heading": heading}


class Placed:
    def __init__(self, labels: Mapping[str, str], sizes: Mapping[str, Array]) -> None:
        self.labels, self.sizes, self.centres = labels, sizes, dict[str, Array]()
        self._graph = new_graph(layout="nop2", outputorder="nodesfirst")

    def side(self, name: str, axis: int, way: float) -> Array:
        """The middle of one of a box's four sides."""
        return self.centres[name] + point(way * self.sizes[name][axis] / 2, 0, axis)

    def band(self, name: str, low: Array, high: Array) -> None:
        width, height = (f"{side / 72:.2f}" for side in high - low)
        middle = _written((low + high) / 2)
        self._graph.node(name, "", pos=middle, shape="box", width=width, height=height, **style.BAND)
        self.centres[f"{name}_label"] = low + np.array([MARGIN, 8]) + self.sizes[f"{name}_label"] / 2

    def line(self, arrow: Arrow, corners: Sequence[Array], **attributes: str) -> None:
        """An arrow in straight pieces. Graphviz takes a piece as a curve whose handles are at its ends."""
        *bends, tip = corners
        way = tip - bends[-1]
        bends.append(tip - ARROWHEAD * way / np.hypot(*way))
        spline = [bends[0], *(each for a, b in itertools.pairwise(bends) for each in (a, b, b))]
        position = f"e,{_written(tip)} {' '.join(map(_written, spline))}"
        self._graph.edge(arrow.tail, arrow.head, pos=position, **attributes)

    def with_heading(self) -> Any:
        """The finished graph."""
        top_left = np.min([centre - self.sizes[name] / 2 for name, centre in self.centres.items()], 0)
        self.centres["heading"] = top_left + self.sizes["heading"] * [0.5, -0.5] - [0, MARGIN]
        for name, centre in self.centres.items():
            self._graph.node(name, self.labels[name], pos=_written(centre), id=name)
        return self._graph


def _written(place: Array) -> str:
    return f"{place[X]:.1f},{-place[Y]:.1f}"
