"""The training loop: for each epoch, for each batch, `model.train_step`. The rest reports on progress."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import set_recording
from tinygrad_edu.support import several
from tinygrad_edu.support.errors import warn
from tinygrad_edu.support.progress import Progress
from tinygrad_edu.support.random import generator
from tinygrad_edu.training.callbacks import Callback, Logs, format_logs, watch_each_step
from tinygrad_edu.training.checks import checked_penalty
from tinygrad_edu.training.examples import Batch, dtypes_for, outputs_in_batches
from tinygrad_edu.training.own_step import has_own_step, step_of
from tinygrad_edu.training.plain_step import take_step
from tinygrad_edu.training.replay.replayer import Replayer
from tinygrad_edu.training.scoreboard import Scoreboard, loss_figures


def train(
    model: Any,
    training: Batch,
    validation: Batch | None,
    epochs: int,
    batch_size: int,
    shuffle: bool,
    callbacks: Sequence[Callback],
    verbose: int | str,
) -> None:
    def notify(moment: str, *arguments: Any) -> None:
        with gradients_kept(model) if is_own else nullcontext():
            for callback in callbacks:
                getattr(callback, moment)(*arguments)

    logs: Logs = {}
    m, train_step, is_own = len(training.X), step_of(model), has_own_step(model)
    replayer = Replayer(model, training, batch_size, epochs, callbacks)
    model.history.replay = replayer.report
    with Progress("epoch", epochs, verbose, math.ceil(m / batch_size)) as progress:
        notify("on_train_begin", {})
        for epoch in range(epochs):
            notify("on_epoch_begin", epoch, {})
            scores, step, dtypes = Scoreboard(model), 0, dtypes_for(model, training.X)
            order = generator().permutation(m) if shuffle else np.arange(m)
            while len(rows := order[step * batch_size :]):
                replayed = replayer.take_steps(rows, epoch, scores)  # the same as the plain step, but quicker
                if not replayed:
                    batch = training.batch(rows[:batch_size], dtypes, model.device)
                    take_step(train_step, batch, scores, epoch, step)
                step += replayed or 1
                progress.step(replayed or 1)
                if watch_each_step(callbacks):
                    notify("on_train_batch_end", step - 1, scores.figures() | scores.metrics_so_far())
                if model.stop_training:
                    break
            logs = _epoch_logs(model, scores, validation)
            notify("on_epoch_end", epoch, logs)
            progress.finish_round(format_logs(logs) if verbose else "")
            if model.stop_training:
                break
        notify("on_train_end", logs)


@contextmanager
def gradients_kept(model: Any) -> Iterator[None]:
    """A callback may call `backward()` too, and its gradients must not leak into the next step."""
    before = {weight: (weight._grad, getattr(weight, "_grad_time", 0)) for weight in model.weights}
    yield
    for weight, state in before.items():
        weight._grad, weight._grad_time = state


def _epoch_logs(model: Any, scores: Scoreboard, validation: Batch | None) -> Logs:
    logs = scores.figures() | scores.metrics()
    if missing := [name for name in model.metrics if name not in logs]:
        warn(
            f"The model was compiled with the metrics {missing}, but its train_step does not report them. "
            'End it with: return {"loss": loss} | self.compute_metrics(X, y, outputs).'
        )
    if validation is not None:
        logs |= {f"val_{name}": value for name, value in score(model, validation).items()}
    return logs


def score(model: Any, examples: Batch, batch_size: int | None = None) -> Logs:
    """The losses and metrics of the model as it stands."""
    scores = Scoreboard(model)
    with set_recording(False):
        for rows, outputs in outputs_in_batches(model, examples.X, batch_size):
            batch = examples.rows(rows)
            _, y, weights = map(several.unwrapped, batch)
            data_loss = model.loss(y, outputs, weights)
            figures = loss_figures(data_loss, data_loss)
            figures["loss"] += checked_penalty(model.penalty()).item()
            scores.add_figures(figures, len(batch.X))
            scores.add_outputs(y, outputs)
    return scores.figures() | scores.metrics()
