"""Undoing broadcasting: a value that NumPy copied gets the sum of its copies' gradients."""

from e03_node import Array


def unbroadcast(g: Array, shape: tuple[int, ...]) -> Array:
    """The gradient g, summed down to the shape of the value that was broadcast."""
    added = tuple(range(g.ndim - len(shape)))
    stretched = tuple(axis for axis, size in enumerate(shape) if size == 1)
    return g.sum(axis=added).sum(axis=stretched, keepdims=True)
