"""The operators and methods with which a tensor imitates an ndarray. Most only pick an op."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, NamedTuple, NoReturn, Self, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tinygrad_edu.autograd import mistakes, numpy_api
from tinygrad_edu.autograd.dispatch import call_numpy
from tinygrad_edu.autograd.graph import Node, clock, recording
from tinygrad_edu.autograd.numpy_arguments import as_index, as_method, unpacked
from tinygrad_edu.autograd.op import Op, Options, Recorder, plain
from tinygrad_edu.autograd.ops import (
    activations,
    elementary,
    indexing,
    linalg,
    reductions,
    shapes,
    staircases,
)
from tinygrad_edu.autograd.ops.arithmetic import add, divide, multiply, negative, power, subtract
from tinygrad_edu.autograd.ops.piecewise import absolute
from tinygrad_edu.support.arrays import (
    Array,
    Axis,
    Shape,
    as_floats,
    float_dtype,
    peek,
)
from tinygrad_edu.support.devices import beside, in_range, on_host
from tinygrad_edu.support.printing import for_printing
from tinygrad_edu.support.temporaries import is_nameless

Result = TypeVar("Result", bound="ArrayMethods[Any]")  # Tensor, which is built on this class


class Origin(NamedTuple):
    """The scores that a tensor of probabilities came from, so that a loss can go back to them."""

    activation: str
    logits: Any


class ArrayMethods(Recorder, Generic[Result]):
    """What a tensor has because an ndarray has it. `Tensor` holds the array, and records the op."""

    __slots__ = ("_data", "_node", "_origin")
    _data: Array
    _node: Node
    _origin: Origin | None

    def record(self, op: Op, operands: Sequence[Any], options: Options) -> Result:
        raise NotImplementedError

    def item(self) -> float:
        raise NotImplementedError

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **kwargs: Any) -> Any:
        if method == "at" and args[0] is self:  # it writes even to a read-only array
            changed = self._data.copy()
            ufunc.at(changed, *args[1:])
            return self.__setitem__(..., changed)
        return call_numpy(ufunc if method == "__call__" else getattr(ufunc, method), args, kwargs)

    def __array_function__(self, function: Callable[..., Any], _: Any, args: Any, kwargs: Any) -> Any:
        return call_numpy(function, args, kwargs)

    def _apply(self, op: Op, *operands: Any, **options: Any) -> Result:
        return self.record(op, operands, options)

    # fmt: off
    @property
    def name(self) -> str | None: return self._node.name
    @property
    def shape(self) -> Shape: return self._node.shape
    @property
    def ndim(self) -> int: return len(self._node.shape)
    @property
    def size(self) -> int: return int(self._data.size)
    @property
    def dtype(self) -> np.dtype[Any]: return self._node.dtype
    @property
    def T(self) -> Result: return self.transpose()

    def __add__(self, other: Any) -> Result: return self.record(add, (self, other), {})
    def __radd__(self, other: Any) -> Result: return self.record(add, (other, self), {})
    def __sub__(self, other: Any) -> Result: return self.record(subtract, (self, other), {})
    def __rsub__(self, other: Any) -> Result: return self.record(subtract, (other, self), {})
    def __mul__(self, other: Any) -> Result: return self.record(multiply, (self, other), {})
    def __rmul__(self, other: Any) -> Result: return self.record(multiply, (other, self), {})
    def __truediv__(self, other: Any) -> Result: return self.record(divide, (self, other), {})
    def __rtruediv__(self, other: Any) -> Result: return self.record(divide, (other, self), {})
    def __pow__(self, other: Any) -> Result: return self.record(power, (self, other), {})
    def __rpow__(self, other: Any) -> Result: return self.record(power, (other, self), {})
    def __mod__(self, other: Any) -> Result: return self.record(staircases.remainder, (self, other), {})
    def __rmod__(self, other: Any) -> Result: return self.record(staircases.remainder, (other, self), {})
    def __floordiv__(self, other: Any) -> Any: return call_numpy(np.floor_divide, (self, other), {})
    def __rfloordiv__(self, other: Any) -> Any: return call_numpy(np.floor_divide, (other, self), {})
    def __matmul__(self, other: Any) -> Result: return self.record(linalg.matmul, (self, other), {})
    def __rmatmul__(self, other: Any) -> Result: return self.record(linalg.matmul, (other, self), {})
    def __neg__(self) -> Result: return self.record(negative, (self,), {})
    def __pos__(self) -> Self: return self
    def __abs__(self) -> Result: return self._apply(absolute, self)

    def __lt__(self, other: Any) -> Array: return self._data < plain(other)
    def __le__(self, other: Any) -> Array: return self._data <= plain(other)
    def __gt__(self, other: Any) -> Array: return self._data > plain(other)
    def __ge__(self, other: Any) -> Array: return self._data >= plain(other)
    def __eq__(self, other: object) -> Array: return self._data == plain(other)
    def __ne__(self, other: object) -> Array: return self._data != plain(other)
    __hash__ = object.__hash__

    def __bool__(self) -> bool: return bool(self._data)
    def __len__(self) -> int: return len(self._data)

    def exp(self) -> Result: return self.record(elementary.exp, (self,), {})
    def log(self) -> Result: return self.record(elementary.log, (self,), {})
    def sqrt(self) -> Result: return self.record(elementary.sqrt, (self,), {})
    def tanh(self) -> Result: return self.record(elementary.tanh, (self,), {})
    def relu(self) -> Result: return self.record(activations.relu, (self,), {})
    def dot(self, other: Any) -> Array: return numpy_api.dot(self, other)
    def squeeze(self, axis: Axis = None) -> Array: return numpy_api.squeeze(self, axis)
    def copy(self) -> Result: return self._apply(shapes.astype, self, dtype=self.dtype.name)
    def swapaxes(self, axis1: int, axis2: int) -> Array: return numpy_api.swapaxes(self, axis1, axis2)
    def cumsum(self, axis: int | None = None) -> Array: return numpy_api.cumsum(self, axis)
    def clip(self, min: Any = None, max: Any = None) -> Array: return numpy_api.clip(self, min, max)
    def tolist(self) -> Any: return self._data.tolist()
    def argmin(self, axis: int | None = None) -> Array: return self._data.argmin(axis)
    def argmax(self, axis: int | None = None) -> Array: return self._data.argmax(axis)
    # fmt: on

    repeat, take, trace, diagonal = map(as_method, (np.repeat, np.take, np.trace, np.diagonal))
    round, cumprod, argsort, nonzero = map(as_method, (np.round, np.cumprod, np.argsort, np.nonzero))
    any, all = map(as_method, (np.any, np.all))

    def __iter__(self) -> Iterator[Result]:
        return self._rows(len(self))

    def _rows(self, count: int) -> Iterator[Result]:
        for i in range(count):
            yield (row := self[i])
            # Has the loop's body written to it, as in `for row in W: row[0] = 5`, and not to W since?
            if row._node.written > self._node.written and not row._node.needs_grad:
                mistakes.warn_of_lost_write()

    def __xor__(self, other: Any) -> NoReturn:
        raise TypeError("In Python a power is written **, as in w ** 2.")

    def __getitem__(self, index: Any) -> Result:
        return self._apply(indexing.gather, self, index=in_range(self._data, as_index(index)))

    def sum(self, axis: Axis = None, keepdims: bool = False, **options: Any) -> Result:
        return self._reduce(reductions.sum, axis, keepdims, options)

    def mean(self, axis: Axis = None, keepdims: bool = False, **options: Any) -> Result:
        return self._reduce(reductions.mean, axis, keepdims, options)

    def max(self, axis: Axis = None, keepdims: bool = False, **options: Any) -> Result:
        return self._reduce(reductions.max, axis, keepdims, options)

    def min(self, axis: Axis = None, keepdims: bool = False, **options: Any) -> Result:
        return self._reduce(reductions.min, axis, keepdims, options)

    def prod(self, axis: Axis = None, keepdims: bool = False, **options: Any) -> Result:
        return self._reduce(reductions.prod, axis, keepdims, options)

    def _reduce(self, op: Op, axis: Axis, keepdims: bool, options: Options) -> Result:
        if not options:
            return self.record(op, (self,), {"axis": axis, "keepdims": keepdims})
        result: Result = call_numpy(getattr(np, op.name), (self, axis), options | {"keepdims": keepdims})
        return result

    def std(self, axis: Axis = None, **options: Any) -> Array:
        return call_numpy(np.std, (self, axis), options)

    def var(self, axis: Axis = None, **options: Any) -> Array:
        return call_numpy(np.var, (self, axis), options)

    def transpose(self, *axes: Any) -> Result:
        result: Result = numpy_api.transpose(self, unpacked(axes) if axes else None)
        return result

    # Probabilities remember their logits, through a change of dtype or shape too.

    def astype(self, dtype: DTypeLike, copy: bool = True) -> Result:
        if np.dtype(dtype).kind in "biu":  # which have no gradient, and so are a plain array
            whole: Result = self._data.astype(dtype)
            return whole
        result = self._apply(shapes.astype, self, dtype=float_dtype(dtype).name)
        result._origin = self._origin
        return result

    def reshape(self, *shape: Any, order: str = "C") -> Result:
        result: Result
        if order != "C":
            result = call_numpy(np.reshape, (self, unpacked(shape), order), {})
            return result
        result = self._apply(shapes.reshape, self, shape=unpacked(shape))
        if self._origin and (self._origin.activation == "sigmoid" or result.shape[-1:] == self.shape[-1:]):
            result._origin = self._origin
        return result

    def ravel(self, order: str = "C") -> Result:
        return self.reshape(-1, order=order)

    def flatten(self, order: str = "C") -> Result:
        return self.reshape(-1, order=order)

    def sigmoid(self) -> Result:
        result = self._apply(activations.sigmoid, self)
        result._origin = Origin("sigmoid", self)
        return result

    def softmax(self, axis: int = -1) -> Result:
        result = self._apply(activations.softmax, self, axis=axis)
        if axis in (-1, self.ndim - 1):
            result._origin = Origin("softmax", self)
        return result

    # Writing. Each write is dated, so that backward() can refuse a graph that it has outdated.

    def _mark_written(self, in_place: bool = True) -> None:
        self._node.written, self._origin = clock(), None
        if in_place:
            self._node.overwritten = self._node.written

    def _like_data(self, value: Any, what: str) -> Array:
        array = beside(self._data, as_floats(plain(value), self.dtype))
        if array.shape != self.shape:
            raise ValueError(f"{what} must have the tensor's shape {self.shape}, not {array.shape}.")
        return array

    def __setitem__(self, index: Any, value: Any) -> None:
        computed = self._node.needs_grad and self._node.op is not None
        if computed or (getattr(value, "requires_grad", False) and recording.get()):
            raise RuntimeError(
                "Assigning to elements is not recorded, so a gradient would be lost. Build a new "
                "tensor with np.where, np.stack or np.concatenate instead."
            )
        if is_nameless(self, "item"):
            mistakes.warn_of_lost_write()
        values = beside(
            self._data, np.asarray(value, self.dtype) if isinstance(value, list | tuple) else plain(value)
        )
        self._data[in_range(self._data, as_index(index))] = values
        self._mark_written()

    def sort(self, axis: int = -1) -> None:
        """In place, as an array's is. For a result with a gradient, use `np.sort`."""
        self[...] = np.sort(self._data, axis)

    def _update(self, op: Op, other: Any) -> Any:
        """`t += x` changes a parameter in place, and makes a new tensor out of anything else."""
        if not self._node.needs_grad or self._node.op is not None:
            return self._apply(op, self, other)
        if recording.get():
            raise RuntimeError(
                f"Changing {self._node} in place would make it part of its own history. "
                "Update parameters inside `with tg.no_grad():`."
            )
        self._data[...] = self._like_data(op(self, other), "The updated value")
        self._mark_written()
        return self

    # fmt: off
    def __iadd__(self, other: Any) -> Any: return self._update(add, other)
    def __isub__(self, other: Any) -> Any: return self._update(subtract, other)
    def __imul__(self, other: Any) -> Any: return self._update(multiply, other)
    def __itruediv__(self, other: Any) -> Any: return self._update(divide, other)
    def __ipow__(self, other: Any) -> Any: return self._update(power, other)
    # fmt: on

    # Turning into something else.

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        mistakes.check_leaving_graph(self._node, "float()")
        return self.item()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        mistakes.check_leaving_graph(self._node, "np.asarray()")
        return np.array(on_host(self._data), dtype)

    @for_printing
    def __repr__(self) -> str:
        details = [np.array2string(on_host(peek(self._data)), separator=", ", prefix="Tensor(")]
        details += [f"dtype={self.dtype}"] * (self.dtype != np.float64)
        details += ["requires_grad=True"] * self._node.needs_grad
        details += [f"name={self.name!r}"] * (self.name is not None)
        return f"Tensor({', '.join(details)})"

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec else str(self)
