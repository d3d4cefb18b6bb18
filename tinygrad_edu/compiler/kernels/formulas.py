"""Formulas rearranged into the NumPy calls that are quickest on a small batch.

Each has the parameters of the function or rule that it stands in for, and may decline with NotImplemented.
They run only once, while compiling: they are traced, and their steps take the place of the original's one.
What a function and its rule both work out is then found, and shared, by another pass.
"""

import math
from collections.abc import Callable

import numpy as np

from tinygrad_edu.autograd.op import Function
from tinygrad_edu.autograd.ops import activations, cross_entropy, normalization, penalties, reductions
from tinygrad_edu.autograd.ops.linalg import rows
from tinygrad_edu.compiler.memory_ops import laid_out, take
from tinygrad_edu.support.arrays import Array, Axis

FEW_CLASSES = 128

# These need no rearranging. Opening them up is enough to let the other passes in.
KERNELS: dict[Function, Function] = {
    op.forward: op.forward
    for op in (
        *(activations.softmax, activations.log_softmax),
        *(cross_entropy.sigmoid_cross_entropy, cross_entropy.soft_cross_entropy, penalties.l1_penalty),
        *(normalization.normalize, normalization.standardize, normalization.scale_and_shift),
    )
}


def kernel_for(plain_form: Function) -> Callable[[Function], Function]:
    return lambda kernel: KERNELS.setdefault(plain_form, kernel)


# Sums, as products with a vector of ones. BLAS starts up faster than NumPy's general machinery for sums.


def _weighted_sum(x: Array, axis: Axis, keepdims: bool, is_mean: bool) -> Array:
    axes = reductions._axes(x, axis)
    if x.dtype not in (np.float32, np.float64) or not axes or not x.size:
        return NotImplemented
    count = math.prod(x.shape[each] for each in axes)
    ones = np.full(count, 1 / count if is_mean else 1, x.dtype)
    if count == x.size:
        total = ones @ x.reshape(count)
    elif sorted(axes) == list(range(len(axes))):
        total = ones @ x.reshape(count, -1)
    elif sorted(axes) == list(range(x.ndim - len(axes), x.ndim)):
        total = x.reshape(-1, count) @ ones
    else:
        return NotImplemented
    return total.reshape([1 if i in axes else n for i, n in enumerate(x.shape) if keepdims or i not in axes])


@kernel_for(reductions.sum.forward)
def sum_as_product(x: Array, *, axis: Axis, keepdims: bool) -> Array:
    return _weighted_sum(x, axis, keepdims, is_mean=False)


@kernel_for(reductions.mean.forward)
def mean_as_product(x: Array, *, axis: Axis, keepdims: bool) -> Array:
    return _weighted_sum(x, axis, keepdims, is_mean=True)


@kernel_for(reductions.var.forward)
def variance_from_means(x: Array, *, axis: Axis, keepdims: bool, ddof: float) -> Array:
    if ddof or keepdims or reductions._axes(x, axis) != tuple(range(x.ndim - 1)):
        return NotImplemented
    return np.square(x - x.mean(axis)).mean(axis)


@kernel_for(penalties.l2_penalty.forward)
def l2_as_product(W: Array, *, factor: float) -> Array:
    return factor * (W.ravel() @ W.ravel())


# ReLU. NumPy compares two rows more quickly than it compares a row with one number.


@kernel_for(activations.relu.forward)
def relu(x: Array) -> Array:
    return np.maximum(x, np.zeros(x.shape[1:], x.dtype))


@kernel_for(activations.relu_grad)
def relu_grad(g: Array, y: Array, x: Array) -> Array:
    """It reads `y` and not `x`, so the forward pass is free to write `y` over `x`."""
    return g * (y > 0)


# Softmax cross-entropy, with a row for each class. NumPy is slow along many short rows, such as 10 classes.

MOST_CLASSES_IN_A_TABLE = 256  # of one-hot rows, which grows with the square of their number


def _by_class(z: Array, labels: Array) -> tuple[Array, Array, Array, Array]:
    scores = rows(z).T
    scores = laid_out(scores, shape=scores.shape, dtype=z.dtype)
    shifted = scores - scores.max(0)
    powers = np.exp(shifted)
    if len(scores) <= MOST_CLASSES_IN_A_TABLE:
        one_hot = take(np.eye(len(scores), dtype=z.dtype), labels.ravel(), axis=1)
    else:
        one_hot = (np.arange(len(scores))[:, None] == labels.ravel()).astype(z.dtype)
    totals = powers.sum(0)
    _name(scores=scores, shifted=shifted, powers=powers, totals=totals, one_hot=one_hot)
    return shifted, powers, totals, one_hot


def _name(**arrays: Array) -> None:
    """For the reader of the generated code."""
    for name, array in arrays.items():
        array.symbol.name = name


@kernel_for(cross_entropy.softmax_cross_entropy.forward)
def softmax_cross_entropy(z: Array, labels: Array, *, reduction: str) -> Array:
    if z.shape[-1] > FEW_CLASSES:
        return NotImplemented
    shifted, _, totals, one_hot = _by_class(z, labels)
    if reduction == "none":
        return (np.log(totals) - (shifted * one_hot).sum(0)).reshape(labels.shape)
    total = np.log(totals).sum() - shifted.ravel() @ one_hot.ravel()
    return total / labels.size if reduction == "mean" else total


@kernel_for(cross_entropy.softmax_cross_entropy_grad)
def softmax_cross_entropy_grad(g: Array, y: Array, z: Array, labels: Array, *, reduction: str) -> Array:
    if z.shape[-1] > FEW_CLASSES:
        return NotImplemented
    _, powers, totals, one_hot = _by_class(z, labels)
    weights = g.ravel() if reduction == "none" else g / labels.size if reduction == "mean" else g
    return ((powers / totals - one_hot) * weights).T.reshape(z.shape)
