"""The dense layer, in which every unit sees every input."""

from collections.abc import Sequence
from typing import Any, Unpack

from tinygrad_edu.autograd.op import Function
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn.initializers import Initializer
from tinygrad_edu.nn.layer import LayerOptions
from tinygrad_edu.nn.weighted import Weighted
from tinygrad_edu.support.arrays import Shape
from tinygrad_edu.support.errors import whole_number


class Dense(Weighted):
    """A layer of units, or neurons, in which every unit sees every input.

    Each unit multiplies the inputs by weights of its own, adds them up with a bias, and passes the sum
    through the activation. One unit with a sigmoid is logistic regression. The weights are made when the
    layer first sees an input: `W`, with a column for each unit, is kept as `layer.kernel`, and `b` as
    `layer.bias`. Lesson 1 works through it by hand.

    Formula:
        A = activation(X @ W + b)

    Shapes:
        From `(m, inputs)`, with one of the `m` examples in each row, to `(m, units)`. `W` is
        `(inputs, units)` and `b` is `(units,)`. If the input has more axes, only the last one changes.

    Args:
        units: How many units there are, and so how many numbers come out for each example.
        activation: The function that bends each unit's sum: a name such as `"relu"`, `"sigmoid"` or
            `"tanh"`, or any function of a tensor. Default: `None`, which leaves the sums as they are.
        use_bias: Whether to add `b`. Default: `True`.
        kernel_initializer: How the starting values of `W` are chosen: a name such as `"he_normal"`, or a
            function from a shape to an array. Default: `"glorot_uniform"`, small random numbers whose
            size suits the size of the layer.
        bias_initializer: How the starting values of `b` are chosen. Default: `"zeros"`.
        kernel_regularizer: A penalty on large values in `W`, such as `nn.L2(0.01)`, which training adds to
            the cost to reduce overfitting. Default: `None`, no penalty.
        bias_regularizer: A penalty on large values in `b`, which is seldom needed. Default: `None`.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains.

    Example:
        The first unit computes 200·1 + 17·(−2) − 1 = 165.

        >>> layer = nn.Dense(3)
        >>> layer.build((None, 2))  # any number of examples, with 2 features each
        >>> layer.set_weights([[[1, -3, 5], [-2, 4, -6]], [-1, 1, 2]])
        >>> layer([[200, 17]]).numpy()
        array([[ 165., -531.,  900.]], dtype=float32)
    """

    def __init__(
        self,
        units: int,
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
        self.units = whole_number("units", units)

    def build(self, input_shape: Sequence[Any]) -> None:
        if len(input_shape) < 2:
            raise ValueError(f"{self} expects (examples, features). {RESHAPE_ADVICE}")
        self._add_kernel_and_bias((input_shape[-1], self.units))

    def call(self, x: Tensor) -> Tensor:
        self._check_features(x._node.shape)
        z = x @ self.kernel
        if self.bias is not None:
            z = z + self.bias
        a: Tensor = self.activation(z)
        return a

    def _check_features(self, shape: Shape) -> None:
        expected = self.kernel._node.shape[0]
        if len(shape) < 2 or shape[-1] != expected:
            advice = RESHAPE_ADVICE if len(shape) < 2 else "Give it the columns it was built for."
            raise ValueError(
                f"{self} expects {expected} features for each example, shape (m, {expected}), "
                f"but got shape {shape}. {advice}"
            )


RESHAPE_ADVICE = "Use [x] or x.reshape(1, -1) for one example, or x.reshape(-1, 1) for one feature."
