"""Initial weights: random, so that units differ, and scaled so that signals neither fade nor grow."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from typing import TypeAlias

import numpy as np

from tinygrad_edu.nn.settings import Settings
from tinygrad_edu.support.arrays import Array, Shape
from tinygrad_edu.support.errors import look_up
from tinygrad_edu.support.random import generator, seeded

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


def random_normal(shape: Shape) -> Array:
    """A standard deviation of 0.05, whatever the layer's size."""
    return generator().normal(0, 0.05, shape)


def random_uniform(shape: Shape) -> Array:
    """Anywhere from -0.05 to 0.05, whatever the layer's size."""
    return generator().uniform(-0.05, 0.05, shape)


def orthogonal(shape: Shape) -> Array:
    """A random rotation. It keeps a vector's length, however often a recurrent layer multiplies by it."""
    if len(shape) < 2:
        raise ValueError(f"Only a matrix can be orthogonal, not a weight of shape {shape}.")
    rows, columns = math.prod(shape[:-1]), shape[-1]
    Q, R = np.linalg.qr(generator().standard_normal((max(rows, columns), min(rows, columns))))
    Q = Q * np.sign(np.diag(R))  # or some directions would be likelier than others
    return (Q.T if rows < columns else Q).reshape(shape)


def zeros(shape: Shape) -> Array:
    return np.zeros(shape)


def ones(shape: Shape) -> Array:
    return np.ones(shape)


class Adjusted(Settings):
    """`shift + scale *` what a named initializer gives. With a `seed`, it gives the same every time."""

    def __init__(self, base: str, scale: float = 1.0, shift: Array = 0.0, seed: int | None = None) -> None:
        self.base, self.scale, self.shift, self.seed = base, scale, shift, seed

    def __call__(self, shape: Shape) -> Array:
        with nullcontext() if self.seed is None else seeded(self.seed):
            return self.shift + self.scale * get(self.base)(tuple(shape))


BY_NAME: dict[str, Initializer] = {
    **{f.__name__: f for f in (glorot_uniform, glorot_normal, he_uniform, he_normal, zeros, ones)},
    **{f.__name__: f for f in (random_normal, random_uniform, orthogonal)},
    "uniform": random_uniform,
}


def get(initializer: Initializer | str) -> Initializer:
    """An initializer from its Keras name, or any function from a shape to an array."""
    return initializer if callable(initializer) else look_up("initializer", initializer, BY_NAME)
