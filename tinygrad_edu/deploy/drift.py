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
    """Compares a model's latest inputs and predictions with those of its training set, which it remembers.

    Only histograms are kept, of the latest `window` to `2 · window` examples. Something has moved if its
    distance exceeds `threshold`, and is more than chance would give.

    >>> X, y = tg.data.make_coffee_roasting()
    >>> monitor = DriftMonitor(tg.trees.DecisionTreeClassifier().fit(X, y))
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
        """Take note of some examples.

        If you have their `outputs` (a classifying tree's probabilities), pass them.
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
