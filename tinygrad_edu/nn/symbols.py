"""Symbols: stand-ins for data that is yet to come, with which a graph of layers is described.

A layer or an operator that is given a symbol computes nothing that lasts. It notes the call as a `Step`, and
gives a new symbol. `tg.Model(inputs, outputs)` then collects the steps, to take them on real data.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np

from tinygrad_edu.autograd import functions
from tinygrad_edu.autograd.array_methods import unpacked
from tinygrad_edu.autograd.graph import clock, set_recording
from tinygrad_edu.autograd.numpy_composed import RECORDED
from tinygrad_edu.autograd.op import Op, Options, Recorder
from tinygrad_edu.autograd.ops import activations
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn.calls import Call
from tinygrad_edu.support import nested, several
from tinygrad_edu.support.devices import to_device
from tinygrad_edu.support.printing import for_printing

# To find a result's shape, we try the step on zeros of two sizes. A size that follows those is left open.
# Each trial has a number of examples, and a size for any other open axis, such as a sequence's length.
TRIALS = (2, 64), (3, 96)
SHORT_TRIALS = (2, 4), (3, 6)  # for a layer that has a longest sequence, as one that embeds positions does

COMPARISONS = {np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal}
LOGIC = {np.bitwise_and, np.bitwise_or, np.invert, np.logical_and, np.logical_or, np.logical_not}
NUMPY_FUNCTIONS: set[Any] = {*RECORDED, *COMPARISONS, *LOGIC, np.zeros_like, np.ones_like}
_REMEMBERING_LOGITS = {activations.sigmoid: functions.sigmoid, activations.softmax: functions.softmax}


def index(x: Any, place: Any) -> Any:
    return operator.getitem(x, place)


def cast(x: Any, dtype: str) -> Any:
    return x.astype(dtype)


def _method(function: Any) -> Callable[..., Any]:
    return lambda self, *args, **options: function(self, *args, **options)


class Symbolic(Recorder, np.lib.mixins.NDArrayOperatorsMixin):
    """The operators of a `Symbol`, which `nn.Input` has too. Each one only notes a step."""

    _symbol: "Symbol"

    def record(self, op: Op, operands: Sequence[Any], options: Options) -> Any:
        return apply(_REMEMBERING_LOGITS.get(op, op), operands, options)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **options: Any) -> Any:
        if isinstance(options.get("out", [None])[0], Symbolic):  # as in `x += y`
            del options["out"]
        return self.__array_function__(
            ufunc if method == "__call__" else getattr(ufunc, method), (), args, options
        )

    def __array_function__(self, function: Any, _: Any, args: Any, options: Any) -> Any:
        if function in (np.shape, np.ndim):
            return self._symbol.shape if function is np.shape else self.ndim
        if function not in NUMPY_FUNCTIONS:
            raise TypeError(
                f"np.{function.__name__} has no derivative here, so it cannot be a step between layers. If "
                "you need it all the same, use it in the call() of a layer of your own."
            )
        return apply(function, args, options)

    def __getitem__(self, place: Any) -> Any:
        return apply(index, (self, place), {})

    def astype(self, dtype: Any) -> Any:
        return apply(cast, (self, np.dtype(dtype).name), {})

    def reshape(self, *shape: Any) -> Any:
        """Write -1 for the number of examples."""
        return apply(np.reshape, (self, unpacked(shape)), {})

    def transpose(self, *axes: Any) -> Any:
        return apply(np.transpose, (self, unpacked(axes) if axes else None), {})

    sum, mean, max, min, prod = map(_method, (np.sum, np.mean, np.max, np.min, np.prod))
    std, var, cumsum, clip, dot = map(_method, (np.std, np.var, np.cumsum, np.clip, np.dot))
    exp, log, sqrt, tanh = map(_method, (np.exp, np.log, np.sqrt, np.tanh))
    relu, sigmoid, softmax = map(_method, (functions.relu, functions.sigmoid, functions.softmax))
    squeeze, swapaxes = map(_method, (np.squeeze, np.swapaxes))
    T, ndim = property(transpose), property(lambda self: len(self._symbol.shape))

    # Only `x == 0` and the like are steps. Between two symbols, == asks whether they are the same one.

    def __eq__(self, other: object) -> Any:
        return np.equal(self, other) if isinstance(other, int | float) else self is other

    def __ne__(self, other: object) -> Any:
        return np.not_equal(self, other) if isinstance(other, int | float) else self is not other

    __hash__ = object.__hash__

    def _has_no_values(self, *arguments: Any, **options: Any) -> NoReturn:
        raise TypeError(
            f"{self} is a symbol: it stands for data that is yet to come, so it has no values to look at. "
            "Make a model of it, with tg.Model(inputs, outputs), and call that on real data. Code that needs "
            "the values, such as an if or a loop, belongs in the call() of a layer of your own."
        )

    __array__ = __iter__ = __float__ = numpy = _has_no_values
    _data = property(_has_no_values)


class Symbol(Symbolic):
    """What a layer gives when it is called on an `nn.Input`, or on another symbol.

    Its `shape` has None for the number of examples, and for any other size that is left open.
    """

    step: "Step | None" = None  # which made it; an input has none

    def __init__(self, shape: Sequence[int | None], dtype: Any, name: str = "") -> None:
        self.shape, self.dtype, self.name = TensorShape(shape), np.dtype(dtype), name

    @property
    def _symbol(self) -> "Symbol":  # type: ignore[override]
        return self

    __bool__ = Symbolic._has_no_values

    def __getstate__(self) -> dict[str, Any]:
        """Copying a layer must not copy all that came before it. A copied `Step` puts the link back."""
        return vars(self) | {"step": None}

    @for_printing
    def __repr__(self) -> str:
        return f"Symbol({f'{self.name!r}, ' * bool(self.name)}shape={self.shape}, dtype={self.dtype})"


class TensorShape(tuple[Any, ...]):
    def as_list(self) -> list[Any]:
        return list(self)


class Step:
    """`results = function(*args, **options)`, with symbols among those. The function may be a layer."""

    def __init__(self, function: Any, args: Sequence[Any], options: Options, results: Any) -> None:
        self.__setstate__({"function": function, "args": tuple(args), "options": options, "results": results})
        self.time = clock()
        if hasattr(function, "_first_use") and function._first_use is None:
            function._first_use = self.ends()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for result in symbols_in(self.results):
            result.step = self

    function: Any
    args: tuple[Any, ...]
    options: Options
    results: Any

    def reads(self) -> list[Symbol]:
        return symbols_in((self.args, self.options))

    def ends(self) -> "Use":
        return Use(self.args[0] if self.args else None, self.results)


class Use:
    """What a layer's `input` and `output` give."""

    def __init__(self, input: Any, output: Any) -> None:
        self.input, self.output = input, output


