"""Adam: gradient descent with momentum, and with a step size for each weight."""

import numpy as np

from e03_node import Array, Node
from e12_cross_entropy import cross_entropy
from e13_layer import Network
from e14_training import mini_batches, train
from e15_regularization import l2_penalty

BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-8


class Adam:
    def __init__(self, parameters: list[Node], learning_rate: float) -> None:
        self.parameters, self.learning_rate = parameters, learning_rate
        self.m = [np.zeros(parameter.value.shape) for parameter in parameters]  # running means of g
        self.v = [np.zeros(parameter.value.shape) for parameter in parameters]  # and of g squared
        self.t = 0  # how many steps have been taken

    def step(self) -> None:
        """Bring t, m and v up to date, and move each parameter."""
        self.t += 1
        for i, parameter in enumerate(self.parameters):
            self.m[i] = BETA_1 * self.m[i] + (1 - BETA_1) * parameter.grad
            self.v[i] = BETA_2 * self.v[i] + (1 - BETA_2) * parameter.grad**2
            m_hat = self.m[i] / (1 - BETA_1**self.t)
            v_hat = self.v[i] / (1 - BETA_2**self.t)
            parameter.value -= self.learning_rate * m_hat / (np.sqrt(v_hat) + EPSILON)


def learn_digits(X: Array, y: Array, rng: np.random.Generator) -> tuple[Network, list[float]]:
    """A network that reads handwritten digits, and the history of its cost."""
    network = Network([64, 100, 10], rng)

    def cost(X_batch: Array, y_batch: Array) -> Node:
        return cross_entropy(network(X_batch), y_batch) + l2_penalty(network, strength=0.0001)

    optimizer = Adam(network.parameters, learning_rate=0.003)
    history = train(cost, optimizer, mini_batches(X, y, size=64, epochs=40, rng=rng))
    return network, history
