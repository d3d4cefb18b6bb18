"""Roots, exponentials and logarithms, element by element."""

import math

import numpy as np

from tinygrad_edu.autograd.op import Op
from tinygrad_edu.support.arrays import Array


@Op.define("x ** 2")
def square(x: Array) -> Array:
    return np.square(x)


@square.rule("x", "g * 2 * x")
def square_grad(g: Array, y: Array, x: Array) -> Array:
    return g * 2 * x


@Op.define("sqrt(x)")
def sqrt(x: Array) -> Array:
    return np.sqrt(x)


@sqrt.rule("x", "g / (2 * y)")
def sqrt_grad(g: Array, y: Array, x: Array) -> Array:
    return g / (2 * y)


@Op.define("1 / x")
def reciprocal(x: Array) -> Array:
    return np.reciprocal(x)


@reciprocal.rule("x", "-g * y ** 2")
def reciprocal_grad(g: Array, y: Array, x: Array) -> Array:
    return -g * y * y


@Op.define("exp(x)")
def exp(x: Array) -> Array:
    return np.exp(x)


@exp.rule("x", "g * y")
def exp_grad(g: Array, y: Array, x: Array) -> Array:
    return g * y


@Op.define("expm1(x)")
def expm1(x: Array) -> Array:
    return np.expm1(x)


@expm1.rule("x", "g * exp(x)")
def expm1_grad(g: Array, y: Array, x: Array) -> Array:
    return g * np.exp(x)


@Op.define("log(x)")
def log(x: Array) -> Array:
    return np.log(x)


@log.rule("x", "g / x")
def log_grad(g: Array, y: Array, x: Array) -> Array:
    return g / x


@Op.define("log1p(x)")
def log1p(x: Array) -> Array:
    return np.log1p(x)


@log1p.rule("x", "g / (1 + x)")
def log1p_grad(g: Array, y: Array, x: Array) -> Array:
    return g / (1 + x)


@Op.define("log2(x)")
def log2(x: Array) -> Array:
    return np.log2(x)


@log2.rule("x", "g / (x * log(2))")
def log2_grad(g: Array, y: Array, x: Array) -> Array:
    return g / (x * math.log(2))


@Op.define("log10(x)")
def log10(x: Array) -> Array:
    return np.log10(x)


@log10.rule("x", "g / (x * log(10))")
def log10_grad(g: Array, y: Array, x: Array) -> Array:
    return g / (x * math.log(10))


@Op.define("sinh(x)")
def sinh(x: Array) -> Array:
    return np.sinh(x)


@sinh.rule("x", "g * cosh(x)")
def sinh_grad(g: Array, y: Array, x: Array) -> Array:
    return g * np.cosh(x)


@Op.define("cosh(x)")
def cosh(x: Array) -> Array:
    return np.cosh(x)


@cosh.rule("x", "g * sinh(x)")
def cosh_grad(g: Array, y: Array, x: Array) -> Array:
    return g * np.sinh(x)


@Op.define("tanh(x)")
def tanh(x: Array) -> Array:
    return np.tanh(x)


@tanh.rule("x", "g * (1 - y ** 2)")
def tanh_grad(g: Array, y: Array, x: Array) -> Array:
    return g * (1.0 - y * y)


@Op.define("logaddexp(a, b)")
def logaddexp(a: Array, b: Array) -> Array:
    return np.logaddexp(a, b)


@logaddexp.rule("a", "g * exp(a - y)")
def logaddexp_grad_a(g: Array, y: Array, a: Array, b: Array) -> Array:
    return g * np.exp(a - y)


@logaddexp.rule("b", "g * exp(b - y)")
def logaddexp_grad_b(g: Array, y: Array, a: Array, b: Array) -> Array:
    return g * np.exp(b - y)
