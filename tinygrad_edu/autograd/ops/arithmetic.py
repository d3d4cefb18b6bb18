"""Arithmetic, element by element. Under each op stand its rules, one for each input.

A rule is the chain rule in one line: `g`, the gradient that reached the result `y`, times the
local derivative. Rules ignore broadcasting, which the backward walk undoes for all of them.
"""

import numpy as np

from tinygrad_edu.autograd.op import Op
from tinygrad_edu.support.arrays import Array, is_array


@Op.define("a + b")
def add(a: Array, b: Array) -> Array:
    return a + b


@add.rule("a", "g")
@add.rule("b", "g")
def add_grad(g: Array, y: Array, a: Array, b: Array) -> Array:
    return g


@Op.define("a - b")
def subtract(a: Array, b: Array) -> Array:
    return a - b


@subtract.rule("a", "g")
def subtract_grad_a(g: Array, y: Array, a: Array, b: Array) -> Array:
    return g


@subtract.rule("b", "-g")
def subtract_grad_b(g: Array, y: Array, a: Array, b: Array) -> Array:
    return -g


@Op.define("a * b")
def multiply(a: Array, b: Array) -> Array:
    return a * b


@multiply.rule("a", "g * b")
def multiply_grad_a(g: Array, y: Array, a: Array, b: Array) -> Array:
    return g * b


@multiply.rule("b", "g * a")
def multiply_grad_b(g: Array, y: Array, a: Array, b: Array) -> Array:
    return g * a


@Op.define("a / b")
def divide(a: Array, b: Array) -> Array:
    return a / b


@divide.rule("a", "g / b")
def divide_grad_a(g: Array, y: Array, a: Array, b: Array) -> Array:
    return g / b


@divide.rule("b", "-g * y / b")
def divide_grad_b(g: Array, y: Array, a: Array, b: Array) -> Array:
    return -g * y / b  # that is -g * a / b ** 2, in which b ** 2 could underflow to zero


@Op.define("-x")
def negative(x: Array) -> Array:
    return -x


@negative.rule("x", "-g")
def negative_grad(g: Array, y: Array, x: Array) -> Array:
    return -g


@Op.define("a ** b")
def power(a: Array, b: Array) -> Array:
    return a**b


@power.rule("a", "g * b * a ** (b - 1)")
def power_grad_a(g: Array, y: Array, a: Array, b: Array) -> Array:
    if is_array(b) or b == 0:  # a ** 0 is flat even at a = 0, where the formula gives 0 * infinity
        a = a + ((a == 0) & (b == 0))
    return g * b * a ** (b - 1)


@power.rule("b", "g * y * log(a)")
def power_grad_b(g: Array, y: Array, a: Array, b: Array) -> Array:
    return g * y * np.log(a + (a == 0))  # 0 ** b is flat too
