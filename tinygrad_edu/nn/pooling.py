"""Pooling layers, which shrink a feature map by keeping one number from each window."""

from typing import Any, ClassVar

from tinygrad_edu.autograd import windows
from tinygrad_edu.autograd.op import Op
from tinygrad_edu.autograd.ops.pooling import avg_pool, max_pool
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.autograd.windows import Padding, Sizes
from tinygrad_edu.nn.layer import Layer


class Pooling(Layer):
    _op: ClassVar[Op]
    rank: ClassVar[int]

    def __init__(
        self,
        pool_size: Sizes = 2,
        strides: Sizes | None = None,
        padding: Padding = "valid",
        **layer_options: Any,
    ) -> None:
        super().__init__(**layer_options)
        self.pool_size = windows.per_axis("pool_size", pool_size, self.rank)
        self.strides = windows.per_axis("strides", pool_size if strides is None else strides, self.rank)
        self.padding = windows.read_padding(padding, self.rank)

    def call(self, x: Tensor) -> Tensor:
        y: Tensor = windows.pool(self._op, self.rank, x, self.pool_size, self.strides, self.padding)
        return y


class MaxPooling1D(Pooling):
    """The largest value in each window of a signal."""

    _op, rank = max_pool, 1


class MaxPooling2D(Pooling):
    """The largest value in each window of an image."""

    _op, rank = max_pool, 2


class AveragePooling1D(Pooling):
    """The mean of each window of a signal."""

    _op, rank = avg_pool, 1


class AveragePooling2D(Pooling):
    """The mean of each window of an image."""

    _op, rank = avg_pool, 2


class GlobalAveragePooling1D(Layer):
    """Each channel's mean over a whole signal: from `(m, length, channels)` to `(m, channels)`."""

    def call(self, x: Tensor) -> Tensor:
        windows.check_layout(str(self), 1, x.shape)
        return x.mean(axis=1)


class GlobalAveragePooling2D(Layer):
    """Each channel's mean over a whole image, giving `(m, channels)`."""

    def call(self, x: Tensor) -> Tensor:
        windows.check_layout(str(self), 2, x.shape)
        return x.mean(axis=(1, 2))
