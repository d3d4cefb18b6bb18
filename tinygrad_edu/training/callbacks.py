"""Callbacks: your own code, run at fixed moments during `fit`."""

import contextlib
import inspect
import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from tinygrad_edu.evaluation.directions import higher_is_better, is_probably_a_score
from tinygrad_edu.support.errors import look_up, number, suggestion, warn, whole_number
from tinygrad_edu.support.files import PathLike
from tinygrad_edu.support.printing import for_printing
from tinygrad_edu.support.random import undisturbed
from tinygrad_edu.training.guessing import Guess
from tinygrad_edu.training.replay_report import Replay

Logs: TypeAlias = dict[str, float]


class Callback:
    """Override any of the `on_...` methods. `self.model.stop_training = True` ends training."""

    model: Any

    def __init_subclass__(cls) -> None:
        hooks = [name for name in vars(Callback) if name.startswith("on_")]
        for name in vars(cls):
            if name.startswith("on_") and name not in hooks:
                raise TypeError(f"fit would never call {name}. {suggestion(name, hooks)}")

    def on_train_begin(self, logs: Logs) -> None:
        """Before the first epoch."""

    def on_epoch_begin(self, epoch: int, logs: Logs) -> None:
        """Before each epoch. Epochs count from 0."""

    def on_train_batch_end(self, batch: int, logs: Logs) -> None:
        """After each step, with the epoch's mean loss and its metrics so far."""

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        """After each epoch, with its losses and metrics."""

    def on_train_end(self, logs: Logs) -> None:
        """After the last epoch."""


def watch_each_step(callbacks: Sequence[Callback]) -> bool:
    hooks = (getattr(each.on_train_batch_end, "__func__", None) for each in callbacks)
    return any(hook is not Callback.on_train_batch_end for hook in hooks)


class History(Callback):
    """What `fit` returns. `history` maps each figure's name to its value in each epoch.

    `"loss"` includes the penalty and `"data_loss"` leaves it out. Validation figures begin `val_`.
    `replay` says whether the steps were replayed as compiled code, and if not, why not.
    """

    _guess: Guess | None = None

    def __init__(self) -> None:
        self.history: dict[str, list[float]] = {}
        self.epoch: list[int] = []
        self.replay = Replay()

    @property
    def guessing(self) -> dict[str, float]:
        """The loss and metrics of giving the best single answer for every example, without looking at X.

        A model has learnt something only if it beats these. They are measured on up to 2,000 of the training
        examples. There are none if you have overridden `train_step`, with over 1,000 classes, or if the
        loss is a function of yours that uses objects outside itself, or refuses the extra calls.
        """
        with contextlib.suppress(Exception), undisturbed(), warnings.catch_warnings(action="ignore"):
            return self._guess.figures() if self._guess else {}
        return {}

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        self.epoch.append(epoch)
        for name, value in logs.items():
            self.history.setdefault(name, []).append(value)

    @for_printing
    def __repr__(self) -> str:
        last = {name: values[-1] for name, values in self.history.items()}
        return f"History of {len(self.epoch)} epochs, ending with {format_logs(last)}"


def format_logs(logs: Logs) -> str:
    return ", ".join(f"{name} {value:.4g}" for name, value in logs.items() if "data_loss" not in name)


