"""`draw` and `explain`, which choose what to show by the type of what they are given."""

from collections.abc import Iterable, Sequence
from typing import Any

from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import Layer
from tinygrad_edu.support import frames
from tinygrad_edu.support.errors import look_up, whole_number
from tinygrad_edu.trees import working
from tinygrad_edu.trees.estimator import Estimator
from tinygrad_edu.trees.tree import DecisionTree
from tinygrad_edu.viz import style
from tinygrad_edu.viz.graphs import captions
from tinygrad_edu.viz.graphs.branching import branching_layout
from tinygrad_edu.viz.graphs.chain import chain_labels, chain_layout
from tinygrad_edu.viz.graphs.diagram import Diagram
from tinygrad_edu.viz.graphs.explanation import ChainRule, Derivative, Explanation
from tinygrad_edu.viz.graphs.model_pass import run_model
from tinygrad_edu.viz.graphs.names import caller_variables
from tinygrad_edu.viz.graphs.steps import script
from tinygrad_edu.viz.graphs.trace import Trace
from tinygrad_edu.viz.markup import heading, text
from tinygrad_edu.viz.neurons import draw_neurons
from tinygrad_edu.viz.picture import Picture
from tinygrad_edu.viz.rendering import measure
from tinygrad_edu.viz.tree_drawing import draw_tree

MOST_CARDS = 2_000  # beyond this, Graphviz takes minutes and nobody could read the result


def draw(
    subject: Any,
    X: Any = None,
    y: Any = None,
    *,
    view: str = "graph",
    training: bool = False,
    max_cards: int = 50,
    unfold: Iterable[Layer] | Layer = (),
    max_depth: int = 3,
) -> Picture:
    """Draw the graph behind a tensor, a model on a batch, or a decision tree.

    A tensor shows its gradients once you have called its `backward()`, and a model when you give
    the labels `y`. `view="neurons"` draws a dense network as circles and lines, on the first row of
    `X`. `training=True` turns dropout and the like on. A graph of more than `max_cards` tensors is
    folded, apart from the layers in `unfold`; a tree is folded below `max_depth`.

    >>> w = tg.Tensor(3.0, requires_grad=True)
    >>> tg.draw((w * w).named("J"))  # doctest: +ELLIPSIS
    <Picture of J = ...>
    """
    if whole_number("max_cards", max_cards, minimum=6) > MOST_CARDS:
        raise ValueError(
            f"max_cards can be at most {MOST_CARDS:,}. Draw an earlier tensor, or unfold one layer."
        )
    as_neurons = look_up("view", view, {"graph": False, "neurons": True})
    unfolded = [unfold] if isinstance(unfold, Layer) else list(unfold)
    if not all(isinstance(layer, Layer) for layer in unfolded):
        raise TypeError("unfold takes layers, as in unfold=[model.layers[2]].")
    if isinstance(subject, Layer):
        run = run_model(subject, X, y, training, unfolded)
        if as_neurons:
            names = run.model._input_names() or frames.column_names(X)
            return draw_neurons(run.model, run.model._read_inputs(X)[0], names)
        notes = [text(note, 12, style.FAINT) for note in run.notes]
        return _picture(Trace(run.result, {}), run.title, notes, max_cards, run.unfolded)
    if X is not None or y is not None or as_neurons:
        raise TypeError('X, y and view="neurons" are for drawing a network: tg.draw(model, X, y).')
    if isinstance(subject, Estimator):
        return draw_tree(_single_tree(subject), whole_number("max_depth", max_depth, minimum=0), MOST_CARDS)
    if isinstance(subject, Tensor):
        trace = Trace(subject, caller_variables())
        name, formula = trace.names[trace.root], trace.whole_formula()
        title = f"{name} = {formula}" if formula else f"How {name} was computed"
        return _picture(
            trace, title, _moral(trace) if len(trace.nodes) <= max_cards else [], max_cards, unfolded
        )
    raise TypeError(
        f"draw takes a Tensor, a model or a decision tree, not {subject!r:.60}. An array has no history, so "
        "compute with tg.Tensor. For a History or an evaluation's result, use tg.plot."
    )


def _single_tree(model: Estimator) -> DecisionTree:
    if not isinstance(model, DecisionTree):
        raise TypeError(f"A {type(model).__name__} is many trees. Choose one, as in model.estimators_[0].")
    return model


def _picture(
    trace: Trace, title: str, notes: Sequence[str], budget: int, unfolded: Sequence[Layer]
) -> Picture:
    diagram = Diagram(trace, budget, unfolded)
    lines = [
        *notes,
        *captions.remarks(trace, diagram.cards, budget),
        *captions.key(trace, diagram.cards, diagram.is_chain),
    ]
    if diagram.is_chain:
        labels = chain_labels(diagram, heading(title, *lines))
        graph = chain_layout(diagram, labels, measure(labels))
    else:
        graph = branching_layout(diagram, heading(title, *lines))
    return Picture(graph, title, script(diagram))


def _moral(trace: Trace) -> list[str]:
    """For a worked example: the first parameter's chain rule, and what its gradient means."""
    parameter = next((node for node in trace.nodes[:-1] if node.needs_grad), None)
    if not (parameter and trace.has_gradients and trace.all_scalars):
        return []
    rule = ChainRule(trace, parameter)
    product = "".join(map(str, rule.product() or []))
    lines = [text(f"Chain rule: multiply along the path.   {product}", 13, style.GRADIENT)] if product else []
    return [*lines, text(rule.nudge()[0], 13)] if rule.is_whole else lines


def explain(output: Any, wrt: Any, *, max_steps: int = 40) -> Explanation:
    """Write out the chain rule for `∂output/∂wrt`; or, given a tree and a row, the row's path through it.

    It works before or after `backward()`, and changes no `.grad`. Of more than `max_steps` steps,
    the middle is left out.

    >>> w = tg.Tensor(3.0, requires_grad=True, name="w")
    >>> print(tg.explain(w**2, w))
    Forward
      w = 3
      J = w² = 3² = 9
    <BLANKLINE>
    Backward
      ∂J/∂J = 1
      ∂J/∂w = 2 · w = 6
    <BLANKLINE>
    Raise w by 0.001 and J rises by about 0.006 (measured: 0.006001).
    """
    if isinstance(output, Estimator):
        return Explanation([[line] for line in working.path_of(_single_tree(output), wrt)])
    if not isinstance(output, Tensor) or not isinstance(wrt, Tensor):
        raise TypeError("explain takes two tensors, as in tg.explain(J, w), or a decision tree and a row.")
    if output.size != 1:
        raise ValueError(
            f"explain starts from one number, not shape {output.shape}. Take .sum() or an element."
        )
    variables = caller_variables()
    trace = Trace(output, variables)
    if (node := trace.node_of(wrt)) is None:
        apart = Trace(wrt, variables)
        result, name = trace.names[trace.root], apart.names[apart.root]
        why = (
            f" = 0, as {result} was not computed from {name}. (The arguments are the output, then the input.)"
        )
        return Explanation([[Derivative(result, name), why]], 0 * wrt.numpy(), 0.0)
    return ChainRule(trace, node).explanation(whole_number("max_steps", max_steps, minimum=2))
