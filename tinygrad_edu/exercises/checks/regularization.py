"""Checks of the L2 penalty and of dropout."""

import numpy as np
from numpy.random import Generator

from tinygrad_edu.exercises.checks.case import Case, Unwritten, Wrong
from tinygrad_edu.exercises.checks.compare import Function, close, numbers
from tinygrad_edu.exercises.checks.describe import Words, brief
from tinygrad_edu.exercises.checks.layers import fresh_parameters, network_of
from tinygrad_edu.exercises.checks.nodes import compare_on_nodes, piece, replay, require_node
from tinygrad_edu.support.arrays import Array


def check_l2_penalty(l2_penalty: Function, rng: Generator) -> None:
    Node, Network = piece(l2_penalty, "e03_node", "Node"), piece(l2_penalty, "e13_layer", "Network")
    strength = float(rng.integers(2, 10) / 10)

    def squares(*arrays: Array) -> float:
        return strength * sum(float(number) ** 2 for array in arrays for number in array.flat)

    slips: dict[Function, str] = {
        squares: "the bias is penalized too. Use only each layer's W, not network.parameters.",
        lambda *p: squares(*p[::2]) / 2: "a factor of 1/2. Some books have one, but this penalty does not.",
        lambda *p: squares(*(W.sum() for W in p[::2])): "the sum is squared. Square first: total(W ** 2).",
        lambda *p: squares(p[-2]): "only the last layer counts. Add each layer's share to those before.",
        lambda *p: squares(*p[::2]) / strength: "the strength is left out.",
    }
    inputs = [fresh_parameters(rng, sizes) for sizes in ([1, 1], [2, 1], [2, 3, 2])]
    try:
        compare_on_nodes(
            lambda *p: l2_penalty(network_of(Network, p, rng), strength),
            Node,
            inputs,
            lambda *p: squares(*p[::2]),
            slips,
        )
    except Wrong as wrong:
        if not isinstance(wrong, Unwritten):
            wrong.what += f", with a strength of {strength}"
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
        what = f"dropped {dropped.mean():.0%} of the elements, and not about {rate:.0%}"
        swapped = "the rate is used as the chance of being KEPT. It is the chance of being dropped."
        raise case.wrong(what, cause=swapped if abs(1 - dropped.mean() - rate) < 0.025 else "")
    if not np.allclose(factors[~dropped], 1 / (1 - rate)):
        measured = (
            f"Expected them to be multiplied by {brief(1 / (1 - rate))}, not {brief(factors[~dropped][0])}."
        )
        raise case.wrong(
            "scaled the elements that it kept wrongly", measured, cause="no division by 1 - rate."
        )
