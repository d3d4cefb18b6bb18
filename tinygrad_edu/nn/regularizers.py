"""Penalties on large weights, added to the loss to make a model prefer simple answers."""

from typing import Any, Self

from tinygrad_edu.autograd.labels import operand
from tinygrad_edu.autograd.op import Function
from tinygrad_edu.autograd.ops.penalties import l1_penalty, l2_penalty
from tinygrad_edu.nn.settings import Settings
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import look_up, number, whole_number


class L2(Settings):
    """A penalty on large weights, which makes a network prefer simple answers and so overfit less.

    This is L2 regularization. Pass it to each layer whose weights it should apply to, as
    `nn.Dense(25, "relu", kernel_regularizer=nn.L2(0.01))`. `fit` then adds the penalty to the cost, so that
    every step of training also shrinks each weight a little. In a training loop of your own, add
    `model.penalty()` to the loss yourself. Lesson 10 shows what it cures.

    Formula:
        penalty = l2 · Σ w²        the sum is over every weight w in the layer's kernel

    Args:
        l2: How strong the penalty is. Too little leaves overfitting, and too much keeps the network from
            fitting at all, so try several powers of ten. Textbooks write the factor as λ / (2m): for that,
            use `L2.from_lambda`. Default: `0.01`.

    Example:
        With the weights 1 and 2, the penalty is 0.1 · (1 + 4).

        >>> model = tg.Sequential([nn.Input((2,)), nn.Dense(1, kernel_regularizer=nn.L2(0.1))])
        >>> model.set_weights([[[1], [2]], [0]])
        >>> model.penalty().item()
        0.5
    """

    def __init__(self, l2: float = 0.01) -> None:
        self.l2 = number("The L2 factor", l2)

    @classmethod
    def from_lambda(cls, lambda_: float, m: int) -> Self:
        """The textbook's `λ / (2m) · Σw²`, for `m` training examples."""
        return cls(number("lambda_", lambda_) / (2 * whole_number("m", m)))

    def __call__(self, weight: Any) -> Array:
        return l2_penalty(operand(weight), factor=self.l2)


class L1(Settings):
    """Adds `l1 · Σ|w|` to the loss. It pushes the least useful weights to zero."""

    def __init__(self, l1: float = 0.01) -> None:
        self.l1 = number("The L1 factor", l1)

    def __call__(self, weight: Any) -> Array:
        return l1_penalty(operand(weight), factor=self.l1)


class L1L2(Settings):
    """Adds both penalties to the loss: `l1 · Σ|w| + l2 · Σw²`.

    >>> print(nn.L1L2(l1=1, l2=0.1)([1, -2]))
    3.5
    """

    def __init__(self, l1: float = 0.0, l2: float = 0.0) -> None:
        self.l1, self.l2 = number("The L1 factor", l1), number("The L2 factor", l2)

    def __call__(self, weight: Any) -> Array:
        return l1_penalty(operand(weight), factor=self.l1) + l2_penalty(operand(weight), factor=self.l2)


def get(regularizer: Function | str | None) -> Function | None:
    """A regularizer from its name, or any function from a weight to one number."""
    if isinstance(regularizer, int | float | type):
        raise TypeError(f"A regularizer is an object such as nn.L2(0.01), not {regularizer!r}.")
    if regularizer is None or callable(regularizer):
        return regularizer
    return L2() if look_up("regularizer", regularizer, {"l2": True, "l1": False}) else L1()
