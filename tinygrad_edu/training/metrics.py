"""The figures that `fit` and `evaluate` report, totalled over whole epochs rather than averaged."""

from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, TypeAlias

import numpy as np

from tinygrad_edu.autograd.op import plain, tracing
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.evaluation import metrics
from tinygrad_edu.evaluation.predictions import labels_from
from tinygrad_edu.nn.loss import Loss
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.devices import on_host
from tinygrad_edu.support.errors import look_up

Metric: TypeAlias = str | Callable[[Array, Array], Any]


def decisions(loss: Loss, targets: Array, outputs: Array) -> tuple[Array, Array, str]:
    """The true and predicted labels, and how to average over classes. The loss sets the threshold."""
    classes = outputs.shape[-1] if outputs.ndim > 1 else 1
    if loss.task == "categorical" or (loss.task != "binary" and classes > 1):
        truth = labels_from(targets, True) if targets.shape == outputs.shape else targets
        return truth.ravel(), labels_from(outputs, True).ravel(), "binary" if classes == 2 else "macro"
    threshold = 0 if loss.from_logits else 0.5
    return labels_from(targets, False).ravel(), labels_from(outputs, False, threshold).ravel(), "binary"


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
            named[f"{name}_{len(named)}" if name in (*named, "loss", "data_loss") else name] = metric
        else:
            named[str(metric).lower()] = look_up("metric", metric, ALIASES)
    return named


def check_suitable(chosen: Mapping[str, Metric], loss: Loss, targets: Array, outputs: Any) -> None:
    for name, metric in chosen.items():
        if (
            metric in CLASSIFICATION
            and loss.task == "binary"
            and loss.from_logits is None
            and not outputs._origin
        ):
            raise ValueError(
                f"With your own loss, {name} cannot tell logits from probabilities. Give its class the "
                "attribute from_logits = True if the model's outputs are raw scores, and False if not."
            )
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
    """Collects what each batch gave. Figures are averaged; metrics are computed once, on all outputs."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.totals: dict[str, float] = {}
        self.rows: dict[str, int] = {}
        self.seen: list[tuple[Array, Array]] = []

    def add_figures(self, figures: Any, rows: int) -> None:
        """The last batch may be smaller, and must count for less."""
        if not isinstance(figures, Mapping):
            raise TypeError(
                f"train_step must return a dict of figures for the history, not {figures!r:.40}. "
                'End it with: return {"loss": loss}.'
            )
        for name, given in figures.items():
            value = np.asarray(on_host(plain(given)))
            if value.size != 1 or value.dtype.kind not in "biuf":
                raise TypeError(
                    f"Each figure that train_step returns must be one number, but {name!r} is "
                    f"{given!r:.40}. For an array, return its .mean()."
                )
            self.add_figure(name, [value.item()], rows)

    def add_figure(self, name: str, values: Sequence[float], rows: int) -> None:
        """Its value for each of some batches, which have this many rows each."""
        total = self.totals.get(name, 0.0)
        for value in values:
            total += rows * value
        self.totals[name], self.rows[name] = total, self.rows.get(name, 0) + rows * len(values)

    def add_outputs(self, y: Array, outputs: Array) -> None:
        if self.model.metrics:
            outputs = np.array(on_host(plain(outputs)))
            self.seen.append(
                (self._loss._targets(np.array(on_host(plain(y))), outputs.shape, outputs.dtype), outputs)
            )

    @property
    def _loss(self) -> Loss:
        return self.model.loss or Loss()

    def figures(self) -> dict[str, float]:
        return {name: total / self.rows[name] for name, total in self.totals.items()}

    def metrics(self) -> dict[str, float]:
        if not self.seen:
            return {}
        targets, outputs = map(np.concatenate, zip(*self.seen, strict=True))
        return {name: self._score(metric, targets, outputs) for name, metric in self.model.metrics.items()}

    def _score(self, metric: Metric, targets: Array, outputs: Array) -> float:
        if callable(metric):
            return float(np.mean(metric(targets, outputs)))
        if metric in REGRESSION:
            return REGRESSION[metric](targets, self._loss.probabilities(outputs))
        return CLASSIFICATION[metric](*decisions(self._loss, targets, outputs))


this_epoch: ContextVar[Scoreboard | None] = ContextVar("this_epoch", default=None)  # while fit takes a step


def figure(number: Tensor) -> Any:
    """`number.item()`. While `fit` is tracing the step, the number has to stay where it can be followed."""
    return number if tracing.get() else number.item()


def report(model: Any, y: Array, outputs: Array) -> dict[str, float]:
    """Inside `fit`, keep a batch's outputs for the end of the epoch. Anywhere else, score them now."""
    epoch = this_epoch.get()
    scores = epoch if epoch and epoch.model is model else Scoreboard(model)
    scores.add_outputs(y, outputs)
    return {} if scores is epoch else scores.metrics()
