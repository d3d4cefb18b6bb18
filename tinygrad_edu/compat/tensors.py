"""TensorFlow's tensors: ours, except that nothing is recorded outside a tape or a model."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Any, Self

import numpy as np

from tinygrad_edu.autograd.graph import ancestors, in_fit, recording, scope, set_recording, switched
from tinygrad_edu.autograd.op import Function, Op, Options, plain
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.autograd.transforms import gradients
from tinygrad_edu.nn.symbols import TensorShape, has_a_symbol
from tinygrad_edu.support import nested
from tinygrad_edu.support.arrays import Array

_inside_tape: ContextVar[bool] = ContextVar("inside_tape", default=False)


def tracking() -> AbstractContextManager[None]:
    """Record as our own tensors always do: inside a tape, and in a training step."""
    return switched(_inside_tape, True)


def is_tracking() -> bool:
    return bool(recording.get() and (_inside_tape.get() or scope.get() or in_fit.get()))


def only_if_tracking() -> AbstractContextManager[None]:
    return set_recording(is_tracking())


class Values(np.ndarray[Any, Any]):
    """An array that also has `.numpy()`: for booleans and integers, which our tensors do not hold."""

    def numpy(self) -> Array:
        return np.array(self)[()]

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return found if self.dtype.kind == "f" else np.asarray(found).view(Values)

    def __repr__(self) -> str:
        return f"tf.Tensor({np.array(self)}, shape={self.shape}, dtype={self.dtype})"

    def __str__(self) -> str:
        return str(np.array(self))

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array.view(Values)


def _comparison(compare: Callable[[Any, Any], Any]) -> Callable[[Tensor, Any], Array]:
    return lambda self, other: np.asarray(compare(self.data, plain(other))).view(Values)


class EagerTensor(Tensor):
    __slots__ = ()

    def record(self, op: Op, operands: Sequence[Any], options: Options) -> Tensor:
        with only_if_tracking():
            result: Tensor = eager(super().record(op, operands, options))
        return result

    def numpy(self) -> Array:
        return super().numpy()[()]

    @property
    def shape(self) -> TensorShape:
        return TensorShape(self._node.shape)

    def __float__(self) -> float:
        return self.item()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.data, dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **kwargs: Any) -> Any:
        if is_tracking():
            return eager(super().__array_ufunc__(ufunc, method, *args, **kwargs))
        result = getattr(ufunc, method)(*_as_arrays(args), **_as_arrays(kwargs))
        return result.view(Values) if type(result) is np.ndarray and "out" not in kwargs else result

    def __array_function__(self, function: Function, types: Any, args: Any, kwargs: Any) -> Any:
        if is_tracking():
            return super().__array_function__(function, types, args, kwargs)
        return function(*_as_arrays(args), **_as_arrays(kwargs))

    __lt__, __le__, __eq__ = map(_comparison, (np.less, np.less_equal, np.equal))
    __gt__, __ge__, __ne__ = map(_comparison, (np.greater, np.greater_equal, np.not_equal))
    __hash__ = Tensor.__hash__

    def __repr__(self) -> str:
        return f"tf.Tensor({self.numpy()!s}, shape={self._node.shape}, dtype={self.dtype})"

    def __format__(self, spec: str) -> str:
        return super().__format__(spec) if spec else str(self.numpy())


class Variable(EagerTensor):
    """A tensor that a tape watches by itself, and that can be assigned to."""

    __slots__ = ()

    def __init__(
        self, initial_value: Any, trainable: bool = True, *, name: str | None = None, dtype: Any = None
    ) -> None:
        value = constant(initial_value, dtype).numpy()
        super().__init__(value, trainable, name=name, dtype=None if value.dtype.kind == "f" else np.float32)

    def assign(self, value: Any) -> Self:
        self.data = value
        return self

    def assign_add(self, delta: Any) -> Self:
        return self.assign(self.data + plain(delta))

    def assign_sub(self, delta: Any) -> Self:
        return self.assign(self.data - plain(delta))

    def value(self) -> Any:
        return constant(self.data)

    def __repr__(self) -> str:
        return f"<tf.Variable shape={self.shape} dtype={self.dtype}, numpy={self.numpy()!s}>"

    @property
    def trainable(self) -> bool:
        return self.requires_grad

    def __getitem__(self, index: Any) -> Any:
        taken = super().__getitem__(index)
        part = PartOfVariable._wrap(taken.data, taken._node)
        part._whole, part._index = self, index
        return part


class PartOfVariable(EagerTensor):
    """What `v[0, 0]` gives, so that `v[0, 0].assign(3.0)` can change `v`."""

    __slots__ = ("_index", "_whole")
    _whole: Variable
    _index: Any

    def assign(self, value: Any) -> Variable:
        self._whole[self._index] = plain(value)
        return self._whole


def _as_arrays(values: Any) -> Any:
    return nested.mapped(lambda value: value._data.copy() if isinstance(value, Tensor) else value, values)


def eager(value: Any) -> Any:
    """A result of ours as TensorFlow would give it, still on the same graph."""
    if isinstance(value, nested.CONTAINERS):
        return nested.mapped(eager, value)
    if type(value) is Tensor:
        twin = EagerTensor._wrap(value.data, value._node)
        twin._origin = value._origin
        return twin
    return value if value is None or isinstance(value, Tensor) else constant(value)


def as_ours(value: Any) -> Any:
    """The other way, for the library's own code, which expects a tensor always to record."""
    if isinstance(value, nested.CONTAINERS):
        return nested.mapped(as_ours, value)
    if type(value) is not EagerTensor:
        return value
    twin = Tensor._wrap(value.data, value._node)
    twin._origin = value._origin
    return twin


