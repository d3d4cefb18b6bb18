"""Convolution, in any number of dimensions: cut the input into patches, then apply a dense layer to each.

With the patches as the rows of a matrix, it is `X @ W + b`, and has a dense layer's three rules.
"""

from tinygrad_edu.autograd.ops.linalg import rows
from tinygrad_edu.autograd.ops.patches import Window, fold, unfold
from tinygrad_edu.autograd.ops.tuned import TunedOp
from tinygrad_edu.autograd.tuning import windows as kernels
from tinygrad_edu.support.arrays import Array


@TunedOp.define("conv(x, W, window=window) + b")
def conv(x: Array, W: Array, b: Array = 0, *, window: Window) -> Array:
    """Cut `x` into patches, and apply a dense layer to each. Each filter is one of that layer's units."""
    patches = unfold(x, window=window)
    z = patches @ rows(W) + b
    return z.reshape(len(x), *window.stops, W.shape[-1])


@conv.rule("x", "fold(rows(g) @ rows(W).T, window=window)")
def conv_grad_x(g: Array, y: Array, x: Array, W: Array, b: Array, *, window: Window) -> Array:
    return fold(rows(g) @ rows(W).T, window=window)


@conv.rule("W", "(unfold(x, window=window).T @ rows(g)).reshape(W.shape)")
def conv_grad_W(g: Array, y: Array, x: Array, W: Array, b: Array, *, window: Window) -> Array:
    return (unfold(x, window=window).T @ rows(g)).reshape(W.shape)


@conv.rule("b", "sum(rows(g), axis=0)")
def conv_grad_b(g: Array, y: Array, x: Array, W: Array, b: Array, *, window: Window) -> Array:
    return rows(g).sum(axis=0)


# On large arrays, the same numbers come from quicker code.
conv.tune(kernels.conv, x=kernels.conv_grad_x, W=kernels.conv_grad_W, b=kernels.conv_grad_b)
