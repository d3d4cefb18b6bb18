"""Choosing between models, by their errors on examples that they were not trained on."""

import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tinygrad_edu.evaluation.cross_validation import try_fold
from tinygrad_edu.evaluation.folds import Folds, deal_folds
from tinygrad_edu.evaluation.predictions import Error, error_on
from tinygrad_edu.evaluation.splits import Split, as_split
from tinygrad_edu.evaluation.trials import Examples, Trial, check_is_an_error, check_maker, weights_among
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.parallel import run_jobs
from tinygrad_edu.support.printing import for_printing
from tinygrad_edu.support.rows import join_rows
from tinygrad_edu.support.tables import check_same_length
from tinygrad_edu.support.text import format_table, with_spread


@dataclass(repr=False, eq=False)
class Selection:
    """Each candidate's errors; the `best` one, its trained `model`, and that model's `test_error`.

    With folds the errors are means, and `train_spread` and `cv_spread` are their standard deviations.
    """

    candidates: list[Any]
    train_errors: Array
    cv_errors: Array
    best: Any
    model: Any
    test_error: float | None
    train_spread: Array = None
    cv_spread: Array = None

    @for_printing
    def __repr__(self) -> str:
        columns = (
            with_spread(self.train_errors, self.train_spread),
            with_spread(self.cv_errors, self.cv_spread),
        )
        rows = [[name_of(c), train, cv, ""] for c, train, cv in zip(self.candidates, *columns, strict=True)]
        rows[self.cv_errors.argmin()][-1] = "← best"
        test = (
            "There is no test set."
            if self.test_error is None
            else f"Test error of the best: {self.test_error:.4g}"
        )
        return f"{format_table(['candidate', 'train error', 'cv error', ''], rows)}\n{test}"


def name_of(candidate: Any) -> str:
    name = (
        f"{candidate:.4g}" if isinstance(candidate, float) else str(getattr(candidate, "__name__", candidate))
    )
    return " ".join(name.split())[:60]


def select_model(
    make_model: Callable[[Any], Any],
    candidates: Iterable[Any],
    data: Split | Examples,
    *,
    error: Error | None = None,
    fit_options: Mapping[str, Any] | None = None,
    n_jobs: int | None = 1,
    verbose: int = 1,
    folds: int | None = None,
    stratify: bool = False,
    groups: Any = None,
    seed: int = 0,
) -> Selection:
    """Train `make_model(candidate)` for each candidate, and choose by the cross-validation error.

    Only the winner meets the test set. `error(y, yhat)` is `eval_cat_err` for a classifier and
    `eval_mse` otherwise. `fit_options` go to `fit`, and `n_jobs=-1` uses every core. A network's leading
    `TableEncoder` or `Normalization` layer, if you have not adapted it, is adapted to the training set.

    With little data, give `folds=5`. Each candidate is then judged as `cross_validate` does it, with
    `stratify`, `groups` and `seed`, on the training and cross-validation sets together, and the winner is
    trained once more on both. If you keep no test set, `data` can be just `(X, y)`.

    >>> x = np.linspace(-1, 1, 50)
    >>> data = tg.evaluation.split(x, x**2)
    >>> select_model(tg.evaluation.PolynomialRegression, [0, 1, 2], data, verbose=0).best
    2
    """
    check_maker(make_model, "lambda degree: PolynomialRegression(degree)")
    check_is_an_error(error, "select_model")
    if not (candidates := list(candidates)):
        raise ValueError("There are no candidates to choose from.")
    if folds is not None:
        if isinstance(data, Split) and (groups is not None or weights_among(fit_options or {})):
            raise ValueError(
                "groups and sample_weight have an entry for each row, but split has shuffled the rows, so "
                "they no longer line up. Give data=(X, y) instead. If you want a test set, set its rows "
                "aside first."
            )
        examples, test = _pooled(data)
        dealt = deal_folds(examples[1], folds, stratify, groups, seed)
        result = _by_folds(
            make_model, candidates, Trial(examples, error, fit_options), dealt, n_jobs, verbose
        )
    elif stratify or groups is not None:
        raise ValueError("stratify and groups say how to deal the rows into folds, so give folds=5 as well.")
    else:
        train, cv, test = as_split(data)
        result = _by_one_set(make_model, candidates, Trial(train, error, fit_options), cv, n_jobs, verbose)
    if len(test[1]):
        result.test_error = error_on(result.model, test, error)
    return result


def _by_one_set(
    make_model: Any, candidates: list[Any], trial: Trial, cv: Examples, n_jobs: int | None, verbose: int
) -> Selection:
    job = functools.partial(_try_candidate, make_model, trial, cv)
    errors: list[tuple[float, float]] = []
    for model, (train_error, cv_error) in run_jobs(job, candidates, "candidate", n_jobs, verbose):
        if all(cv_error < earlier for _, earlier in errors):
            best, best_model = candidates[len(errors)], model
        errors.append((train_error, cv_error))
    train_errors, cv_errors = np.transpose(errors)
    return Selection(candidates, train_errors, cv_errors, best, best_model, None)


def _try_candidate(make_model: Any, trial: Trial, cv: Examples, candidate: Any) -> tuple[Any, Any]:
    model = make_model(candidate)
    return model, trial.run(model, None, cv)


def _by_folds(
    make_model: Any,
    candidates: list[Any],
    trial: Trial,
    folds: Folds,
    n_jobs: int | None,
    verbose: int,
) -> Selection:
    job = functools.partial(_try_on_folds, make_model, trial, folds)
    errors = np.array(list(run_jobs(job, candidates, "candidate", n_jobs, verbose)))
    (train_errors, cv_errors), spreads = errors.mean(1).T, errors.std(1).T
    best = candidates[cv_errors.argmin()]
    trial.train(model := make_model(best), None)
    return Selection(candidates, train_errors, cv_errors, best, model, None, *spreads)


def _try_on_folds(make_model: Any, trial: Trial, folds: Folds, candidate: Any) -> list[Any]:
    make_this = functools.partial(make_model, candidate)
    return [try_fold(make_this, trial, folds, number) for number in range(1, len(folds) + 1)]


def _pooled(data: Any) -> tuple[Examples, Examples]:
    """The examples to deal into folds, and the test set."""
    if isinstance(data, tuple | list) and len(data) == 2:
        check_same_length(*data)
        return (data[0], data[1]), ((), ())
    train, cv, test = as_split(data, needs_cv=False)
    return (join_rows(train[0], cv[0]), join_rows(train[1], cv[1])), test
