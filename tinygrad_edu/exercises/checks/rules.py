"""Checks of nudging, of the rules for arithmetic, and of undoing broadcasting."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from tinygrad_edu.exercises.checks.case import Case, Wrong, likely
from tinygrad_edu.exercises.checks.compare import Function, Several, Slips, compare, numbers
from tinygrad_edu.exercises.checks.describe import Words
from tinygrad_edu.exercises.checks.nudging import Card, slopes
from tinygrad_edu.support.arrays import Array

G_LEFT_OUT = (
    "g is left out. This is only the derivative of y. The chain rule multiplies it by g, which is dJ/dy."
)
SHAPES = [(), (2,), (2, 3)]


def rule_case(
    rng: Generator, forward: Function, inputs: dict[str, Array], note: str = "", **options: Any
) -> Case:
    y = np.asarray(forward(*inputs.values(), **options))
    return Case({"g": numbers(rng, *y.shape), "y": y, **inputs}, options, note)


def compare_rule(
    rule: Function, forward: Function, cases: Sequence[Case], slips: Slips | None = None
) -> None:
    """Compare a rule with the slopes of J = sum(g * forward(inputs)), for which dJ/dy is g."""
    names = list(cases[0].arguments)[2:]

    def nudged(g: Array, y: Array, *inputs: Array, **options: Any) -> Several:
        def by_input(i: int) -> Array:
            return slopes(
                lambda x: np.sum(g * forward(*inputs[:i], x, *inputs[i + 1 :], **options)), inputs[i]
            )

        return Several({f"dJ/d{name}": by_input(i) for i, name in enumerate(names)})

    def without_g(*ignoring: int) -> Function:
        def slip(g: Array, *rest: Array, **options: Any) -> list[Array]:
            both = [list(nudged(each, *rest, **options).values()) for each in (g, np.ones(g.shape))]
            return [both[i in ignoring][i] for i in range(len(names))]

        return slip

    forgetful = [(0,)] if len(names) == 1 else [(0, 1), (0,), (1,)]
    try:
        compare(
            rule, cases, nudged, {without_g(*which): G_LEFT_OUT for which in forgetful} | dict(slips or {})
        )
    except Wrong as wrong:
        if wrong.answers:
            case, expected, got = wrong.answers
            g, y, *values = case.arguments.values()
            inputs = zip(names, values, got, expected.values(), strict=True)
            wrong.cards = [Card(name, "", [], *rest) for name, *rest in inputs][::-1]
            wrong.cards += [Card("y", f"op({', '.join(names)})", names, y, g, g)]
        raise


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


def check_nudge_gradient(nudge_gradient: Function, rng: Generator) -> None:
    def f(x: Array) -> Any:
        return np.sum(x**3) + np.sum(x) ** 2

    def by_calculus(_: str, x: Array, step: float = 0) -> Array:
        return 3 * x**2 + 2 * np.sum(x) + step**2  # for a cubic, a wide step is off by exactly its square

    shown = Words("lambda x: np.sum(x ** 3) + np.sum(x) ** 2")
    cases = [Case({"f": shown, "x": numbers(rng, *shape)}) for shape in [(1,), (2,), (2, 3)]]
    wide = likely(
        "the nudge goes to one side only, or the argument step is ignored. With a step as wide as this one, "
        "either shows. Compare f at x + step with f at x - step."
    )
    cases += [Case({"f": shown, "x": numbers(rng, 1), "step": 0.5}, note=wide)]
    slips: dict[Function, str] = {
        lambda _, x: 2 * by_calculus(_, x): "the two nudges are 2 * step apart, so divide by (2 * step).",
        lambda _, x: by_calculus(_, x) / 2: (
            "the two values of x are only one step apart. After a nudge up, going down by one step only "
            "brings the element back to where it was."
        ),
        lambda _, x: 0 * x: (
            "f sees the same x twice. up = x makes no copy, only a second name for one array. Use x.copy()."
        ),
        lambda _, x: np.sum(by_calculus(_, x)) + 0 * x: (
            "all the elements are nudged at once. Nudge one alone."
        ),
    }
    compare(lambda _, *rest: nudge_gradient(f, *rest), cases, by_calculus, slips)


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
