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
    """Code of your own that `fit` runs at fixed moments, such as the end of each epoch.

    Use one to record, print or change something while a model trains. Write a subclass with any of the five
    `on_...` methods, and pass an instance to `fit`, as in `callbacks=[MyCallback()]`. The methods that you
    leave out do nothing. Any other name that begins with `on_` is refused, since it would never be called.

    Each method is given `logs`, a dict of the figures so far, under the names that `History` explains. To end
    training, set `self.model.stop_training = True`. `EarlyStopping`, `ModelCheckpoint`,
    `LearningRateScheduler` and `Watch` are callbacks that are ready to use.

    Attributes:
        model: The model that is being trained. `fit` sets this before it calls any of the methods.

    Example:
        The losses are 4, 1.44 and 0.52, so training ends after three of the hundred epochs.

        >>> class GoodEnough(tg.training.Callback):
        ...     def on_epoch_end(self, epoch, logs):
        ...         if logs["loss"] < 1:
        ...             self.model.stop_training = True
        >>> model = tg.Sequential([nn.Dense(1, kernel_initializer="zeros")])
        >>> model.compile(nn.SGD(0.1), "mse")
        >>> model.fit([[1]], [2], epochs=100, callbacks=[GoodEnough()], verbose=0).epoch
        [0, 1, 2]
    """

    model: Any

    def __init_subclass__(cls) -> None:
        hooks = [name for name in vars(Callback) if name.startswith("on_")]
        for name in vars(cls):
            if name.startswith("on_") and name not in hooks:
                raise TypeError(f"fit would never call {name}. {suggestion(name, hooks)}")

    def on_train_begin(self, logs: Logs) -> None:
        """Called once by each `fit`, before the first epoch.

        It is the place to set up, or to clear, whatever your callback keeps.

        Args:
            logs: An empty dict, as nothing has been measured yet.

        Example:
            >>> class Announce(tg.training.Callback):
            ...     def on_train_begin(self, logs):
            ...         print("Training", self.model.count_params(), "parameters")
            >>> model = tg.Sequential([nn.Dense(1)])
            >>> model.compile("sgd", "mse")
            >>> history = model.fit([[1]], [2], epochs=3, callbacks=[Announce()], verbose=0)
            Training 2 parameters
        """

    def on_epoch_begin(self, epoch: int, logs: Logs) -> None:
        """Called before each epoch, which is one pass through the examples.

        It is the place to change a setting for the epoch to come.

        Args:
            epoch: The number of the epoch, counted from 0 in each `fit`.
            logs: An empty dict, as nothing has been measured in this epoch yet.

        Example:
            >>> class SlowDown(tg.training.Callback):
            ...     def on_epoch_begin(self, epoch, logs):
            ...         if epoch == 2:
            ...             self.model.optimizer.learning_rate = 0.01
            >>> model = tg.Sequential([nn.Dense(1)])
            >>> model.compile(nn.SGD(0.1), "mse")
            >>> history = model.fit([[1]], [2], epochs=3, callbacks=[SlowDown()], verbose=0)
            >>> model.optimizer.learning_rate
            0.01
        """

    def on_train_batch_end(self, batch: int, logs: Logs) -> None:
        """Called after each step, when the model has learnt from one more batch.

        There are many steps, so this method slows training more than the others do.

        Args:
            batch: The number of the batch, counted from 0 in each epoch.
            logs: The epoch's mean loss and its metrics so far, and not those of this batch alone.

        Example:
            The two batches have losses of 4 and 1.44, whose mean is 2.72.

            >>> class EachStep(tg.training.Callback):
            ...     def on_train_batch_end(self, batch, logs):
            ...         print(batch, round(logs["loss"], 2))
            >>> model = tg.Sequential([nn.Dense(1, kernel_initializer="zeros")])
            >>> model.compile(nn.SGD(0.1), "mse")
            >>> history = model.fit([[1], [1]], [2, 2], batch_size=1, callbacks=[EachStep()], verbose=0)
            0 4.0
            1 2.72
        """

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        """Called after each epoch, once any validation set has been scored.

        Args:
            epoch: The number of the epoch, counted from 0 in each `fit`.
            logs: The epoch's losses and metrics, such as `logs["loss"]` and `logs["val_loss"]`. A figure that
                you add to this dict goes into the history too.

        Example:
            >>> class RecordBias(tg.training.Callback):
            ...     def on_epoch_end(self, epoch, logs):
            ...         logs["bias"] = round(self.model.layers[0].bias.item(), 2)
            >>> model = tg.Sequential([nn.Dense(1, kernel_initializer="zeros")])
            >>> model.compile(nn.SGD(0.1), "mse")
            >>> model.fit([[1]], [2], epochs=2, callbacks=[RecordBias()], verbose=0).history["bias"]
            [0.4, 0.64]
        """

    def on_train_end(self, logs: Logs) -> None:
        """Called once by each `fit`, after the last epoch.

        It is also called if a callback has stopped the training early, but not after an error or an
        interruption.

        Args:
            logs: The losses and metrics of the last epoch.

        Example:
            >>> class Report(tg.training.Callback):
            ...     def on_train_end(self, logs):
            ...         print(f"Finished with a loss of {logs['loss']:.2f}")
            >>> model = tg.Sequential([nn.Dense(1, kernel_initializer="zeros")])
            >>> model.compile(nn.SGD(0.1), "mse")
            >>> history = model.fit([[1]], [2], epochs=3, callbacks=[Report()], verbose=0)
            Finished with a loss of 0.52
        """


