"""Kernels for convolution and max pooling, which move memory in fewer and longer runs than the plain forms.

Each has the parameters of the function or rule that it stands in for, and a test holds it to that one.
"""

import math
from typing import Any

import numpy as np

from tinygrad_edu.autograd.tuning.products import product, transposed_product
from tinygrad_edu.support.arrays import Array


def conv(x: Array, W: Array, b: Array, *, window: Any) -> Array:
    z = product(_patches(x, window), W.reshape(-1, W.shape[-1])).reshape(len(x), *window.stops, -1)
    if np.ndim(b):
        z += np.tile(b, (*window.stops, 1))  # NumPy adds a few long rows more quickly than many short ones
    return z


def conv_grad_x(g: Array, y: Array, x: Array, W: Array, b: Array, *, window: Any) -> Array:
    # One product for each cell of the kernel, so that each cell's share is read in one run.
    rows, dx = g.reshape(-1, g.shape[-1]), np.zeros((len(x), *window.padded, x.shape[-1]), g.dtype)
    for cell, weights in zip(window.cells, W.reshape(-1, *W.shape[-2:]), strict=True):
        dx[cell] += product(rows, weights.T).reshape(*g.shape[:-1], -1)
    return window.unpad(dx)


def conv_grad_W(g: Array, y: Array, x: Array, W: Array, b: Array, *, window: Any) -> Array:
    return transposed_product(_patches(x, window), g.reshape(-1, g.shape[-1])).reshape(W.shape)


def conv_grad_b(g: Array, y: Array, x: Array, W: Array, b: Array, *, window: Any) -> Array:
    return g.sum(0).reshape(-1, g.shape[-1]).sum(0)


def max_pool_grad(g: Array, y: Array, x: Array, *, window: Any) -> Array:
    x = window.pad(x, fill=-np.inf)
    winners = [x[cell] == y for cell in window.cells]
    taken = winners[0].copy()
    for winner in winners[1:]:  # of equal values, the first wins
        winner &= ~taken
        taken |= winner
    dx = np.zeros(x.shape, g.dtype)
    axes = zip(window.size, window.strides, strict=True)
    overlaps = any(size > stride for size, stride in axes)
    for cell, winner in zip(window.cells, winners, strict=True):
        if overlaps:
            dx[cell] += g * winner
        else:
            np.multiply(g, winner, out=dx[cell])
    return window.unpad(dx)


def _patches(x: Array, window: Any) -> Array:
    x = window.pad(x)
    if x.shape[-1] == 1:  # patches of a grey image are short; copying whole rows is quicker
        return np.array([x[cell] for cell in window.cells]).reshape(len(window.cells), -1).T
    batch, *space, channel = x.strides
    between_stops = (step * stride for step, stride in zip(space, window.strides, strict=True))
    between_cells = (step * gap for step, gap in zip(space, window.dilation, strict=True))
    shape = len(x), *window.stops, *window.size, x.shape[-1]
    view = np.lib.stride_tricks.as_strided(x, shape, (batch, *between_stops, *between_cells, channel))
    return view.reshape(len(x) * math.prod(window.stops), -1)
