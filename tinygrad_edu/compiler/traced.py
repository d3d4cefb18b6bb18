"""The stand-in for an array while code is traced. It answers as an ndarray would, and reports each use."""

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from tinygrad_edu.autograd.dispatch import through_our_ops
from tinygrad_edu.autograd.numpy_arguments import as_index, unpacked
from tinygrad_edu.autograd.op import Options, Recorder, tracing
from tinygrad_edu.autograd.ops import indexing, shapes
from tinygrad_edu.compiler.numpy_calls import is_traceable, numpy_call
from tinygrad_edu.compiler.program import CompileError, Value, parts
from tinygrad_edu.support import nested
from tinygrad_edu.support.arrays import Array, peek

# Methods that do what NumPy's function of the same name does.
METHODS = {
    *("sum", "mean", "max", "min", "prod", "var", "std", "cumsum", "all", "any", "argmax", "argmin"),
    *("argsort", "clip", "dot", "ravel", "round", "squeeze", "swapaxes", "take"),
}
BLIND = (np.shape, np.ndim, np.size, np.result_type, np.may_share_memory)  # they look at no value


class Traced(np.lib.mixins.NDArrayOperatorsMixin):
    """It holds an example, so that shapes and checks work as usual, and the Value that it stands for."""

    base = None
    __hash__ = object.__hash__

    def __init__(self, example: Array, value: Value, tracer: Any) -> None:
        self._example, self.symbol, self._tracer = example, value, tracer
        self.shape, self.dtype, self.ndim, self.size = (
            value.shape,
            value.dtype,
            np.ndim(example),
            np.size(example),
        )
        self._shares_memory = False

    # What becomes a step.

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **kwargs: Any) -> Any:
        (out,) = kwargs.get("out", (None,))[:1]
        if isinstance(out, Traced) and method == "__call__":  # as in `x += y`
            del kwargs["out"]
            return out._take_over(ufunc(*args, **kwargs))
        return self._call(ufunc if method == "__call__" else getattr(ufunc, method), args, kwargs)

    def __array_function__(self, function: Callable[..., Any], _: Any, args: Any, kwargs: Any) -> Any:
        if function in BLIND:
            return function(*examples_of(args), **examples_of(kwargs))
        return self._call(function, args, kwargs)

    def _call(self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: Options) -> Any:
        if any(isinstance(part, Recorder) for part in parts((args, kwargs))):
            return NotImplemented  # the tensor goes first, and comes back to us with its array
        if tracing.get() is self._tracer and kwargs.get("out") is None:
            if (result := through_our_ops(function, args, kwargs)) is not NotImplemented:
                return result
            if is_traceable(function):
                return self._record(numpy_call(function), *args, **kwargs)
        self._tracer.escape(f"np.{function.__name__}")
        return function(*examples_of(args), **examples_of(kwargs))

    def _record(self, op: Any, /, *inputs: Any, **options: Any) -> Array:
        return self._tracer.record(op, inputs, options)

    def __getitem__(self, index: Any) -> Array:
        return self._record(indexing.gather, self, index=as_index(index))

    def __iter__(self) -> Iterator[Array]:
        return (self[i] for i in range(len(self)))

    def __len__(self) -> int:
        return len(self._example)

    def astype(self, dtype: Any, copy: bool = True) -> Array:
        return self._record(shapes.astype, self, dtype=np.dtype(dtype).name)

    def copy(self) -> Array:
        return self.astype(self.dtype)

    def reshape(self, *shape: Any) -> Array:
        return self._record(shapes.reshape, self, shape=unpacked(shape))

    def flatten(self) -> Array:
        return self.copy().reshape(-1)

    def transpose(self, *axes: Any) -> Array:
        return np.transpose(self, unpacked(axes) if axes else None)

    T = property(transpose)

    def __getattr__(self, name: str) -> Any:
        if name in METHODS:
            return lambda *args, **kwargs: getattr(np, name)(self, *args, **kwargs)
        if name.startswith("_") or not hasattr(self._example, name):
            raise AttributeError(f"An array has no attribute {name!r}.")
        return getattr(self._escaped(f".{name}()"), name)

    # Writing. A program's values never change, so the stand-in moves on to a new one.

    def __setitem__(self, index: Any, new: Any) -> None:
        if index is not Ellipsis:
            self._refuse_write()
        self._take_over(np.broadcast_to(new, self.shape))

    def _take_over(self, new: Array) -> "Traced":
        if self._shares_memory or not isinstance(new, Traced):
            self._refuse_write()
        new = new.astype(self.dtype)
        self._example, self.symbol = new._example, new.symbol
        return self

    def _refuse_write(self) -> None:
        self._tracer.escape("an array is changed in place")
        raise CompileError(
            f"{self._tracer.escapes[-1]}. Compute a new array instead, with np.where for example"
        )

    def note_views(self, sources: Sequence["Traced"]) -> None:
        """A write to one of two views would change the other too, which a program could not follow."""
        for source in sources:
            if np.may_share_memory(self._example, source._example):
                self._shares_memory = source._shares_memory = True

    def note_check(self, check: Callable[..., Any], settings: Sequence[Any]) -> None:
        self._tracer.note_check(check, self, settings)

    # What escapes into Python.

    def _escaped(self, how: str) -> Array:
        self._tracer.escape(how)
        return self._example

    # fmt: off
    def __bool__(self) -> bool: return bool(self._escaped("an if or bool()"))
    def __float__(self) -> float: return float(self._escaped("float()"))
    def __int__(self) -> int: return int(self._escaped("int()"))
    def __index__(self) -> int: return operator.index(self._escaped("an index of a list, or range()"))
    def __repr__(self) -> str: return repr(self._example)
    def __format__(self, spec: str) -> str: return format(self._example, spec)
    # fmt: on

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self._escaped(".numpy() or np.asarray()"), dtype)


def examples_of(arguments: Any) -> Any:
    return nested.mapped(peek, arguments, nested.is_record)
