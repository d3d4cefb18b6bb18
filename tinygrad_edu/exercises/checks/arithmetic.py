"""Checks of the rules for arithmetic."""

import numpy as np
from numpy.random import Generator

from tinygrad_edu.exercises.checks.compare import Function, Slips, numbers
from tinygrad_edu.exercises.checks.rules import SHAPES, compare_rule, rule_case
from tinygrad_edu.support.arrays import Array


def _compare_pair(rule: Function, forward: Function, rng: Generator, slips: Slips) -> None:
    cases = [
        rule_case(rng, forward, dict(zip("ab", map(np.array, numbers(rng, 2, *s)), strict=True)))
        for s in SHAPES
    ]
    if forward is not np.divide:
        cases += [rule_case(rng, forward, {"a": np.array(0.0), "b": np.array(0.0)}, "Here the inputs are 0.")]
    compare_rule(rule, forward, cases, slips)


def check_subtract_rule(rule: Function, rng: Generator) -> None:
    slips = {lambda g, y, a, b: [g, g]: "the minus sign is left out. Raising b lowers a - b."}
    _compare_pair(rule, np.subtract, rng, slips)


def check_multiply_rule(rule: Function, rng: Generator) -> None:
    slips = {
        lambda g, y, a, b: [g * a, g * b]: "the two are swapped. Each input's factor is the OTHER input."
    }
    _compare_pair(rule, np.multiply, rng, slips)


def check_divide_rule(rule: Function, rng: Generator) -> None:
    slips = {lambda g, y, a, b: [g / b, g * y / b]: "the minus sign of dy/db is left out."}
    _compare_pair(rule, np.divide, rng, slips)


def check_power_rule(rule: Function, rng: Generator) -> None:
    def power(a: Array, n: float) -> Array:
        return a**n

    cases = [
        rule_case(rng, power, {"a": numbers(rng, *s)}, n=n) for s, n in zip(SHAPES, (2, 3, -1), strict=True)
    ]
    cases += [rule_case(rng, power, {"a": abs(numbers(rng, 2))}, n=0.5)]
    cases += [rule_case(rng, power, {"a": np.array(0.0)}, "Here a is 0, so do not divide by it.", n=2)]
    slips: dict[Function, str] = {
        lambda g, y, a, n: [g * n * y]: "the exponent is not lowered to n - 1.",
        lambda g, y, a, n: [g * a ** (n - 1)]: "the factor n is left out.",
    }
    compare_rule(rule, power, cases, slips)
