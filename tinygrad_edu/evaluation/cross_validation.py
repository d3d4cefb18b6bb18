"""Judging a model on little data: every row is held out once, and trained on all the other times."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tinygrad_edu.evaluation.folds import Folds, deal_folds
from tinygrad_edu.evaluation.predictions import Error
from tinygrad_edu.evaluation.trials import Trial, check_is_new, check_maker, check_trains_for_long_enough
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.parallel import run_jobs
from tinygrad_edu.support.printing import for_printing
from tinygrad_edu.support.tables import check_same_length
from tinygrad_edu.support.text import format_table

MOST_PRINTED = 20


@dataclass(repr=False, eq=False)
class CrossValidation:
    """For each fold: the error on the rows that were trained on, and on those that were held out.

    `folds` holds each fold's pair of row positions, `(trained on, held out)`.
    """

    train_errors: Array
    cv_errors: Array
    folds: Folds

    @property
    def mean(self) -> float:
        """The mean cv error: the best estimate of the error on new rows."""
        return float(self.cv_errors.mean())

    @property
    def spread(self) -> float:
        """The cv errors' standard deviation: how much the luck of one split can matter."""
        return float(self.cv_errors.std())

    @for_printing
    def __repr__(self) -> str:
        result = (
            f"cv error {self.mean:.3g} ± {self.spread:.2g} across {len(self.folds):,} folds; "
            f"train error {self.train_errors.mean():.3g} ± {self.train_errors.std():.2g}"
        )
        if len(self.folds) > MOST_PRINTED:
            return result
        rows = [
            [k + 1, f"{len(held_out):,}", f"{self.train_errors[k]:.4g}", f"{self.cv_errors[k]:.4g}"]
            for k, (_, held_out) in enumerate(self.folds)
        ]
        return f"{format_table(['fold', 'rows held out', 'train error', 'cv error'], rows, left=0)}\n{result}"


def cross_validate(
    make_model: Callable[[], Any],
    X: Any,
    y: Any,
    folds: int = 5,
    *,
    stratify: bool = False,
    groups: Any = None,
    seed: int = 0,
    error: Error | None = None,
    fit_options: Mapping[str, Any] | None = None,
    n_jobs: int | None = 1,
    verbose: int = 1,
) -> CrossValidation:
    """Estimate a model's error on new rows, and how much that estimate varies, without setting rows aside.

    With a few hundred rows, one cross-validation set is so small that its error is partly luck. So this
    shuffles the rows into several parts, called folds. For each fold, it trains a new model on all the other
    folds, and scores it on that one. Every row is then held out exactly once. If two models' mean errors are
    much closer than the `spread` of the result, do not trust the difference.

    The models are thrown away. When you have chosen one, train it once more, on all the rows.

    If a network begins with a `TableEncoder` or `Normalization` layer that you have not adapted, that layer
    learns its scaling from the rows that the network is trained on, and from no others.

    Args:
        make_model: A function of no arguments that returns a new, untrained model each time it is called,
            such as `lambda: tg.trees.DecisionTreeClassifier(max_depth=3)`. Any model with `fit` and `predict`
            will do. A network must be compiled. Create the model and its layers inside the function, or it
            may already know the rows that are held out.
        X: The inputs, with one example in each row: an array, a list or a table.
        y: The answer for each example.
        folds: How many folds to make, and so how many models to train: at least 2, and at most the number of
            rows. Default: `5`.
        stratify: Whether to give every fold the same mix of classes, which matters when a class is rare.
            Leave it off if `y` is a quantity. Default: `False`.
        groups: An entry for each row, such as the patient that the row is about. The rows of a group stay in
            one fold, or the model would be tested on people that it has already met. Default: `None`, no
            groups.
        seed: A whole number that decides the shuffle, so models that are given the same seed meet the same
            folds. Groups are dealt by their size, so with `groups` it has no effect. Default: `0`.
        error: How to measure the mistakes: a function of `(y, yhat)`, the true and the predicted answers,
            that returns a number which is lower for a better model. To judge a classifier by its
            probabilities, give `tg.evaluation.auc_error`. A regularization penalty is never included.
            Default: `None`, which is `eval_cat_err` for a classifier and `eval_mse` for a model that predicts
            a quantity. A network's loss tells which it is, so with a loss of your own you may have to give
            `error`.
        fit_options: A dict of further arguments for each model's `fit`. A network needs its number of epochs,
            or passes over the data, as in `{"epochs": 50}`, or it trains for only one. A `"sample_weight"`
            with a number for each row is shared out along with the rows. Default: `None`, no further
            arguments.
        n_jobs: How many models to train at the same time, each on a processor core of its own. `-1` uses
            every core. The results are the same either way. Default: `1`, one after another.
        verbose: How to show progress: `0` for not at all, `1` for a bar in a terminal or notebook and lines
            of text elsewhere, or `2` for lines everywhere. Default: `1`.

    Returns:
        A result that prints as a table, and that `tg.plot` can draw. It has these attributes:

        - `mean`: the mean error on the held-out folds, which is the best estimate of the error on new rows.
        - `spread`: the standard deviation of those errors, which says how much the luck of one split can
          matter.
        - `cv_errors`: an array with the error on each held-out fold.
        - `train_errors`: an array with each model's error on the rows that it was trained on.
        - `folds`: for each fold, a pair of arrays of row positions, `(trained on, held out)`.

    Example:
        A tree makes no mistakes on the penguins that it has learnt from. The held-out ones show that it does
        make a few.

        >>> X, y = tg.data.load_penguins()
        >>> make_tree = lambda: tg.trees.DecisionTreeClassifier()
        >>> result = tg.evaluation.cross_validate(make_tree, X, y, stratify=True, verbose=0)
        >>> result.train_errors
        array([0., 0., 0., 0., 0.])
        >>> 0 < result.mean < 0.05
        True
    """
    check_maker(make_model, "lambda: tg.trees.RandomForestClassifier(max_depth=3)")
    check_same_length(X, y)
    dealt = deal_folds(y, folds, stratify, groups, seed)
    job = functools.partial(try_fold, make_model, Trial((X, y), error, fit_options), dealt)
    errors = list(run_jobs(job, range(1, len(dealt) + 1), "fold", n_jobs, verbose))
    train_errors, cv_errors = np.transpose(errors)
    return CrossValidation(train_errors, cv_errors, dealt)


def try_fold(make_model: Callable[[], Any], trial: Trial, folds: Folds, number: int) -> tuple[float, float]:
    model, (trained_on, held_out) = make_model(), folds[number - 1]
    check_is_new(model)
    if number == 1:
        check_trains_for_long_enough(model, trial.fit_options or {}, len(trained_on))
    return trial.run(model, trained_on, trial.rows(held_out))
