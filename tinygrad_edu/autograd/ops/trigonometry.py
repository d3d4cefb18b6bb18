"""Angles and the sides of triangles, element by element."""

import numpy as np

from tinygrad_edu.autograd.op import Op
from tinygrad_edu.support.arrays import Array


@Op.define("sin(x)")
def sin(x: Array) -> Array:
    return np.sin(x)


@sin.rule("x", "g * cos(x)")
def sin_grad(g: Array, y: Array, x: Array) -> Array:
    return g * np.cos(x)


@Op.define("cos(x)")
def cos(x: Array) -> Array:
    return np.cos(x)


@cos.rule("x", "-g * sin(x)")
def cos_grad(g: Array, y: Array, x: Array) -> Array:
    return -g * np.sin(x)


@Op.define("tan(x)")
def tan(x: Array) -> Array:
    return np.tan(x)


@tan.rule("x", "g * (1 + y ** 2)")
def tan_grad(g: Array, y: Array, x: Array) -> Array:
    return g * (1 + y * y)


@Op.define("arcsin(x)")
def arcsin(x: Array) -> Array:
    return np.arcsin(x)


@arcsin.rule("x", "g / sqrt(1 - x ** 2)")
def arcsin_grad(g: Array, y: Array, x: Array) -> Array:
    return g / np.sqrt(1 - x * x)


@Op.define("arccos(x)")
def arccos(x: Array) -> Array:
    return np.arccos(x)


@arccos.rule("x", "-g / sqrt(1 - x ** 2)")
def arccos_grad(g: Array, y: Array, x: Array) -> Array:
    return -g / np.sqrt(1 - x * x)


@Op.define("arctan(x)")
def arctan(x: Array) -> Array:
    return np.arctan(x)


@arctan.rule("x", "g / (1 + x ** 2)")
def arctan_grad(g: Array, y: Array, x: Array) -> Array:
    return g / (1 + x * x)


@Op.define("arctan2(a, b)")
def arctan2(a: Array, b: Array) -> Array:
    return np.arctan2(a, b)


@arctan2.rule("a", "g * b / (a ** 2 + b ** 2)")
def arctan2_grad_a(g: Array, y: Array, a: Array, b: Array) -> Array:
    return g * b / (a * a + b * b)


@arctan2.rule("b", "-g * a / (a ** 2 + b ** 2)")
def arctan2_grad_b(g: Array, y: Array, a: Array, b: Array) -> Array:
    return -g * a / (a * a + b * b)


@Op.define("hypot(a, b)")
def hypot(a: Array, b: Array) -> Array:
    return np.hypot(a, b)


@hypot.rule("a", "g * a / (y + (y == 0))")
def hypot_grad_a(g: Array, y: Array, a: Array, b: Array) -> Array:
    return g * a / (y + (y == 0))  # as for a norm, a length of 0 gets a gradient of 0


@hypot.rule("b", "g * b / (y + (y == 0))")
def hypot_grad_b(g: Array, y: Array, a: Array, b: Array) -> Array:
    return g * b / (y + (y == 0))
