"""The card for one tensor: its equation, then its value, then its gradient, always in the same places."""

import math
from collections import Counter

from tinygrad_edu.autograd.graph import Node
from tinygrad_edu.autograd.ops.arithmetic import add
from tinygrad_edu.autograd.ops.traits import PENALTIES
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.viz import style
from tinygrad_edu.viz.graphs.folding import Card
from tinygrad_edu.viz.graphs.notation import factor, figure
from tinygrad_edu.viz.graphs.panels import panel
from tinygrad_edu.viz.graphs.trace import Trace, is_scalar
from tinygrad_edu.viz.markup import cell, stack, table, text

MOST_TERMS = 4


def card_label(trace: Trace, card: Card, name: str, most_cells: int, alarm: str) -> str:
    """The value and the gradient have ids, by which the web page reveals them."""
    node = card.node
    parts = {"value": (_value(trace, card, most_cells), "white")}
    if trace.has_gradients and node.needs_grad:
        parts["gradient"] = _gradient(trace, node, most_cells), style.GRADIENT_TINT
    cells = [
        cell(
            table([cell(content, id=f"{name}-{part}", href="#")]),
            bgcolor=colour,
            cellpadding=5,
            width=104 if trace.all_scalars else 120,
        )
        for part, (content, colour) in parts.items()
    ]
    span = 1 if trace.all_scalars else len(cells)
    colour = style.ROLES["folded" if card.title else trace.role(node)]
    rows = [cell(_header(trace, card), bgcolor=colour, colspan=span, cellpadding=5)]
    rows += cells if trace.all_scalars else ["".join(cells)]
    if alarm:
        rows.append(
            cell(text(alarm, 11, "white", bold=True), bgcolor=style.ALARM, colspan=span, cellpadding=4)
        )
    return f"<{table(rows, border=1, color=style.ALARM if alarm else style.RULE, bgcolor='white')}>"


def equation(trace: Trace, card: Card) -> str:
    name = trace.names[card.node]
    if card.is_penalty:
        terms = [trace.formula(node) for node in card.nodes if not any(p and p.op for p in node.parents)]
        if all(node.op is add or node.op in PENALTIES for node in card.nodes):
            return f"{name} = {terms[0]}" + (f" + {len(terms) - 1} more" if terms[1:] else "")
    if card.title:
        return f"{name}, after {card.title}" if card.node.op else card.title
    return f"{name} = {trace.formula(card.node)}" if card.node.op else name


def contents(card: Card) -> str:
    """What a folded card hides."""
    counts = Counter(node.op.name for node in card.nodes if node.op)
    listed = ", ".join(f"{n:,} {op}" for op, n in counts.most_common(3)) + ", …" * (len(counts) > 3)
    parameters = sum(math.prod(leaf.shape) for leaf in card.leaves if leaf.needs_grad)
    return f"folded: {listed or 'the last is shown'}" + (f"; {parameters:,} parameters" if parameters else "")


def _header(trace: Trace, card: Card) -> str:
    node = card.node
    step = f"({trace.step_numbers[node]})  " if trace.all_scalars and node.op and not card.title else ""
    notes = [str(node.shape)] * bool(node.shape)
    if not node.op:
        notes.append("frozen " * (trace.role(node) == "parameter" and not node.needs_grad) + trace.role(node))
    line = text(step + equation(trace, card), 13, bold=True)
    line += text("  " + "  ".join(notes), 11, style.FAINT) if notes else ""
    return (
        stack(line, text(contents(card), 10, style.FAINT), padding=0)
        if card.title and not card.is_penalty
        else line
    )


def _value(trace: Trace, card: Card, most_cells: int) -> str:
    node, value = card.node, trace.value(card.node)
    if value is None or not is_scalar(node):
        caption = text("value", 10, style.FAINT) if trace.has_gradients and node.needs_grad else ""
        return stack(caption, _array(trace, node, value, most_cells, style.INK))
    arithmetic = trace.arithmetic(node) if node.op and not card.title else None
    return stack(
        text(figure(value.item()), 20, bold=True),
        text(f"= {arithmetic}" if arithmetic else " ", 10, style.FAINT),
        padding=0,
    )


def _gradient(trace: Trace, node: Node, most_cells: int) -> str:
    g, derivative = trace.gradient(node), f"∂{trace.names[trace.root]}/∂{trace.names[node]}"
    if g is None or not is_scalar(node):
        caption = text(f"gradient {derivative}", 10, style.GRADIENT)
        return stack(caption, _array(trace, node, g, most_cells, style.GRADIENT))
    working = "start here" if node is trace.root else gradient_arithmetic(trace, node)
    return stack(
        text(f"{derivative} = {figure(g.item())}", 13, style.GRADIENT, bold=True),
        text(working, 10, style.GRADIENT),
        padding=0,
    )


def gradient_arithmetic(trace: Trace, node: Node) -> str:
    """Such as `= 2 × (−2)`, with a term for each use."""
    uses = trace.uses[node]
    if len(uses) > MOST_TERMS:
        return f"= the sum over {len(uses):,} uses"
    terms = [(trace.gradient(use.user), trace.local_derivative(use)) for use in uses]
    if any(g is None or local is None for g, local in terms):
        return f"= the sum over {len(uses)} uses" if len(uses) > 1 else " "
    written = (
        f"{(factor if i else figure)(g.item())} × {factor(local)}" for i, (g, local) in enumerate(terms)
    )
    return "= " + " + ".join(written)


def _array(trace: Trace, node: Node, array: Array, most_cells: int, colour: str) -> str:
    if array is None:
        return text(
            "changed since" if node.written > node.time and not trace.root.freed else "freed", 11, style.FAINT
        )
    uses = trace.uses[node]
    summed = (
        "with the penalty's"
        if len(uses) == 2 and uses[1].user.op in PENALTIES
        else f"the sum over {len(uses):,} uses"
    )
    note = text(summed, 9, colour) if len(uses) > 1 and colour == style.GRADIENT else ""
    return stack(panel(array, trace.role(node), most_cells, colour), note, padding=0)
