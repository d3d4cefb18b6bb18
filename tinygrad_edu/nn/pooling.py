"""Pooling layers, which shrink a feature map by keeping one number from each window."""

from typing import ClassVar, Unpack

from tinygrad_edu.autograd import windows
from tinygrad_edu.autograd.op import Op
from tinygrad_edu.autograd.ops.pooling import avg_pool, max_pool
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.autograd.windows import Padding, Sizes
from tinygrad_edu.nn.layer import Layer, LayerOptions


class Pooling(Layer):
    _op: ClassVar[Op]
    rank: ClassVar[int]

    def __init__(
        self,
        pool_size: Sizes = 2,
        strides: Sizes | None = None,
        padding: Padding = "valid",
        **layer_options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**layer_options)
        self.pool_size = windows.per_axis("pool_size", pool_size, self.rank)
        self.strides = windows.per_axis("strides", pool_size if strides is None else strides, self.rank)
        self.padding = windows.read_padding(padding, self.rank)

    def call(self, x: Tensor) -> Tensor:
        y: Tensor = windows.pool(self._op, self.rank, x, self.pool_size, self.strides, self.padding)
        return y


class MaxPooling1D(Pooling):
    """Shorten a signal by keeping only the largest value in each window.

    Put it after an `nn.Conv1D`, whose output is large where a pattern was found. Keeping the largest of a few
    neighbouring steps records that the pattern was there, but not exactly where. The next layers then have
    less to compute, and care less about small shifts. Each channel, which is one of the numbers that the
    signal has at every step, is pooled on its own. The layer has no weights.

    Formula:
        Y[i, c] = max of X[i·s + u, c]      over each place u in the window

        new_length = floor((length + p − k) / s) + 1

        X is one signal, after padding, and c is a channel.
        k = pool_size, s = strides, and p is the padding at both ends
        together. With padding="same", new_length is length / s,
        rounded up.

    Shapes:
        From `(m, length, channels)`, for `m` signals, to `(m, new_length, channels)`.

    Args:
        pool_size: How many steps there are in a window. Default: `2`, which halves the length.
        strides: How many steps the window moves each time. Default: `None`, the same as `pool_size`, so that
            the windows do not overlap.
        padding: How far a window may hang over the ends of the signal. Only real values are pooled, never the
            padding. `"same"` allows enough that leftover steps get a window too. You can also give a number
            for both ends, or `(before, after)`, each less than `pool_size`. Default: `"valid"`, no padding,
            so steps at the end that do not fill a window are dropped.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Example:
        The windows are 1, 3 and 8, 2. The 5 is left over.

        >>> signal = np.reshape([1, 3, 8, 2, 5], (1, 5, 1))
        >>> nn.MaxPooling1D()(signal).numpy().ravel()
        array([3., 8.], dtype=float32)
        >>> nn.MaxPooling1D(padding="same")(signal).numpy().ravel()
        array([3., 8., 5.], dtype=float32)
    """

    _op, rank = max_pool, 1


class MaxPooling2D(Pooling):
    """Shrink an image by keeping only the largest value in each window.

    Put it after an `nn.Conv2D`, whose output is large where a pattern was found. Keeping the largest of a few
    neighbouring pixels records that the pattern was there, but not exactly where. The next layers then have
    less to compute, see more of the picture at once, and care less about small shifts. Each channel, which is
    one colour or one filter's results, is pooled on its own. The layer has no weights. Lesson 8 uses it.

    Formula:
        Y[i, j, c] = max of X[i·s + u, j·s + v, c]
                     over each row u and column v of the window

        new_height = floor((height + p − k) / s) + 1

        X is one image, after padding, and c is a channel.
        k = pool_size, s = strides, and p is the padding on both sides
        together. With padding="same", new_height is height / s,
        rounded up. The width goes the same way.

    Shapes:
        From `(m, height, width, channels)`, for `m` images, to `(m, new_height, new_width, channels)`.

    Args:
        pool_size: The size of the window, in pixels: one number for a square, or `(height, width)`.
            Default: `2`, which halves the height and the width.
        strides: How many pixels the window moves each time: one number, or `(down, across)`. Default: `None`,
            the same as `pool_size`, so that the windows do not overlap.
        padding: How far a window may hang over the edges of the image. Only real pixels are pooled, never the
            padding. `"same"` allows enough that leftover rows and columns get a window too. You can also give
            one number, or `(above and below, left and right)`, or `((above, below), (left, right))`, each
            less than the size of the window. Default: `"valid"`, no padding, so the last rows and columns are
            dropped if they do not fill a window.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Example:
        Each 2 × 2 corner becomes one pixel.

        >>> image = np.array([[1, 2, 0, 0],
        ...                   [3, 6, 0, 4],
        ...                   [5, 5, 9, 1],
        ...                   [5, 5, 1, 1]]).reshape(1, 4, 4, 1)
        >>> nn.MaxPooling2D()(image).numpy()[0, :, :, 0]
        array([[6., 4.],
               [5., 9.]], dtype=float32)
    """

    _op, rank = max_pool, 2