class Monitor(Callback):
    """A callback that watches one figure for improvement."""

    def __init__(self, monitor: str, mode: str, min_delta: float = 0) -> None:
        chosen = look_up("mode", mode, {"auto": None, "min": 1, "max": -1})
        self.sign = chosen or (-1 if is_probably_a_score(monitor) else 1)
        self._is_guessing = not chosen and higher_is_better(monitor) is None
        self.monitor, self.min_delta = monitor, number("min_delta", min_delta)
        self.best = self.sign * math.inf

    def improved(self, logs: Logs) -> bool:
        if self.monitor not in logs:
            raise ValueError(
                f"{type(self).__name__} watches {self.monitor!r}, which fit does not report. A val_ "
                f"figure needs validation_data or validation_split. {suggestion(self.monitor, logs)}"
            )
        compiled = getattr(getattr(self, "model", None), "metrics", {})
        if self._is_guessing and compiled.get(self.monitor.removeprefix("val_")) != "auc":  # ours is known
            self._is_guessing = False  # so as to say it once
            warn(
                f"{type(self).__name__} cannot tell whether {self.monitor!r} is better when it is higher or "
                f"when it is lower. It guesses {'higher' if self.sign < 0 else 'lower'}, and if that is "
                'wrong it will take the worst epoch for the best. Give it mode="max" or mode="min".'
            )
        better = self.sign * (self.best - logs[self.monitor]) > self.min_delta
        if better:
            self.best = logs[self.monitor]
        return better


def check_no_validation_is_watched(callbacks: Sequence[Callback]) -> None:
    for each in callbacks:
        if (
            isinstance(each, Monitor)
            and each.monitor.startswith("val_")
            and getattr(each, "save_best_only", True)
        ):
            each.improved({"loss": math.nan})  # which raises, and says what is missing


class EarlyStopping(Monitor):
    """Stop when `monitor` has not improved by more than `min_delta` for `patience` epochs.

    `mode` says which way is better: `"min"` for lower, and `"max"` for higher. `"auto"` knows that of losses,
    errors, accuracy, precision and recall. For any other figure, say which it is.
    """

    def __init__(
        self,
        monitor: str = "val_loss",
        min_delta: float = 0,
        patience: int = 0,
        *,
        mode: str = "auto",
        restore_best_weights: bool = False,
    ) -> None:
        super().__init__(monitor, mode, min_delta)
        self.patience = whole_number("patience", patience, minimum=0)
        self.restore_best_weights = restore_best_weights
        self.on_train_begin({})

    def on_train_begin(self, logs: Logs) -> None:
        self.best, self.best_epoch, self.stopped_epoch = self.sign * math.inf, 0, 0
        self.best_weights = None

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        if self.improved(logs):
            self.best_epoch = epoch
            if self.restore_best_weights:
                self.best_weights = self.model.get_weights()
        elif epoch - self.best_epoch >= self.patience:
            self.stopped_epoch, self.model.stop_training = epoch, True

    def on_train_end(self, logs: Logs) -> None:
        if self.best_weights is not None:
            self.model.set_weights(self.best_weights)


class ModelCheckpoint(Monitor):
    """Save the model after each epoch, or each best one. The path may hold `{epoch}` or `{loss:.2f}`."""

    def __init__(
        self,
        filepath: PathLike,
        monitor: str = "val_loss",
        *,
        save_best_only: bool = False,
        mode: str = "auto",
    ) -> None:
        super().__init__(monitor, mode)
        self.filepath, self.save_best_only = filepath, save_best_only

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        if not self.save_best_only or self.improved(logs):
            try:
                path = str(self.filepath).format(epoch=epoch + 1, **logs)
            except KeyError as error:
                hint = suggestion(error.args[0], ["epoch", *logs])
                raise ValueError(f"The checkpoint's path asks for {error}. {hint}") from None
            self._save(path, epoch)

    def _save(self, path: str, epoch: int) -> None:
        self.model.save(path)


class LearningRateScheduler(Callback):
    """Before each epoch, set the learning rate to `schedule(epoch, learning_rate)` or `schedule(epoch)`."""

    def __init__(self, schedule: Callable[..., float]) -> None:
        self.schedule = schedule

    def on_epoch_begin(self, epoch: int, logs: Logs) -> None:
        optimizer = self.model.optimizer
        wanted = len(inspect.signature(self.schedule).parameters)
        optimizer.learning_rate = self.schedule(*(epoch, optimizer.learning_rate)[:wanted])

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        logs["learning_rate"] = float(self.model.optimizer.learning_rate)
