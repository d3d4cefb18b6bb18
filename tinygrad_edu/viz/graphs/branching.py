"""Laying out a graph that branches: Graphviz places the cards, with one labelled edge per operand."""

from typing import Any

from tinygrad_edu.viz import style
from tinygrad_edu.viz.graphs.diagram import Diagram
from tinygrad_edu.viz.markup import new_graph


def branching_layout(diagram: Diagram, heading: str) -> Any:
    sideways, names = diagram.trace.all_scalars, diagram.names
    graph = new_graph(
        label=heading, rankdir="LR" if sideways else "TB", nodesep="0.35", ranksep="0.3", newrank="true"
    )
    for card, label in diagram.card_labels().items():
        graph.node(names[card], label, id=names[card], group="main" if card.node.op else "")
    for number, band in enumerate(diagram.bands()):
        with graph.subgraph(name=f"cluster{number}") as cluster:
            cluster.attr(label=band.label, margin="10", **style.BAND)
            for card in band.cards:
                cluster.node(names[card])
    for edge in diagram.edges:
        ends, side = [names[edge.source], names[edge.target]], 0 if sideways else diagram.sides.get(edge)
        if side:
            with graph.subgraph() as row:
                row.attr(rank="same")
                for end in ends:
                    row.node(end)
        # Within a row Graphviz puts an edge's tail first, so an input on the far side must be the head.
        way = {"dir": "back"} if side == 1 else {}
        graph.edge(*(ends[::-1] if way else ends), diagram.edge_label(edge), id=edge.name, **way)
    return graph
