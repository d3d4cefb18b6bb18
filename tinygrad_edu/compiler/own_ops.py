"""Before an op of the user's own is written from its texts, we run them, and see that they match its code."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from tinygrad_edu.autograd.ops import arithmetic, traits
from tinygrad_edu.compiler.differentiation import with_gradients
from tinygrad_edu.compiler.program import CompileError, Program, Size, Step, Value
from tinygrad_edu.compiler.writing.source import Writer
from tinygrad_edu.support.arrays import Array

BATCH = 3


def check_own_ops(program: Program) -> list[str]:
    """Refuse a text that is wrong. The result names the ops that took none of our trial inputs."""
    kinds = {
        (step.op, tuple((x.shape, x.needs_grad) for x in step.reads())): step
        for step in program.steps
        if not traits.is_built_in(step.op)
    }
    return list(dict.fromkeys(step.op.name for step in kinds.values() if not _compare(step)))


def _compare(step: Step) -> bool:
    batch, weights = Value((BATCH,), np.dtype(float)), replace(step.result, needs_grad=False)
    weighted = Step(
        arithmetic.multiply, (step.result, weights), {}, replace(step.result)
    )  # so that g is not 1
    inputs = list(dict.fromkeys(step.reads()))
    wanted = [x for x in inputs if x.needs_grad and step.result.needs_grad]
    trial = with_gradients(Program([batch, weights, *inputs], [step, weighted], [weighted.result]), wanted)
    namespace: dict[str, Any] = {}
    exec(Writer(trial).source(), namespace)

    rng, compared = np.random.default_rng(0), False
    for low, high in (-3, 3), (-3, -1), (-1, 0), (0, 1), (1, 9):
        arrays = [_example(rng, value, low, high) for value in trial.inputs]
        with warnings.catch_warnings(action="ignore"):
            try:
                expected = trial.run(*arrays)
            except Exception:  # the op may take only some inputs
                continue
            try:
                value, gradients = namespace["forward_and_backward"](*arrays)
                pairs = zip([value, *gradients.values()], expected, strict=True)
                wrong = [i for i, (a, b) in enumerate(pairs) if not _agree(a, b)]
                part = "a rule's text" if wrong and wrong[0] else "its formula"
                fault = f"{part} gives other numbers than its code" if wrong else ""
            except Exception as error:
                fault = f"they fail with {error!r:.80}"
        if fault:
            raise CompileError(
                f"the op {step.op.name} is written from its texts, and {fault}. Compare the texts that you "
                "gave to Op.define and .rule with the functions under them"
            )
        compared = True
    return compared


def _example(rng: Any, value: Value, low: float, high: float) -> Array:
    shape = [int(n.at(BATCH)) if isinstance(n, Size) else BATCH if n is None else n for n in value.shape]
    numbers = np.asarray(rng.uniform(low, high, shape))
    return numbers if value.dtype.kind == "f" else np.asarray(numbers > 0.5, value.dtype)


def _agree(a: Array, b: Array) -> bool:
    """Outside the op's domain, where its code gives no finite number, the text may give anything."""
    return np.shape(a) == np.shape(b) and bool(
        (np.isclose(a, b, rtol=1e-5, atol=1e-7) | ~np.isfinite(b)).all()
    )
