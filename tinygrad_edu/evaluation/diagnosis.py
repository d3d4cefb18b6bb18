"""Bias or variance? Three errors say which, and so what is worth trying next."""

import contextlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from tinygrad_edu.evaluation import predictions
from tinygrad_edu.evaluation.metrics import eval_mse
from tinygrad_edu.evaluation.predictions import Error, error_on
from tinygrad_edu.evaluation.splits import Split, as_split
from tinygrad_edu.support.errors import number, warn
from tinygrad_edu.support.printing import for_printing

FOR_BIAS = (
    "add features",
    "add polynomial features",
    "decrease λ",
    "use a larger network, or train it longer",
)
FOR_VARIANCE = ("get more training examples", "use fewer features", "increase λ")
FOR_BIAS_IN_TREES = ("add features", "increase max_depth")
FOR_VARIANCE_IN_TREES = ("get more training examples", "decrease max_depth, or increase min_samples_leaf")
FOR_EACH_KIND_OF_TREES = {  # one more remedy for bias, and one more for variance
    None: ("use boosting, with more rounds", "use a forest"),
    "forest": ("use boosting, with more rounds", "increase n_estimators, or decrease max_features"),
    "boosting": ("increase n_estimators or learning_rate", "decrease n_estimators or learning_rate"),
}
FOR_FAILURE = (
    "find out why, with print(tg.checkup(model, X, y)): the usual causes are the learning rate and the scale "
    "of the data, and a larger network cures neither",
)
FOR_A_LEAK = (
    "look for a feature that is made from the label, or that is known only afterwards; for a network, "
    "tg.checkup(model, X, y) does so",
    "look for examples that are in both sets",
    "check that the baseline is an error, and not an accuracy; if so, the model may simply be better than it",
)
FAR_BELOW = 0.25  # of the baseline
HARDLY_ANY = 0.2  # of the way from guessing to the baseline


@dataclass(repr=False)
class Diagnosis:
    """`bias_gap` and `variance_gap` count as high when they exceed `limit`.

    Two results matter more than the gaps. `failed_to_train` is true if the model has got no further than
    `guessing`, and then neither gap counts. `suspected_leak` means both errors are far below the baseline.
    """

    baseline: float
    train_error: float
    cv_error: float
    limit: float
    of_trees: bool = False
    guessing: float | None = None
    failed_to_train: bool = False
    suspected_leak: bool = False
    ensemble: str | None = None  # "forest" or "boosting"

    @property
    def bias_gap(self) -> float:
        return self.train_error - self.baseline

    @property
    def variance_gap(self) -> float:
        return self.cv_error - self.train_error

    @property
    def high_bias(self) -> bool:
        return self.bias_gap > self.limit and not self.failed_to_train

    @property
    def high_variance(self) -> bool:
        return self.variance_gap > self.limit and not self.failed_to_train

    @property
    def verdict(self) -> str:
        if self.failed_to_train:
            return "training has failed"
        found = ["high bias"] * self.high_bias + ["high variance"] * self.high_variance
        if self.suspected_leak:
            return "; otherwise ".join(["too good to be true: suspect a leak", *found])
        return " and ".join(found) or "neither high bias nor high variance"

    @property
    def advice(self) -> list[str]:
        """The remedies that fit. With both faults, those that would cancel each other are left out."""
        if self.failed_to_train:
            return list(FOR_FAILURE)
        return [*FOR_A_LEAK, *self._remedies()] if self.suspected_leak else self._remedies()

    def _remedies(self) -> list[str]:
        if self.high_bias and self.high_variance:
            larger = "deeper trees" if self.of_trees else "a larger network"
            return [
                f"first fit the training set: use {larger}, or add features",
                "then get more training examples",
            ]
        against_bias, against_variance = FOR_EACH_KIND_OF_TREES[self.ensemble]
        if self.high_bias:
            return [*FOR_BIAS_IN_TREES, against_bias] if self.of_trees else list(FOR_BIAS)
        if self.high_variance:
            return [*FOR_VARIANCE_IN_TREES, against_variance] if self.of_trees else list(FOR_VARIANCE)
        return []

    @for_printing
    def __repr__(self) -> str:
        lines = [
            f"{self.verdict.capitalize()}. A gap above {self.limit:.3g} counts as high.",
            f"  bias:     train {self.train_error:.4g} − baseline {self.baseline:.4g} = {self.bias_gap:.3g}",
            f"  variance: cv {self.cv_error:.4g} − train {self.train_error:.4g} = {self.variance_gap:.3g}",
        ]
        if self.failed_to_train:
            against = "" if self.guessing is None else f", and guessing scores {self.guessing:.4g}"
            lines = [
                f"Training has failed. The training error is {self.train_error:.4g}{against}.",
                "A model that has learnt next to nothing tells us nothing about bias or variance.",
            ]
        lines += ["Try:"] * bool(self.advice) + [f"  - {remedy}" for remedy in self.advice]
        if (
            self.high_bias
            and self.guessing is None
            and not self.of_trees
            and self.train_error > 3 * self.baseline
        ):
            lines.append(
                "But first check that the model beats giving the same answer for every example. If it does "
                "not, this is no bias: training has failed, and for a network tg.checkup(model, X, y) says "
                "why."
            )
        return "\n".join(lines)


