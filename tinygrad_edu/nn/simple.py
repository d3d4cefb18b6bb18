"""Layers with no weights."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tinygrad_edu.autograd.functions import leaky_relu
from tinygrad_edu.autograd.op import Function
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import activations
from tinygrad_edu.nn.layer import Layer
from tinygrad_edu.support.devices import beside
from tinygrad_edu.support.errors import number, whole_number
from tinygrad_edu.support.random import generator


class Input(Layer):
    """The shape of one example. At the start of a `Sequential`, it builds the model at once."""

    def __init__(self, shape: Sequence[int | None] | int, **layer_options: Any) -> None:
        super().__init__(**layer_options)
        sizes = np.ravel(np.array(shape, dtype=object))
        self.shape = tuple(n if n is None else whole_number("Each size in shape", n) for n in sizes)
        self.input_shape = (None, *self.shape)

    def call(self, x: Tensor) -> Tensor:
        return x


class Flatten(Layer):
    """Unroll each example into one row: from `(m, 28, 28)` to `(m, 784)`."""

    def call(self, x: Tensor) -> Tensor:
        return x.reshape(len(x), math.prod(x.shape[1:]))


class Reshape(Layer):
    """Give each example a new shape. One size may be -1, for whatever is left."""

    def __init__(self, target_shape: Sequence[int], **layer_options: Any) -> None:
        super().__init__(**layer_options)
        self.target_shape = tuple(whole_number("Each size", n, -1) for n in np.ravel(target_shape))

    def call(self, x: Tensor) -> Tensor:
        return x.reshape(len(x), *self.target_shape)


class Activation(Layer):
    """An activation as a layer of its own, given by its name or as any function of a tensor."""

    def __init__(self, activation: Function | str, **layer_options: Any) -> None:
        super().__init__(**layer_options)
        self.activation = activations.get(activation)

    def call(self, x: Tensor) -> Tensor:
        a: Tensor = self.activation(x)
        return a


class LeakyReLU(Layer):
    """A ReLU that lets `negative_slope` of a negative input through."""

    def __init__(self, negative_slope: float = 0.3, **layer_options: Any) -> None:
        super().__init__(**layer_options)
        self.negative_slope = number("negative_slope", negative_slope)

    def call(self, x: Tensor) -> Tensor:
        a: Tensor = leaky_relu(x, self.negative_slope)
        return a


class Dropout(Layer):
    """In training, zero each value with probability `rate`, so that no unit relies on another.

    The rest are scaled up to keep the mean, so outside training the layer does nothing.
    """

    def __init__(self, rate: float, **layer_options: Any) -> None:
        super().__init__(**layer_options)
        self.rate = number("The dropout rate", rate, below=1)

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        if not training or not self.rate:
            return x
        kept = generator().random(x.shape, dtype=np.float32) >= self.rate
        return x * Tensor._wrap(beside(x.data, kept * x.dtype.type(1 / (1 - self.rate)))).named("mask")
