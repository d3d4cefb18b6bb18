"""NumPy's functions that need no op of their own. Written with simpler ones, they have gradients too."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from tinygrad_edu.autograd import numpy_api
from tinygrad_edu.autograd.numpy_api import along, as_array, concatenate, implements, moveaxis, ravel, where
from tinygrad_edu.autograd.op import plain
from tinygrad_edu.autograd.ops import shapes, square_matrices
from tinygrad_edu.support.arrays import Array, Axis, is_array
from tinygrad_edu.support.devices import beside, on_host

RECORDED = numpy_api.RECORDED  # import it from here, where `implements` has added the functions below

# Joining.


@implements(np.atleast_1d)
def atleast_1d(*arys: Any) -> Any:
    return _with_axes(1, arys[0]) if len(arys) == 1 else tuple(map(atleast_1d, arys))


@implements(np.atleast_2d)
def atleast_2d(*arys: Any) -> Any:
    return _with_axes(2, arys[0]) if len(arys) == 1 else tuple(map(atleast_2d, arys))


def _with_axes(ndim: int, a: Any) -> Array:
    a = as_array(a)
    return a if a.ndim >= ndim else a.reshape((1,) * (ndim - a.ndim) + tuple(a.shape))


@implements(np.hstack)
def hstack(tup: Sequence[Any]) -> Array:
    parts = [atleast_1d(part) for part in tup]
    return concatenate(parts, axis=0 if parts[0].ndim == 1 else 1)


@implements(np.vstack)
def vstack(tup: Sequence[Any]) -> Array:
    return concatenate([atleast_2d(part) for part in tup], axis=0)


@implements(np.column_stack)
def column_stack(tup: Sequence[Any]) -> Array:
    parts = map(as_array, tup)
    return concatenate([part.reshape(-1, 1) if part.ndim < 2 else part for part in parts], axis=1)


@implements(np.append)
def append(arr: Any, values: Any, axis: int | None = None) -> Array:
    return concatenate([arr, values], axis)


# Picking elements.


@implements(np.copy)
def copy(a: Array) -> Array:
    return shapes.astype(a, dtype=a.dtype.name)


@implements(np.take)
def take(a: Array, indices: Any, axis: int | None = None) -> Array:
    a, axis = _flat_if_no_axis(a, axis)
    places = plain(indices) if is_array(indices) else np.asarray(indices)
    return along(a, axis, places.astype(np.intp) if places.dtype == bool or not places.size else indices)


def _flat_if_no_axis(a: Any, axis: int | None) -> tuple[Array, int]:
    a = as_array(a)
    return (ravel(a), 0) if axis is None else (a, normalize_axis_index(axis, a.ndim))


@implements(np.take_along_axis)
def take_along_axis(arr: Array, indices: Array, axis: int | None = -1) -> Array:
    arr, axis = _flat_if_no_axis(arr, axis)
    if indices.ndim != arr.ndim:
        raise ValueError(
            f"take_along_axis needs indices with as many axes as the array has, {arr.ndim}, but they have "
            f"shape {indices.shape}. For one from each row, write indices[:, None]."
        )
    everywhere = np.indices(arr.shape, sparse=True)
    return arr[(*everywhere[:axis], indices, *everywhere[axis + 1 :])]


@implements(np.sort)
def sort(a: Array, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None) -> Array:
    a, axis = _flat_if_no_axis(a, axis)
    return take_along_axis(a, np.argsort(plain(a), axis, kind="stable"), axis)


@implements(np.repeat)
def repeat(a: Array, repeats: Any, axis: int | None = None) -> Array:
    a, axis = _flat_if_no_axis(a, axis)
    if np.ndim(repeats) == 0:  # then no index is needed, and a written program serves any batch size
        copies = np.broadcast_to(np.expand_dims(a, axis + 1), _inserted(a.shape, axis + 1, repeats))
        return copies.reshape([n * repeats if i == axis else n for i, n in enumerate(a.shape)])
    return along(a, axis, np.repeat(np.arange(a.shape[axis]), on_host(plain(repeats))))


def _inserted(shape: Sequence[int], axis: int, size: Any) -> tuple[int, ...]:
    return (*shape[:axis], size, *shape[axis:])


@implements(np.roll)
def roll(a: Array, shift: Any, axis: Axis = None) -> Array:
    if axis is None:
        return roll(ravel(a), shift, 0).reshape(a.shape)
    for places, each in np.broadcast(shift, axis):
        cut = -int(places) % max(a.shape[each], 1)
        a = concatenate([along(a, each, slice(cut, None)), along(a, each, slice(cut))], int(each))
    return a


@implements(np.diagonal)
def diagonal(a: Array, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    matrices = moveaxis(a, (axis1, axis2), (-2, -1))
    rows, columns = matrices.shape[-2:]
    first_row, first_column = max(-offset, 0), max(offset, 0)
    steps = np.arange(min(rows - first_row, columns - first_column))
    return matrices[..., first_row + steps, first_column + steps]


@implements(np.diag)
def diag(v: Array, k: int = 0) -> Array:
    """From a matrix, its diagonal. From a vector, the matrix that has it for a diagonal."""
    if v.ndim == 2:
        return diagonal(v, k)
    if v.ndim != 1:
        raise ValueError(f"diag takes a vector or a matrix, not shape {v.shape}. For more, use np.diagonal.")
    square = _only_where(np.eye(len(v), dtype=bool), v)
    above, below = max(k, 0), max(-k, 0)
    return numpy_api.pad(square, [(below, above), (above, below)]) if k else square


@implements(np.tril)
def tril(m: Array, k: int = 0) -> Array:
    return _only_where(_lower_triangle(m, k), m)


@implements(np.triu)
def triu(m: Array, k: int = 0) -> Array:
    return _only_where(~_lower_triangle(m, k - 1), m)


def _lower_triangle(m: Array, k: int) -> Array:
    return np.tri(m.shape[-2:][0], m.shape[-1], k, bool)


def _only_where(mask: Array, a: Array) -> Array:
    return where(beside(plain(a), mask), a, False if a.dtype == bool else 0)


@implements(np.nan_to_num)
def nan_to_num(x: Array, copy: bool = True, nan: float = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    if not copy or x.dtype.kind != "f":
        return NotImplemented
    values, largest = plain(x), float(np.finfo(x.dtype).max)
    x = where(values == np.inf, largest if posinf is None else posinf, x)
    x = where(values == -np.inf, -largest if neginf is None else neginf, x)
    return where(np.isnan(values), nan, x)


# Sums and products.


@implements(np.diff)
def diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Any:
    a = as_array(a)
    if n < 0 or a.dtype == bool:
        return NotImplemented
    if n and not (prepend is None and append is None):
        edge = np.zeros_like(plain(along(a, axis, slice(1))))  # one number stands for a whole edge of them
        ends = (each for each in (prepend, a, append) if each is not None)
        a = concatenate([each if np.ndim(each) else edge + each for each in ends], axis)
    for _ in range(n):
        a = along(a, axis, slice(1, None)) - along(a, axis, slice(-1))
    return a


@implements(np.trace)
def trace(a: Array, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    return diagonal(a, offset, axis1, axis2).sum(-1)


@implements(np.average)
def average(
    a: Any, axis: Axis = None, weights: Any = None, returned: bool = False, *, keepdims: bool = False
) -> Any:
    a = as_array(a)
    weights = np.ones_like(plain(a)) if weights is None else beside(plain(a), as_array(weights))
    if weights.shape != a.shape:
        axes = () if axis is None else normalize_axis_tuple(axis, a.ndim)
        if not axes or weights.shape != tuple(a.shape[each] for each in axes):
            raise ValueError(
                f"average needs weights in the shape of the array, {a.shape}, or else an axis= along which "
                f"they lie. They have shape {weights.shape}."
            )
        weights = moveaxis(_with_axes(a.ndim, weights), range(-len(axes), 0), axes)
    total = np.broadcast_to(weights, a.shape).sum(axis, keepdims=keepdims)
    mean = (a * weights).sum(axis, keepdims=keepdims) / total
    return (mean, total) if returned else mean


@implements(np.tensordot)
def tensordot(a: Any, b: Any, axes: Any = 2) -> Array:
    """With the summed axes merged into one, and all the others into another, it is a product of matrices."""
    a, b = as_array(a), as_array(b)
    in_a, in_b = (range(-axes, 0), range(axes)) if isinstance(axes, int | np.integer) else axes
    count = len(normalize_axis_tuple(in_a, a.ndim))
    a, b = moveaxis(a, in_a, range(-count, 0)), moveaxis(b, in_b, range(count))
    kept, summed = a.shape[: a.ndim - count], a.shape[a.ndim - count :]
    if summed != b.shape[:count]:
        raise ValueError(
            f"The axes that are summed over must match in size, but they are {summed} and {b.shape[:count]}."
        )
    rows, inner, columns = (int(np.prod(sizes)) for sizes in (kept, summed, b.shape[count:]))
    return (a.reshape(rows, inner) @ b.reshape(inner, columns)).reshape((*kept, *b.shape[count:]))


@implements(np.inner)
def inner(a: Any, b: Any) -> Array:
    return tensordot(a, b, (-1, -1)) if np.ndim(a) and np.ndim(b) else np.multiply(a, b)


class SignAndLogarithm(NamedTuple):
    sign: Array
    logabsdet: Array


@implements(np.linalg.slogdet)
def slogdet(a: Array) -> SignAndLogarithm:
    return SignAndLogarithm(square_matrices.sign_of_det(plain(a)), square_matrices.log_abs_det(a))
