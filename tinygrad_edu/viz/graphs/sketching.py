"""From a diagram to the boxes, arrows and bands that are to be laid out."""

from typing import Any

from tinygrad_edu.compiler.terms import constant
from tinygrad_edu.viz import style
from tinygrad_edu.viz.graphs.captions import band_label
from tinygrad_edu.viz.graphs.cards import BLANK, CardLabels
from tinygrad_edu.viz.graphs.diagram import Diagram, Edge
from tinygrad_edu.viz.graphs.notation import factor, figure, symbol
from tinygrad_edu.viz.layout.sketch import Arrow, Band, Sketch
from tinygrad_edu.viz.markup import part, stack, text, wrapped


def sketch_of(labels: CardLabels) -> Sketch:
    diagram = labels.diagram
    cards = {name: card for card, name in diagram.names.items() if card.host is None}
    boxes = {name: labels.label(card) for name, card in cards.items()}
    arrows = [_arrow(labels, edge) for edge in diagram.edges if diagram.is_drawn(edge)]
    return Sketch(boxes, arrows, _bands(diagram)).with_tags(lambda name: labels.tag(cards[name]))


def _arrow(labels: CardLabels, edge: Edge) -> Arrow:
    tail, head = labels.diagram.names[edge.source], labels.diagram.names[edge.target]
    returns = labels.has_gradients and edge.source.node.needs_grad
    if edge.target.is_neuron:  # its local derivative is the weight, in the row at which it ends
        terms = (term for term in edge.target.node.op.terms if edge.use and edge.use.position in term)
        return Arrow(edge.name, tail, head, "", returns, next((f"term{term[0]}" for term in terms), ""))
    content = _label(labels, edge) if returns else ""
    return Arrow(edge.name, tail, head, content and f"<{part(f'{edge.name}-label', content, 3)}>", returns)


def _label(labels: CardLabels, edge: Edge) -> str:
    """The local derivative: a number for scalars, and the NumPy rule for arrays."""
    trace, purple = labels.trace, style.GRADIENT
    if edge.use is None:
        share = labels.diagram.share(edge)
        if share is None or share.size != 1:
            return ""
        # Folded steps have no one local derivative, so it gives all that they send back.
        result = text(BLANK if labels.blank else figure(share.item()), 13, purple, bold=True)
        return stack(text("share", 10, purple), result, padding=0)
    local = trace.local_derivative(edge.use)
    if local is None:
        return (
            text(BLANK * 2, 12, purple)
            if labels.blank
            else wrapped(trace.rule(edge.use, symbol("g")), 12, purple)
        )
    derivative = f"∂{trace.names[edge.target.node]}/∂{trace.names[edge.source.node]}"
    rule = derivative if labels.blank else f"{derivative} = {trace.rule(edge.use, constant(1))}"
    number = text(f"× {BLANK[:6] if labels.blank else factor(local)}", 13, purple, bold=True)
    return stack(wrapped(rule, 10, purple), number, padding=0)


def _bands(diagram: Diagram) -> list[Band]:
    """The cards of each call of an innermost layer, with the weights that only it uses."""
    layers, bands, has_step = diagram.trace.layers, dict[int, Band](), set()
    for card in diagram.cards:
        node, edges = card.node, [edge for edge in diagram.outgoing[card] if diagram.is_drawn(edge)]
        if card.title or card.host or not (node.op or len(edges) == 1):
            continue
        call: Any = node.scope if node.op else diagram.trace.uses[node][0].user.scope
        if call and call.layer in layers.numbers and (node in layers.weights or node.scope is call):
            if id(call) not in bands:
                bands[id(call)] = Band(band_label(call.layer, layers), [])
            bands[id(call)].boxes.append(diagram.names[card])
            has_step |= {id(call)} if node.op else set()
    return [band for key, band in bands.items() if key in has_step]
