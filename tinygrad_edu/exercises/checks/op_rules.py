"""Checks of undoing broadcasting, and of the rules for sums, reshaping, the matrix product and indexing."""

from typing import Any

import numpy as np
from numpy.random import Generator

from tinygrad_edu.exercises.checks.case import Case, likely
from tinygrad_edu.exercises.checks.compare import Function, compare, numbers
from tinygrad_edu.exercises.checks.nudging import slopes
from tinygrad_edu.exercises.checks.rules import compare_rule, rule_case
from tinygrad_edu.support.arrays import Array

LOST_AXIS = likely(
    "g is lined up with the wrong axis of a. NumPy lines shapes up at their right-hand ends, so first put "
    "back the axis that disappeared, with np.expand_dims(g, axis)."
)
STACK = likely(".T on a stack of matrices. It reverses all the axes. Use .mT, which exchanges the last two.")


def check_unbroadcast(unbroadcast: Function, rng: Generator) -> None:
    def nudged(g: Array, shape: tuple[int, ...]) -> Array:
        return slopes(lambda x: np.sum(g * x), np.zeros(shape))

    size_one = likely(
        "an axis of size 1. It was stretched, so g must be summed along it too, with keepdims=True so that "
        "the axis stays. The axes of g and of the shape match only after the added ones are gone."
    )
    added = [
        ((2,), (2,)),
        ((2,), ()),
        ((2, 3), (3,)),
        ((2, 2), (2,)),
        ((), ()),
        ((2, 3), ()),
        ((2, 3, 2), (2,)),
    ]
    stretched = [((2,), (1,)), ((2, 3), (2, 1)), ((2, 3), (1, 3)), ((2, 3), (1, 1)), ((1, 3), (1, 3))]
    stretched += [((2, 3), (1,)), ((2, 2, 3), (2, 1)), ((3, 2, 2), (1, 2)), ((2, 3, 2), (2, 1, 2))]
    cases = [
        Case({"g": numbers(rng, *large), "shape": small}, note=note)
        for pairs, note in [(added, ""), (stretched, size_one)]
        for large, small in pairs
    ]
    mean = "a mean in place of a sum. Nudging the value nudges ALL its copies, so their effects add up."
    compare(unbroadcast, cases, nudged, {lambda g, shape: nudged(g, shape) * np.prod(shape) / g.size: mean})


def _reductions(rng: Generator, forward: Function) -> list[Case]:
    first: list[Any] = [((2,), None), ((2, 3), None), ((2,), 0), ((2, 3), 0)]
    later = [((2, 2), 1), ((2, 3), 1), ((2, 3), -1), ((2, 3, 4), 1)]
    return [
        rule_case(rng, forward, {"a": numbers(rng, *shape)}, note, axis=axis)
        for pairs, note in [(first, ""), (later, LOST_AXIS)]
        for shape, axis in pairs
    ]


def check_total_rule(rule: Function, rng: Generator) -> None:
    slips = {
        lambda g, y, a, axis: [g]: "g is not copied out. Every element of a needs a gradient of its own."
    }
    compare_rule(rule, np.sum, _reductions(rng, np.sum), slips)


def check_mean_rule(rule: Function, rng: Generator) -> None:
    wrong_m = (
        "the wrong m. It is the number of elements in ONE mean: a.shape[axis], or a.size if axis is None."
    )
    slips: dict[Function, str] = {
        lambda g, y, a, axis: [g + 0 * a]: "no 1/m. A mean is a sum divided by m, and so is its gradient.",
        lambda g, y, a, axis: [g / a.size + 0 * a]: wrong_m,
        lambda g, y, a, axis: [g / len(a) + 0 * a]: wrong_m,
    }
    cases = _reductions(rng, np.mean)
    for case in cases:
        case.note = case.note and f"{case.note} Or else m is not a.shape[axis]."
    compare_rule(rule, np.mean, cases, slips)


