"""Checks of the dense layer, the sigmoid and the softmax, against arithmetic on one number at a time."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from tinygrad_edu.exercises.checks.case import Case, likely
from tinygrad_edu.exercises.checks.compare import RETURN_IN_LOOP, Function, compare, numbers
from tinygrad_edu.support.arrays import Array

TRANSPOSED = (
    "W is transposed, or on the wrong side. W has a row for each feature and a COLUMN for each unit, so "
    "unit j's weights are W[:, j], and the examples go on the left of the product."
)
NO_BIAS = "the bias is left out. Each unit adds its own b[j]."
OVERFLOW = likely(
    "overflow. Small numbers work, but exp of anything above 709 is inf, and inf / inf is nan. "
    "Choose a form of the formula in which what goes into exp is never above 0."
)
NO_SHIFT = likely(
    "overflow, because there is no shift by the maximum. Small scores work, but exp of anything above 709 "
    "is inf. Subtract each row's largest score from that row before you take exp."
)
ONE_SHIFT = likely(
    "one maximum for all the rows. Here one row is far below the other, so all its exps are rounded to 0. "
    "Subtract from each row its OWN maximum."
)
NOT_THE_LARGEST = "what is subtracted is not the row's LARGEST score, so exp can still overflow."
LOG_OF_ZERO = likely(
    "the logarithm of a probability. Here one is so small that it is rounded to 0, and log(0) is -inf. "
    "Work with s - log(sum(exp(s))), which never forms the probability. If you already do, then "
    + NOT_THE_LARGEST
)


def _unit_by_unit(x: Array, W: Array, b: Array) -> Array:
    return np.array([sum(x[i] * W[i, j] for i in range(len(x))) + b[j] for j in range(len(b))])


def check_dense_loop(dense_loop: Function, rng: Generator) -> None:
    sizes = [(1, 1), (2, 2), (2, 3), (4, 2)]
    cases = [Case({"x": numbers(rng, n), "W": numbers(rng, n, k), "b": numbers(rng, k)}) for n, k in sizes]
    slips: dict[Function, str] = {
        lambda x, W, b: W @ x + b: TRANSPOSED,
        lambda x, W, b: np.array([W[j] @ x + b[j] for j in range(len(W))]): TRANSPOSED,
        lambda x, W, b: x @ W: NO_BIAS,
        lambda x, W, b: (x @ W + b)[:1]: RETURN_IN_LOOP,
        lambda x, W, b: np.trunc(
            x @ W + b
        ): "an array of whole numbers cuts off the fractions. Use np.zeros.",
        lambda x, W, b: x @ W + len(x) * b: (
            "the bias is added once for each feature. Add it once, at the end."
        ),
    }
    compare(dense_loop, cases, _unit_by_unit, slips)


def check_dense(dense: Function, rng: Generator) -> None:
    sizes = [(1, 1, 1), (1, 2, 2), (2, 2, 2), (1, 2, 3), (4, 3, 2)]
    cases = [
        Case({"X": numbers(rng, m, n), "W": numbers(rng, n, k), "b": numbers(rng, k)}) for m, n, k in sizes
    ]
    slips: dict[Function, str] = {
        lambda X, W, b: X @ W.T + b: TRANSPOSED,
        lambda X, W, b: W @ X + b: TRANSPOSED,
        lambda X, W, b: W.T @ X + b: TRANSPOSED,
        lambda X, W, b: X @ W: NO_BIAS,
        lambda X, W, b: X * W + b: "* in place of @. * multiplies element by element, and adds nothing up.",
    }
    compare(dense, cases, lambda X, W, b: np.array([_unit_by_unit(x, W, b) for x in X]), slips)


def true_sigmoid(z: Array) -> Array:
    return (1 + np.tanh(z / 2)) / 2  # another road to the same function


def huge(rng: Generator) -> float:
    return float(rng.integers(800, 1000))


def check_sigmoid(sigmoid: Function, rng: Generator, name: str = "z") -> None:
    cases = [Case({name: numbers(rng, *shape)}) for shape in [(1,), (4,), (2, 3)]]
    cases += [Case({name: np.array([-1.5, 0.0, 1.5])})]
    cases += [Case({name: np.array([sign * huge(rng)])}, note=OVERFLOW) for sign in (1, -1)]
    slips: dict[Function, str] = {
        lambda z: true_sigmoid(-z): (
            "a sign is wrong. A large z must give nearly 1, so the formula has exp(-z)."
        ),
        lambda z: true_sigmoid(abs(z)): (
            "negative numbers are treated as positive. They need the other formula."
        ),
    }
    compare(sigmoid, cases, true_sigmoid, slips)


def true_log_softmax(Z: Array) -> Array:
    def of_row(row: Array) -> list[float]:
        return [z - max(row) - math.log(sum(math.exp(other - max(row)) for other in row)) for z in row]

    return np.apply_along_axis(of_row, -1, Z)


def true_softmax(Z: Array) -> Array:
    return np.exp(true_log_softmax(Z))


def extreme_scores(rng: Generator) -> list[tuple[Array, str]]:
    """Scores that defeat the textbook's formula, each with what it shows."""
    return [(huge(rng) + numbers(rng, 1, 2), NO_SHIFT), (numbers(rng, 2, 2) - [[0], [huge(rng)]], ONE_SHIFT)]


