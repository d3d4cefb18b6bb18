"""Models and their training. One step is `Model.train_step`, and the loop round it is in `loop.py`."""

from tinygrad_edu.training.callbacks import (
    Callback,
    EarlyStopping,
    History,
    LearningRateScheduler,
    ModelCheckpoint,
)
from tinygrad_edu.training.model import Model
from tinygrad_edu.training.replay_report import Replay, without_passes
from tinygrad_edu.training.sequential import Sequential

__all__ = [
    "Callback",
    "EarlyStopping",
    "History",
    "LearningRateScheduler",
    "Model",
    "ModelCheckpoint",
    "Replay",
    "Sequential",
    "without_passes",
]
