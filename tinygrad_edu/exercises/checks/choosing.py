"""Checks of the split into three sets, by what any right split has in common, and of choosing a degree."""

from typing import Any

import numpy as np
from numpy.random import Generator

from tinygrad_edu.exercises.checks.case import Case
from tinygrad_edu.exercises.checks.compare import (
    Function,
    Several,
    close,
    compare,
    is_numbers,
    numbers,
    require,
)
from tinygrad_edu.exercises.checks.describe import show
from tinygrad_edu.support.arrays import Array

SETS = ("train", "cv", "test")
TRAIN, CV, TEST = range(3)


def _split(function: Function, m: int, rng: Generator) -> tuple[Case, list[Array], list[Array]]:
    """A case, and for each set its x and its rows. Each y is the number of its row, so any shuffle shows."""
    case = Case({"x": numbers(rng, m), "y": np.arange(float(m))})
    sets = case.run(lambda x, y: function(x, y, rng))
    if not _is_sequence(sets, 3) or not all(_is_sequence(s, 2) and all(map(is_numbers, s)) for s in sets):
        wanted = "Expected three pairs: [(x_train, y_train), (x_cv, y_cv), (x_test, y_test)]"
        raise case.wrong("returned the wrong kind of thing", wanted, show("got", sets))
    for name, (x, y), size in zip(SETS, sets, [m * 3 // 5, m // 5, m // 5], strict=True):
        if not np.shape(x) == np.shape(y) == (size,):
            shapes = f"Expected x and y of shape ({size},), and got {np.shape(x)} and {np.shape(y)}."
            raise case.wrong(f"gave the wrong shape for the {name} set", shapes)
    rows = np.concatenate([y for _, y in sets])
    if sorted(rows) != list(range(m)):
        cause = "the sets overlap, or y was changed. Shuffle once, and cut that one order into three."
        raise case.wrong("did not deal out each example exactly once", show("all the y", rows), cause=cause)
    if m > 20 and abs(np.diff(rows)).mean() < 3:
        raise case.wrong("did not shuffle", show("all the y", rows), cause="rng.permutation is not used.")
    return case, [np.asarray(x) for x, _ in sets], [np.asarray(y, int) for _, y in sets]


def _is_sequence(value: Any, length: int) -> bool:
    return isinstance(value, list | tuple) and len(value) == length


def check_split_three(split_three: Function, rng: Generator) -> None:
    for m in (5, 10, 35):
        case, xs, rows = _split(split_three, m, rng)
        for name, x, its_rows in zip(SETS, xs, rows, strict=True):
            if not close(right := case.arguments["x"][its_rows], x):
                details = "\n".join([show("y", its_rows), show("their own x", right), show("got", x)])
                cause = "x and y are shuffled separately. Pick from both with the same row numbers."
                raise case.wrong(f"parted x from y in the {name} set", details, cause=cause)


def check_split_and_scale(split_and_scale: Function, rng: Generator) -> None:
    for m in (5, 10, 35):
        case, xs, rows = _split(split_and_scale, m, rng)
        x, train = case.arguments["x"], case.arguments["x"][rows[TRAIN]]
        slips = {
            "scaling before splitting. The mean and the std are those of all the examples, so the test set "
            "has had a say in the training. Split first.": [_scaled(x[r], x) for r in rows],
            "each set is scaled by its own mean and std, so the same x means something else in each. Use "
            "the training set's for all three.": [_scaled(x[r], x[r]) for r in rows],
            "x is not scaled at all.": [x[r] for r in rows],
        }
        if cause := next((words for words, sets in slips.items() if all(map(close, sets, xs))), ""):
            case.note = f"Likely cause: {cause}"
        for name, its_x, its_rows in zip(SETS, xs, rows, strict=True):
            label = f"the {name} set's x (its rows are {its_rows.tolist()})"
            require(case, _scaled(x[its_rows], train), its_x, label)


def _scaled(x: Array, by: Array) -> Any:
    with np.errstate(all="ignore"):
        return (x - by.mean()) / by.std()


def _choosing(choose_on: int, report_on: int) -> Function:
    def choose(train: Any, cv: Any, test: Any, degrees: list[int]) -> Several:
        errors = {}
        for degree in degrees:
            weights = np.linalg.lstsq(np.vander(train[0], degree + 1), train[1])[0]
            residuals = [np.vander(x, degree + 1) @ weights - y for x, y in (train, cv, test)]
            errors[degree] = [float(r @ r) / (2 * len(r)) for r in residuals]
        ranked = sorted(degrees, key=lambda degree: errors[degree][choose_on])
        if close(errors[ranked[0]][choose_on], errors[ranked[1]][choose_on]):
            return Several(degree=np.nan)  # a tie, which no case may have
        return Several(degree=ranked[0], error=errors[ranked[0]][report_on])

    return choose


def check_choose_degree(choose_degree: Function, rng: Generator) -> None:
    cases: list[Case] = []
    for m, degrees in [(5, [1, 2]), (7, [1, 2, 4]), (9, [0, 1, 3, 5])]:
        while True:  # until choosing on any other set gives another degree
            sets = [tuple(numbers(rng, 2, size)) for size in (m, 3, 3)]
            case = Case(dict(zip(SETS, sets, strict=True)) | {"degrees": degrees})
            by_train, by_cv, by_test = (case.call(_choosing(on, TEST))["degree"] for on in (TRAIN, CV, TEST))
            if by_cv in degrees and by_test in degrees and by_cv not in (by_train, by_test):
                break
        cases.append(case)
    slips = {
        _choosing(TEST, TEST): (
            "choosing on the test set. Its error is then too low, because the winner was picked for doing "
            "well on it. Choose on cv."
        ),
        _choosing(TRAIN, TEST): "choosing on the training set, where the highest degree always wins.",
        _choosing(CV, CV): "the error is that on cv, which flatters the winner. Report its error on test.",
    }
    compare(choose_degree, cases, _choosing(CV, TEST), slips)
