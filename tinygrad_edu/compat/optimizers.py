"""Keras's optimizers, with their old `lr`, their own epsilon, and `apply_gradients`."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from tinygrad_edu import nn
from tinygrad_edu.autograd.op import plain
from tinygrad_edu.compat.tensors import Variable, constant
from tinygrad_edu.compiler.kernels import adam
from tinygrad_edu.nn.optimizers import RMSpropWithMomentum
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import look_up, number, warn
from tinygrad_edu.support.overridable import overridable
from tinygrad_edu.training.file_names import built_in


class Rate(float):
    optimizer: Any

    def __reduce__(self) -> tuple[Any, ...]:
        return float, (float(self),)

    def assign(self, value: Any) -> None:
        self.optimizer.learning_rate = float(value)

    def numpy(self) -> float:
        return np.float64(self)


class Optimizer(nn.Optimizer):
    _ours: Any

    def __init__(self, *args: Any, lr: float | None = None, **options: Any) -> None:
        renamed = {} if lr is None else {"learning_rate": lr}
        epsilon = {"epsilon": 1e-7} if isinstance(self, nn.Adam) and len(args) < 4 else {}
        super().__init__(*args, **epsilon | options | renamed)

    @classmethod
    def _setting_names(cls) -> list[str]:
        return list(cls._ours._setting_names())

    @property
    def learning_rate(self) -> float:
        rate = Rate(self._learning_rate)
        rate.optimizer = self
        return rate

    @learning_rate.setter
    def learning_rate(self, value: float) -> None:
        self._learning_rate = number("learning_rate", value)

    lr = learning_rate

    @overridable
    def iterations(self) -> Any:
        """How many steps it has taken."""
        return constant(max((state.steps for state in self.states().values()), default=0), np.int64)

    def apply(self, parameters: Any, gradients: Any) -> None:
        """Keras gives the gradients first, and the rest of this library the weights."""
        if isinstance(next(iter(gradients), None), Variable) and not isinstance(parameters[0], Variable):
            self.apply_gradients(zip(parameters, gradients, strict=True))
        else:
            super().apply(parameters, gradients)

    def apply_gradients(self, pairs: Iterable[tuple[Any, Any]]) -> None:
        found = [(plain(g), variable) for g, variable in pairs if g is not None]
        if not found:
            raise ValueError(
                "Every gradient is None. Compute the loss inside the `with tf.GradientTape()` block."
            )
        self.apply([w for _, w in found], [g for g, _ in found])


@built_in
class SGD(Optimizer, nn.SGD):
    _ours = nn.SGD


class RMSprop(Optimizer, RMSpropWithMomentum):
    _ours = RMSpropWithMomentum

    def __init__(self, *args: Any, lr: float | None = None, **options: Any) -> None:
        if len(args) == 3 and 0 < args[2] < 0.05 and "epsilon" not in options:
            warn(
                f"In Keras, RMSprop's third argument is the momentum. Write epsilon={args[2]}, as it is "
                "taken here."
            )
            options["epsilon"] = args[2]
            args = args[:2]
        super().__init__(*args, lr=lr, **options)


built_in(RMSprop, saved_as=RMSpropWithMomentum)


@built_in
class Adam(Optimizer, nn.Adam):
    _ours = nn.Adam

    def update(self, w: Array, g: Array, t: int, m: Array, v: Array) -> tuple[Array, Array, Array]:
        m = self.beta_1 * m + (1 - self.beta_1) * g
        v = self.beta_2 * v + (1 - self.beta_2) * g**2
        # Keras adds ε before it corrects for the averages' start at zero, and the paper after.
        rate = self._learning_rate * math.sqrt(1 - self.beta_2**t) / (1 - self.beta_1**t)
        return w - rate * m / (np.sqrt(v) + self.epsilon), m, v


adam.stands_in_for(Adam.update, corrects_before_epsilon=False)

BY_NAME = {kind.__name__: kind for kind in (SGD, RMSprop, Adam)}


def get(optimizer: Any) -> Any:
    return look_up("optimizer", optimizer, BY_NAME)() if isinstance(optimizer, str) else optimizer
