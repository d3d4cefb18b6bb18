"""Convolution and pooling as functions: reading strides and padding, and checking shapes.

Signals are `(batch, length, channels)` and images are `(batch, height, width, channels)`.
`padding` is `"valid"` (none), `"same"` (the output is the input's size divided by the stride,
rounded up), a number, or one number or `(before, after)` pair for each axis.
"""

import functools
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from tinygrad_edu.autograd.labels import operand
from tinygrad_edu.autograd.op import Op
from tinygrad_edu.autograd.ops import convolution, pooling
from tinygrad_edu.autograd.ops.patches import Window
from tinygrad_edu.support.arrays import Array, Shape
from tinygrad_edu.support.errors import look_up, whole_number

Sizes: TypeAlias = int | Sequence[int]
Padding: TypeAlias = str | int | Sequence[int | Sequence[int]]
Pairs: TypeAlias = tuple[tuple[int, int], ...]

LAYOUTS = {1: "(batch, length, channels)", 2: "(batch, height, width, channels)"}


def conv1d(x: Any, kernel: Any, strides: Sizes = 1, padding: Padding = "valid", dilation: Sizes = 1) -> Array:
    """Slide a kernel `(width, in, out)` along signals, taking a weighted sum at each stop.

    >>> tg.conv1d(np.reshape([1, 4, 9, 16], (1, 4, 1)), np.reshape([-1, 1], (2, 1, 1))).ravel()
    array([3., 5., 7.])
    """
    return convolve(1, operand(x), operand(kernel), 0, strides, padding, dilation)


def conv2d(x: Any, kernel: Any, strides: Sizes = 1, padding: Padding = "valid", dilation: Sizes = 1) -> Array:
    """Slide a kernel `(height, width, in, out)` over images, taking a weighted sum at each stop.

    >>> image = np.arange(1, 10).reshape(1, 3, 3, 1)
    >>> tg.conv2d(image, np.ones((2, 2, 1, 1)), strides=2, padding="same").ravel()
    array([12.,  9., 15.,  9.])
    """
    return convolve(2, operand(x), operand(kernel), 0, strides, padding, dilation)


def max_pool1d(x: Any, size: Sizes = 2, strides: Sizes | None = None, padding: Padding = "valid") -> Array:
    """The largest value in each window of a signal. Of equal values, the first gets the gradient."""
    return pool(pooling.max_pool, 1, operand(x), size, strides, padding)


def max_pool2d(x: Any, size: Sizes = 2, strides: Sizes | None = None, padding: Padding = "valid") -> Array:
    """The largest value in each window of an image. `strides` defaults to `size`.

    >>> tg.max_pool2d(np.arange(16).reshape(1, 4, 4, 1)).ravel()
    array([ 5.,  7., 13., 15.])
    """
    return pool(pooling.max_pool, 2, operand(x), size, strides, padding)


def avg_pool1d(x: Any, size: Sizes = 2, strides: Sizes | None = None, padding: Padding = "valid") -> Array:
    """The mean of each window of a signal. Padding does not count."""
    return pool(pooling.avg_pool, 1, operand(x), size, strides, padding)


def avg_pool2d(x: Any, size: Sizes = 2, strides: Sizes | None = None, padding: Padding = "valid") -> Array:
    """The mean of each window of an image. Padding does not count."""
    return pool(pooling.avg_pool, 2, operand(x), size, strides, padding)


def convolve(
    rank: int, x: Array, kernel: Array, bias: Array, strides: Sizes, padding: Padding, gaps: Sizes
) -> Array:
    check_layout(f"conv{rank}d", rank, x.shape)
    if kernel.ndim != rank + 2 or kernel.shape[-2] != x.shape[-1]:
        raise ValueError(
            f"conv{rank}d cannot work on shapes {x.shape} and {kernel.shape}: the kernel must be "
            f"({'height, ' * (rank - 1)}width, in, out), with in = {x.shape[-1]}, the input's channels."
        )
    strides, gaps = per_axis("strides", strides, rank), per_axis("dilation", gaps, rank)
    window = _window(x.shape[1:-1], kernel.shape[:-2], strides, gaps, read_padding(padding, rank))
    return convolution.conv(x, kernel, bias, window=window)


def pool(op: Op, rank: int, x: Array, size: Sizes, strides: Sizes | None, padding: Padding) -> Array:
    check_layout(f"{op.name}{rank}d", rank, x.shape)
    size = per_axis("The pool size", size, rank)
    strides = size if strides is None else per_axis("strides", strides, rank)
    window = _window(x.shape[1:-1], size, strides, (1,) * rank, read_padding(padding, rank))
    if any(max(pair) >= n for pair, n in zip(window.padding, size, strict=True)):
        raise ValueError(
            f"Padding {window.padding} leaves a window of size {size} with nothing but padding to "
            "pool. Keep the padding smaller than the window."
        )
    return op(x, window=window)


def check_layout(who: str, rank: int, shape: Shape) -> None:
    if len(shape) != rank + 2:
        raise ValueError(
            f"{who} expects {LAYOUTS[rank]}, but got shape {shape}. Add a missing channel axis "
            "with X[..., None], or a missing batch axis with X[None]."
        )


def per_axis(name: str, value: Any, rank: int, minimum: int = 1) -> Shape:
    """One whole number for each axis, from one number or from a sequence of them."""
    values = value if isinstance(value, Sequence | np.ndarray) else [value] * rank
    if len(values) != rank:
        raise ValueError(f"{name} must be one number or {rank} of them, not {value!r}.")
    return tuple(whole_number(name, each, minimum) for each in values)


def read_padding(padding: Any, rank: int) -> str | Pairs:
    """`"valid"`, `"same"`, or a `(before, after)` pair for each axis."""
    if isinstance(padding, str):
        return look_up("padding", padding, {"valid": "valid", "same": "same"})
    axes = padding if isinstance(padding, Sequence) else [padding] * rank
    if rank == 1 and len(axes) == 2:
        axes = [axes]
    if len(axes) != rank:
        raise ValueError(f"padding needs a number or a pair for each of {rank} axes, not {padding!r}.")
    pairs = (per_axis("padding", each, 2, minimum=0) for each in axes)
    return tuple((before, after) for before, after in pairs)


@functools.lru_cache(maxsize=256)
def _window(space: Shape, size: Shape, strides: Shape, gaps: Shape, padding: str | Pairs) -> Window:
    if isinstance(padding, str):
        pairs = []
        for n, width, stride, gap in zip(space, size, strides, gaps, strict=True):
            last_stop = (n - 1) // stride * stride
            total = max(last_stop + (width - 1) * gap + 1 - n, 0) if padding == "same" else 0
            pairs.append((total // 2, total - total // 2))  # as in TensorFlow, the odd one goes after
        padding = tuple(pairs)
    window = Window(space, size, strides, gaps, padding)
    if min(window.stops) < 1:
        raise ValueError(
            f"A window of size {size} does not fit in an input of size {space}. Use a smaller "
            'window, padding="same", or fewer layers that shrink the input.'
        )
    return window
