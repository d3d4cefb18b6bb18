"""Keras's optimizers, with their old `lr`, their own epsilon, and `apply_gradients`."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from tinygrad_edu import nn
from tinygrad_edu.autograd.op import plain
from tinygrad_edu.nn import optimizer as ours
from tinygrad_edu.support.errors import look_up, number


class Rate(float):
    def numpy(self) -> float:
        return np.float64(self)


class Optimizer(ours.Optimizer):
    stands_for: Any

    def __init__(self, *args: Any, lr: float | None = None, **options: Any) -> None:
        renamed = {} if lr is None else {"learning_rate": lr}
        epsilon = {"epsilon": 1e-7} if isinstance(self, nn.Adam) and len(args) < 4 else {}
        super().__init__(*args, **epsilon | options | renamed)

    @classmethod
    def _setting_names(cls) -> list[str]:
        return list(cls.stands_for._setting_names())

    @property
    def learning_rate(self) -> float:
        return Rate(self._learning_rate)

    @learning_rate.setter
    def learning_rate(self, value: float) -> None:
        self._learning_rate = number("learning_rate", value)

    lr = learning_rate

    def apply_gradients(self, pairs: Iterable[tuple[Any, Any]]) -> None:
        found = [(plain(g), variable) for g, variable in pairs if g is not None]
        if not found:
            raise ValueError(
                "Every gradient is None. Compute the loss inside the `with tf.GradientTape()` block."
            )
        self.apply([variable for _, variable in found], [g for g, _ in found])


class SGD(Optimizer, nn.SGD):
    stands_for = nn.SGD


class RMSprop(Optimizer, nn.RMSprop):
    stands_for = nn.RMSprop


class Adam(Optimizer, nn.Adam):
    stands_for = nn.Adam

    def _epsilon_at(self, t: int) -> float:
        # Keras adds it before dividing by 1 - βᵗ, and the paper after.
        return self.epsilon / math.sqrt(1 - self.beta_2**t)


BY_NAME = {kind.__name__: kind for kind in (SGD, RMSprop, Adam)}


def get(optimizer: Any) -> Any:
    return look_up("optimizer", optimizer, BY_NAME)() if isinstance(optimizer, str) else optimizer
