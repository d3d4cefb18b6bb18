"""A Program: some inputs, some constants, and a list of steps that each apply one op to earlier values.

A graph remembers what was computed once. A program holds no results, so it can be run on other inputs.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tinygrad_edu.autograd.op import Op, Options
from tinygrad_edu.autograd.ops import traits
from tinygrad_edu.compiler.numpy_calls import Effect
from tinygrad_edu.support import nested
from tinygrad_edu.support.arrays import Array


class CompileError(ValueError):
    """Something that a program cannot hold, or that cannot be written out. The message is a clause."""


@dataclass(frozen=True)
class Size:
    """A number that follows the batch size `m`: `slope * m + offset`, or one divided by that."""

    slope: float
    offset: float
    inverted: bool = False

    def at(self, m: int) -> float:
        size = self.slope * m + self.offset
        return 1 / size if self.inverted else size

    def __repr__(self) -> str:
        if self.inverted and not self.offset:
            return f"{1 / self.slope:.15g} / m"
        size = f"{self.slope} * m".removeprefix("1 * ")
        size += f" {'+' if self.offset > 0 else '-'} {abs(self.offset)}" if self.offset else ""
        return f"1 / ({size})" if self.inverted else size


@dataclass(eq=False)
class Value:
    """An array that a program is given or computes. We know what it is like, but not what it holds."""

    shape: tuple[Any, ...]  # each size is a number, a Size, or None if it follows no simple rule
    dtype: np.dtype[Any]
    needs_grad: bool = False
    name: str | None = None
    gradient_of: "Value | None" = None


@dataclass(eq=False)
class Step:
    """`result = op(*inputs, **options)`. A Value or a Size may stand anywhere among those, as in an index."""

    op: Op
    inputs: tuple[Any, ...]
    options: Options
    result: Value
    scope: Any = None  # the call of a layer that it belongs to
    is_backward: bool = False

    def reads(self) -> list[Value]:
        return [each for each in parts((self.inputs, self.options)) if isinstance(each, Value)]

    def reading(self, instead: Mapping[Value, Any]) -> "Step":
        """The same step, with some of the values that it reads replaced."""
        if instead.keys().isdisjoint(self.reads()):
            return self

        def swap(part: Any) -> Any:
            return instead.get(part, part) if isinstance(part, Value) else part

        inputs, options = nested.mapped(swap, (self.inputs, self.options), nested.is_record)
        return Step(self.op, inputs, options, self.result, self.scope, self.is_backward)

    def only_copies(self) -> bool:
        source = self.inputs[0] if self.op in traits.RECASTING else None
        return isinstance(source, Value) and (source.shape, source.dtype) == (
            self.result.shape,
            self.result.dtype,
        )


@dataclass
class Program:
    """If any number in it follows the batch size, that is the length of the first input."""

    inputs: list[Value]
    steps: list[Step]
    outputs: list[Value]
    constants: dict[Value, Array] = field(default_factory=dict)

    def run(self, *arrays: Array) -> list[Array]:
        known = self.constants | dict(zip(self.inputs, arrays, strict=True))
        for step in self.steps:
            inputs, options = filled_in((step.inputs, step.options), known, arrays[0])
            known[step.result] = step.op._run(inputs, options)
        return [known[value] for value in self.outputs]

    def without_dead_steps(self) -> "Program":
        """Only the steps that some output depends on, and those with an effect, such as a random draw."""
        needed, kept = set(self.outputs), []
        for step in reversed(self.steps):
            if step.result in needed or isinstance(step.op, Effect):
                kept.append(step)
                needed.update(step.reads())
        return replace(self, steps=kept[::-1])


def filled_in(arguments: Any, known: Mapping[Value, Array], batch: Array) -> Any:
    def fill(part: Any) -> Any:
        if isinstance(part, Size):
            return part.at(len(batch))
        return known[part] if isinstance(part, Value) else part

    return nested.mapped(fill, arguments, nested.is_record)


def parts(arguments: Any) -> list[Any]:
    return nested.leaves(arguments, nested.is_record)
