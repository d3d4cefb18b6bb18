"""The metrics that `compile` knows by name, and how each is computed from targets and outputs."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from tinygrad_edu.evaluation import metrics
from tinygrad_edu.evaluation.labels import is_one_hot
from tinygrad_edu.evaluation.predictions import labels_from
from tinygrad_edu.evaluation.roc import curve_of
from tinygrad_edu.nn.loss import Loss
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import look_up

Metric: TypeAlias = str | Callable[[Array, Array], Any]
Decisions: TypeAlias = tuple[Array, Array, str]  # true labels, predicted labels, how to average over classes


def decisions(loss: Loss, targets: Array, outputs: Array) -> Decisions:
    """Of the kind that the loss trains for."""
    return (yes_or_no if loss.task == "binary" else likeliest_class)(loss, targets, outputs)


def likeliest_class(loss: Loss, targets: Array, outputs: Array) -> Decisions:
    """One decision for each example."""
    classes = outputs.shape[-1] if outputs.ndim > 1 else 1
    if classes == 1:
        return yes_or_no(loss, targets, outputs)
    truth = labels_from(targets, True) if targets.shape == outputs.shape else targets
    return truth.ravel(), labels_from(outputs, True).ravel(), "binary" if classes == 2 else "macro"


def yes_or_no(loss: Loss, targets: Array, outputs: Array) -> Decisions:
    """One decision for each output: yes where its probability is above a half."""
    if targets.size != outputs.size:  # class numbers
        targets = targets.reshape(-1, 1) == np.arange(outputs.shape[-1])
    if loss.task == "categorical":
        said = labels_from(loss.probabilities(outputs), False)
    else:
        said = labels_from(outputs, False, 0 if loss.from_logits else 0.5)
    return labels_from(targets, False).ravel(), said.ravel(), "binary"


def auc(loss: Loss, targets: Array, outputs: Array) -> float:
    """With several outputs, the mean of each one's AUC. NaN if no class has both a yes and a no."""
    outputs = outputs.reshape(-1, outputs.shape[-1] if outputs.ndim > 1 else 1).astype(np.float64)
    if targets.size != outputs.size:  # class numbers
        targets = targets.reshape(-1, 1) == np.arange(outputs.shape[-1])
    # A sigmoid would change no ranking, but it rounds large logits to the same 1.
    scores = loss.probabilities(outputs) if loss.task == "categorical" else outputs
    pairs = zip(targets.reshape(scores.shape).T > 0.5, scores.T, strict=True)
    areas = [curve_of(is_yes, column).auc for is_yes, column in pairs if 0 < is_yes.sum() < len(is_yes)]
    return float(np.mean(areas)) if areas else np.nan


COUNTED = ("precision", "recall")
CLASSIFICATION: dict[str, Callable[[Loss, Array, Array], Decisions]] = {
    **dict.fromkeys(("accuracy", *COUNTED), decisions),
    "binary_accuracy": yes_or_no,
    "categorical_accuracy": likeliest_class,
}
REGRESSION: dict[str, Callable[[Array, Array], float]] = {
    "mse": lambda y, yhat: 2 * metrics.eval_mse(y, yhat),
    "mae": lambda y, yhat: float(np.abs(yhat - y).mean()),
}
ALIASES = {name: name for name in (*CLASSIFICATION, "auc", *REGRESSION)} | {
    "acc": "accuracy",
    "sparse_categorical_accuracy": "categorical_accuracy",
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
        if metric == "auc" and loss.task == "regression" and not np.isin(targets, (0, 1)).all():
            raise ValueError(f'{name} is for classes, but the targets are quantities. Use "mae".')
        if metric in CLASSIFICATION and loss.task not in ("binary", "categorical") and same_shape:
            if not np.isin(targets, (0, 1)).all():
                raise ValueError(f'{name} is for classes, but the targets are quantities. Use "mae".')
            if loss.task is None and outputs._origin is None:
                raise ValueError(
                    f"With your own loss, {name} cannot tell logits from probabilities. End the model "
                    "with a sigmoid or softmax, or give the metric as a function of (y, outputs)."
                )


def suited_to(head: Any, targets: Array) -> dict[str, Metric]:
    """With a yes-or-no loss on one-hot rows, answering no to all ten classes would be 90 % accurate."""
    by_class = head.loss.task == "binary" and not head.has_several_labels and is_one_hot(targets)
    return {
        name: "categorical_accuracy" if by_class and metric == "accuracy" else metric
        for name, metric in head.metrics.items()
    }


def score(metric: Metric, loss: Loss, targets: Array, outputs: Array) -> float:
    if callable(metric):
        return float(np.mean(metric(targets, outputs)))
    if metric == "auc":
        return auc(loss, targets, outputs)
    if metric in REGRESSION:
        return REGRESSION[metric](targets, loss.probabilities(outputs))
    y, yhat, average = CLASSIFICATION[metric](loss, targets, outputs)
    if metric in COUNTED:
        return float(getattr(metrics.tally(y, yhat, average), metric)())
    return metrics.accuracy(y, yhat)
