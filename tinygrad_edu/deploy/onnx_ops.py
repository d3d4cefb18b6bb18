"""Each of our ops in ONNX's terms.

A translation takes the step and its inputs' names, and names its result.
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from tinygrad_edu.autograd.op import Op
from tinygrad_edu.autograd.ops import (
    activations,
    arithmetic,
    bell_curve,
    convolution,
    elementary,
    indexing,
    linalg,
    normalization,
    piecewise,
    pooling,
    reductions,
    shapes,
    staircases,
    trigonometry,
)
from tinygrad_edu.compiler.program import CompileError
from tinygrad_edu.deploy import onnx_formulas, onnx_indexing
from tinygrad_edu.deploy.onnx_builder import Step

Translation: TypeAlias = Callable[..., str]


def _same(operator: str) -> Translation:
    return lambda step, *inputs: str(step(operator, *inputs))


def _axes(step: Step) -> list[int]:
    axis, rank = step.option("axis"), len(step.input_shape)
    return list(range(rank) if axis is None else normalize_axis_tuple(axis, rank))


def _reduce(step: Step, operator: str, x: str, keep: bool | None = None) -> str:
    if not _axes(step):  # to ONNX, no axes means all of them
        return x
    keepdims = int(step.option("keepdims") if keep is None else keep)
    if operator == "ReduceSum":  # at this opset, it alone takes its axes as an input
        return step(operator, x, step.integers(_axes(step)), keepdims=keepdims)
    return step(operator, x, axes=_axes(step), keepdims=keepdims)


def _variance(step: Step, x: str) -> str:
    centred = step("Sub", x, _reduce(step, "ReduceMean", x, keep=True))
    count = _reduce(step, "ReduceSum", step("Expand", 1, step("Shape", x)))
    return step(
        "Div",
        _reduce(step, "ReduceSum", step("Mul", centred, centred)),
        step("Sub", count, step.option("ddof")),
    )


def _norm(step: Step, x: str) -> str:
    order = step.option("order")
    return step("Pow", _reduce(step, "ReduceSum", step("Pow", step("Abs", x), order)), 1 / order)


def _windowed(step: Step, operator: str, x: str, *others: str, **attributes: Any) -> str:
    """ONNX wants the channels before the spatial axes. ONNX Runtime removes the transposes that cancel."""
    window, rank = step.option("window"), len(step.input_shape)
    pads = [pair[side] for side in (0, 1) for pair in window.padding]
    x = step("Transpose", x, perm=[0, rank - 1, *range(1, rank - 1)])
    y = step(operator, x, *others, kernel_shape=window.size, strides=window.strides, pads=pads, **attributes)
    return step("Transpose", y, perm=[0, *range(2, rank), 1])


def _conv(step: Step, x: str, W: str, b: str) -> str:
    rank = len(step.input_shape)
    kernel = step("Transpose", W, perm=[rank - 1, rank - 2, *range(rank - 2)])
    return step("Add", _windowed(step, "Conv", x, kernel, dilations=step.option("window").dilation), b)


def _stack(step: Step, *parts: str) -> str:
    axis = step.option("axis") % len(step.step.result.shape)
    return step("Concat", *(step("Unsqueeze", part, step.integers([axis])) for part in parts), axis=axis)


def _tile(step: Step, x: str) -> str:
    rank, repeats = len(step.step.result.shape), step.option("repeats")
    if new_axes := rank - len(step.input_shape):
        x = step("Unsqueeze", x, step.integers(range(new_axes)))
    return step("Tile", x, step.integers((1,) * (rank - len(repeats)) + repeats))


def _pad(step: Step, x: str) -> str:
    if np.ndim(step.option("fill")):
        raise NotImplementedError("The op pad has an ONNX form only for a single constant value.")
    return step("Pad", x, step.integers(np.transpose(step.option("widths")).ravel()), step.option("fill"))


def _einsum(step: Step, *factors: str) -> str:
    subscripts = step.option("subscripts")
    letters = sorted(set(filter(str.isalpha, subscripts)))  # ONNX has only the lower case
    return step(
        "Einsum",
        *factors,
        equation=subscripts.translate({ord(c): ord("a") + i for i, c in enumerate(letters)}),
    )


def _comparison(operator: str) -> Translation:
    return lambda step, a, b: step.builder.cast(step(operator, a, b))


def _logic(translation: Translation) -> Translation:
    """Masks are held as 0 and 1, so logic is arithmetic."""

    def translate(step: Step, *masks: str) -> str:
        if step.step.result.dtype.kind != "b":
            raise CompileError(f"{step.step.op.name} has an ONNX form only for masks")
        return translation(step, *(step.builder.cast(mask, bool, np.float32) for mask in masks))

    return translate


def _position_of(operator: str) -> Translation:
    def translate(step: Step, x: str, *ignored: str) -> str:
        axis = step.step.inputs[1] if ignored else step.step.options.get("axis")
        if axis is None:
            x, axis = step("Reshape", x, step.integers([-1])), 0
        return step("Reshape", step.builder.cast(step(operator, x, axis=int(axis))), step.output_shape())

    return translate


def _filled(value: float) -> Translation:
    return lambda step, *ignored: str(step("Expand", value, step.output_shape()))


# What is computed with no derivative, as masks are.
NUMPY_CALLS: dict[Any, Translation] = {
    np.less: _comparison("Less"),
    np.less_equal: _comparison("LessOrEqual"),
    np.greater: _comparison("Greater"),
    np.greater_equal: _comparison("GreaterOrEqual"),
    np.equal: _comparison("Equal"),
    np.not_equal: lambda step, a, b: step("Sub", 1, _comparison("Equal")(step, a, b)),
    **dict.fromkeys([np.bitwise_and, np.logical_and], _logic(_same("Mul"))),
    **dict.fromkeys([np.bitwise_or, np.logical_or], _logic(_same("Max"))),
    **dict.fromkeys([np.invert, np.logical_not], _logic(lambda step, mask: step("Sub", 1, mask))),
    np.isnan: lambda step, x: step.builder.cast(step("IsNaN", x)),
    np.isinf: lambda step, x: step.builder.cast(step("IsInf", x)),
    np.isfinite: lambda step, x: _comparison("Less")(step, step("Abs", x), np.inf),
    np.argmax: _position_of("ArgMax"),
    np.argmin: _position_of("ArgMin"),
    np.zeros_like: _filled(0),
    np.ones_like: _filled(1),
    **dict.fromkeys(
        [np.full, np.full_like], lambda step, like, fill, *ignored: step("Expand", fill, step.output_shape())
    ),
}

TRANSLATIONS: dict[Op, Translation] = {
    arithmetic.add: _same("Add"),
    arithmetic.subtract: _same("Sub"),
    arithmetic.multiply: _same("Mul"),
    arithmetic.divide: _same("Div"),
    arithmetic.negative: _same("Neg"),
    arithmetic.power: _same("Pow"),
    elementary.square: lambda step, x: step("Mul", x, x),
    elementary.sqrt: _same("Sqrt"),
    elementary.exp: _same("Exp"),
    elementary.expm1: onnx_formulas.expm1,
    elementary.log: _same("Log"),
    elementary.log1p: onnx_formulas.log1p,
    elementary.log2: lambda step, x: step("Div", step("Log", x), math.log(2)),
    elementary.log10: lambda step, x: step("Div", step("Log", x), math.log(10)),
    elementary.reciprocal: _same("Reciprocal"),
    elementary.sinh: _same("Sinh"),
    elementary.cosh: _same("Cosh"),
    elementary.tanh: _same("Tanh"),
    elementary.logaddexp: onnx_formulas.logaddexp,
    trigonometry.sin: _same("Sin"),
    trigonometry.cos: _same("Cos"),
    trigonometry.tan: _same("Tan"),
    trigonometry.arcsin: _same("Asin"),
    trigonometry.arccos: _same("Acos"),
    trigonometry.arctan: _same("Atan"),
    trigonometry.hypot: lambda step, a, b: step("Sqrt", step("Add", step("Mul", a, a), step("Mul", b, b))),
    staircases.sign: _same("Sign"),
    staircases.floor: _same("Floor"),
    staircases.ceil: _same("Ceil"),
    staircases.remainder: onnx_formulas.remainder,
    piecewise.absolute: _same("Abs"),
    piecewise.maximum: _same("Max"),
    piecewise.minimum: _same("Min"),
    piecewise.clip: lambda step, x, low, high: step("Min", step("Max", x, low), high),
    piecewise.where: lambda step, mask, a, b: step("Where", step("Greater", step("Abs", mask), 0), a, b),
    activations.relu: _same("Relu"),
    activations.leaky_relu: lambda step, x: step("LeakyRelu", x, alpha=step.option("slope")),
    activations.elu: lambda step, x: step(
        "Add", step("Max", x, 0), onnx_formulas.expm1(step, step("Min", x, 0))
    ),
    activations.gelu: lambda step, x: step("Mul", x, onnx_formulas.normal_cdf(step, x)),
    bell_curve.normal_cdf: onnx_formulas.normal_cdf,
    activations.sigmoid: onnx_formulas.sigmoid,
    activations.softplus: onnx_formulas.softplus,
    activations.softmax: lambda step, x: step("Softmax", x, axis=step.option("axis")),
    activations.log_softmax: lambda step, x: step("LogSoftmax", x, axis=step.option("axis")),
    reductions.sum: lambda step, x: _reduce(step, "ReduceSum", x),
    reductions.mean: lambda step, x: _reduce(step, "ReduceMean", x),
    reductions.max: lambda step, x: _reduce(step, "ReduceMax", x),
    reductions.min: lambda step, x: _reduce(step, "ReduceMin", x),
    reductions.prod: lambda step, x: _reduce(step, "ReduceProd", x),
    reductions.logsumexp: lambda step, x: _reduce(step, "ReduceLogSumExp", x),
    reductions.var: _variance,
    reductions.std: lambda step, x: step("Sqrt", _variance(step, x)),
    reductions.norm: _norm,
    reductions.cumsum: lambda step, x: step("CumSum", x, step.integers(step.option("axis"))),
    linalg.matmul: _same("MatMul"),
    linalg.einsum: _einsum,
    shapes.astype: lambda step, x: x,  # every result is rounded to its dtype
    shapes.broadcast_to: lambda step, x: step("Expand", x, step.output_shape()),
    shapes.reshape: lambda step, x: step(
        "Reshape", x, step.builder.shape(step.step.options["shape"]), allowzero=1
    ),
    shapes.transpose: lambda step, x: step(
        "Transpose", x, perm=[a % len(step.input_shape) for a in step.option("axes")]
    ),
    shapes.flip: lambda step, x: onnx_indexing.sliced(
        step, x, dict.fromkeys(_axes(step), slice(None, None, -1))
    ),
    shapes.pad: _pad,
    shapes.tile: _tile,
    shapes.concatenate: lambda step, *parts: step("Concat", *parts, axis=step.option("axis")),
    shapes.stack: _stack,
    indexing.gather: onnx_indexing.gather,
    indexing.embed: onnx_indexing.embed,
    convolution.conv: _conv,
    pooling.max_pool: lambda step, x: _windowed(step, "MaxPool", x),
    pooling.avg_pool: lambda step, x: _windowed(step, "AveragePool", x),
    normalization.normalize: lambda step, x, mean, std: step("Div", step("Sub", x, mean), std),
    normalization.scale_and_shift: lambda step, x, scale, shift: step("Add", step("Mul", x, scale), shift),
}
