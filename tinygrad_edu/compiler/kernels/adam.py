"""Adam's update, done in place on weights that lie end to end."""

import math
from typing import Any

import numpy as np
from numpy import divide, multiply, sqrt
from numpy.typing import DTypeLike

from tinygrad_edu.support.arrays import Array

# The `update` methods that the kernel can stand in for. The paper adds ε to the corrected average, and
# Keras to the uncorrected one.
CORRECTS_BEFORE_EPSILON: dict[Any, bool] = {}

PIECE = 32_768  # values. The formula makes twelve passes, and a piece this long stays in the cache for all.


def stands_in_for(update: Any, *, corrects_before_epsilon: bool) -> None:
    CORRECTS_BEFORE_EPSILON[update] = corrects_before_epsilon


def suits(optimizer: Any) -> bool:
    return getattr(optimizer._formula, "__func__", None) in CORRECTS_BEFORE_EPSILON


def aligned_zeros(size: int, dtype: DTypeLike) -> Array:
    """An array that starts where a line of the processor's cache does. A pass over it is a tenth quicker."""
    room = np.zeros(size + 64, dtype)
    return room[-room.ctypes.data % 64 // room.itemsize :][:size]


class AdamInPlace:
    def __init__(self, w: Array, g: Array, m: Array, v: Array) -> None:
        scratch = aligned_zeros(min(len(w), PIECE), w.dtype)
        self.pieces = [
            (*(array[start : start + PIECE] for array in (w, g, m, v)), scratch[: len(w) - start])
            for start in range(0, len(w), PIECE)
        ]
        # A Python number would be converted at every call. An array with no axes is ready for use.
        self.numbers = [np.zeros((), w.dtype) for _ in range(6)]

    def follow(self, adam: Any) -> None:
        """Take over this optimizer's settings, as they are now."""
        b1, b2 = adam.beta_1, adam.beta_2
        self.settings = (
            adam.learning_rate,
            b1,
            b2,
            adam.epsilon,
            CORRECTS_BEFORE_EPSILON[adam._formula.__func__],
        )
        for array, number in zip(self.numbers, (b1, 1 - b1, b2, 1 - b2), strict=False):
            array[()] = number

    def __call__(self, t: int) -> None:
        learning_rate, b1, b2, epsilon, corrects_epsilon = self.settings
        beta_1, rest_1, beta_2, rest_2, floor, rate = self.numbers
        # The corrections for the averages' start at zero are moved from the arrays onto two numbers.
        correction = math.sqrt(1 - b2**t)
        floor[()] = epsilon * correction if corrects_epsilon else epsilon
        rate[()] = learning_rate * correction / (1 - b1**t)
        for w, g, m, v, s in self.pieces:  # the last argument of each call is where its result goes
            m *= beta_1  # m = β₁·m + (1 - β₁)·g
            m += multiply(g, rest_1, s)
            multiply(g, g, s)  # v = β₂·v + (1 - β₂)·g²
            s *= rest_2
            v *= beta_2
            v += s
            sqrt(v, s)  # w = w - rate · m / (sqrt(v) + floor)
            s += floor
            divide(m, s, s)
            s *= rate
            w -= s
