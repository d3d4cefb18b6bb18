"""The program of a model's cost, from tracing a copy of the model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import Node, ancestors, in_fit, set_recording, switched
from tinygrad_edu.autograd.ops import arithmetic, traits
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.compiler.any_batch import for_any_batch
from tinygrad_edu.compiler.differentiation import with_gradients
from tinygrad_edu.compiler.own_ops import check_own_ops
from tinygrad_edu.compiler.program import CompileError, Value
from tinygrad_edu.compiler.traced import Traced
from tinygrad_edu.compiler.writing.identifiers import SPELLED_OUT
from tinygrad_edu.compiler.writing.source import Writer, shape_text
from tinygrad_edu.nn import Layer
from tinygrad_edu.nn.holder import copy_of
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.random import seeded
from tinygrad_edu.support.several import arrays_in, labels_for, unwrapped, with_arrays
from tinygrad_edu.training import Model, preparation
from tinygrad_edu.viz.code.comments import (
    Headings,
    on_gradients,
    on_the_model,
    on_the_table,
    on_training,
    on_unchecked_ops,
)
from tinygrad_edu.viz.graphs.dense_steps import with_dense_steps
from tinygrad_edu.viz.graphs.model_pass import input_labels, with_penalty
from tinygrad_edu.viz.graphs.names import Layers, name_nodes


def model_source(original: Layer, X: Any, y: Any, training: bool) -> str:
    if not isinstance(original, Model) or original.loss is None:
        raise RuntimeError(
            'Gradients need a model with a loss. Call model.compile(loss="mse") first. '
            "A single layer can be made a model with tg.Sequential([layer])."
        )
    if X is None or y is None:
        raise TypeError("Give a few examples too, which show the shapes: tg.to_python(model, X[:8], y[:8]).")
    model = copy_of(original).to("cpu")
    with seeded(0), switched(in_fit, False), preparation.learning_the_table(model, X, y):
        (X, y, _), _, outputs = preparation.checked(model, X, y)  # which also builds the copy
        cost, weights = _Cost(model, training, X, y), model.get_weights()

        def examples(m: int) -> list[Array]:
            rows = (m + np.arange(m)) % len(X)
            inputs = (each.astype(model._dtype_for(each)) for each in arrays_in(X[rows]))
            return [*inputs, *arrays_in(y[rows]), *weights]

        program, doubts = for_any_batch(cost, examples)
    if doubts:
        raise CompileError(doubts[0])

    unchecked = check_own_ops(program)
    writer = Writer(with_gradients(program, [x for x in program.inputs if x.needs_grad]))
    *firsts, last = (f"{writer.names[x]} is {shape_text(x)}" for x in program.inputs[: len(cost.labels)])
    shapes = f"{', '.join(firsts)} and {last}, for m examples."
    notes = [f"{shapes} The rest are model.get_weights().", on_gradients(writer)]
    notes += (
        on_the_model(original, outputs)
        + on_the_table(model)
        + on_training(model, training, "rng" in writer.functions)
    )
    return writer.source(notes + on_unchecked_ops(unchecked), Headings(cost.layers[0], outside="The cost"))


class _Cost:
    """The cost as a function of arrays. Its graph tells us the names, and what needs a gradient."""

    def __init__(self, model: Model, training: bool, X: Any, y: Any) -> None:
        self.X, self.y = X, y  # which show how the arrays are grouped
        targets = [f"y_{name}" for name in y.parts] if isinstance(unwrapped(y), dict) else labels_for(y, "y")
        self.labels = [*input_labels(model, X), *targets]
        self.model, self.training, self.weights = model, training, model.named_weights()
        self.layers: list[Layers] = []  # of each trace
        model._design_checked = True

    def __call__(self, *arrays: Array) -> list[Array]:
        model, is_traced = self.model, isinstance(arrays[0], Traced)
        inputs = [array.symbol for array in arrays] if is_traced else []  # before any is updated
        cut, end = len(arrays_in(self.X)), len(self.labels)
        X = unwrapped(with_arrays(self.X, [Tensor._wrap(each) for each in arrays[:cut]]))
        y = unwrapped(with_arrays(self.y, arrays[cut:end]))
        for weight, array in zip(self.weights.values(), arrays[end:], strict=True):
            weight._become(array)
        with set_recording(True), np.errstate(all="ignore"):
            cost = with_penalty(model, model.loss(y, model(X, training=self.training)))
        if is_traced:
            self._label_steps(ancestors(cost.named("J")._node))
            self._label_inputs(inputs)
        return [cost._data]

    def _label_steps(self, nodes: Sequence[Node]) -> None:
        shown = with_dense_steps(nodes)
        self.layers.append(layers := Layers(shown))
        is_penalty = {node for node in shown if node.op in traits.PENALTIES}
        for node in shown:  # the sum of the regularizers' terms reads best as one line
            if node.op is arithmetic.add and is_penalty.issuperset(node.parents):
                is_penalty.add(node)
        named = [node for node in shown if node.op and (node.name or node not in is_penalty)]
        for node, name in name_nodes(named, layers, {}, {}).items():
            if isinstance(node.value, Traced):
                node.value.symbol.name = name
        for node in nodes:
            if isinstance(node.value, Traced):
                node.value.symbol.needs_grad = node.needs_grad
            for parent, x in zip(node.parents, node.inputs, strict=True):
                if parent and parent.name and not parent.op and isinstance(x, Traced):  # as a mask is
                    number = layers.superscript(node.scope and node.scope.layer)
                    x.symbol.name = parent.name.translate(SPELLED_OUT) + number

    def _label_inputs(self, inputs: Sequence[Value]) -> None:
        for value, label in zip(inputs, self.labels, strict=False):
            value.name = label
        for (path, weight), value in zip(self.weights.items(), inputs[len(self.labels) :], strict=True):
            value.name = weight.name or self.layers[-1].textbook_name(weight._node) or path
            value.needs_grad = weight.requires_grad
