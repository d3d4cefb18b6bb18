"""Running a model on a batch in order to draw it, without changing the model in any way."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from tinygrad_edu.autograd import numpy_api
from tinygrad_edu.autograd.backward import backpropagate, needs_grad
from tinygrad_edu.autograd.graph import ancestors, clock, in_fit, set_recording, switched
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import Dense, Layer
from tinygrad_edu.nn.holder import copy_of
from tinygrad_edu.nn.symbols import symbols_in
from tinygrad_edu.support import nested, several
from tinygrad_edu.support.arrays import peek
from tinygrad_edu.support.random import seeded
from tinygrad_edu.training import Model, Sequential, preparation, reading
from tinygrad_edu.training.checks import checked_penalty

MOST_ROWS, MOST_VALUES = 64, 2**17  # of the batch that is drawn


class ModelPass(NamedTuple):
    model: Model  # a copy
    result: Tensor
    title: str
    notes: list[str]
    unfolded: list[Layer]


def run_model(original: Layer, X: Any, y: Any, training: bool, unfolded: Iterable[Layer]) -> ModelPass:
    if X is None:
        raise TypeError("For that picture of a model, give it a few examples too: tg.draw(model, X[:8]).")
    twin, twin_unfolded = copy_of(original, list(unfolded))
    model = twin if isinstance(twin, Model) else Sequential([twin])
    with preparation.learning_the_table(model, X, y if model.loss else None):
        inputs = model._read_inputs(reading.marked_if_several(model, X, y))
    rows = min(len(inputs), MOST_ROWS, max(MOST_VALUES // inputs[0].size, 1))
    notes = [f"Only the first {rows} of the {len(inputs):,} examples are drawn."] * (rows < len(inputs))
    notes += ["The model is not built yet, so these weights are only a sample."] * (not original.built)
    if (encoder := model._encoder()) and encoder._adapted_layout().widens:
        notes.append("X is the table with its gaps filled and marked, and its categories one-hot.")

    with seeded(0), set_recording(True), switched(in_fit, False), np.errstate(all="ignore"):
        x = model._as_tensor(inputs[:rows])
        for tensor, name in zip(nested.leaves(x), input_labels(model, inputs), strict=True):
            tensor.named(name)
        result = outputs = model(x, training=training)
        if y is not None:
            result = _cost(model, outputs, reading.read(model, inputs, y).y, rows)
        elif not isinstance(outputs, Tensor):
            rows_of_each = [each.reshape(rows, -1) for each in nested.leaves(outputs)]
            result = numpy_api.concatenate(rows_of_each, axis=1).named("outputs")
            notes.append("The model has several outputs. The last card only lays them side by side.")
    title = f"{_name(model, inputs[0].size)} with {model.count_params():,} parameters, on a batch of {rows}"
    return ModelPass(model, result, title, notes, twin_unfolded)


def input_labels(model: Model, X: Any) -> list[str]:
    """`X`; or for several inputs, the names that the user gave them, or else `X1`, `X2` and so on."""
    given = [symbol.name for symbol in symbols_in(model._wiring.inputs)] if model._wiring else []
    is_listed = isinstance(several.unwrapped(X), list)
    return given if is_listed and given and all(given) else several.labels_for(X, "X")


def _cost(model: Model, outputs: Any, y: Any, rows: int) -> Tensor:
    """The cost as `fit` sees it, with the gradients left on its graph and not in any `.grad`."""
    if model.loss is None:
        raise RuntimeError('Gradients need a loss. Call model.compile(loss="mse") first, or leave y out.')
    start = clock()
    cost = model.loss(several.unwrapped(y[:rows]), outputs)
    for name, loss in getattr(cost, "by_output", {"": cost}).items():
        for node in ancestors(loss._node):
            if node.op is None and node.time > start:
                node.name = f"y_{name}" if name else "y"
        loss._node.name = f"{name}_loss" if name else None
    cost = with_penalty(model, cost)
    if cost.requires_grad:
        walk = backpropagate(ancestors(cost._node, needs_grad), np.ones_like(cost.data))
        cost._node.gradients = {node.time: g for node, g in walk}
    return cost.named("J")


def with_penalty(model: Model, loss: Tensor) -> Tensor:
    """The cost, leaving out a penalty that is only the constant 0."""
    penalty = checked_penalty(model.penalty())
    if penalty._node.op is None and not peek(penalty._data).any():
        return loss
    return loss.named("loss") + penalty.named("penalty")


def _name(model: Model, inputs: int) -> str:
    """Such as `64 → 25 → 10 network`."""
    weighted = [layer for layer in model.layers if layer.parameters()]
    widths = [layer.units for layer in weighted if isinstance(layer, Dense)]
    is_dense_chain = (
        isinstance(model, Sequential)
        and not model._keeps_integers()
        and 0 < len(widths) == len(weighted) <= 8
    )
    return " → ".join(map(str, [inputs, *widths])) + " network" if is_dense_chain else str(model)
