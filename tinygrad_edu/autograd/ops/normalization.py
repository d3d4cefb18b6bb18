"""Rescaling each feature (the last axis), as normalization layers do."""

import numpy as np

from tinygrad_edu.autograd.op import Op
from tinygrad_edu.support.arrays import Array


@Op.define("(x - mean) / std")
def normalize(x: Array, mean: Array, std: Array) -> Array:
    """Standardize by fixed statistics, which are constants and so have no rules."""
    return (x - mean) / std


@normalize.rule("x", "g / std")
def normalize_grad(g: Array, y: Array, x: Array, mean: Array, std: Array) -> Array:
    return g / std


def batch_mean(x: Array) -> Array:
    """Each feature's mean, over every axis but the last."""
    return x.mean(tuple(range(x.ndim - 1)))


def batch_std(x: Array, epsilon: float) -> Array:
    """Each feature's standard deviation, kept away from 0 by `epsilon`."""
    return np.sqrt(x.var(tuple(range(x.ndim - 1))) + epsilon)


@Op.define("(x - batch_mean(x)) / batch_std(x, epsilon)")
def standardize(x: Array, *, epsilon: float) -> Array:
    """Standardize by the batch's own statistics, which ties every example to the others."""
    return (x - batch_mean(x)) / batch_std(x, epsilon)


@standardize.rule("x", "(g - batch_mean(g) - y * batch_mean(g * y)) / batch_std(x, epsilon)")
def standardize_grad(g: Array, y: Array, x: Array, *, epsilon: float) -> Array:
    return (g - batch_mean(g) - y * batch_mean(g * y)) / batch_std(x, epsilon)


@Op.define("x * scale + shift")
def scale_and_shift(x: Array, scale: Array, shift: Array) -> Array:
    return x * scale + shift


@scale_and_shift.rule("x", "g * scale")
def scale_and_shift_grad_x(g: Array, y: Array, x: Array, scale: Array, shift: Array) -> Array:
    return g * scale


@scale_and_shift.rule("scale", "g * x")
def scale_and_shift_grad_scale(g: Array, y: Array, x: Array, scale: Array, shift: Array) -> Array:
    return g * x


@scale_and_shift.rule("shift", "g")
def scale_and_shift_grad_shift(g: Array, y: Array, x: Array, scale: Array, shift: Array) -> Array:
    return g
