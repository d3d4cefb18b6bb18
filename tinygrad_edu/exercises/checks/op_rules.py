"""Checks of the rules for ops on arrays, from the sum to the softmax. All are compared with nudging."""

from typing import Any

import numpy as np
from numpy.random import Generator

from tinygrad_edu.exercises.checks import arrays
from tinygrad_edu.exercises.checks.case import Case, likely
from tinygrad_edu.exercises.checks.compare import Function, compare, numbers
from tinygrad_edu.exercises.checks.rules import SHAPES, compare_rule, rule_case
from tinygrad_edu.support.arrays import Array

LOST_AXIS = likely(
    "g is lined up with the wrong axis of a. NumPy lines shapes up at their right-hand ends, so first put "
    "back the axis that disappeared, with np.expand_dims(g, axis)."
)
STACK = likely(".T on a stack of matrices. It reverses all the axes. Use .mT, which exchanges the last two.")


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


def true_relu(a: Array) -> Array:
    return (a + abs(a)) / 2


def _either_sign(rng: Generator) -> list[Array]:
    positive = [abs(numbers(rng, *shape)) for shape in [(1,), (1,), (2,), (2, 3)]]
    return [size * signs for size, signs in zip(positive, [1, -1, [1, -1], [-1, 1, 1]], strict=True)]


def check_relu_forward(forward: Function, rng: Generator) -> None:
    slips = {lambda a: a.max(0): "np.max finds the largest element. np.maximum compares element by element."}
    compare(forward, [Case({"a": a}) for a in _either_sign(rng)], true_relu, slips)


def check_relu_rule(rule: Function, rng: Generator) -> None:
    slips: dict[Function, str] = {
        lambda g, y, a: [true_relu(g)]: "the gate looks at g. What opens it is a positive a.",
        lambda g, y, a: [g * y]: "g is multiplied by y. The derivative is 1 or 0, not the value itself.",
        lambda g, y, a: [g]: "the gate is always open. It must be shut where a is negative; y never is.",
    }
    compare_rule(rule, true_relu, [rule_case(rng, true_relu, {"a": a}) for a in _either_sign(rng)], slips)


def check_sigmoid_forward(forward: Function, rng: Generator) -> None:
    arrays.check_sigmoid(forward, rng, "a")


def check_sigmoid_rule(rule: Function, rng: Generator) -> None:
    overflow = likely("overflow, in an exp of a large number. The rule needs no exp at all: use y.")
    cases = [rule_case(rng, arrays.true_sigmoid, {"a": numbers(rng, *shape)}) for shape in SHAPES]
    cases += [rule_case(rng, arrays.true_sigmoid, {"a": np.array([-1, 1]) * arrays.huge(rng)}, overflow)]
    slips = {lambda g, y, a: [g * a * (1 - a)]: "a in place of y. The derivative is in terms of the result."}
    compare_rule(rule, arrays.true_sigmoid, cases, slips)


def true_cross_entropy(Z: Array, labels: Array) -> float:
    return float(
        -sum(row[label] for row, label in zip(arrays.true_log_softmax(Z), labels, strict=True)) / len(Z)
    )


def _scores_and_labels(rng: Generator) -> list[tuple[Array, Array, str]]:
    scores = [(numbers(rng, *shape), "") for shape in [(1, 2), (2, 2), (2, 3), (4, 3)]]
    found = [
        (Z, rng.integers(0, Z.shape[1], len(Z)), note) for Z, note in scores + arrays.extreme_scores(rng)
    ]
    found += [(numbers(rng, 2, 3), np.array([1, 0]), "No example here has the last class as its label.")]
    return [*found, (np.array([[arrays.huge(rng), 0]]), np.array([1]), arrays.LOG_OF_ZERO)]


def check_cross_entropy_forward(forward: Function, rng: Generator) -> None:
    cases = [Case({"Z": Z, "labels": labels}, note=note) for Z, labels, note in _scores_and_labels(rng)]
    slips: dict[Function, str] = {
        lambda Z, labels: -true_cross_entropy(Z, labels): "the minus sign is left out.",
        lambda Z, labels: len(Z) * true_cross_entropy(Z, labels): "a sum in place of a mean.",
        lambda Z, labels: -arrays.true_log_softmax(Z)[:, labels].mean(): "[:, labels] picks every label from "
        "every row. Pair each row with its own: [np.arange(m), labels].",
    }
    compare(forward, cases, true_cross_entropy, slips)


def check_cross_entropy_rule(rule: Function, rng: Generator) -> None:
    cases = [
        rule_case(rng, true_cross_entropy, {"Z": Z}, note, labels=y) for Z, y, note in _scores_and_labels(rng)
    ]

    def no_mean(g: Array, y: Array, Z: Array, labels: Array) -> list[Array]:
        return [g * (arrays.true_softmax(Z) - np.eye(Z.shape[1])[labels])]

    compare_rule(rule, true_cross_entropy, cases, {no_mean: "no 1/m. The cost is a mean of m losses."})


def check_softmax_rule(rule: Function, rng: Generator) -> None:
    cases = [
        rule_case(rng, arrays.true_softmax, {"a": numbers(rng, *s) / 2}) for s in [(2,), (2, 3), (2, 3, 3)]
    ]
    slips: dict[Function, str] = {
        lambda g, y, a: [g * y * (1 - y)]: "this is the sigmoid's rule. Here each score moves its whole row.",
        lambda g, y, a: [
            y * (g - np.sum(g * y))
        ]: "the sum runs over everything, and not along the last axis.",
    }
    compare_rule(rule, arrays.true_softmax, cases, slips)


def true_patches(images: Array, size: int) -> Array:
    windows = np.lib.stride_tricks.sliding_window_view(images, (size, size), axis=(1, 2))
    return windows.reshape(*windows.shape[:3], size * size)


OVERLAPPING = [((1, 2, 3), 2), ((1, 3, 3), 2), ((2, 4, 5), 3)]
APART = [((1, 2, 2), 2), ((1, 2, 3), 1), ((2, 3, 3), 3)]


def check_patches_forward(forward: Function, rng: Generator) -> None:
    cases = [Case({"images": numbers(rng, *shape), "size": size}) for shape, size in APART[:2] + OVERLAPPING]
    compare(forward, cases, true_patches)


def check_patches_rule(rule: Function, rng: Generator) -> None:
    overlaps = likely(
        "overlaps are overwritten. This is the first input whose patches share pixels, and a shared pixel "
        "must get the sum of its gradients. Use += in place of =."
    )
    cases = [
        rule_case(rng, true_patches, {"images": numbers(rng, *shape)}, note, size=size)
        for pairs, note in [(APART, ""), (OVERLAPPING, overlaps)]
        for shape, size in pairs
    ]
    compare_rule(rule, true_patches, cases)
