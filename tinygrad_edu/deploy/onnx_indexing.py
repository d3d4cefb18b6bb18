"""Slicing and indexing in ONNX's terms."""

from typing import Any

import numpy as np

from tinygrad_edu.compiler.program import CompileError, Value
from tinygrad_edu.deploy.onnx_builder import Step
from tinygrad_edu.support.arrays import EXACT_IN_FLOAT32

FAR = 2**62  # beyond either end of any axis


def sliced(step: Step, x: str, slices: dict[int, slice]) -> str:
    if not slices:
        return x
    bounds = [_bounds(part, step.input_shape[axis]) for axis, part in slices.items()]
    starts, stops, strides = zip(*bounds, strict=True)
    return step("Slice", x, *map(step.integers, (starts, stops, list(slices), strides)))


def _bounds(part: slice, size: Any) -> tuple[int, int, int]:
    stride = part.step or 1
    if stride > 0:
        return part.start or 0, FAR if part.stop is None else part.stop, stride
    # Going backwards from before the first element gives nothing in Python, but that element in ONNX.
    if part.start is not None and part.start < -1:
        if not isinstance(size, int):
            raise CompileError(f"the slice [{part.start}::{stride}] runs backwards over the batch")
        if part.start < -size:
            return 0, 0, 1
    return FAR if part.start is None else part.start, -FAR if part.stop is None else part.stop, stride


def gather(step: Step, x: str) -> str:
    index = step.option("index", may_be_computed=True)
    parts = [part for part in index if part is not None]
    if dots := [i for i, part in enumerate(parts) if part is Ellipsis]:
        parts[dots[0] : dots[0] + 1] = [slice(None)] * (len(step.input_shape) - len(parts) + 1)
    picks = {
        axis: part if isinstance(part, Value) else np.asarray(part)
        for axis, part in enumerate(parts)
        if not isinstance(part, slice)
    }
    if any(pick.shape for pick in picks.values()) and len(picks) > 1:
        raise NotImplementedError(
            "The op gather has an ONNX form for only one array in an index. Index in steps."
        )
    x = sliced(step, x, {axis: part for axis, part in enumerate(parts) if isinstance(part, slice)})
    for axis, pick in reversed(picks.items()):
        x = step("Gather", x, _positions(step, pick), axis=axis)
    adds_axes = any(part is None for part in index)
    return step("Reshape", x, step.output_shape(), allowzero=1) if adds_axes else x


def embed(step: Step, table: str, ids: str) -> str:
    if step.input_shape[0] > EXACT_IN_FLOAT32:
        raise CompileError(f"it computes in float32, which cannot number over {EXACT_IN_FLOAT32:,} rows")
    return step("Gather", table, step.builder.cast(ids, np.int64), axis=0)


def _positions(step: Step, pick: Any) -> str:
    if pick.dtype != bool:
        return (
            step.builder.cast(step.name_of(pick), np.int64)
            if isinstance(pick, Value)
            else step.integers(pick)
        )
    if isinstance(pick, Value) or pick.ndim != 1:
        raise NotImplementedError(
            "The op gather has an ONNX form for a mask only if it is fixed, and has one axis. Use np.where."
        )
    return step.integers(np.flatnonzero(pick))
