"""Cross-entropy straight from the logits, each kind as a single node.

Done in two steps, a probability can round to 0 and its logarithm to infinity. Fused, the loss is
exact for any logits, and its gradient is as simple as can be: prediction minus truth.
"""

from typing import Any

import numpy as np

from tinygrad_edu.autograd.op import Op, plain
from tinygrad_edu.autograd.ops.activations import log_softmax, sigmoid
from tinygrad_edu.autograd.ops.kinds import CachingOp
from tinygrad_edu.autograd.ops.tuned import one_hot, pick
from tinygrad_edu.support.arrays import Array


def _reduce(losses: Array, reduction: str) -> Array:
    if reduction == "none":
        return losses
    return losses.sum() / losses.size if reduction == "mean" else losses.sum()


def _per_row(g: Array, z: Array, reduction: str) -> Array:
    """The gradient of each row's loss, ready to broadcast along that row's classes."""
    if reduction == "none":
        return g[..., None]
    return g / (z.size // z.shape[-1]) if reduction == "mean" else g


@CachingOp.define("softmax_cross_entropy(z, labels)")
def softmax_cross_entropy(z: Array, labels: Array, *, reduction: str, cache: Array) -> Array:
    """`labels` are class numbers. The loss is minus the log-probability of the right class."""
    return -_reduce(pick(cache, labels), reduction)


@softmax_cross_entropy.rule("z", "g * (softmax(z) - one_hot(labels)) / (labels.size / y.size)")
def softmax_cross_entropy_grad(
    g: Array, y: Array, z: Array, labels: Array, *, reduction: str, cache: Array
) -> Array:
    return (np.exp(cache) - one_hot(labels, plain(z))) * _per_row(g, z, reduction)


@CachingOp.define("softmax_cross_entropy(z, targets)")
def soft_cross_entropy(z: Array, targets: Array, *, reduction: str, cache: Array) -> Array:
    """`targets` are rows of probabilities. A class with none adds nothing, even at -infinity."""
    return -_reduce((targets * np.where(targets == 0, 0, cache)).sum(-1), reduction)


@soft_cross_entropy.rule("z", "g * (softmax(z) - targets) / (z.size / z.shape[-1] / y.size)")
def soft_cross_entropy_grad_z(
    g: Array, y: Array, z: Array, targets: Array, *, reduction: str, cache: Array
) -> Array:
    return (np.exp(cache) * targets.sum(-1, keepdims=True) - targets) * _per_row(g, z, reduction)


@soft_cross_entropy.rule("targets", "-g * log_softmax(z) / (z.size / z.shape[-1] / y.size)")
def soft_cross_entropy_grad_targets(
    g: Array, y: Array, z: Array, targets: Array, *, reduction: str, cache: Array
) -> Array:
    return -cache * _per_row(g, z, reduction)


@softmax_cross_entropy.caches
@soft_cross_entropy.caches
def log_probabilities(z: Array, labels: Array, **options: Any) -> Array:
    return log_softmax(z, axis=-1)


@Op.define("sigmoid_cross_entropy(z, targets)")
def sigmoid_cross_entropy(z: Array, targets: Array, *, reduction: str) -> Array:
    # -t log(p) - (1 - t) log(1 - p) with p = sigmoid(z), arranged so that nothing overflows.
    return _reduce(np.maximum(z, 0) - z * targets + np.log1p(np.exp(-np.abs(z))), reduction)


@sigmoid_cross_entropy.rule("z", "g * (sigmoid(z) - targets) / (z.size / y.size)")
def sigmoid_cross_entropy_grad_z(g: Array, y: Array, z: Array, targets: Array, *, reduction: str) -> Array:
    return (sigmoid(z) - targets) * (g / z.size if reduction == "mean" else g)


@sigmoid_cross_entropy.rule("targets", "-g * z / (z.size / y.size)")
def sigmoid_cross_entropy_grad_targets(
    g: Array, y: Array, z: Array, targets: Array, *, reduction: str
) -> Array:
    return -z * (g / z.size if reduction == "mean" else g)
