"""Optimizers: rules for turning a gradient into a step downhill.

The formulas are written with in-place operations, which spare a new array for each term.
"""

import math

import numpy as np

from tinygrad_edu.nn.optimizer import Optimizer
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import look_up, number


class SGD(Optimizer):
    """Gradient descent: `w -= learning_rate · g`. With `momentum`, past steps carry on.

    >>> w = tg.Tensor(3.0, requires_grad=True)
    >>> (w**2).backward()
    >>> nn.SGD(0.25).step([w])
    >>> w.item()
    1.5
    """

    _average_names = ("velocity",)

    def __init__(self, learning_rate: float = 0.01, momentum: float = 0.0, nesterov: bool = False) -> None:
        super().__init__(learning_rate)
        self.momentum = number("momentum", momentum, below=1)
        self.nesterov = bool(nesterov)

    def compute_step(self, g: Array, t: int, *averages: Array) -> None:
        (velocity,) = averages
        g *= self.learning_rate
        if self.momentum:
            velocity *= self.momentum
            velocity += g
            g[...] = g + self.momentum * velocity if self.nesterov else velocity


class RMSprop(Optimizer):
    """`w -= learning_rate · g / sqrt(v + ε)`, where `v` is a moving average of `g²`."""

    _average_names = ("v",)

    def __init__(self, learning_rate: float = 0.001, rho: float = 0.9, epsilon: float = 1e-7) -> None:
        super().__init__(learning_rate)
        self.rho = number("rho", rho, below=1)
        self.epsilon = number("epsilon", epsilon, low=1e-30)

    def compute_step(self, g: Array, t: int, *averages: Array) -> None:
        (v,) = averages
        v += (1 - self.rho) * (g * g - v)
        g *= self.learning_rate / np.sqrt(v + self.epsilon)


class Adam(Optimizer):
    """A learning rate for each parameter: faster where its gradient is steady, slower where not.

        m = β₁·m + g         the gradients so far, the older ones counting less
        v = β₂·v + g²        their squares likewise
        w -= learning_rate · m̂ / (sqrt(v̂) + ε)

    The moving averages `m̂` and `v̂` are those sums over their total weight, `1 + β + … + βᵗ⁻¹`. Textbooks
    get the same numbers by multiplying each new term by `1 - β`, and dividing by `1 - βᵗ` at the end.
    """

    _average_names = ("m", "v")

    def __init__(
        self, learning_rate: float = 0.001, beta_1: float = 0.9, beta_2: float = 0.999, epsilon: float = 1e-8
    ) -> None:
        super().__init__(learning_rate)
        self.beta_1 = number("beta_1", beta_1, below=1)
        self.beta_2 = number("beta_2", beta_2, below=1)
        self.epsilon = number("epsilon", epsilon, low=1e-30)

    def compute_step(self, g: Array, t: int, *averages: Array) -> None:
        m, v = averages
        m *= self.beta_1
        m += g
        g *= g  # from here on, `g` is scratch space
        v *= self.beta_2
        v += g

        # Dividing by the total weights is done on the two scalars, which spares passes over the arrays.
        weight_of_m = (1 - self.beta_1**t) / (1 - self.beta_1)
        root_weight_of_v = math.sqrt((1 - self.beta_2**t) / (1 - self.beta_2))
        np.sqrt(v, out=g)
        g += self._epsilon_at(t) * root_weight_of_v
        np.divide(m, g, out=g)
        g *= self.learning_rate * root_weight_of_v / weight_of_m

    def _epsilon_at(self, t: int) -> float:
        """The one place where Keras's Adam differs, so `compat` overrides it."""
        return self.epsilon


BY_NAME: dict[str, type[SGD | RMSprop | Adam]] = {"sgd": SGD, "rmsprop": RMSprop, "adam": Adam}


def get(optimizer: Optimizer | str) -> Optimizer:
    """An optimizer from its Keras name."""
    if isinstance(optimizer, type):
        raise TypeError(f"Create the optimizer with parentheses: {optimizer.__name__}().")
    if isinstance(optimizer, Optimizer):
        return optimizer
    return look_up("optimizer", optimizer, BY_NAME)()
