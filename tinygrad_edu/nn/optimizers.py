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
    """Gradient descent, the simplest optimizer: each weight takes a small step against its gradient.

    The gradient `g` says how fast the loss would rise if the weight `w` grew, so a step the other way lowers
    the loss. The letters stand for stochastic gradient descent. "Stochastic" means random: `fit` works out
    each gradient from a small random batch of the examples, and not from all of them.

    With `momentum`, past steps carry on, as a ball keeps rolling. The steps then build up in a direction
    where the gradient is steady, and cancel out where it swings to and fro.

    Pass it as `model.compile(optimizer=nn.SGD(0.1), ...)`, or as `"sgd"` for the defaults. In a training
    loop of your own, call its `step` after `loss.backward()`.

    Formula:
        Without momentum:
            w = w − learning_rate · g

        With momentum, where the velocity starts at 0:
            velocity = momentum · velocity + learning_rate · g
            w = w − velocity

        With nesterov too, the last line is instead:
            w = w − (momentum · velocity + learning_rate · g)

    Args:
        learning_rate: What the gradient is multiplied by to give the step. If it is too small, training
            crawls, and if it is too large, the loss jumps about or grows. Default: `0.01`.
        momentum: The share of the last step that carries on into the next, from 0 up to but not including 1.
            0.9 is a common choice. Default: `0.0`, plain gradient descent.
        nesterov: Whether to use Nesterov's kind of momentum, which looks one step ahead along the velocity,
            and so tends to overshoot less. It does nothing without `momentum`. Default: `False`.
        clipnorm: The greatest length, `√Σg²`, that the gradient of each array of weights may have. A longer
            one is shortened to this, and keeps its direction, so that one huge gradient cannot undo the
            training. Default: `None`, no limit.

    Example:
        The gradient of w² at 3 is 6, so the step leads to 3 − 0.25 · 6.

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
    """An optimizer that divides each weight's step by the usual size of that weight's gradient.

    In plain gradient descent, weights with large gradients overshoot while those with small ones hardly
    move, and no one learning rate suits both. RMSprop evens them out. For each weight `w` it keeps `v`, a
    moving average of the square of the gradient `g`: an average in which recent steps count most. It then
    divides by the square root of that, the root mean square, from which it has its name. `Adam` builds on the
    same idea.

    Pass it as `model.compile(optimizer=nn.RMSprop(0.001), ...)`, or as `"rmsprop"` for the defaults. In a
    training loop of your own, call its `step` after `loss.backward()`.

    Formula:
        v = rho · v + (1 − rho) · g²             v starts at 0
        w = w − learning_rate · g / √(v + epsilon)

    Args:
        learning_rate: About how far a weight moves in each step while its gradient is steady. The first few
            steps are longer, because `v` starts at 0. Default: `0.001`.
        rho: The share of the old average that is kept at each step, from 0 up to but not including 1.
            Default: `0.9`, which remembers roughly the last ten steps.
        epsilon: A tiny positive number that prevents a division by zero. Default: `1e-7`.
        clipnorm: The greatest length, `√Σg²`, that the gradient of each array of weights may have. A longer
            one is shortened to this, and keeps its direction, so that one huge gradient cannot undo the
            training. Default: `None`, no limit.

    Example:
        One gradient is 100 times the other, but both weights move by 0.01 / √0.1 = 0.032.

        >>> w = tg.Tensor([1.0, 1.0], requires_grad=True)
        >>> (w[0] + 100 * w[1]).backward()
        >>> nn.RMSprop(0.01).step([w])
        >>> print(w.numpy().round(3))
        [0.968 0.968]
    """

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
    """An optimizer that gives each weight a pace of its own: faster where its gradient is steady.

    It is the usual first choice, because it works well with little tuning. For each weight `w`, it keeps two
    moving averages, in which recent steps count most. `m`, the average of the gradient `g`, says which way
    to go. `v`, the average of `g²`, says how large the gradient usually is. The step is the first divided by
    the square root of the second. So a weight whose gradient keeps its sign moves briskly, however small
    that gradient is, and one whose gradient swings to and fro slows down.

    Both averages start at zero, so early on they are too small. `m_hat` and `v_hat` make up for that. The
    method is from Kingma and Ba (2015), and lesson 7 compares it with gradient descent.

    Pass it as `model.compile(optimizer=nn.Adam(0.01), ...)`, or as `"adam"` for the defaults. In a training
    loop of your own, call its `step` after `loss.backward()`.

    Formula:
        m = beta_1 · m + (1 − beta_1) · g
        v = beta_2 · v + (1 − beta_2) · g²
        m_hat = m / (1 − beta_1ᵗ)         t counts the steps, from 1
        v_hat = v / (1 − beta_2ᵗ)
        w = w − learning_rate · m_hat / (√v_hat + epsilon)

    Args:
        learning_rate: About how far a weight moves in each step while its gradient is steady. This is the
            setting most worth tuning: try ten times more and ten times less. Default: `0.001`.
        beta_1: The share of the old `m` that is kept at each step, from 0 up to but not including 1.
            Default: `0.9`, which remembers roughly the last ten steps.
        beta_2: The share of the old `v` that is kept at each step, in the same range. Default: `0.999`,
            which remembers roughly the last thousand.
        epsilon: A tiny positive number that prevents a division by zero. Default: `1e-8`.
        clipnorm: The greatest length, `√Σg²`, that the gradient of each array of weights may have. A longer
            one is shortened to this, and keeps its direction, so that one huge gradient cannot undo the
            training. Default: `None`, no limit.

    Example:
        One gradient is 100 times the other, but the first step moves both weights by the learning rate.

        >>> w = tg.Tensor([1.0, 1.0], requires_grad=True)
        >>> (w[0] + 100 * w[1]).backward()
        >>> nn.Adam(0.1).step([w])
        >>> print(w.numpy().round(3))
        [0.9 0.9]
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
