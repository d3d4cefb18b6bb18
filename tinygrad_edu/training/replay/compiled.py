"""A compiled step, and how it is replayed: on copies of the weights, for a stretch of steps at a time.

The model sees the result only if the whole stretch went well. So after an overflow or Ctrl-C it is whole.
"""

import math
import re
import time
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import clock
from tinygrad_edu.autograd.tensor import SPENT
from tinygrad_edu.compiler.kernels.shards import threads_for
from tinygrad_edu.compiler.memory_ops import overwrite
from tinygrad_edu.compiler.passes import is_on, optimized
from tinygrad_edu.compiler.passes.buffers import reuse_buffers
from tinygrad_edu.compiler.program import Step
from tinygrad_edu.compiler.replaying.code import ReplayWriter
from tinygrad_edu.support.arrays import Array, all_finite
from tinygrad_edu.support.random import generator
from tinygrad_edu.training.replay.traced_step import LayerNames, TracedStep
from tinygrad_edu.training.scoreboard import Scoreboard

STRETCH = 0.1  # seconds. Where the stretches end makes no difference to the result.


class ReplayFailed(Exception):
    """Something went wrong in the first `steps` of a stretch. The plain step will say what, and where."""

    def __init__(self, steps: int) -> None:
        self.steps = steps


class CompiledStep:
    def __init__(self, traced: TracedStep) -> None:
        program = optimized(traced.program)
        writer = ReplayWriter(
            program, traced.arrays, reuse_buffers(program) if is_on("reuse_buffers") else {}
        )
        self.source, self._step, outputs = writer.compiled(lambda step: _heading(step, traced.names))
        self._figures = dict(zip(traced.figures, outputs, strict=False))
        self._heads, self._for_metrics = traced.heads, outputs[len(traced.figures) :]
        self._updates = traced.updates
        self._copies, self._written, self._gradients = traced.copies, traced.written, traced.gradients
        self._threads = threads_for(program)

    def load(self) -> bool:
        """Copy in the weights and the optimizer's state. False if this step no longer suits them."""
        for tensor, copy in self._copies.items():
            copy[...] = tensor._data
        return all(update.load() for update in self._updates)

    def replay(self, batches: Array, scores: Scoreboard) -> int:
        """Take a step for each row of `batches`, or as many as fit in a stretch, and say how many."""
        random_numbers = generator().bit_generator
        before = random_numbers.state
        reads = [y.item for y in self._figures.values()] + [y.copy for y in self._for_metrics]
        step, results, taken, end = self._step, list[Any](), 0, time.perf_counter() + STRETCH
        try:
            with np.errstate(all="ignore"), self._threads():
                for rows in batches:
                    taken += 1
                    step(rows)
                    for read in reads:
                        results.append(read())
                    if time.perf_counter() > end:
                        break
                columns = [results[i :: len(reads)] for i in range(len(reads))]
                self._check_finite(columns[: len(self._figures)])
        except Exception as error:
            random_numbers.state = before
            raise ReplayFailed(taken) from error
        try:
            self._save()
        except KeyboardInterrupt:  # half of it would not do
            self._save()
            raise
        for name, values in zip(self._figures, columns, strict=False):
            scores.add_figure(name, values, batches.shape[1])
        handed_over = [np.concatenate(each) for each in columns[len(self._figures) :]]
        for head, y, output in zip(self._heads, handed_over[::2], handed_over[1::2], strict=True):
            scores.add_output(head, y, output)
        return taken

    def _check_finite(self, figures: list[list[float]]) -> None:
        """Once is enough for the weights, as one that is infinite or NaN stays so."""
        if not (math.isfinite(sum(map(sum, figures))) and all(all_finite(each.w) for each in self._updates)):
            raise FloatingPointError("A figure or a weight is not finite.")

    def _save(self) -> None:
        for tensor in self._written:
            tensor._data[...] = self._copies[tensor]
            tensor._mark_written()
            tensor._grad = None
        for tensor, (gradient, is_spent) in self._gradients.items():
            tensor._grad, tensor._grad_time = gradient.copy(), SPENT if is_spent else clock()
        for update in self._updates:
            update.save()


def _heading(step: Step, names: LayerNames) -> str:
    """What to write above this step's line in the code."""
    if step.op is overwrite or step.op.name.endswith("_update"):
        return "the update"
    if step.scope is None and re.fullmatch(r"(X|y|weights)\d*(_as_given)?", step.result.name or ""):
        return "the batch"
    part = names.of(step.scope.layer) if step.scope else "the loss"
    return f"{part}, backward" if step.is_backward else part
