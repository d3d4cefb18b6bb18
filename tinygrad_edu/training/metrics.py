"""The figures that `fit` and `evaluate` report, totalled over whole epochs rather than averaged."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from tinygrad_edu.evaluation import metrics
from tinygrad_edu.nn.losses import Crossentropy, Loss
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.devices import on_host
from tinygrad_edu.support.errors import look_up

Metric: TypeAlias = str | Callable[[Array, Array], Any]


def decisions(loss: Loss, targets: Array, outputs: Array) -> tuple[Array, Array, str]:
    """The true and predicted labels, and how to average over classes. The loss sets the threshold."""
    classes = outputs.shape[-1] if outputs.ndim > 1 else 1
    if loss.task == "categorical" or (loss.task != "binary" and classes > 1):
        truth = targets.argmax(-1) if targets.shape == outputs.shape else targets
        return truth.ravel(), outputs.argmax(-1).ravel(), "binary" if classes == 2 else "macro"
    threshold = 0 if getattr(loss, "from_logits", False) else 0.5
    return targets.ravel() > 0.5, outputs.ravel() > threshold, "binary"


CLASSIFICATION: dict[str, Callable[[Array, Array, str], float]] = {
    "accuracy": lambda y, yhat, average: metrics.accuracy(y, yhat),
    "precision": lambda y, yhat, average: metrics.tally(y, yhat, average).precision(),
    "recall": lambda y, yhat, average: metrics.tally(y, yhat, average).recall(),
}
REGRESSION: dict[str, Callable[[Array, Array], float]] = {
    "mse": lambda y, yhat: 2 * metrics.eval_mse(y, yhat),
    "mae": lambda y, yhat: float(np.abs(yhat - y).mean()),
}
ALIASES = {name: name for name in (*CLASSIFICATION, *REGRESSION)} | {
    "acc": "accuracy",
    "binary_accuracy": "accuracy",
    "categorical_accuracy": "accuracy",
    "sparse_categorical_accuracy": "accuracy",
    "mean_squared_error": "mse",
    "mean_absolute_error": "mae",
}


def by_name(chosen: Sequence[Metric]) -> dict[str, Metric]:
    """Each metric under the name that it is reported by."""
    named: dict[str, Metric] = {}
    for metric in chosen:
        if callable(metric):
            name = getattr(metric, "__name__", type(metric).__name__)
            named[f"{name}_{len(named)}" if name in named else name] = metric
        else:
            named[str(metric).lower()] = look_up("metric", metric, ALIASES)
    return named


def check_suitable(chosen: Mapping[str, Metric], loss: Loss, targets: Array, outputs: Any) -> None:
    for name, metric in chosen.items():
        same_shape = targets.shape[1:] == outputs.shape[1:]
        if metric in REGRESSION and not same_shape:
            raise ValueError(f"The metric {name} compares quantities, but the targets are classes.")
        if metric in CLASSIFICATION and loss.task not in ("binary", "categorical") and same_shape:
            if not np.isin(targets, (0, 1)).all():
                raise ValueError(f'{name} is for classes, but the targets are quantities. Use "mae".')
            if loss.task is None and outputs._origin is None:
                raise ValueError(
                    f"With your own loss, {name} cannot tell logits from probabilities. End the model "
                    "with a sigmoid or softmax, or give the metric as a function of (y, outputs)."
                )


class Scoreboard:
    """Collects the results of each batch, and scores them together at the end."""

    def __init__(self, loss: Loss, chosen: Mapping[str, Metric]) -> None:
        self.loss, self.chosen = loss, chosen
        self.rows, self.total_loss, self.total_penalty = 0, 0.0, 0.0
        self.seen: list[tuple[Array, Array]] = []

    def add(self, targets: Array, outputs: Array, loss: float, penalty: float) -> None:
        rows = len(targets)  # the last batch may be smaller, and must count for less
        self.rows += rows
        self.total_loss += rows * loss
        self.total_penalty += rows * penalty
        if self.chosen:
            self.seen.append((on_host(targets), on_host(outputs)))

    def losses(self) -> dict[str, float]:
        return {
            "loss": (self.total_loss + self.total_penalty) / self.rows,
            "data_loss": self.total_loss / self.rows,
        }

    def results(self) -> dict[str, float]:
        results = self.losses()
        if self.chosen:
            targets, outputs = map(np.concatenate, zip(*self.seen, strict=True))
        for name, metric in self.chosen.items():
            if callable(metric):
                results[name] = float(np.mean(metric(targets, outputs)))
            elif metric in REGRESSION:
                results[name] = REGRESSION[metric](
                    targets,
                    self.loss.probabilities(outputs) if isinstance(self.loss, Crossentropy) else outputs,
                )
            else:
                results[name] = CLASSIFICATION[metric](*decisions(self.loss, targets, outputs))
        return results
