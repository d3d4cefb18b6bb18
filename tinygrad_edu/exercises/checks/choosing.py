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
    dealt = show("your y_train, y_cv and y_test, end to end", rows)
    if sorted(rows) != list(range(m)):
        cause = "the sets overlap, or y was changed. Shuffle once, and cut that one order into three."
        raise case.wrong("did not deal out each example exactly once", dealt, cause=cause)
    if m > 20 and abs(np.diff(rows)).mean() < 3:
        cause = "rng.permutation is not used to pick the rows. It gives an order, but moves nothing itself."
        raise case.wrong("did not shuffle", dealt, cause=cause)
    return case, [np.asarray(x) for x, _ in sets], [np.asarray(y, int) for _, y in sets]


def _is_sequence(value: Any, length: int) -> bool:
    return isinstance(value, list | tuple) and len(value) == length


def check_split_three(split_three: Function, rng: Generator) -> None:
    for m in (5, 10, 35):
        case, xs, rows = _split(split_three, m, rng)
        for name, x, its_rows in zip(SETS, xs, rows, strict=True):
            if not close(right := case.arguments["x"][its_rows], x):
                shown = {f"your y_{name}": its_rows, "the x that belong to those": right, f"your x_{name}": x}
                details = "\n".join(map(show, shown, shown.values()))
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


def _fitted(examples: Any, degree: int, x: Array) -> Any:
    weights = np.linalg.lstsq(np.vander(examples[0], degree + 1), examples[1])[0]
    return np.vander(x, degree + 1) @ weights


def _errors(fit_on: Any, judge_on: Any, degrees: list[int]) -> list[float]:
    x, y = judge_on
    return [float(np.mean((_fitted(fit_on, degree, x) - y) ** 2)) / 2 for degree in degrees]


def _choosing(choose_on: int, report_on: int, refit: bool = False, by_position: bool = False) -> Function:
    def choose(train: Any, cv: Any, test: Any, degrees: list[int]) -> Several:
        sets = train, cv, test
        position = int(np.argmin(_errors(train, sets[choose_on], degrees)))
        errors = _errors(np.hstack([train, cv]) if refit else train, sets[report_on], degrees)
        return Several(degree=position if by_position else degrees[position], error=errors[position])

    return choose


def _telling_case(rng: Generator, m: int, degrees: list[int], ranks: list[int]) -> Case:
    """Sets for which cv ranks the degrees like this, with 0 the best, and each set prefers another."""
    winner = ranks.index(0)
    while True:
        train, test, x = tuple(numbers(rng, 2, m)), tuple(numbers(rng, 2, 3)), numbers(rng, 3)
        cv = x, (_fitted(train, degrees[winner], x) + numbers(rng, 3) / 10).round(1)
        on_train, on_cv, on_test = (np.array(_errors(train, each, degrees)) for each in (train, cv, test))
        ranked = on_cv[np.argsort(ranks)]
        clear = all(ranked[1:] > 1.1 * ranked[:-1]) and on_test[winner] > 1.01 * min(on_test)
        if clear and len({winner, on_train.argmin(), on_test.argmin()}) == min(len(degrees), 3):
            return Case({"train": train, "cv": cv, "test": test, "degrees": degrees})


def check_choose_degree(choose_degree: Function, rng: Generator) -> None:
    cases = [_telling_case(rng, 5, [1, 2], [0, 1]), _telling_case(rng, 7, [0, 3, 4], [1, 0, 2])]
    cases += [_telling_case(rng, 12, [0, 2, 5, 6], [2, 3, 0, 1])]  # the error rises before it falls
    slips = {
        _choosing(TEST, TEST): (
            "choosing on the test set. Its error is then too low, because the winner was picked for doing "
            "well on it. Choose on cv."
        ),
        _choosing(TRAIN, TEST): "choosing on the training set, where the highest degree always wins.",
        _choosing(CV, CV): "the error is that on cv, which flatters the winner. Report its error on test.",
        _choosing(CV, TEST, by_position=True): "this is the winner's position in the list, not its degree.",
        _choosing(CV, TEST, refit=True): (
            "the winner is fitted again, on train and cv together. That is a fair thing to do, but this "
            "exercise asks for the error of the model that was fitted on train."
        ),
    }
    compare(choose_degree, cases, _choosing(CV, TEST), slips)
