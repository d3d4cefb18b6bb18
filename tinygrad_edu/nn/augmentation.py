"""Layers that distort each training example afresh, and do nothing outside training.

The geometric ones only say where each new pixel comes from; one resampler does the rest.
"""

from typing import Any, TypeAlias, Unpack

import numpy as np

from tinygrad_edu.autograd.ops.resampling import corners, resample
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.autograd.windows import check_layout
from tinygrad_edu.nn.layer import Layer, LayerOptions
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.devices import beside
from tinygrad_edu.support.errors import look_up, number, whole_number
from tinygrad_edu.support.random import generator

Factor: TypeAlias = float | tuple[float, float]  # f stands for the range from -f to f

FILL_MODES = {name: name for name in ("reflect", "constant", "nearest", "wrap")}


def _range(name: str, factor: Any, unit: str) -> tuple[float, float]:
    low, high = (-abs(factor), abs(factor)) if np.ndim(factor) == 0 else factor
    if not -1 <= low <= high <= 1:
        raise ValueError(
            f"{name} is a share of {unit}, or a pair (low, high) of them from -1 to 1, not {factor!r}."
        )
    return float(low), float(high)


def _one_each(limits: tuple[float, float], m: int) -> Array:
    return generator().uniform(*limits, (m, 1, 1))


class Distortion(Layer):
    """What the geometric layers share. A subclass says in `_sources` where each new pixel is read from."""

    def __init__(self, fill_mode: str = "reflect", **layer_options: Unpack[LayerOptions]) -> None:
        super().__init__(**layer_options)
        self.fill_mode = look_up("fill_mode", fill_mode, FILL_MODES)

    def _sources(self, down: Array, right: Array, m: int) -> tuple[Array, Array]:
        """For `m` images, where to read the pixel that lies this far down and right of the centre."""
        raise NotImplementedError

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        check_layout(str(self), 2, x.shape)
        if not training:
            return x
        m, height, width, _ = x.shape
        middle_row, middle_column = (height - 1) / 2, (width - 1) / 2
        down, right = self._sources(
            np.arange(height)[:, None] - middle_row, np.arange(width) - middle_column, m
        )
        every_pixel = np.zeros_like(down + right)
        rows, columns = every_pixel + down + middle_row, every_pixel + right + middle_column
        found = corners(rows, columns, (height, width), self.fill_mode)
        y: Tensor = resample(
            x, corners=tuple((beside(x.data, i), beside(x.data, w.astype(x.dtype))) for i, w in found)
        )
        return y


class RandomRotation(Distortion):
    """During training, turn each image about its centre by a random angle.

    This is data augmentation: the model sees a slightly different picture each time, with the same label,
    which works like having more examples and so reduces overfitting. Put the layer near the start of the
    model, before the first convolution. Keep the angle small enough that the label stays true: a 6 that is
    turned upside down is a 9. Lesson 11 explains augmentation.

    It acts only in training: in `fit`, or when it is called with `training=True`. In `predict` and
    `evaluate`, the input passes through unchanged.

    Shapes:
        `(m, height, width, channels)`, for `m` images. The output has the same shape.

    Args:
        factor: The largest angle, in either direction, as a share of a full circle from 0 to 1: 0.05 is 18°.
            You can also give a pair `(low, high)` of shares from −1 to 1, anticlockwise being positive. Each
            image gets its own angle from the range.
        fill_mode: What lies beyond the edge of the image, for filling any gaps: `"constant"` for zeros,
            `"nearest"` for the closest pixel of the edge, `"wrap"` for the opposite side of the image, or
            `"reflect"` for its mirror image. Default: `"reflect"`.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Example:
        >>> images = np.ones((8, 28, 28, 1))
        >>> nn.RandomRotation(15 / 360)(images, training=True).shape  # up to 15° either way
        (8, 28, 28, 1)

        A range of just one angle shows what it does. This is a quarter of a turn, anticlockwise.

        >>> image = np.reshape([[1, 2], [3, 4]], (1, 2, 2, 1))
        >>> nn.RandomRotation((0.25, 0.25))(image, training=True).numpy()[0, :, :, 0].round()
        array([[2., 4.],
               [1., 3.]], dtype=float32)
    """

    def __init__(
        self, factor: Factor, fill_mode: str = "reflect", **layer_options: Unpack[LayerOptions]
    ) -> None:
        super().__init__(fill_mode, **layer_options)
        self.factor = _range("factor", factor, "a full turn (15° is 15 / 360)")

    def _sources(self, down: Array, right: Array, m: int) -> tuple[Array, Array]:
        angle = 2 * np.pi * _one_each(self.factor, m)
        return np.cos(angle) * down + np.sin(angle) * right, np.cos(angle) * right - np.sin(angle) * down


