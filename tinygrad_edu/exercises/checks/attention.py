"""Checks of the softmax's rule, and of causal attention against a loop over the positions."""

import math

import numpy as np
from numpy.random import Generator

from tinygrad_edu.exercises.checks import arrays
from tinygrad_edu.exercises.checks.arrays import true_softmax
from tinygrad_edu.exercises.checks.compare import Function, numbers
from tinygrad_edu.exercises.checks.nodes import compare_on_nodes, piece
from tinygrad_edu.exercises.checks.rules import compare_rule, rule_case
from tinygrad_edu.support.arrays import Array


def check_softmax_rule(rule: Function, rng: Generator) -> None:
    cases = [
        rule_case(rng, arrays.true_softmax, {"a": numbers(rng, *s) / 2}) for s in [(2,), (2, 3), (2, 3, 3)]
    ]
    slips: dict[Function, str] = {
        lambda g, y, a: [g * y * (1 - y)]: "this is the sigmoid's rule. Here each score moves its whole row.",
        lambda g, y, a: [y * (g - np.sum(g * y))]: (
            "the sum runs over everything, and not along the last axis."
        ),
    }
    compare_rule(rule, arrays.true_softmax, cases, slips)


def check_causal_attention(causal_attention: Function, rng: Generator) -> None:
    def attending(seen: Function, scaled: bool = True) -> Function:
        def attend(Q: Array, K: Array, V: Array) -> Array:
            result = np.zeros(V.shape)
            for word, i in np.ndindex(Q.shape[:2]):
                scores = K[word, seen(i)] @ Q[word, i] / (math.sqrt(Q.shape[2]) if scaled else 1)
                result[word, i] = true_softmax(scores) @ V[word, seen(i)]
            return result

        return attend

    def so_far(i: int) -> slice:
        return slice(i + 1)

    def unmasked_weights(Q: Array, K: Array) -> Array:
        return true_softmax(Q @ K.mT / math.sqrt(Q.shape[2]))

    after = (
        "the mask comes after the softmax, so the weights no longer add up to 1. Mask the scores before it."
    )
    slips: dict[Function, str] = {
        lambda Q, K, V: np.tril(unmasked_weights(Q, K)) @ V: after,
        lambda Q, K, V: (unmasked_weights(Q, K) + np.triu(np.full(Q.shape[1], -1e9), 1)) @ V: after,
        lambda Q, K, V: attending(so_far)(Q, K, np.tile(np.eye(Q.shape[1]), (len(Q), 1, 1))) * V: (
            "* in place of matmul, for the weights times V. * multiplies element by element."
        ),
        attending(lambda i: slice(None)): "there is no mask, so each position sees the later ones too.",
        attending(lambda i: slice(i, None)): "the mask hides the earlier positions, and not the later ones.",
        attending(lambda i: slice(i or None)): "the mask hides each position from itself. Hide only j > i.",
        attending(so_far, scaled=False): "the scores are not divided by sqrt(d), with d the last size of Q.",
    }
    inputs = [
        {"Q": numbers(rng, m, n, d) / 2, "K": numbers(rng, m, n, d) / 2, "V": numbers(rng, m, n, size)}
        for m, n, d, size in [(1, 1, 1, 1), (1, 2, 1, 1), (1, 2, 2, 1), (2, 3, 4, 2)]
    ]
    Node = piece(causal_attention, "e03_node", "Node")
    compare_on_nodes(causal_attention, Node, inputs, attending(so_far), slips)
