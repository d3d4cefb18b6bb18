"""The dense layer, in which every unit sees every input."""

from collections.abc import Sequence
from typing import Any

from tinygrad_edu.autograd.op import Function
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn.weighted import Weighted
from tinygrad_edu.support.arrays import Shape
from tinygrad_edu.support.errors import whole_number


class Dense(Weighted):
    """`activation(X @ W + b)`: from `(m, inputs)` to `(m, units)`, with a column of `W` per unit.

    `W` is kept as `layer.kernel`, and `b` as `layer.bias`. `activation` is a name such as `"relu"`, or any
    function of a tensor. These may follow by keyword:

    - `use_bias=False` leaves `b` out.
    - `kernel_initializer` and `bias_initializer` choose the starting values, such as `"he_normal"`.
    - `kernel_regularizer` and `bias_regularizer` penalize large values, as `nn.L2(0.01)` does.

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
