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
    """Slide a kernel of weights along signals, taking a weighted sum at each stop.

    This is convolution. The kernel is a short pattern, and the sum is large wherever the signal looks like
    it, so the same few weights find the pattern at any place. A signal has one or more channels, the
    numbers measured at each moment. The kernel holds one or more filters, each a pattern of its own that
    spans all the channels and makes one channel of the result. The kernel is not flipped, as it is by
    `np.convolve`. Use this function when you have the kernel; the layer `nn.Conv1D` makes one and learns
    it. Lesson 8 works through it.

    Formula:
        y[t, f] = Σₖ Σc x[t·strides + k·dilation, c] · kernel[k, c, f]

        t is the stop, f the filter, k the place in the kernel and c the
        channel. x is one signal, after padding.

    Shapes:
        `x` is `(m, length, channels)`, for `m` signals, and `kernel` is `(width, channels, filters)`. The
        result is `(m, stops, filters)`. With the defaults, there are `length - width + 1` stops.

    Args:
        x: The signals: a tensor, an array or nested lists.
        kernel: The weights, in any of the same forms.
        strides: How far the kernel moves from one stop to the next. Default: `1`.
        padding: The zeros to add at the ends. `"same"` adds enough that the result's length is the input's
            divided by the stride, rounded up. A number adds that many at each end, and a pair is
            `(before, after)`. Default: `"valid"`, which adds none.
        dilation: How far apart the values under the kernel are. With 2 it reads every second one, and so
            sees further with no more weights. Default: `1`, neighbours.

    Returns:
        The weighted sums: a tensor if `x` or `kernel` is one, and otherwise a plain array.

    Example:
        The kernel (−1, 1) takes each value from the next, and so measures how steeply the signal rises.

        >>> signal = np.reshape([1, 4, 9, 16], (1, 4, 1))
        >>> tg.conv1d(signal, np.reshape([-1, 1], (2, 1, 1))).ravel()
        array([3., 5., 7.])
    """
    return convolve(1, operand(x), operand(kernel), 0, strides, padding, dilation)


def conv2d(x: Any, kernel: Any, strides: Sizes = 1, padding: Padding = "valid", dilation: Sizes = 1) -> Array:
    """Slide a kernel of weights over images, taking a weighted sum at each stop.

    This is convolution. The kernel is a small pattern, such as an edge, and the sum is large wherever the
    image looks like it, so the same few weights find the pattern at any place. An image has one or more
    channels, such as red, green and blue. The kernel holds one or more filters, each a pattern of its own
    that spans all the channels and makes one channel of the result. Use this function when you have the
    kernel; the layer `nn.Conv2D` makes one and learns it. Lesson 8 works through it.

    Formula:
        y[i, j, f] = Σa Σb Σc x[row, column, c] · kernel[a, b, c, f]
        row = i·strides + a·dilation
        column = j·strides + b·dilation

        (i, j) is the stop, f the filter, (a, b) the place in the kernel
        and c the channel. x is one image, after padding.

    Shapes:
        `x` is `(m, height, width, channels)`, for `m` images. `kernel` is `(rows, columns, channels,
        filters)`. With the defaults, the result is `(m, height - rows + 1, width - columns + 1, filters)`.

    Args:
        x: The images: a tensor, an array or nested lists.
        kernel: The weights, in any of the same forms.
        strides: How many pixels the kernel moves from one stop to the next: one number, or a pair
            `(down, across)`. Default: `1`.
        padding: The zeros to add round the edges. `"same"` adds enough that the result's size is the
            input's divided by the stride, rounded up. A number adds that many on every side, a pair is for
            the height and the width, and `((top, bottom), (left, right))` sets each side. Default:
            `"valid"`, which adds none.
        dilation: How far apart the pixels under the kernel are: one number, or a pair. With 2 it reads every
            second one, and so sees further with no more weights. Default: `1`, neighbours.

    Returns:
        The weighted sums: a tensor if `x` or `kernel` is one, and otherwise a plain array.

    Example:
        This kernel takes each pixel from the one to its right, and so finds the upright edge.

        >>> image = np.reshape([[0, 0, 9, 9], [0, 0, 9, 9]], (1, 2, 4, 1))
        >>> tg.conv2d(image, np.reshape([-1, 1], (1, 2, 1, 1)))[0, :, :, 0]
        array([[0., 9., 0.],
               [0., 9., 0.]])

        A kernel of ones adds up each block of 2 by 2, starting with 1 + 2 + 4 + 5.

        >>> image = np.arange(1, 10).reshape(1, 3, 3, 1)
        >>> tg.conv2d(image, np.ones((2, 2, 1, 1)), strides=2, padding="same").ravel()
        array([12.,  9., 15.,  9.])
    """
    return convolve(2, operand(x), operand(kernel), 0, strides, padding, dilation)


