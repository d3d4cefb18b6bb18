"""What the quiz asks. A question is fair only if every number that it needs is printed on a card.

Those numbers are rounded, so a learner who works from them may not reach the engine's answer. Both count.
"""

import contextlib
from collections.abc import Callable, Sequence

import numpy as np

from tinygrad_edu.autograd.backward import shaped_like
from tinygrad_edu.autograd.graph import Node
from tinygrad_edu.autograd.ops.traits import is_built_in
from tinygrad_edu.support.arrays import Array, all_finite
from tinygrad_edu.support.devices import beside, on_host
from tinygrad_edu.viz.graphs.cards import CardLabels
from tinygrad_edu.viz.graphs.diagram import Edge
from tinygrad_edu.viz.graphs.folding import Card
from tinygrad_edu.viz.graphs.notation import figure
from tinygrad_edu.viz.graphs.wording import equation
from tinygrad_edu.viz.script import Question


def about_a_value(labels: CardLabels, card: Card) -> Question | None:
    trace, node = labels.trace, card.node
    if (inputs := _printed_inputs(labels, card)) is None:
        return None
    by_hand = _tried(node, lambda: node.op.forward(*inputs, **node.options))
    start = f"{equation(trace, card)}. What is"
    return _question(start, trace.names[node], trace.value(node), by_hand, _given(labels, node.parents))


def about_a_share(labels: CardLabels, edge: Edge, asked: str, share: Array) -> Question | None:
    trace, node = labels.trace, edge.target.node
    inputs, g = _printed_inputs(labels, edge.target), trace.gradient(node)
    if inputs is None or g is None or share is None or edge.use is None:
        return None
    rounded = beside(node.value, _as_printed(g)), _as_printed(node.value), inputs
    position, source = edge.use.position, edge.source.node
    by_hand = _tried(
        node, lambda: shaped_like(source, node.op._gradient(position, *rounded, node.options), node)
    )
    given = f"{trace.derivative(node)} = {_written(on_host(g))}, {_given(labels, [*node.parents, node])}"
    return _question(f"Back through {equation(trace, edge.target)}. What is", asked, share, by_hand, given)


def about_a_sum(start: str, asked: str, total: Array, shares: Sequence[Array]) -> Question | None:
    listed = ", ".join(figure(share.item()) for share in shares)
    return _question(
        f"{start}, and its shares are {listed}. What is", asked, total, sum(map(_as_printed, shares))
    )


def _tried(node: Node, on_rounded_numbers: Callable[[], Array]) -> Array:
    """None for a user's op, which may not expect other numbers, and where rounding leaves no answer."""
    if not is_built_in(node.op):
        return None
    with np.errstate(all="ignore"), contextlib.suppress(np.linalg.LinAlgError):
        return on_rounded_numbers()


def _printed_inputs(labels: CardLabels, card: Card) -> list[Array] | None:
    node = card.node
    needed = [node, *filter(None, node.parents)]
    if card.title or any(each in labels.blocks or not labels.diagram.card_showing(each) for each in needed):
        return None
    inputs = labels.trace.inputs(node)
    if inputs is None or node.value is None or any(labels.trace.value(each) is None for each in needed):
        return None
    return [_as_printed(x) if parent else x for parent, x in zip(node.parents, inputs, strict=True)]


def _given(labels: CardLabels, nodes: Sequence[Node | None]) -> str:
    """The numbers again, since their cards may be off a small screen."""
    trace = labels.trace
    return ", ".join(
        f"{trace.names[node]} = {_written(trace.value(node))}" for node in dict.fromkeys(nodes) if node
    )


def _written(array: Array) -> str:
    if array.size == 1:
        return figure(array.item())
    return f"[{', '.join(_written(row) if array.ndim > 1 else figure(row, 3) for row in array)}]"


def _as_printed(array: Array) -> Array:
    if array.dtype.kind != "f":
        return array
    digits = 4 if array.size == 1 else 3
    rounded = [float(f"{x:.{digits}g}") for x in on_host(array).flat]
    return beside(array, np.array(rounded, array.dtype).reshape(array.shape))


def _question(start: str, what: str, answer: Array, by_hand: Array, given: str = "") -> Question | None:
    """Of an array, it asks for the first number."""
    if answer is None or not answer.size or not all_finite(answer):
        return None
    place = "" if answer.size == 1 else f"element {[0] * answer.ndim} of "
    answers = (float(np.ravel(on_host(each))[0]) for each in (answer, by_hand) if each is not None)
    return Question(f"{start} {place}{what}?", [each for each in answers if np.isfinite(each)], given)
