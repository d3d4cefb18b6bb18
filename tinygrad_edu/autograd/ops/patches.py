"""Sliding a window over a signal or an image: the geometry, and cutting out what it sees.

Arrays are `(batch, *space, channels)`, with one spatial axis for signals and two for images.
"""

import functools
import itertools
from dataclasses import dataclass

import numpy as np

from tinygrad_edu.autograd.op import Op
from tinygrad_edu.autograd.ops.linalg import rows
from tinygrad_edu.support.arrays import Array


@dataclass(frozen=True)
class Window:
    """How a window moves over an input. Each field has one entry for each spatial axis."""

    space: tuple[int, ...]  # the input's size, before padding
    size: tuple[int, ...]
    strides: tuple[int, ...]
    dilation: tuple[int, ...]  # how far apart the window's cells are
    padding: tuple[tuple[int, int], ...]  # before and after

    @functools.cached_property
    def padded(self) -> tuple[int, ...]:
        return tuple(n + sum(pair) for n, pair in zip(self.space, self.padding, strict=True))

    @functools.cached_property
    def stops(self) -> tuple[int, ...]:
        """How many places the window visits: the size of the output."""
        axes = zip(self.padded, self.size, self.dilation, self.strides, strict=True)
        return tuple((n - (size - 1) * gap - 1) // stride + 1 for n, size, gap, stride in axes)

    @functools.cached_property
    def cells(self) -> list[tuple[slice, ...]]:
        """For each cell of the window, the slice of the padded input that it passes over."""
        axes = zip(self.size, self.dilation, self.strides, self.stops, strict=True)
        along_each_axis = [
            [slice(i * gap, i * gap + (stops - 1) * stride + 1, stride) for i in range(size)]
            for size, gap, stride, stops in axes
        ]
        return list(itertools.product([slice(None)], *along_each_axis))

    def pad(self, x: Array, fill: float = 0) -> Array:
        if self.padded == self.space:
            return x
        return np.pad(x, [(0, 0), *self.padding, (0, 0)], constant_values=fill)

    def unpad(self, x: Array) -> Array:
        axes = zip(self.padding, self.space, strict=True)
        return x[(slice(None), *(slice(before, before + n) for (before, _), n in axes))]


@Op.define("unfold(x, window=window)")
def unfold(x: Array, *, window: Window) -> Array:
    """Cut out every patch that the window sees, and lay each out as one row of a matrix."""
    x = window.pad(x)
    return rows(np.concatenate([x[cell] for cell in window.cells], axis=-1))


@unfold.rule("x", "fold(g, window=window)")
def unfold_grad(g: Array, y: Array, x: Array, *, window: Window) -> Array:
    return fold(g, window=window)


@Op.define("fold(patches, window=window)")
def fold(patches: Array, *, window: Window) -> Array:
    """The mirror image of `unfold`: put every patch back in its place, adding where they overlap."""
    channels = patches.shape[-1] // len(window.cells)
    patches = patches.reshape(-1, *window.stops, len(window.cells), channels)
    x = np.zeros_like(patches, shape=(len(patches), *window.padded, channels), order="C")
    for i, cell in enumerate(window.cells):
        x[cell] += patches[..., i, :]
    return window.unpad(x)


@fold.rule("patches", "unfold(g, window=window)")
def fold_grad(g: Array, y: Array, patches: Array, *, window: Window) -> Array:
    return unfold(g, window=window)
