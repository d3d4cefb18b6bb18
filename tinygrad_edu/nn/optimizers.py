"""Optimizers: formulas for turning a gradient into a step downhill.

Each `update` takes a weight `w`, its gradient `g`, the step's number `t`, and the averages so far.
It returns the new weight and the new averages.
"""

import numpy as np

from tinygrad_edu.compiler.kernels import adam
from tinygrad_edu.nn.optimizer import Optimizer
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import look_up, number


class SGD(Optimizer):
    """Gradient descent: `w = w - learning_rate · g`. With `momentum`, past steps carry on.

    >>> w = tg.Tensor(3.0, requires_grad=True)
    >>> (w**2).backward()
    >>> nn.SGD(0.25).step([w])
    >>> w.item()
    1.5
    """

    def __init__(
        self,
        learning_rate: float = 0.01,
        momentum: float = 0.0,
        nesterov: bool = False,
        clipnorm: float | None = None,
    ) -> None:
        super().__init__(learning_rate, clipnorm)
        self.momentum = number("momentum", momentum, below=1)
        self.nesterov = bool(nesterov)

    def update(self, w: Array, g: Array, t: int, velocity: Array) -> tuple[Array, Array]:
        step = self.learning_rate * g
        if self.momentum:
            velocity = self.momentum * velocity + step
            step = self.momentum * velocity + step if self.nesterov else velocity  # Nesterov looks ahead
        return w - step, velocity


class RMSprop(Optimizer):
    """`w = w - learning_rate · g / sqrt(v + ε)`, where `v` is a moving average of `g²`."""

    def __init__(
        self,
        learning_rate: float = 0.001,
        rho: float = 0.9,
        epsilon: float = 1e-7,
        clipnorm: float | None = None,
    ) -> None:
        super().__init__(learning_rate, clipnorm)
        self.rho = number("rho", rho, below=1)
        self.epsilon = number("epsilon", epsilon, low=1e-30)

    def update(self, w: Array, g: Array, t: int, v: Array) -> tuple[Array, Array]:
        v = self.rho * v + (1 - self.rho) * g**2
        return w - self.learning_rate * g / np.sqrt(v + self.epsilon), v


class RMSpropWithMomentum(RMSprop):
    """Keras's RMSprop, in which past steps may carry on as they do in `SGD`."""

    def __init__(
        self,
        learning_rate: float = 0.001,
        rho: float = 0.9,
        momentum: float = 0.0,
        epsilon: float = 1e-7,
        clipnorm: float | None = None,
    ) -> None:
        super().__init__(learning_rate, rho, epsilon, clipnorm)
        self.momentum = number("momentum", momentum, below=1)

    def update(self, w: Array, g: Array, t: int, v: Array, velocity: Array) -> tuple[Array, ...]:  # type: ignore[override]
        v = self.rho * v + (1 - self.rho) * g**2
        velocity = self.momentum * velocity + self.learning_rate * g / np.sqrt(v + self.epsilon)
        return w - velocity, v, velocity


class Adam(Optimizer):
    """A learning rate for each parameter: faster where its gradient is steady, slower where not.

        m = β₁·m + (1 - β₁)·g       a moving average of the gradient
        v = β₂·v + (1 - β₂)·g²      and of its square
        w = w - learning_rate · m̂ / (sqrt(v̂) + ε)

    Both averages start at zero, so early on they are too small. `m̂ = m / (1 - β₁ᵗ)` and `v̂ = v / (1 - β₂ᵗ)`
    make up for that. From Kingma and Ba (2015).
    """

    def __init__(
        self,
        learning_rate: float = 0.001,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-8,
        clipnorm: float | None = None,
    ) -> None:
        super().__init__(learning_rate, clipnorm)
        self.beta_1 = number("beta_1", beta_1, below=1)
        self.beta_2 = number("beta_2", beta_2, below=1)
        self.epsilon = number("epsilon", epsilon, low=1e-30)

    def update(self, w: Array, g: Array, t: int, m: Array, v: Array) -> tuple[Array, Array, Array]:
        m = self.beta_1 * m + (1 - self.beta_1) * g
        v = self.beta_2 * v + (1 - self.beta_2) * g**2
        m_hat, v_hat = m / (1 - self.beta_1**t), v / (1 - self.beta_2**t)
        return w - self.learning_rate * m_hat / (np.sqrt(v_hat) + self.epsilon), m, v


adam.stands_in_for(Adam.update, corrects_before_epsilon=True)  # a kernel, which is only quicker

BY_NAME: dict[str, type[SGD | RMSprop | Adam]] = {"sgd": SGD, "rmsprop": RMSprop, "adam": Adam}


def get(optimizer: Optimizer | str) -> Optimizer:
    """An optimizer from its Keras name."""
    if isinstance(optimizer, type):
        raise TypeError(f"Create the optimizer with parentheses: {optimizer.__name__}().")
    if isinstance(optimizer, Optimizer):
        return optimizer
    return look_up("optimizer", optimizer, BY_NAME)()
