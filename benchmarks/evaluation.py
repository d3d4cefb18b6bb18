"""Metrics on a million rows beside scikit-learn's, and a sweep on one worker and on two."""

from functools import partial

import numpy as np
from measure import median_seconds, timed
from sklearn import metrics

import tinygrad_edu as tg
from tinygrad_edu import evaluation, nn


def network(width: int) -> tg.Sequential:
    model = tg.Sequential([nn.Dense(width, "relu"), nn.Dense(width, "relu"), nn.Dense(10)])
    model.compile(loss=nn.SparseCategoricalCrossentropy(from_logits=True))
    return model


def main() -> None:
    rng = np.random.default_rng(0)
    scores, classes = rng.random(10**6), rng.integers(10, size=(2, 10**6))
    y, yhat = (rng.random(10**6) < scores).astype(int), (scores > 0.5).astype(int)
    for ours, theirs, arguments, settings in [
        (evaluation.eval_mse, metrics.mean_squared_error, (scores, 1 - scores), {}),
        (evaluation.accuracy, metrics.accuracy_score, classes, {}),
        (evaluation.precision, metrics.precision_score, (y, yhat), {}),
        (evaluation.recall, metrics.recall_score, (y, yhat), {}),
        (evaluation.f1_score, metrics.f1_score, classes, {"average": "macro"}),
        (evaluation.confusion_matrix, metrics.confusion_matrix, classes, {}),
        (evaluation.precision_recall_curve, metrics.precision_recall_curve, (y, scores), {}),
    ]:
        times = (1000 * median_seconds(partial(each, *arguments, **settings), 9) for each in (ours, theirs))
        print("{}: {:.1f} ms, scikit-learn {:.1f} ms".format(ours.__name__, *times))

    X, y = tg.data.load_digits()
    sweep = partial(
        evaluation.select_model,
        network,
        range(24, 56, 4),
        evaluation.split(X / 16, y),
        fit_options={"epochs": 300},
        verbose=0,
    )
    for _ in range(3):
        one, two = (timed(partial(sweep, n_jobs=n_jobs))[0] for n_jobs in (1, 2))
        print(f"Eight networks: {one:.1f} s on one worker, {two:.1f} s on two, {one / two:.2f} times as fast")


if __name__ == "__main__":
    main()
