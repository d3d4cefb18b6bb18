"""Cross-entropy straight from the logits, each kind as a single node.

Done in two steps, a probability can round to 0 and its logarithm to infinity. Fused, the loss is
exact for any logits, and its gradient is as simple as can be: prediction minus truth.

Each rule's text is for the mean, and ends by dividing by the count. For a sum, `texts.py` cuts that off.
"""

import numpy as np

from tinygrad_edu.autograd.op import Op
from tinygrad_edu.autograd.ops.activations import log_softmax, sigmoid, softmax
from tinygrad_edu.support.arrays import Array


def one_hot(labels: Array, classes: int) -> Array:
    """A row for each label, which is true at that label's class and false elsewhere."""
    return labels[..., None] == np.arange(classes, like=labels)


def reduced(losses: Array, reduction: str) -> Array:
    """The mean or the sum of the examples' losses; or, for "none", all of them."""
    if reduction == "none":
        return losses
    return losses.sum() / losses.size if reduction == "mean" else losses.sum()


def _per_row(g: Array, z: Array, reduction: str) -> Array:
    """The gradient of each row's loss, ready to broadcast along that row's classes."""
    if reduction == "none":
        return g[..., None]
    return g / (z.size // z.shape[-1]) if reduction == "mean" else g


@Op.define("softmax_cross_entropy(z, labels, reduction=reduction)")
def softmax_cross_entropy(z: Array, labels: Array, *, reduction: str = "mean") -> Array:
    """`labels` are class numbers. The loss is minus the log-probability of the right class."""
    losses = -log_softmax(z)[one_hot(labels, z.shape[-1])]
    return reduced(losses.reshape(labels.shape), reduction)


@softmax_cross_entropy.rule("z", "g * (softmax(z) - one_hot(labels, z.shape[-1])) / labels.size")
def softmax_cross_entropy_grad(g: Array, y: Array, z: Array, labels: Array, *, reduction: str) -> Array:
    return (softmax(z) - one_hot(labels, z.shape[-1])) * _per_row(g, z, reduction)


@Op.define("soft_cross_entropy(z, targets, reduction=reduction)")
def soft_cross_entropy(z: Array, targets: Array, *, reduction: str = "mean") -> Array:
    """`targets` are rows of probabilities. A class with none adds nothing, even at -infinity."""
    return reduced(-(targets * np.where(targets == 0, 0, log_softmax(z))).sum(-1), reduction)


@soft_cross_entropy.rule(
    "z", "g * (softmax(z) * sum(targets, -1, keepdims=True) - targets) / (z.size / z.shape[-1])"
)
def soft_cross_entropy_grad_z(g: Array, y: Array, z: Array, targets: Array, *, reduction: str) -> Array:
    return (softmax(z) * targets.sum(-1, keepdims=True) - targets) * _per_row(g, z, reduction)


@soft_cross_entropy.rule("targets", "g * -log_softmax(z) / (z.size / z.shape[-1])")
def soft_cross_entropy_grad_targets(g: Array, y: Array, z: Array, targets: Array, *, reduction: str) -> Array:
    return -log_softmax(z) * _per_row(g, z, reduction)


@Op.define("sigmoid_cross_entropy(z, targets, reduction=reduction)")
def sigmoid_cross_entropy(z: Array, targets: Array, *, reduction: str = "mean") -> Array:
    # -t log(p) - (1 - t) log(1 - p) with p = sigmoid(z), arranged so that nothing overflows.
    return reduced(np.maximum(z, 0) - z * targets + np.log1p(np.exp(-np.abs(z))), reduction)


@sigmoid_cross_entropy.rule("z", "g * (sigmoid(z) - targets) / z.size")
def sigmoid_cross_entropy_grad_z(g: Array, y: Array, z: Array, targets: Array, *, reduction: str) -> Array:
    return (sigmoid(z) - targets) * (g / z.size if reduction == "mean" else g)


@sigmoid_cross_entropy.rule("targets", "g * -z / z.size")
def sigmoid_cross_entropy_grad_targets(
    g: Array, y: Array, z: Array, targets: Array, *, reduction: str
) -> Array:
    return -z * (g / z.size if reduction == "mean" else g)
