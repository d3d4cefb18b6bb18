"""Passes that only take steps away."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from tinygrad_edu.autograd.ops import arithmetic, shapes, traits
from tinygrad_edu.compiler.memory_ops import views
from tinygrad_edu.compiler.numpy_calls import Effect, numpy_call
from tinygrad_edu.compiler.program import Program, Step, Value, filled_in
from tinygrad_edu.support import nested

READ_ONLY_A_SHAPE = {numpy_call(np.zeros_like), numpy_call(np.ones_like)}


def drop_dead_steps(program: Program) -> Program:
    """Nobody uses the result."""
    return program.without_dead_steps()


def drop_copies(program: Program) -> Program:
    """Tensors copy their arrays, in case one is changed. In a program, only the inputs ever are."""
    owners, inputs, producers = views(program), set(program.inputs), dict[Value, Step]()

    def original(step: Step) -> Value | None:
        producers[step.result] = step
        if step.only_copies() or _adds_zero(step, program):
            source: Value = step.inputs[0]
            return None if step.result not in owners and owners.get(source, source) in inputs else source
        before = producers.get(step.inputs[0]) if step.op is shapes.reshape else None
        if before and before.op is shapes.reshape and before.inputs[0].shape == step.result.shape:
            return before.reads()[0]  # it was reshaped there and back again
        return None

    return _without(program, original)


def _adds_zero(step: Step, program: Program) -> bool:
    """As a model with no penalty does to its loss."""
    if step.op is not arithmetic.add or not all(isinstance(x, Value) for x in step.inputs):
        return False
    a, b = step.inputs
    is_alike = (a.shape, a.dtype) == (step.result.shape, step.result.dtype)
    return is_alike and b in program.constants and not program.constants[b].any()


def fold_constants(program: Program) -> Program:
    """What comes of constants alone is the same at every step, so it is worked out now."""
    constants, steps = dict(program.constants), []
    for step in program.steps:
        if step.op in READ_ONLY_A_SHAPE:
            result = step.op.forward(np.empty(step.result.shape, step.result.dtype))
        elif _is_pure(step) and all(value in constants for value in step.reads()):
            with np.errstate(all="ignore"):  # as in any step of fit
                result = step.op._run(*filled_in((step.inputs, step.options), constants, None))
        else:
            steps.append(step)
            continue
        constants[step.result] = np.array(result, order="C")
    return replace(program, steps=steps, constants=constants)


def share_repeats(program: Program) -> Program:
    """The same op on the same values gives the same result. A rule often repeats its function's work."""
    seen: dict[Any, Value] = {}

    def earlier(step: Step) -> Value | None:
        first = seen.setdefault(_meaning(step), step.result) if _is_pure(step) else step.result
        return None if first is step.result else first

    return _without(program, earlier)


def _is_pure(step: Step) -> bool:
    """Whether its result depends on nothing but its inputs. Of the user's own op, we cannot know."""
    return traits.is_built_in(step.op) and not isinstance(step.op, Effect)


def _meaning(step: Step) -> Any:
    if step.op is shapes.reshape:  # however the shape was spelt
        return step.op, step.inputs, step.result.shape
    arguments = nested.mapped(lambda x: id(x) if isinstance(x, Value) else [x], (step.inputs, step.options))
    return step.op, repr(arguments)


def _without(program: Program, stand_in_for: Callable[[Step], Value | None]) -> Program:
    """Leave out each step for whose result there is a stand-in, and let the later steps read that."""
    instead: dict[Value, Value] = {}
    steps = []
    for step in program.steps:
        step = step.reading(instead)
        if stand_in := stand_in_for(step):
            instead[step.result] = stand_in
        else:
            steps.append(step)
    return replace(program, steps=steps, outputs=[instead.get(y, y) for y in program.outputs])
