"""The program of a model's cost, from tracing copies of the model."""

import copy
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import ancestors, in_fit, set_recording, switched
from tinygrad_edu.autograd.ops import arithmetic, traits
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.compiler.any_batch import for_any_batch
from tinygrad_edu.compiler.differentiation import with_gradients
from tinygrad_edu.compiler.own_ops import check_own_ops
from tinygrad_edu.compiler.program import CompileError
from tinygrad_edu.compiler.traced import Traced
from tinygrad_edu.compiler.tracing import Trace, trace
from tinygrad_edu.compiler.writing.identifiers import SPELLED_OUT
from tinygrad_edu.compiler.writing.source import Writer, shape_text
from tinygrad_edu.nn import Layer
from tinygrad_edu.nn.losses import Crossentropy
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.random import seeded
from tinygrad_edu.training import Model, preparation
from tinygrad_edu.viz.code.comments import Headings, on_gradients, on_training, on_unchecked_ops
from tinygrad_edu.viz.graphs.dense_steps import with_dense_steps
from tinygrad_edu.viz.graphs.model_pass import with_penalty
from tinygrad_edu.viz.graphs.names import Layers, name_nodes


def model_source(original: Layer, X: Any, y: Any, training: bool) -> str:
    if not isinstance(original, Model) or original.loss is None:
        raise RuntimeError('Gradients need a model with a loss. Call model.compile(loss="mse") first.')
    if X is None or y is None:
        raise TypeError("Give a few examples too, which show the shapes: tg.to_python(model, X[:8], y[:8]).")
    model = copy.deepcopy(original).to("cpu")
    with seeded(0), switched(in_fit, False):
        (X, y, _), _, outputs = preparation.checked(model, X, y)  # which also builds the copy
        model._design_checked, layers = True, list[Layers]()

        def trace_with(m: int) -> Trace:
            rows = (m + np.arange(m)) % len(X)
            twin = copy.deepcopy(model)
            arrays = X[rows].astype(model.input_dtype), y[rows], *model.get_weights()
            return trace(lambda *traced: [_named_cost(twin, training, layers, *traced)], *arrays)

        program, escapes = for_any_batch(trace_with, X[0].size)
    if escapes:
        raise CompileError(
            f"a value left the graph through {escapes[0]}, and a program cannot follow "
            "what was done with it. Keep to tensors, with np.where in place of an if or of a mask as an index"
        )

    unchecked = check_own_ops(program)
    writer = Writer(with_gradients(program, [x for x in program.inputs if x.needs_grad]))
    shapes = "X is {} and y is {}, for m examples.".format(*map(shape_text, program.inputs[:2]))
    notes = [f"{shapes} The rest are model.get_weights().", on_gradients(writer)]
    if outputs._origin and isinstance(model.loss, Crossentropy):
        notes.append(
            f"The last {outputs._origin.activation} is taken inside the loss, where it cannot overflow."
        )
    notes += on_training(model, training, "rng" in writer.functions) + on_unchecked_ops(unchecked)
    return writer.source(notes, Headings(layers[0], outside="The cost"))


def _named_cost(
    model: Model, training: bool, layers: list[Layers], X: Traced, y: Traced, *weights: Traced
) -> Array:
    """Compute the cost with tensors, whose graph then tells us the names, and what needs a gradient."""
    own, inputs = model.named_weights(), [traced.value for traced in weights]  # before any is updated
    for weight, traced in zip(own.values(), weights, strict=True):
        weight._become(traced)
    with set_recording(True), np.errstate(all="ignore"):
        cost = with_penalty(model, model.loss(y, model(Tensor._wrap(X), training=training))).named("J")

    nodes = ancestors(cost._node)
    shown = with_dense_steps(nodes)
    layers.append(Layers(shown))
    is_penalty = {node for node in shown if node.op in traits.PENALTIES}
    for node in shown:  # the sum of the regularizers' terms reads best as one line
        if node.op is arithmetic.add and is_penalty.issuperset(node.parents):
            is_penalty.add(node)
    named = [node for node in shown if node.name or (node.op and node not in is_penalty)]
    for node, name in name_nodes(named, layers[-1], {}, {}).items():
        if isinstance(node.value, Traced):
            node.value.value.name = name
    for node in nodes:
        if isinstance(node.value, Traced):
            node.value.value.needs_grad = node.needs_grad
        for parent, x in zip(node.parents, node.inputs, strict=True):
            if parent and parent.name and not parent.op and isinstance(x, Traced):  # such as dropout's mask
                x.value.name = parent.name.translate(SPELLED_OUT) + layers[-1].superscript(
                    node.scope and node.scope.layer
                )
    X.value.name, y.value.name = "X", "y"
    for (path, weight), value in zip(own.items(), inputs, strict=True):
        value.name = weight.name or layers[-1].textbook_name(weight._node) or path
        value.needs_grad = weight.requires_grad
    return cost._data
