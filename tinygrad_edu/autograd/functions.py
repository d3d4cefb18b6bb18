"""The functions that NumPy lacks. Given a tensor they record; given plain data they give an array."""

from contextlib import AbstractContextManager
from typing import Any

from tinygrad_edu.autograd import labels as label_checks
from tinygrad_edu.autograd.graph import set_recording
from tinygrad_edu.autograd.labels import operand
from tinygrad_edu.autograd.op import plain
from tinygrad_edu.autograd.ops import activations, cross_entropy, reductions
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.support.arrays import Array, Axis, is_array
from tinygrad_edu.support.devices import beside
from tinygrad_edu.support.errors import look_up

REDUCTIONS = {name: name for name in ("mean", "sum", "none")}


def no_grad() -> AbstractContextManager[None]:
    """Record nothing inside this `with` block: for updating parameters, and for predicting.

    >>> w = tg.Tensor(1.0, requires_grad=True)
    >>> with tg.no_grad():
    ...     w -= 0.25
    >>> w
    Tensor(0.75, requires_grad=True)
    """
    return set_recording(False)


def relu(x: Any) -> Array:
    """`max(x, 0)`. Its slope at 0 is taken to be 0.

    >>> tg.relu([-2, 3])
    array([0., 3.])
    """
    return x.relu() if isinstance(x, Tensor) else activations.relu(operand(x))


def leaky_relu(x: Any, negative_slope: float = 0.01) -> Array:
    """`x` where it is positive and `negative_slope * x` elsewhere, so that no unit goes dead.

    >>> tg.leaky_relu([-2, 3], 0.1)
    array([-0.2,  3. ])
    """
    return activations.leaky_relu(operand(x), slope=float(negative_slope))


def elu(x: Any) -> Array:
    """`x` where it is positive, and elsewhere `exp(x) - 1`, which bends smoothly down to -1.

    >>> nn.activations.elu([-100, 3])
    array([-1.,  3.])
    """
    return activations.elu(operand(x))


def gelu(x: Any) -> Array:
    """`x` times the chance that a standard normal number is below `x`: the smooth ReLU of transformers.

    >>> nn.activations.gelu([-1, 0, 1]).round(3).tolist()
    [-0.159, 0.0, 0.841]
    """
    return activations.gelu(operand(x))


def sigmoid(x: Any) -> Array:
    """`1 / (1 + exp(-x))`: turns any score into a probability.

    >>> tg.sigmoid([-1000, 0, 1000])
    array([0. , 0.5, 1. ])
    """
    return x.sigmoid() if isinstance(x, Tensor) else activations.sigmoid(operand(x))


def softplus(x: Any) -> Array:
    """`log(1 + exp(x))`: a ReLU with a rounded corner.

    >>> tg.softplus([0, 1000]).round(3).tolist()
    [0.693, 1000.0]
    """
    return activations.softplus(operand(x))


def softmax(x: Any, axis: int = -1) -> Array:
    """`exp(x) / sum(exp(x))`: turns a row of scores into probabilities that add up to 1.

    >>> tg.softmax([1, 2, 3, 4]).round(2)
    array([0.03, 0.09, 0.24, 0.64])
    """
    return x.softmax(axis) if isinstance(x, Tensor) else activations.softmax(operand(x), axis=axis)


def log_softmax(x: Any, axis: int = -1) -> Array:
    """`log(softmax(x))`, exact even where the probability would round to 0.

    >>> tg.log_softmax([0, 1000])
    array([-1000.,     0.])
    """
    return activations.log_softmax(operand(x), axis=axis)


def logsumexp(x: Any, axis: Axis = None, keepdims: bool = False) -> Array:
    """`log(sum(exp(x)))` without overflow: a smooth maximum.

    >>> print(tg.logsumexp([1000, 1000]).round(3))
    1000.693
    """
    return reductions.logsumexp(operand(x), axis=axis, keepdims=keepdims)


def softmax_cross_entropy(logits: Any, labels: Any, reduction: str = "mean") -> Array:
    """The loss for choosing one class of many: `-log(softmax(logits)[label])`, as a single node.

    `logits` are raw scores, `(m, classes)`. `labels` are class numbers, `(m,)` or `(m, 1)`, or rows
    of probabilities, `(m, classes)`. `reduction` is `"mean"`, `"sum"` or `"none"`.

    >>> print(tg.softmax_cross_entropy([[1000, 0, -1000]], [1]))
    1000.0
    """
    logits = operand(logits)
    labels = beside(
        plain(logits), labels if is_array(labels) and labels.dtype.kind in "iu" else operand(labels)
    )
    reduction = look_up("reduction", reduction, REDUCTIONS)
    label_checks.check_logits(logits, "Pass the scores from before it")
    label_checks.check_several_classes(logits.shape)
    if labels.shape == logits.shape:
        label_checks.check_probability_rows(labels)
        targets = label_checks.with_dtype(labels, logits.dtype)
        return cross_entropy.soft_cross_entropy(logits, targets, reduction=reduction)
    labels = label_checks.class_numbers(labels, logits.shape)
    return cross_entropy.softmax_cross_entropy(logits, labels, reduction=reduction)


def sigmoid_cross_entropy(logits: Any, targets: Any, reduction: str = "mean") -> Array:
    """The loss for yes-or-no questions: `-t·log(p) - (1 - t)·log(1 - p)`, `p = sigmoid(logits)`.

    `targets` lie between 0 and 1 and have the shape of `logits`, with `(m,)` counting as `(m, 1)`.

    >>> print(tg.sigmoid_cross_entropy([40.0], [0]))
    40.0
    """
    logits = operand(logits)
    reduction = look_up("reduction", reduction, REDUCTIONS)
    label_checks.check_logits(logits, "Pass the scores from before it")
    targets = label_checks.shaped_like(beside(plain(logits), operand(targets)), logits.shape)
    label_checks.check_binary(targets)
    targets = label_checks.with_dtype(targets, logits.dtype)
    return cross_entropy.sigmoid_cross_entropy(logits, targets, reduction=reduction)
