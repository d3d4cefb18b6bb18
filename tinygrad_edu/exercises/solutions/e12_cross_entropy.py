"""Softmax and cross-entropy, fused into one op that cannot overflow."""

import numpy as np

from e03_node import Array, Node, Operand, record
from e05_rules import RULES


def log_softmax(Z: Array) -> Array:
    """The logarithm of the softmax of the scores Z, along the last axis."""
    shifted = Z - Z.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def cross_entropy_forward(Z: Array, labels: Array) -> float:
    """The mean, over the examples, of minus the logarithm of the right class's probability."""
    return -log_softmax(Z)[np.arange(len(Z)), labels].mean()


def cross_entropy_rule(g: Array, y: Array, Z: Array, labels: Array) -> list[Array]:
    """[dJ/dZ] for y = cross_entropy_forward(Z, labels)."""
    m, classes = Z.shape
    probabilities = np.exp(log_softmax(Z))
    one_hot = np.eye(classes)[labels]
    return [g * (probabilities - one_hot) / m]


def cross_entropy(Z: Operand, labels: Array) -> Node:
    return record(cross_entropy_forward, Z, labels=labels)


RULES[cross_entropy_forward] = cross_entropy_rule
