"""Deciding, all through one `fit`, whether the next steps are replayed or are taken plainly."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from tinygrad_edu.compiler.program import CompileError
from tinygrad_edu.nn.convolutional import Conv
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.devices import is_on_gpu
from tinygrad_edu.support.errors import MistakeWarning
from tinygrad_edu.support.printing import printable
from tinygrad_edu.training.callbacks import Callback, watch_each_step
from tinygrad_edu.training.examples import Batch
from tinygrad_edu.training.own_step import has_own_step
from tinygrad_edu.training.replay.compiled import CompiledStep, ReplayFailed
from tinygrad_edu.training.replay.inventory import Inventory
from tinygrad_edu.training.replay.tracing import trace_step
from tinygrad_edu.training.replay_report import Replay
from tinygrad_edu.training.scoreboard import Scoreboard

# How many steps it takes to win back the time spent on compiling. These are counts and not timings, so that
# a seeded run makes the same choices, and rounds in the same way, every time.
WORTHWHILE, WORTHWHILE_WITH_CONVOLUTIONS = 40, 3
LARGE_BATCH = 2**15  # values


class PlainSteps(NamedTuple):
    """So many steps are to be taken plainly, and why."""

    steps: float
    why: str | Callable[[], str]


FIRST_STEP = PlainSteps(1, "a train_step of your own takes its first step plainly, as it may create weights")
LAST_BATCH = PlainSteps(1, "the last batch of each epoch is smaller, and would need code of its own")


class Replayer:
    def __init__(
        self,
        model: Any,
        examples: Batch,
        batch_size: int,
        epochs: int,
        callbacks: Sequence[Callback],
    ) -> None:
        self.model, self.examples, self.callbacks = model, examples, callbacks
        self.batch_size, self.epochs = min(batch_size, len(examples.X)), epochs
        self.report = Replay()
        self._plain = FIRST_STEP if has_own_step(model) else PlainSteps(0, "")
        self._compiled: dict[int, CompiledStep] = {}  # by the size of the batch
        self._inventory: Inventory | None = None  # of the model, as it was when they were compiled
        self._replayed_before, self._patience, self._has_failed = 0, 1, False

    def take_steps(self, rows: Array, epoch: int, scores: Scoreboard) -> int:
        """Replay some steps on the epoch's remaining rows, and say how many. At 0, take one plainly."""
        outcome = self._plain if self._plain.steps else self._replay(rows, epoch, scores)
        if isinstance(outcome, PlainSteps):
            self._plain, self.report._why = PlainSteps(outcome.steps - 1, outcome.why), outcome.why
            self.report.steps += 1
            return 0
        self.report.steps += outcome
        self.report.replayed += outcome
        return outcome

    def _replay(self, rows: Array, epoch: int, scores: Scoreboard) -> int | PlainSteps:
        size = min(self.batch_size, len(rows))
        batches = rows[: len(rows) // size * size].reshape(-1, size)
        step = self._compiled.get(size)
        is_current = self._inventory is None or self._inventory.is_unchanged()
        is_current = is_current and (step is None or step.load())  # which copies the weights in
        if not is_current and (plain := self._start_afresh()):
            return plain
        if size not in self._compiled and (
            plain := self._obstacle(batches, epoch) or self._compile(batches[0])
        ):
            return plain
        try:
            return self._compiled[size].replay(batches[:1] if self._is_watched() else batches, scores)
        except ReplayFailed as failure:
            why = f"a replayed step failed with {failure.__cause__!r:.200}, and was taken again"
            return PlainSteps(failure.steps, why)

    def _is_watched(self) -> bool:
        """Whether anybody needs the model after each and every step."""
        return self.model.stop_training or watch_each_step(self.callbacks)

    def _start_afresh(self) -> PlainSteps | None:
        """A callback has changed the model. If that keeps happening, we wait longer each time."""
        used, self._replayed_before = self.report.replayed - self._replayed_before, self.report.replayed
        self._compiled, self._inventory = {}, None
        self._patience = 1 if used >= self._worthwhile() else 4 * self._patience
        why = "a callback kept changing the model, and each change needs new code"
        return PlainSteps(self._patience, why) if self._patience > 4 else None

    def _obstacle(self, batches: Array, epoch: int) -> PlainSteps | None:
        if not self.model.jit_compile:
            return PlainSteps(math.inf, "the model was compiled with jit_compile=False")
        steps, size = batches.shape
        is_last_batch = size < self.batch_size
        steps += (self.epochs - epoch - 1) * (1 if is_last_batch else len(self.examples.X) // size)
        if self.model.jit_compile is not True and steps < self._worthwhile():
            # Looking through the model would slow a short fit down, so that waits until somebody asks.
            return (
                LAST_BATCH
                if is_last_batch
                else PlainSteps(math.inf, partial(_why_a_short_fit_is_plain, self.model))
            )
        why = _obstacle_in(self.model)
        return PlainSteps(math.inf, why) if why else None

    def _worthwhile(self) -> int:
        is_large = self.batch_size * self.examples.X[0].size >= LARGE_BATCH
        if is_large and any(isinstance(layer, Conv) for layer in self.model.named_layers().values()):
            return WORTHWHILE_WITH_CONVOLUTIONS
        return WORTHWHILE

    def _compile(self, rows: Array) -> PlainSteps | None:
        start, inventory = time.perf_counter(), self._inventory or Inventory(self.model)
        try:
            step = CompiledStep(trace_step(self.model, self.examples, rows, inventory))
        except MistakeWarning:  # the user has asked for these to be errors
            raise
        except Exception as error:
            return self._after_failing(error)
        step.load()
        self._compiled[len(rows)], self._inventory = step, inventory
        if len(rows) == self.batch_size or not self.report.source:
            self.report.source = printable(step.source)
        self.report.compile_seconds += time.perf_counter() - start
        return None

    def _after_failing(self, error: Exception) -> PlainSteps:
        is_ours = isinstance(error, CompileError)
        why = str(error) if is_ours else f"while it was traced, it raised {error!r:.200}"
        if self.model.jit_compile is not True:
            return PlainSteps(math.inf, f"the step cannot be replayed: {why}")
        if is_ours or (self._has_failed and not isinstance(error, FloatingPointError)):
            raise CompileError(
                f"jit_compile=True asks for the step to be replayed, and it cannot be: {why}. Or compile "
                'with jit_compile="auto", which takes plain steps where it has to.'
            ) from (None if is_ours else error)
        self._has_failed = True  # most likely the step itself is at fault, and a plain one will say how
        return PlainSteps(1, why)


def _obstacle_in(model: Any) -> str | None:
    inventory = Inventory(model)
    if any(is_on_gpu(tensor._data) for tensor in inventory.tensors):
        return "the model is on a GPU, and a replay is NumPy code"
    if any(tensor.dtype.itemsize < 4 for tensor in inventory.tensors):
        return "the model has float16 weights, which each update must convert"
    if inventory.own_code and model.jit_compile is not True:
        return (
            f"{inventory.own_code} is your own code, which a replay would not run again. If it does the same "
            "at every step (it does not count its calls, print, or draw random numbers of its own), say so "
            "with compile(..., jit_compile=True)"
        )
    return None


def _why_a_short_fit_is_plain(model: Any) -> str:
    too_few = "there were too few steps to win back the time that compiling takes (jit_compile=True insists)"
    return _obstacle_in(model) or too_few
