"""The chain rule, one operation at a time. A rule turns g = dJ/dy into dJ/d(each input of y)."""

from collections.abc import Callable

import numpy as np

from e03_node import Array, power


def add_rule(g: Array, y: Array, a: Array, b: Array) -> list[Array]:
    """[dJ/da, dJ/db] for y = a + b."""
    return [g, g]


def subtract_rule(g: Array, y: Array, a: Array, b: Array) -> list[Array]:
    """[dJ/da, dJ/db] for y = a - b."""
    return [g, -g]


def multiply_rule(g: Array, y: Array, a: Array, b: Array) -> list[Array]:
    """[dJ/da, dJ/db] for y = a * b."""
    return [g * b, g * a]


def divide_rule(g: Array, y: Array, a: Array, b: Array) -> list[Array]:
    """[dJ/da, dJ/db] for y = a / b."""
    return [g / b, -g * a / b**2]


def power_rule(g: Array, y: Array, a: Array, n: float) -> list[Array]:
    """[dJ/da] for y = a ** n."""
    return [g * n * a ** (n - 1)]


# Each op's rule. Later files add their own ops to this table.
RULES: dict[object, Callable[..., list[Array]]] = {
    np.add: add_rule,
    np.subtract: subtract_rule,
    np.multiply: multiply_rule,
    np.divide: divide_rule,
    power: power_rule,
}
