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
    """The model after `epoch` epochs; at 0, before any.

    `loss` leaves out any penalty, and `layers` has a `LayerVitals` for each layer with weights. For a
    classifier of two features, `boundary` is a grid of the class that it chooses at each point of the plane,
    and `confidence` a grid of the probability that it gives that class. Otherwise both are None.
    """

    epoch: int
    loss: float
    layers: list[LayerVitals]
    boundary: Array = None
    confidence: Array = None


class Watch(Callback):
    """Records the layers as they train, and the decision boundary of a classifier of two features.

    Give it to `fit`. Afterwards `tg.plot(watch)` draws each layer's activations, gradient and updates against
    time, and `tg.viz.animate(watch)` plays them. It measures a copy, so training goes exactly as it would
    have gone without it. If you give it to the same model's `fit` again, the record carries on.

    `snapshots` holds one `Snapshot` from before training and one from after each epoch. To keep no more than
    `most_snapshots`, a long training keeps every second epoch, then every fourth, and so on, and the last.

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
