"""Putting a graph's picture together: its cards, its heading, its layout, and the steps through it."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from tinygrad_edu.nn import Layer
from tinygrad_edu.viz import style
from tinygrad_edu.viz.graphs import captions, lookup
from tinygrad_edu.viz.graphs.cards import CardLabels
from tinygrad_edu.viz.graphs.diagram import Diagram
from tinygrad_edu.viz.graphs.explanation import ChainRule
from tinygrad_edu.viz.graphs.sketching import sketch_of
from tinygrad_edu.viz.graphs.steps import Narrator
from tinygrad_edu.viz.graphs.trace import Trace
from tinygrad_edu.viz.layout.arrange import arrange
from tinygrad_edu.viz.layout.frame import Frame
from tinygrad_edu.viz.layout.placed import X, Y
from tinygrad_edu.viz.markup import heading, part, stack, text
from tinygrad_edu.viz.picture import Picture
from tinygrad_edu.viz.script import Script


class Wishes(NamedTuple):
    """What was asked of `draw`."""

    budget: int
    unfolded: Collection[Layer]
    frame: Frame
    blank: frozenset[str]


def draw_graph(trace: Trace, title: str, notes: Sequence[str], wishes: Wishes) -> Picture:
    diagram = Diagram(trace, wishes.budget, wishes.unfolded)
    filled_in = CardLabels(diagram, frozenset())
    if not wishes.blank:
        return _picture(filled_in, title, notes, wishes.frame)
    ending = (
        ""
        if trace.has_gradients
        else "To go on to the gradients, call backward() before you draw; or for a model, give y."
    )
    answers = _picture(filled_in, title, notes, wishes.frame, ending=ending)
    return _picture(CardLabels(diagram, wishes.blank), title, notes, wishes.frame, answers=answers)


def _picture(
    labels: CardLabels,
    title: str,
    notes: Sequence[str],
    frame: Frame,
    answers: Picture | None = None,
    ending: str = "",
) -> Picture:
    trace, sketch = labels.trace, sketch_of(labels)
    moral = [] if answers or any(card.title for card in labels.diagram.cards) else _moral(trace)
    lines = [text(note, 12, style.FAINT) for note in (*notes, *captions.remarks(labels))]
    lines += captions.key(labels, sketch)
    if moral:
        colours = [style.GRADIENT, style.INK][-len(moral) :]
        written = (text(line, 13, colour) for line, colour in zip(moral, colours, strict=True))
        lines.append(part("moral", stack(*written, padding=0, align="left"), align="left"))
    chart = (
        part("sizes", labels.scale.chart(labels.layer_sizes)) if labels.scale and labels.layer_sizes else ""
    )
    graph = arrange(sketch, heading(title, *lines, aside=chart), frame, X if trace.all_scalars else Y)
    if answers:
        return Picture(graph, title, size=frame.size, answers=answers)
    steps = Narrator(labels).steps(title, " ".join(moral) or ending)
    script = Script(steps, lookup.details(labels), never_shown=["moral"])
    return Picture(graph, title, script, frame.size)


def _moral(trace: Trace) -> list[str]:
    """For a worked example: the first parameter's chain rule, and what its gradient means."""
    parameter = next((node for node in trace.nodes[:-1] if node.needs_grad), None)
    if not (parameter and trace.has_gradients and trace.all_scalars) or trace.was_seeded:
        return []
    rule = ChainRule(trace, parameter)
    if not rule.is_whole:
        return []
    meaning, _ = rule.nudge()
    if product := rule.product():
        return [f"Chain rule: multiply along the path.   {''.join(map(str, product))}.", meaning]
    return [meaning]
