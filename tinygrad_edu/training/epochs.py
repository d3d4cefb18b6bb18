"""What surrounds the training loop: epochs, validation, callbacks and the progress bar."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import lean, set_recording, switched
from tinygrad_edu.support.progress import Progress
from tinygrad_edu.training import sharding
from tinygrad_edu.training.callbacks import Callback, Logs, format_logs
from tinygrad_edu.training.examples import Batch, batches, outputs_in_batches
from tinygrad_edu.training.loop import train_epoch
from tinygrad_edu.training.metrics import Scoreboard


def run_epochs(
    model: Any,
    training: Batch,
    validation: Batch | None,
    epochs: range,
    batch_size: int,
    shuffle: bool,
    callbacks: Sequence[Callback],
    verbose: int | str,
) -> None:
    steps = math.ceil(len(training.X) / batch_size)
    hook = Callback.on_train_batch_end
    watchers = [each for each in callbacks if type(each).on_train_batch_end is not hook]
    dtype, step = model.input_dtype, 0
    logs: Logs = {}

    def notify(moment: str, *arguments: Any) -> None:
        for callback in callbacks:
            getattr(callback, moment)(*arguments)

    def after_step() -> bool:
        nonlocal step
        progress.step()
        for watcher in watchers:
            watcher.on_train_batch_end(step, scores.losses())
        step += 1
        return bool(model.stop_training)

    with (
        Progress("epoch", len(epochs), verbose, steps) as progress,
        sharding.pass_runner(model, model.loss, min(batch_size, len(training.X))) as run_pass,
        set_recording(True),
        switched(lean, True),  # so that frozen layers keep nothing
        np.errstate(all="ignore"),  # the loop checks for overflow itself, and says more
    ):
        notify("on_train_begin", {})
        for epoch in epochs:
            notify("on_epoch_begin", epoch, {})
            scores, step = Scoreboard(model.loss, model.metrics), 0
            dealt = batches(training, batch_size, shuffle, dtype, model.device)
            try:
                train_epoch(model, model.optimizer, dealt, run_pass, scores, after_step)
            except FloatingPointError as error:
                place = f"epoch {epoch + 1}, step {step + 1}"
                raise FloatingPointError(f"Training stopped at {place}. {error}") from None
            except KeyboardInterrupt as interrupt:
                interrupt.add_note("The model keeps what it has learnt; model.history has the record.")
                raise
            logs = scores.results()
            if validation is not None:
                logs |= {f"val_{name}": value for name, value in score(model, validation).items()}
            notify("on_epoch_end", epoch, logs)
            progress.finish_round(format_logs(logs) if verbose else "")
            if model.stop_training:
                break
        notify("on_train_end", logs)


def score(model: Any, examples: Batch, batch_size: int | None = None) -> Logs:
    """The losses and metrics of the model as it stands."""
    scores = Scoreboard(model.loss, model.metrics)
    with set_recording(False):
        penalty = model.penalty().item()
        for rows, outputs in outputs_in_batches(model, examples.X, batch_size):
            batch = examples.rows(rows).to(model.device)
            loss = model.loss.compute(batch.y, outputs, batch.weights)
            scores.add(batch.y, outputs.data, loss.item(), penalty)
    return scores.results()
