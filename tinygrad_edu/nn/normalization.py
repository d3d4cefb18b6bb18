"""Layers that bring every feature to a similar scale, so that one learning rate suits them all."""

import math
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from tinygrad_edu.autograd.graph import in_fit
from tinygrad_edu.autograd.numpy_api import swapaxes
from tinygrad_edu.autograd.ops.normalization import normalize, scale_and_shift, standardize
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn.dense import RESHAPE_ADVICE
from tinygrad_edu.nn.layer import Layer, LayerOptions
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
    """Bring every feature to a similar scale, with a mean and a spread that are learnt once from the data.

    If one feature is in the thousands and another is below 1, no learning rate suits both, and gradient
    descent is slow. This layer subtracts each feature's mean and divides by its standard deviation, which
    measures its spread. On the training data, every feature then has mean 0 and standard deviation 1.

    Call `adapt` on the training data, and put the layer first in the model. Training never changes its
    statistics. They are saved with the model, so new data is always scaled in the same way. Until it is
    adapted the layer does nothing, and it warns you if you train it like that. A feature that never varied
    has its mean subtracted but is not scaled, as that would be dividing by 0.

    Formula:
        y = (x − mean) / √variance

    Shapes:
        Usually `(m, features)`, for `m` examples, but there may be more axes. The output has the same shape
        as the input.

    Args:
        axis: The axis of the features, or a list of several. Each position along it gets its own mean and
            variance, taken over all the other axes. It cannot be 0, which counts the examples. With None, all
            values share one mean and variance, as suits pixels. Default: `-1`, the last.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Attributes:
        mean: Each feature's mean, as a tensor, once the layer is built.
        variance: Each feature's variance, which is its mean squared distance from the mean.
        count: How many examples it was adapted to.
        feature_names: The names of the columns, if it was adapted to a table that has them, and otherwise
            None. The columns of later tables are matched to them by name.

    Example:
        The means are 220 and 13, and the standard deviations are 20 and 1.

        >>> layer = nn.Normalization()
        >>> layer.adapt([[200, 12], [240, 14]])
        >>> layer([[240, 13]]).numpy()
        array([[1., 0.]], dtype=float32)
        >>> model = tg.Sequential([layer, nn.Dense(1)])
    """

    def __init__(self, axis: int | Sequence[int] | None = -1, **layer_options: Unpack[LayerOptions]) -> None:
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
        """Whether the layer has statistics, from `adapt` or from `set_weights`.

        Example:
            >>> layer = nn.Normalization()
            >>> layer.is_adapted
            False
            >>> layer.adapt([[1], [3]])
            >>> layer.is_adapted
            True
        """
        return self.built and bool(peek(self.count.data).any() or peek(self.mean.data).any())

    def adapt(self, data: Any) -> None:
        """Learn the mean and variance of each feature.

        Do this once, before training. Give it the training set only: the examples that you keep aside to
        judge the model must stay unseen, or its score on them may flatter it. Adapting again replaces the
        statistics, and does not add to them.

        Args:
            data: The training inputs, as an array, a list or a table of numbers, whose first axis counts the
                examples. A plain row of numbers, of shape `(m,)`, is taken as `m` examples of one feature.

        Example:
            >>> layer = nn.Normalization()
            >>> layer.adapt([[200, 12], [240, 14]])
            >>> layer.mean.numpy().tolist(), layer.variance.numpy().tolist()
            ([220.0, 13.0], [400.0, 1.0])
        """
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
    """Keep the values inside a network to a steady size, by standardizing them over each batch.

    To standardize is to subtract the mean and divide by the standard deviation. `nn.Normalization` does that
    once, for a model's inputs. But what a hidden layer gives keeps changing as it learns, so this layer takes
    the statistics afresh from each batch, the group of examples in one step of training. It does so for each
    channel, which is one unit of an `nn.Dense` or one filter of a convolution. Then it scales by `gamma` and
    shifts by `beta`, which are learnt, so that the network can still choose the size that suits it. Deep
    networks often train faster with it. It usually goes between a layer and that layer's activation.

    A prediction should not depend on which other examples come with it. So outside training, or when it is
    frozen with `trainable = False`, the layer uses moving averages of the statistics of the batches that it
    has seen. Train it on batches of about 16 examples or more, as the statistics of fewer are unreliable.

    Formula:
        y = gamma · (x − mean) / √(variance + epsilon) + beta

        In training, mean and variance are the batch's own, and then:

        moving_mean = momentum · moving_mean + (1 − momentum) · mean

        and likewise for moving_variance. Otherwise, mean and variance
        are moving_mean and moving_variance.

    Shapes:
        `(m, channels)` for `m` examples, or with more axes, such as `(m, height, width, channels)`. The
        statistics are taken over every axis but that of the channels. The output has the same shape as the
        input, and each of the four weights is `(channels,)`.

    Args:
        momentum: The share of the moving averages that each batch leaves standing: at least 0, and below 1.
            Lower it, to 0.9 say, if training has few steps, or the averages will lag behind and spoil the
            predictions. Default: `0.99`, with which they take a few hundred batches to settle.
        epsilon: A small number that is added to the variance, to avoid dividing by 0. Default: `0.001`.
        axis: The axis of the channels. It cannot be 0, which counts the examples. Default: `-1`, the last.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Attributes:
        gamma: The learnt scale of each channel, which starts at 1.
        beta: The learnt shift, which starts at 0.
        moving_mean: The moving average of the batches' means, which starts at 0.
        moving_variance: The moving average of their variances, which starts at 1.

    Example:
        The batch has mean 20 and standard deviation 10. The moving mean goes a tenth of the way from 0 to 20.

        >>> layer = nn.BatchNormalization(momentum=0.9)
        >>> layer([[10], [30]], training=True).numpy().round(2).tolist()
        [[-1.0], [1.0]]
        >>> layer.moving_mean.numpy().round(2).tolist()
        [2.0]
    """

    def __init__(
        self,
        momentum: float = 0.99,
        epsilon: float = 1e-3,
        axis: int = -1,
        **layer_options: Unpack[LayerOptions],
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
