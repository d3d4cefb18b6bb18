"""NumPy's functions, under NumPy's signatures, in terms of our ops.

When `np.sum(t, axis=0)` meets a tensor, NumPy hands the call to the tensor, which looks it up here.
"""

import itertools
import string
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from tinygrad_edu.autograd.op import Function, Op, Recorder, plain
from tinygrad_edu.autograd.ops import (
    arithmetic,
    elementary,
    linalg,
    piecewise,
    reductions,
    shapes,
    square_matrices,
    staircases,
    trigonometry,
)
from tinygrad_edu.support import nested
from tinygrad_edu.support.arrays import Array, Axis, as_floats, is_array, peek
from tinygrad_edu.support.devices import beside, is_on_gpu

# What each NumPy function means for tensors. One that returns NotImplemented has been given
# arguments for which we have no derivative.
RECORDED: dict[Callable[..., Any], Function] = {
    getattr(np, op.name): op
    for family in (arithmetic, elementary, trigonometry, staircases)
    for op in vars(family).values()
    if isinstance(op, Op)
} | {
    np.absolute: piecewise.absolute,
    np.maximum: piecewise.maximum,
    np.minimum: piecewise.minimum,
    np.matmul: linalg.matmul,
    np.linalg.solve: square_matrices.solve,
    np.linalg.inv: square_matrices.inv,
    np.linalg.det: square_matrices.det,
    np.linalg.cholesky: square_matrices.cholesky,
}


def implements(*numpy_functions: Callable[..., Any]) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        RECORDED.update(dict.fromkeys(numpy_functions, function))
        return function

    return register


def as_array(x: Any) -> Array:
    if isinstance(x, list | tuple) and any(isinstance(each, Recorder) for each in nested.leaves(x)):
        return stack([as_array(each) for each in x])
    return x if is_array(x) else as_floats(x)


def _with(x: Any, *others: Any) -> Any:
    """CuPy's `where` and `clip` take nothing but its own arrays as their first argument."""
    there = [each for each in map(plain, others) if is_on_gpu(each)]
    return beside(there[0], np.asarray(x)) if there and not is_array(x) else x


def _reduction(op: Op) -> Function:
    return lambda a, axis=None, *, keepdims=False: op(a, axis=axis, keepdims=keepdims)


def _spread(op: Op) -> Function:
    return lambda a, axis=None, *, ddof=0, keepdims=False: op(a, axis=axis, keepdims=keepdims, ddof=ddof)


implements(np.sum)(_reduction(reductions.sum))
implements(np.mean)(_reduction(reductions.mean))
implements(np.prod)(_reduction(reductions.prod))
implements(np.max, np.amax)(_reduction(reductions.max))
implements(np.min, np.amin)(_reduction(reductions.min))
implements(np.var)(_spread(reductions.var))
implements(np.std)(_spread(reductions.std))


@implements(np.cumsum)
def cumsum(a: Array, axis: int | None = None) -> Array:
    return reductions.cumsum(ravel(a), axis=0) if axis is None else reductions.cumsum(a, axis=axis)


@implements(np.linalg.norm)
def norm(x: Array, ord: Any = None, axis: Axis = None, keepdims: bool = False) -> Array:
    of_vectors = x.ndim == 1 if axis is None else np.size(axis) == 1
    if ord is None or (ord == "fro" and not of_vectors):
        return reductions.norm(x, axis=axis, keepdims=keepdims, order=2)
    if not of_vectors or ord == 0 or isinstance(ord, str):
        return NotImplemented
    if np.isinf(ord):
        return (np.max if ord > 0 else np.min)(np.abs(x), axis, keepdims=keepdims)
    return reductions.norm(x, axis=axis, keepdims=keepdims, order=ord)


