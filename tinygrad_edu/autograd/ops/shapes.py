"""Ops that move numbers about without changing them. Their rules move the gradient back."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tinygrad_edu.autograd.op import Op
from tinygrad_edu.autograd.ops.variadic import VariadicOp
from tinygrad_edu.support.arrays import Array, Axis, Shape


@Op.define("x.astype(dtype)")
def astype(x: Array, *, dtype: str) -> Array:
    return x.astype(dtype)


@Op.define("broadcast_to(x, shape)")
def broadcast_to(x: Array, *, shape: Shape) -> Array:
    return np.broadcast_to(x, shape)


@astype.rule("x", "g")
@broadcast_to.rule("x", "g")
def unchanged_grad(g: Array, y: Array, x: Array, **options: Any) -> Array:
    return g  # the backward walk restores every gradient's shape and dtype


@Op.define("x.reshape(shape)")
def reshape(x: Array, *, shape: Shape) -> Array:
    return x.reshape(shape)


@reshape.rule("x", "g.reshape(x.shape)")
def reshape_grad(g: Array, y: Array, x: Array, *, shape: Shape) -> Array:
    return g.reshape(x.shape)


@Op.define("x.transpose(axes)")
def transpose(x: Array, *, axes: Shape) -> Array:
    return x.transpose(axes)


@transpose.rule("x", "g.transpose(argsort(axes))")
def transpose_grad(g: Array, y: Array, x: Array, *, axes: Shape) -> Array:
    return g.transpose(np.argsort(axes).tolist())


@Op.define("flip(x, axis=axis)")
def flip(x: Array, *, axis: Axis) -> Array:
    return np.flip(x, axis)


@flip.rule("x", "flip(g, axis=axis)")
def flip_grad(g: Array, y: Array, x: Array, *, axis: Axis) -> Array:
    return np.flip(g, axis)


@Op.define("pad(x, widths, constant_values=fill)")
def pad(x: Array, *, widths: Sequence[Sequence[int]], fill: Any) -> Array:
    return np.pad(x, widths, constant_values=fill)


@pad.rule("x", "unpad(g, widths)")
def pad_grad(g: Array, y: Array, x: Array, *, widths: Sequence[Sequence[int]], fill: Any) -> Array:
    return unpad(g, widths)


def unpad(x: Array, widths: Sequence[Sequence[int]]) -> Array:
    """Cut off what `np.pad` added."""
    return x[tuple(slice(before, n - after) for (before, after), n in zip(widths, x.shape, strict=True))]


@Op.define("tile(x, repeats)")
def tile(x: Array, *, repeats: Shape) -> Array:
    return np.tile(x, repeats)


@tile.rule("x", "sum_of_tiles(g, repeats, x.shape)")
def tile_grad(g: Array, y: Array, x: Array, *, repeats: Shape) -> Array:
    return sum_of_tiles(g, repeats, x.shape)


def sum_of_tiles(g: Array, repeats: Shape, shape: Shape) -> Array:
    """Cut `g` into the tiles of this shape that `np.tile` laid side by side, and add them up."""
    repeats, sizes = ((1,) * (g.ndim - len(each)) + each for each in (repeats, shape))
    tiles = g.reshape([n for pair in zip(repeats, sizes, strict=True) for n in pair])
    return tiles.sum(tuple(range(0, tiles.ndim, 2))).reshape(shape)


@VariadicOp.define("concatenate(parts, axis)")
def concatenate(*parts: Array, axis: int, ends: Shape) -> Array:
    return np.concatenate(parts, axis)


@concatenate.rule("parts", "g[index]")
def concatenate_grad(g: Array, parts: Sequence[Array], i: int, *, axis: int, ends: Shape) -> Array:
    return g[place_of_part(i, axis % g.ndim, ends)]


@VariadicOp.define("stack(parts, axis)")
def stack(*parts: Array, axis: int) -> Array:
    return np.stack(parts, axis)


@stack.rule("parts", "g[index]")
def stack_grad(g: Array, parts: Sequence[Array], i: int, *, axis: int) -> Array:
    return g[place_of_part(i, axis % g.ndim)]


def place_of_part(i: int, axis: int, ends: Shape = ()) -> tuple[Any, ...]:
    """Where part `i` lies in a stack; or, given where each part ends, in a concatenation."""
    return (slice(None),) * axis + (slice(ends[i - 1] if i else 0, ends[i]) if ends else i,)
