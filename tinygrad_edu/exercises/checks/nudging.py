"""Nudging: the true gradients, which use no rule, and the check of the learner's own nudging."""

from typing import Any

import numpy as np
from numpy.random import Generator

from tinygrad_edu.exercises.checks.case import Case, likely
from tinygrad_edu.exercises.checks.compare import Function, compare, numbers
from tinygrad_edu.exercises.checks.describe import Words
from tinygrad_edu.support.arrays import Array

STEP = 1e-5


def slopes(f: Function, x: Any) -> Array:
    """The gradient of f at x."""
    nudges = STEP * np.eye(np.size(x)).reshape(np.size(x), *np.shape(x))
    return np.reshape([(f(x + nudge) - f(x - nudge)) / (2 * STEP) for nudge in nudges], np.shape(x))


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
            "one of two slips that give 0, or nearly. / 2 * step MULTIPLIES by step, so write / (2 * step). "
            "Or f sees the same x twice: up = x makes no copy, only a second name. Use x.copy()."
        ),
        lambda _, x: np.sum(by_calculus(_, x)) + 0 * x: (
            "all the elements are nudged at once. Nudge one alone."
        ),
    }
    compare(lambda _, *rest: nudge_gradient(f, *rest), cases, by_calculus, slips)