@implements(np.clip)
def clip(a: Array, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low, high = (min if a_min is None else a_min), (max if a_max is None else a_max)
    return piecewise.clip(
        _with(a, low, high), -np.inf if low is None else low, np.inf if high is None else high
    )


@implements(np.where)
def where(condition: Array, x: Array, y: Array) -> Array:
    return piecewise.where(_with(plain(condition), x, y), x, y)


@implements(np.dot)
def dot(a: Array, b: Array) -> Array:
    if np.ndim(a) == 0 or np.ndim(b) == 0:
        return arithmetic.multiply(a, b)
    if np.ndim(b) <= 2:
        return linalg.matmul(a, b)
    left, right = string.ascii_lowercase[: np.ndim(a) - 1], string.ascii_uppercase[: np.ndim(b) - 2]
    return linalg.einsum(a, b, subscripts=f"{left}z,{right}zZ->{left}{right}Z")


@implements(np.outer)
def outer(a: Array, b: Array) -> Array:
    return as_array(a).reshape(-1, 1) * as_array(b).reshape(1, -1)


@implements(np.einsum)
def einsum(subscripts: str, *operands: Array, optimize: Any = False) -> Array:
    if not isinstance(subscripts, str):
        return NotImplemented
    left, arrow, result = subscripts.replace(" ", "").partition("->")
    if not arrow:  # NumPy's rule: the letters that occur once, in alphabetical order
        result = "..." + "".join(sorted(c for c in left if c.isalpha() and left.count(c) == 1))
    spare = "".join(letter for letter in string.ascii_letters if letter not in subscripts)
    terms, widest = left.split(","), 0
    for i, (term, operand) in enumerate(zip(terms, operands, strict=False)):
        if "..." in term:
            hidden = max(np.ndim(operand) - len(term.replace("...", "")), 0)
            terms[i], widest = term.replace("...", spare[:hidden][::-1]), max(widest, hidden)
    result = result.replace("...", spare[:widest][::-1])
    return linalg.einsum(*operands, subscripts=f"{','.join(terms)}->{result}")


@implements(np.reshape)
def reshape(a: Array, shape: Any, order: str | None = "C") -> Array:
    if order in ("F", "f"):  # column by column
        return a.T.reshape(np.atleast_1d(shape)[::-1].tolist()).T
    return a.reshape(shape) if order in ("C", "c", None) else NotImplemented


@implements(np.ravel)
def ravel(a: Array, order: str | None = "C") -> Array:
    return reshape(a, -1, order)


@implements(np.squeeze)
def squeeze(a: Array, axis: Axis = None) -> Array:
    return a.reshape(np.squeeze(peek(plain(a)), axis).shape)


@implements(np.expand_dims)
def expand_dims(a: Array, axis: int | tuple[int, ...]) -> Array:
    return a.reshape(np.expand_dims(peek(plain(a)), axis).shape)


@implements(np.transpose)
def transpose(a: Array, axes: Sequence[int] | None = None) -> Array:
    order = reversed(range(a.ndim)) if axes is None else axes
    return shapes.transpose(a, axes=tuple(i + a.ndim if -a.ndim <= i < 0 else i for i in order))


@implements(np.swapaxes)
def swapaxes(a: Array, axis1: int, axis2: int) -> Array:
    axes = list(range(a.ndim))
    i, j = normalize_axis_tuple((axis1, axis2), a.ndim, allow_duplicate=True)
    axes[i], axes[j] = j, i
    return transpose(a, axes)


@implements(np.moveaxis)
def moveaxis(a: Array, source: Any, destination: Any) -> Array:
    # An empty array whose sizes are its axes' numbers shows where NumPy sends each axis.
    return transpose(a, np.moveaxis(np.empty(range(a.ndim)), source, destination).shape)


@implements(np.broadcast_to)
def broadcast_to(array: Array, shape: Any) -> Array:
    return shapes.broadcast_to(array, shape=shape)


@implements(np.flip)
def flip(m: Array, axis: Axis = None) -> Array:
    return shapes.flip(m, axis=axis)


@implements(np.tile)
def tile(A: Array, reps: Any) -> Array:
    return shapes.tile(A, repeats=tuple(np.atleast_1d(reps).tolist()))


@implements(np.concatenate)
def concatenate(arrays: Sequence[Array], axis: int | None = 0) -> Array:
    parts = [as_array(part) for part in arrays]
    if axis is None:
        parts, axis = [ravel(part) for part in parts], 0
    sizes = (part.shape[axis] if -part.ndim <= axis < part.ndim else 0 for part in parts)
    return shapes.concatenate(*parts, axis=axis, ends=tuple(itertools.accumulate(sizes)))


@implements(np.stack)
def stack(arrays: Sequence[Array], axis: int = 0) -> Array:
    return shapes.stack(*arrays, axis=axis)


def along(a: Array, axis: int, index: Any) -> Array:
    """`a[:, :, index]`, with as many colons as it takes to reach the axis."""
    return a[(slice(None),) * normalize_axis_index(axis, a.ndim) + (index,)]


def _splitting(numpys: Function) -> Function:
    def split(ary: Array, indices_or_sections: Any, axis: int = 0) -> list[Array]:
        runs = numpys(np.arange(ary.shape[axis]), indices_or_sections)  # NumPy decides where to cut
        slices = [slice(int(run[0]), int(run[-1]) + 1) if run.size else slice(0) for run in runs]
        return [along(ary, axis, part) for part in slices]

    return split


implements(np.split)(_splitting(np.split))
implements(np.array_split)(_splitting(np.array_split))


@implements(np.pad)
def pad(array: Array, pad_width: Any, mode: Any = "constant", *, constant_values: Any = 0) -> Array:
    if array.ndim == 0:  # there is no axis to pad
        return array.reshape(())
    if mode == "constant" and not isinstance(pad_width, dict):
        widths = np.broadcast_to(pad_width, (array.ndim, 2)).tolist()
        return shapes.pad(array, widths=widths, fill=constant_values)
    if mode in ("edge", "reflect", "symmetric", "wrap"):  # these only repeat elements
        sources = np.pad(np.arange(array.size).reshape(array.shape), pad_width, mode)
        for axis, places in enumerate(np.unravel_index(sources, array.shape)):
            picks = np.moveaxis(places, axis, 0).reshape(sources.shape[axis], -1)[:, 0].tolist()
            array = along(array, axis, picks if len(picks) > array.shape[axis] else slice(None))
        return array
    return NotImplemented
