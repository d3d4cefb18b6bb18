"""Checks of a dense layer, its initial weights, and a network of such layers."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from tinygrad_edu.exercises.checks.activations import true_relu
from tinygrad_edu.exercises.checks.case import Case
from tinygrad_edu.exercises.checks.compare import Function, numbers
from tinygrad_edu.exercises.checks.nodes import compare_on_nodes, piece, require_node
from tinygrad_edu.support.arrays import Array


def check_Dense(Dense: Any, rng: Generator) -> None:
    Node = piece(Dense, "e03_node", "Node")
    for n_in, n_out in [(2, 3), (400, 50), (30, 600)]:
        case = Case({"n_in": n_in, "n_out": n_out})
        layer = case.run(lambda n_in, n_out: Dense(n_in, n_out, rng))
        for name, shape in {"W": (n_in, n_out), "b": (n_out,)}.items():
            if not isinstance(node := getattr(layer, name, None), Node):
                raise case.wrong(
                    f"has no node called self.{name}", "Wrap the array in a Node, and keep that."
                )
            if node.value.shape != shape:
                shapes = f"Expected the shape {shape}, and got the shape {node.value.shape}."
                raise case.wrong(f"gave {name} the wrong shape", shapes)
        if layer.b.value.any():
            raise case.wrong("does not start its biases at 0")
        _require_he(case, layer.W.value)

    def call(X: Any, W: Any, b: Any) -> Any:
        layer = Dense(*W.value.shape, rng)
        layer.W, layer.b = W, b
        return layer(X)

    sizes = [(1, 1, 1), (2, 2, 2), (2, 3, 4)]
    inputs = [{"X": numbers(rng, m, n), "W": numbers(rng, n, k), "b": numbers(rng, k)} for m, n, k in sizes]
    slips: dict[Function, str] = {
        lambda X, W, b: X @ W: "the bias is left out.",
        lambda X, W, b: X * W + b: "* in place of matmul. * multiplies element by element.",
        lambda X, W, b: true_relu(X @ W + b): (
            "a relu inside the layer. The Network applies it, between layers."
        ),
    }
    compare_on_nodes(call, Node, inputs, lambda X, W, b: np.einsum("mn,nk->mk", X, W) + b, slips)
    _require_arrays_welcome(Dense(3, 2, rng), Node, rng)


def _require_arrays_welcome(model: Function, Node: Any, rng: Generator) -> None:
    case = Case({"X": numbers(rng, 2, 3)}, note="Here X is a plain array, as data is, and not a node.")
    require_node(case, case.run(model), Node)


def _require_he(case: Case, W: Array) -> None:
    n_in, n_out = W.shape
    if np.ptp(W) == 0:
        cause = "zeros, or one number everywhere. Units that start alike stay alike, so draw them at random."
        raise case.wrong("starts all its weights alike", cause=cause)
    if W.size < 10_000:  # with this many, the spread is measured to within 1 %
        return
    right, spread = math.sqrt(2 / n_in), float(W.std())
    fan = "the wrong fan. What counts is the fan-in, n_in, the number of products that each unit adds up."
    slips = {
        math.sqrt(2 / n_out): fan,
        math.sqrt(2 / (n_in + n_out)): fan,
        math.sqrt(1 / n_in): "the 2 is left out.",
        2 / n_in: "the square root is left out. rng.normal takes the standard deviation, not its square.",
    }
    if not math.isclose(spread, right, rel_tol=0.04):
        cause = next((words for slip, words in slips.items() if math.isclose(spread, slip, rel_tol=0.04)), "")
        measured = f"Expected a standard deviation of about {right:.3g}, and got {spread:.3g}."
        raise case.wrong("starts its weights at the wrong size", measured, cause=cause)
    if abs(W.mean()) > 0.1 * right:
        raise case.wrong("does not centre its weights on 0", f"Their mean is {W.mean():.3g}.")


def fresh_parameters(rng: Generator, sizes: list[int]) -> dict[str, Array]:
    found: dict[str, Array] = {}
    for k in range(1, len(sizes)):
        found |= {f"W{k}": numbers(rng, sizes[k - 1], sizes[k]), f"b{k}": numbers(rng, sizes[k])}
    return found


def network_of(Network: Any, parameters: Sequence[Any], rng: Generator) -> Any:
    """A network that has these nodes as W1, b1, W2, b2 and so on."""
    network = Network([len(parameters[0].value), *(len(b.value) for b in parameters[1::2])], rng)
    for k, layer in enumerate(network.layers):
        layer.W, layer.b = parameters[2 * k : 2 * k + 2]
    network.parameters = list(parameters)
    return network


def check_Network(Network: Any, rng: Generator) -> None:
    def scores(between: Function, last: Function) -> Function:
        def forward(X: Array, W: Array, b: Array, *rest: Array) -> Any:
            return forward(between(X @ W + b), *rest) if rest else last(X @ W + b)

        return forward

    # Each example comes with its opposite, so that every layer has some negative values.
    inputs = [
        {"X": numbers(rng, 1, sizes[0]) * [[5], [-5]], **fresh_parameters(rng, sizes)}
        for sizes in ([1, 1], [1, 1, 1], [2, 3, 2], [2, 4, 3, 2])
    ]
    slips = {
        scores(true_relu, true_relu): (
            "a relu after the last layer too. The scores must be able to go below 0."
        ),
        scores(np.asarray, np.asarray): "no relu between the layers.",
    }
    Node, expected = piece(Network, "e03_node", "Node"), scores(true_relu, np.asarray)
    compare_on_nodes(lambda X, *rest: network_of(Network, rest, rng)(X), Node, inputs, expected, slips)
    _require_arrays_welcome(Network([3, 2, 2], rng), Node, rng)
