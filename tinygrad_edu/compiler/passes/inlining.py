"""Putting the steps of a quicker formula, from `kernels/`, in the place of an op or a rule."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import switched
from tinygrad_edu.autograd.op import Function, Op, Options, tracing
from tinygrad_edu.autograd.ops import shapes
from tinygrad_edu.compiler.differentiation import Rule, name_of
from tinygrad_edu.compiler.kernels.sequences import KERNELS
from tinygrad_edu.compiler.program import Program, Value, filled_in
from tinygrad_edu.compiler.traced import Traced
from tinygrad_edu.compiler.tracing import Tracer
from tinygrad_edu.support.arrays import Array


def inline_kernels(program: Program) -> Program:
    inliner, instead = Inliner(), dict[Value, Value]()
    for step in program.steps:
        step, start = step.reading(instead), len(inliner.steps)
        if _plain_form(step.op) not in KERNELS:
            inliner.steps.append(step)
            continue
        known = {x: Traced(np.zeros(x.shape, x.dtype), x, inliner) for x in step.reads()}
        with switched(tracing, inliner), np.errstate(all="ignore"):  # the examples are mere zeros
            result = inliner.record(step.op, *filled_in((step.inputs, step.options), known, None))
            result = result if result.dtype == step.result.dtype else result.astype(step.result.dtype)
        for new in inliner.steps[start:]:
            new.scope, new.is_backward = step.scope, step.is_backward
        if len(inliner.steps) > start and inliner.steps[-1].result is result.symbol:
            step.result.name = name_of(step.op)
            inliner.steps[-1].result = step.result
        else:
            instead[step.result] = result.symbol
    outputs = [instead.get(y, y) for y in program.outputs]
    constants = program.constants | inliner.constants
    return replace(program, steps=inliner.steps, outputs=outputs, constants=constants)


class Inliner(Tracer):
    """A kernel may use an op that has a kernel of its own."""

    def record(self, op: Op, inputs: Sequence[Any], options: Options) -> Array:
        if op is shapes.reshape and np.reshape(inputs[0]._example, options["shape"]).shape == inputs[0].shape:
            return inputs[0]
        result = NotImplemented
        if (kernel := KERNELS.get(_plain_form(op))) and isinstance(op, Rule):
            g, y, operands, settings = inputs
            result = kernel(g, y, *operands, **settings)
        elif kernel:
            result = kernel(*inputs, **options)
        return super().record(op, inputs, options) if result is NotImplemented else result


def _plain_form(op: Op) -> Function:
    return op.op.rules[op.position] if isinstance(op, Rule) else op.forward
