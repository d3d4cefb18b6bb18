"""Layers with no weights."""

import math
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from numpy.typing import DTypeLike

from tinygrad_edu.autograd.functions import leaky_relu, relu, softmax
from tinygrad_edu.autograd.op import Function
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import activations
from tinygrad_edu.nn.layer import Layer, LayerOptions
from tinygrad_edu.nn.symbolic import Symbolic
from tinygrad_edu.nn.symbols import Symbol
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.devices import beside
from tinygrad_edu.support.errors import axis_number, number, whole_number
from tinygrad_edu.support.random import generator


class Input(Symbolic, Layer):
    """The start of a model, which says what shape one example has.

    As the first entry of a `tg.Sequential`, it lets the model build its weights at once, so that you can look
    at `summary()` before there is any data. It computes nothing itself.

    It is also where a graph of layers begins: a model with branches, or with several inputs or outputs. There
    it serves as a symbol, a stand-in for data that is yet to come. Calling a layer on a symbol gives another
    symbol, and notes the step. `tg.Model(inputs, outputs)` then collects those steps into a model.

    Shapes:
        It stands for a batch of `m` examples, whose shape is `(m, *shape)`.

    Args:
        shape: The shape of one example, without the axis that counts them: `(400,)`, or just `400`, for 400
            features, or `(28, 28, 1)` for a grey image. Use None for a size that may vary, such as the length
            of a sequence.
        dtype: The type of the numbers. `"int32"` says that the input holds whole numbers, such as those that
            stand for words. Default: `None`, which means float32.
        name: What to call this input. In a graph of layers, its data can then be given in a dict, under this
            name. Default: `None`, no name.
        trainable: Every layer takes this, but it makes no difference here, as there are no weights.
            Default: `True`.
        input_shape: Every layer takes this, but here it is ignored in favour of `shape`. Default: `None`.

    Example:
        >>> model = tg.Sequential([nn.Input((4,)), nn.Dense(3)])
        >>> model.count_params()  # 4 · 3 weights and 3 biases, made already
        15

        The same model, as a graph of layers:

        >>> inputs = nn.Input((4,))
        >>> outputs = nn.Dense(3)(inputs)
        >>> outputs.shape
        (None, 3)
        >>> tg.Model(inputs, outputs).count_params()
        15
    """

    def __init__(
        self,
        shape: Sequence[int | None] | int,
        dtype: DTypeLike | None = None,
        *,
        name: str | None = None,
        trainable: bool = True,
        input_shape: Sequence[Any] | None = None,
        **unknown: Any,
    ) -> None:
        precision = None if dtype is not None and np.dtype(dtype).kind in "biu" else dtype
        super().__init__(name=name, dtype=precision, trainable=trainable, input_shape=input_shape, **unknown)
        sizes = np.ravel(np.array(shape, dtype=object))
        self.input_shape = (None, *(n if n is None else whole_number("Each size in shape", n) for n in sizes))
        self._symbol = Symbol(self.input_shape, self.dtype if dtype is None else dtype, self.name)
        self.dtype = self._symbol.dtype

    @property
    def shape(self) -> tuple[int | None, ...]:
        """The shape of a batch of these inputs.

        As for any symbol, it begins with None, for the number of examples, which may be anything.

        Example:
            >>> nn.Input((28, 28)).shape
            (None, 28, 28)
        """
        shape: tuple[int | None, ...] = self._symbol.shape
        return shape

    def get_config(self) -> dict[str, Any]:
        dtype = {} if self.dtype == np.float32 else {"dtype": self.dtype.name}
        return {"shape": self.shape[1:]} | dtype

    _bookkeeping = (*Layer._bookkeeping, "_symbol")

    def call(self, x: Tensor) -> Tensor:
        return x


