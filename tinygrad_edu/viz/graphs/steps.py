"""The script of the step-through page: forward and then backward, a sentence for each op."""

from collections import Counter
from typing import Any

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.viz.graphs.cards import contents, equation
from tinygrad_edu.viz.graphs.diagram import Diagram, Edge
from tinygrad_edu.viz.graphs.folding import Card
from tinygrad_edu.viz.graphs.notation import factor, figure, symbol
from tinygrad_edu.viz.graphs.panels import summary
from tinygrad_edu.viz.graphs.trace import Trace, is_scalar


def script(diagram: Diagram) -> dict[str, Any]:
    trace, names, steps = diagram.trace, diagram.names, []
    computed = [card for card in diagram.cards if card.node.op]

    def add(phase: str, sentence: str, card: Card | None, reveals: list[str]) -> None:
        steps.append({"phase": phase, "sentence": sentence, "card": card and names[card], "reveals": reveals})

    add(
        "start",
        "Only the inputs are known. Press Next, or the right arrow key, to compute each step.",
        None,
        [],
    )
    for card in computed:
        add("forward", _forward_sentence(trace, card), card, [f"{names[card]}-value"])

    if trace.has_gradients:
        result, last = trace.names[trace.root], diagram.card_of[trace.root]
        seed = _describe(trace.gradient(trace.root))
        add(
            "backward",
            f"Now go back, starting from ∂{result}/∂{result} = {seed}.",
            last,
            [f"{names[last]}-gradient"],
        )
        # A gradient is complete, and is revealed, only once every use has sent its share.
        feeds_penalty = {
            diagram.card_of[parent]
            for card in computed if card.is_penalty
            for node in card.nodes
            for parent in node.parents if parent and not parent.op
        }  # fmt: skip
        awaited = Counter(edge.source for edge in diagram.edges)
        for card in (card for card in reversed(computed) if card.node.needs_grad):
            reveals, shares = [], []
            for edge in (edge for edge in diagram.incoming[card] if edge.source.node.needs_grad):
                awaited[edge.source] -= 1
                reveals += [f"{edge.name}-label", f"{edge.name}-back"]
                reveals += [f"{names[edge.source]}-gradient"] * (not awaited[edge.source])
                is_sum = diagram.fan_out[edge.source] > 1 or edge.source in feeds_penalty
                shares.append(_share(trace, edge, is_sum))
            sent = "; ".join(shares) or "each weight inside gets its share of the gradient"
            add("backward", f"Back through {equation(trace, card)}: {sent}.", card, reveals)
    return {"steps": steps, "details": {names[card]: _details(trace, card) for card in diagram.cards}}


def _describe(array: Array) -> str:
    if array is None:
        return "an array that backward() has freed"
    return figure(array.item()) if array.size == 1 else f"an array of shape {array.shape}, {summary(array)}"


def _forward_sentence(trace: Trace, card: Card) -> str:
    value = _describe(trace.value(card.node))
    if card.title:
        return f"Compute {equation(trace, card)} ({contents(card)}), which gives {value}."
    arithmetic = trace.arithmetic(card.node)
    if arithmetic and is_scalar(card.node):
        return f"Compute {equation(trace, card)} = {arithmetic} = {value}."
    return f"Compute {equation(trace, card)}, which gives {value}."


def _share(trace: Trace, edge: Edge, is_sum: bool) -> str:
    result = trace.names[trace.root]
    start = f"∂{result}/∂{trace.names[edge.source.node]} {'gains' if is_sum else '='}"
    if edge.use is None:
        return f"{start} what comes back through the folded steps"
    g, local = trace.gradient(edge.target.node), trace.local_derivative(edge.use)
    if g is None or local is None:
        return f"{start} {trace.rule(edge.use, symbol('g'))}"
    return f"{start} {figure(g.item())} × {factor(local)} = {figure(g.item() * local)}"


def _details(trace: Trace, card: Card) -> str:
    node = card.node
    lines = [equation(trace, card), f"{trace.role(node)}, shape {node.shape}, {node.dtype}"]
    for part, array in ("value", trace.value(node)), ("gradient", trace.gradient(node)):
        if array is not None:
            lines += ["", f"{part}:", np.array2string(array, 110, 5, threshold=300, edgeitems=3)]
    return "\n".join(lines)
