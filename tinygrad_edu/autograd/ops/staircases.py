"""Ops that jump. A staircase is flat between its steps, so nothing before it can learn through it."""

import numpy as np

from tinygrad_edu.autograd.op import Op, plain
from tinygrad_edu.support.arrays import Array


@Op.define("sign(x)")
def sign(x: Array) -> Array:
    return np.sign(x)


@Op.define("floor(x)")
def floor(x: Array) -> Array:
    return np.floor(x)


@Op.define("ceil(x)")
def ceil(x: Array) -> Array:
    return np.ceil(x)


@sign.rule("x", "zeros_like(g)")
@floor.rule("x", "zeros_like(g)")
@ceil.rule("x", "zeros_like(g)")
def flat_grad(g: Array, y: Array, x: Array) -> Array:
    return np.zeros_like(plain(g))


@Op.define("a % b")
def remainder(a: Array, b: Array) -> Array:
    """What is left of `a` after taking away `a // b` whole copies of `b`."""
    return a % b


@remainder.rule("a", "g")
def remainder_grad_a(g: Array, y: Array, a: Array, b: Array) -> Array:
    return g


@remainder.rule("b", "-g * (a // b)")
def remainder_grad_b(g: Array, y: Array, a: Array, b: Array) -> Array:
    return -g * (plain(a) // plain(b))
