"""Checks of gradient descent, Adam and the training loop, against the same steps on plain numbers."""

import math
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.random import Generator

from tinygrad_edu.exercises.checks.case import Case
from tinygrad_edu.exercises.checks.compare import (
    RETURN_IN_LOOP,
    Function,
    Several,
    Slips,
    compare,
    is_numbers,
    numbers,
)
from tinygrad_edu.exercises.checks.describe import Words, show
from tinygrad_edu.exercises.checks.nodes import piece
from tinygrad_edu.support.arrays import Array

UNMOVED = "the parameters do not move. Store each new value in the .value of the node that you were given."


def _compare_steps(Optimizer: Any, cases: list[Case], path: Function, slips: Slips) -> None:
    """`path(start, gradients, learning_rate)` is where one plain number should end."""
    Node = piece(Optimizer, "e03_node", "Node")

    def stepped(values: list[Array], gradients: list[list[Array]], learning_rate: float) -> list[Array]:
        parameters = [Node(value) for value in values]
        optimizer = Optimizer(list(parameters), learning_rate)
        for step in gradients:
            for parameter, gradient in zip(parameters, step, strict=True):
                parameter.grad = gradient
            optimizer.step()
        return [parameter.value for parameter in parameters]

    def everywhere(path: Function) -> Function:
        def ends(values: list[Array], gradients: list[list[Array]], rate: float) -> Several:
            move = np.vectorize(lambda start, *steps: path(start, steps, rate))
            moved = [move(value, *(step[k] for step in gradients)) for k, value in enumerate(values)]
            return Several({f"parameter {k} after the steps": end for k, end in enumerate(moved)})

        return ends

    slips = {lambda start, *_: start: UNMOVED, **slips}
    compare(stepped, cases, everywhere(path), {everywhere(slip): words for slip, words in slips.items()})


def _steps(rng: Generator, shapes: list[tuple[int, ...]], count: int, note: str = "") -> Case:
    values, *gradients = ([numbers(rng, *shape) for shape in shapes] for _ in range(1 + count))
    rate = float(rng.integers(1, 6) / 10)
    return Case(
        {"parameters": values, "their gradients at each step": gradients, "learning_rate": rate}, note=note
    )


def _one_step(gradient: float, note: str) -> Case:
    given = {"parameters": [np.array(2.0)], "their gradients at each step": [[np.array(gradient)]]}
    return Case({**given, "learning_rate": 0.1}, note=note)


def check_GradientDescent(GradientDescent: Any, rng: Generator) -> None:
    slips: dict[Function, str] = {
        lambda w, gs, rate: w + rate * sum(gs): "the step goes uphill. Subtract, to go AGAINST the gradient.",
        lambda w, gs, rate: w - sum(gs): "the learning rate is left out.",
    }
    cases = [_steps(rng, [()], 1), _steps(rng, [(2,)], 2), _steps(rng, [(2, 2), (3,)], 2)]
    _compare_steps(GradientDescent, cases, lambda w, gs, rate: w - rate * sum(gs), slips)


def _adam(correct_m: bool = True, correct_v: bool = True, remember: bool = True) -> Function:
    def path(w: float, gradients: list[float], rate: float) -> float:
        for t in range(1, len(gradients) + 1):  # each running mean written out as a weighted sum
            ages = list(enumerate(gradients[t - 1 :: -1]))[: t if remember else 1]
            m = sum(0.1 * 0.9**age * g for age, g in ages) / (1 - 0.9**t * correct_m)
            v = sum(0.001 * 0.999**age * g * g for age, g in ages) / (1 - 0.999**t * correct_v)
            w -= rate * m / (math.sqrt(v) + 1e-8)
        return w

    return path


