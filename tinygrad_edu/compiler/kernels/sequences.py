"""Quicker formulas for what sequences need: gates, pieces of an array, and products with a stack.

As in `formulas.py`, each is traced in the place of the op or rule that it stands in for.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tinygrad_edu.autograd.op import Op
from tinygrad_edu.autograd.ops import activations, bell_curve, elementary, indexing, linalg, shapes
from tinygrad_edu.compiler.kernels import formulas
from tinygrad_edu.compiler.kernels.formulas import kernel_for
from tinygrad_edu.support.arrays import Array, Shape

KERNELS = formulas.KERNELS  # import it from here, where `kernel_for` has added those below

for plain_form in (
    *(activations.sigmoid_grad, elementary.tanh_grad),
    *(activations.gelu.forward, bell_curve.normal_cdf.forward),  # the rule then shares the area with them
):
    kernel_for(plain_form)(plain_form)


@kernel_for(activations.sigmoid.forward)
def sigmoid(x: Array) -> Array:
    """In a replay, an overflow is silent. It gives 1 / infinity, which is the right answer."""
    return 1 / (1 + np.exp(-x))


@kernel_for(linalg.matmul.forward)
def one_product_for_a_stack(a: Array, b: Array) -> Array:
    """NumPy would multiply each matrix of the stack by itself."""
    if a.ndim < 3 or b.ndim != 2:
        return NotImplemented
    return (linalg.rows(a) @ b).reshape(*a.shape[:-1], b.shape[1])


@kernel_for(shapes.stack.forward)
def stack_by_joining(*parts: Array, axis: int) -> Array:
    """A concatenation can write straight into its buffer."""
    if len({np.shape(part) for part in parts}) > 1 or not all(hasattr(part, "symbol") for part in parts):
        return NotImplemented
    return np.concatenate([np.expand_dims(part, axis) for part in parts], axis)


@kernel_for(indexing.scatter_add.forward)
def put_pieces_back(*pieces: Array, indices: Sequence[Any], shape: Shape) -> Array:
    """Pieces that make up the whole, as an LSTM's gates and its steps do, need only be laid side by side."""
    (*_, last), axis = indices[0] or [None], len(indices[0]) - 1
    if len(pieces) == 1 and axis == 0 and getattr(last, "dtype", None) == np.int64 and len(shape) == 2:
        return add_to_rows(pieces[0], last, shape=shape)
    runs = [_run_of(index, axis, shape) for index in indices]
    if any(run is None for run in runs):
        return NotImplemented
    in_order = sorted(zip(runs, pieces, strict=True), key=lambda pair: pair[0].start)
    if [place for run, _ in in_order for place in run] != list(range(shape[axis])):
        return NotImplemented
    parts = [piece.reshape(*shape[:axis], len(run), *shape[axis + 1 :]) for run, piece in in_order]
    return np.concatenate(parts, axis)


def _run_of(index: Sequence[Any], axis: int, shape: Shape) -> Any:
    """The places that an index such as `[:, 3]` or `[:, 4:8]` takes along the axis; None for any other."""
    if not index or len(index) != axis + 1 or not all(type(part) in (int, slice) for part in index):
        return None
    if any(part != slice(None) for part in index[:-1]):
        return None
    places = range(shape[axis])[index[-1]]
    return range(places, places + 1) if isinstance(places, int) else places


@Op.define()
def add_to_rows(g: Array, rows: Array, *, shape: Shape) -> Array:
    """An embedding's gradient. `np.add.at` has a fast lane for flat arrays."""
    table, width = np.zeros(shape, g.dtype), shape[1]
    np.add.at(table.reshape(-1), (rows.reshape(-1, 1) * width + np.arange(width)).ravel(), g.ravel())
    return table
