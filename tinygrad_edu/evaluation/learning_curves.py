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
    """Train new models on more and more of the training set, to see whether more data would help.

    For each size, a new model is trained on a random sample of that many training examples. Its error is
    measured on that sample, and on the whole cross-validation (cv) set. If the cv error is still falling at
    the largest size, and lies well above the training error, the model overfits, and more data is likely to
    help. If the two errors have levelled off close together, it will not: to do better, you need a more
    flexible model or better features. Lesson 10 is about telling the two apart.

    The samples are nested: the training set is shuffled, and each sample is taken from the start of it, so a
    larger one holds all of a smaller one. The shuffles come from a fixed seed, so every model that you try
    meets the same samples, whatever `tg.set_seed` was given.

    If a network begins with a `TableEncoder` or `Normalization` layer that you have not adapted, that layer
    learns its scaling from the rows that the network is trained on, and from no others.

    Args:
        make_model: A function of no arguments that returns a new, untrained model each time it is called,
            such as `lambda: tg.trees.DecisionTreeClassifier(max_depth=3)`. Any model with `fit` and `predict`
            will do. A network must be compiled.
        data: The three sets that `tg.evaluation.split` gives. The test set is not touched.
        sizes: The sizes to try: either all counts, such as `[10, 50, 200]`, or all shares of the training
            set, such as `[0.1, 0.5, 1.0]`, which are rounded up to whole examples. Default: `None`, which is
            eight evenly spaced shares from a tenth to the whole.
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
        repeats: How many times to train at each size, a whole number of at least 1. A small sample may be
            lucky or unlucky, which makes the curve jagged. `repeats=10` shuffles the training set ten times,
            takes a sample of each size from each shuffle, and averages their errors. It takes ten times as
            long. Default: `1`.

    Returns:
        A result that prints as a table, and that `tg.plot` can draw. It has these attributes:

        - `sizes`: an array with the number of examples in each sample.
        - `train_errors` and `cv_errors`: arrays with the errors at each size. With repeats, they are the
          means.
        - `train_spread` and `cv_spread`: with more than one repeat, the errors' standard deviations, which
          say how much they vary from sample to sample. Otherwise they are `None`.

    Raises:
        ValueError: If a size is below 1 or larger than the training set, or `repeats` is not a whole number
            of at least 1.

    Example:
        A parabola can pass through any two points, so the training error is 0 from the start. But it takes
        three points to find the right parabola, and only then does the cv error vanish.

        >>> x = np.linspace(0, 1, 100)
        >>> data = tg.evaluation.split(x, x**2)
        >>> make_model = lambda: tg.evaluation.PolynomialRegression(2)
        >>> curve = tg.evaluation.learning_curve(make_model, data, [2, 3, 60], repeats=5, verbose=0)
        >>> curve.train_errors.round(6)
        array([0., 0., 0.])
        >>> curve.cv_errors < 1e-9
        array([False,  True,  True])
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
