"""Layer normalization, which keeps the values in a transformer to a steady size."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn.layer import Layer, LayerOptions
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import axis_number, number, warn


class LayerNormalization(Layer):
    """Keep the values inside a network to a steady size, by standardizing each example over its own features.

    To standardize is to subtract the mean and divide by the standard deviation. The layer then scales each
    feature by `gamma` and shifts it by `beta`, which are learnt, so that the network can still choose the
    size that suits it. Put it between hidden layers. It is a standard part of a transformer, the kind of
    network for sequences that is built round attention, the subject of lesson 19. To scale a model's inputs,
    use `nn.Normalization` instead.

    `nn.BatchNormalization` compares an example with the others in its batch. This layer does not, so it does
    the same in training and outside it. With the default `axis`, it treats each step of a sequence on its
    own, and so lets no step learn anything of a later one.

    Formula:
        y = gamma · (x − mean) / √(variance + epsilon) + beta

        mean and variance are those of one example's features.

    Shapes:
        `(m, features)` for `m` examples, or with more axes, such as `(m, steps, features)`. The output has
        the same shape as the input. `gamma` and `beta` are `(features,)`, or have an axis for each one in
        `axis`.

    Args:
        axis: The axis of the features, over which the mean and variance are taken, or a list of several. It
            cannot be 0, which counts the examples. Default: `-1`, the last.
        epsilon: A small number that is added to the variance, to avoid dividing by 0. Default: `0.001`.
        center: Whether to add `beta`. The mean is subtracted either way. Default: `True`.
        scale: Whether to multiply by `gamma`. Default: `True`.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Attributes:
        gamma: The learnt scale of each feature, which starts at 1. It is None if `scale` is False.
        beta: The learnt shift, which starts at 0. It is None if `center` is False.

    Example:
        The first example has mean 5 and standard deviation 5, and the second has 200 and 100.

        >>> nn.LayerNormalization()([[0, 10], [100, 300]]).numpy().round(2).tolist()
        [[-1.0, 1.0], [-1.0, 1.0]]
    """

    def __init__(
        self,
        axis: int | Sequence[int] = -1,
        epsilon: float = 1e-3,
        center: bool = True,
        scale: bool = True,
        **layer_options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**layer_options)
        axes = [axis_number(each) for each in np.ravel(axis)]
        self.axis = axes if np.ndim(axis) else axes[0]
        self.epsilon, self.center, self.scale = number("epsilon", epsilon), bool(center), bool(scale)

    def build(self, input_shape: Sequence[Any]) -> None:
        features = self._features(input_shape)
        if set(features) == {1}:
            warn(
                f"{self} subtracts each example's mean, and with one feature that leaves 0, whatever the "
                "input is. To scale a model's inputs, use an adapted nn.Normalization instead."
            )
        self.gamma = self.add_weight(features, "ones") if self.scale else None
        self.beta = self.add_weight(features, "zeros") if self.center else None

    def call(self, x: Tensor) -> Tensor:
        axes = self._axes(x.shape)
        centred = x - x.mean(axes, keepdims=True)
        variance = np.square(centred).mean(axes, keepdims=True)
        y: Tensor = centred / np.sqrt(variance + self.epsilon)
        if self.gamma is not None:
            y = y * self._lined_up(self.gamma, x)
        if self.beta is not None:
            y = y + self._lined_up(self.beta, x)
        return y.named("normalized")

    def _lined_up(self, weight: Tensor, x: Tensor) -> Array:
        """With sizes of 1 for the axes that it does not have."""
        if weight.shape != self._features(x.shape):
            raise ValueError(f"{self} was built for features of shape {weight.shape}, but got {x.shape}.")
        axes = self._axes(x.shape)
        shape = tuple(n if axis in axes else 1 for axis, n in enumerate(x.shape))[axes[0] :]
        return weight if weight.shape == shape else weight.reshape(shape)

    def _features(self, shape: Sequence[Any]) -> tuple[int, ...]:
        return tuple(shape[axis] for axis in self._axes(shape))

    def _axes(self, shape: Sequence[Any]) -> tuple[int, ...]:
        axes, ndim = self.axis if isinstance(self.axis, list) else [self.axis], len(shape)
        if not all(0 < abs(axis) < ndim for axis in axes):
            raise ValueError(
                f"{self} cannot find features on axis {self.axis} of shape {tuple(shape)}. Axis 0 counts the "
                "examples, and the features are usually on the last, axis=-1."
            )
        return tuple(sorted(axis % ndim for axis in axes))
