"""Layers with no weights."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from tinygrad_edu.autograd.functions import leaky_relu, relu, softmax
from tinygrad_edu.autograd.op import Function
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import activations
from tinygrad_edu.nn.layer import Layer
from tinygrad_edu.nn.symbolic import Symbolic
from tinygrad_edu.nn.symbols import Symbol
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.devices import beside
from tinygrad_edu.support.errors import axis_number, number, whole_number
from tinygrad_edu.support.random import generator


class Input(Symbolic, Layer):
    """The shape of one example, with None for a size that may vary, such as the length of a sequence.

    At the start of a `Sequential`, it builds the model at once. It is also where a graph of layers begins:
    see `tg.Model`. `dtype="int32"` says that the input holds whole numbers, such as those that stand for
    words. With a `name`, the input's data can be given in a dict.
    """

    def __init__(
        self, shape: Sequence[int | None] | int, dtype: DTypeLike | None = None, **layer_options: Any
    ) -> None:
        is_whole = dtype is not None and np.dtype(dtype).kind in "biu"
        super().__init__(dtype=None if is_whole else dtype, **layer_options)
        sizes = np.ravel(np.array(shape, dtype=object))
        self.input_shape = (None, *(n if n is None else whole_number("Each size in shape", n) for n in sizes))
        self._symbol = Symbol(self.input_shape, self.dtype if dtype is None else dtype, self.name)
        self.dtype = self._symbol.dtype

    @property
    def shape(self) -> tuple[int | None, ...]:
        """As for any symbol, it begins with None, for the number of examples."""
        shape: tuple[int | None, ...] = self._symbol.shape
        return shape

    def get_config(self) -> dict[str, Any]:
        dtype = {} if self.dtype == np.float32 else {"dtype": self.dtype.name}
        return {"shape": self.shape[1:]} | dtype

    _bookkeeping = (*Layer._bookkeeping, "_symbol")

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


class ReLU(Layer):
    """`max(x, 0)`, as a layer of its own.

    Outputs are capped at `max_value`, if there is one. Inputs up to `threshold` give 0; or, with a
    `negative_slope`, that share of how far below the threshold they are.

    >>> nn.ReLU(max_value=6)([[-1, 2, 9]]).numpy()
    array([[0., 2., 6.]], dtype=float32)
    """

    def __init__(
        self,
        max_value: float | None = None,
        negative_slope: float = 0.0,
        threshold: float = 0.0,
        **layer_options: Any,
    ) -> None:
        super().__init__(**layer_options)
        self.max_value = None if max_value is None else number("max_value", max_value)
        self.negative_slope = number("negative_slope", negative_slope)
        self.threshold = number("threshold", threshold)

    def call(self, x: Tensor) -> Tensor:
        a: Array
        if self.threshold or self.negative_slope:
            a = np.where(x > self.threshold, x, self.negative_slope * (x - self.threshold))
        else:
            a = relu(x)
        capped: Tensor = a if self.max_value is None else np.minimum(a, self.max_value)
        return capped


class Softmax(Layer):
    """Turn scores into probabilities that add up to 1 along `axis`, as a layer of its own."""

    def __init__(self, axis: int = -1, **layer_options: Any) -> None:
        super().__init__(**layer_options)
        self.axis = axis_number(axis)

    def call(self, x: Tensor) -> Tensor:
        a: Tensor = softmax(x, self.axis)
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
        return x * dropout_mask(x.shape, self.rate, x)


def dropout_mask(shape: Sequence[int], rate: float, like: Tensor) -> Tensor:
    """0 with probability `rate`, and otherwise a factor that keeps the mean at 1."""
    kept = generator().random(shape, dtype=np.float32) >= rate
    return Tensor._wrap(beside(like.data, kept * like.dtype.type(1 / (1 - rate)))).named("mask")