def check_reshape_rule(rule: Function, rng: Generator) -> None:
    def reshape(a: Array, shape: tuple[int, ...]) -> Array:
        return a.reshape(shape)

    pairs = [((2,), (2, 1)), ((2, 3), (3, 2)), ((2, 2, 3), (-1, 3))]
    cases = [rule_case(rng, reshape, {"a": numbers(rng, *old)}, shape=new) for old, new in pairs]
    slips = {
        lambda g, y, a, shape: [g]: "g is left in the new shape. The gradient needs the old one, a.shape."
    }
    compare_rule(rule, reshape, cases, slips)


def check_transpose_rule(rule: Function, rng: Generator) -> None:
    shapes = {(1, 2): "", (2, 2): "", (2, 3): "", (2, 3, 4): STACK}
    cases = [rule_case(rng, np.matrix_transpose, {"a": numbers(rng, *s)}, note) for s, note in shapes.items()]
    compare_rule(rule, np.matrix_transpose, cases, {lambda g, y, a: [g]: "g is not transposed back."})


def check_matmul_rule(rule: Function, rng: Generator) -> None:
    def summed_like_b(g: Array, y: Array, a: Array, b: Array) -> Any:
        got = rule(g, y, a, b)  # for a stack and a matrix, dJ/db may be summed over the stack or not
        stacked = a.ndim > b.ndim and np.ndim(got[1]) == a.ndim
        return [got[0], np.sum(got[1], axis=0)] if stacked else got

    flat = [((1, 1), (1, 1)), ((1, 2), (2, 1)), ((2, 2), (2, 2)), ((2, 3), (3, 4))]
    cases = [
        rule_case(rng, np.matmul, {"a": numbers(rng, *a), "b": numbers(rng, *b)}, STACK if len(a) > 2 else "")
        for a, b in [*flat, ((2, 1, 3), (2, 3, 4)), ((2, 4, 3), (3, 2))]
    ]
    missing = (
        "a missing transpose. With square matrices the shapes fit anyway, and only the numbers are wrong. "
        "dJ/da needs b transposed, and dJ/db needs a transposed."
    )
    order = "the factors are in the wrong order. Unlike *, @ cares which side each one is on."
    slips: dict[Function, str] = {
        lambda g, y, a, b: [g @ b, a @ g]: missing,
        lambda g, y, a, b: [g @ b, a.T @ g]: missing,
        lambda g, y, a, b: [g @ b.T, a @ g]: missing,
        lambda g, y, a, b: [g @ b, g @ a]: missing,
        lambda g, y, a, b: [g @ b.T, g @ a.T]: order,
        lambda g, y, a, b: [b.T @ g, a.T @ g]: order,
    }
    compare_rule(summed_like_b, np.matmul, cases, slips)


def check_pick_rule(rule: Function, rng: Generator) -> None:
    def pick(a: Array, index: Any) -> Any:
        return a[index]

    repeated = likely(
        "repeated indices. One element is picked more than once here, and must get the sum of those "
        "gradients, but = and += at an index keep only the last. np.add.at adds them all."
    )
    once: list[Any] = [
        ((2,), 1),
        ((3,), slice(1, None)),
        ((3,), np.array([2, 0])),
        ((3, 2), np.array([2, 0])),
    ]
    once += [((2, 3), (slice(None), 1)), ((2, 3), (np.array([0, 1]), np.array([2, 0])))]
    again: list[Any] = [((2,), np.array([1, 1])), ((3, 2), np.array([[0, 2], [2, 2]]))]
    again += [((2, 2), (np.array([1, 0, 1]), np.array([0, 1, 0])))]
    cases = [
        rule_case(rng, pick, {"a": numbers(rng, *shape)}, note, index=index)
        for pairs, note in [(once, ""), (again, repeated)]
        for shape, index in pairs
    ]
    compare_rule(rule, pick, cases)
