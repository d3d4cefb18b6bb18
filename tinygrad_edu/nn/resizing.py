"""Layers that make an image larger."""

from typing import Any, Unpack

import numpy as np

from tinygrad_edu.autograd import windows
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn.layer import Layer, LayerOptions
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.devices import beside
from tinygrad_edu.support.errors import look_up


class UpSampling2D(Layer):
    """Make each image `size` times as tall and as wide.

    This undoes the shrinking that pooling does, though it cannot bring back the detail that was lost. Use it
    in a decoder: the part of a network that turns a small summary of an image back into a full-sized picture.
    It has no weights, so it is usually followed by an `nn.Conv2D`, which learns to fill in the detail.

    Shapes:
        From `(m, height, width, channels)`, for `m` images, to
        `(m, height * size[0], width * size[1], channels)`.

    Args:
        size: How many times larger the image becomes: one whole number, or one for the height and one for the
            width. Default: `(2, 2)`.
        interpolation: How the new pixels are filled in. With `"bilinear"` they blend the old pixels round
            them, taking more from the nearer, which gives a smooth picture. Default: `"nearest"`, which
            repeats each pixel, giving blocks.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Example:
        >>> image = np.reshape([0, 4], (1, 1, 2, 1))  # one row of two pixels
        >>> nn.UpSampling2D()(image).numpy()[0, :, :, 0]
        array([[0., 0., 4., 4.],
               [0., 0., 4., 4.]], dtype=float32)
        >>> nn.UpSampling2D(interpolation="bilinear")(image).numpy()[0, :, :, 0]
        array([[0., 1., 3., 4.],
               [0., 1., 3., 4.]], dtype=float32)
    """

    def __init__(
        self,
        size: windows.Sizes = (2, 2),
        *,
        interpolation: str = "nearest",
        **layer_options: Unpack[LayerOptions],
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

    Use it to bring images to the size that a later layer needs: from 28 × 28 to 32 × 32, say, which pooling
    can halve five times, or to match another branch of the network before `nn.Concatenate`. If you only want
    a convolution to keep the size of its input, give that layer `padding="same"` instead. This layer has no
    weights.

    Shapes:
        From `(m, height, width, channels)`, for `m` images, to
        `(m, above + height + below, left + width + right, channels)`.

    Args:
        padding: The thickness of the border, in pixels: one number, or `(above and below, left and right)`,
            or `((above, below), (left, right))`. Default: `(1, 1)`, one pixel all round.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Example:
        >>> nn.ZeroPadding2D()(np.reshape([5, 7], (1, 1, 2, 1))).numpy()[0, :, :, 0]
        array([[0., 0., 0., 0.],
               [0., 5., 7., 0.],
               [0., 0., 0., 0.]], dtype=float32)
        >>> nn.ZeroPadding2D(2)(np.ones((1, 28, 28, 1))).shape
        (1, 32, 32, 1)
    """

    def __init__(self, padding: windows.Padding = (1, 1), **layer_options: Unpack[LayerOptions]) -> None:
        super().__init__(**layer_options)
        if isinstance(padding, str):
            raise ValueError(f"padding is a number of pixels here, as in ZeroPadding2D(1), not {padding!r}.")
        self.padding: Any = windows.read_padding(padding, 2)

    def call(self, x: Tensor) -> Tensor:
        windows.check_layout(str(self), 2, x.shape)
        y: Array = np.pad(x, [(0, 0), *self.padding, (0, 0)])
        padded: Tensor = y
        return padded
