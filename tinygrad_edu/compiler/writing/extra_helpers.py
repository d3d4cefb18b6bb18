"""Helpers for written programs, where the engine's own code would bring the whole library with it."""

from typing import Any

import numpy as np

from tinygrad_edu.support.arrays import Array, Shape


def unbroadcast(g: Array, shape: Shape) -> Array:
    """Sum `g` down to this shape: broadcasting used each element many times over."""
    g = np.sum(g, axis=tuple(range(np.ndim(g) - len(shape))))
    return np.sum(g, axis=tuple(i for i, size in enumerate(shape) if size == 1), keepdims=True)


def put_back(g: Array, index: Any, shape: Shape) -> Array:
    """The reverse of indexing: zeros, with `g` added at the places that were read."""
    dx = np.zeros(shape, np.result_type(g))
    np.add.at(dx, index, g)  # dx[index] += g would add only once at a place that was read twice
    return dx


def sum_of_pieces(pieces: Any, indices: Any, shape: Shape) -> Array:
    """Zeros, with each piece added at its index."""
    return sum(put_back(piece, index, shape) for piece, index in zip(pieces, indices, strict=True))


def to_the_neighbours(g: Array, corners: Any, shape: Shape) -> Array:
    """Share each new pixel's gradient among the four old ones that it was mixed from."""
    pixels = (int(np.prod(shape[:-1])), shape[-1])
    return np.reshape(sum(put_back(g * weight, position, pixels) for position, weight in corners), shape)
