"""Checks of what is built from nodes: layers, penalties, dropout, convolution and attention."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from tinygrad_edu.exercises.checks.arrays import true_softmax
from tinygrad_edu.exercises.checks.case import Case, Unwritten, Wrong
from tinygrad_edu.exercises.checks.compare import Function, Slips, close, compare, numbers
from tinygrad_edu.exercises.checks.describe import Words, brief
from tinygrad_edu.exercises.checks.graphs import require_node
from tinygrad_edu.exercises.checks.nudging import piece, replay
from tinygrad_edu.exercises.checks.op_rules import true_relu
from tinygrad_edu.support.arrays import Array


def compare_on_nodes(
    build: Function, Node: Any, inputs: Sequence[Mapping[str, Array]], expected: Function, slips: Slips
) -> None:
    """`build` is given a node for each array. Its value must be right, and its graph must lead to them."""

    def value(*values: Array) -> Any:
        return getattr(got := build(*map(Node, values)), "value", got)

    cases = [Case(dict(arrays)) for arrays in inputs]
    compare(value, cases, expected, slips)
    case = cases[-1]
    nodes = {name: Node(array) for name, array in case.arguments.items()}
    require_node(case, result := case.run(lambda *_: build(*nodes.values())), Node)
    for name, node in nodes.items():
        if not close(case.arguments[name], node.value):
            raise case.wrong(f"changed the value of {name}", cause="a line that writes into .value.")
        moved = case.arguments | {name: node.value * 1.5 + 0.5}
        if not close(expected(*moved.values()), replay(result, {id(node): moved[name]})):
            cause = f"a calculation with .value. The graph knows nothing of it, so {name} would not learn."
            raise case.wrong(f"gave the right value, but cut {name} off from the graph", cause=cause)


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
        lambda X, W, b: true_relu(
            X @ W + b
        ): "a relu inside the layer. The Network applies it, between layers.",
    }
    compare_on_nodes(call, Node, inputs, lambda X, W, b: np.einsum("mn,nk->mk", X, W) + b, slips)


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


def _parameters(rng: Generator, sizes: list[int]) -> dict[str, Array]:
    found: dict[str, Array] = {}
    for k in range(1, len(sizes)):
        found |= {f"W{k}": numbers(rng, sizes[k - 1], sizes[k]), f"b{k}": numbers(rng, sizes[k])}
    return found


def _network(Network: Any, parameters: Sequence[Any], rng: Generator) -> Any:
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
        {"X": numbers(rng, 1, sizes[0]) * [[5], [-5]], **_parameters(rng, sizes)}
        for sizes in ([1, 1], [1, 1, 1], [2, 3, 2], [2, 4, 3, 2])
    ]
    slips = {
        scores(
            true_relu, true_relu
        ): "a relu after the last layer too. The scores must be able to go below 0.",
        scores(np.asarray, np.asarray): "no relu between the layers.",
    }
    Node, expected = piece(Network, "e03_node", "Node"), scores(true_relu, np.asarray)
    compare_on_nodes(lambda X, *rest: _network(Network, rest, rng)(X), Node, inputs, expected, slips)


def check_l2_penalty(l2_penalty: Function, rng: Generator) -> None:
    Node, Network = piece(l2_penalty, "e03_node", "Node"), piece(l2_penalty, "e13_layer", "Network")
    strength = float(rng.integers(2, 10) / 10)

    def squares(*arrays: Array) -> float:
        return strength * sum(float(number) ** 2 for array in arrays for number in array.flat)

    slips: dict[Function, str] = {
        squares: "the bias is penalized too. Use only each layer's W, not network.parameters.",
        lambda *p: squares(*p[::2]) / 2: "a factor of 1/2. Some books have one, but this penalty does not.",
        lambda *p: squares(p[-2]): "only the last layer counts. Add each layer's share to those before.",
        lambda *p: squares(*p[::2]) / strength: "the strength is left out.",
    }
    inputs = [_parameters(rng, sizes) for sizes in ([1, 1], [2, 1], [2, 3, 2])]
    try:
        compare_on_nodes(
            lambda *p: l2_penalty(_network(Network, p, rng), strength),
            Node,
            inputs,
            lambda *p: squares(*p[::2]),
            slips,
        )
    except Wrong as wrong:
        wrong.what += f", with a strength of {strength}" * (not isinstance(wrong, Unwritten))
        raise


def check_dropout(dropout: Function, rng: Generator) -> None:
    Node = piece(dropout, "e03_node", "Node")
    rate = float(rng.integers(2, 5) / 10)
    for training, chance in [(True, rate), (True, rate + 0.4), (True, 0.0), (False, rate)]:
        A = Node(start := numbers(rng, 100, 200))
        case = Case({"A": Words("a node of shape (100, 200)"), "rate": chance, "training": training})
        results = [case.run(lambda _, *rest, A=A: dropout(A, *rest, rng)) for _ in range(2)]
        require_node(case, results[0], Node)
        if results[0].value.shape != start.shape or not close(start, A.value):
            raise case.wrong("must return a node of the shape of A, and leave the value of A as it was")
        factors = results[0].value / start
        if not training and not close(np.ones(start.shape), factors):
            cause = "dropout in prediction. When training is False, return A as it is."
            raise case.wrong("changed the activations, although training is False", cause=cause)
        if training:
            _require_dropped(case, factors, chance)
        if training and chance and close(results[0].value, results[1].value):
            raise case.wrong("drops the same elements every time", cause="rng is not used for the choice.")
        if not close((start + 1) * factors, replay(results[0], {id(A): start + 1})):
            cause = (
                "a calculation with A.value, of which the graph knows nothing. Multiply the node A itself."
            )
            raise case.wrong("cut A off from the graph", cause=cause)


def _require_dropped(case: Case, factors: Array, rate: float) -> None:
    dropped = factors == 0
    if rate and (dropped.all(0).any() or dropped.all(1).any()):
        raise case.wrong("drops whole rows or columns", cause="too few random numbers. Draw one per element.")
    if abs(dropped.mean() - rate) > 0.025:  # seven standard errors
        swapped = abs(1 - dropped.mean() - rate) < 0.025
        cause = "the rate is used as the chance of being KEPT. It is the chance of being dropped." * bool(
            swapped
        )
        raise case.wrong(
            f"dropped {dropped.mean():.0%} of the elements, and not about {rate:.0%}", cause=cause
        )
    if not np.allclose(factors[~dropped], 1 / (1 - rate)):
        measured = (
            f"Expected them to be multiplied by {brief(1 / (1 - rate))}, not {brief(factors[~dropped][0])}."
        )
        raise case.wrong(
            "scaled the elements that it kept wrongly", measured, cause="no division by 1 - rate."
        )


def check_convolve(convolve: Function, rng: Generator) -> None:
    def slide(images: Array, filters: Array) -> Array:
        size, (m, height, width) = len(filters), images.shape
        result = np.zeros((m, height - size + 1, width - size + 1, filters.shape[2]))
        for example, i, j, k in np.ndindex(result.shape):
            result[example, i, j, k] = np.sum(images[example, i : i + size, j : j + size] * filters[:, :, k])
        return result

    shapes = [((1, 2, 2), (2, 2, 1)), ((1, 2, 3), (2, 2, 2)), ((2, 4, 5), (3, 3, 2))]
    inputs = [{"images": numbers(rng, *a), "filters": numbers(rng, *b)} for a, b in shapes]
    compare_on_nodes(convolve, piece(convolve, "e03_node", "Node"), inputs, slide, {})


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
        attending(lambda i: slice(None)): "there is no mask, so each position sees the later ones too.",
        attending(lambda i: slice(i, None)): "the mask hides the earlier positions, and not the later ones.",
        attending(so_far, scaled=False): "the scores are not divided by sqrt(d), with d the last size of Q.",
    }
    inputs = [
        {"Q": numbers(rng, m, n, d) / 2, "K": numbers(rng, m, n, d) / 2, "V": numbers(rng, m, n, size)}
        for m, n, d, size in [(1, 1, 1, 1), (1, 2, 1, 1), (1, 2, 2, 1), (2, 3, 4, 2)]
    ]
    Node = piece(causal_attention, "e03_node", "Node")
    compare_on_nodes(causal_attention, Node, inputs, attending(so_far), slips)
