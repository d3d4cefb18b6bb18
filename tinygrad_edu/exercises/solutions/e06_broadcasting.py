"""Undoing broadcasting: a value that NumPy copied gets the sum of its copies' gradients."""

import numpy as np

from e03_node import Array


def unbroadcast(g: Array, shape: tuple[int, ...]) -> Array:
    """The gradient g, summed down to the shape of the value that was broadcast."""
    while np.ndim(g) > len(shape):  # the axes that were added in front
        g = g.sum(axis=0)
    for axis, size in enumerate(shape):
        if size == 1:  # an axis that may have been stretched
            g = g.sum(axis=axis, keepdims=True)
    return g
