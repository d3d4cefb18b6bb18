"""Writing a program as quick Python: one NumPy call to a line, each into an array made beforehand."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tinygrad_edu.autograd.ops import indexing, reductions, shapes
from tinygrad_edu.autograd.ops.linalg import matmul
from tinygrad_edu.compiler.differentiation import name_of
from tinygrad_edu.compiler.kernels.shards import Sharded
from tinygrad_edu.compiler.memory_ops import IN_PLACE, Action, laid_out, overwrite, take, views
from tinygrad_edu.compiler.numpy_calls import NumPyCall
from tinygrad_edu.compiler.passes.spreading import ufunc_of
from tinygrad_edu.compiler.program import Program, Step, Value
from tinygrad_edu.compiler.replaying.names import Names
from tinygrad_edu.compiler.writing.identifiers import identifier, one_line
from tinygrad_edu.support.arrays import Array

INTRODUCTION = """\
# One training step, as `fit` replays it. Each line writes its result into an array that exists already:
#   add(a, b, c)                    means  c = a + b
#   a.dot(b, c)                     means  c = a @ b. With a vector of ones, that is a quick way to sum.
#   a.take(places, 0, c, "clip")    means  c = a[places]
# The loss's gradient with respect to x is called d_x, and x_T is x transposed. Below the function you will
# find what each name is. Several names can be one array, which is used for one thing after another.
"""


class ReplayWriter:
    """The first input is the step's argument. `arrays` holds the others, which stay where they are."""

    def __init__(
        self, program: Program, arrays: Mapping[Value, Array], buffer_of: Mapping[Value, Value]
    ) -> None:
        self.program, self.arrays, self.buffer_of = program, {**program.constants, **arrays}, buffer_of
        self.names = Names(program, self.arrays, buffer_of)
        self._views = views(program)

    def compiled(self, heading: Callable[[Step], str]) -> tuple[str, Callable[[Array], None], list[Array]]:
        """The code, its function `step`, and the arrays in which that leaves the program's outputs."""
        body, last_heading = [], ""
        for step in self.program.steps:
            if line := self._line(step):
                if (title := heading(step)) != last_heading:
                    body += ["", f"    # {one_line(last_heading := title)}"]
                body.append(f"    {line}")
        made_once = [*self._buffers(), *filter(None, map(self._view, self.program.steps))]
        outputs = [self.names.of(y) for y in self.program.outputs]
        lines = [
            *(INTRODUCTION, f"def step({self.names.of(self.program.inputs[0])}):", *body[1:], "", ""),
            *("# Given:", *(f"#   {line}" for line in self.names.descriptions()), ""),
            *("# Made once:", *self.names.numbers, *made_once),
        ]
        source = "\n".join(lines) + "\n"
        namespace: dict[str, Any] = {"np": np, **self.names.given}
        exec(compile(source, "<replayed step>", "exec"), namespace)
        function = namespace.pop("step")  # with no cycle between the two, the arrays go when it does
        return source, function, [namespace[name] for name in outputs]

    def _line(self, step: Step) -> str:
        op, inputs, options = step.op, step.inputs, step.options
        if op is overwrite and self.buffer_of.get(inputs[1]) is not inputs[0]:
            return f"{self.names.of(inputs[0])}[...] = {self.names.of(inputs[1])}"
        if step.result in self._views:
            return ""
        if isinstance(op, Action):
            return self._call(step)
        out, x = self.names.of(step.result), next(iter(inputs), step.result)
        if ufunc := ufunc_of(step):
            keyword = "out=" if ufunc in (np.maximum, np.minimum) else ""  # NumPy insists
            operands = ", ".join(
                self.names.operand(*each) for each in zip(inputs, _dtypes_for(ufunc, inputs), strict=False)
            )
            return f"{self.names.given_as(ufunc, ufunc.__name__)}({operands}, {keyword}{out})"
        if op is matmul and all(len(a.shape) <= 2 and a.dtype == step.result.dtype for a in inputs):
            return f"{self.names.of(x)}.dot({self.names.of(inputs[1])}, {out})"
        if op is take and (x not in self.arrays or self.arrays[x].flags.c_contiguous):  # or it copies all
            return f'{self.names.of(x)}.take({self.names.of(inputs[1])}, {options["axis"]}, {out}, "clip")'
        if op is reductions.max and not options["keepdims"]:
            largest = self.names.given_as(np.maximum, "maximum") + ".reduce"
            return f"{largest}({self.names.of(x)}, {self.names.written(options['axis'])}, None, {out})"
        if op is shapes.concatenate:
            join = self.names.given_as(np.concatenate, "concatenate")
            return f"{join}({self.names.written(inputs)}, {options['axis']}, {out})"
        if op in (laid_out, shapes.astype):
            return f"{out}[...] = {self.names.of(x)}"
        return self._call(step, out) if isinstance(op, Sharded) else f"{out}[...] = {self._call(step)}"

    def _call(self, step: Step, *more: str) -> str:
        function = step.op.function if isinstance(step.op, NumPyCall) else step.op.forward
        arguments = [*map(self.names.written, step.inputs), *more]
        arguments += [f"{identifier(key)}={self.names.written(value)}" for key, value in step.options.items()]
        return f"{self.names.given_as(function, name_of(step.op))}({', '.join(arguments)})"

    def _view(self, step: Step) -> str:
        if step.result not in self._views or step.op in IN_PLACE:
            return ""
        view, x, shape = self.names.of(step.result), self.names.of(step.inputs[0]), step.result.shape
        if step.op is shapes.transpose:
            axes = step.options["axes"]
            return (
                f"{view} = {x}.T" if axes == (1, 0) else f"{view} = {x}.transpose({self.names.written(axes)})"
            )
        if step.op is indexing.gather:
            return f"{view} = {x}[{self.names.written(step.options['index'])}]"
        if step.op is shapes.reshape:
            return f"{view} = {x}.reshape({shape})"
        return f"{view} = np.broadcast_to({x}, {shape})"

    def _buffers(self) -> list[str]:
        sharers: dict[Value, list[str]] = defaultdict(list)
        for step in self.program.steps:
            buffer = self.buffer_of.get(step.result, step.result)
            if not (step.result in self._views or isinstance(step.op, Action) or buffer in self.arrays):
                sharers[buffer].append(self.names.of(step.result))
        return [f'{" = ".join(names)} = np.empty({x.shape}, "{x.dtype}")' for x, names in sharers.items()]


def _dtypes_for(ufunc: Any, inputs: Sequence[Any]) -> Sequence[Any]:
    """What NumPy will convert each input to. A Python number gives way to the arrays beside it."""
    given = (
        x.dtype if isinstance(x, Value) else type(x) if type(x) in (int, float) else np.asarray(x).dtype
        for x in inputs
    )
    dtypes: Sequence[Any] = ufunc.resolve_dtypes((*given, None))
    return dtypes