def max_pool1d(x: Any, size: Sizes = 2, strides: Sizes | None = None, padding: Padding = "valid") -> Array:
    """Shorten signals by keeping only the largest value in each window, a short run of neighbours.

    This is max pooling. After a convolution, it keeps how strongly a pattern was found and forgets exactly
    where, which leaves later layers less to do. Each channel is pooled separately, and there are no weights.
    The gradient goes back to the largest value alone; of equal values, the first gets it. As a layer, it is
    `nn.MaxPooling1D`.

    Formula:
        y[t] = max of x[t·strides + k], for k from 0 to size − 1

    Shapes:
        From `(m, length, channels)`, for `m` signals, to `(m, stops, channels)`. With no padding, the
        window makes `(length - size) // strides + 1` stops, and values left over at the end are dropped.

    Args:
        x: The signals: a tensor, an array or nested lists.
        size: How many values a window holds. Default: `2`, which halves the length.
        strides: How far the window moves from one stop to the next. Default: `None`, which means `size`, so
            that windows do not overlap.
        padding: How far windows may hang over the ends, where there is nothing to count. `"same"` makes the
            result's length the input's divided by the stride, rounded up. You can also give a number or a
            pair `(before, after)`, smaller than `size`. Default: `"valid"`, not at all.

    Returns:
        The largest values: a tensor if `x` is one, and otherwise a plain array.

    Example:
        >>> signal = np.reshape([1, 5, 4, 2, 7], (1, 5, 1))
        >>> tg.max_pool1d(signal).ravel()
        array([5., 4.])
        >>> tg.max_pool1d(signal, padding="same").ravel()
        array([5., 4., 7.])
    """
    return pool(pooling.max_pool, 1, operand(x), size, strides, padding)


def max_pool2d(x: Any, size: Sizes = 2, strides: Sizes | None = None, padding: Padding = "valid") -> Array:
    """Shrink images by keeping only the largest value in each window, a small block of pixels.

    This is max pooling. After a convolution, it keeps how strongly a pattern was found and forgets exactly
    where, which leaves later layers less to do. Each channel is pooled separately, and there are no weights.
    The gradient goes back to the largest value alone; of equal values, the first gets it. As a layer, it is
    `nn.MaxPooling2D`. Lesson 8 shows it at work.

    Formula:
        y[i, j] = max of x[i·strides + a, j·strides + b],
                  for a and b from 0 to size − 1

    Shapes:
        From `(m, height, width, channels)`, for `m` images, to `(m, height // 2, width // 2, channels)`
        with the defaults. With no padding, a side of `n` pixels becomes `(n - size) // strides + 1`.

    Args:
        x: The images: a tensor, an array or nested lists.
        size: The window's side in pixels, or a pair `(height, width)`. Default: `2`.
        strides: How far the window moves from one stop to the next: one number, or a pair `(down, across)`.
            Default: `None`, which means `size`, so that windows do not overlap.
        padding: How far windows may hang over the edges, where there is nothing to count. `"same"` makes
            the result's size the input's divided by the stride, rounded up. You can also give numbers
            smaller than `size`, in the forms that `conv2d` takes. Default: `"valid"`, not at all.

    Returns:
        The largest values: a tensor if `x` is one, and otherwise a plain array.

    Example:
        >>> image = np.reshape([[1, 2, 0, 0], [3, 4, 9, 0]], (1, 2, 4, 1))
        >>> tg.max_pool2d(image).ravel()
        array([4., 9.])
    """
    return pool(pooling.max_pool, 2, operand(x), size, strides, padding)


