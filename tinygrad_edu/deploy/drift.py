"""Drift: the data that a model meets is no longer like the data that it learnt from."""

import math
import threading
from dataclasses import dataclass
from typing import Any

import numpy as np

from tinygrad_edu.evaluation.predictions import outputs_of
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import number, whole_number
from tinygrad_edu.support.input_summary import Histograms, as_features
from tinygrad_edu.support.printing import for_printing
from tinygrad_edu.support.text import format_table

FEWEST_ROWS = 30
FALSE_ALARM_RATE = 0.001  # for all features together, in one report
MOST_PRINTED = 10


@dataclass(repr=False)
class DriftReport:
    """The features and predictions that moved, the furthest first, in the latest `rows` examples.

    Each has a distance: the share of examples that would have to move for the histograms to match.
    """

    rows: int
    features: dict[str, float]
    predictions: dict[str, float]

    @property
    def drifted(self) -> bool:
        return bool(self.features or self.predictions)

    @for_printing
    def __repr__(self) -> str:
        if self.rows < FEWEST_ROWS:
            return f"Too few examples to judge: {self.rows} of the {FEWEST_ROWS} needed."
        if not self.drifted:
            return f"No drift in the latest {self.rows:,} examples."
        moved = [*list(self.features.items())[:MOST_PRINTED], *list(self.predictions.items())[:MOST_PRINTED]]
        table = format_table(
            ["what moved", "distance"], ([name, f"{distance:.2f}"] for name, distance in moved)
        )
        return (
            f"Drift in the latest {self.rows:,} examples, in {len(self.features):,} of the features.\n{table}"
        )


