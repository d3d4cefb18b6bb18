"""Training many models to compare them: over candidates, and over the size of the training set."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tinygrad_edu.evaluation.directions import is_probably_a_score
from tinygrad_edu.evaluation.predictions import Error, error_on, is_network
from tinygrad_edu.evaluation.splits import Split, as_split, mixed_order
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import warn, whole_number
from tinygrad_edu.support.parallel import run_jobs
from tinygrad_edu.support.printing import for_printing
from tinygrad_edu.support.tables import take_rows
from tinygrad_edu.support.text import format_table


@dataclass(repr=False, eq=False)
class Selection:
    """Each candidate's errors; the `best` one, its trained `model`, and that model's `test_error`."""

    candidates: list[Any]
    train_errors: Array
    cv_errors: Array
    best: Any
    model: Any
    test_error: float | None

    @for_printing
    def __repr__(self) -> str:
        rows = [
            [name_of(c), f"{train:.4g}", f"{cv:.4g}", ""]
            for c, train, cv in zip(self.candidates, self.train_errors, self.cv_errors, strict=True)
        ]
        rows[self.cv_errors.argmin()][-1] = "← best"
        test = (
            "There is no test set."
            if self.test_error is None
            else f"Test error of the best: {self.test_error:.4g}"
        )
        return f"{format_table(['candidate', 'train error', 'cv error', ''], rows)}\n{test}"


@dataclass(repr=False, eq=False)
class LearningCurve:
    """The errors of a model trained on each of `sizes` examples."""

    sizes: Array
    train_errors: Array
    cv_errors: Array

    @for_printing
    def __repr__(self) -> str:
        rows = zip(self.sizes, self.train_errors, self.cv_errors, strict=True)
        return format_table(
            ["examples", "train error", "cv error"],
            ([f"{n:,}", f"{t:.4g}", f"{cv:.4g}"] for n, t, cv in rows),
            left=0,
        )


def name_of(candidate: Any) -> str:
    name = (
        f"{candidate:.4g}" if isinstance(candidate, float) else str(getattr(candidate, "__name__", candidate))
    )
    return " ".join(name.split())[:60]


def select_model(
    make_model: Callable[[Any], Any],
    candidates: Iterable[Any],
    data: Split,
    *,
    error: Error | None = None,
    fit_options: Mapping[str, Any] | None = None,
    n_jobs: int | None = 1,
    verbose: int = 1,
) -> Selection:
    """Train `make_model(candidate)` for each candidate, and choose by the cross-validation error.

    Only the winner meets the test set. `error(y, yhat)` is `eval_cat_err` for a classifier and
    `eval_mse` otherwise. `fit_options` go to `fit`, and `n_jobs=-1` uses every core. A network's leading
    `Normalization` layer, if you have not adapted it, is adapted to the training set.

    >>> x = np.linspace(-1, 1, 50)
    >>> data = tg.evaluation.split(x, x**2)
    >>> select_model(tg.evaluation.PolynomialRegression, [0, 1, 2], data, verbose=0).best
    2
    """
    _check_maker(make_model, "lambda degree: PolynomialRegression(degree)")
    candidates, (train, cv, test) = list(candidates), as_split(data)
    if not candidates:
        raise ValueError("There are no candidates to choose from.")
    if is_probably_a_score(name := getattr(error, "__name__", "")):
        warn(
            f"select_model chooses the candidate with the lowest error, but by its name, {name} is better "
            f"when it is higher, so the worst would win. Turn it round: error=lambda y, yhat: 1 - {name}(y, "
            "yhat)."
        )
    job = functools.partial(_try_candidate, make_model, train, cv, error, fit_options)
    errors: list[tuple[float, float]] = []
    for model, train_error, cv_error in run_jobs(job, candidates, "candidate", n_jobs, verbose):
        if all(cv_error < earlier for _, earlier in errors):
            best, best_model = candidates[len(errors)], model
        errors.append((train_error, cv_error))
    test_error = error_on(best_model, test, error) if len(test[1]) else None
    train_errors, cv_errors = np.transpose(errors)
    return Selection(candidates, train_errors, cv_errors, best, best_model, test_error)


def learning_curve(
    make_model: Callable[[], Any],
    data: Split,
    sizes: Sequence[float] | None = None,
    *,
    error: Error | None = None,
    fit_options: Mapping[str, Any] | None = None,
    n_jobs: int | None = 1,
    verbose: int = 1,
) -> LearningCurve:
    """Train a fresh `make_model()` on more and more of the training set, to see whether data would help.

    `sizes` are counts, or shares of the training set. The other options are `select_model`'s.
    """
    _check_maker(make_model, "lambda: PolynomialRegression(2)")
    train, cv, _ = as_split(data)
    m, given = len(train[1]), np.linspace(0.1, 1, 8) if sizes is None else np.asarray(sizes)
    if given.dtype.kind == "f" and given.size:
        given = np.unique(np.ceil(given * m if given.max() <= 1 else given).astype(int))
    counts = [whole_number("Each size", size) for size in given]
    if not counts or max(counts) > m:
        raise ValueError(f"sizes must be from 1 to {m}, the size of the training set, not {sizes!r}.")
    order = mixed_order(m, np.random.default_rng(0))  # in case the examples are sorted
    job = functools.partial(_try_size, make_model, order, train, cv, error, fit_options)
    train_errors, cv_errors = np.transpose(list(run_jobs(job, counts, "size", n_jobs, verbose)))
    return LearningCurve(np.array(counts), train_errors, cv_errors)


def _check_maker(make_model: Any, example: str) -> None:
    if not callable(make_model) or (hasattr(make_model, "fit") and not isinstance(make_model, type)):
        raise TypeError(f"make_model must make a new model each time it is called, as in `{example}`.")


def _try_candidate(
    make_model: Any, train: Any, cv: Any, error: Error | None, options: Any, candidate: Any
) -> tuple[Any, float, float]:
    model = _trained(make_model(candidate), train, options)
    return model, error_on(model, train, error), error_on(model, cv, error)


def _try_size(
    make_model: Any, order: Array, train: Any, cv: Any, error: Error | None, options: Any, size: int
) -> tuple[float, float]:
    subset = take_rows(train[0], order[:size]), take_rows(train[1], order[:size])
    model = _trained(make_model(), subset, options)
    return error_on(model, subset, error), error_on(model, cv, error)


def _trained(model: Any, train: tuple[Any, Any], options: Mapping[str, Any] | None) -> Any:
    if not hasattr(model, "fit"):
        raise TypeError(f"make_model must return a model with fit and predict, not {model!r:.60}.")
    quiet = {"verbose": 0} if is_network(model) else {}
    if is_network(model) and model.layers and not getattr(model.layers[0], "is_adapted", True):
        model.layers[0].adapt(train[0])
    model.fit(*train, **{**quiet, **(options or {})})
    return model
