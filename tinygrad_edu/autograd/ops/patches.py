"""Sliding a window over a signal or an image: the geometry, and cutting out what it sees.

Arrays are `(batch, *space, channels)`, with one spatial axis for signals and two for images.
"""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tinygrad_edu.autograd.op import Op
from tinygrad_edu.support.arrays import Array, Shape
from tinygrad_edu.support.devices import strided_view


@dataclass(frozen=True)
class Window:
    """How a window moves over an input. Each field has one entry for each spatial axis."""

    space: Shape  # the input's size, before padding
    size: Shape
    strides: Shape
    dilation: Shape
    padding: tuple[tuple[int, int], ...]

    @cached_property
    def padded(self) -> Shape:
        return tuple(n + sum(pair) for n, pair in zip(self.space, self.padding, strict=True))

    @cached_property
    def stops(self) -> Shape:
        """How many places the window visits: the size of the output."""
        axes = zip(self.padded, self.size, self.dilation, self.strides, strict=True)
        return tuple((n - (size - 1) * gap - 1) // stride + 1 for n, size, gap, stride in axes)

    @cached_property
    def cells(self) -> list[tuple[slice, ...]]:
        """For each cell of the window, the slice of the padded input that it passes over."""
        axes = zip(self.size, self.dilation, self.strides, self.stops, strict=True)
        along_each_axis = [
            [slice(i * gap, i * gap + (stops - 1) * stride + 1, stride) for i in range(size)]
            for size, gap, stride, stops in axes
        ]
        return list(itertools.product([slice(None)], *along_each_axis))

    @cached_property
    def interior(self) -> tuple[slice, ...]:
        """The slice of the padded input that is not padding."""
        axes = zip(self.padding, self.space, strict=True)
        return (slice(None), *(slice(before, before + n) for (before, _), n in axes))

    @cached_property
    def overlaps(self) -> bool:
        axes = zip(self.size, self.dilation, self.strides, strict=True)
        return any((size - 1) * gap >= stride for size, gap, stride in axes)

    def seen_by_each_cell(self, padded: Array) -> Array:
        """A copy of each slice in `cells`, stacked: `(cells, batch, *stops, channels)`."""
        rank = len(self.size)
        cells_first = np.moveaxis(self.patches(padded), tuple(range(-rank - 1, -1)), tuple(range(rank)))
        return cells_first.copy().reshape(len(self.cells), len(padded), *self.stops, padded.shape[-1])

    def patches(self, padded: Array) -> Array:
        """A view of every patch: `(batch, *stops, *size, channels)`."""
        batch, *space, channel = padded.strides
        between_stops = (step * stride for step, stride in zip(space, self.strides, strict=True))
        between_cells = (step * gap for step, gap in zip(space, self.dilation, strict=True))
        shape = len(padded), *self.stops, *self.size, padded.shape[-1]
        return strided_view(padded, shape, (batch, *between_stops, *between_cells, channel))

    def pad(self, x: Array, fill: float = 0) -> Array:
        if self.padded == self.space:
            return x
        padded = np.full_like(x, fill, shape=(len(x), *self.padded, x.shape[-1]), order="C")
        padded[self.interior] = x
        return padded


@Op.define("unfold(x)")
def unfold(x: Array, *, window: Window) -> Array:
    """Copy out every patch that the window sees: `(batch, *stops, cells, channels)`."""
    x = window.pad(x)
    if x.shape[-1] == 1:  # patches of a grey image are short; copying whole rows is quicker
        return np.moveaxis(window.seen_by_each_cell(x), 0, -2)
    return window.patches(x).reshape(len(x), *window.stops, len(window.cells), x.shape[-1])


@unfold.rule("x", "fold(g)")
def unfold_grad(g: Array, y: Array, x: Array, **options: Any) -> Array:
    return fold(g, **options)


@Op.define("fold(patches)")
def fold(patches: Array, *, window: Window) -> Array:
    """The mirror image of `unfold`: put every patch back in its place, adding where they overlap."""
    shape = (len(patches), *window.padded, patches.shape[-1])
    is_tiled = not window.overlaps and patches.size == math.prod(shape)  # then every place gets written
    x = (np.empty_like if is_tiled else np.zeros_like)(patches, shape=shape, order="C")
    if window.overlaps:
        for i, cell in enumerate(window.cells):
            x[cell] += patches[..., i, :]
    else:
        places = window.patches(x)
        places[...] = patches.reshape(places.shape)
    return x[window.interior]


@fold.rule("patches", "unfold(g)")
def fold_grad(g: Array, y: Array, patches: Array, **options: Any) -> Array:
    return unfold(g, **options)