def avg_pool1d(x: Any, size: Sizes = 2, strides: Sizes | None = None, padding: Padding = "valid") -> Array:
    """Shorten signals by taking the mean of each window, a short run of neighbours.

    This is average pooling. It smooths a signal, and leaves later layers less to do. Each channel is pooled
    separately, and there are no weights. Where `max_pool1d` passes the gradient to one value, this shares
    it equally among all the values in the window. As a layer, it is `nn.AveragePooling1D`.

    Formula:
        y[t] = mean of x[t·strides + k], for k from 0 to size − 1

    Shapes:
        From `(m, length, channels)`, for `m` signals, to `(m, stops, channels)`. With no padding, the
        window makes `(length - size) // strides + 1` stops, and values left over at the end are dropped.

    Args:
        x: The signals: a tensor, an array or nested lists.
        size: How many values a window holds. Default: `2`, which halves the length.
        strides: How far the window moves from one stop to the next. Default: `None`, which means `size`, so
            that windows do not overlap.
        padding: How far windows may hang over the ends. Padding does not count towards the mean. `"same"`
            makes the result's length the input's divided by the stride, rounded up. You can also give a
            number or a pair `(before, after)`, smaller than `size`. Default: `"valid"`, not at all.

    Returns:
        The means: a tensor if `x` is one, and otherwise a plain array.

    Example:
        The last window holds only the 7.

        >>> signal = np.reshape([1, 5, 4, 6, 7], (1, 5, 1))
        >>> tg.avg_pool1d(signal, padding="same").ravel()
        array([3., 5., 7.])
    """
    return pool(pooling.avg_pool, 1, operand(x), size, strides, padding)


def avg_pool2d(x: Any, size: Sizes = 2, strides: Sizes | None = None, padding: Padding = "valid") -> Array:
    """Shrink images by taking the mean of each window, a small block of pixels.

    This is average pooling. It gives a smaller, blurred image, and leaves later layers less to do. Each
    channel is pooled separately, and there are no weights. Where `max_pool2d` passes the gradient to one
    pixel, this shares it equally among all the pixels in the window. As a layer, it is
    `nn.AveragePooling2D`.

    Formula:
        y[i, j] = mean of x[i·strides + a, j·strides + b],
                  for a and b from 0 to size − 1

    Shapes:
        From `(m, height, width, channels)`, for `m` images, to `(m, height // 2, width // 2, channels)`
        with the defaults. With no padding, a side of `n` pixels becomes `(n - size) // strides + 1`.

    Args:
        x: The images: a tensor, an array or nested lists.
        size: The window's side in pixels, or a pair `(height, width)`. Default: `2`.
        strides: How far the window moves from one stop to the next: one number, or a pair `(down, across)`.
            Default: `None`, which means `size`, so that windows do not overlap.
        padding: How far windows may hang over the edges. Padding does not count towards the mean. `"same"`
            makes the result's size the input's divided by the stride, rounded up. You can also give numbers
            smaller than `size`, in the forms that `conv2d` takes. Default: `"valid"`, not at all.

    Returns:
        The means: a tensor if `x` is one, and otherwise a plain array.

    Example:
        >>> image = np.reshape([[1, 2, 0, 0], [3, 4, 8, 0]], (1, 2, 4, 1))
        >>> tg.avg_pool2d(image).ravel()
        array([2.5, 2. ])
    """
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
