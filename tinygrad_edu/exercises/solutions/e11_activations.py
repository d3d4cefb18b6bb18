"""ReLU and sigmoid: the bends without which a deep network would be one straight line."""

import numpy as np

from e03_node import Array, Node, Operand, record
from e05_rules import RULES


def relu_forward(a: Array) -> Array:
    """Each element as it is, or 0 if it is negative."""
    return np.maximum(a, 0)


def relu_rule(g: Array, y: Array, a: Array) -> list[Array]:
    """[dJ/da] for y = relu(a)."""
    return [g * (a > 0)]


def sigmoid_forward(a: Array) -> Array:
    """Each element squeezed to between 0 and 1."""
    small = np.exp(-np.abs(a))  # at most 1, so it cannot overflow
    return np.where(a >= 0, 1 / (1 + small), small / (1 + small))


def sigmoid_rule(g: Array, y: Array, a: Array) -> list[Array]:
    """[dJ/da] for y = sigmoid(a)."""
    return [g * y * (1 - y)]


def relu(a: Operand) -> Node:
    return record(relu_forward, a)


def sigmoid(a: Operand) -> Node:
    return record(sigmoid_forward, a)


RULES[relu_forward] = relu_rule
RULES[sigmoid_forward] = sigmoid_rule
