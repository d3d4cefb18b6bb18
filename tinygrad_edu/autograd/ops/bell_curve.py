"""The standard normal distribution, whose running total NumPy lacks."""

import functools
import math
from typing import Any

import numpy as np

from tinygrad_edu.autograd.op import Op
from tinygrad_edu.support.arrays import Array


def normal_density(x: Array) -> Array:
    """The height of the bell curve at `x`."""
    return np.exp(-x * x / 2) / math.sqrt(2 * math.pi)


@Op.define("normal_cdf(x)")
def normal_cdf(x: Array) -> Array:
    """The area under the bell curve to the left of `x`: for one number, `math.erfc(-x / sqrt(2)) / 2`."""
    # NumPy has no erfc, so we approximate. t squeezes all distances from 0 into the range 1 to 0. The area
    # beyond |x| is the density, times t, times a function of t that is smooth enough to be a polynomial.
    t = 4 / (4 + np.abs(x))
    centred, smooth = 2 * t - 1, 0.0
    for coefficient in fitted_polynomial(degree=18 if x.dtype == np.float64 else 9):
        smooth = smooth * centred + coefficient  # (a·t + b)·t + c needs no powers
    beyond = normal_density(x) * t * smooth
    return np.where(x < 0, beyond, 1 - beyond)


@normal_cdf.rule("x", "g * normal_density(x)")
def normal_cdf_grad(g: Array, y: Array, x: Array) -> Array:
    return g * normal_density(x)


@functools.cache
def fitted_polynomial(degree: int) -> Any:
    """That smooth function, highest power first, from Python's own erfc, which takes one number at a time."""
    t = 0.55 + 0.45 * np.cos(np.linspace(0, math.pi, 100))  # from 1 to 0.1, where the area is all but 0
    x = 4 / t - 4
    beyond = np.array([math.erfc(each / math.sqrt(2)) / 2 for each in x])
    return np.polyfit(2 * t - 1, beyond / normal_density(x) / t, degree).tolist()
