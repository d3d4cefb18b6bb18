"""Convolutional layers, in which each unit sees one small window and all windows share weights."""

from collections.abc import Sequence
from typing import Any, ClassVar, Unpack

from tinygrad_edu.autograd import windows
from tinygrad_edu.autograd.op import Function
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.autograd.windows import Padding, Sizes
from tinygrad_edu.nn.initializers import Initializer
from tinygrad_edu.nn.layer import LayerOptions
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
        *,
        use_bias: bool = True,
        kernel_initializer: Initializer | str = "glorot_uniform",
        bias_initializer: Initializer | str = "zeros",
        kernel_regularizer: Function | str | None = None,
        bias_regularizer: Function | str | None = None,
        **layer_options: Unpack[LayerOptions],
    ) -> None:
        super().__init__(
            activation=activation,
            use_bias=use_bias,
            kernel_initializer=kernel_initializer,
            bias_initializer=bias_initializer,
            kernel_regularizer=kernel_regularizer,
            bias_regularizer=bias_regularizer,
            **layer_options,
        )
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
    """A layer that slides small filters along a signal, to find the same patterns wherever they occur.

    A signal is a series of measurements, such as a sound or the trace of a heartbeat. At each step it has one
    or more numbers, called channels. A filter is a unit that sees only a short window of steps. It multiplies
    what it sees by its weights and adds it up with a bias, then moves along and does the same again, with the
    same weights. This is called convolution. It needs far fewer weights than an `nn.Dense` that sees the
    whole signal, and a pattern that is learnt in one place is recognized in all.

    Each filter's results are one channel of the output, which is again a signal, so these layers can be
    stacked. The weights `W` are kept as `layer.kernel`, and `b` as `layer.bias`. Lesson 8 explains
    convolution.

    Formula:
        A[i, f] = activation(b[f] + Σ X[i·s + u·d, c] · W[u, c, f])

        new_length = floor((length + p − d·(k − 1) − 1) / s) + 1

        X is one signal, after padding, and f is a filter. The sum is
        over every place u in the window and every channel c.
        k = kernel_size, s = strides, d = dilation_rate, and p is the
        padding at both ends together.

        With the defaults:     new_length = length − k + 1
        With padding="same":   new_length = length / s, rounded up

    Shapes:
        From `(m, length, channels)`, for `m` signals, to `(m, new_length, filters)`. `W` is
        `(kernel_size, channels, filters)` and `b` is `(filters,)`. If your signals are `(m, length)`, add the
        axis for their one channel with `X[..., None]`.

    Args:
        filters: How many filters there are, and so how many patterns the layer can look for.
        kernel_size: How many steps of the signal a filter sees at once.
        strides: How many steps the window moves each time. With 2, the output is about half as long.
            Default: `1`.
        padding: Zeros to add at the ends of the signal first. `"same"` adds just enough to keep the length
            when `strides` is 1; if that is an odd number, the extra one goes at the end. A number adds that
            many at each end, and a pair is `(before, after)`. Default: `"valid"`, which adds none, so the
            window stops only where it fits.
        dilation_rate: How far apart the steps that a filter sees are. With 2 it sees every other one, and so
            reaches further with no more weights. Default: `1`, steps that are next to each other.
        activation: The function that bends each sum: a name such as `"relu"`, from the list in `help(nn)`, or
            any function of a tensor. Default: `None`, which leaves the sums as they are.
        use_bias: Whether to add `b`, one number for each filter. Default: `True`.
        kernel_initializer: How the starting values of `W` are chosen: a name such as `"he_normal"`, or a
            function from a shape to an array. Default: `"glorot_uniform"`, small random numbers whose size
            suits the size of the layer.
        bias_initializer: How the starting values of `b` are chosen. Default: `"zeros"`.
        kernel_regularizer: A penalty on large values in `W`, such as `nn.L2(0.01)`, which training adds to
            the cost to reduce overfitting. Default: `None`, no penalty.
        bias_regularizer: A penalty on large values in `b`, which is seldom needed. Default: `None`.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Example:
        A filter with the weights −1 and 1 finds how much the signal rises at each step.

        >>> layer = nn.Conv1D(1, kernel_size=2)
        >>> layer.build((None, 4, 1))
        >>> layer.set_weights([np.reshape([-1, 1], (2, 1, 1)), [0]])
        >>> layer(np.reshape([1, 4, 9, 16], (1, 4, 1))).numpy().ravel()
        array([3., 5., 7.], dtype=float32)

        A window of 20 that moves 10 at a time stops at (100 − 20) / 10 + 1 = 9 places.

        >>> nn.Conv1D(6, kernel_size=20, strides=10)(np.zeros((4, 100, 1))).shape
        (4, 9, 6)
    """

    rank = 1


