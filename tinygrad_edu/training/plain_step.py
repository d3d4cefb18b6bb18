"""Taking one step of `fit` plainly: by calling the model's `train_step`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import in_fit, set_recording, switched
from tinygrad_edu.training.examples import Batch
from tinygrad_edu.training.scoreboard import Scoreboard, this_epoch


def take_step(train_step: Any, batch: Batch, scores: Scoreboard, epoch: int, step: int) -> None:
    try:
        with as_in_fit(scores):
            figures = train_step(batch.as_data())
    except FloatingPointError as error:
        raise FloatingPointError(f"Training stopped at epoch {epoch + 1}, step {step + 1}. {error}") from None
    scores.add_figures(figures, len(batch.X))


@contextmanager
def as_in_fit(scores: Scoreboard) -> Iterator[None]:
    """The switches hold for the step alone, so that a callback runs as ordinary code."""
    # NumPy keeps quiet, because the step checks for overflow itself, and says more.
    with set_recording(True), switched(in_fit, True), switched(this_epoch, scores), np.errstate(all="ignore"):
        yield
