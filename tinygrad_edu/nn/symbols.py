"""Symbols: stand-ins for data that is yet to come, with which a graph of layers is described.

A layer or an operator that is given a symbol computes nothing that lasts. It notes the call as a `Step`, and
gives a new symbol. `tg.Model(inputs, outputs)` then collects the steps, to take them on real data.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import clock
from tinygrad_edu.autograd.op import Options
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import shape_trials
from tinygrad_edu.nn.calls import Call
from tinygrad_edu.nn.holder import Holder
from tinygrad_edu.nn.symbolic import Symbolic
from tinygrad_edu.support import nested, several
from tinygrad_edu.support.devices import to_device
from tinygrad_edu.support.errors import warn
from tinygrad_edu.support.printing import for_printing


class Symbol(Symbolic):
    """What a layer gives when it is called on an `nn.Input`, or on another symbol.

    Its `shape` has None for the number of examples, and for any other size that is left open.
    """

    step: "Step | None" = None  # which made it; an input has none
    truth: bool | None = None  # for the result of `a == b`: whether those are the same symbol

    def __init__(self, shape: Sequence[int | None], dtype: Any, name: str = "") -> None:
        self.shape, self.dtype, self.name = TensorShape(shape), np.dtype(dtype), name

    @staticmethod
    def note(function: Any, args: Sequence[Any], options: Options) -> Any:
        """Note a step, and give a symbol for each of its results."""
        args, options = resolved((tuple(args), options))
        _check_arguments(function, args, options)
        read = symbols_in((args, options))

        def run(arrays: Sequence[Any]) -> Any:
            return _take_on_zeros(function, args, options, dict(zip(read, arrays, strict=True)))

        return Step(function, args, options, shape_trials.results_of(run, read, Symbol)).results

    @property
    def _symbol(self) -> "Symbol":
        return self

    def __bool__(self) -> bool:
        return self._has_no_values() if self.truth is None else self.truth

    def __getstate__(self) -> dict[str, Any]:
        """Copying a layer must not copy all that came before it. A copied `Step` puts the link back."""
        return vars(self) | {"step": None}

    @for_printing
    def __repr__(self) -> str:
        name = f"{self.name!r}, " if self.name else ""
        return f"Symbol({name}shape={self.shape}, dtype={self.dtype})"


class TensorShape(tuple[Any, ...]):
    def as_list(self) -> list[Any]:
        return list(self)


class Step:
    """`results = function(*args, **options)`, with symbols among those. The function may be a layer."""

    def __init__(self, function: Any, args: Sequence[Any], options: Options, results: Any) -> None:
        self.function, self.args, self.options, self.results = function, tuple(args), options, results
        self.time = clock()
        self._link_results()
        if is_a_layer(function) and function._first_use is None:
            function._first_use = Use(args[0], results)

    def reads(self) -> list[Symbol]:
        return symbols_in((self.args, self.options))

    def _link_results(self) -> None:
        for result in symbols_in(self.results):
            result.step = self

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._link_results()


@dataclass(eq=False)
class Use:
    """What a layer's `input` and `output` give."""

    input: Any
    output: Any


def take_step(function: Any, args: Any, options: Options, values: Mapping[Symbol, Any]) -> Any:
    """Make the call, with each symbol replaced by its value."""

    def value_of(argument: Any) -> Any:
        return values[argument] if isinstance(argument, Symbol) else argument

    args, options = nested.mapped(value_of, (args, options), has_no_symbols)
    if is_a_layer(function) and isinstance(args[0], nested.CONTAINERS):
        args = several.marked(args[0]), *args[1:]  # a list of symbols is always several inputs
    return function(*args, **options)


def _take_on_zeros(function: Any, args: Any, options: Options, zeros: Mapping[Symbol, Any]) -> Any:
    arrays = {symbol: to_device(array, getattr(function, "device", "cpu")) for symbol, array in zeros.items()}
    values = {
        symbol: array if array.dtype == bool else Tensor._wrap(array) for symbol, array in arrays.items()
    }
    if is_a_layer(function):
        return take_step(function, args, options | {"training": False}, values)
    with Call(SimpleNamespace(), training=False):  # as inside a model, where NumPy's functions give tensors
        return take_step(function, args, options, values)


def _check_arguments(function: Any, args: Sequence[Any], options: Options) -> None:
    for each in nested.leaves((args, options)):
        if isinstance(each, Tensor) and each.requires_grad and each._node.op is not None:
            raise TypeError(
                f"A symbol is being used with {each._node}, which was computed from a weight. That was done "
                "once, just now, so the model would not follow the weight as it changes. Do the computing in "
                "the call() of a layer of your own, which runs at every step. That layer can keep another "
                "in an attribute, and use its kernel."
            )
    is_arithmetic = function in (np.add, np.subtract, np.multiply, np.divide)
    if is_arithmetic and {symbol.shape for symbol in symbols_in(args)} == {(None,), (None, 1)}:
        warn(
            f"{function.__name__} is given shapes (None,) and (None, 1), so it will pair every example with "
            "every other. Make both columns, with x[:, None], or with keepdims=True in a sum."
        )


def is_a_layer(function: Any) -> Any:
    return isinstance(function, Holder)


# Finding symbols among a call's arguments.


def symbols_in(value: Any) -> list[Symbol]:
    return [each._symbol for each in nested.leaves(value) if isinstance(each, Symbolic)]


def has_no_symbols(container: Any) -> bool:
    return not symbols_in(container)


def has_a_symbol(value: Any, depth: int = 3) -> bool:
    """By a mere glance, as this is asked of data too, which may be a huge list."""
    if not isinstance(value, nested.CONTAINERS):
        return isinstance(value, Symbolic)
    parts = several.values_of(value) if isinstance(value, dict) else value[:8]
    return depth > 0 and any(has_a_symbol(part, depth - 1) for part in parts)


def are_given(x: Any, more: Sequence[Any], options: Options) -> bool:
    """Whether a layer is being called on symbols. Nearly always, it has just one tensor."""
    return bool(type(x) is not Tensor or more or options) and has_a_symbol((x, *more, *options.values()))


def resolved(value: Any) -> Any:
    """With each `nn.Input` replaced by its symbol."""
    return nested.mapped(lambda x: x._symbol if isinstance(x, Symbolic) else x, value, has_no_symbols)
