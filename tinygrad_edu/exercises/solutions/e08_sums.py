"""Sum, mean and reshape: the ops that change an array's shape."""

import numpy as np

from e03_node import Array, Node, Operand, record
from e05_rules import RULES


def total_rule(g: Array, y: Array, a: Array, axis: int | None) -> list[Array]:
    """[dJ/da] for y = np.sum(a, axis)."""
    if axis is not None:
        g = np.expand_dims(g, axis)
    return [g * np.ones(a.shape)]


def mean_rule(g: Array, y: Array, a: Array, axis: int | None) -> list[Array]:
    """[dJ/da] for y = np.mean(a, axis)."""
    m = a.size if axis is None else a.shape[axis]
    return total_rule(g / m, y, a, axis)


def reshape_forward(a: Array, shape: tuple[int, ...]) -> Array:
    return a.reshape(shape)


def reshape_rule(g: Array, y: Array, a: Array, shape: tuple[int, ...]) -> list[Array]:
    """[dJ/da] for y = a.reshape(shape)."""
    return [g.reshape(a.shape)]


def total(a: Operand, axis: int | None = None) -> Node:
    return record(np.sum, a, axis=axis)


def mean(a: Operand, axis: int | None = None) -> Node:
    return record(np.mean, a, axis=axis)


def reshape(a: Operand, shape: tuple[int, ...]) -> Node:
    return record(reshape_forward, a, shape=shape)


RULES[np.sum] = total_rule
RULES[np.mean] = mean_rule
RULES[reshape_forward] = reshape_rule
