"""A node: a value that remembers how it was made."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

# Names for the type annotations, which only tell a reader what each argument is.
Array: TypeAlias = np.ndarray
Operand: TypeAlias = "Node | Array | float"
Op: TypeAlias = Callable[..., Any]  # any function


class Node:
    """A value, its gradient, and the op and the nodes that it was made from."""

    __array_ufunc__ = None  # tells NumPy to leave `array * node` to the methods below

    def __init__(self, value: Any) -> None:
        self.value = np.array(value, dtype=float)
        self.grad = np.zeros(self.value.shape)  # dJ/d(this node), which backpropagation will fill in
        self.op: Op | None = None  # the function that made the value, if one did
        self.inputs: list[Node] = []  # the nodes whose values that function was given
        self.options: dict[str, Any] = {}  # its other arguments, which have no gradient

    def __repr__(self) -> str:
        return f"Node({self.value})"

    def __add__(self, other: Operand) -> Node:
        return record(np.add, self, other)

    def __radd__(self, other: Operand) -> Node:
        return record(np.add, other, self)

    def __sub__(self, other: Operand) -> Node:
        return record(np.subtract, self, other)

    def __rsub__(self, other: Operand) -> Node:
        return record(np.subtract, other, self)

    def __mul__(self, other: Operand) -> Node:
        return record(np.multiply, self, other)

    def __rmul__(self, other: Operand) -> Node:
        return record(np.multiply, other, self)

    def __truediv__(self, other: Operand) -> Node:
        return record(np.divide, self, other)

    def __rtruediv__(self, other: Operand) -> Node:
        return record(np.divide, other, self)

    def __pow__(self, n: float) -> Node:
        return record(power, self, n=n)

    def __neg__(self) -> Node:
        return -1 * self


def power(a: Array, n: float) -> Array:
    """The op behind `node ** n`. The exponent n is an option: a fixed number, with no gradient."""
    return a**n


def record(op: Op, *operands: Operand, **options: Any) -> Node:
    """Apply op to the operands' values, and return a new node that remembers it."""
    inputs = [operand if isinstance(operand, Node) else Node(operand) for operand in operands]
    values = [node.value for node in inputs]
    result = Node(op(*values, **options))
    result.op = op
    result.inputs = inputs
    result.options = options
    return result