class Flatten(Layer):
    """Unroll each example into one row of numbers.

    An `nn.Dense` needs all of an example's features in one row, but an image is a grid. So put this layer
    between the images, or the last convolution or pooling layer, and the first `Dense`. It changes no values
    and has no weights. The numbers are read off in NumPy's usual order, with the last axis changing fastest.

    Shapes:
        From `(m, ...)`, for `m` examples, to `(m, n)`, where `n` is the product of the other sizes: from
        `(m, 28, 28)` to `(m, 784)`.

    Args:
        name: What to call the layer in `summary()` and in messages. Default: `None`, no name of its own.
        dtype: The precision that it computes in, `"float32"` or `"float64"`. Default: `None`, which means
            float32, unless a `Sequential` passes on its own.
        trainable: This makes no difference here, as the layer has no weights. Default: `True`.
        input_shape: The shape of one example, if this is the first layer of a `Sequential` that has no
            `nn.Input`. Default: `None`, which leaves it to be found from the data.

    Example:
        One image of 2 × 3 pixels becomes one row of 6.

        >>> nn.Flatten()([[[1, 2, 3], [4, 5, 6]]]).numpy()
        array([[1., 2., 3., 4., 5., 6.]], dtype=float32)
    """

    def call(self, x: Tensor) -> Tensor:
        return x.reshape(len(x), math.prod(x.shape[1:]))


class Reshape(Layer):
    """Give each example a new shape, with the same numbers in the same order.

    Use it in a model where one layer's output is not laid out as the next one needs: for instance, to turn
    rows of 784 pixels into images of `(28, 28, 1)` for an `nn.Conv2D`. It is NumPy's `reshape`, except that
    it leaves alone the first axis, which counts the examples. It has no weights.

    Shapes:
        From `(m, ...)`, for `m` examples, to `(m, *target_shape)`.

    Args:
        target_shape: The new shape of one example, which must hold as many numbers as the old one. One size
            may be -1, for whatever is left.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Example:
        >>> nn.Reshape((2, -1))([[1, 2, 3, 4, 5, 6]]).numpy()
        array([[[1., 2., 3.],
                [4., 5., 6.]]], dtype=float32)
    """

    def __init__(self, target_shape: Sequence[int], **layer_options: Unpack[LayerOptions]) -> None:
        super().__init__(**layer_options)
        self.target_shape = tuple(whole_number("Each size", n, -1) for n in np.ravel(target_shape))

    def call(self, x: Tensor) -> Tensor:
        return x.reshape(len(x), *self.target_shape)


class Activation(Layer):
    """An activation as a layer of its own.

    An activation is the function that bends a layer's weighted sums, so that a network can learn more than
    straight lines. Usually you give it to that layer, as in `nn.Dense(8, "relu")`. Use this layer when
    something has to come between the sums and the activation, such as an `nn.BatchNormalization`, or to put
    any function of a tensor into a `tg.Sequential`. It has no weights.

    Formula:
        A = activation(X)

    Shapes:
        Any shape. With a named activation, the output has the same shape as the input.

    Args:
        activation: A name such as `"relu"`, `"sigmoid"` or `"tanh"`, from the list in `help(nn)`, or any
            function of a tensor.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Example:
        >>> nn.Activation("relu")([[-2, 0, 3]]).numpy()
        array([[0., 0., 3.]], dtype=float32)
        >>> nn.Activation(lambda x: x / 255)([[0, 255]]).numpy()
        array([[0., 1.]], dtype=float32)
    """

    def __init__(self, activation: Function | str, **layer_options: Unpack[LayerOptions]) -> None:
        super().__init__(**layer_options)
        self.activation = activations.get(activation)

    def call(self, x: Tensor) -> Tensor:
        a: Tensor = self.activation(x)
        return a


