"""Pooling, in any number of dimensions: one number for each channel of each place that the window visits."""

import functools
from collections.abc import Iterator

import numpy as np

from tinygrad_edu.autograd.op import Op, plain
from tinygrad_edu.autograd.ops.linalg import rows
from tinygrad_edu.autograd.ops.patches import Window, fold
from tinygrad_edu.autograd.ops.tuned import TunedOp
from tinygrad_edu.autograd.tuning import windows as kernels
from tinygrad_edu.support.arrays import Array


@TunedOp.define("max_pool(x, window=window)")
def max_pool(x: Array, *, window: Window) -> Array:
    """The largest value that the window sees at each stop."""
    x = window.pad(x, fill=-np.inf)
    return functools.reduce(np.maximum, [x[cell] for cell in window.cells])


@max_pool.rule("x", "to_the_largest(g, x, y, window=window)")
def max_pool_grad(g: Array, y: Array, x: Array, *, window: Window) -> Array:
    return to_the_largest(g, plain(x), plain(y), window=window)


max_pool.tune(x=kernels.max_pool_grad)  # on large arrays, the same numbers come from quicker code


def winners(x: Array, y: Array, window: Window) -> Iterator[tuple[tuple[slice, ...], Array]]:
    """Each cell of the window, and the stops where it held the maximum `y`. Of equals, the first wins."""
    x, undecided = window.pad(x, fill=-np.inf), np.ones_like(y, dtype=bool)
    for cell in window.cells:
        wins = undecided & (x[cell] == y)
        undecided ^= wins
        yield cell, wins


@Op.define("to_the_largest(shares, x, largest, window=window)")
def to_the_largest(shares: Array, x: Array, largest: Array, *, window: Window) -> Array:
    """Send each stop's gradient to the one value that was largest there. The others had no effect."""
    dx = np.zeros_like(shares, shape=(len(x), *window.padded, x.shape[-1]))
    for cell, wins in winners(x, largest, window):
        dx[cell] += shares * wins
    return window.unpad(dx)


def from_the_largest(values: Array, x: Array, largest: Array, window: Window) -> Array:
    """The mirror image of `to_the_largest`: read the values at the places where `x` was largest."""
    values = window.pad(values)
    return sum(values[cell] * wins for cell, wins in winners(x, largest, window))


@to_the_largest.rule("shares", "from_the_largest(g, x, largest, window=window)")
def to_the_largest_grad(
    g: Array, y: Array, shares: Array, x: Array, largest: Array, *, window: Window
) -> Array:
    return from_the_largest(g, x, largest, window)


def real_cells(x: Array, window: Window) -> Array:
    """How many of the window's cells lie on the input, not on padding, at each of its stops."""
    ones = window.pad(np.ones_like(x, shape=(1, *window.space, 1)))
    return sum(ones[cell] for cell in window.cells)


@Op.define("avg_pool(x, window=window)")
def avg_pool(x: Array, *, window: Window) -> Array:
    """The mean of the values that the window sees at each stop."""
    x = window.pad(x)
    return sum(x[cell] for cell in window.cells) / real_cells(x, window)


def spread_evenly(g: Array, window: Window) -> Array:
    """Give every value that went into a mean an equal share of that mean's gradient."""
    shares = rows(g / real_cells(g, window))
    return fold(np.tile(shares, len(window.cells)), window=window)


@avg_pool.rule("x", "spread_evenly(g, window=window)")
def avg_pool_grad(g: Array, y: Array, x: Array, *, window: Window) -> Array:
    return spread_evenly(g, window)
