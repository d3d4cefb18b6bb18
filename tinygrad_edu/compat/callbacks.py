"""Keras's callbacks: ours, and a checkpoint with more options."""

from pathlib import Path
from typing import Any

from tinygrad_edu import training
from tinygrad_edu.support.errors import whole_number
from tinygrad_edu.support.files import PathLike
from tinygrad_edu.support.printing import printable
from tinygrad_edu.training.callbacks import Logs
from tinygrad_edu.training.weights_file import save_weights


class ModelCheckpoint(training.ModelCheckpoint):
    """`save_freq` is `"epoch"`, or a number of batches."""

    def __init__(
        self,
        filepath: PathLike,
        monitor: str = "val_loss",
        verbose: int = 0,
        *,
        save_best_only: bool = False,
        save_weights_only: bool = False,
        mode: str = "auto",
        save_freq: int | str = "epoch",
    ) -> None:
        super().__init__(filepath, monitor, save_best_only=save_best_only, mode=mode)
        self.verbose, self.save_weights_only, self._batches = verbose, save_weights_only, 0
        self.save_freq = save_freq if save_freq == "epoch" else whole_number("save_freq", save_freq)
        if save_freq != "epoch":  # only then, as listening to each batch slows training down
            vars(self)["on_train_batch_end"] = self._count_batch

    def on_epoch_begin(self, epoch: int, logs: Logs) -> None:
        self._epoch = epoch

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        if self.save_freq == "epoch":
            super().on_epoch_end(epoch, logs)

    def _count_batch(self, batch: int, logs: Logs) -> None:
        self._batches += 1
        if self._batches % int(self.save_freq) == 0:
            super().on_epoch_end(self._epoch, logs)

    def _save(self, path: str, epoch: int) -> None:
        Path(path).expanduser().parent.mkdir(parents=True, exist_ok=True)
        if self.save_weights_only:
            save_weights(self.model, path)
        else:
            self.model.save(path)
        if self.verbose:
            print(printable(f"Epoch {epoch + 1}: saving model to {path}"))


_OURS = training.Callback, training.History, training.EarlyStopping, training.LearningRateScheduler
BY_NAME: dict[str, Any] = {kind.__name__: kind for kind in (*_OURS, ModelCheckpoint)}
