"""Would more data help? Train on more and more of it, and watch the errors."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tinygrad_edu.evaluation.predictions import Error
from tinygrad_edu.evaluation.splits import Split, as_split, mixed_order
from tinygrad_edu.evaluation.trials import Examples, Trial, check_maker
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import whole_number
from tinygrad_edu.support.parallel import run_jobs
from tinygrad_edu.support.printing import for_printing
from tinygrad_edu.support.progress import Progress
from tinygrad_edu.support.text import format_table, with_spread


@dataclass(repr=False, eq=False)
class LearningCurve:
    """The errors of a model trained on each of `sizes` examples.

    With repeats they are means, and `train_spread` and `cv_spread` are their standard deviations.
    """

    sizes: Array
    train_errors: Array
    cv_errors: Array
    train_spread: Array = None
    cv_spread: Array = None

    @for_printing
    def __repr__(self) -> str:
        columns = (
            [f"{n:,}" for n in self.sizes],
            with_spread(self.train_errors, self.train_spread),
            with_spread(self.cv_errors, self.cv_spread),
        )
        return format_table(["examples", "train error", "cv error"], zip(*columns, strict=True), left=0)


def learning_curve(
    make_model: Callable[[], Any],
    data: Split,
    sizes: Sequence[float] | None = None,
    *,
    error: Error | None = None,
    fit_options: Mapping[str, Any] | None = None,
    n_jobs: int | None = 1,
    verbose: int = 1,
    repeats: int = 1,
) -> LearningCurve:
    """Train a fresh `make_model()` on more and more of the training set, to see whether data would help.

    `sizes` are counts, or shares of the training set. A small sample may be lucky or unlucky, which makes the
    curve jagged; `repeats=10` draws ten samples of each size, and averages their errors. The other options
    are `select_model`'s.
    """
    check_maker(make_model, "lambda: PolynomialRegression(2)")
    train, cv, _ = as_split(data)
    m, given = len(train[1]), np.linspace(0.1, 1, 8) if sizes is None else np.asarray(sizes)
    if given.dtype.kind == "f" and given.size:
        given = np.unique(np.ceil(given * m if given.max() <= 1 else given).astype(int))
    counts = [whole_number("Each size", size) for size in given]
    if not counts or max(counts) > m:
        raise ValueError(f"sizes must be from 1 to {m}, the size of the training set, not {sizes!r}.")

    trial, rng, runs = Trial(train, error, fit_options), np.random.default_rng(0), []
    with Progress("repeat", whole_number("repeats", repeats), verbose if repeats > 1 else 0) as progress:
        for _ in range(repeats):
            job = functools.partial(_try_size, make_model, trial, mixed_order(m, rng), cv)
            runs.append(list(run_jobs(job, counts, "size", n_jobs, verbose if repeats == 1 else 0)))
            progress.finish_round()
    spreads = np.std(runs, 0).T if repeats > 1 else ()
    return LearningCurve(np.array(counts), *np.mean(runs, 0).T, *spreads)


def _try_size(make_model: Any, trial: Trial, order: Array, cv: Examples, size: int) -> tuple[float, float]:
    return trial.run(make_model(), order[:size], cv)