def constant(
    value: Any, dtype: Any = None, shape: Sequence[int] | None = None, name: str | None = None
) -> Any:
    """Python's floats become float32, as in TensorFlow. Arrays and NumPy's scalars keep their dtype."""
    array = np.array(_as_arrays(value), dtype)
    if dtype is None and not hasattr(value, "dtype"):
        array = array.astype({"f": np.float32, "i": np.int32}.get(array.dtype.kind, array.dtype))
    if shape is not None:
        array = np.full(shape, array) if array.size == 1 else array.reshape(shape)
    return EagerTensor(array, name=name) if array.dtype.kind == "f" else array.view(Values)


class Adapted:
    """One of our functions, taking anything for its first argument and giving TensorFlow's tensors."""

    def __init__(self, function: Function, takes_a_list: bool = False) -> None:
        self.function, self.__name__, self.takes_a_list = function, function.__name__, takes_a_list

    def __repr__(self) -> str:
        return self.__name__

    def __eq__(self, other: object) -> bool:
        return bool(self.function == getattr(other, "function", other))

    def __hash__(self) -> int:
        return hash(self.function)

    def __call__(self, x: Any = None, *args: Any, **kwargs: Any) -> Any:
        if x is None:
            x = kwargs.pop(next((name for name in FIRST_ARGUMENTS if name in kwargs), "x"))
        if type(x) is Tensor or has_a_symbol((x, *args)):  # a layer is calling, or a model is being described
            return self.function(x, *args, **kwargs)
        with only_if_tracking():
            if self.takes_a_list:
                x = [as_tensor(each) for each in x]
            elif not (type(x) in (int, float) and any(isinstance(each, Tensor) for each in args)):
                x = as_tensor(x)
            return eager(self.function(x, *args, **kwargs))


FIRST_ARGUMENTS = (
    "a",
    "features",
    "indices",
    "input",
    "input_tensor",
    "inputs",
    "logits",
    "tensor",
    "values",
)


def as_tensor(x: Any) -> Any:
    if isinstance(x, list | tuple) and any(isinstance(item, Tensor) for item in x):
        x = np.stack(x)
    return x if isinstance(x, Tensor) else constant(x)


class GradientTape:
    """Records what happens inside its `with` block. Every tape here is persistent."""

    def __init__(self, persistent: bool = False) -> None:
        self._blocks: list[AbstractContextManager[None]] = []

    def __enter__(self) -> Self:
        self._blocks.append(tracking())
        self._blocks[-1].__enter__()
        return self

    def __exit__(self, *exception: Any) -> None:
        self._blocks.pop().__exit__(None, None, None)

    def watch(self, tensors: Any) -> None:
        for tensor in nested.leaves(tensors):
            if not isinstance(tensor, Tensor):
                raise TypeError("A tape can watch only float tensors. Make one with tf.constant(1.0).")
            tensor.requires_grad = True

    def gradient(self, target: Tensor, sources: Any) -> Any:
        """The gradient of the target's sum for each source, in a like list or dict; None where
        there is no path.
        """
        listed = nested.leaves(sources)
        if not all(isinstance(each, Tensor) for each in (target, *listed)):
            raise TypeError("tape.gradient takes a tensor computed inside the tape, and variables.")
        behind = set(ancestors(target._node))
        reached = [x for x in listed if x.requires_grad and x._node in behind]
        slopes = (
            gradients(target, reached, np.ones_like(target.data), recorded=is_tracking()) if reached else []
        )
        by_node = {x._node: eager(g) for x, g in zip(reached, slopes, strict=True)}
        return nested.mapped(lambda x: by_node.get(x._node), sources)