def far_apart(rng: Generator) -> Array:
    return np.array([[huge(rng), -huge(rng)]])


def wrong_axes(finish: Function) -> dict[Function, str]:
    """The ways to normalize along the wrong axis. `finish` turns probabilities into the answer."""

    def ratio(Z: Array, shift: dict[str, Any], total: dict[str, Any]) -> Any:
        powers = np.exp(Z - (Z.max(**shift) if shift else 0))
        return finish(powers / powers.sum(**total))

    rows, flat = {"axis": -1, "keepdims": True}, {"axis": -1}
    columns, whole = {"axis": 0, "keepdims": True}, {"axis": None}
    wrong_axis = "the wrong axis. Each ROW is one example, so max and sum must run along the last axis."
    no_keepdims = (
        "keepdims=True is missing, so a result for each row is lined up with the columns: the wrong axis. "
        "With it, max and sum give a column of shape (m, 1)."
    )
    slips = [(shift, total, wrong_axis) for shift in ({}, rows, columns) for total in (columns, whole)]
    slips += [(columns, rows, wrong_axis), (flat, rows, no_keepdims)]
    slips += [(shift, flat, no_keepdims) for shift in ({}, rows, flat)]
    return {(lambda Z, s=shift, t=total: ratio(Z, s, t)): words for shift, total, words in slips}


def check_softmax(softmax: Function, rng: Generator) -> None:
    cases = [Case({"Z": numbers(rng, *shape)}) for shape in [(1, 2), (2, 2), (2, 3), (4, 3)]]
    cases += [Case({"Z": Z}, note=note) for Z, note in extreme_scores(rng)]
    cases += [Case({"Z": far_apart(rng)}, note=likely(NOT_THE_LARGEST))]
    compare(softmax, cases, true_softmax, wrong_axes(lambda p: p))


def check_log_softmax(log_softmax: Function, rng: Generator) -> None:
    cases = [Case({"Z": numbers(rng, *shape)}) for shape in [(1, 2), (2, 2), (2, 3), (4, 3)]]
    last_axis = (
        "This input does not have two axes. Use axis=-1, which is the last axis however many there are."
    )
    cases += [Case({"Z": numbers(rng, *shape)}, note=last_axis) for shape in [(3,), (2, 2, 3)]]
    cases += [Case({"Z": Z}, note=note) for Z, note in extreme_scores(rng)]
    cases += [Case({"Z": far_apart(rng)}, note=LOG_OF_ZERO)]
    compare(log_softmax, cases, true_log_softmax, wrong_axes(np.log))
