"""Adding the backward pass to a program.

It is the walk of `autograd/backward.py`, but in place of running each rule, it adds a step that will.
"""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tinygrad_edu.autograd import texts
from tinygrad_edu.autograd.backward import stretched_axes
from tinygrad_edu.autograd.op import Op, Options
from tinygrad_edu.autograd.ops import arithmetic, reductions, traits
from tinygrad_edu.compiler.numpy_calls import WrittenOp, numpy_call
from tinygrad_edu.compiler.program import CompileError, Program, Step, Value
from tinygrad_edu.compiler.writing.extra_helpers import unbroadcast
from tinygrad_edu.support.arrays import Array


def with_gradients(program: Program, wanted: Sequence[Value]) -> Program:
    """The program with more outputs: the gradient of its output's sum by each of the wanted inputs."""
    (output,), steps, rule_of = program.outputs, list(program.steps), functools.cache(Rule)

    def add(op: Op, inputs: tuple[Any, ...], like: Value, scope: Any = None, **options: Any) -> Value:
        steps.append(Step(op, inputs, options, Value(like.shape, like.dtype), scope, is_backward=True))
        return steps[-1].result

    def summed_to_fit(share: Value, x: Value, scope: Any) -> Value:
        """Sum over the axes that broadcasting added in front, and then over those that it stretched."""
        if added := len(share.shape) - len(x.shape):
            axis = None if not x.shape else 0 if added == 1 else tuple(range(added))
            like = replace(x, shape=share.shape[added:])
            share = add(reductions.sum, (share,), like, scope, axis=axis, keepdims=False)
        if axes := stretched_axes(x.shape, share.shape):
            share = add(reductions.sum, (share,), x, scope, axis=axes if axes[1:] else axes[0], keepdims=True)
        return share

    gradients = {
        output: add(numpy_call(np.ones_like), (output,), output) if output.shape else add(one, (), output)
    }
    gradients[output].gradient_of = output
    for step in reversed(program.steps):
        if not step.result.needs_grad or step.result not in gradients:
            continue
        for position, x in enumerate(step.inputs):
            if isinstance(x, Value) and x.needs_grad:
                like = step.result if step.op in traits.BROADCASTING else x
                inputs = gradients[step.result], step.result, step.inputs, step.options
                share = summed_to_fit(
                    add(rule_of(step.op, position), inputs, like, step.scope), x, step.scope
                )
                # A value that is used twice affects the result twice, so its shares add up.
                gradients[x] = (
                    add(arithmetic.add, (gradients[x], share), x, step.scope) if x in gradients else share
                )
                gradients[x].gradient_of = x
    for x in wanted:
        if x not in gradients:
            gradients[x] = add(numpy_call(np.zeros_like), (x,), x)
            gradients[x].gradient_of = x
    return replace(program, steps=steps, outputs=[output, *(gradients[x] for x in wanted)])


@Op.define("1.0")
def one() -> Array:
    return np.ones(())


class Rule(WrittenOp):
    """One backward rule of an op, as an op in its own right."""

    def __init__(self, op: Op, position: int) -> None:
        super().__init__(self._share)
        self.op, self.position, self.name = op, position, op.name

    def _share(self, g: Array, y: Array, inputs: Sequence[Array], options: Options) -> Array:
        share = self.op._gradient(self.position, g, y, inputs, options)
        return share if self.op in traits.BROADCASTING else unbroadcast(share, inputs[self.position].shape)

    def text(self, inputs: Sequence[Any], options: Options) -> texts.Text:
        g, y, inputs, options = inputs
        found = texts.rule(self.op, self.position, inputs, options, y.shape)
        name = self.op.input_names[min(self.position, len(self.op.input_names) - 1)]
        if found is None:
            raise CompileError(
                f"the op {self.name} has no text for the rule of its input {name!r}. Give the formula as the "
                f'second argument, as in @{self.name}.rule({name!r}, "g * 2 * {name}")'
            )
        expression, variables = found
        if (
            not traits.is_built_in(self.op) and inputs[self.position].shape != y.shape
        ):  # it may ignore broadcasting
            expression = f"unbroadcast(({expression.strip()}), {name}.shape)"
        return texts.Text(expression, {"g": g, "y": y} | variables)


def name_of(op: Op) -> str:
    return f"{op.name}_grad" if isinstance(op, Rule) else op.name
