"""Watching training: a callback that keeps a series of snapshots, for `tg.plot` and `tg.viz.animate`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tinygrad_edu.evaluation import predictions
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import whole_number
from tinygrad_edu.support.printing import for_printing
from tinygrad_edu.training import loop
from tinygrad_edu.training.callbacks import Callback, Logs
from tinygrad_edu.training.twins import twin_of, without_a_trace
from tinygrad_edu.training.vitals import LayerVitals, measure_layers, spread_rows, table_of

GRID = 80  # points along each side of the plane
MOST_POINTS = 500  # examples that are scored, and drawn


@dataclass(frozen=True, eq=False)
class Snapshot:
    """What a `Watch` measured of a model at one moment of its training.

    You find these in `watch.snapshots`, in order of time. `tg.plot(watch)` and `tg.viz.animate(watch)` draw
    them for you, so you need them only to read the numbers, or to make a plot of your own.

    Attributes:
        epoch: How many epochs had been completed. At 0, training had not begun.
        loss: The loss on up to 500 of the training examples, without any penalty.
        layers: A list with a `LayerVitals` for each layer that has weights.
        boundary: For a classifier of two features, an 80 × 80 grid of the number of the class that it chooses
            at each point of the plane round the examples. The first feature grows from column to column, and
            the second from row to row. For any other model it is None.
        confidence: A grid of the probability that it gives that class at each point, or likewise None.

    Example:
        The model predicts 0 at first and 0.8 after one epoch, for a target of 2.

        >>> model, watch = tg.Sequential([nn.Dense(1, kernel_initializer="zeros")]), tg.training.Watch()
        >>> model.compile(nn.SGD(0.1), "mse")
        >>> history = model.fit([[1]], [2], callbacks=[watch], verbose=0)
        >>> [(snapshot.epoch, round(snapshot.loss, 2)) for snapshot in watch.snapshots]
        [(0, 4.0), (1, 1.44)]
    """

    epoch: int
    loss: float
    layers: list[LayerVitals]
    boundary: Array = None
    confidence: Array = None


class Watch(Callback):
    """A callback that records what happens inside a network as it trains, for you to plot or to play back.

    The loss says whether a network is learning, and a watch shows where: how large each layer's outputs,
    gradient and updates are, as `LayerVitals` explains. For a classifier of two features it also records the
    decision boundary, the line in the plane of those features where the model's answer changes.

    Give it to `fit`, as in `callbacks=[watch]`. Afterwards `tg.plot(watch)` draws each layer's figures
    against time, `tg.viz.animate(watch)` plays them, and `print(watch)` lists the latest. It measures a copy,
    so training goes exactly as it would have gone without it. If you give it to the same model's `fit` again,
    the record carries on. The model must have a loss, targets, and one output.

    Args:
        most_snapshots: The most moments to keep, which must be at least 3. To stay within it, a long training
            keeps every second epoch, then every fourth, and so on, and the last. Default: `60`.

    Attributes:
        snapshots: A list with one `Snapshot` from before training, and one from after each epoch that was
            kept.

    Example:
        >>> model, watch = tg.Sequential([nn.Dense(8, "relu"), nn.Dense(1)]), tg.training.Watch()
        >>> model.compile(nn.Adam(0.01), nn.BinaryCrossentropy(from_logits=True))
        >>> history = model.fit(*tg.data.make_blobs(classes=2), epochs=3, callbacks=[watch], verbose=0)
        >>> [snapshot.epoch for snapshot in watch.snapshots]
        [0, 1, 2, 3]
        >>> watch.snapshots[-1].boundary.shape
        (80, 80)
    """

    def __init__(self, most_snapshots: int = 60) -> None:
        self.most_snapshots = whole_number("most_snapshots", most_snapshots, minimum=3)
        self.snapshots: list[Snapshot] = []
        self._watched: Any = None

    def on_train_begin(self, logs: Logs) -> None:
        model, sample = self.model, self.model._attempt.sample
        if model.loss is None or sample.y is None:
            raise ValueError(
                "Watch follows the gradient of the model's loss, so compile the model with a loss, and give "
                "fit the targets y. To record what a train_step of your own does, write a Callback."
            )
        model._check_has_one_output("Watch")
        self._examples = sample.rows(spread_rows(sample, MOST_POINTS))
        self._batch_size = model._attempt.batch_size
        self._guessing = model.history.guessing.get("loss")
        if model is not self._watched:
            self._watched, self.snapshots, self._epochs, self._every = model, [], 0, 1
            self._feature_names, self._plane = model._input_names(), _plane(model, self._examples)
            self._record()

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        self._epochs += 1
        if self._epochs % self._every == 0:
            self._make_room()
        if self._epochs % self._every == 0:  # still, if the snapshots have just been thinned
            self._record()

    def on_train_end(self, logs: Logs) -> None:
        if self.snapshots[-1].epoch < self._epochs:
            self._make_room()
            self._record()

    def _make_room(self) -> None:
        if len(self.snapshots) == self.most_snapshots:
            self._every *= 2
            self.snapshots = [each for each in self.snapshots if each.epoch % self._every == 0]

    def _record(self) -> None:
        layers = measure_layers(self.model, self._examples, self._batch_size)
        with without_a_trace(self.model):
            twin = twin_of(self.model)
            loss = loop.score(twin, self._examples)["data_loss"]
            regions = () if self._plane is None else _regions(twin, self._plane)
        self.snapshots.append(Snapshot(self._epochs, loss, layers, *regions))

    @for_printing
    def __repr__(self) -> str:
        if not self.snapshots:
            return "A Watch that has seen nothing yet. Give it to fit, as in callbacks=[watch]."
        last = self.snapshots[-1]
        return f"{len(self.snapshots)} snapshots. After epoch {last.epoch}:\n{table_of(last.layers)}"


def _plane(model: Any, examples: Any) -> tuple[Array, Array] | None:
    """The two coordinates of each point of a grid round the examples, if there is a boundary to draw."""
    X, y, _ = examples
    has_one_label = (
        y[0].size == 1 or model.loss.task == "categorical" or predictions.has_one_label_each(model, y)
    )
    is_widened = (encoder := model._encoder()) and encoder._layout.widens
    is_a_plane = getattr(X, "shape", ())[1:] == (2,) and not model._keeps_integers()
    if not is_a_plane or is_widened or not predictions.classifies(model) or not has_one_label:
        return None
    X = X.astype(np.float64)
    margin = 0.06 * np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1)
    across, up = np.meshgrid(*np.linspace(X.min(0) - margin, X.max(0) + margin, GRID).T)
    return across, up


def _regions(model: Any, plane: tuple[Array, Array]) -> tuple[Array, Array]:
    chances = predictions.probabilities(model, np.stack(plane, -1).reshape(-1, 2)).reshape(GRID, GRID, -1)
    if chances.shape[-1] == 1:
        chances = np.dstack([1 - chances, chances])
    return chances.argmax(-1), chances.max(-1)
