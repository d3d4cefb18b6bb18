"""Causal attention: each letter of a word looks back at the letters before it."""

import numpy as np

from e03_node import Array, Node, Operand, record
from e05_rules import RULES
from e08_sums import reshape
from e09_matmul import matmul, transpose
from e10_indexing import pick
from e12_cross_entropy import cross_entropy, log_softmax
from e13_layer import Network
from e14_training import mini_batches, train
from e16_adam import Adam


def softmax_forward(a: Array) -> Array:
    return np.exp(log_softmax(a))


def softmax_rule(g: Array, y: Array, a: Array) -> list[Array]:
    """[dJ/da] for y = softmax(a), along the last axis."""
    return [y * (g - np.sum(g * y, axis=-1, keepdims=True))]


def softmax(a: Operand) -> Node:
    return record(softmax_forward, a)


RULES[softmax_forward] = softmax_rule


def causal_attention(Q: Node, K: Node, V: Node) -> Node:
    """For each position, a weighted mean of the values at that position and at those before it."""
    _, length, d = Q.value.shape
    scores = matmul(Q, transpose(K)) / np.sqrt(d)
    mask = np.triu(np.full((length, length), -1e9), k=1)
    return matmul(softmax(scores + mask), V)


class WordModel:
    """Reads letters, as numbers from 0 to 26, and at each position gives a score to each next letter."""

    def __init__(self, longest: int, rng: np.random.Generator) -> None:
        self.letters = Node(rng.normal(0, 0.1, size=(27, 16)))
        self.positions = Node(rng.normal(0, 0.1, size=(longest, 16)))
        self.W_query, self.W_key, self.W_value = (Node(rng.normal(0, 0.35, size=(16, 16))) for _ in range(3))
        self.output = Network([16, 64, 27], rng)
        weights = [self.W_query, self.W_key, self.W_value]
        self.parameters = [self.letters, self.positions, *weights, *self.output.parameters]

    def embed(self, words: Array) -> Node:
        return pick(self.letters, words) + pick(self.positions, np.arange(words.shape[1]))

    def __call__(self, words: Array) -> Node:
        E = self.embed(words)
        Q, K, V = matmul(E, self.W_query), matmul(E, self.W_key), matmul(E, self.W_value)
        return self.output(E + causal_attention(Q, K, V))


def learn_words(X: Array, y: Array, rng: np.random.Generator) -> tuple[WordModel, list[float]]:
    """A model that guesses each next letter y from the letters X so far, and the history of its cost."""
    model = WordModel(X.shape[1], rng)

    def cost(X_batch: Array, y_batch: Array) -> Node:
        return cross_entropy(reshape(model(X_batch), (-1, 27)), y_batch.ravel())  # a row for each letter

    optimizer = Adam(model.parameters, learning_rate=0.01)
    history = train(cost, optimizer, mini_batches(X, y, size=50, epochs=100, rng=rng))
    return model, history