def watch_each_step(callbacks: Sequence[Callback]) -> bool:
    hooks = (getattr(each.on_train_batch_end, "__func__", None) for each in callbacks)
    return any(hook is not Callback.on_train_batch_end for hook in hooks)


class History(Callback):
    """The record of one training: its loss and metrics in every epoch.

    `fit` returns one, and keeps it as `model.history`. Each call of `fit` starts a new one. Give it to
    `tg.plot` to see the curves. If the training loss goes on falling while the validation loss rises, the
    model is overfitting: it is memorizing its examples.

    A training figure is gathered over the epoch's batches, while the weights are still changing. A validation
    figure is measured at the end of the epoch, so early on it may be the better of the two.

    Attributes:
        history: A dict from each figure's name to a list of its value in each epoch. `"loss"` includes the
            penalty of any regularizers, and `"data_loss"` leaves it out. Each metric has its own name, such
            as `"accuracy"`. Validation figures begin with `val_`, as `"val_loss"` does.
        epoch: A list of the numbers of the epochs that were run, counted from 0.
        replay: A `Replay`, which says whether the steps were replayed as compiled code, for speed, and if
            not, why not.

    Example:
        >>> model = tg.Sequential([nn.Dense(1, kernel_initializer="zeros")])
        >>> model.compile(nn.SGD(0.1), "mse")
        >>> history = model.fit([[1]], [2], epochs=3, verbose=0)
        >>> history.epoch, [round(loss, 2) for loss in history.history["loss"]]
        ([0, 1, 2], [4.0, 1.44, 0.52])
    """

    _guess: Guess | None = None

    def __init__(self) -> None:
        self.history: dict[str, list[float]] = {}
        self.epoch: list[int] = []
        self.replay = Replay()

    @property
    def guessing(self) -> dict[str, float]:
        """A dict of the loss and metrics of giving the best single answer for every example, ignoring X.

        A model has learnt something only if it beats these. If 95 % of the examples are of one class, for
        instance, guessing is already 95 % accurate. They are measured on up to 2,000 of the training
        examples. The dict is empty if you have overridden `train_step`, with several outputs, with over 1,000
        classes, or if the loss is a function of yours that uses objects outside itself, or refuses the extra
        calls.

        Example:
            The best single answer for the targets 1 and 5 is their mean, 3, which is wrong by 2 for both.

            >>> model = tg.Sequential([nn.Dense(1)])
            >>> model.compile("sgd", "mse")
            >>> round(model.fit([[0], [1]], [1, 5], verbose=0).guessing["loss"], 2)
            4.0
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
        """Say whether the watched figure is the best so far, and if it is, remember it as `best`.

        The callback calls this itself after an epoch. You need it only in a subclass of your own.

        Args:
            logs: An epoch's figures by name, which must include the one that `monitor` names.

        Returns:
            True if the figure beats the best before it by more than `min_delta`, which is 0 for a checkpoint.

        Example:
            >>> stopper = tg.training.EarlyStopping("val_loss")
            >>> [stopper.improved({"val_loss": loss}) for loss in (0.9, 0.5, 0.6)]
            [True, True, False]
            >>> stopper.best
            0.5
        """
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
    """A callback that ends training once the model has stopped getting better.

    A network that trains for too long begins to memorize its examples, and does worse on new ones. This shows
    in the loss on the validation set, the examples that `fit` scores but does not train on: it falls, and
    then rises again. So in place of guessing the right number of epochs, ask `fit` for plenty, give it a
    validation set, and pass `callbacks=[tg.training.EarlyStopping(patience=10, restore_best_weights=True)]`.

    Args:
        monitor: The name of the figure to watch, which may be any in the history, such as `"loss"` or
            `"val_accuracy"`. Default: `"val_loss"`, the loss on the validation set, for which `fit` needs
            `validation_data` or `validation_split`.
        min_delta: An epoch counts as an improvement only if it beats the best so far by more than this.
            Default: `0`, so that any gain counts.
        patience: Training ends after this many epochs in a row without an improvement. The figure wobbles
            from one epoch to the next, so allow several. Default: `0`, which, like 1, stops at the first
            epoch that is no better.
        mode: Which way is better: `"min"` for lower, and `"max"` for higher. Default: `"auto"`, which knows
            that of losses, errors, accuracy, precision, recall and auc. For any other figure, say which.
        restore_best_weights: Whether to go back to the weights of the best epoch when training ends, early or
            not. Default: `False`, which keeps those of the last epoch.

    Attributes:
        best: The watched figure's value in the best epoch.
        best_epoch: The number of that epoch, counted from 0.
        stopped_epoch: The epoch after which it ended the training, or 0 if it did not.

    Example:
        Training pulls the prediction towards 2, through 0.8, 1.28 and 1.57, but the validation set wants 1.
        So the first epoch is the best, and after two worse ones the model goes back to it.

        >>> model = tg.Sequential([nn.Dense(1, kernel_initializer="zeros")])
        >>> model.compile(nn.SGD(0.1), "mse")
        >>> stop = tg.training.EarlyStopping(patience=2, restore_best_weights=True)
        >>> history = model.fit(
        ...     [[1]], [2], epochs=100, validation_data=([[1]], [1]), callbacks=[stop], verbose=0
        ... )
        >>> [round(loss, 2) for loss in history.history["val_loss"]]
        [0.04, 0.08, 0.32]
        >>> stop.best_epoch, round(model.predict([[1]]).item(), 2)
        (0, 0.8)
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
    """A callback that saves the model to a file after each epoch, or after each best one.

    Such a file is called a checkpoint. With one, a long training that is cut short is not lost, and you can
    go back to the best epoch if later ones were worse. Pass it to `fit`, as in
    `callbacks=[tg.training.ModelCheckpoint("best.safetensors", save_best_only=True)]`, and open the file with
    `tg.load`.

    Args:
        filepath: The name of the file to write. Each save replaces the one before, unless the name
            changes: `{epoch}` in it is filled in with the epoch's number, counted from 1, and the name of a
            figure, as in `{loss:.2f}`, with its value.
        monitor: The figure that decides which epoch is best, which may be any in the history. It matters only
            with `save_best_only`. Default: `"val_loss"`, the loss on the validation set that you give `fit`.
        save_best_only: Whether to save only when that figure is the best that this callback has seen, in this
            `fit` or an earlier one. Default: `False`, which saves after every epoch.
        mode: Which way is better: `"min"` for lower, and `"max"` for higher. Default: `"auto"`, which knows
            that of losses, errors, accuracy, precision, recall and auc. For any other figure, say which.

    Example:
        >>> import os, tempfile
        >>> model = tg.Sequential([nn.Dense(1, kernel_initializer="zeros")])
        >>> model.compile(nn.SGD(0.1), "mse")
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     saver = tg.training.ModelCheckpoint(folder + "/epoch{epoch}-{loss:.2f}.safetensors")
        ...     history = model.fit([[1]], [2], epochs=2, callbacks=[saver], verbose=0)
        ...     print(sorted(os.listdir(folder)))
        ['epoch1-4.00.safetensors', 'epoch2-1.44.safetensors']
    """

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
    """A callback that sets the learning rate before each epoch, by a rule that you give.

    The learning rate is the size of the optimizer's steps. Large steps make quick progress at first, but then
    keep jumping over the lowest point, so it often helps to shrink them as training goes on. Pass this to
    `fit`, as in `callbacks=[tg.training.LearningRateScheduler(schedule)]`. Each epoch's rate goes into the
    history as `"learning_rate"`, and the optimizer keeps the last one afterwards.

    Args:
        schedule: A function that returns the rate for an epoch. It may be `schedule(epoch)`, or
            `schedule(epoch, learning_rate)`, which is also given the present rate. Epochs count from 0 in
            each `fit`.

    Example:
        This rule halves the rate after every two epochs.

        >>> halving = tg.training.LearningRateScheduler(lambda epoch: 0.1 / 2 ** (epoch // 2))
        >>> model = tg.Sequential([nn.Dense(1)])
        >>> model.compile("sgd", "mse")
        >>> model.fit([[1]], [2], epochs=5, callbacks=[halving], verbose=0).history["learning_rate"]
        [0.1, 0.1, 0.05, 0.05, 0.025]
    """

    def __init__(self, schedule: Callable[..., float]) -> None:
        self.schedule = schedule

    def on_epoch_begin(self, epoch: int, logs: Logs) -> None:
        optimizer = self.model.optimizer
        wanted = len(inspect.signature(self.schedule).parameters)
        optimizer.learning_rate = self.schedule(*(epoch, optimizer.learning_rate)[:wanted])

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        logs["learning_rate"] = float(self.model.optimizer.learning_rate)
