"""Layers. They need no rules of their own, because they are made of ops that have them."""

from itertools import pairwise

import numpy as np

from e03_node import Node, Operand
from e09_matmul import matmul
from e11_activations import relu


class Dense:
    W: Node
    b: Node

    def __init__(self, n_in: int, n_out: int, rng: np.random.Generator) -> None:
        """Make the parameters self.W and self.b."""
        self.W = Node(rng.normal(0, np.sqrt(2 / n_in), size=(n_in, n_out)))
        self.b = Node(np.zeros(n_out))

    def __call__(self, X: Operand) -> Node:
        """Every unit's output for every example."""
        return matmul(X, self.W) + self.b


class Network:
    def __init__(self, sizes: list[int], rng: np.random.Generator) -> None:
        self.layers = [Dense(n_in, n_out, rng) for n_in, n_out in pairwise(sizes)]
        self.parameters = [node for layer in self.layers for node in (layer.W, layer.b)]

    def __call__(self, X: Operand) -> Node:
        """The scores: X passed through each layer in turn, with a ReLU after all but the last."""
        for layer in self.layers[:-1]:
            X = relu(layer(X))
        return self.layers[-1](X)
