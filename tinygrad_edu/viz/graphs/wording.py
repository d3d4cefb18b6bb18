"""The phrases that a card and the sentence of its step have in common."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from tinygrad_edu.autograd.ops.arithmetic import add
from tinygrad_edu.autograd.ops.traits import PENALTIES
from tinygrad_edu.viz.graphs.folding import Card
from tinygrad_edu.viz.graphs.notation import factor, figure
from tinygrad_edu.viz.graphs.trace import Trace


def equation(trace: Trace, card: Card) -> str:
    name = trace.names[card.node]
    if card.is_penalty and all(node.op is add or node.op in PENALTIES for node in card.nodes):
        terms = [trace.formula(node) for node in card.nodes if not any(p and p.op for p in node.parents)]
        return f"{name} = {terms[0]}" + (f" + {len(terms) - 1} more" if terms[1:] else "")
    if card.title:
        return f"{name}, after {card.title}" if card.node.op else card.title
    return f"{name} = {trace.formula(card.node)}" if card.node.op else name


def contents(card: Card) -> str:
    """What a folded card hides."""
    ops = (node.op for node in card.nodes if node.op)
    counts = Counter("penalty" if op in PENALTIES else op.name.replace("_", " ") for op in ops)
    listed = ", ".join(f"{n:,} {op}" for op, n in counts.most_common(3)) + ", …" * (len(counts) > 3)
    parameters = sum(math.prod(leaf.shape) for leaf in card.leaves if leaf.needs_grad)
    hidden = f"folded: {listed or 'the last is shown'}"
    return f"{hidden}; {counted(parameters, 'parameter')}" if parameters else hidden


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"


def addends(numbers: Sequence[Any]) -> list[str]:
    """Ready to be joined by plus signs."""
    return [(factor if i else figure)(number.item()) for i, number in enumerate(numbers)]
