"""`draw` and `explain`, which choose what to show by the type of what they are given."""

from collections.abc import Iterable
from typing import Any

from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import Layer
from tinygrad_edu.support import frames
from tinygrad_edu.support.errors import look_up, whole_number
from tinygrad_edu.trees import working
from tinygrad_edu.trees.estimator import Estimator
from tinygrad_edu.trees.tree import DecisionTree
from tinygrad_edu.viz.architecture import draw_architecture
from tinygrad_edu.viz.graphs.composing import Wishes, draw_graph
from tinygrad_edu.viz.graphs.explanation import ChainRule, Derivative, Explanation
from tinygrad_edu.viz.graphs.folding import MOST_CARDS
from tinygrad_edu.viz.graphs.model_pass import run_model
from tinygrad_edu.viz.graphs.names import caller_variables
from tinygrad_edu.viz.graphs.trace import Trace
from tinygrad_edu.viz.layout.frame import Frame
from tinygrad_edu.viz.neurons import draw_neurons
from tinygrad_edu.viz.picture import Picture
from tinygrad_edu.viz.tree_drawing import draw_tree

VIEWS = {view: view for view in ("graph", "neurons", "operations")}
BLANKS = {"gradients": frozenset({"gradient"}), "all": frozenset({"value", "gradient"})}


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
    direction: str | None = None,
    size: tuple[float, float] | None = None,
    blank: str | None = None,
) -> Picture:
    """Draw how a tensor was computed, what a network does to some examples, or a decision tree.

    A tensor remembers the steps that made it, which form its graph. The picture has a card for each tensor in
    that graph, with its formula and its value. Values flow forward through it, and gradients flow back: each
    says how much the result would change if that tensor changed a little. Lesson 2 teaches you to read it.

    - Given a tensor, it draws the graph behind it, with the gradients once you have called the tensor's
      `backward()`. Cards take the names of your variables, or those that you give with `.named("J")`.
    - Given a model or a layer, and examples `X`, it draws their way through it. With the targets `y` too, it
      goes on to the cost, and shows the gradients. It works on a copy, so the model does not change.
    - Given a model alone, it draws its architecture: the layers, how they are joined, and their shapes.
    - Given a trained decision tree, it draws the questions and the answers. From a forest or another
      ensemble, choose one tree, as in `model.estimators_[0]`.

    To plot a training's history, or the result of an evaluation, use `tg.plot`.

    Args:
        subject: The tensor, model, layer or decision tree to draw.
        X: For a model or a layer, a few examples, one in each row. At most the first 64 are used.
            Default: `None`, for a tensor, a tree or an architecture.
        y: The targets of those examples, for which the model must be compiled with a loss. Default: `None`,
            which draws only the forward pass.
        view: `"neurons"` draws a chain of dense layers as textbooks do, with a circle for each unit and a
            line for each weight, on the first row of `X`. `"operations"` gives every `·` and `+` a card of
            its own, even in a network that you built from single numbers. Default: `"graph"`, a card for each
            tensor, except that in such a network a neuron shares one card with its weights.
        training: Whether the model behaves as it does in training, with dropout and the like turned on.
            Default: `False`, as in `predict`.
        max_cards: The most cards to draw, from 6 to 2,000. A larger graph is folded, so that one card stands
            for a whole layer, or for a run of steps. Default: `50`.
        unfold: A layer, or a list of layers, whose steps should stay in view when the rest are folded, as in
            `unfold=[model.layers[2]]`. Default: `()`, none.
        max_depth: For a tree, how many levels to draw below its first question. Anything deeper is folded.
            Default: `3`.
        direction: `"right"` or `"down"`: the way in which the picture runs. Default: `None`, which is to the
            right for single numbers and down for the rest, unless the other way suits `size` better.
        size: The width and the height, in inches, that the picture must fit, such as `(12, 6)` for a slide. A
            long chain is broken into lines to suit it. Default: `None`, as large as it needs to be.
        blank: Makes a worksheet to fill in by hand. `"gradients"` leaves out the gradients and the local
            derivatives, and `"all"` the computed values too. Default: `None`, which leaves out nothing.

    Returns:
        A picture, which shows itself as the last line of a notebook's cell.

        - `.save(path)` writes it as `.svg`, `.png`, `.pdf` or `.dot`, or as `.html`, a page that steps
          through the graph, forward and then backward. For a sharper PNG, add `dpi=300`.
        - `.step_through()` shows that page inside a notebook. With `quiz=True`, it asks you for each number.
        - `.save_slides("steps.pdf")` writes the steps as slides.
        - `.source` is its text in DOT, the language of the drawing program Graphviz.

    Example:
        >>> w = tg.Tensor(3.0, requires_grad=True, name="w")
        >>> J = (2 * w - 1) ** 2
        >>> J.backward()
        >>> picture = tg.draw(J)
        >>> picture
        <Picture of J = (2 · w − 1)²; write it with .save("picture.svg")>
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     picture = picture.save(f"{folder}/graph.svg")

        A network, on one example:

        >>> model = tg.Sequential([nn.Dense(3, "relu"), nn.Dense(1)])
        >>> tg.draw(model, [[1, 2]], view="neurons").title
        '2 → 3 → 1 network, on one example'
    """
    if whole_number("max_cards", max_cards, minimum=6) > MOST_CARDS:
        raise ValueError(
            f"max_cards can be at most {MOST_CARDS:,}. Draw an earlier tensor, or unfold one layer."
        )
    view, frame = look_up("view", view, VIEWS), Frame.checked(direction, size)
    unfolded = [unfold] if isinstance(unfold, Layer) else list(unfold)
    if not all(isinstance(layer, Layer) for layer in unfolded):
        raise TypeError("unfold takes layers, as in unfold=[model.layers[2]].")
    wishes = Wishes(
        max_cards, unfolded, frame, frozenset() if blank is None else look_up("blank", blank, BLANKS)
    )
    has_tensors = isinstance(subject, Tensor) or (X is not None and view != "neurons")
    if wishes.blank and not has_tensors:
        raise TypeError(
            "blank is for a graph of tensors: tg.draw(J, blank=...), or tg.draw(model, X, y, blank=...)."
        )
    if isinstance(subject, Layer):
        if X is None and y is None and view != "neurons":
            return draw_architecture(subject, frame)
        run = run_model(subject, X, y, training, unfolded)
        if view == "neurons":
            names = run.model._input_names() or frames.column_names(X)
            return draw_neurons(run.model, run.model._read_inputs(X)[0], names, frame)
        return draw_graph(Trace(run.result, {}), run.title, run.notes, wishes._replace(unfolded=run.unfolded))
    if X is not None or y is not None or view == "neurons":
        raise TypeError('X, y and view="neurons" are for drawing a network: tg.draw(model, X, y).')
    if isinstance(subject, Estimator):
        depth = whole_number("max_depth", max_depth, minimum=0)
        return draw_tree(_single_tree(subject), depth, MOST_CARDS, frame)
    if isinstance(subject, Tensor):
        trace = Trace(subject, caller_variables(), as_neurons=view == "graph")
        name, formula = trace.names[trace.root], trace.whole_formula()
        return draw_graph(trace, f"{name} = {formula}" if formula else f"How {name} was computed", [], wishes)
    raise TypeError(
        f"draw takes a Tensor, a model or a decision tree, not {subject!r:.60}. An array has no history, so "
        "compute with tg.Tensor. For a History or an evaluation's result, use tg.plot."
    )


