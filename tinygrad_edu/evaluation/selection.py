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
    """Train a model for each candidate setting, and choose the one that does best on unseen examples.

    Some settings cannot be learnt by training, such as the degree of a polynomial, the size of a layer or the
    strength of a penalty, because the most flexible choice fits the training set best even when it is only
    learning noise. So this trains `make_model(candidate)` on the training set for each candidate, and chooses
    the one with the lowest error on the cross-validation (cv) set; of equals, the first. Only the winner
    meets the test set, so its test error is a fair estimate of its error on new data. Lesson 9 works through
    it.

    With little data, the cv set is so small that its error is partly luck. Then give `folds=5`. The training
    and cv sets are pooled and dealt into five parts, called folds. Each candidate is trained five times, each
    time with a different fold held out to score it, and is judged by its mean error. The winner is then
    trained once more, on the whole pool.

    If a network begins with a `TableEncoder` or `Normalization` layer that you have not adapted, that layer
    learns its scaling from the rows that the network is trained on, and from no others.

    Args:
        make_model: A function that takes one candidate and returns a new, untrained model, such as
            `lambda depth: tg.trees.DecisionTreeClassifier(max_depth=depth)`. Any model with `fit` and
            `predict` will do. A network must be compiled.
        candidates: The values to try, such as `[1, 2, 3]`. They can be anything that `make_model`
            understands, so use tuples or dicts to vary several settings at once.
        data: The three sets that `tg.evaluation.split` gives. With `folds`, it can be just `(X, y)` if you
            keep no test set. It must be so if you also give `groups` or a `"sample_weight"`, because `split`
            shuffles the rows, which then no longer line up with those.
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
        folds: How many folds to judge each candidate on, at least 2. Default: `None`, which judges it once,
            on the cv set.
        stratify: Whether to give every fold the same mix of classes. It needs `folds`. Default: `False`.
        groups: An entry for each row, such as the patient that the row is about. The rows of a group stay in
            one fold, so that no model is scored on a patient that it has met. It needs `folds`.
            Default: `None`, no groups.
        seed: A whole number that decides how the rows are shuffled into folds. It has no effect without
            `folds`, or with `groups`. Default: `0`.

    Returns:
        A result that prints as a table, and that `tg.plot` can draw. It has these attributes:

        - `best`: the winning candidate.
        - `model`: the winner's trained model, ready to predict.
        - `test_error`: that model's error on the test set, or `None` if there is no test set.
        - `candidates`: all the candidates, as a list.
        - `train_errors` and `cv_errors`: arrays with each candidate's errors. With `folds`, they are the
          means over the folds.
        - `train_spread` and `cv_spread`: with `folds`, the errors' standard deviations, which say how much
          they vary from fold to fold. Otherwise they are `None`.

    Example:
        The data lie on a parabola, so neither a constant nor a straight line can fit them.

        >>> x = np.linspace(-1, 1, 50)
        >>> data = tg.evaluation.split(x, x**2)
        >>> chosen = tg.evaluation.select_model(
        ...     lambda degree: tg.evaluation.PolynomialRegression(degree), [0, 1, 2], data, verbose=0
        ... )
        >>> chosen.best, round(chosen.test_error, 6)
        (2, 0.0)
        >>> chosen.model.predict([3]).round(6)
        array([9.])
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
