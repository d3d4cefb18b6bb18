"""The dense layer, in which every unit sees every input."""

from collections.abc import Sequence
from typing import Any

from tinygrad_edu.autograd.op import Function
from tinygrad_edu.autograd.ops.linalg import dense
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import activations, initializers, regularizers
from tinygrad_edu.nn.layer import Layer
from tinygrad_edu.support.errors import whole_number


class Weighted(Layer):
    """What dense and convolutional layers share: a kernel, a bias and an activation."""

    kernel: Tensor
    bias: Tensor | None = None

    def __init__(
        self,
        activation: Function | str | None = None,
        use_bias: bool = True,
        kernel_initializer: initializers.Initializer | str = "glorot_uniform",
        bias_initializer: initializers.Initializer | str = "zeros",
        kernel_regularizer: Function | str | None = None,
        bias_regularizer: Function | str | None = None,
        **layer_options: Any,
    ) -> None:
        super().__init__(**layer_options)
        self.activation = activations.get(activation)
        self.use_bias = bool(use_bias)
        self.kernel_initializer = initializers.get(kernel_initializer)
        self.bias_initializer = initializers.get(bias_initializer)
        self.kernel_regularizer = regularizers.get(kernel_regularizer)
        self.bias_regularizer = regularizers.get(bias_regularizer)

    @classmethod
    def _setting_names(cls) -> list[str]:
        shared = [] if cls is Weighted else Weighted._setting_names()
        return list(dict.fromkeys(super()._setting_names() + shared))

    def _add_kernel_and_bias(self, kernel_shape: tuple[int, ...]) -> None:
        self.kernel = self.add_weight(kernel_shape, self.kernel_initializer)
        if self.use_bias:
            self.bias = self.add_weight(kernel_shape[-1:], self.bias_initializer)


class Dense(Weighted):
    """`activation(X @ W + b)`: from `(m, inputs)` to `(m, units)`, with a column of `W` per unit.

    It also takes `use_bias`, `kernel_initializer`, `bias_initializer`, `kernel_regularizer` and
    `bias_regularizer`, as in Keras.

    >>> layer = nn.Dense(3)
    >>> layer.build((None, 2))
    >>> layer.set_weights([[[1, -3, 5], [-2, 4, -6]], [-1, 1, 2]])
    >>> layer([[200, 17]]).numpy()
    array([[ 165., -531.,  900.]], dtype=float32)
    """

    def __init__(self, units: int, activation: Function | str | None = None, **options: Any) -> None:
        super().__init__(activation, **options)
        self.units = whole_number("units", units)

    def build(self, input_shape: Sequence[Any]) -> None:
        if len(input_shape) < 2:
            raise ValueError(f"{self} expects (examples, features). {RESHAPE_ADVICE}")
        self._add_kernel_and_bias((input_shape[-1], self.units))

    def call(self, x: Tensor) -> Tensor:
        shape, expected = x._node.shape, self.kernel._node.shape[0]
        if len(shape) < 2 or shape[-1] != expected:
            advice = RESHAPE_ADVICE if len(shape) < 2 else "Give it the columns it was built for."
            raise ValueError(
                f"{self} expects {expected} features for each example, shape (m, {expected}), "
                f"but got shape {shape}. {advice}"
            )
        if self.bias is None:
            z = x @ self.kernel
        elif len(shape) == 2:
            z = x.record(dense, (x, self.kernel, self.bias), {})
        else:
            z = x @ self.kernel + self.bias
        a: Tensor = self.activation(z)
        return a


RESHAPE_ADVICE = "Use [x] or x.reshape(1, -1) for one example, or x.reshape(-1, 1) for one feature."
