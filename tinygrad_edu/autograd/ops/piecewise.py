"""Ops that choose between values. The gradient goes to whichever was chosen."""

import numpy as np

from tinygrad_edu.autograd.op import Op, plain
from tinygrad_edu.support.arrays import Array


@Op.define("abs(x)")
def absolute(x: Array) -> Array:
    return np.abs(x)


@absolute.rule("x", "g * sign(x)")
def absolute_grad(g: Array, y: Array, x: Array) -> Array:
    return g * np.sign(plain(x))


def _winnings(g: Array, wins: Array, ties: Array) -> Array:
    """All of `g` for a win, and half of it for a tie."""
    return np.where(ties, g / 2, g * wins)


@Op.define("maximum(a, b)")
def maximum(a: Array, b: Array) -> Array:
    return np.maximum(a, b)


@maximum.rule("a", "g * ((a > b) + (a == b) / 2)")
def maximum_grad_a(g: Array, y: Array, a: Array, b: Array) -> Array:
    return _winnings(g, a > b, a == b)


@maximum.rule("b", "g * ((b > a) + (a == b) / 2)")
def maximum_grad_b(g: Array, y: Array, a: Array, b: Array) -> Array:
    return _winnings(g, b > a, a == b)


@Op.define("minimum(a, b)")
def minimum(a: Array, b: Array) -> Array:
    return np.minimum(a, b)


@minimum.rule("a", "g * ((a < b) + (a == b) / 2)")
def minimum_grad_a(g: Array, y: Array, a: Array, b: Array) -> Array:
    return _winnings(g, a < b, a == b)


@minimum.rule("b", "g * ((b < a) + (a == b) / 2)")
def minimum_grad_b(g: Array, y: Array, a: Array, b: Array) -> Array:
    return _winnings(g, b < a, a == b)


@Op.define("clip(x, low, high)")
def clip(x: Array, low: Array, high: Array) -> Array:
    return np.clip(x, low, high)


@clip.rule("x", "g * (y == x)")
def clip_grad_x(g: Array, y: Array, x: Array, low: Array, high: Array) -> Array:
    return g * (y == x)


@clip.rule("low", "g * (x < low) * (low < high)")
def clip_grad_low(g: Array, y: Array, x: Array, low: Array, high: Array) -> Array:
    return g * ((x < low) & (low < high))


@clip.rule("high", "g * (y != x) * (y == high)")
def clip_grad_high(g: Array, y: Array, x: Array, low: Array, high: Array) -> Array:
    return g * ((y != x) & (y == high))


@Op.define("where(condition, a, b)")
def where(condition: Array, a: Array, b: Array) -> Array:
    return np.where(condition, a, b)


@where.rule("a", "where(condition, g, 0)")
def where_grad_a(g: Array, y: Array, condition: Array, a: Array, b: Array) -> Array:
    return np.where(condition, g, 0)


@where.rule("b", "where(condition, 0, g)")
def where_grad_b(g: Array, y: Array, condition: Array, a: Array, b: Array) -> Array:
    return np.where(condition, 0, g)
