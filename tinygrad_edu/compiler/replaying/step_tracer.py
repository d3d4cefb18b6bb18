"""Tracing a step that will be replayed. It may check values and change arrays, as well as compute."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import scope
from tinygrad_edu.autograd.op import Op, Options, Recorder
from tinygrad_edu.autograd.ops import traits
from tinygrad_edu.autograd.ops.convolution import conv
from tinygrad_edu.autograd.ops.pooling import max_pool
from tinygrad_edu.compiler.differentiation import Rule
from tinygrad_edu.compiler.kernels.sequences import KERNELS
from tinygrad_edu.compiler.memory_ops import IN_PLACE, Check, views
from tinygrad_edu.compiler.passes.fusion import FUSED_RULES
from tinygrad_edu.compiler.program import CompileError, Program, Step, Value
from tinygrad_edu.compiler.traced import Traced
from tinygrad_edu.compiler.tracing import Tracer
from tinygrad_edu.support import nested
from tinygrad_edu.support.arrays import Array

NOTHING = np.zeros(0)  # what an action gives


class Stored(Traced):
    """An input that may be changed in place, as in `w.data -= step`, even though views of it were taken."""

    def __init__(self, example: Array, value: Value, tracer: Any, on_write: Callable[[], None]) -> None:
        super().__init__(example, value, tracer)
        self._on_write = on_write

    def _take_over(self, new: Array) -> Traced:
        self._shares_memory = False  # check_no_old_values_are_read sees to the views
        super()._take_over(new)
        self._on_write()
        return self


class StepTracer(Tracer):
    def __init__(self) -> None:
        super().__init__()
        self._scopes: dict[Value, Any] = {}
        self._going_back_through: list[Any] = []  # a layer's call, from a rule until the next forward step

    def record(self, op: Op, inputs: Sequence[Any], options: Options) -> Array:
        result = super().record(op, inputs, options)
        if isinstance(result, Traced):
            step = self.steps[-1]
            if step.scope is not None:
                self._going_back_through = []
            elif self._going_back_through:
                (step.scope,), step.is_backward = self._going_back_through, True
            self._scopes[step.result] = step.scope
        return result

    def record_rule(self, op: Op, position: int, arguments: Sequence[Any], options: Options) -> Array:
        """A rule that a pass will look for stays one step. Any other is watched as it runs."""
        (g, y, *inputs), rule = arguments, op.rules[position]
        if not isinstance(y, Traced) or any(isinstance(each, Recorder) for each in arguments):
            return rule(*arguments, **options)
        self._going_back_through = [self._scopes.get(y.symbol)]
        if rule in KERNELS or rule in FUSED_RULES:
            share = self.record(Rule(op, position), (g, y, tuple(inputs), options), {})
        else:
            share = rule(*arguments, **options)
        if isinstance(share, Traced) and share is not g and isinstance(x := inputs[position], Traced):
            share.symbol.gradient_of = x.symbol
        return share

    def example(self, op: Op, inputs: Sequence[Any], options: Options) -> Array:
        """An example need only be plausible, so the costly ones are not worked out in full."""
        if isinstance(op, Rule):
            x = inputs[2][op.position]
            return np.broadcast_to(x.dtype.type(0.01), x.shape)
        if op in (conv, max_pool):
            first = op._run((inputs[0][:1], *inputs[1:]), options)
            return np.broadcast_to(first, (len(inputs[0]), *first.shape[1:]))
        return super().example(op, inputs, options)

    def note_check(self, check: Callable[..., Any], value: Traced, settings: Sequence[Any]) -> None:
        self.note(Check(check, "check_" + check.__name__.strip("_").removeprefix("check_")), value, *settings)

    def note(self, op: Op, *inputs: Any, like: Array = NOTHING) -> Value:
        """Add a step without running it, as it would change something."""
        result = Value(like.shape, like.dtype)
        self.steps.append(Step(op, tuple(map(self.value_of, inputs)), {}, result, scope.get()))
        return result


def without_checks_of(program: Program, sound: Sequence[Value]) -> Program:
    """Leave out the checks of values that are known to be sound, in any shape or dtype."""
    known, steps = set(sound), []
    for step in program.steps:
        if step.op in traits.RECASTING and step.inputs[0] in known:
            known.add(step.result)
        if not (isinstance(step.op, Check) and step.inputs[0] in known):
            steps.append(step)
    return replace(program, steps=steps)


def check_no_old_values_are_read(program: Program) -> None:
    """Once a weight has been changed in place, what it held before is gone."""
    owners, gone = views(program), set[Value]()
    looking_at: dict[Value, list[Value]] = {x: [x] for x in program.inputs}
    for step in program.steps:
        if step.op in IN_PLACE:
            target, *read = step.reads()
            _refuse_any(gone, read)
            gone.update(looking_at[target])
        else:
            _refuse_any(gone, step.reads())
        if (owner := owners.get(step.result)) in looking_at:
            looking_at[owner].append(step.result)
    _refuse_any(gone, program.outputs)


def _refuse_any(gone: set[Value], read: Sequence[Value]) -> None:
    if not gone.isdisjoint(read):
        raise CompileError(
            "a slice, transpose or reshaped form of a weight is taken before the weight is updated, and is "
            "used afterwards. Take it from weight.detach(), which is a copy"
        )


def do_the_same(first: Program, second: Program) -> bool:
    return _spelt_out(first) == _spelt_out(second)


def _spelt_out(program: Program) -> list[Any]:
    """The steps that matter, with each value known by its place, and each constant by its numbers."""
    steps = program.without_dead_steps().steps
    places = {value: i for i, value in enumerate([*program.inputs, *(step.result for step in steps)])}

    def spelt(part: Any) -> Any:
        if not isinstance(part, Value):
            return repr(part)
        if part in program.constants:
            return part.shape, program.constants[part].tobytes()
        return places.get(part, part)

    calls = [(step.op.name, step.inputs, step.options) for step in steps]
    return [nested.mapped(spelt, each) for each in (calls, program.outputs)]