class AveragePooling1D(Pooling):
    """Shorten a signal by replacing each window with its mean.

    This smooths the signal, and leaves the next layers less to compute. Use it after an `nn.Conv1D` when
    every step should count; `nn.MaxPooling1D` keeps only the strongest. Each channel, which is one of the
    numbers that the signal has at every step, is pooled on its own. The layer has no weights.

    Formula:
        Y[i, c] = mean of X[i·s + u, c]     over each place u in the window

        new_length = floor((length + p − k) / s) + 1

        X is one signal, after padding, and c is a channel.
        k = pool_size, s = strides, and p is the padding at both ends
        together. With padding="same", new_length is length / s,
        rounded up.

    Shapes:
        From `(m, length, channels)`, for `m` signals, to `(m, new_length, channels)`.

    Args:
        pool_size: How many steps there are in a window. Default: `2`, which halves the length.
        strides: How many steps the window moves each time. Default: `None`, the same as `pool_size`, so that
            the windows do not overlap.
        padding: How far a window may hang over the ends of the signal. Only real values are pooled, never the
            padding. `"same"` allows enough that leftover steps get a window too. You can also give a number
            for both ends, or `(before, after)`, each less than `pool_size`. Default: `"valid"`, no padding,
            so steps at the end that do not fill a window are dropped.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Example:
        The windows are 1, 3 and 8, 2. With padding, the 7 that is left over gets a window to itself.

        >>> signal = np.reshape([1, 3, 8, 2, 7], (1, 5, 1))
        >>> nn.AveragePooling1D()(signal).numpy().ravel()
        array([2., 5.], dtype=float32)
        >>> nn.AveragePooling1D(padding="same")(signal).numpy().ravel()
        array([2., 5., 7.], dtype=float32)
    """

    _op, rank = avg_pool, 1


class AveragePooling2D(Pooling):
    """Shrink an image by replacing each window with its mean.

    The result is a smaller, smoother picture, which leaves the next layers less to compute. Use it after an
    `nn.Conv2D` when every pixel should count; `nn.MaxPooling2D` keeps only the strongest. Each channel, which
    is one colour or one filter's results, is pooled on its own. The layer has no weights.

    Formula:
        Y[i, j, c] = mean of X[i·s + u, j·s + v, c]
                     over each row u and column v of the window

        new_height = floor((height + p − k) / s) + 1

        X is one image, after padding, and c is a channel.
        k = pool_size, s = strides, and p is the padding on both sides
        together. With padding="same", new_height is height / s,
        rounded up. The width goes the same way.

    Shapes:
        From `(m, height, width, channels)`, for `m` images, to `(m, new_height, new_width, channels)`.

    Args:
        pool_size: The size of the window, in pixels: one number for a square, or `(height, width)`.
            Default: `2`, which halves the height and the width.
        strides: How many pixels the window moves each time: one number, or `(down, across)`. Default: `None`,
            the same as `pool_size`, so that the windows do not overlap.
        padding: How far a window may hang over the edges of the image. Only real pixels are pooled, never the
            padding. `"same"` allows enough that leftover rows and columns get a window too. You can also give
            one number, or `(above and below, left and right)`, or `((above, below), (left, right))`, each
            less than the size of the window. Default: `"valid"`, no padding, so the last rows and columns are
            dropped if they do not fill a window.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Example:
        Each 2 × 2 corner becomes one pixel. The first is (1 + 2 + 3 + 6) / 4.

        >>> image = np.array([[1, 2, 0, 0],
        ...                   [3, 6, 0, 4],
        ...                   [5, 5, 9, 1],
        ...                   [5, 5, 1, 1]]).reshape(1, 4, 4, 1)
        >>> nn.AveragePooling2D()(image).numpy()[0, :, :, 0]
        array([[3., 1.],
               [5., 3.]], dtype=float32)
    """

    _op, rank = avg_pool, 2


