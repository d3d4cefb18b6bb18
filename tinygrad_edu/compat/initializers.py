"""Keras's initializers: each is one of ours, perhaps scaled and shifted."""

from functools import partial
from typing import Any

import numpy as np

from tinygrad_edu.compat.layers import floatx
from tinygrad_edu.compat.tensors import Values, Variable, constant
from tinygrad_edu.nn import initializers
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.training.file_names import built_in

SPREAD = 0.05  # of our random_normal and random_uniform


class Initializer(initializers.Adjusted):
    def __call__(self, shape: Any, dtype: Any = None) -> Array:
        return np.asarray(super().__call__(shape), dtype or floatx()).view(Values)


built_in(Initializer, saved_as=initializers.Adjusted)


def RandomNormal(mean: float = 0.0, stddev: float = SPREAD, seed: int | None = None) -> Initializer:
    return Initializer("random_normal", stddev / SPREAD, mean, seed)


def RandomUniform(minval: float = -SPREAD, maxval: float = SPREAD, seed: int | None = None) -> Initializer:
    return Initializer("random_uniform", (maxval - minval) / (2 * SPREAD), (minval + maxval) / 2, seed)


def Orthogonal(gain: float = 1.0, seed: int | None = None) -> Initializer:
    return Initializer("orthogonal", gain, seed=seed)


def Constant(value: Any = 0.0) -> Initializer:
    return Initializer("zeros", shift=np.array(value, np.float64))


def _as_it_is(base: str, seed: int | None = None) -> Initializer:
    return Initializer(base, seed=seed)


_ADJUSTED = {
    "random_normal": RandomNormal,
    "random_uniform": RandomUniform,
    "orthogonal": Orthogonal,
    "constant": Constant,
}
_PLAIN = ("glorot_uniform", "glorot_normal", "he_uniform", "he_normal", "zeros", "ones")
BY_NAME: dict[str, Any] = {**{name: partial(_as_it_is, name) for name in _PLAIN}, **_ADJUSTED}
BY_NAME |= {name.title().replace("_", ""): maker for name, maker in BY_NAME.items()}


def keras_variable(
    initializer: Any, shape: Any = None, dtype: Any = None, trainable: bool = True, name: str | None = None
) -> Variable:
    """`keras.Variable`, which starts from values, or from an initializer and a shape."""
    if isinstance(initializer, str) or callable(initializer):
        initializer = initializers.get(initializer)(tuple(shape))
    return Variable(constant(initializer, dtype or floatx()), trainable, name=name)
