"""Indexing and its mirror image. Each is the other's backward rule, so any order works."""

from collections.abc import Sequence
from types import EllipsisType
from typing import Any, TypeAlias

import numpy as np

from tinygrad_edu.autograd.graph import Node
from tinygrad_edu.autograd.op import Op
from tinygrad_edu.autograd.ops.variadic import VariadicOp
from tinygrad_edu.support.arrays import Array, Shape
from tinygrad_edu.support.devices import library_of

Index: TypeAlias = tuple[Any, ...]


class Indexing(Op):
    """The backward walk saves up the gradients of all the pieces of one value, and puts them back at once."""

    def _put_together(self, uses: Sequence[tuple[Node, Array]], shape: Shape) -> Array:
        indices = [node.options["index"] for node, _ in uses]
        return scatter_add(*(g for _, g in uses), indices=indices, shape=shape)


@Indexing.define("x[index]")
def gather(x: Array, *, index: Index) -> Array:
    return x[index]


@gather.rule("x", "put_back(g, s_[index], x.shape)")
def gather_grad(g: Array, y: Array, x: Array, *, index: Index) -> Array:
    # For one piece, as a program or a picture takes it. The backward walk does all at once, as above.
    return scatter_add(g, indices=[index], shape=x.shape)


@VariadicOp.define("sum_of_pieces(pieces, indices, shape)")
def scatter_add(*pieces: Array, indices: Sequence[Index], shape: Shape) -> Array:
    """An array of zeros, with each piece added at its index."""
    y = np.zeros_like(pieces[0], shape=shape)
    for piece, index in zip(pieces, indices, strict=True):
        if all(isinstance(part, int | slice | EllipsisType | None) for part in index):
            y[index] += piece
        else:  # an array can name a place twice, and += would add there only once
            library_of(y).add.at(y, index, piece)
    return y


@scatter_add.rule("pieces", "g[index]")
def scatter_add_grad(g: Array, pieces: Sequence[Array], i: int, *, indices: Any, shape: Shape) -> Array:
    return g[indices[i]]


@Op.define("table[ids]")
def embed(table: Array, ids: Array) -> Array:
    """Indexing in which the row numbers are data, and so appear in the graph, as labels do in a loss."""
    return table[ids]


@embed.rule("table", "put_back(g, ids, table.shape)")
def embed_grad(g: Array, y: Array, table: Array, ids: Array) -> Array:
    return scatter_add(g, indices=[(ids,)], shape=table.shape)
