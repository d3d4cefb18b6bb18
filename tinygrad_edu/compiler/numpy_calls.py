"""Ops for what a step computes with no derivative: comparisons, rounding, random draws and the like."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tinygrad_edu.autograd.op import Op, Options
from tinygrad_edu.autograd.texts import Text
from tinygrad_edu.support.random import generator

OPERATORS: dict[Any, str] = {
    np.less: "<", np.less_equal: "<=", np.greater: ">", np.greater_equal: ">=", np.equal: "==",
    np.not_equal: "!=", np.bitwise_and: "&", np.bitwise_or: "|", np.bitwise_xor: "^",
    np.floor_divide: "//",
}  # fmt: skip

# The size of their results does not depend on the values given, as np.nonzero's does. Every ufunc is so too.
FIXED_SIZE: set[Any] = {
    *(np.zeros_like, np.ones_like, np.full_like, np.zeros, np.ones, np.full, np.eye, np.arange),
    *(np.all, np.any, np.argmax, np.argmin, np.argsort, np.count_nonzero, np.median, np.cumprod),
    *(np.round, np.vdot, np.isin, np.isclose),
    *(np.take, np.diff, np.nan_to_num),  # where ours decline the arguments
}


class WrittenOp(Op):
    """An op of the compiler's own. It makes its text to suit each use."""

    def text(self, inputs: Sequence[Any], options: Options) -> Text:
        raise NotImplementedError


class NumPyCall(WrittenOp):
    """Any function, with any arguments."""

    def __init__(self, function: Callable[..., Any], name: str) -> None:
        super().__init__(lambda *inputs, **options: function(*inputs, **options))
        self.function, self.name = function, name

    def text(self, inputs: Sequence[Any], options: Options) -> Text:
        variables = {f"x{i}": x for i, x in enumerate(inputs)}
        if self.function in OPERATORS and not options:
            return Text(f"x0 {OPERATORS[self.function]} x1", variables)
        arguments = [*variables, *(f"{name}={name}" for name in options)]
        return Text(f"{self.name}({', '.join(arguments)})", variables | options)


class Effect(NumPyCall):
    """A call that does more than give a result, so it is never dropped, merged or done ahead of time."""


class Draw(Effect):
    """Random numbers, drawn afresh each time that the program runs."""


@functools.cache
def numpy_call(function: Callable[..., Any]) -> NumPyCall:
    return NumPyCall(function, function.__name__)


@functools.cache
def draw(method: str) -> Draw:
    return Draw(lambda *inputs, **options: getattr(generator(), method)(*inputs, **options), f"rng.{method}")


def is_traceable(function: Callable[..., Any]) -> bool:
    is_numpys = getattr(np, function.__name__, None) is function
    return function in FIXED_SIZE or (is_numpys and isinstance(function, np.ufunc) and function.nout == 1)
