"""One program for every batch size, from traces at three of them.

Code may ask for `len(x)`, and gets a plain number. So a number that differs between the traces is taken
to follow the batch size, if a straight line through two of them meets the third. Anything else that differs
came from outside the trace and would be frozen wrongly, so we refuse it. Last, the program is compared
with an ordinary run on a batch of one and on a large one.
"""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tinygrad_edu.autograd.ops import shapes
from tinygrad_edu.compiler.numpy_calls import numpy_call
from tinygrad_edu.compiler.program import CompileError, Program, Size, Step, Value, parts
from tinygrad_edu.compiler.tracing import Tracing, trace
from tinygrad_edu.support import nested
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.random import seeded

OTHER_CAUSES = (
    "it may come from len() in a way that is not a simple multiple, or from a random generator of your own; "
    "a layer such as nn.GaussianNoise draws numbers that a program can follow"
)
MOST_VALUES = 2**17  # in a trial batch, unless the examples are so large that five hold more


def for_any_batch(function: Callable[..., Any], examples: Callable[[int], Sequence[Array]]) -> Tracing:
    """The program of `function(*examples(m))`, where `examples` gives other values for each `m`."""
    most = most_examples(examples)
    sizes = 2, 3, min(67, most)
    traces = [trace(function, *examples(m)) for m in sizes]
    doubts = list(dict.fromkeys(doubt for each in traces for doubt in each.doubts))
    try:
        program = _Merger([each.program.without_dead_steps() for each in traces], sizes).merged()
    except _DiffersError as error:
        cause = doubts[0] if doubts else OTHER_CAUSES
        raise CompileError(f"{error} changes from one batch to the next: {cause}") from None
    for m in 1, min(1031, most):
        if not agrees(program, function, examples(m)):
            doubts.append(
                f"on a batch of {m:,} it gives other numbers than its trace does, as happens with a "
                "min() or an if on len(x). Compute in the same way for every batch size"
            )
    return Tracing(program, doubts)


def most_examples(examples: Callable[[int], Sequence[Array]]) -> int:
    return int(max(MOST_VALUES // max(examples(1)[0].size, 1), 5))


def agrees(program: Program, function: Callable[..., Any], arrays: Sequence[Array]) -> bool:
    """Compare with an ordinary run, on inputs that were not traced."""
    results = []
    for run in function, program.run:
        try:
            with seeded(0), warnings.catch_warnings(action="ignore"):
                results.append(np.concatenate([np.ravel(y) for y in run(*(x.copy() for x in arrays))]))
        except Exception:
            return run is function  # then the model itself does not take these
    expected, found = results
    return found.shape == expected.shape and np.allclose(found, expected, 1e-6, 1e-8, equal_nan=True)


class _DiffersError(Exception):
    pass


class _Merger:
    def __init__(self, programs: Sequence[Program], sizes: Sequence[int]) -> None:
        self.programs, self.sizes = programs, sizes
        self.values: dict[tuple[Value, ...], Value] = {}
        self.program = Program([], [], [])
        self.step: Step | None = None  # the one being merged

    def merged(self) -> Program:
        programs, merged = self.programs, self.program
        if len({tuple(step.op for step in program.steps) for program in programs}) > 1:
            raise _DiffersError("its sequence of steps")
        merged.inputs = [self._new(values) for values in zip(*(p.inputs for p in programs), strict=True)]
        for steps in zip(*(program.steps for program in programs), strict=True):
            self.step = steps[0]
            inputs, options = self._arguments([(step.inputs, step.options) for step in steps])
            result = self._new(tuple(step.result for step in steps))
            merged.steps.append(replace(steps[0], inputs=inputs, options=options, result=result))
        self.step = None
        merged.outputs = self._arguments([program.outputs for program in programs])
        return merged

    def _new(self, values: tuple[Value, ...]) -> Value:
        if len({len(value.shape) for value in values}) > 1:
            raise self._differs()
        shape = tuple(self._fitted(sizes) for sizes in zip(*(value.shape for value in values), strict=True))
        self.values[values] = replace(values[0], shape=shape)
        return self.values[values]

    def _arguments(self, versions: Sequence[Any]) -> Any:
        if len({len(parts(version)) for version in versions}) > 1:
            raise self._differs()
        merged = map(self._argument, zip(*map(parts, versions), strict=True))
        return nested.mapped(lambda _: next(merged), versions[0], nested.is_record)

    def _argument(self, versions: tuple[Any, ...]) -> Any:
        if all(isinstance(version, Value) for version in versions):
            return self.values.get(versions) or self._constant(versions)
        if all(repr(version) == repr(versions[0]) or version == versions[0] for version in versions):
            return versions[0]
        if (size := self._fitted(versions)) is None:
            raise self._differs()
        return size

    def _constant(self, values: tuple[Value, ...]) -> Value:
        arrays: list[Array] = [p.constants.get(value) for p, value in zip(self.programs, values, strict=True)]
        if any(array is None for array in arrays):
            raise self._differs()
        value, dtype = self._new(values), arrays[0].dtype.name
        if all(np.array_equal(array, arrays[0], equal_nan=True) for array in arrays):
            self.program.constants[value] = arrays[0]
        elif None in value.shape:
            raise self._differs()
        elif all(array.size and (array == array.flat[0]).all() for array in arrays):  # np.zeros((len(x), n))
            fill = self._argument(tuple(array.flat[0].item() for array in arrays))
            self._add(numpy_call(np.full), (value.shape, fill), {"dtype": dtype}, value)
        elif all(np.array_equal(array.ravel(), range(array.size)) for array in arrays):  # np.arange(len(x))
            count = self._argument(tuple(array.size for array in arrays))
            self._add(numpy_call(np.arange), (count,), {}, flat := Value((count,), np.dtype(int)))
            self._add(shapes.astype, (flat,), {"dtype": dtype}, cast := Value((count,), value.dtype))
            self._add(shapes.reshape, (cast,), {"shape": value.shape}, value)
        else:
            raise self._differs()
        return value

    def _add(self, op: Any, inputs: tuple[Any, ...], options: dict[str, Any], result: Value) -> None:
        self.program.steps.append(Step(op, inputs, options, result, self.step and self.step.scope))

    def _fitted(self, numbers: Sequence[Any]) -> Any:
        """The number that they all are, or how they follow the batch size; or else None."""
        if not all(isinstance(n, int | float | np.integer | np.floating) for n in numbers):
            return None
        if len(set(numbers)) == 1:
            return numbers[0]
        is_whole = all(isinstance(n, int | np.integer) for n in numbers)
        for inverted in (False, True) if all(numbers) and not is_whole else (False,):
            first, second, third = (
                int(n) if is_whole else 1 / float(n) if inverted else float(n) for n in numbers
            )
            slope = second - first  # the first two sizes are one apart
            offset = first - slope * self.sizes[0]
            if not is_whole:  # rounding must not show as an offset of 1e-17
                slope, offset = (
                    float(f"{slope:.13g}"),
                    float(f"{offset:.13g}") * (abs(offset) > 1e-12 * abs(slope)),
                )
            if math.isclose(slope * self.sizes[2] + offset, third, rel_tol=1e-11):
                return Size(slope, offset, inverted)
        return None

    def _differs(self) -> Exception:
        return _DiffersError(f"an argument of {self.step.op.name}" if self.step else "its output")
