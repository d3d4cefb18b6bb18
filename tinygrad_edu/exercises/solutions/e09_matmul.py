"""The matrix product, where a network does nearly all of its work."""

import numpy as np

from e03_node import Array, Node, Operand, record
from e05_rules import RULES


def transpose_rule(g: Array, y: Array, a: Array) -> list[Array]:
    """[dJ/da] for y = a.mT, which is a with its last two axes exchanged."""
    return [g.mT]


def matmul_rule(g: Array, y: Array, a: Array, b: Array) -> list[Array]:
    """[dJ/da, dJ/db] for y = a @ b."""
    return [g @ b.mT, a.mT @ g]


def transpose(a: Operand) -> Node:
    return record(np.matrix_transpose, a)


def matmul(a: Operand, b: Operand) -> Node:
    return record(np.matmul, a, b)


RULES[np.matrix_transpose] = transpose_rule
RULES[np.matmul] = matmul_rule
