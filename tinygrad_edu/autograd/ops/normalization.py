"""Rescaling each feature (the last axis), as normalization layers do."""

from typing import Any

import numpy as np

from tinygrad_edu.autograd.op import Op
from tinygrad_edu.autograd.ops.kinds import CachingOp
from tinygrad_edu.support.arrays import Array


def _over_batch(x: Array) -> tuple[int, ...]:
    return tuple(range(x.ndim - 1))


@Op.define("(x - mean) / std")
def normalize(x: Array, mean: Array, std: Array) -> Array:
    """Standardize by fixed statistics, which are constants and so have no rules."""
    return (x - mean) / std


@normalize.rule("x", "g / std")
def normalize_grad(g: Array, y: Array, x: Array, mean: Array, std: Array) -> Array:
    return g / std


@CachingOp.define("(x - mean(x)) / std(x)")
def standardize(x: Array, *, epsilon: float, cache: Array) -> Array:
    """Standardize by the batch's own statistics, which ties every example to the others."""
    return (x - x.mean(_over_batch(x))) / cache


@standardize.caches
def batch_std(x: Array, *, epsilon: float, **options: Any) -> Array:
    return np.sqrt(np.var(x, _over_batch(x)) + epsilon)


@standardize.rule("x", "(g - mean(g) - y * mean(g * y)) / std(x)")
def standardize_grad(g: Array, y: Array, x: Array, *, epsilon: float, cache: Array) -> Array:
    return (g - g.mean(_over_batch(x)) - y * (g * y).mean(_over_batch(x))) / cache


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