class Conv2D(Conv):
    """A layer that slides small filters over an image, to find the same patterns wherever they occur.

    At each pixel an image has one or more numbers, called channels: one for grey, or three for red, green and
    blue. A filter is a unit that sees only a small window, such as 3 × 3 pixels, in all the channels. It
    multiplies what it sees by its weights and adds it up with a bias, then moves along and does the same
    again, with the same weights. This is called convolution. It needs far fewer weights than an `nn.Dense`
    that sees the whole image, and a pattern that is learnt in one place is recognized in all.

    Each filter's results form a feature map: a picture of where its pattern, such as an edge, was found. The
    maps are the channels of the output, so these layers can be stacked, and later ones find patterns made of
    the earlier ones. A typical `tg.Sequential` for images takes turns between this layer and
    `nn.MaxPooling2D`, and ends with `nn.Flatten` and `nn.Dense`. The weights `W` are kept as `layer.kernel`,
    and `b` as `layer.bias`. Lesson 8 explains convolution.

    Formula:
        Z[i, j, f] = b[f] + Σ X[i·s + u·d, j·s + v·d, c] · W[u, v, c, f]
        A = activation(Z)

        new_height = floor((height + p − d·(k − 1) − 1) / s) + 1

        X is one image, after padding, and f is a filter. The sum is
        over every row u and column v of the window and every channel c.
        k = kernel_size, s = strides, d = dilation_rate, and p is the
        padding on both sides together. The width goes the same way.

        With the defaults:     new_height = height − k + 1
        With padding="same":   new_height = height / s, rounded up

    Shapes:
        From `(m, height, width, channels)`, for `m` images, to `(m, new_height, new_width, filters)`. `W` is
        `(window_height, window_width, channels, filters)` and `b` is `(filters,)`. If your images are
        `(m, height, width)`, add the axis for their one channel with `X[..., None]`.

    Args:
        filters: How many filters there are, and so how many patterns the layer can look for.
        kernel_size: The size of the window, in pixels: one number for a square, or `(height, width)`. 3 is
            the usual choice.
        strides: How many pixels the window moves each time: one number, or `(down, across)`. With 2, the
            output is about half as tall and half as wide. Default: `1`.
        padding: A border of zeros to put round the image first. `"same"` adds just enough to keep the height
            and width when `strides` is 1; if that is an odd number, the extra row or column goes below or on
            the right. You can also give the thickness: one number, or `(above and below, left and right)`, or
            `((above, below), (left, right))`. Default: `"valid"`, which adds none, so the window stops only
            where it fits.
        dilation_rate: How far apart the pixels that a filter sees are: one number, or `(down, across)`. With
            2, a 3 × 3 filter is spread over 5 × 5 pixels, and so sees further with no more weights.
            Default: `1`, pixels that are next to each other.
        activation: The function that bends each sum: a name such as `"relu"`, from the list in `help(nn)`, or
            any function of a tensor. Default: `None`, which leaves the sums as they are.
        use_bias: Whether to add `b`, one number for each filter. Default: `True`.
        kernel_initializer: How the starting values of `W` are chosen: a name such as `"he_normal"`, or a
            function from a shape to an array. Default: `"glorot_uniform"`, small random numbers whose size
            suits the size of the layer.
        bias_initializer: How the starting values of `b` are chosen. Default: `"zeros"`.
        kernel_regularizer: A penalty on large values in `W`, such as `nn.L2(0.01)`, which training adds to
            the cost to reduce overfitting. Default: `None`, no penalty.
        bias_regularizer: A penalty on large values in `b`, which is seldom needed. Default: `None`.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Example:
        This filter subtracts the left of its window from the right, so it finds where dark meets bright.

        >>> image = np.array([[0, 0, 1, 1],
        ...                   [0, 0, 1, 1],
        ...                   [0, 0, 1, 1]]).reshape(1, 3, 4, 1)
        >>> layer = nn.Conv2D(1, kernel_size=2)
        >>> layer.build(image.shape)
        >>> layer.set_weights([np.reshape([[-1, 1], [-1, 1]], (2, 2, 1, 1)), [0]])
        >>> layer(image).numpy()[0, :, :, 0]
        array([[0., 2., 0.],
               [0., 2., 0.]], dtype=float32)

        On images of 28 × 28, a window of 3 stops at 28 − 3 + 1 = 26 places each way, unless there is padding.

        >>> images = np.zeros((4, 28, 28, 1))
        >>> nn.Conv2D(8, 3, activation="relu")(images).shape
        (4, 26, 26, 8)
        >>> nn.Conv2D(8, 3, strides=2, padding="same")(images).shape
        (4, 14, 14, 8)
    """

    rank = 2
