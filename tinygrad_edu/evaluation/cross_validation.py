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

    With a few hundred rows, one cross-validation set is so small that its error is partly luck. So shuffle
    the rows into `folds` parts. For each part, train a fresh `make_model()` on all the others, and score it
    on that one. If two models' mean errors are much closer than the `spread`, do not trust the difference.

    - `stratify=True` gives every fold the same mix of classes.
    - `groups` has an entry for each row, such as its patient. A group's rows stay in one fold, or the model
      would be tested on people that it has already met.
    - `seed` decides the shuffle, so models that are given the same seed meet the same folds. Groups
      are dealt by their size, so with them it has no effect.
    - `error`, `fit_options`, `n_jobs` and `verbose` are as in `select_model`. A network needs its epochs:
      `fit_options={"epochs": 50}`. To judge by the ROC curve, give `error=auc_error`.

    The models are thrown away. When you have chosen one, train it once more, on all the rows.

    >>> X, y = tg.data.load_penguins()
    >>> result = cross_validate(tg.trees.DecisionTreeClassifier, X, y, stratify=True, verbose=0)
    >>> result.train_errors, result.mean < 0.05
    (array([0., 0., 0., 0., 0.]), True)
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