def diagnose(
    baseline: float,
    train_error: float,
    cv_error: float,
    *,
    tolerance: float = 0.1,
    guessing: float | None = None,
) -> Diagnosis:
    """Judge two gaps: from the baseline to the training error is bias, and from there to cv is variance.

    The baseline is the error you can hope for: people's, or a rival's. A gap is high if it exceeds
    `tolerance` times the largest of the three errors, so any unit will do.

    >>> diagnose(10.6, 10.8, 14.8)
    High variance. A gap above 1.48 counts as high.
      bias:     train 10.8 − baseline 10.6 = 0.2
      variance: cv 14.8 − train 10.8 = 4
    Try:
      - get more training examples
      - use fewer features
      - increase λ

    For a network, also give `guessing`: the error of giving the same answer for every example, such as 0.9
    among ten equally common classes. A network that gets no further than that has not been shown to be too
    simple, for its training has gone wrong. And errors far below the baseline are a warning too:

    >>> diagnose(0.02, 0.89, 0.9, guessing=0.9).verdict, diagnose(0.18, 0, 0).verdict
    ('training has failed', 'too good to be true: suspect a leak')
    """
    errors = number("baseline", baseline), number("train_error", train_error), number("cv_error", cv_error)
    if baseline >= 1 and 0 < 10 * max(train_error, cv_error) < min(baseline, 10):
        warn(
            f"The baseline, {baseline:g}, is far above both errors. If it is a percentage, divide it by 100: "
            "all three must be in one unit, and be errors rather than accuracies."
        )
    result = Diagnosis(*errors, number("tolerance", tolerance, below=1) * max(errors))
    result.suspected_leak = bool(max(train_error, cv_error) < FAR_BELOW * baseline)
    if guessing is not None:
        result.guessing = number("guessing", guessing)
        progress, whole_way = guessing - train_error, guessing - baseline
        result.failed_to_train = result.high_bias and progress < HARDLY_ANY * whole_way
    return result


def diagnose_model(
    model: Any, data: Split, baseline: float, *, error: Error | None = None, tolerance: float = 0.1
) -> Diagnosis:
    """`diagnose`, with the errors of a trained model measured on a split. The test set is not touched.

    A network whose loss is about that of guessing has failed to train, unless it has no hidden layer and no
    straight line would do better, or a penalty has shrunk its weights. Advice for trees suits their kind.
    """
    train, cv, _ = as_split(data)
    result = diagnose(
        baseline, error_on(model, train, error), error_on(model, cv, error), tolerance=tolerance
    )
    result.of_trees = predictions.is_made_of_trees(model)
    result.ensemble = predictions.kind_of_ensemble(model)
    if error is None and predictions.classifies(model) and baseline * len(cv[1]) < 5:
        result.suspected_leak = False  # where so few mistakes are due, making none is no surprise
    if result.high_bias and hasattr(model, "_has_failed_to_train") and model.loss:
        result.guessing = None if error else _error_of_guessing(model, train[1])
        with contextlib.suppress(TypeError, ValueError):  # a model that cannot be copied, or scored on this y
            result.failed_to_train = model._has_failed_to_train(*train)
    return result


def _error_of_guessing(model: Any, y: Any) -> float:
    """Of always giving the commonest label, or the mean."""
    truths = predictions.truths(model, y)
    if predictions.classifies(model):
        return float(1 - np.unique(truths, axis=0, return_counts=True)[1].max() / len(truths))
    return eval_mse(truths, np.broadcast_to(truths.astype(np.float64).mean(0), truths.shape))
