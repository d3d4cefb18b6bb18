"""A network's vital signs: how large the values, gradients and updates are in each of its layers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tinygrad_edu.autograd.backward import backpropagate, needs_grad
from tinygrad_edu.autograd.graph import Node, ancestors, set_recording
from tinygrad_edu.autograd.ops.activations import sigmoid
from tinygrad_edu.autograd.ops.elementary import tanh
from tinygrad_edu.autograd.ops.traits import SUMS, WEIGHTED_SUMS
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.devices import on_host
from tinygrad_edu.support.text import format_table
from tinygrad_edu.training.examples import Batch, dtypes_for
from tinygrad_edu.training.own_step import step_of
from tinygrad_edu.training.stages import Stage, stages_of
from tinygrad_edu.training.twins import check_is_separate, twin_of, without_a_trace

PASS_ROWS, PASS_VALUES = 256, 2**16  # that are sent through the network at once


@dataclass(frozen=True)
class LayerVitals:
    """The signs of health of one layer that has weights: how large its outputs, gradient and steps are.

    A network learns only if values of a sensible size flow forward through every layer, and gradients flow
    back. These figures show where that fails. You do not make them yourself: `tg.checkup(...).layers` is a
    list of them, from the input to the output, and so is `layers` in each `Snapshot` of a `Watch`. A figure
    that does not apply is NaN, "not a number". Lesson 17 is about the check-up.

    Attributes:
        name: The layer's name, as `model.summary()` shows it.
        activation: The typical size of the layer's outputs: the square root of the mean of their squares.
            About 1 is healthy.
        dead: The share of its units, from 0 to 1, that give 0 for every example, as a ReLU can. These learn
            nothing. It is NaN for a layer with no activation.
        saturated: The share of its outputs that lie on the flat ends of a sigmoid or tanh, where the slope is
            under 4 % of its greatest, and so almost no gradient gets through. It is NaN for other
            activations.
        gradient: The length of the gradient that reaches the layer's weighted sums, ∂loss/∂z, for a typical
            example. It should be of a similar size in every layer.
        update: How far the next step would move the weights, as a share of their size. About 0.001 is usual:
            near 1 each step throws away what was learnt, and near 0.000001 nothing happens.

    Example:
        Both inputs are positive, so the ReLU unit whose weight is −1 never gives anything but 0.

        >>> model = tg.Sequential([nn.Input((1,)), nn.Dense(2, "relu"), nn.Dense(1)])
        >>> model.layers[0].set_weights([[[1, -1]], [0, 0]])
        >>> model.compile("sgd", "mse")
        >>> watch = tg.training.Watch()
        >>> history = model.fit([[1], [2]], [2, 4], callbacks=[watch], verbose=0)
        >>> first = watch.snapshots[0].layers[0]
        >>> first.name, first.dead, first.saturated
        ('dense', 0.5, nan)
    """

    name: str
    activation: float
    dead: float
    saturated: float
    gradient: float
    update: float


def measure_layers(model: Any, examples: Batch, batch_size: int) -> list[LayerVitals]:
    """One forward pass, one backward pass and one step, all on a copy."""
    with without_a_trace(model):
        twin = twin_of(model)
        with set_recording(True):
            check_is_separate(model, twin(twin._as_tensor(examples.X[:2]), training=False))
        _, stages, gradients = forward_and_backward(twin, examples)
        signs = [(size_of(s.a.value), dead_share(s), saturated_share(s)) for s in stages]
        before = [stage.weight.value.numpy() for stage in stages]
        batch = examples.batch(spread_rows(examples, batch_size), dtypes_for(twin, examples.X), twin.device)
        try:
            with set_recording(True):
                step_of(twin)(batch.as_data())
            updates = [_update(stage.weight.value, old) for stage, old in zip(stages, before, strict=True)]
        except FloatingPointError:
            updates = [math.inf] * len(stages)
    return [
        LayerVitals(stage.name, *sign, gradient, update)
        for stage, sign, gradient, update in zip(stages, signs, gradients, updates, strict=True)
    ]


def forward_and_backward(twin: Any, examples: Batch) -> tuple[Tensor, list[Stage], list[float]]:
    """The outputs, the stages, and the gradient that reaches each. As in training, the statistics move."""
    rows = spread_rows(examples, min(max(PASS_VALUES // examples.X[0].size, 16), PASS_ROWS))
    X, y, weights = examples.rows(rows)
    with set_recording(True):
        outputs = twin(twin._as_tensor(X), training=True)
        loss = twin.loss(y, outputs, weights)
    stages = stages_of(twin, outputs)
    lengths: dict[Node, float] = {stage.z: math.nan for stage in stages}
    for node, g in backpropagate(ancestors(loss._node, needs_grad), np.ones_like(loss.data)):
        if node in lengths:
            lengths[node] = typical_length(g, len(X))
    return outputs, stages, [lengths[stage.z] for stage in stages]


def typical_length(g: Array, m: int) -> float:
    """Of one example's gradient. The loss is a mean, which has divided each by their number, `m`."""
    return size_of(g) * math.sqrt(g.size * m)


def size_of(values: Array) -> float:
    """The root mean square. What has overflowed is infinite."""
    size = float(np.sqrt(np.mean(np.square(on_host(values), dtype=np.float64))))
    return math.inf if math.isnan(size) else size


def dead_share(stage: Stage) -> float:
    """A unit is a column of a dense layer's outputs, or a channel of a convolution's."""
    if stage.a is stage.z and stage.a.op in (*WEIGHTED_SUMS, *SUMS):
        return math.nan  # with no activation a unit cannot die, even if its weights start at 0
    values = on_host(stage.a.value)
    units = values.reshape(-1, values.shape[-1] if values.ndim > 1 else 1)
    return float(np.mean(~units.any(0)))


def saturated_share(stage: Stage) -> float:
    if stage.a.op not in (sigmoid, tanh):
        return math.nan
    values = on_host(stage.a.value)
    return float(np.mean(np.abs(2 * values - 1 if stage.a.op is sigmoid else values) > 0.98))


def _update(weight: Tensor, before: Array) -> float:
    size = size_of(before)
    return size_of(weight.numpy() - before) / size if size and weight.requires_grad else math.nan


def spread_rows(examples: Batch, most: int) -> Array:
    """Row numbers from all over the examples, in case those are sorted."""
    return np.random.default_rng(0).permutation(len(examples.X))[:most]


def table_of(layers: Sequence[LayerVitals]) -> str:
    def cell(value: float, form: str) -> str:
        return "" if math.isnan(value) else format(value, form)

    rows = [
        [
            *(each.name, cell(each.activation, ".2g"), cell(each.dead, ".0%"), cell(each.saturated, ".0%")),
            *(cell(each.gradient, ".2g"), cell(each.update, ".2g")),
        ]
        for each in layers
    ]
    return format_table(["layer", "activations", "dead", "saturated", "gradient", "update/weight"], rows)
