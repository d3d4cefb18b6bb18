"""The text of a formula or a rule, as it holds for one particular use of an op.

The text beside an op is for its plainest case: matrices for `@`, all axes for `sum`. The other cases are
here. Pictures and written programs both take their texts from this file, and the tests run every one.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tinygrad_edu.autograd.op import Op, Options
from tinygrad_edu.autograd.ops import (
    arithmetic,
    convolution,
    indexing,
    linalg,
    shapes,
    square_matrices,
    traits,
)
from tinygrad_edu.autograd.ops.cross_entropy import sigmoid_cross_entropy
from tinygrad_edu.autograd.ops.variadic import VariadicOp
from tinygrad_edu.support.arrays import Shape


class Text(NamedTuple):
    """A Python expression, and what its variables stand for. A rule also has the variables `g` and `y`."""

    expression: str
    variables: dict[str, Any]


def formula(op: Op, inputs: Sequence[Any], options: Options) -> Text:
    """Each input is a number, or anything that has a shape."""
    text = op.formula
    if op is linalg.einsum:
        return _einsum(options["subscripts"], inputs)
    if op is shapes.transpose and options["axes"] == (1, 0):
        text = "x.T"
    elif op is convolution.conv and not _shape(inputs[2]):
        text = text.removesuffix(" + b")
    elif traits.is_built_in(op):
        for name, default in op.defaults.items():
            text = text.replace(f", {name}={name}", "") if options[name] == default else text
    return Text(text, _variables(op, inputs, options))


def rule(
    op: Op,
    position: int,
    inputs: Sequence[Any],
    options: Options,
    shape: Shape,
    may_be_zero: Callable[[Any], bool] = lambda x: not np.isscalar(x) or x == 0,
) -> Text | None:
    """The rule for the input at this position, where the result has this shape; None if it has no text."""
    text = op.rule_texts.get(0 if isinstance(op, VariadicOp) else position)
    if text is None:
        return None
    if op is linalg.einsum:
        return _einsum_rule(position, inputs, options["subscripts"])
    if op is indexing.scatter_add:
        return Text(text, {"index": options["indices"][position]})
    if op in (shapes.concatenate, shapes.stack):
        axis = options["axis"] % len(shape)
        return Text(text, {"index": shapes.place_of_part(position, axis, options.get("ends", ()))})

    if op in traits.REDUCTIONS:
        text = _over_some_axes(text, options)
    elif op in traits.LOSSES and options["reduction"] != "mean":
        text = text.partition(" / ")[0]
        if options["reduction"] == "none" and op is not sigmoid_cross_entropy:
            text = "expand_dims(g, -1)" + text.removeprefix("g")
    elif op is arithmetic.power and may_be_zero(inputs[0]) and (position or may_be_zero(inputs[1])):
        # a ** 0 and 0 ** b are flat, where the plain formulas would give 0 times infinity.
        text = ("g * b * a ** (b - (b != 0))", "g * y * log(a + (a == 0))")[position]
    elif op is shapes.transpose and options["axes"] == (1, 0):
        text = "g.T"
    elif op in BY_AXES:
        a, b = (min(len(_shape(x)), 3) for x in inputs)
        text = BY_AXES[op].get((a, b), (text, text))[position]
    return Text(text, _variables(op, inputs, options))


def _variables(op: Op, inputs: Sequence[Any], options: Options) -> dict[str, Any]:
    if isinstance(op, VariadicOp):
        return options | {op.input_names[0]: list(inputs)}
    return options | dict(zip(op.input_names, inputs, strict=False))


def _shape(x: Any) -> Shape:
    return getattr(x, "shape", ())


def _over_some_axes(text: str, options: Options) -> str:
    """The result has lost the reduced axes, and needs them back to broadcast against the input."""
    text = text.replace(" - ddof", "") if options.get("ddof") == 0 else text
    if options["axis"] is None:
        return text.replace(", axis=axis, keepdims=True", "")
    return text if options["keepdims"] else re.sub(r"\b[gy]\b(?!\.)", r"expand_dims(\g<0>, axis)", text)


def _einsum(subscripts: str, factors: Sequence[Any]) -> Text:
    variables = {f"x{i}": factor for i, factor in enumerate(factors)}
    return Text(f"einsum({subscripts!r}, {', '.join(variables)})", variables)


def _einsum_rule(i: int, factors: Sequence[Any], subscripts: str) -> Text:
    swapped, extras = linalg.einsum_for_gradient(subscripts, [_shape(x) for x in factors], i)
    variables = _einsum(subscripts, factors).variables
    others = ["g" if k == i else name for k, name in enumerate(variables)]
    others += [f"{'eye' if is_diagonal else 'ones'}(x{i}.shape[{axis}])" for axis, is_diagonal in extras]
    text = f"einsum({swapped!r}, {', '.join(others)})"
    return Text(f"unbroadcast({text}, x{i}.shape)" if 1 in _shape(factors[i]) else text, variables)


_STACKED_PRODUCT = "unbroadcast(g @ b.mT, a.shape)", "unbroadcast(a.mT @ g, b.shape)"
_STACKED_SOLVE = (
    "unbroadcast(-linalg.solve(a.mT, g) @ y.mT, a.shape)",
    "unbroadcast(linalg.solve(a.mT, g), b.shape)",
)

# The rules for a and for b, by how many axes each has. 3 stands for a stack of matrices.
BY_AXES = {
    linalg.matmul: {
        (1, 1): ("g * b", "g * a"),
        (1, 2): ("b @ g", "outer(a, g)"),
        (2, 1): ("outer(g, b)", "a.T @ g"),
        (3, 1): ("expand_dims(g, -1) * b", "rows(a).T @ ravel(g)"),
        (3, 2): ("g @ b.T", "rows(a).T @ rows(g)"),
        (1, 3): ("ravel(g) @ rows(b.mT)", "expand_dims(a, -1) * expand_dims(g, -2)"),
        (2, 3): _STACKED_PRODUCT,
        (3, 3): _STACKED_PRODUCT,
    },
    square_matrices.solve: {
        (2, 1): ("-outer(linalg.solve(a.T, g), y)", "linalg.solve(a.T, g)"),
        (3, 1): (
            "-linalg.solve(a.mT, expand_dims(g, -1)) * expand_dims(y, -2)",
            "unbroadcast(squeeze(linalg.solve(a.mT, expand_dims(g, -1)), -1), b.shape)",
        ),
        **dict.fromkeys([(2, 3), (3, 2), (3, 3)], _STACKED_SOLVE),
    },
}
