"""Laying out a large graph that branches. It is plainer than Graphviz's layout, and takes a single pass.

Boxes stand in ranks, by their distance from the end. Going back from the end, each takes the place nearest
to what it feeds. Between two ranks of boxes is a rank of arrows' labels, and an arrow keeps a place
in every rank that it crosses, so it runs through no box.
"""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np

from tinygrad_edu.viz.layout.placed import Placed, labels_of, point
from tinygrad_edu.viz.layout.sketch import Sketch
from tinygrad_edu.viz.rendering import measure

APART = 14  # within a rank
BETWEEN = 24  # the least from one rank to the next


def ranked_layout(sketch: Sketch, heading: str, axis: int) -> Any:
    labels = labels_of(Sketch(sketch.boxes, sketch.arrows), heading)  # there are no bands here
    sizes = defaultdict(lambda: np.zeros(2), measure(labels))
    placed = Placed(labels, sizes)

    members, feeds, stops = defaultdict(list), defaultdict(list), {}
    for box, rank in sketch.ranks.items():
        members[2 * rank].append(box)
    for arrow in sketch.arrows:
        crossed = range(2 * sketch.ranks[arrow.tail] - 1, 2 * sketch.ranks[arrow.head], -1)
        stops[arrow] = [*(f"{arrow.name}_{rank}" for rank in crossed[:-1]), f"{arrow.name}_label"]
        for rank, stop in zip(crossed, stops[arrow], strict=True):
            members[rank].append(stop)
        for earlier, later in itertools.pairwise([arrow.tail, *stops[arrow], arrow.head]):
            feeds[earlier].append(later)

    across, extent, end = dict[str, float](), dict[str, tuple[float, float]](), 0.0
    for rank in sorted(members):
        wishes = {name: fmean([across[each] for each in feeds[name]] or [0]) for name in members[rank]}
        names = sorted(wishes, key=wishes.__getitem__)
        places = _nearest([wishes[name] for name in names], [sizes[name][1 - axis] + APART for name in names])
        across.update(zip(names, places, strict=True))
        # An arrow that has far to go sideways needs room, or it would run along the boxes.
        sideways = [abs(across[name] - across[each]) for name in names for each in feeds[name]]
        end -= max(BETWEEN, max(sideways, default=0) / 4)
        start = end - max(sizes[name][axis] for name in names)
        extent |= dict.fromkeys(names, (start, end))
        for name in filter(labels.__contains__, names):
            placed.centres[name] = point((start + end) / 2, across[name], axis)
        end = start

    for arrow in sketch.arrows:
        course = [placed.side(arrow.tail, axis, 1), point(extent[arrow.tail][1], across[arrow.tail], axis)]
        for stop in stops[arrow]:  # it passes along the edge of its label
            course += [point(along, across[stop] + sizes[stop][1 - axis] / 2, axis) for along in extent[stop]]
        head = placed.side(arrow.head, axis, -1)
        placed.line(
            arrow, [*course, point(extent[arrow.head][0] - APART, head[1 - axis], axis), head], id=arrow.name
        )
    return placed.with_heading()


def _nearest(wishes: Sequence[float], widths: Sequence[float]) -> list[float]:
    """Places for things in this order, near to those wished for, with no overlap."""
    packed = np.cumsum(widths) - np.divide(widths, 2)
    slack = np.subtract(wishes, packed)
    pushed_on, pushed_back = np.maximum.accumulate(slack), np.minimum.accumulate(slack[::-1])[::-1]
    return list(packed + (pushed_on + pushed_back) / 2)
