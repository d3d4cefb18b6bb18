"""The operators and methods with which a tensor imitates an ndarray, a line at a time."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, NoReturn, Self, TypeVar

import numpy as np

from tinygrad_edu.autograd import numpy_api
from tinygrad_edu.autograd.dispatch import call_numpy
from tinygrad_edu.autograd.graph import Node
from tinygrad_edu.autograd.op import Op, Options, Recorder, plain
from tinygrad_edu.autograd.ops import activations, elementary, indexing, linalg, reductions
from tinygrad_edu.autograd.ops.arithmetic import add, divide, multiply, negative, power, subtract
from tinygrad_edu.autograd.ops.piecewise import absolute
from tinygrad_edu.support.arrays import Array, Axis, Shape, is_array

Result = TypeVar("Result")  # Tensor, which is built on this class


class ArrayMethods(Recorder, Generic[Result]):
    """Each method only picks an op. `Tensor` holds the array, and records the op."""

    __slots__ = ()
    _data: Array
    _node: Node

    def record(self, op: Op, operands: Sequence[Any], options: Options) -> Result:
        raise NotImplementedError

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **kwargs: Any) -> Any:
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
    def __matmul__(self, other: Any) -> Result: return self._apply(linalg.matmul, self, other)
    def __rmatmul__(self, other: Any) -> Result: return self._apply(linalg.matmul, other, self)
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
    def __iter__(self) -> Iterator[Result]: return (self[i] for i in range(len(self)))

    def exp(self) -> Result: return self.record(elementary.exp, (self,), {})
    def log(self) -> Result: return self.record(elementary.log, (self,), {})
    def sqrt(self) -> Result: return self.record(elementary.sqrt, (self,), {})
    def tanh(self) -> Result: return self.record(elementary.tanh, (self,), {})
    def relu(self) -> Result: return self.record(activations.relu, (self,), {})
    def dot(self, other: Any) -> Array: return numpy_api.dot(self, other)
    def squeeze(self, axis: Axis = None) -> Array: return numpy_api.squeeze(self, axis)
    def tolist(self) -> Any: return self._data.tolist()
    def argmin(self, axis: int | None = None) -> Array: return self._data.argmin(axis)
    def argmax(self, axis: int | None = None) -> Array: return self._data.argmax(axis)
    # fmt: on

    def __xor__(self, other: Any) -> NoReturn:
        raise TypeError("In Python a power is written **, as in w ** 2.")

    def __getitem__(self, index: Any) -> Result:
        return self._apply(indexing.gather, self, index=as_index(index))

    def sum(self, axis: Axis = None, keepdims: bool = False) -> Result:
        return self._apply(reductions.sum, self, axis=axis, keepdims=keepdims)

    def mean(self, axis: Axis = None, keepdims: bool = False) -> Result:
        return self._apply(reductions.mean, self, axis=axis, keepdims=keepdims)

    def max(self, axis: Axis = None, keepdims: bool = False) -> Result:
        return self._apply(reductions.max, self, axis=axis, keepdims=keepdims)

    def min(self, axis: Axis = None, keepdims: bool = False) -> Result:
        return self._apply(reductions.min, self, axis=axis, keepdims=keepdims)

    def std(self, axis: Axis = None, **options: Any) -> Array:
        return call_numpy(np.std, (self, axis), options)

    def var(self, axis: Axis = None, **options: Any) -> Array:
        return call_numpy(np.var, (self, axis), options)

    def transpose(self, *axes: Any) -> Result:
        result: Result = numpy_api.transpose(self, unpacked(axes) if axes else None)
        return result


def unpacked(arguments: tuple[Any, ...]) -> Any:
    """Read `reshape(2, 3)` and `reshape((2, 3))` alike."""
    if len(arguments) == 1 and not isinstance(arguments[0], int | np.integer):
        return None if arguments[0] is None else tuple(arguments[0])
    return arguments


def as_index(index: Any) -> tuple[Any, ...]:
    """An index as a tuple. A tensor of whole numbers, such as labels, may be a part of it."""
    parts = list(index) if isinstance(index, tuple) else [index]
    for i, part in enumerate(parts):
        if isinstance(part, Recorder):
            parts[i] = part.data.astype(np.intp)
            if np.any(parts[i] != part.data):
                raise IndexError("A tensor used as an index must hold whole numbers.")
        elif hasattr(part, "__array__") and not is_array(part) and np.ndim(part):
            parts[i] = np.asarray(part)  # a pandas column, say
    return tuple(parts)
