"""Checks of the losses and of precision, recall and F1, against counting one example at a time."""

import math
from statistics import fmean, harmonic_mean

import numpy as np
from numpy.random import Generator

from tinygrad_edu.exercises.checks.case import Case, likely
from tinygrad_edu.exercises.checks.compare import Function, compare, numbers
from tinygrad_edu.support.arrays import Array

COLUMN = likely(
    "a column against a vector. Two vectors work, but here yhat is (m, 1) and y is (m,). On whole arrays, "
    "NumPy then pairs every prediction with every answer, and in a loop, yhat[i] is an array and not a "
    "number. Give them one shape first: yhat.reshape(y.shape)."
)
NO_MEAN = "a sum in place of a mean. Divide by m, the number of examples."
SWAPPED = (
    "precision and recall are swapped. Precision divides by the examples that were PREDICTED to be 1, "
    "and recall by those that REALLY are 1."
)
NOTHING_TO_DIVIDE_BY = "For this input the formula would divide by zero. The exercise asks for 0 then."


def _cases(pairs: list[tuple[Array, Array]]) -> list[Case]:
    """Each pair of vectors, and then the larger ones again with yhat as a column."""
    columns = [Case({"y": y, "yhat": yhat[:, None]}, note=COLUMN) for y, yhat in pairs if len(y) > 1]
    return [Case({"y": y, "yhat": yhat}) for y, yhat in pairs] + columns


def _mean_of(loss: Function) -> Function:
    return lambda y, yhat: fmean(map(loss, y.tolist(), yhat.ravel().tolist()))


def check_logistic_loss(logistic_loss: Function, rng: Generator) -> None:
    labels = [[1], [0], [0, 1], [1, 0, 0, 1, 1]]
    pairs = [(np.array(y), rng.choice([0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8], len(y), False)) for y in labels]
    right = _mean_of(lambda y, p: -math.log(p if y else 1 - p))
    slips: dict[Function, str] = {
        lambda y, p: -right(y, p): "the minus signs are left out. A loss is never negative.",
        lambda y, p: right(y, p) * len(y): NO_MEAN,
        lambda y, p: right(y, p) / math.log(2): "np.log2. This loss uses the natural logarithm, np.log.",
        lambda y, p: -np.mean(y * np.log(p)): "the second term, for the examples whose y is 0, is left out.",
    }
    compare(logistic_loss, _cases(pairs), right, slips)


def check_eval_mse(eval_mse: Function, rng: Generator) -> None:
    right = _mean_of(lambda y, yhat: (yhat - y) ** 2 / 2)
    slips: dict[Function, str] = {
        lambda y, yhat: 2 * right(y, yhat): "the 1/2 is left out. The answer is twice what it should be.",
        lambda y, yhat: len(y) * right(y, yhat): NO_MEAN,
        lambda y, yhat: len(y) ** 2 * right(y, yhat): "/ 2 * m multiplies by m. Write / (2 * m).",
        lambda y, yhat: np.mean(yhat - y) ** 2 / 2: (
            "the mean is squared. Square each error, and then average."
        ),
    }
    compare(eval_mse, _cases([tuple(numbers(rng, 2, m)) for m in (1, 2, 5)]), right, slips)


def check_eval_cat_err(eval_cat_err: Function, rng: Generator) -> None:
    pairs = []
    for m, mistakes in [(1, 0), (1, 1), (3, 1), (7, int(rng.integers(2, 4)))]:
        y = rng.permutation(m)
        pairs.append((y, y + 2 * (rng.permutation(m) < mistakes)))
    right = _mean_of(lambda y, yhat: y != yhat)
    slips: dict[Function, str] = {
        lambda y, yhat: 1 - right(y, yhat): (
            "this is the accuracy, the share that are right. Count the wrong."
        ),
        lambda y, yhat: len(y) * right(y, yhat): NO_MEAN,
        lambda y, yhat: np.mean(abs(y - yhat)): (
            "classes are subtracted. Any wrong class counts as 1 mistake."
        ),
    }
    compare(eval_cat_err, _cases(pairs), right, slips)


def _share_confirmed(claimed: Array, confirmed: Array) -> float:
    verdicts = [confirmed[i] for i in range(len(claimed)) if claimed[i]]
    return fmean(verdicts) if verdicts else 0.0


def _skewed_cases(rng: Generator) -> list[Case]:
    cases = []
    for counts in [[1, 1, 0, 0], [1, 0, 1, 1], rng.permutation([2, 3, 4, 6]).tolist()]:  # TP, FP, FN and TN
        y, yhat = rng.permutation(np.repeat([[1, 1], [0, 1], [1, 0], [0, 0]], counts, axis=0)).T
        cases.append(Case({"y": y, "yhat": yhat}))
    for y, yhat in [([1, 0], [0, 0]), ([0, 0], [1, 0]), ([0], [0])]:
        cases.append(Case({"y": np.array(y), "yhat": np.array(yhat)}, note=NOTHING_TO_DIVIDE_BY))
    return cases


def check_precision(precision: Function, rng: Generator) -> None:
    compare(
        precision, _skewed_cases(rng), lambda y, yhat: _share_confirmed(yhat, y), {_share_confirmed: SWAPPED}
    )


def check_recall(recall: Function, rng: Generator) -> None:
    compare(
        recall, _skewed_cases(rng), _share_confirmed, {lambda y, yhat: _share_confirmed(yhat, y): SWAPPED}
    )


def check_f1(f1: Function, rng: Generator) -> None:
    pairs = [*(rng.permutation(np.arange(1, 9)).reshape(4, 2) / 10).tolist(), (0.0, 0.5)]
    cases = [Case({"P": P, "R": R}) for P, R in pairs] + [
        Case({"P": 0.0, "R": 0.0}, note=NOTHING_TO_DIVIDE_BY)
    ]
    slips: dict[Function, str] = {
        lambda P, R: (P + R) / 2: "this is the plain mean, which lets a high recall hide a low precision.",
        lambda P, R: P * R / (P + R): "the factor of 2 is left out.",
    }
    compare(f1, cases, lambda P, R: harmonic_mean([P, R]), slips)