class RandomZoom(Distortion):
    """During training, zoom in on the centre of each image, or out from it, by a random amount.

    This is data augmentation: the model sees a slightly different picture each time, with the same label,
    which works like having more examples and so reduces overfitting. Put the layer near the start of the
    model, before the first convolution. It teaches the model that a thing is the same whether it is near or
    far. Lesson 11 explains augmentation.

    Each image gets its own random share, and the new picture shows `1 + share` times as much of the old one's
    height. So a positive share zooms out, making things smaller, and a negative one zooms in.

    It acts only in training: in `fit`, or when it is called with `training=True`. In `predict` and
    `evaluate`, the input passes through unchanged.

    Shapes:
        `(m, height, width, channels)`, for `m` images. The output has the same shape.

    Args:
        height_factor: The largest share, from 0 to 1: with 0.2, the picture shows from 80% to 120% of the
            height. You can also give a pair `(low, high)` of shares from −1 to 1: `(-0.2, 0)` only zooms in.
        width_factor: The same for the width, whose share is then drawn separately, so that shapes are
            stretched too. Default: `None`, which zooms the width by the same share as the height, so that
            shapes keep their proportions.
        fill_mode: What lies beyond the edge of the image, for filling any gaps: `"constant"` for zeros,
            `"nearest"` for the closest pixel of the edge, `"wrap"` for the opposite side of the image, or
            `"reflect"` for its mirror image. Default: `"reflect"`.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Example:
        A range of just one share shows what it does. With −0.5, the middle half fills the picture, and new
        pixels that fall between two old ones blend them.

        >>> image = np.reshape([0, 10, 20, 30, 40], (1, 1, 5, 1))  # one row of pixels
        >>> nn.RandomZoom((-0.5, -0.5))(image, training=True).numpy().ravel()
        array([10., 15., 20., 25., 30.], dtype=float32)
    """

    def __init__(
        self,
        height_factor: Factor,
        width_factor: Factor | None = None,
        fill_mode: str = "reflect",
        **layer_options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(fill_mode, **layer_options)
        self.height_factor = _range("height_factor", height_factor, "the height")
        self.width_factor = (
            None if width_factor is None else _range("width_factor", width_factor, "the width")
        )

    def _sources(self, down: Array, right: Array, m: int) -> tuple[Array, Array]:
        tall = _one_each(self.height_factor, m)
        wide = tall if self.width_factor is None else _one_each(self.width_factor, m)
        return down * (1 + tall), right * (1 + wide)


class RandomTranslation(Distortion):
    """During training, shift each image up or down, and left or right, by a random distance.

    This is data augmentation: the model sees a slightly different picture each time, with the same label,
    which works like having more examples and so reduces overfitting. Put the layer near the start of the
    model, before the first convolution. It teaches the model that a thing is the same wherever it is in the
    picture. Each image gets its own shift, which need not be a whole number of pixels: neighbouring pixels
    are then blended. Lesson 11 explains augmentation.

    It acts only in training: in `fit`, or when it is called with `training=True`. In `predict` and
    `evaluate`, the input passes through unchanged.

    Shapes:
        `(m, height, width, channels)`, for `m` images. The output has the same shape.

    Args:
        height_factor: The largest shift up or down, as a share of the height from 0 to 1: on 28 rows, 0.1 is
            2.8 pixels. You can also give a pair `(low, high)` of shares from −1 to 1, down being positive.
        width_factor: The same for shifts left or right, as a share of the width, right being positive.
        fill_mode: What lies beyond the edge of the image, for filling any gaps: `"constant"` for zeros,
            `"nearest"` for the closest pixel of the edge, `"wrap"` for the opposite side of the image, or
            `"reflect"` for its mirror image. Default: `"reflect"`.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Example:
        A range of just one share shows what it does. A quarter of this width is one pixel.

        >>> image = np.reshape([1, 2, 3, 4], (1, 1, 4, 1))  # one row of pixels
        >>> layer = nn.RandomTranslation(0, (0.25, 0.25), fill_mode="constant")
        >>> layer(image, training=True).numpy().ravel()
        array([0., 1., 2., 3.], dtype=float32)
    """

    def __init__(
        self,
        height_factor: Factor,
        width_factor: Factor,
        fill_mode: str = "reflect",
        **layer_options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(fill_mode, **layer_options)
        self.height_factor = _range("height_factor", height_factor, "the height")
        self.width_factor = _range("width_factor", width_factor, "the width")

    def _sources(self, down: Array, right: Array, m: int) -> tuple[Array, Array]:
        return down - down.size * _one_each(self.height_factor, m), right - right.size * _one_each(
            self.width_factor, m
        )


class RandomFlip(Distortion):
    """During training, mirror each image with a probability of one half.

    This is data augmentation: the model sees a slightly different picture each time, with the same label,
    which works like having more examples and so reduces overfitting. Put the layer near the start of the
    model, before the first convolution. Use it only if the label stays true: a mirrored cat is still a cat,
    but a mirrored b is a d. Lesson 11 explains augmentation.

    It acts only in training: in `fit`, or when it is called with `training=True`. In `predict` and
    `evaluate`, the input passes through unchanged.

    Shapes:
        `(m, height, width, channels)`, for `m` images. The output has the same shape.

    Args:
        mode: Which way to mirror. `"horizontal"` swaps left and right, which suits most photos, and
            `"vertical"` swaps top and bottom. Default: `"horizontal_and_vertical"`, which decides on each of
            the two separately, and suits pictures that have no right way up, such as those from a microscope.
        fill_mode: What lies beyond the edge of the image, as for `nn.RandomRotation`. It makes no difference
            here, as mirroring leaves no gaps. Default: `"reflect"`.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Example:
        Of 100 copies of one row of pixels, some are mirrored and the rest are not.

        >>> images = np.tile([1, 2, 3], 100).reshape(100, 1, 3, 1)
        >>> flipped = nn.RandomFlip("horizontal")(images, training=True).numpy()
        >>> np.unique(flipped.reshape(100, 3), axis=0)
        array([[1., 2., 3.],
               [3., 2., 1.]], dtype=float32)
    """

    def __init__(
        self,
        mode: str = "horizontal_and_vertical",
        *,
        fill_mode: str = "reflect",
        **layer_options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(fill_mode, **layer_options)
        self.mode = look_up(
            "mode", mode, {name: name for name in ("horizontal", "vertical", "horizontal_and_vertical")}
        )

    def _sources(self, down: Array, right: Array, m: int) -> tuple[Array, Array]:
        upright, level = generator().choice([-1, 1], (2, m, 1, 1))
        return down * (upright if "vertical" in self.mode else 1), right * (
            level if "horizontal" in self.mode else 1
        )


class RandomWarp(Distortion):
    """During training, bend each image smoothly and at random, as if it were printed on rubber.

    This is data augmentation: the model sees a slightly different picture each time, with the same label,
    which works like having more examples and so reduces overfitting. Put the layer near the start of the
    model, before the first convolution. It suits handwriting, where nobody draws a shape in quite the same
    way twice. Lesson 11 explains augmentation.

    Think of a net of `grid` × `grid` points that is laid over the image, from edge to edge. Each point moves
    by its own random distance, and the pixels in between follow the points that are near them.

    It acts only in training: in `fit`, or when it is called with `training=True`. In `predict` and
    `evaluate`, the input passes through unchanged.

    Shapes:
        `(m, height, width, channels)`, for `m` images. The output has the same shape.

    Args:
        factor: The furthest that a point moves up or down, as a share of the image's height, and left or
            right, as a share of its width. It is at least 0, and below 1. Default: `0.1`.
        grid: How many points the net has along each side, at least 2. More points make smaller, tighter
            bends. Default: `3`.
        fill_mode: What lies beyond the edge of the image, for filling any gaps: `"constant"` for zeros,
            `"nearest"` for the closest pixel of the edge, `"wrap"` for the opposite side of the image, or
            `"reflect"` for its mirror image. Default: `"reflect"`.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Example:
        Two copies of an upright stroke are bent in different ways, but only in training.

        >>> images = np.zeros((2, 28, 28, 1))
        >>> images[:, 4:24, 13:15] = 1
        >>> layer = nn.RandomWarp(0.1)
        >>> first, second = layer(images, training=True).numpy()
        >>> np.array_equal(first, second)
        False
        >>> np.array_equal(layer(images).numpy(), images)
        True
    """

    def __init__(
        self,
        factor: float = 0.1,
        grid: int = 3,
        fill_mode: str = "reflect",
        **layer_options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(fill_mode, **layer_options)
        self.factor, self.grid = number("factor", factor, below=1), whole_number("grid", grid, minimum=2)

    def _sources(self, down: Array, right: Array, m: int) -> tuple[Array, Array]:
        def pull(n: int) -> Array:
            """How strongly each point of the net pulls each of `n` pixels. A pixel's pulls add up to 1."""
            distance = np.abs(np.linspace(0, self.grid - 1, n)[:, None] - np.arange(self.grid))
            return np.cos(np.pi / 2 * np.minimum(distance, 1)) ** 2

        moves = generator().uniform(-self.factor, self.factor, (2, m, self.grid, self.grid))
        vertical, horizontal = pull(down.size) @ moves @ pull(right.size).T
        return down + down.size * vertical, right + right.size * horizontal


class GaussianNoise(Layer):
    """During training, add a little random noise to every value.

    The noise is Gaussian, or normal: it comes from a bell curve round 0, and is drawn afresh for each value
    every time. The model never sees quite the same example twice, so it cannot rely on exact values. That
    reduces overfitting, which is doing well on the training examples but badly on new ones. Put the layer
    near the start of the model, after any `nn.Normalization`, so that the same amount of noise suits every
    feature. It works on any kind of input, and not only on images.

    It acts only in training: in `fit`, or when it is called with `training=True`. In `predict` and
    `evaluate`, the input passes through unchanged.

    Formula:
        y = x + stddev · n

        n is a random normal number, with mean 0 and standard deviation 1.

    Shapes:
        Any shape, and the output has the same.

    Args:
        stddev: The standard deviation of the noise, at least 0, in the same units as the input. About two
            thirds of the values change by less than this.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Example:
        >>> layer, X = nn.GaussianNoise(0.5), np.full((100, 100), 3.0)
        >>> noisy = layer(X, training=True).numpy()
        >>> print(f"{noisy.mean():.1f} ± {noisy.std():.1f}")
        3.0 ± 0.5
        >>> np.array_equal(layer(X).numpy(), X)
        True
    """

    def __init__(self, stddev: float, **layer_options: Unpack[LayerOptions]) -> None:
        super().__init__(**layer_options)
        self.stddev = number("stddev", stddev)

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        if not training:
            return x
        noise = generator().normal(0, self.stddev, x.shape).astype(x.dtype)
        return x + Tensor._wrap(beside(x.data, noise)).named("noise")
