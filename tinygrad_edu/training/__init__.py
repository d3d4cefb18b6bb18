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
from tinygrad_edu.training.vitals import LayerVitals
from tinygrad_edu.training.watch import Snapshot, Watch

__all__ = [
    "Callback",
    "EarlyStopping",
    "History",
    "LayerVitals",
    "LearningRateScheduler",
    "Model",
    "ModelCheckpoint",
    "Replay",
    "Sequential",
    "Snapshot",
    "Watch",
    "without_passes",
]