def symbols_in(value: Any) -> list[Symbol]:
    return [each._symbol for each in nested.leaves(value) if isinstance(each, Symbolic)]


def resolved(value: Any) -> Any:
    """With each `nn.Input` replaced by its symbol."""
    return nested.mapped(lambda x: x._symbol if isinstance(x, Symbolic) else x, value, holds_none)


def holds_none(container: Any) -> bool:
    return not symbols_in(container)


def is_among(value: Any, depth: int = 3) -> bool:
    """Whether there is a symbol among a call's arguments. Data may be a huge list, so we only glance."""
    if not isinstance(value, nested.CONTAINERS):
        return isinstance(value, Symbolic)
    parts = several.values_of(value) if isinstance(value, dict) else value[:8]
    return depth > 0 and any(is_among(part, depth - 1) for part in parts)


def apply(function: Any, args: Sequence[Any], options: Options) -> Any:
    """Note a step, and give a symbol for each of its results."""
    args, options = resolved((tuple(args), options))
    try:
        first, second = (_tried(function, args, options, *sizes) for sizes in TRIALS)
    except (ValueError, IndexError) as error:
        first, second = _tried_on_short_examples(function, args, options, error)
    others = iter(nested.leaves(second))

    def symbol_for(result: Any) -> Symbol | None:
        if (other := next(others)) is None:
            return None
        return Symbol(
            [n if n == m else None for n, m in zip(result.shape, other.shape, strict=True)], result.dtype
        )

    return Step(function, args, options, nested.mapped(symbol_for, first)).results


def _tried_on_short_examples(function: Any, args: Any, options: Options, error: Exception) -> list[Any]:
    shapes = [symbol.shape for symbol in symbols_in((args, options))]
    if any(None in shape[1:] for shape in shapes):
        try:
            return [_tried(function, args, options, *sizes) for sizes in SHORT_TRIALS]
        except (ValueError, IndexError):
            error.add_note("A size is left open, so the step has to work whatever that size is.")
    error.add_note(f"The symbols have shapes {', '.join(map(str, shapes))}. Zeros were tried in their place.")
    raise error


def _tried(function: Any, args: Any, options: Options, examples: int, open_size: int) -> Any:
    def zeros(symbol: Any) -> Any:
        if not isinstance(symbol, Symbol):
            return symbol
        sizes = [(open_size if axis else examples) if n is None else n for axis, n in enumerate(symbol.shape)]
        array = to_device(np.zeros(sizes, symbol.dtype), getattr(function, "device", "cpu"))
        return array if symbol.dtype == bool else Tensor._wrap(array)

    args, options = nested.mapped(zeros, (args, options), holds_none)
    with set_recording(False), np.errstate(all="ignore"):
        if hasattr(function, "_first_use"):
            return function(*with_inputs_marked(args), **options | {"training": False})
        with Call(_Nobody(), training=False):  # as inside a model, where NumPy's functions give tensors
            return function(*args, **options)


class _Nobody:
    pass


def with_inputs_marked(args: Sequence[Any]) -> Sequence[Any]:
    """A list of symbols is always several inputs."""
    is_group = args and isinstance(args[0], nested.CONTAINERS)
    return (several.marked(args[0]), *args[1:]) if is_group else args