class DriftMonitor:
    """Watches the data that a trained model is given, and notices when it is no longer like the training set.

    Such a change is called drift: a sensor is replaced, say, or a new kind of customer arrives. The model
    goes on answering, but may now be wrong, and you seldom have the right answers at hand to tell. The
    monitor needs none. Give it new examples with `update`, and ask for a `report`. `deploy.serve` keeps one
    for you, and lesson 16 shows one at work.

    A model remembers a histogram of each of its training features, and of its predictions for them: a count
    of how many examples fell in each of a few ranges, called bins. Five bins held about equal shares in
    training, and three more are for values below those, above those, and missing. The monitor counts new
    examples into the same bins, and keeps only the counts, never the examples. A feature or a prediction
    has moved if the distance between its two histograms exceeds `threshold`, and is also more than chance
    would give.

    Each feature is watched by itself. So a change in how features go together, or in the right answers, is
    not seen if it leaves each histogram as it was.

    Formula:
        distance = ½ · Σ |share now − share in training|     over the bins

    Args:
        model: One of this library's networks or tree models, trained with `fit`. It may have been saved and
            loaded since.
        window: How many of the latest examples are judged, at least 30. Old ones are forgotten a whole window
            at a time, so a report covers between `window` and twice as many, once there are enough. A smaller
            window notices a large change sooner, but may miss a small one. Default: `1000`.
        threshold: The distance beyond which something counts as moved, from 0 up to but not including 1. A
            distance is the share of the examples that would have to change bins for the histograms to
            match. Default: `0.1`, a tenth of them.

    Raises:
        ValueError: If the model has no record of its training inputs, because it was not trained with `fit`,
            or has several inputs or outputs.

    Example:
        The first feature is a temperature, and a new thermometer reads 40 degrees too high.

        >>> X, y = tg.data.make_coffee_roasting()
        >>> model = tg.trees.DecisionTreeClassifier().fit(X, y)
        >>> monitor = tg.deploy.DriftMonitor(model)
        >>> monitor.update(X + [40, 0])
        >>> list(monitor.report().features)
        ['x[0]']
    """

    def __init__(self, model: Any, *, window: int = 1000, threshold: float = 0.1) -> None:
        summary = model._input_summary() if hasattr(model, "_input_summary") else None
        if summary is None:
            raise ValueError(
                "The model has no record of its training inputs. Train it with fit() first. No record is "
                "kept for a model with several inputs or outputs."
            )
        self.model, self.window = model, whole_number("window", window, minimum=FEWEST_ROWS)
        self.threshold = number("threshold", threshold, below=1)
        self._training: list[Histograms] = [summary.inputs, summary.predictions]
        self._older, self._newer = ([0 * each.counts for each in self._training] for _ in range(2))
        self._lock = threading.Lock()

    def update(self, X: Any, outputs: Array = None) -> None:
        """Take note of some new examples, and of what the model predicts for them.

        Call it whenever the model is used, with one example or many. The counts add up from call to call.

        Args:
            X: The examples, one in each row, in the form that the model's `predict` takes.
            outputs: What the model gave for them, if you have that already, which saves computing it again.
                That is the result of `predict`, except for trees that classify, where it is that of
                `predict_proba`. Default: `None`, with which the monitor runs the model itself.

        Example:
            >>> X, y = tg.data.make_coffee_roasting()
            >>> model = tg.trees.DecisionTreeClassifier().fit(X, y)
            >>> monitor = tg.deploy.DriftMonitor(model)
            >>> monitor.update(X[:10])
            >>> monitor.report()
            Too few examples to judge: 10 of the 30 needed.
            >>> monitor.update(X[10:], outputs=model.predict_proba(X[10:]))
            >>> monitor.report()
            No drift in the latest 200 examples.
        """
        inputs = self.model._read_inputs(X)
        if outputs is None:
            outputs = outputs_of(self.model, X)
        if as_features(inputs[:1]).shape[1] != len(self._training[0].counts):
            raise ValueError(
                f"Examples of shape {inputs.shape[1:]} cannot be compared with the training set's."
            )
        with self._lock:
            done = 0
            while done < len(inputs):
                if (held := int(self._newer[0][0].sum())) == self.window:
                    self._older, self._newer, held = self._newer, [0 * counts for counts in self._newer], 0
                rows = slice(done, done + self.window - held)
                done = rows.stop
                for counts, training, new in zip(self._newer, self._training, (inputs, outputs), strict=True):
                    counts += training.count(np.asarray(new[rows]))

    def report(self) -> DriftReport:
        """Compare the latest examples with the training set, and say what has moved.

        It needs at least 30 examples, and with fewer it finds nothing. Asking changes nothing, so ask as
        often as you like. If something has moved, look for the cause: you may have to mend the source of the
        data, or train again on newer examples.

        Returns:
            A report, which you can print. It also has these attributes.

            - `drifted`: whether any feature or prediction has moved.
            - `features`: a dict from the name of each feature that moved to its distance, the furthest first.
              A distance runs from 0, for histograms that match, to 1, for ones that do not overlap. Features
              with no names are called `x[0]`, `x[1]` and so on. An image of over 1,024 values is watched by
              the mean and the spread of each colour channel.
            - `predictions`: the same for the model's outputs, which are called `prediction[0]` and so on.
            - `rows`: how many examples were judged.

        Example:
            Every temperature is now above any seen in training, so the distance is as large as it can be.

            >>> X, y = tg.data.make_coffee_roasting()
            >>> monitor = tg.deploy.DriftMonitor(tg.trees.DecisionTreeClassifier().fit(X, y))
            >>> monitor.update(X + [200, 0])
            >>> report = monitor.report()
            >>> report.drifted, report.rows, round(report.features["x[0]"], 2)
            (True, 200, 1.0)
        """
        with self._lock:
            inputs, predictions = (
                older + newer for older, newer in zip(self._older, self._newer, strict=True)
            )
        rows = int(inputs[0].sum())
        if rows < FEWEST_ROWS:
            return DriftReport(rows, {}, {})
        names = self._feature_names(len(inputs))
        features = {names[j]: distance for j, distance in self._moved(self._training[0].counts, inputs)}
        outputs = {
            f"prediction[{j}]": distance for j, distance in self._moved(self._training[1].counts, predictions)
        }
        return DriftReport(rows, features, outputs)

    def _moved(self, then: Array, now: Array) -> list[tuple[int, float]]:
        m, n = then[0].sum(), now[0].sum()
        change, pooled = now / n - then / m, (then + now) / (m + n)
        distance = np.abs(change).sum(1) / 2
        # Pearson's χ² test of whether both could be samples of one thing, against Laurent and Massart's
        # bound.
        chi_squared = (change**2 / np.maximum(pooled, 1e-12)).sum(1) / (1 / m + 1 / n)
        freedom, rarity = (pooled > 0).sum(1) - 1, math.log(len(then) / FALSE_ALARM_RATE)
        moved = (distance > self.threshold) & (
            chi_squared > freedom + 2 * np.sqrt(freedom * rarity) + 2 * rarity
        )
        return [(j, float(distance[j])) for j in np.argsort(-distance, kind="stable") if moved[j]]

    def _feature_names(self, count: int) -> list[str]:
        if names := self.model._input_names():
            return list(names)
        shape = getattr(self.model, "input_shape", None) or (None, count)
        if None in shape[1:] or math.prod(shape[1:]) != count:
            return [f"{what} of channel {c}" for what in ("mean", "spread") for c in range(count // 2)]
        return [f"x{list(place)}" for place in np.ndindex(shape[1:])]
