"""Indexing and its mirror image. Each is the other's backward rule, so any order works."""

from types import EllipsisType
from typing import Any

import numpy as np

from tinygrad_edu.autograd.op import Op
from tinygrad_edu.support.arrays import Array, Shape
from tinygrad_edu.support.devices import library_of


@Op.define("x[index]")
def gather(x: Array, *, index: tuple[Any, ...]) -> Array:
    return x[index]


@gather.rule("x", "scatter_add(g, x.shape)")
def gather_grad(g: Array, y: Array, x: Array, *, index: tuple[Any, ...]) -> Array:
    return scatter_add(g, index=index, shape=x.shape)


@Op.define("scatter_add(x, shape)")
def scatter_add(x: Array, *, index: tuple[Any, ...], shape: Shape) -> Array:
    y = np.zeros_like(x, shape=shape)
    if all(isinstance(part, int | slice | EllipsisType | None) for part in index):
        y[index] = x
    else:
        # An array can name a place twice, and y[index] += x would add there only once.
        library_of(y).add.at(y, index, x)
    return y


@scatter_add.rule("x", "g[index]")
def scatter_add_grad(g: Array, y: Array, x: Array, *, index: Any, shape: Shape) -> Array:
    return g[index]