class GlobalAveragePooling1D(Layer):
    """Sum up a whole signal or sequence by the mean of each of its channels.

    The channels are the numbers that it has at every step, such as the results of each filter of an
    `nn.Conv1D`, or the numbers that an `nn.Embedding` gives a word. Put this layer between one of those and
    an `nn.Dense`, which needs one row for each example. Unlike with `nn.Flatten`, the size of that row does
    not depend on the length, so one model can take signals of any length. What is lost is where in the signal
    anything happened.

    Formula:
        Y[c] = Σ X[i, c] / length      over every step i of one signal

    Shapes:
        From `(m, length, channels)`, for `m` signals, to `(m, channels)`.

    Args:
        name: What to call the layer in `summary()` and in messages. Default: `None`, no name of its own.
        dtype: The precision that it computes in, `"float32"` or `"float64"`. Default: `None`, which means
            float32, unless a `Sequential` passes on its own.
        trainable: This makes no difference here, as the layer has no weights. Default: `True`.
        input_shape: The shape of one example, if this is the first layer of a `Sequential` that has no
            `nn.Input`. Default: `None`, which leaves it to be found from the data.

    Example:
        One signal, with three steps of two channels.

        >>> nn.GlobalAveragePooling1D()([[[1, 10], [2, 20], [6, 60]]]).numpy()
        array([[ 3., 30.]], dtype=float32)
    """

    def call(self, x: Tensor) -> Tensor:
        windows.check_layout(str(self), 1, x.shape)
        return x.mean(axis=1)


class GlobalAveragePooling2D(Layer):
    """Sum up a whole image by the mean of each of its channels.

    After an `nn.Conv2D`, each channel shows where one filter found its pattern, so the mean says how much of
    that pattern there is, wherever it may be. Put this layer between the last convolution and an `nn.Dense`,
    which needs one row for each example. The row is far shorter than `nn.Flatten` would make it, so the
    `Dense` needs far fewer weights, and one model can take images of any size.

    Formula:
        Y[c] = Σ X[i, j, c] / (height · width)

        The sum is over every row i and column j of one image.

    Shapes:
        From `(m, height, width, channels)`, for `m` images, to `(m, channels)`.

    Args:
        name: What to call the layer in `summary()` and in messages. Default: `None`, no name of its own.
        dtype: The precision that it computes in, `"float32"` or `"float64"`. Default: `None`, which means
            float32, unless a `Sequential` passes on its own.
        trainable: This makes no difference here, as the layer has no weights. Default: `True`.
        input_shape: The shape of one example, if this is the first layer of a `Sequential` that has no
            `nn.Input`. Default: `None`, which leaves it to be found from the data.

    Example:
        >>> layer = nn.GlobalAveragePooling2D()
        >>> layer(np.reshape([[1, 2], [3, 6]], (1, 2, 2, 1))).numpy()
        array([[3.]], dtype=float32)
        >>> layer(np.zeros((4, 7, 7, 64))).shape
        (4, 64)
    """

    def call(self, x: Tensor) -> Tensor:
        windows.check_layout(str(self), 2, x.shape)
        return x.mean(axis=(1, 2))
