"""Layers that make an image larger."""

from typing import Any

import numpy as np

from tinygrad_edu.autograd import windows
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn.layer import Layer
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.devices import beside
from tinygrad_edu.support.errors import look_up


class UpSampling2D(Layer):
    """Make each image `size` times as tall and as wide, as a decoder does to undo pooling.

    `size` is one number, or one for the height and one for the width. With `interpolation="nearest"` each
    pixel is repeated, and with `"bilinear"` the new pixels blend their neighbours.

    >>> nn.UpSampling2D()(np.reshape([1, 2], (1, 1, 2, 1)))[0, :, :, 0].numpy().tolist()
    [[1.0, 1.0, 2.0, 2.0], [1.0, 1.0, 2.0, 2.0]]
    """

    def __init__(
        self, size: windows.Sizes = (2, 2), *, interpolation: str = "nearest", **layer_options: Any
    ) -> None:
        super().__init__(**layer_options)
        self.size = windows.per_axis("size", size, 2)
        self.interpolation = look_up("interpolation", interpolation, {n: n for n in ("nearest", "bilinear")})

    def call(self, x: Tensor) -> Tensor:
        windows.check_layout(str(self), 2, x.shape)
        stretched: Any = np.repeat if self.interpolation == "nearest" else _blended
        y: Tensor = stretched(stretched(x, self.size[0], axis=1), self.size[1], axis=2)
        return y

    _keyword_settings = ("interpolation",)


def _blended(x: Array, times: int, axis: int) -> Array:
    """Each new pixel lies between two old ones, and takes more from the nearer."""
    old = np.arange(x.shape[axis])
    places = np.clip((np.arange(len(old) * times) + 0.5) / times - 0.5, 0, old[-1])
    before = np.floor(places).astype(int)
    share = beside(x.data, (places - before).astype(x.dtype).reshape(-1, *[1] * (3 - axis)))
    return (1 - share) * np.take(x, before, axis) + share * np.take(x, np.minimum(before + 1, old[-1]), axis)


class ZeroPadding2D(Layer):
    """Put a border of zeros round each image.

    `padding` is its thickness: one number, or `(above and below, left and right)`, or
    `((above, below), (left, right))`.

    >>> nn.ZeroPadding2D(2)(np.ones((1, 28, 28, 1))).shape
    (1, 32, 32, 1)
    """

    def __init__(self, padding: windows.Padding = (1, 1), **layer_options: Any) -> None:
        super().__init__(**layer_options)
        if isinstance(padding, str):
            raise ValueError(f"padding is a number of pixels here, as in ZeroPadding2D(1), not {padding!r}.")
        self.padding: Any = windows.read_padding(padding, 2)

    def call(self, x: Tensor) -> Tensor:
        windows.check_layout(str(self), 2, x.shape)
        y: Array = np.pad(x, [(0, 0), *self.padding, (0, 0)])
        padded: Tensor = y
        return padded
