"""Laying out a graph that branches: Graphviz places the boxes, with one labelled arrow for each operand."""

from typing import Any

from tinygrad_edu.viz import style
from tinygrad_edu.viz.layout.placed import X
from tinygrad_edu.viz.layout.sketch import Sketch
from tinygrad_edu.viz.markup import new_graph


def branching_layout(sketch: Sketch, heading: str, axis: int) -> Any:
    graph = new_graph(label=heading, rankdir="LR" if axis == X else "TB", nodesep="0.35", ranksep="0.3")
    graph.attr(newrank="true")
    if any(arrow.port for arrow in sketch.arrows) and all(sketch.span(a) == 1 for a in sketch.arrows):
        graph.attr(splines="line")  # from layer to layer, as a textbook has them
    for box, label in sketch.boxes.items():
        graph.node(box, label, id=box, group="main" if sketch.incoming[box] else "")
    for number, band in enumerate(sketch.bands):
        with graph.subgraph(name=f"cluster{number}") as cluster:
            cluster.attr(label=band.label, margin="10", **style.BAND)
            for box in band.boxes:
                cluster.node(box)
    for arrow in sketch.arrows:
        ends, side = [arrow.tail, arrow.head], 0 if axis == X else sketch.sides.get(arrow)
        if side:
            with graph.subgraph() as row:
                row.attr(rank="same")
                for end in ends:
                    row.node(end)
        # Within a row Graphviz puts an edge's tail first, so an input on the far side must be the head.
        way = {"dir": "back"} if side == 1 else {}
        if arrow.port and axis == X:
            way = {"tailport": "e", "headport": f"{arrow.port}:w", "minlen": "5"}  # many cross, and need room
        graph.edge(*(ends[::-1] if side == 1 else ends), arrow.label, id=arrow.name, **way)
    return graph
