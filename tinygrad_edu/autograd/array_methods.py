"""The operators with which a tensor imitates an ndarray. Most only pick an op.

Methods that are called by name, such as `t.sum()`, are in `named_methods/`.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, NamedTuple, NoReturn, Self, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tinygrad_edu.autograd import mistakes
from tinygrad_edu.autograd.dispatch import call_numpy
from tinygrad_edu.autograd.graph import Node, clock, recording
from tinygrad_edu.autograd.numpy_arguments import as_index
from tinygrad_edu.autograd.op import Op, Options, Recorder, plain
from tinygrad_edu.autograd.ops import (
    indexing,
    linalg,
    staircases,
)
from tinygrad_edu.autograd.ops.arithmetic import add, divide, multiply, negative, power, subtract
from tinygrad_edu.autograd.ops.piecewise import absolute
from tinygrad_edu.support.arrays import (
    Array,
    Shape,
    as_floats,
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
    item: Callable[[], float]  # `Tensor` has it

    def record(self, op: Op, operands: Sequence[Any], options: Options) -> Result:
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

    @property
    def name(self) -> str | None:
        """What pictures and error messages call this tensor, or `None`. Set it with `named`."""
        return self._node.name

    @property
    def shape(self) -> Shape:
        """The size of each axis, as a tuple: `(3, 2)` for 3 rows of 2, and `()` for a single number."""
        return self._node.shape

    @property
    def ndim(self) -> int:
        """How many axes there are: 0 for a single number, 1 for a vector and 2 for a matrix."""
        return len(self._node.shape)

    @property
    def size(self) -> int:
        """How many elements there are in all, which is the product of the sizes in `shape`."""
        return int(self._data.size)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the numbers, usually float32 or float64. `astype` gives a copy with another."""
        return self._node.dtype

    # fmt: off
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
    # fmt: on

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
