"""L2 and dropout: two ways to keep a network from learning its examples by heart."""

import numpy as np

from e03_node import Node
from e08_sums import total
from e13_layer import Network


def l2_penalty(network: Network, strength: float) -> Node:
    """A cost for large weights: strength times the sum of their squares."""
    squares = Node(0)
    for layer in network.layers:
        squares = squares + total(layer.W**2)
    return strength * squares


def dropout(A: Node, rate: float, training: bool, rng: np.random.Generator) -> Node:
    """The activations A. In training, each has the chance `rate` of being set to 0."""
    if not training:
        return A
    kept = rng.random(A.value.shape) >= rate
    return A * (kept / (1 - rate))
