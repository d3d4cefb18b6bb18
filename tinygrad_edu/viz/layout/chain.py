"""Laying out a graph with no branches: a straight main line, with paired arrows forward and back.

Graphviz would bend and merge the pairs, so we place everything. A long chain is broken into lines, as text
is. `along` is measured in the direction of the main line, and `across` at right angles to it.
"""

import itertools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.viz import style
from tinygrad_edu.viz.layout.frame import Frame
from tinygrad_edu.viz.layout.placed import MARGIN, Placed, X, Y, labels_of, point
from tinygrad_edu.viz.layout.sketch import Arrow, Sketch
from tinygrad_edu.viz.rendering import measure

BAND_TITLE = 22
GUTTER = 48  # between two lines, for the arrows that lead from one to the next
WIDEST = 1100  # with no size or direction given. A wider line would shrink too much in a notebook


class Lanes(NamedTuple):
    """How far a pair of arrows lie to the side of the boxes' middle."""

    forward: float
    back: float


# By the main line's axis, and the arrows' own.
LANES = {(X, X): Lanes(-8, 32), (X, Y): Lanes(-40, -24), (Y, X): Lanes(-16, 16), (Y, Y): Lanes(-45, 45)}


class Piece(NamedTuple):
    """A part of the chain that stays on one line: a band, or else one box with its side inputs."""

    entrance: Arrow | None
    lead: float  # the room for that arrow, which is part of the length
    length: float
    low: float  # how far it reaches across, to each side
    high: float
    places: dict[str, tuple[float, float]]  # of each box: along and across
    band: int | None


def chain_layout(sketch: Sketch, heading: str, frame: Frame, usual_axis: int) -> Any:
    """With a size, it takes the axis and the number of lines that leave the text largest."""
    labels = labels_of(sketch, heading)
    sizes = measure(labels)
    if frame.size is None:
        chain = _Chain(sketch, labels, sizes, frame.axis_or(usual_axis))
        return chain.graph(math.ceil(chain.length / WIDEST) if frame.axis is None and chain.main == X else 1)
    axes = [usual_axis, 1 - usual_axis] if frame.axis is None else [frame.axis]
    chains = [_Chain(sketch, labels, sizes, axis) for axis in axes]
    options = [(chain, n) for chain in chains for n in range(1, 2 * math.isqrt(len(chain.pieces)) + 3)]

    def shrinkage(option: tuple[_Chain, int]) -> float:
        chain, count = option
        return float(max(chain.extent(count) / frame.size) * (1.1 if count > 1 else 1))  # a break must pay

    chain, count = min(options, key=shrinkage)
    return chain.graph(count)


