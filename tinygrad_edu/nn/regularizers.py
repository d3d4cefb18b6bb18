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
        penalty = l2 · Σ w²        the sum is over every weight w in the layer's matrix W

    Args:
        l2: How strong the penalty is. Too little leaves overfitting, and too much keeps the network from
            fitting at all, so try several powers of ten. Textbooks call the strength λ, and write the
            factor as λ / (2m) for m training examples. For that, use `L2.from_lambda`. Default: `0.01`.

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
        """Make an L2 penalty from the textbook's λ, which is divided by twice the number of examples.

        Use it to get the same penalty as a course or a book that writes its cost with λ. With a fixed λ, the
        penalty grows weaker as the training set grows.

        Formula:
            penalty = λ / (2m) · Σ w²

        Args:
            lambda_: The textbook's λ, a number of at least 0. The name ends in an underscore because `lambda`
                is a keyword of Python.
            m: How many examples there are in the whole training set.

        Returns:
            The penalty `nn.L2(lambda_ / (2 * m))`, to pass as a layer's `kernel_regularizer`.

        Example:
            >>> nn.L2.from_lambda(1, m=50)
            L2(l2=0.01)
        """
        return cls(number("lambda_", lambda_) / (2 * whole_number("m", m)))

    def __call__(self, weight: Any) -> Array:
        return l2_penalty(operand(weight), factor=self.l2)


class L1(Settings):
    """A penalty on the size of the weights, which pushes the least useful ones to zero.

    This is L1 regularization. Like `L2`, it reduces overfitting, which is fitting the training examples so
    closely that new ones are predicted badly. But L2's pull on a weight fades as the weight gets small,
    while L1 pulls equally hard all the way to zero. So try it when you suspect that many of the features do
    not matter. Training moves in steps, so such weights end up hovering near zero, and not exactly on it.

    Pass it to each layer whose weights it should apply to, as
    `nn.Dense(25, "relu", kernel_regularizer=nn.L1(0.01))`. `fit` then adds the penalty to the cost. In a
    training loop of your own, add `model.penalty()` to the loss yourself.

    Formula:
        penalty = l1 · Σ |w|      over every weight w in the layer's matrix W

    Args:
        l1: How strong the penalty is: a number of at least 0. Too much pushes the useful weights to zero as
            well, so try several powers of ten. Default: `0.01`.

    Example:
        With the weights 1 and −4, the penalty is 0.1 · (1 + 4).

        >>> model = tg.Sequential([nn.Input((2,)), nn.Dense(1, kernel_regularizer=nn.L1(0.1))])
        >>> model.set_weights([[[1], [-4]], [0]])
        >>> model.penalty().item()
        0.5
    """

    def __init__(self, l1: float = 0.01) -> None:
        self.l1 = number("The L1 factor", l1)

    def __call__(self, weight: Any) -> Array:
        return l1_penalty(operand(weight), factor=self.l1)


class L1L2(Settings):
    """The penalties of `L1` and `L2` together, which is also known as the elastic net.

    Both reduce overfitting. The L1 part pushes the least useful weights to zero, and the L2 part keeps any
    one weight from growing large. Pass it to each layer whose weights it should apply to, as
    `nn.Dense(25, "relu", kernel_regularizer=nn.L1L2(l1=0.001, l2=0.01))`. `fit` then adds the penalty to the
    cost. Give at least one of the two factors: with neither, there is no penalty at all.

    Formula:
        penalty = l1 · Σ |w| + l2 · Σ w²

        The sums are over every weight w in the layer's matrix W.

    Args:
        l1: How strong the L1 part is: a number of at least 0. Default: `0.0`, which leaves it out.
        l2: How strong the L2 part is: a number of at least 0. Default: `0.0`, which leaves it out.

    Example:
        With the weights 1 and −2, the penalty is 1 · (1 + 2) + 0.1 · (1 + 4).

        >>> layer = nn.Dense(1, kernel_regularizer=nn.L1L2(l1=1, l2=0.1))
        >>> model = tg.Sequential([nn.Input((2,)), layer])
        >>> model.set_weights([[[1], [-2]], [0]])
        >>> model.penalty().item()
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
