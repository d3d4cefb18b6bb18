"""Layers that distort each training example afresh, and do nothing outside training.

The geometric ones only say where each new pixel comes from; one resampler does the rest.
"""

from typing import Any, TypeAlias

import numpy as np

from tinygrad_edu.autograd.ops.resampling import corners, resample
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.autograd.windows import check_layout
from tinygrad_edu.nn.layer import Layer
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
    """`fill_mode` says what lies beyond the edge: `"reflect"`, `"constant"` (zeros), `"nearest"` or
    `"wrap"`.
    """

    def __init__(self, fill_mode: str = "reflect", **layer_options: Any) -> None:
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
    """Turn each image by up to `factor` of a full circle, anticlockwise being positive: 0.05 is 18°."""

    def __init__(self, factor: Factor, fill_mode: str = "reflect", **layer_options: Any) -> None:
        super().__init__(fill_mode, **layer_options)
        self.factor = _range("factor", factor, "a full turn (15° is 15 / 360)")

    def _sources(self, down: Array, right: Array, m: int) -> tuple[Array, Array]:
        angle = 2 * np.pi * _one_each(self.factor, m)
        return np.cos(angle) * down + np.sin(angle) * right, np.cos(angle) * right - np.sin(angle) * down


class RandomZoom(Distortion):
    """Zoom out by a positive share and in by a negative one.

    With no `width_factor`, shapes keep their proportions.
    """

    def __init__(
        self,
        height_factor: Factor,
        width_factor: Factor | None = None,
        fill_mode: str = "reflect",
        **layer_options: Any,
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
    """Shift each image down and right by up to these shares of its height and width."""

    def __init__(
        self, height_factor: Factor, width_factor: Factor, fill_mode: str = "reflect", **layer_options: Any
    ) -> None:
        super().__init__(fill_mode, **layer_options)
        self.height_factor = _range("height_factor", height_factor, "the height")
        self.width_factor = _range("width_factor", width_factor, "the width")

    def _sources(self, down: Array, right: Array, m: int) -> tuple[Array, Array]:
        return down - down.size * _one_each(self.height_factor, m), right - right.size * _one_each(
            self.width_factor, m
        )


class RandomFlip(Distortion):
    """Mirror half of the images: `"horizontal"`, `"vertical"` or `"horizontal_and_vertical"`."""

    def __init__(self, mode: str = "horizontal_and_vertical", **layer_options: Any) -> None:
        super().__init__(**layer_options)
        self.mode = look_up(
            "mode", mode, {name: name for name in ("horizontal", "vertical", "horizontal_and_vertical")}
        )

    def _sources(self, down: Array, right: Array, m: int) -> tuple[Array, Array]:
        upright, level = generator().choice([-1, 1], (2, m, 1, 1))
        return down * (upright if "vertical" in self.mode else 1), right * (
            level if "horizontal" in self.mode else 1
        )


class RandomWarp(Distortion):
    """Bend each image smoothly: the points of a `grid` × `grid` net move by up to `factor` of its size."""

    def __init__(
        self, factor: float = 0.1, grid: int = 3, fill_mode: str = "reflect", **layer_options: Any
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
    """Add normal noise of this standard deviation to inputs of any shape."""

    def __init__(self, stddev: float, **layer_options: Any) -> None:
        super().__init__(**layer_options)
        self.stddev = number("stddev", stddev)

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        if not training:
            return x
        noise = generator().normal(0, self.stddev, x.shape).astype(x.dtype)
        return x + Tensor._wrap(beside(x.data, noise)).named("noise")
