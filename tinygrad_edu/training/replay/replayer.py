"""Deciding, all through one `fit`, whether the next steps are replayed or are taken plainly."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

from tinygrad_edu.compiler.program import CompileError
from tinygrad_edu.nn.convolutional import Conv
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.devices import is_on_gpu
from tinygrad_edu.training.callbacks import Callback
from tinygrad_edu.training.examples import Batch
from tinygrad_edu.training.metrics import Scoreboard
from tinygrad_edu.training.preparation import has_own_step
from tinygrad_edu.training.replay.compiled import CompiledStep, WentWrong
from tinygrad_edu.training.replay.inventory import Inventory
from tinygrad_edu.training.replay.report import Replay
from tinygrad_edu.training.replay.tracing import traced_step

# How many steps it takes to win back the time spent on compiling. These are counts and not timings, so that
# a seeded run makes the same choices, and rounds in the same way, every time.
WORTHWHILE, WORTHWHILE_WITH_CONVOLUTIONS = 40, 3
LARGE_BATCH = 2**15  # values


class Replayer:
    def __init__(
        self,
        model: Any,
        train_step: Callable[[Any], Any],
        examples: Batch,
        batch_size: int,
        epochs: int,
        callbacks: Sequence[Callback],
    ) -> None:
        self.model, self.train_step, self.examples, self.callbacks = model, train_step, examples, callbacks
        self.batch_size, self.epochs = batch_size, epochs
        self.report = Replay()
        self._compiled: dict[int, CompiledStep] = {}  # by the size of the batch
        self._inventory: Inventory | None = None
        self._replayed_before, self._patience = 0, 1
        self._plain_steps_due, self._why = 0, ""
        if has_own_step(model):
            self._pause(1, "a train_step of your own takes its first step plainly, as it may create weights")

    def take_steps(self, rows: Array, epoch: int, scores: Scoreboard) -> int:
        """Replay some steps on the epoch's remaining rows, and say how many. At 0, take one plainly."""
        size = min(self.batch_size, len(rows))
        batches = rows[: len(rows) // size * size].reshape(-1, size)
        taken = 0
        if not self._plain_steps_due and (step := self._step_for(batches, epoch)):
            try:
                taken = step.replay(batches[:1] if self._is_watched() else batches, scores)
            except WentWrong as failure:
                self._pause(
                    failure.steps, "a replayed step overflowed or failed a check, and was taken again"
                )
        if not taken:
            self._plain_steps_due = max(self._plain_steps_due - 1, 0)
            self.report.reason = self._why
        self.report.steps += taken or 1
        self.report.replayed += taken
        return taken

    def _is_watched(self) -> bool:
        """Whether anybody needs the model after each and every step."""
        hooks = (getattr(each.on_train_batch_end, "__func__", None) for each in self.callbacks)
        return self.model.stop_training or any(hook is not Callback.on_train_batch_end for hook in hooks)

    def _pause(self, steps: float, why: str) -> None:
        self._plain_steps_due, self._why = steps, why  # type: ignore[assignment]

    def _step_for(self, batches: Array, epoch: int) -> CompiledStep | None:
        """A compiled step that suits the model as it is now, with the weights loaded."""
        step = self._compiled.get(batches.shape[1])
        if self._inventory and self._inventory.is_unchanged() and (step is None or step.load()):
            return step or self._compile(batches, epoch)
        self._inventory = None
        if self._compiled and self._has_to_wait():
            return None
        return self._compile(batches, epoch)

    def _has_to_wait(self) -> bool:
        """A callback has outdated the compiled step. If that keeps happening, we wait longer each time."""
        used, self._replayed_before = self.report.replayed - self._replayed_before, self.report.replayed
        self._compiled, self._patience = {}, 1 if used >= self._worthwhile() else 4 * self._patience
        if self._patience > 4:
            self._pause(self._patience, "a callback kept changing the model, and each change needs new code")
        return self._patience > 4

    def _worthwhile(self) -> int:
        if self.batch_size * self.examples.X[0].size < LARGE_BATCH:
            return WORTHWHILE
        has_convolutions = any(isinstance(layer, Conv) for layer in self.model.named_layers().values())
        return WORTHWHILE_WITH_CONVOLUTIONS if has_convolutions else WORTHWHILE

    def _compile(self, batches: Array, epoch: int) -> CompiledStep | None:
        start, insists, size = time.perf_counter(), self.model.jit_compile is True, batches.shape[1]
        if self.model.jit_compile is False:
            return self._pause(math.inf, "the model was compiled with jit_compile=False")
        is_leftover = size < min(self.batch_size, len(self.examples.X))
        each_epoch = 1 if is_leftover else len(self.examples.X) // size
        is_worthwhile = insists or len(batches) + each_epoch * (self.epochs - epoch - 1) >= self._worthwhile()
        if is_leftover and not is_worthwhile and self._compiled:
            return self._pause(1, "the last batch of each epoch is smaller, and would need code of its own")
        self._inventory = inventory = self._inventory or Inventory(self.model)
        if obstacle := _obstacle(inventory, insists):
            return self._pause(math.inf, obstacle)
        if not is_worthwhile:
            why = "there were too few steps to win back the time spent on compiling. jit_compile=True insists"
            return self._pause(1 if is_leftover else math.inf, why)
        try:
            step = CompiledStep(
                traced_step(self.model, self.train_step, self.examples, batches[0], inventory)
            )
        except Exception as error:
            return self._failed(error, insists)
        self._compiled[size] = step
        self.report.source = self.report.source if is_leftover and self.report.source else step.source
        self.report.compile_seconds += time.perf_counter() - start
        step.load()
        return step

    def _failed(self, error: Exception, insists: bool) -> None:
        """Any error but the compiler's is most likely the step's own, which the plain step will raise."""
        is_ours = isinstance(error, CompileError)
        why = str(error) if is_ours else f"tracing it failed with {error!r:.200}"
        if insists and (is_ours or self._why.startswith("the step cannot")):
            raise CompileError(
                f"With jit_compile=True the step must be replayed, and it cannot be: {why}. Or compile with "
                'jit_compile="auto", which takes plain steps where it has to.'
            ) from None if is_ours else error
        self._pause(1 if insists else math.inf, f"the step cannot be replayed: {why}")


def _obstacle(inventory: Inventory, insists: bool) -> str | None:
    if any(is_on_gpu(tensor._data) for tensor in inventory.tensors):
        return "the model is on a GPU, and a replay is NumPy code"
    if any(tensor.dtype.itemsize < 4 for tensor in inventory.tensors):
        return "the model has float16 weights, which the optimizer must convert at each step"
    if inventory.own_code and not insists:
        return (
            f"{inventory.own_code} is your own code, which a replay would not run again. If it does the same "
            "at every step (it does not count its calls, print, or draw random numbers of its own), say so "
            "with compile(..., jit_compile=True)"
        )
    return None
