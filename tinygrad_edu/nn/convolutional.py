"""Convolutional layers, in which each unit sees one small window and all windows share weights."""

from collections.abc import Sequence
from typing import Any, ClassVar

from tinygrad_edu.autograd import windows
from tinygrad_edu.autograd.op import Function
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.autograd.windows import Padding, Sizes
from tinygrad_edu.nn.weighted import Weighted
from tinygrad_edu.support.errors import whole_number


class Conv(Weighted):
    rank: ClassVar[int]

    def __init__(
        self,
        filters: int,
        kernel_size: Sizes,
        strides: Sizes = 1,
        padding: Padding = "valid",
        dilation_rate: Sizes = 1,
        activation: Function | str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(activation, **options)
        self.filters = whole_number("filters", filters)
        self.kernel_size = windows.per_axis("kernel_size", kernel_size, self.rank)
        self.strides = windows.per_axis("strides", strides, self.rank)
        self.padding = windows.read_padding(padding, self.rank)
        self.dilation_rate = windows.per_axis("dilation_rate", dilation_rate, self.rank)

    def build(self, input_shape: Sequence[Any]) -> None:
        windows.check_layout(str(self), self.rank, tuple(input_shape))
        self._add_kernel_and_bias((*self.kernel_size, input_shape[-1], self.filters))

    def call(self, x: Tensor) -> Tensor:
        bias = 0 if self.bias is None else self.bias
        geometry = self.strides, self.padding, self.dilation_rate
        a: Tensor = self.activation(windows.convolve(self.rank, x, self.kernel, bias, *geometry))
        return a


class Conv1D(Conv):
    """From signals `(m, length, channels)` to `(m, stops, filters)`. Other options are `Dense`'s.

    >>> nn.Conv1D(1, kernel_size=20, strides=10)(np.zeros((4, 100, 1))).shape
    (4, 9, 1)
    """

    rank = 1


class Conv2D(Conv):
    """From images `(m, height, width, channels)` to a feature map for each filter.

    >>> nn.Conv2D(8, 3, activation="relu")(np.zeros((4, 28, 28, 1))).shape
    (4, 26, 26, 8)
    """

    rank = 2
