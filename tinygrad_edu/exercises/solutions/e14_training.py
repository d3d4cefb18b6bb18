"""The training loop: clear the gradients, go forward, go backward, take a step."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from e03_node import Array, Node
from e07_backward import backward
from e12_cross_entropy import cross_entropy
from e13_layer import Network

Batch = tuple[Array, Array]  # some examples: (X, y)


class GradientDescent:
    def __init__(self, parameters: list[Node], learning_rate: float) -> None:
        self.parameters, self.learning_rate = parameters, learning_rate

    def step(self) -> None:
        """Move each parameter a little way against its gradient."""
        for parameter in self.parameters:
            parameter.value -= self.learning_rate * parameter.grad


def train(cost: Callable[[Array, Array], Node], optimizer: Any, batches: Iterable[Batch]) -> list[float]:
    """Take one step for each batch, and return the cost that was measured before each step."""
    history = []
    for X, y in batches:
        for parameter in optimizer.parameters:
            parameter.grad = np.zeros(parameter.value.shape)
        J = cost(X, y)
        backward(J)
        optimizer.step()
        history.append(float(J.value))
    return history


def mini_batches(X: Array, y: Array, size: int, epochs: int, rng: np.random.Generator) -> Iterator[Batch]:
    """The examples, `size` at a time. Each epoch goes through all of them, in a new order."""
    for _ in range(epochs):
        order = rng.permutation(len(X))
        for start in range(0, len(X), size):
            rows = order[start : start + size]
            yield X[rows], y[rows]


def learn_coffee(X: Array, y: Array, rng: np.random.Generator) -> tuple[Network, list[float]]:
    """A network that tells good roasts from bad ones, and the history of its cost."""
    network = Network([2, 16, 2], rng)

    def cost(X_batch: Array, y_batch: Array) -> Node:
        return cross_entropy(network(X_batch), y_batch)

    optimizer = GradientDescent(network.parameters, learning_rate=0.3)
    history = train(cost, optimizer, mini_batches(X, y, size=100, epochs=400, rng=rng))
    return network, history
