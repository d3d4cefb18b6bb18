"""Indexing: each gradient goes back to the place that its element was picked from."""

from typing import Any

import numpy as np

from e03_node import Array, Node, Operand, record
from e05_rules import RULES


def pick_forward(a: Array, index: Any) -> Array:
    return a[index]


def pick_rule(g: Array, y: Array, a: Array, index: Any) -> list[Array]:
    """[dJ/da] for y = a[index]."""
    gradient = np.zeros(a.shape)
    np.add.at(gradient, index, g)  # `gradient[index] += g` would count a repeated index only once
    return [gradient]


def pick(a: Operand, index: Any) -> Node:
    return record(pick_forward, a, index=index)


RULES[pick_forward] = pick_rule
