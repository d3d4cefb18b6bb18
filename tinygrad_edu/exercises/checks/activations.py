"""Checks of ReLU, the sigmoid and the fused cross-entropy, forward and backward."""

import numpy as np
from numpy.random import Generator

from tinygrad_edu.exercises.checks import arrays
from tinygrad_edu.exercises.checks.case import Case, likely
from tinygrad_edu.exercises.checks.compare import Function, Several, compare, numbers, require
from tinygrad_edu.exercises.checks.rules import SHAPES, compare_rule, rule_case
from tinygrad_edu.support.arrays import Array


def true_relu(a: Array) -> Array:
    return (a + abs(a)) / 2


def _either_sign(rng: Generator) -> list[Array]:
    positive = [abs(numbers(rng, *shape)) for shape in [(1,), (1,), (2,), (2, 3)]]
    return [size * signs for size, signs in zip(positive, [1, -1, [1, -1], [-1, 1, 1]], strict=True)]


def check_relu_forward(forward: Function, rng: Generator) -> None:
    largest = "max and np.max pick out one largest thing. np.maximum compares element by element."
    slips: dict[Function, str] = {lambda a: a.max(0): largest, lambda a: max(a, 0): largest}
    compare(forward, [Case({"a": a}) for a in [*_either_sign(rng), np.zeros(1)]], true_relu, slips)


def check_relu_rule(rule: Function, rng: Generator) -> None:
    slips: dict[Function, str] = {
        lambda g, y, a: [true_relu(g)]: "the gate looks at g. What opens it is a positive a.",
        lambda g, y, a: [g * y]: "g is multiplied by y. The derivative is 1 or 0, not the value itself.",
        lambda g, y, a: [g]: "the gate is always open. It must be shut where a is negative; y never is.",
    }
    compare_rule(rule, true_relu, [rule_case(rng, true_relu, {"a": a}) for a in _either_sign(rng)], slips)
    corner = rule_case(rng, true_relu, {"a": np.zeros(1)}, "Here a is exactly 0, so do not divide by it.")
    got = corner.run(rule)
    if not 0 <= got[0][0] / corner.arguments["g"][0] <= 1:  # at the corner, any slope from 0 to 1 is fair
        require(corner, Several({"dJ/da": np.zeros(1)}), got)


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
    return [*found, (arrays.far_apart(rng), np.array([1]), arrays.LOG_OF_ZERO)]


def check_cross_entropy_forward(forward: Function, rng: Generator) -> None:
    cases = [Case({"Z": Z, "labels": labels}, note=note) for Z, labels, note in _scores_and_labels(rng)]
    slips: dict[Function, str] = {
        lambda Z, labels: -true_cross_entropy(Z, labels): "the minus sign is left out.",
        lambda Z, labels: len(Z) * true_cross_entropy(Z, labels): "a sum in place of a mean.",
        lambda Z, labels: -arrays.true_log_softmax(Z)[:, labels].mean(): (
            "[:, labels] picks every label from every row. Pair each row with its own: [np.arange(m), "
            "labels]."
        ),
    }
    compare(forward, cases, true_cross_entropy, slips)


def check_cross_entropy_rule(rule: Function, rng: Generator) -> None:
    cases = [
        rule_case(rng, true_cross_entropy, {"Z": Z}, note, labels=y) for Z, y, note in _scores_and_labels(rng)
    ]

    def less_one_hot(p: Array, labels: Array) -> Array:
        return p - np.eye(p.shape[1])[labels]

    slips: dict[Function, str] = {
        lambda g, y, Z, labels: [g * less_one_hot(arrays.true_softmax(Z), labels)]: (
            "no 1/m. The cost is a mean of m losses."
        ),
        lambda g, y, Z, labels: [g * less_one_hot(arrays.true_log_softmax(Z), labels) / len(Z)]: (
            "log(p) in place of p. The probabilities are np.exp(log_softmax(Z))."
        ),
    }
    compare_rule(rule, true_cross_entropy, cases, slips)
