"""The training loop: for each epoch, for each batch, `model.train_step`. The rest reports on progress."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import in_fit, set_recording, switched
from tinygrad_edu.support.errors import warn
from tinygrad_edu.support.progress import Progress
from tinygrad_edu.training.callbacks import Callback, Logs, format_logs
from tinygrad_edu.training.checks import checked_penalty
from tinygrad_edu.training.examples import Batch, batches, outputs_in_batches
from tinygrad_edu.training.metrics import Scoreboard, this_epoch
from tinygrad_edu.training.preparation import has_own_step, step_of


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
    train_step, is_own = step_of(model), has_own_step(model)
    with Progress("epoch", epochs, verbose, math.ceil(len(training.X) / batch_size)) as progress:
        notify("on_train_begin", {})
        for epoch in range(epochs):
            notify("on_epoch_begin", epoch, {})
            scores = Scoreboard(model)
            for step, batch in enumerate(batches(training, batch_size, shuffle, model)):
                take_step(train_step, batch, scores, epoch, step)
                progress.step()
                notify("on_train_batch_end", step, scores.figures())
                if model.stop_training:
                    break
            logs = _epoch_logs(model, scores, validation)
            notify("on_epoch_end", epoch, logs)
            progress.finish_round(format_logs(logs) if verbose else "")
            if model.stop_training:
                break
        notify("on_train_end", logs)


def take_step(train_step: Any, batch: Batch, scores: Scoreboard, epoch: int, step: int) -> None:
    """The switches hold for the step alone, so that a callback runs as ordinary code."""
    try:
        # NumPy keeps quiet, because the step checks for overflow itself, and says more.
        with (
            set_recording(True),
            switched(in_fit, True),
            switched(this_epoch, scores),
            np.errstate(all="ignore"),
        ):
            figures = train_step(batch.as_data())
    except FloatingPointError as error:
        raise FloatingPointError(f"Training stopped at epoch {epoch + 1}, step {step + 1}. {error}") from None
    scores.add_figures(figures, len(batch.X))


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
            _, y, weights = examples.rows(rows)
            data_loss = model.loss(y, outputs, weights).item()
            scores.add_figures(
                {"loss": data_loss + checked_penalty(model.penalty()).item(), "data_loss": data_loss}, len(y)
            )
            scores.add_outputs(y, outputs)
    return scores.figures() | scores.metrics()
