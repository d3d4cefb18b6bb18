"""Convolution: cut the images into patches, and apply one small dense layer to every patch."""

import numpy as np

from e03_node import Array, Node, Operand, record
from e05_rules import RULES
from e08_sums import reshape
from e09_matmul import matmul
from e11_activations import relu
from e12_cross_entropy import cross_entropy
from e13_layer import Dense
from e14_training import mini_batches, train
from e16_adam import Adam


def patches_forward(images: Array, size: int) -> Array:
    """Every square of size x size pixels, each laid out as a row."""
    m, height, width = images.shape
    result = np.zeros((m, height - size + 1, width - size + 1, size * size))
    for i, j in np.ndindex(result.shape[1:3]):
        result[:, i, j] = images[:, i : i + size, j : j + size].reshape(m, size * size)
    return result


def patches_rule(g: Array, y: Array, images: Array, size: int) -> list[Array]:
    """[dJ/d(images)] for y = patches_forward(images, size)."""
    gradient = np.zeros(images.shape)
    for i, j in np.ndindex(g.shape[1:3]):
        gradient[:, i : i + size, j : j + size] += g[:, i, j].reshape(-1, size, size)
    return [gradient]


def patches(images: Operand, size: int) -> Node:
    return record(patches_forward, images, size=size)


RULES[patches_forward] = patches_rule


def convolve(images: Operand, filters: Node) -> Node:
    """How strongly each filter answers at each place in each image."""
    size, _, count = filters.value.shape
    return matmul(patches(images, size), reshape(filters, (size * size, count)))


class ConvNetwork:
    """Eight 3 x 3 filters slide over an 8 x 8 image, and a dense layer reads their 6 x 6 answers."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.filters = Node(rng.normal(0, np.sqrt(2 / 9), size=(3, 3, 8)))
        self.output = Dense(6 * 6 * 8, 10, rng)
        self.parameters = [self.filters, self.output.W, self.output.b]

    def __call__(self, images: Operand) -> Node:
        return self.output(reshape(relu(convolve(images, self.filters)), (-1, 6 * 6 * 8)))


def learn_filters(images: Array, y: Array, rng: np.random.Generator) -> tuple[ConvNetwork, list[float]]:
    """A convolutional network that reads handwritten digits, and the history of its cost."""
    network = ConvNetwork(rng)

    def cost(X_batch: Array, y_batch: Array) -> Node:
        return cross_entropy(network(X_batch), y_batch)

    optimizer = Adam(network.parameters, learning_rate=0.01)
    history = train(cost, optimizer, mini_batches(images, y, size=64, epochs=12, rng=rng))
    return network, history
