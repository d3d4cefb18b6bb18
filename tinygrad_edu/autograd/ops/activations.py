"""The bends between a network's layers, and the functions that turn scores into probabilities."""

import numpy as np

from tinygrad_edu.autograd.op import Op
from tinygrad_edu.autograd.ops.bell_curve import normal_cdf, normal_density
from tinygrad_edu.support.arrays import Array


@Op.define("relu(x)")
def relu(x: Array) -> Array:
    return np.maximum(x, 0)


@relu.rule("x", "g * (x > 0)")
def relu_grad(g: Array, y: Array, x: Array) -> Array:
    return g * (x > 0)


@Op.define("leaky_relu(x, slope=slope)")
def leaky_relu(x: Array, *, slope: float) -> Array:
    return np.where(x > 0, x, slope * x)


@leaky_relu.rule("x", "g * where(x > 0, 1, slope)")
def leaky_relu_grad(g: Array, y: Array, x: Array, *, slope: float) -> Array:
    return np.where(x > 0, g, slope * g)


@Op.define("elu(x)")
def elu(x: Array) -> Array:
    return np.maximum(x, 0) + np.expm1(np.minimum(x, 0))


@elu.rule("x", "g * (minimum(y, 0) + 1)")
def elu_grad(g: Array, y: Array, x: Array) -> Array:
    return g * (np.minimum(y, 0) + 1)  # 1 on the right, and exp(x) on the left


@Op.define("gelu(x)")
def gelu(x: Array) -> Array:
    return x * normal_cdf(x)


@gelu.rule("x", "g * (normal_cdf(x) + x * normal_density(x))")
def gelu_grad(g: Array, y: Array, x: Array) -> Array:
    return g * (normal_cdf(x) + x * normal_density(x))


@Op.define("sigmoid(x)")
def sigmoid(x: Array) -> Array:
    # 1 / (1 + exp(-x)), arranged so that no exponent is positive and nothing can overflow.
    return np.exp(np.minimum(x, 0)) / (1 + np.exp(-np.abs(x)))


@sigmoid.rule("x", "g * y * (1 - y)")
def sigmoid_grad(g: Array, y: Array, x: Array) -> Array:
    return g * y * (1 - y)


@Op.define("softplus(x)")
def softplus(x: Array) -> Array:
    return np.logaddexp(x, 0)


@softplus.rule("x", "g * sigmoid(x)")
def softplus_grad(g: Array, y: Array, x: Array) -> Array:
    return g * sigmoid(x)


@Op.define("softmax(x, axis=axis)")
def softmax(x: Array, *, axis: int = -1) -> Array:
    # Shifting every score alike changes nothing, and with the largest at 0 none overflows.
    powers = np.exp(x - x.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


@softmax.rule("x", "y * (g - sum(g * y, axis, keepdims=True))")
def softmax_grad(g: Array, y: Array, x: Array, *, axis: int) -> Array:
    return y * (g - (g * y).sum(axis, keepdims=True))


@Op.define("log_softmax(x, axis=axis)")
def log_softmax(x: Array, *, axis: int = -1) -> Array:
    shifted = x - x.max(axis, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))


@log_softmax.rule("x", "g - exp(y) * sum(g, axis, keepdims=True)")
def log_softmax_grad(g: Array, y: Array, x: Array, *, axis: int) -> Array:
    return g - np.exp(y) * g.sum(axis, keepdims=True)