def check_Adam(Adam: Any, rng: Generator) -> None:
    several = (
        "This is the first input with more than one parameter. Each has its own m and v, and t goes up once "
        "for each step, not once for each parameter."
    )
    still = _one_step(0.0, "This gradient is 0, so v is too. EPSILON is there to avoid 0 / 0.")
    tiny = _one_step(
        0.0005, "This gradient is tiny, so EPSILON matters. Add it AFTER taking the square root."
    )
    cases = [_steps(rng, [()], 1), _steps(rng, [()], 2), _steps(rng, [(2,)], 4)]
    cases += [_steps(rng, [(2,), (2, 2)], 3, several), still, tiny]
    uncorrected = (
        "no bias correction{}. m and v start at 0, so divide each by 1 - BETA ** t, with its own BETA."
    )
    slips = {
        _adam(False, False): uncorrected.format(""),
        _adam(correct_m=False): uncorrected.format(" of m"),
        _adam(correct_v=False): uncorrected.format(" of v"),
        _adam(remember=False): "m and v are forgotten between steps. Store them in self.m[i] and self.v[i].",
    }
    _compare_steps(Adam, cases, _adam(), slips)


def check_train(train: Function, rng: Generator) -> None:
    Node, rate = piece(train, "e03_node", "Node"), 0.05

    def trained(_: str, __: str, start: float, stale: float, batches: list[tuple[Array, Array]]) -> Any:
        w = Node(start)
        w.grad = np.array(stale)

        def step() -> None:
            # Arithmetic turns an array of shape () into a plain number, which cannot be cleared in place.
            w.value, w.grad = np.array(w.value - rate * w.grad), np.array(w.grad)

        history = train(
            lambda X, y: (w * X - y) ** 2, SimpleNamespace(parameters=[w], step=step), iter(batches)
        )
        return None if history is None else (history, w.value)

    def by_calculus(cleared: bool = True, learning_rate: float = rate) -> Function:
        def descend(_: str, __: str, w: float, g: float, batches: list[tuple[Array, Array]]) -> Several:
            history = []
            for X, y in batches:
                history.append((w * X - y) ** 2)
                g = g * (not cleared) + 2 * (w * X - y) * X
                w -= learning_rate * g
            return Several({"the history": history, "w after training": w})

        return descend

    def case(count: int, stale: float = 0.0, note: str = "") -> Case:
        given = {
            "cost": Words("(w * X - y) ** 2"),
            "optimizer": Words(f"gradient descent, at a rate of {rate}"),
        }
        w, *data = map(np.array, numbers(rng, 1 + 2 * count))
        batches = list(zip(data[::2], data[1::2], strict=True))
        return Case(given | {"w": float(w), "w.grad beforehand": stale, "batches": batches}, note=note)

    stale = (
        "Here w has an old gradient from the start. Clear the gradients BEFORE backward, not after the step."
    )
    slips = {
        by_calculus(cleared=False): (
            "the gradient is not cleared, so each batch's is added to all those before."
        ),
        lambda *given: by_calculus()(*given[:-1], given[-1][:1]): RETURN_IN_LOOP,
        by_calculus(learning_rate=0): (
            "w never moves. Either backward or optimizer.step() is not called, or the gradients are cleared "
            "between the two."
        ),
    }
    compare(trained, [case(1), case(2), case(4), case(1, 1.0, stale)], by_calculus(), slips)


def check_learn_digits(learn_digits: Function, rng: Generator) -> None:
    """Only that it runs, on a few examples. The milestone finds out how well it learns."""
    X, y = rng.random((20, 64)), np.arange(20) % 10
    case = Case({"X": Words("20 made-up pictures, shape (20, 64)"), "y": y})
    got = case.run(lambda _, y: learn_digits(X, y, rng))
    if not (isinstance(got, list | tuple) and len(got) == 2 and callable(got[0]) and is_numbers(got[1])):
        raise case.wrong("must return the network, and the history that train gave", show("got", got))
    scores = case.run(lambda *_: got[0](X))
    if np.shape(getattr(scores, "value", ())) != (20, 10) or np.ndim(got[1]) != 1:
        raise case.wrong("must return a network that gives a node of 10 scores for each picture, and a list")
