"""Activations under their Keras names."""

from typing import Any

import numpy as np

from tinygrad_edu.autograd import functions
from tinygrad_edu.autograd.functions import elu, gelu
from tinygrad_edu.autograd.op import Function
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import look_up


def linear(x: Array) -> Array:
    """No activation at all."""
    return x


def leaky_relu(x: Any) -> Array:
    """With Keras's slope of 0.2."""
    return functions.leaky_relu(x, 0.2)


BY_NAME: dict[str, Function] = {
    "linear": linear,
    "relu": functions.relu,
    "leaky_relu": leaky_relu,
    "elu": elu,
    "gelu": gelu,
    "sigmoid": functions.sigmoid,
    "tanh": np.tanh,
    "softplus": functions.softplus,
    "softmax": functions.softmax,
    "log_softmax": functions.log_softmax,
}


def get(activation: Function | str | None) -> Function:
    """An activation from its name, or any function of a tensor."""
    if activation is None:
        return linear
    return activation if callable(activation) else look_up("activation", activation, BY_NAME)
