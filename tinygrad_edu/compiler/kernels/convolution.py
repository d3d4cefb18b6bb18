"""A convolution, with the max pooling and the activation that follow it, done on a few examples at a time.

A few examples' patches fit in the processor's cache, where a whole batch's do not. And there is less to do:

- The outputs at the edge that the pooling would drop are never computed.
- Adding a bias, or applying a rising function such as ReLU, does not change which value is the largest. So
  both come after the pooling, which with a 2 × 2 window leaves them a quarter of the values.
"""

import functools
import math
import operator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tinygrad_edu.autograd.op import Op, Options
from tinygrad_edu.autograd.ops.activations import relu
from tinygrad_edu.autograd.ops.linalg import rows
from tinygrad_edu.autograd.ops.patches import Window
from tinygrad_edu.compiler.kernels.shards import cut, for_each_shard
from tinygrad_edu.support.arrays import Array, Shape

SHARD_VALUES = 700_000  # in one shard's patches and outputs together
FEWEST_PATCHES = 256  # in a shard
FEW_CHANNELS = 3


class Activation(NamedTuple):
    op: Op
    options: Options


class Kept(NamedTuple):
    """What one shard's backward pass needs from its forward pass."""

    patches: Array
    winners: Array  # for each cell of the pooling window, where it held the largest value
    z: Array  # the activation's input


class FusedConvolution:
    """`pool` is the size of a pooling window that moves by its own size. For no pooling, it is all ones."""

    def __init__(self, window: Window, pool: Shape, activation: Activation | None, wants_dx: bool) -> None:
        self.window, self.pool, self.activation, self.wants_dx = window, pool, activation, wants_dx
        self.stops = tuple(n // size for n, size in zip(window.stops, pool, strict=True))
        self.kept: dict[int, Kept] = {}

    def forward(self, x: Array, W: Array, b: Array, out: Array) -> None:
        bias = np.broadcast_to(b, out.shape[1:]).astype(out.dtype)  # as one long row, which is added quickly
        zeros = np.zeros_like(bias)

        def shard(some: slice) -> None:
            patches = self._patches(x[some])
            z = (patches @ rows(W)).reshape(-1, *out[some].shape)  # a block for each cell of the pool
            largest = functools.reduce(np.maximum, z)
            winners = _first_winners(z, largest) if len(z) > 1 else None
            largest += bias
            if self.activation is None:
                out[some] = largest
            elif self.activation.op is relu:
                largest = np.maximum(largest, zeros, out=out[some])
            else:
                out[some] = self.activation.op.forward(largest, **self.activation.options)
            self.kept[some.start] = Kept(patches, winners, largest)

        for_each_shard(shard, self._shards(len(x), W))

    def backward(self, g: Array, y: Array, W: Array, out: Array) -> None:
        """`out` gets the gradients end to end: the kernel's, the bias's, and the input's if it is wanted."""
        filters = W.shape[-1]
        dW, db, dx = np.split(out, [W.size, W.size + filters])
        dx = dx.reshape(-1, *self.window.space, W.shape[-2])

        def shard(some: slice) -> tuple[Array, Array]:
            patches, winners, z = self.kept.pop(some.start)
            dz = g[some]
            if self.activation:
                dz = self.activation.op.rules[0](dz, y[some], z, **self.activation.options)
            by_cell = dz[None]
            if winners is not None:
                by_cell = winners.astype(dz.dtype)
                by_cell *= dz
            if self.wants_dx:
                dx[some] = self._fold(by_cell, W)
            # BLAS is quicker if the result is wider than it is tall.
            is_tall = patches.shape[1] > filters
            share = (rows(by_cell).T @ patches).T if is_tall else patches.T @ rows(by_cell)
            return share, np.ones(dz.size // filters, dz.dtype) @ rows(dz)

        shares_of_dW, shares_of_db = zip(*for_each_shard(shard, self._shards(len(g), W)), strict=True)
        dW.reshape(-1, filters)[...] = functools.reduce(operator.iadd, shares_of_dW)
        db[...] = functools.reduce(operator.iadd, shares_of_db)

    def _shards(self, examples: int, W: Array) -> list[slice]:
        (width, filters), patches_each = rows(W).shape, math.prod(self.window.stops)
        # Each shard has a whole gradient of W to itself, so a large W calls for fewer and larger ones.
        patches = max(SHARD_VALUES // (width + filters), 2 * filters, FEWEST_PATCHES)
        count = math.ceil(examples / max(patches // patches_each, 1))
        count += count % 2 if patches_each * examples > 4096 else 0  # so that two cores finish together
        return cut(examples, math.ceil(examples / count))

    def _patches(self, x: Array) -> Array:
        """A row for each patch, as `unfold` gives, but sorted by the cell of the pool that it falls in.

        It is always a copy, because `x` may be written over before the backward pass.
        """
        window, x = self.window, self.window.pad(x)
        example, *space, channel = x.strides
        steps = np.multiply(space, window.strides)
        view = np.lib.stride_tricks.as_strided(
            x,
            (*self.pool, len(x), *self.stops, *window.size, x.shape[-1]),
            (*steps, example, *(steps * self.pool), *np.multiply(space, window.dilation), channel),
        )
        width = len(window.cells) * x.shape[-1]
        if x.shape[-1] > FEW_CHANNELS:
            return view.copy().reshape(-1, width)
        in_a_patch = range(-len(space) - 1, 0)  # such patches are short, and copying by column is quicker
        return np.moveaxis(view, in_a_patch, range(len(in_a_patch))).copy().reshape(width, -1).T

    def _fold(self, by_cell: Array, W: Array) -> Array:
        """The input's gradient: each cell of the kernel sends its share back to the places that it read."""
        rank, examples = len(self.pool), by_cell.shape[1]
        pairs = [axis for i in range(rank) for axis in (rank + 1 + i, i)]
        in_order = by_cell.reshape(*self.pool, *by_cell.shape[1:]).transpose(rank, *pairs, -1)
        dz = in_order.reshape(-1, W.shape[-1])
        dx = np.zeros((examples, *self.window.padded, W.shape[-2]), dz.dtype)
        with np.errstate():  # which puts the size back afterwards
            np.setbufsize(128)  # or NumPy copies each short row of dx to a buffer, and back again
            for cell, weights in zip(self._used.cells, W.reshape(-1, *W.shape[-2:]), strict=True):
                place = dx[cell]
                place += (dz @ weights.T).reshape(place.shape)
        return self.window.unpad(dx)

    @functools.cached_property
    def _used(self) -> Window:
        """The convolution's window, without the stops that the pooling drops."""
        axes = zip(self.window.space, self.window.stops, self.pool, self.window.strides, strict=True)
        return replace(self.window, space=tuple(n - stops % size * step for n, stops, size, step in axes))


def _first_winners(z: Array, largest: Array) -> Array:
    winners = z == largest
    taken = winners[0].copy()
    for cell in winners[1:]:  # of equal values, the first wins
        np.greater(cell, taken, out=cell)
        taken |= cell
    return winners
