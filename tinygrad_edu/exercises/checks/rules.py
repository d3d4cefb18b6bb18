"""Comparing any op's rule with the gradients that nudging finds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from tinygrad_edu.exercises.checks.case import Case, Wrong
from tinygrad_edu.exercises.checks.compare import Function, Several, Slips, compare, numbers
from tinygrad_edu.exercises.checks.formulas import Card
from tinygrad_edu.exercises.checks.nudging import slopes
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
            wrong.cards += [
                Card("y", f"{forward.__name__.removeprefix('true_')}({', '.join(names)})", names, y, g, g)
            ]
        raise
