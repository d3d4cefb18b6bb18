"""Reading images at points that fall between their pixels."""

import itertools
from typing import Any, TypeAlias

import numpy as np

from tinygrad_edu.autograd.op import Op
from tinygrad_edu.autograd.ops.indexing import scatter_add
from tinygrad_edu.support.arrays import Array

# For each of a point's four neighbours: its position among all the batch's pixels, and its weight.
Corners: TypeAlias = tuple[tuple[Array, Array], ...]


def corners(rows: Array, columns: Array, size: tuple[int, int], fill_mode: str) -> Corners:
    """`rows` and `columns` are `(batch, height, width)`: where in its own image each new pixel is
    read from.
    """
    first_pixel = np.arange(len(rows), like=rows).reshape(-1, 1, 1) * size[0] * size[1]
    pairs = itertools.product(_neighbours(rows, size[0], fill_mode), _neighbours(columns, size[1], fill_mode))
    return tuple((first_pixel + i * size[1] + j, (a * b)[..., None]) for (i, a), (j, b) in pairs)


def _neighbours(places: Array, n: int, fill_mode: str) -> list[tuple[Array, Array]]:
    """Along one axis: the pixels before and after each place, each weighted by its nearness."""
    before, found = np.floor(places), []
    for i, weight in (
        (before.astype(np.intp), 1 - (places - before)),
        (before.astype(np.intp) + 1, places - before),
    ):
        if fill_mode == "reflect":
            found.append((np.minimum(i % (2 * n), (-1 - i) % (2 * n)), weight))
        elif fill_mode == "wrap":
            found.append((i % n, weight))
        else:
            found.append(
                (i.clip(0, n - 1), weight if fill_mode == "nearest" else weight * ((i >= 0) & (i < n)))
            )
    return found


@Op.define("resample(x, corners=corners)")
def resample(x: Array, *, corners: Any) -> Array:
    """Each new pixel is a weighted mean of four old ones."""
    pixels = x.reshape(-1, x.shape[-1])
    return sum(pixels[position] * weight.astype(x.dtype) for position, weight in corners)


@resample.rule("x", "to_the_neighbours(g, corners, x.shape)")
def resample_grad(g: Array, y: Array, x: Array, *, corners: Any) -> Array:
    places, pieces = [(position,) for position, _ in corners], [g * weight for _, weight in corners]
    return scatter_add(*pieces, indices=places, shape=(x.size // x.shape[-1], x.shape[-1])).reshape(x.shape)