def _single_tree(model: Estimator) -> DecisionTree:
    if not isinstance(model, DecisionTree):
        raise TypeError(f"A {type(model).__name__} is many trees. Choose one, as in model.estimators_[0].")
    return model


def explain(output: Any, wrt: Any, *, max_steps: int = 40) -> Explanation:
    """Write out, step by step, how a gradient is found, or how a decision tree reaches its answer.

    The gradient ∂J/∂w says how much a result `J` changes for a small change in `w`. The chain rule finds it,
    by multiplying the slopes of the steps that lead from `w` to `J`, and that is all that `backward()` does.
    This shows the working with your own numbers: forward to the result, and then backward to `w`. At the end
    it checks the answer, by raising `w` a little and measuring how far `J` moves. It works before or after
    `backward()`, and changes no `.grad`. Lesson 2 goes through it.

    Given a trained decision tree and one example, it lists the questions that the tree asks of that example.

    Args:
        output: The result: a tensor that holds one number, such as a loss. Or else a decision tree.
        wrt: Short for "with respect to": the tensor whose effect on the result you want to know. For a tree,
            the example, as one row of features.
        max_steps: The most steps to write in each direction, at least 2. Of a longer calculation, the middle
            is left out. Default: `40`.

    Returns:
        An explanation, which prints as text, and is typeset as the last line of a notebook's cell. For a
        tensor, its `.gradient` is the chain rule's result, and its `.measured` is how far the output moved
        when `wrt` was raised by 0.001; of an array, only the element that matters most is raised. Either is
        None if it needs an array that `backward()` has freed, which `backward(retain_graph=True)` prevents.

    Example:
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