class ReLU(Layer):
    """The activation `max(x, 0)`, which turns negative values into 0, as a layer of its own.

    ReLU, the rectified linear unit, is the usual activation between layers. Its bend is what lets a network
    learn more than straight lines, and its slope is 1 for any positive input, so gradients do not fade as
    they can through a sigmoid. With no arguments, putting this layer after an `nn.Dense` is the same as
    giving that layer `activation="relu"`. The arguments make variations on it. Lesson 5 compares activations.

    Formula:
        a = x                                   if x > threshold
        a = negative_slope · (x − threshold)    otherwise

        Then, if there is a max_value, a = min(a, max_value).

    Shapes:
        Any shape, and the output has the same.

    Args:
        max_value: The largest output, at which greater ones are capped: a number of at least 0.
            Default: `None`, no cap.
        negative_slope: The slope below the threshold, at least 0. An input there gives this share of how far
            below it is, as a negative number. Default: `0.0`, so that all such inputs give 0.
        threshold: The value that an input must exceed to pass unchanged, at least 0. Default: `0.0`.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Example:
        >>> nn.ReLU()([[-1, 2, 9]]).numpy()
        array([[0., 2., 9.]], dtype=float32)
        >>> nn.ReLU(max_value=6)([[-1, 2, 9]]).numpy()
        array([[0., 2., 6.]], dtype=float32)
    """

    def __init__(
        self,
        max_value: float | None = None,
        negative_slope: float = 0.0,
        threshold: float = 0.0,
        **layer_options: Unpack[LayerOptions],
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
    """Turn scores into probabilities that add up to 1, as a layer of its own.

    Softmax does for several classes what the sigmoid does for two. It takes a score for each class, which may
    be any number and is called a logit, and gives the class with the highest score the highest probability.
    Put it last in a model, after an `nn.Dense` with a unit for each class; that is the same as giving the
    `Dense` `activation="softmax"`. Leave it out if the loss has `from_logits=True`, as that loss applies
    softmax itself. Lesson 6 explains it.

    Formula:
        a[i] = exp(x[i]) / Σ exp(x[j])      the sum is over every class j

    Shapes:
        Usually `(m, classes)`, for `m` examples. The output has the same shape as the input.

    Args:
        axis: The axis of the classes, along which the probabilities add up to 1. Default: `-1`, the last.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Example:
        The exponentials of these scores are 1, 1 and 2, which add up to 4.

        >>> nn.Softmax()([[0, 0, np.log(2)]]).numpy().round(2)
        array([[0.25, 0.25, 0.5 ]], dtype=float32)
    """

    def __init__(self, axis: int = -1, **layer_options: Unpack[LayerOptions]) -> None:
        super().__init__(**layer_options)
        self.axis = axis_number(axis)

    def call(self, x: Tensor) -> Tensor:
        a: Tensor = softmax(x, self.axis)
        return a


class LeakyReLU(Layer):
    """A ReLU that lets a share of each negative input through.

    The plain ReLU activation, `max(x, 0)`, is flat for negative inputs. A unit whose sum is negative for
    every example therefore gets no gradient and stops learning: it is said to be dead. The leak gives it a
    small slope there, so that it can recover. Put this layer after an `nn.Dense` or a convolution that has no
    activation of its own.

    Formula:
        a = x                       if x > 0
        a = negative_slope · x      otherwise

    Shapes:
        Any shape, and the output has the same.

    Args:
        negative_slope: The share that gets through: at least 0, and usually well below 1. The activation that
            is named `"leaky_relu"` uses 0.2, which is not this layer's default. Default: `0.3`.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Example:
        >>> nn.LeakyReLU(0.25)([[-8, 0, 8]]).numpy()
        array([[-2.,  0.,  8.]], dtype=float32)
    """

    def __init__(self, negative_slope: float = 0.3, **layer_options: Unpack[LayerOptions]) -> None:
        super().__init__(**layer_options)
        self.negative_slope = number("negative_slope", negative_slope)

    def call(self, x: Tensor) -> Tensor:
        a: Tensor = leaky_relu(x, self.negative_slope)
        return a


class Dropout(Layer):
    """During training, set a random share of the values to 0, so that no unit relies on another.

    This reduces overfitting, which is doing well on the training examples but badly on new ones. Different
    values are dropped each time, so the network has to spread what it knows over many units. Put it after a
    hidden layer, and not after the last one. The values that are kept are scaled up, so that on average each
    stays as it was, and nothing needs correcting when the dropping stops.

    It acts only in training: in `fit`, or when it is called with `training=True`. In `predict` and
    `evaluate`, the input passes through unchanged.

    Formula:
        In training, for each value on its own:

        y = 0                  with probability rate
        y = x / (1 − rate)     otherwise

    Shapes:
        Any shape, and the output has the same.

    Args:
        rate: The probability that a value is dropped: at least 0, and below 1. From 0.1 to 0.5 is usual.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Example:
        With a rate of 0.5, each 3 is either dropped or doubled.

        >>> layer, X = nn.Dropout(0.5), np.full((1, 100), 3.0)
        >>> np.unique(layer(X, training=True).numpy())
        array([0., 6.], dtype=float32)
        >>> np.unique(layer(X).numpy())
        array([3.], dtype=float32)
    """

    def __init__(self, rate: float, **layer_options: Unpack[LayerOptions]) -> None:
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
