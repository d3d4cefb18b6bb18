"""Gradient checking: nudge each input, watch the output, and compare with backpropagation."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import between
from tinygrad_edu.autograd.op import Function, plain
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.autograd.transforms import as_tensor, differentiating, gradients
from tinygrad_edu.support.arrays import Array, Shape, is_array
from tinygrad_edu.support.devices import beside, on_host
from tinygrad_edu.support.errors import whole_number
from tinygrad_edu.support.random import seeded

NUDGE = 1e-6
TOLERANCE = 1e-5  # relative; rounding in the two outputs is allowed for on top of this
MOST_ELEMENTS = 2_000  # of a larger input, a sample of this many is checked


class GradientError(AssertionError):
    """Backpropagation and finite differences disagree."""


@dataclass
class GradientCheck:
    """What a successful `gradcheck` did."""

    order: int
    compared: int = 0
    on_a_corner: int = 0
    largest_difference: float = 0.0

    def __str__(self) -> str:
        skipped = f" Skipped {self.on_a_corner} on a corner." if self.on_a_corner else ""
        return (
            f"Gradients agree with finite differences to order {self.order}: {self.compared:,} "
            f"compared, largest difference {self.largest_difference:.1e}.{skipped}"
        )


def gradcheck(f: Function, *inputs: Any, order: int = 1) -> GradientCheck:
    """Check the derivatives that backpropagation gives, by nudging each input and watching the output.

    A wrong backward rule raises no error: the model just learns badly. So after you define a `tg.Op`, check
    it. This moves each element of each input a tiny step up and down, measures the slope from the two
    outputs, and compares that with backpropagation's answer. They must agree to about 1 part in 100,000.
    It is far too slow to train with, so keep the inputs small; of an input with more than 2,000 elements,
    a sample of 2,000 is checked. An element that sits on a corner, such as ReLU's at 0, has no derivative
    and is skipped. Lesson 3 shows it catching a mistake.

    Formula:
        measured slope = (f(x + h) − f(x − h)) / 2h

        h is 0.000001, and grows in proportion to x beyond ±100.

    Args:
        f: The function to check, which is called as `f(*inputs)`. It must compute its result, a tensor of
            any shape, from its own arguments.
        *inputs: The point to check at: numbers, arrays, tensors, layers or models. `f` gets float64 copies
            of them, so yours are not changed. Of a layer or model, the trainable weights are checked.
            Integer and boolean arrays, such as labels, are passed through unchecked.
        order: How far to go: 2 checks the second derivatives as well as the first, and so on. Default: `1`.

    Returns:
        A report, which prints as a sentence. Its `compared` is how many slopes agreed, `on_a_corner` how
        many were skipped, `largest_difference` the widest gap between the two answers, and `order` the
        order that you asked for.

    Raises:
        AssertionError: If a derivative is wrong. The message names the input, the element and both values.
        ValueError: If there is nothing to check, because the result depends on no float input, or because
            every element sits on a corner.

    Example:
        There are three numbers to nudge, for each of two orders.

        >>> tg.gradcheck(lambda a, b: np.sin(a) * b, [1.0, 2.0], 3.0, order=2).compared
        6

        This rule lacks the 2 of 2x.

        >>> @tg.Op.define()
        ... def square(x):
        ...     return x**2
        >>> @square.rule("x")
        ... def square_grad(g, y, x):
        ...     return g * x
        >>> try:
        ...     tg.gradcheck(square, 3.0)
        ... except AssertionError as error:
        ...     print(str(error).split(". ")[0])
        The derivative of order 1 is wrong for input 0: backpropagation gives 3, but nudging gives 6
    """
    report = GradientCheck(whole_number("order", order))
    copies = [_float64_copy(x) for x in inputs]

    def evaluate() -> Tensor:
        with seeded(0):  # so that dropout drops the same units every time
            return as_tensor(f(*copies))

    with differentiating():
        evaluate()  # lets a model build itself
        variables = dict(_variables(copies))
        if not variables or not between([x._node for x in variables.values()], evaluate()._node):
            raise ValueError(
                "There is nothing to check: the result does not depend on any float input. "
                "f must compute it from its own arguments, which are copies of the inputs."
            )
        function: Callable[[], Tensor] = evaluate
        for current in range(1, order + 1):
            _compare(function, variables, current, report)
            function = _derivative(function, list(variables.values()))
    if not report.compared:
        raise ValueError("Every element sits on a corner, where there is no derivative. Move them.")
    return report


def _float64_copy(x: Any) -> Any:
    if hasattr(x, "parameters"):
        return x.astype(np.float64)
    if is_array(x) and x.dtype.kind in "biu":
        return x
    return Tensor(plain(x), requires_grad=True, name=getattr(x, "name", None), dtype=np.float64)


def _variables(copies: list[Any]) -> Iterator[tuple[str, Tensor]]:
    for position, x in enumerate(copies):
        if isinstance(x, Tensor):
            yield f"input {position}" + (f" ({x.name})" if x.name else ""), x
        elif hasattr(x, "parameters"):
            weights = x.named_weights().items()
            yield from ((f"input {position} ({n})", w) for n, w in weights if w.requires_grad)


def _weights(shape: Shape) -> Array:
    """Fixed random weights, which turn many outputs into one without letting errors cancel."""
    return np.random.default_rng(0).uniform(0.5, 1.5, shape) if shape else np.ones(())


def _derivative(function: Callable[[], Tensor], variables: list[Tensor]) -> Callable[[], Tensor]:
    """The gradient as a function in its own right, so that the next order can be checked."""

    def derivative() -> Tensor:
        y = function()
        slopes = gradients(y, variables, beside(y.data, _weights(y.shape)), recorded=True)
        return as_tensor(np.concatenate([slope.reshape(-1) for slope in slopes]))

    return derivative


def _compare(
    function: Callable[[], Tensor], variables: dict[str, Tensor], order: int, report: GradientCheck
) -> None:
    y = function()
    weights, centre = _weights(y.shape), y.numpy()
    slopes = gradients(y, list(variables.values()), beside(y.data, weights), recorded=False)
    for (name, x), slope in zip(variables.items(), map(on_host, slopes), strict=True):
        for place in _places(x.shape):
            step = NUDGE * max(1.0, abs(float(x.data[place])) / 100)
            right = (_nudged(function, x, place, step) - centre) / step
            left = (centre - _nudged(function, x, place, -step)) / step
            measured = (left + right) / 2
            total = (measured * weights).sum()
            rounding = 1e-8 + 1e-15 * np.abs(centre).sum() / step
            allowed, difference = TOLERANCE * abs(total) + rounding, abs(slope[place] - total)
            if difference <= allowed:
                report.compared += 1
                report.largest_difference = max(report.largest_difference, float(difference))
            elif _is_corner(function, x, place, step, centre, np.abs(right - left).sum(), allowed):
                report.on_a_corner += 1
            else:
                raise GradientError(_mismatch(function(), x, name, place, measured, order))


def _places(shape: Shape) -> list[Shape]:
    size = int(np.prod(shape))
    chosen = np.sort(np.random.default_rng(0).permutation(size)[:MOST_ELEMENTS])
    return [tuple(map(int, np.unravel_index(i, shape))) for i in chosen]


def _nudged(function: Callable[[], Tensor], x: Tensor, place: Shape, step: float) -> Array:
    original = x.data[place].copy()
    x.data[place] += step
    value = function().numpy()
    x.data[place] = original
    return value


def _is_corner(
    function: Callable[[], Tensor], x: Tensor, place: Shape, step: float, centre: Array,
    bend: float, allowed: float,
) -> bool:  # fmt: skip
    """On a curve, the slopes to the left and right part ten times as far for ten times the step."""
    far = 10 * step
    wider = _nudged(function, x, place, far) + _nudged(function, x, place, -far) - 2 * centre
    return bool(bend > 10 * allowed and not np.isclose(np.abs(wider).sum() / far, 10 * bend, 0.01, 0))


def _mismatch(y: Tensor, x: Tensor, name: str, place: Shape, measured: Array, order: int) -> str:
    """Find one element of the output that disagrees, so that the two values are easy to check."""
    worst = (-1.0, (0,), 0.0)
    for output in itertools.islice(np.ndindex(y.shape), 10 * MOST_ELEMENTS):
        seed = np.zeros(y.shape)
        seed[output] = 1
        slope = float(gradients(y, [x], beside(y.data, seed), recorded=False)[0][place])
        worst = max(worst, (np.nan_to_num(abs(slope - measured[output]), nan=np.inf), output, slope))
    _, output, slope = worst
    where = name + (f", element {list(place)}" if place else "")
    where += f", output {list(output)}" if output and order == 1 else ""
    advice = "Check the backward rules of the ops that you defined."
    if order > 1:
        advice = "A rule must compute its result from g, y and the inputs alone, with nothing cached."
    return (
        f"The derivative of order {order} is wrong for {where}: backpropagation gives {slope:.6g}, "
        f"but nudging gives {measured[output]:.6g}. {advice}"
    )
