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
    """Say from three errors whether a model underfits or overfits, and what is worth trying next.

    A model with high bias underfits: it is too simple to do well even on its training set. A model with high
    variance overfits: it does well on its training set, but not on new examples, such as those of the
    cross-validation (cv) set. The cures pull in opposite directions, so find out which you have before you
    change anything. This judges two gaps. The gap from the baseline up to the training error is bias, and the
    gap from there up to the cv error is variance. Lesson 10 explains both. To have the errors measured for
    you, use `diagnose_model`.

    Two other findings matter more than the gaps. A network that gets hardly further than guessing has not
    been shown to be too simple, for its training has gone wrong. And if both errors are under a quarter of
    the baseline, suspect a leak: the answer has slipped into the inputs, or the sets share examples.

    Formula:
        bias gap     = train_error − baseline
        variance gap = cv_error − train_error
        limit        = tolerance · max(baseline, train_error, cv_error)

        a gap is high if it is above the limit

    Args:
        baseline: The error that you can hope for, such as that of people doing the same task, or of a rival
            model. All three must be errors, not accuracies, and be in the same unit.
        train_error: The model's error on the training set.
        cv_error: The model's error on the cross-validation set.
        tolerance: How large a gap may be before it counts as high, as a share of the largest of the three
            errors, so that any unit will do. It must be at least 0 and below 1. Raise it if your sets are
            small, as their errors are then partly luck. Default: `0.1`.
        guessing: The error of giving the same answer for every example, such as 0.9 among ten equally common
            classes. Give it for a network. If the bias gap is high, and the training error has come less than
            a fifth of the way from this to the baseline, the verdict is that training has failed.
            Default: `None`, which skips that check.

    Returns:
        A diagnosis that prints as a short report, and that `tg.plot` can draw. It has these attributes:

        - `verdict`: the finding in a few words.
        - `advice`: a list of the things that are worth trying next.
        - `high_bias` and `high_variance`: whether each gap counts as high.
        - `bias_gap` and `variance_gap`: the gaps themselves, and `limit`, the size above which one is high.
        - `baseline`, `train_error` and `cv_error`: the three errors, and `guessing`, the error of guessing,
          or `None` if it is not known.
        - `failed_to_train`: whether the model has got hardly further than guessing. Neither gap counts then.
        - `suspected_leak`: whether the errors are too good to be true.

    Example:
        People get 10.6% of some recordings wrong. The model nearly matches that on its training set, but not
        on new recordings.

        >>> tg.evaluation.diagnose(10.6, 10.8, 14.8)
        High variance. A gap above 1.48 counts as high.
          bias:     train 10.8 − baseline 10.6 = 0.2
          variance: cv 14.8 − train 10.8 = 4
        Try:
          - get more training examples
          - use fewer features
          - increase λ

        Here λ is the strength of the penalty on large weights. These are the two other findings:

        >>> tg.evaluation.diagnose(0.02, 0.89, 0.9, guessing=0.9).verdict
        'training has failed'
        >>> tg.evaluation.diagnose(0.18, 0, 0).verdict
        'too good to be true: suspect a leak'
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
    """Measure a trained model's errors, and say whether it underfits or overfits, and what to try next.

    It measures the error on the training set and on the cross-validation (cv) set, and judges them as
    `diagnose` does. A training error well above the baseline is high bias, or underfitting: the model is too
    simple. A cv error well above the training error is high variance, or overfitting: the model has learnt
    things that hold only for its training examples. For a tree, a forest or boosting, the advice is about
    that kind of model's own settings.

    A network with high bias whose loss is about that of guessing is said to have failed to train instead,
    unless it has no hidden layer and no straight line would do better, or a penalty has shrunk its weights.
    Errors under a quarter of the baseline suggest a leak, such as an input that gives the answer away. A
    classifier that is judged by the default error is not suspected of one if the baseline would make fewer
    than five mistakes on the cv set anyway.

    Args:
        model: A network, a model of trees, or another model with `predict`, already trained on `data.train`.
        data: The three sets that `tg.evaluation.split` gives. The test set is not touched.
        baseline: The error that you can hope for, such as that of people doing the same task, or of a rival
            model. It must be in the unit of `error`, so write 0.05 for a classifier that gets 5% wrong.
        error: How to measure the mistakes: a function of `(y, yhat)`, the true and the predicted answers,
            that returns a number which is lower for a better model. To judge a classifier by its
            probabilities, give `tg.evaluation.auc_error`. A regularization penalty is never included.
            Default: `None`, which is `eval_cat_err` for a classifier and `eval_mse` for a model that predicts
            a quantity. A network's loss tells which it is, so with a loss of your own you may have to give
            `error`.
        tolerance: How large a gap may be before it counts as high, as a share of the largest of the three
            errors, so that any unit will do. It must be at least 0 and below 1. Raise it if your sets are
            small, as their errors are then partly luck. Default: `0.1`.

    Returns:
        A diagnosis that prints as a short report, and that `tg.plot` can draw. It has these attributes:

        - `verdict`: the finding in a few words.
        - `advice`: a list of the things that are worth trying next.
        - `high_bias` and `high_variance`: whether each gap counts as high.
        - `bias_gap` and `variance_gap`: the gaps themselves, and `limit`, the size above which one is high.
        - `baseline`, `train_error` and `cv_error`: the three errors, and `guessing`, the error of guessing,
          or `None` if it is not known.
        - `failed_to_train`: whether the model has got hardly further than guessing. Neither gap counts then.
        - `suspected_leak`: whether the errors are too good to be true.

    Example:
        A tree that may ask only one question cannot tell three species apart.

        >>> data = tg.evaluation.split(*tg.data.load_penguins(), stratify=True)
        >>> tree = tg.trees.DecisionTreeClassifier(max_depth=1).fit(*data.train)
        >>> diagnosis = tg.evaluation.diagnose_model(tree, data, baseline=0.02)
        >>> diagnosis.high_bias
        True
        >>> diagnosis.advice
        ['add features', 'increase max_depth', 'use boosting, with more rounds']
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
