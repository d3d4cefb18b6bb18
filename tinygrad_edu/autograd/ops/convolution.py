"""Convolution and pooling, in any number of dimensions.

A convolution is a dense layer applied to every patch of its input. So we lay the patches out as
the rows of a matrix, and from there on it is `X @ W + b` with the same three rules.
"""

import functools
import math
from typing import Any

import numpy as np

from tinygrad_edu.autograd.op import Op, plain
from tinygrad_edu.autograd.ops.kinds import CachingOp
from tinygrad_edu.autograd.ops.patches import Window, fold, unfold
from tinygrad_edu.autograd.ops.tuned import column_sums, product, transposed_product
from tinygrad_edu.support.arrays import Array, is_array


def _rows(x: Array) -> Array:
    """Merge every axis but the last."""
    return x.reshape(math.prod(x.shape[:-1]), x.shape[-1])


@CachingOp.define("conv(x, W) + b")
def conv(x: Array, W: Array, b: Array, *, window: Window, cache: Array) -> Array:
    z = product(cache, _rows(W)).reshape(len(x), *window.stops, W.shape[-1])
    if is_array(b):
        z += np.tile(b, (*window.stops, 1))  # NumPy adds a few long rows more quickly than many short ones
    return z


@conv.caches
def patch_rows(x: Array, W: Array, b: Array, *, window: Window, **options: Any) -> Array:
    return unfold(x, window=window).reshape(-1, math.prod(W.shape[:-1]))


@conv.rule("x", "fold(g @ W.T)")
def conv_grad_x(g: Array, y: Array, x: Array, W: Array, b: Array, *, window: Window, cache: Array) -> Array:
    # One product for each cell of the kernel, so that fold reads each cell's share in one run.
    shares = product(_rows(g), W.reshape(-1, *W.shape[-2:]).transpose(0, 2, 1))
    patches = shares.transpose(1, 0, 2).reshape(*g.shape[:-1], len(shares), x.shape[-1])
    return fold(patches, window=window)


@conv.rule("W", "unfold(x).T @ g")
def conv_grad_W(g: Array, y: Array, x: Array, W: Array, b: Array, *, window: Window, cache: Array) -> Array:
    return transposed_product(cache, _rows(g)).reshape(W.shape)


@conv.rule("b", "sum_per_channel(g)")
def conv_grad_b(g: Array, y: Array, x: Array, W: Array, b: Array, **options: Any) -> Array:
    return column_sums(_rows(g))


@CachingOp.define("max_pool(x)")
def max_pool(x: Array, *, window: Window, cache: Array) -> Array:
    return cache.max(0)


@max_pool.caches
def contestants(x: Array, *, window: Window, **options: Any) -> Array:
    """What each cell of the window sees: `(cells, batch, *stops, channels)`."""
    return window.seen_by_each_cell(window.pad(plain(x), fill=-np.inf))


@max_pool.rule("x", "to_the_largest(g, x)")
def max_pool_grad(g: Array, y: Array, x: Array, *, window: Window, cache: Array) -> Array:
    winners = cache == plain(y)
    taken = winners[0].copy()
    for winner in winners[1:]:  # of equal values, the first wins
        winner &= ~taken
        taken |= winner
    return fold(np.moveaxis(g * winners, 0, -2), window=window)


def _real_cells(x: Array, window: Window) -> Array:
    """How many of the window's cells lie on the input, not on padding, at each of its stops."""
    ones = np.ones_like(x, shape=(1, *window.space, 1))
    return unfold(ones, window=window).sum(-2)


@Op.define("avg_pool(x)")
def avg_pool(x: Array, *, window: Window) -> Array:
    x = window.pad(x)
    return functools.reduce(np.add, (x[cell] for cell in window.cells)) / _real_cells(x, window)


@avg_pool.rule("x", "spread_evenly(g, x.shape)")
def avg_pool_grad(g: Array, y: Array, x: Array, *, window: Window) -> Array:
    share = (g / _real_cells(x, window))[..., None, :]
    patches = np.broadcast_to(share, (*g.shape[:-1], len(window.cells), g.shape[-1]))
    return fold(patches, window=window)
