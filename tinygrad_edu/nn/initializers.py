"""Initial weights: random, so that units differ, and scaled so that signals neither fade nor grow."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from tinygrad_edu.support.arrays import Array, Shape
from tinygrad_edu.support.errors import look_up
from tinygrad_edu.support.random import generator

Initializer: TypeAlias = Callable[[Shape], Array]


def _fans(shape: Shape) -> tuple[int, int]:
    """How many inputs feed each unit, and how many units each input feeds."""
    if len(shape) < 2:
        return math.prod(shape), math.prod(shape)
    window = math.prod(shape[:-2])
    return window * shape[-2], window * shape[-1]


def _uniform(shape: Shape, variance: float) -> Array:
    limit = math.sqrt(3 * variance)
    return generator().uniform(-limit, limit, shape)


def _normal(shape: Shape, variance: float) -> Array:
    """As in Keras: cut off at two deviations, then widened to make up the variance lost."""
    values = generator().standard_normal(shape)
    while (outside := np.abs(values) > 2).any():
        values[outside] = generator().standard_normal(outside.sum())
    return values * math.sqrt(variance) / 0.8796256610342398


def glorot_uniform(shape: Shape) -> Array:
    """Variance `2 / (fan_in + fan_out)`, which suits sigmoid and tanh."""
    return _uniform(shape, 2 / sum(_fans(shape)))


def glorot_normal(shape: Shape) -> Array:
    return _normal(shape, 2 / sum(_fans(shape)))


def he_uniform(shape: Shape) -> Array:
    """Variance `2 / fan_in`, which makes up for the half that ReLU discards."""
    return _uniform(shape, 2 / _fans(shape)[0])


def he_normal(shape: Shape) -> Array:
    return _normal(shape, 2 / _fans(shape)[0])


def zeros(shape: Shape) -> Array:
    return np.zeros(shape)


def ones(shape: Shape) -> Array:
    return np.ones(shape)


BY_NAME: dict[str, Initializer] = {
    f.__name__: f for f in (glorot_uniform, glorot_normal, he_uniform, he_normal, zeros, ones)
}


def get(initializer: Initializer | str) -> Initializer:
    """An initializer from its Keras name, or any function from a shape to an array."""
    return initializer if callable(initializer) else look_up("initializer", initializer, BY_NAME)