class _Chain:
    def __init__(
        self, sketch: Sketch, labels: Mapping[str, str], sizes: Mapping[str, Array], main: int
    ) -> None:
        self.sketch, self.sizes, self.main = sketch, sizes, main
        self.placed = Placed(labels, sizes)
        band_of = {box: i for i, band in enumerate(sketch.bands) for box in band.boxes}
        runs = itertools.groupby(self._main_line(), lambda box: band_of.get(box, box))
        self.pieces = [self._piece(list(run), band if isinstance(band, int) else None) for band, run in runs]
        self.length = sum(piece.length for piece in self.pieces)

    def _entrance(self, box: str) -> Arrow | None:
        return next((arrow for arrow in self.sketch.incoming[box] if arrow not in self.sketch.sides), None)

    def _main_line(self) -> list[str]:
        line = [next(box for box in self.sketch.boxes if not self.sketch.fan_out[box])]
        while arrow := self._entrance(line[-1]):
            line.append(arrow.tail)
        return line[::-1]

    def _label_size(self, arrow: Arrow | None) -> Array:
        return self.sizes[f"{arrow.name}_label"] if arrow and arrow.label else np.zeros(2)

    def _gap(self, arrow: Arrow | None, axis: int) -> float:
        return max(self._label_size(arrow)[axis] + 20, 36) if arrow else 0

    def _piece(self, boxes: list[str], band: int | None) -> Piece:
        start = 0 if band is None else MARGIN if self.main == X else MARGIN + BAND_TITLE
        places, length = self._places(boxes, start)
        entrance = self._entrance(boxes[0])
        piece = Piece(entrance, self._gap(entrance, self.main), length, *self._reach(places), places, band)
        return piece if band is None else self._with_room_for_band(piece)

    def _places(self, boxes: list[str], end: float) -> tuple[dict[str, tuple[float, float]], float]:
        """Put boxes one after another, with their side inputs beside them, and say where the last ends."""
        main, other, sizes, places = self.main, 1 - self.main, self.sizes, dict[str, tuple[float, float]]()
        for box in boxes:
            beside = [arrow for arrow in self.sketch.incoming[box] if arrow in self.sketch.sides]
            length = max(sizes[each][main] for each in (box, *(arrow.tail for arrow in beside)))
            if main == X:  # the label of an upright arrow stands to its right
                length = max([length, *(2 * (self._label_size(a)[X] + LANES[X, Y].back) for a in beside)])
            end += self._gap(self._entrance(box), main) + length
            places[box] = end - length / 2, 0
            for arrow in beside:
                away = (sizes[box] + sizes[arrow.tail])[other] / 2 + self._gap(arrow, other)
                places[arrow.tail] = end - length / 2, self.sketch.sides[arrow] * away
        return places, end

    def _reach(self, places: Mapping[str, tuple[float, float]]) -> tuple[float, float]:
        """How far these boxes, and the labels of the arrows into them, reach to each side."""
        edges = []
        for box, (_, across) in places.items():
            half = self.sizes[box][1 - self.main] / 2
            edges += [across - half, across + half]
            if self.main == Y:
                edges.append(LANES[Y, Y].back + self._label_size(self._entrance(box))[X])
        return min(edges), max(edges)

    def _with_room_for_band(self, piece: Piece) -> Piece:
        """Its title must fit, and keep clear of the arrows."""
        title, length, low = self.sizes[f"band{piece.band}_label"][X], piece.length, piece.low
        if self.main == X:
            length, low = max(length, piece.lead + title + MARGIN), low - BAND_TITLE
        else:
            low = min(low, LANES[Y, Y].forward - title - MARGIN)
        return piece._replace(length=length + MARGIN, low=low - MARGIN, high=piece.high + MARGIN)

    def _lines(self, count: int) -> list[list[Piece]]:
        """Cut the chain into equal lengths. Each piece joins the line in which its middle falls."""
        lines: list[list[Piece]] = [[] for _ in range(count)]
        start = 0.0
        for piece in self.pieces:
            lines[int((start + piece.length / 2) / self.length * count)].append(piece)
            start += piece.length
        return [line for line in lines if line]

    def extent(self, count: int) -> Array:
        """The whole picture's width and height, in this many lines."""
        lines, heading = self._lines(count), self.sizes["heading"]
        along = max(sum(piece.length for piece in line) for line in lines) + GUTTER * (count > 1)
        across = sum(max(p.high for p in line) - min(p.low for p in line) + GUTTER for line in lines) - GUTTER
        width, height = point(along, across, self.main)
        return np.array([max(width, heading[X]), height + heading[Y]])

    def graph(self, count: int) -> Any:
        main, edge = self.main, 0.0  # where the next line may begin, across
        leads: dict[Arrow | None, float] = {}  # the middle of the room for each arrow into a piece, along
        turns: dict[Arrow | None, tuple[float, float]] = {}  # for one into a new line: the last one's corner
        corner = None
        for line in self._lines(count):
            low, high, start = min(p.low for p in line), max(p.high for p in line), 0.0
            middle = edge - low
            if corner:
                turns[line[0].entrance] = corner
            for piece in line:
                for box, (along, across) in piece.places.items():
                    self.placed.centres[box] = point(start + along, middle + across, main)
                if piece.band is not None:
                    first = point(start + piece.lead, middle + low, main)
                    self.placed.band(
                        f"band{piece.band}", first, point(start + piece.length, middle + high, main)
                    )
                leads[piece.entrance] = start + piece.lead / 2
                start += piece.length
            corner, edge = (start, middle + high), middle + high + GUTTER
        for arrow in self.sketch.arrows:
            self._draw(arrow, leads.get(arrow), turns.get(arrow))
        return self.placed.with_heading()

    def _draw(self, arrow: Arrow, lead: float | None, turn: tuple[float, float] | None) -> None:
        placed, side = self.placed, self.sketch.sides.get(arrow)
        axis, way = (1 - self.main, -side) if side else (self.main, 1)
        start, stop = placed.side(arrow.tail, axis, way), placed.side(arrow.head, axis, -way)

        def course(lane: float, is_outer: bool) -> list[Array]:
            first, last = start + point(0, lane, axis), stop + point(0, lane, axis)
            if not turn:
                return [first, last]
            # Out past the end of the line, back along the gutter, and in. The two lanes never cross.
            end, gutter = np.add(turn, GUTTER / 3 * (1 + is_outer))
            margin = -GUTTER / 3 * (not is_outer)
            bends = (end, first[1 - axis]), (end, gutter), (margin, gutter), (margin, last[1 - axis])
            return [first, *(point(along, across, axis) for along, across in bends), last]

        forward, back = LANES[self.main, axis] if arrow.returns else (0, 0)
        placed.line(arrow, course(forward, True), id=arrow.name)
        if arrow.returns:
            look = {"style": "dashed", "color": style.GRADIENT}
            placed.line(arrow, course(back, False)[::-1], id=f"{arrow.name}-back", **look)
        if arrow.label:  # it stands above a level arrow, and to the right of an upright one
            middle = point((start + stop)[axis] / 2 if lead is None else lead, stop[1 - axis] + back, axis)
            shift = self._label_size(arrow) / 2 * ([0, -1] if axis == X else [1, 0])
            placed.centres[f"{arrow.name}_label"] = middle + shift
