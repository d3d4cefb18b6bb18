"""Layers that bring every feature to a similar scale, so that one learning rate suits them all."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from tinygrad_edu.autograd.graph import in_fit
from tinygrad_edu.autograd.numpy_api import swapaxes
from tinygrad_edu.autograd.ops.normalization import normalize, scale_and_shift, standardize
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn.dense import RESHAPE_ADVICE
from tinygrad_edu.nn.layer import Layer
from tinygrad_edu.support.arrays import Array, peek
from tinygrad_edu.support.errors import axis_number, number, warn
from tinygrad_edu.support.frames import header_of
from tinygrad_edu.support.matching import in_column_order
from tinygrad_edu.support.tables import as_numbers


def normalized(x: Tensor, mean: Array, std: Array) -> Tensor:
    statistics = Tensor._wrap(mean.copy()).named("μ"), Tensor._wrap(std).named("σ")
    y: Tensor = normalize(x, *statistics)
    return y


class Normalization(Layer):
    """`(x - mean) / std`, with statistics that `adapt` learns once from the training data.

    `axis` is the axis of the features; with None, all values share one mean, as suits pixels.

    >>> layer = nn.Normalization()
    >>> layer.adapt([[200, 12], [240, 14]])
    >>> layer([[240, 13]]).numpy()
    array([[1., 0.]], dtype=float32)
    """

    def __init__(self, axis: int | Sequence[int] | None = -1, **layer_options: Any) -> None:
        super().__init__(**layer_options)
        self.axis = axis
        self.feature_names: list[str] | None = None  # of the table that it was adapted to

    def _feature_axes(self, ndim: int) -> tuple[int, ...]:
        axes = () if self.axis is None else normalize_axis_tuple(self.axis, ndim)
        if 0 in axes:
            raise ValueError(f"{self} needs (examples, features). {RESHAPE_ADVICE}")
        return tuple(sorted(axes))

    def build(self, input_shape: Sequence[Any]) -> None:
        shape = [input_shape[axis] for axis in self._feature_axes(len(input_shape))]
        self.mean = self.add_weight(shape, "zeros", trainable=False)
        self.variance = self.add_weight(shape, "ones", trainable=False)
        self.count = self.add_weight((), "zeros", trainable=False)

    @property
    def is_adapted(self) -> bool:
        """Whether the layer has statistics, from `adapt` or from `set_weights`."""
        return self.built and bool(peek(self.count.data).any() or peek(self.mean.data).any())

    def adapt(self, data: Any) -> None:
        """Learn the mean and variance of each feature. Give it the training set only."""
        X, self.feature_names = as_numbers(data, "X"), header_of(data)
        X = X[:, None] if X.ndim == 1 else X
        if not self.built:
            self._build_once(X.shape)
        pooled = tuple(set(range(X.ndim)) - set(self._feature_axes(X.ndim)))
        mean = X.mean(pooled, dtype=np.float64, keepdims=True)
        chunks = np.array_split(X, math.ceil(X.size / 1e6))  # to spare a float64 copy of all of X
        squares = sum(((chunk - mean) ** 2).sum(pooled) for chunk in chunks)
        self.set_weights([mean.squeeze(pooled), squares * mean.size / X.size, len(X)])

    def _as_input(self, x: Any) -> Tensor:
        is_tensor = isinstance(x, Tensor)
        return super()._as_input(x if is_tensor else in_column_order(x, self.feature_names, insists=False))

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        axes = self._feature_axes(x.ndim)
        if tuple(x.shape[axis] for axis in axes) != self.mean.shape:
            raise ValueError(f"{self} has {self.mean.size} features, but got shape {x.shape}.")
        if training and not self.is_adapted:
            warn(f"{self} has no statistics, so it does nothing. Call layer.adapt(X_train) first.")
        shape = [n if axis in axes else 1 for axis, n in enumerate(x.shape)][1:]
        # A feature that never varied is left unscaled: dividing by 0 would blow up any new value.
        std = np.sqrt(self.variance.data + (self.variance.data < 1e-14))
        return normalized(x, self.mean.data.reshape(shape), std.reshape(shape))


class BatchNormalization(Layer):
    """Standardize each channel over the batch, then scale by `gamma` and shift by `beta`.

    Outside training, or when frozen, it uses the moving averages of the batches it has seen. `momentum` is
    the share of those averages that each batch leaves standing, and `axis` is the axis of the channels.
    """

    def __init__(
        self, momentum: float = 0.99, epsilon: float = 1e-3, axis: int = -1, **layer_options: Any
    ) -> None:
        super().__init__(**layer_options)
        self.momentum = number("momentum", momentum, below=1)
        self.epsilon = number("epsilon", epsilon)
        self.axis = axis_number(axis)

    def build(self, input_shape: Sequence[Any]) -> None:
        if (
            not -len(input_shape) <= self.axis < len(input_shape)
            or self.axis == 0
            or input_shape[self.axis] is None
        ):
            raise ValueError(
                f"{self} cannot find channels on axis {self.axis} of shape {tuple(input_shape)}. Axis 0 "
                "counts the examples, and the channels are usually on the last, axis=-1."
            )
        channels = (input_shape[self.axis],)
        self.gamma = self.add_weight(channels, "ones")
        self.beta = self.add_weight(channels, "zeros")
        self.moving_mean = self.add_weight(channels, "zeros", trainable=False)
        self.moving_variance = self.add_weight(channels, "ones", trainable=False)

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        if self.axis in (-1, x.ndim - 1):
            return self._with_channels_last(x, training)
        y: Tensor = swapaxes(self._with_channels_last(swapaxes(x, self.axis, -1), training), self.axis, -1)
        return y

    def _with_channels_last(self, x: Tensor, training: bool) -> Tensor:
        if x.shape[-1:] != self.gamma.shape:
            raise ValueError(f"{self} has {self.gamma.size} channels, but got shape {x.shape}.")
        if training and self.trainable:
            if x.size == x.shape[-1] and not in_fit.get():  # fit's last batch may be one by chance
                self._warn_of_one_example()
            self._update_statistics(x.data.reshape(-1, x.shape[-1]))
            x = standardize(x, epsilon=self.epsilon)
        else:
            std = np.sqrt(self.moving_variance.data + self.epsilon)
            x = normalized(x, self.moving_mean.data, std)
        y: Tensor = scale_and_shift(x, self.gamma, self.beta)
        return y

    def _warn_of_one_example(self) -> None:
        warn(
            f"{self} is being trained on batches of one example. It subtracts the batch's mean, which is "
            "then the example itself, so its output never changes and the layers before it can never learn. "
            "Use a batch_size of at least 16, or remove the layer."
        )

    def _update_statistics(self, rows: Array) -> None:
        mean, variance = rows.mean(0), rows.var(0)
        is_sound = np.isfinite(variance).all()  # a batch that overflowed must not spoil the model
        for moving, latest in (self.moving_mean, mean), (self.moving_variance, variance):
            moving.data += np.where(is_sound, (1 - self.momentum) * (latest - moving.data), 0)
