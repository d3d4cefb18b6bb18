"""The training loop: take a batch, go forward, measure the loss, go backward, step."""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from tinygrad_edu.autograd.backward import backpropagate, needs_grad
from tinygrad_edu.autograd.graph import Node, ancestors
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn.layer import Layer
from tinygrad_edu.nn.losses import Loss
from tinygrad_edu.nn.optimizer import Optimizer
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.devices import beside
from tinygrad_edu.training.examples import Batch
from tinygrad_edu.training.metrics import Scoreboard


class Pass(NamedTuple):
    """What one forward and backward pass found."""

    loss: float
    outputs: Array
    gradients: dict[Node, Array]


def forward_and_backward(model: Layer, loss_function: Loss, batch: Batch) -> Pass:
    outputs = model(Tensor._wrap(batch.X), training=True)
    loss = loss_function.compute(batch.y, outputs, batch.weights)
    return Pass(float(loss.data), outputs.data, leaf_gradients(loss))


def train_epoch(
    model: Layer,
    optimizer: Optimizer,
    batches: Iterable[Batch],
    run_pass: Callable[[Batch], Pass],
    scores: Scoreboard,
    after_step: Callable[[], bool],
) -> None:
    """One step for each batch. `run_pass` is `forward_and_backward`, on the whole batch or in shards."""
    parameters, penalized = model.parameters(), model._penalized_weights()
    for batch in batches:
        loss, outputs, gradients = run_pass(batch)
        penalty = add_penalty(penalized, gradients) if penalized else 0.0
        if not math.isfinite(loss + penalty):
            raise FloatingPointError(
                f"The loss is {loss + penalty}, so the step was not taken. Lower the learning "
                "rate, and scale the inputs and targets to about 1."
            )
        reached = [p for p in parameters if p._node in gradients]
        optimizer.apply(reached, [gradients[p._node] for p in reached])
        scores.add(batch.y, outputs, loss, penalty)
        if after_step():
            break


def leaf_gradients(loss: Tensor) -> dict[Node, Array]:
    """What `loss.backward()` computes, without the copies that it keeps for `.grad` and pictures."""
    seed = beside(loss.data, np.array(1, loss._node.dtype))
    walk = backpropagate(ancestors(loss._node, needs_grad), seed)
    return {node: g for node, g in walk if node.op is None}


def add_penalty(penalized: dict[Tensor, Any], gradients: dict[Node, Array]) -> float:
    """Add each penalty's gradient to the loss's, and return the penalties' total."""
    total = 0.0
    for weight, regularizer in penalized.items():
        penalty = regularizer(weight)
        total += float(penalty.data)
        for node, g in leaf_gradients(penalty).items():
            gradients[node] = gradients[node] + g if node in gradients else g
    return total
