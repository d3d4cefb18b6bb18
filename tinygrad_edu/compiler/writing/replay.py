"""Writing a program as Python that runs quickly: a NumPy call to a line, each into an array made beforehand."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tinygrad_edu.autograd.ops import indexing, reductions, shapes
from tinygrad_edu.autograd.ops.linalg import matmul
from tinygrad_edu.compiler.kernels.shards import Sharded
from tinygrad_edu.compiler.memory_ops import Action, changed, laid_out, overwrite, take, views
from tinygrad_edu.compiler.numpy_calls import NumPyCall
from tinygrad_edu.compiler.passes.spreading import ufunc_of
from tinygrad_edu.compiler.program import Program, Step, Value
from tinygrad_edu.compiler.writing.identifiers import Identifiers, identifier, one_line
from tinygrad_edu.support.arrays import Array

INTRODUCTION = """\
# One training step, as `fit` replays it. A call such as add(a, b, c) writes a + b into the array c, which
# exists already, and a.dot(b, c) does the same for a @ b. Names that share an array are used at different times.
"""


class ReplayWriter:
    """The first input is the step's argument. `arrays` holds the others, which stay where they are."""

    def __init__(self, program: Program, arrays: Mapping[Value, Array], homes: Mapping[Value, Value]) -> None:
        self.program, self.arrays, self.homes = program, {**program.constants, **arrays}, homes
        self.given: dict[str, Any] = {}  # what the code needs, and cannot make for itself
        self._identifiers = Identifiers(["np", "step"])
        self._names: dict[Any, str] = {}
        self._numbers: list[str] = []
        self._views = views(program)
        self._kinds = {step.result: step.op.name.removeprefix("rng.") for step in program.steps}

    def compiled(self, heading: Callable[[Step], str]) -> tuple[str, Callable[[Array], None], list[Array]]:
        """The code, its function `step`, and the arrays in which that leaves the program's outputs."""
        body, hoisted, last_heading = [], [], ""
        sharers: dict[Value, list[Value]] = defaultdict(list)
        for step in self.program.steps:
            if step.result in self._views:
                hoisted.append(f"{self._name(step.result)} = {self._view(step)}")
            elif not isinstance(step.op, Action):
                sharers[self.homes.get(step.result, step.result)].append(step.result)
            if line := self._line(step):
                if (title := heading(step)) and title != last_heading:
                    body += ["", f"    # {one_line(last_heading := title)}"]
                body.append(f"    {line}")
        buffers = [self._buffer(home, values) for home, values in sharers.items()]
        outputs = [self._name(y) for y in self.program.outputs]
        lines = [
            *(INTRODUCTION, f"def step({self._name(self.program.inputs[0])}):", *body[1:], "", ""),
            *("# Given:", *(f"#   {name}: {_described(thing)}" for name, thing in self.given.items()), ""),
            *("# Made once:", *self._numbers, *buffers, *hoisted),
        ]
        source, namespace = "\n".join(lines) + "\n", self.given | {"np": np}
        exec(compile(source, "<replayed step>", "exec"), namespace)
        return source, namespace["step"], [namespace[name] for name in outputs]

    def _line(self, step: Step) -> str:
        op, inputs, options = step.op, step.inputs, step.options
        if op is overwrite and self.homes.get(inputs[1]) is not inputs[0]:
            return f"{self._name(inputs[0])}[...] = {self._name(inputs[1])}"
        if step.result in self._views:
            return ""
        if isinstance(op, Action):
            return self._call(step)
        out, x = self._name(step.result), inputs[0] if inputs else None
        if ufunc := ufunc_of(step):
            keyword = "out=" if ufunc in (np.maximum, np.minimum) else ""  # NumPy insists
            operands = ", ".join(self._operand(each, step) for each in inputs)
            return f"{self._give(ufunc, ufunc.__name__)}({operands}, {keyword}{out})"
        if op is matmul and all(len(a.shape) <= 2 and a.dtype == step.result.dtype for a in inputs):
            return f"{self._name(x)}.dot({self._name(inputs[1])}, {out})"
        if op is take and (
            x not in self.arrays or self.arrays[x].flags.c_contiguous
        ):  # or NumPy copies all of x
            return f'{self._name(x)}.take({self._name(inputs[1])}, {options["axis"]}, {out}, "clip")'
        if op is reductions.max and not options["keepdims"]:
            largest = self._give(np.maximum.reduce, "largest")
            return f"{largest}({self._name(x)}, {self._written(options['axis'])}, None, {out})"
        if op in (laid_out, shapes.astype):
            return f"{out}[...] = {self._name(x)}"
        return self._call(step, out) if isinstance(op, Sharded) else f"{out}[...] = {self._call(step)}"

    def _call(self, step: Step, *more: str) -> str:
        function = step.op.function if isinstance(step.op, NumPyCall) else step.op.forward
        arguments = [*map(self._written, step.inputs), *more]
        arguments += [f"{identifier(name)}={self._written(value)}" for name, value in step.options.items()]
        return f"{self._give(function, step.op.name)}({', '.join(arguments)})"

    def _view(self, step: Step) -> str:
        x = self._name(step.inputs[0])
        if step.op in (overwrite, changed):
            return x
        if step.op is shapes.transpose:
            return f"{x}.transpose({self._written(step.options['axes'])})".replace("transpose((1, 0))", "T")
        if step.op is indexing.gather:
            return f"{x}[{self._written(step.options['index'])}]"
        shape = step.result.shape
        return f"{x}.reshape({shape})" if step.op is shapes.reshape else f"np.broadcast_to({x}, {shape})"

    def _buffer(self, home: Value, values: list[Value]) -> str:
        array = self._name(home) if home in self.arrays else f'np.empty({home.shape}, "{home.dtype}")'
        return " = ".join([*map(self._name, values), array])

    def _operand(self, x: Any, step: Step) -> str:
        """NumPy would convert a Python number at every call. An array with no axes is ready for use."""
        if not isinstance(x, int | float | np.floating):
            return self._written(x)
        dtype = np.result_type(*(each.dtype if isinstance(each, Value) else each for each in step.inputs))
        if dtype.kind != "f":
            return self._written(x)
        if (key := (repr(x), dtype)) not in self._names:
            self._names[key] = name = self._identifiers.numbered("number")
            self._numbers.append(f'{name} = np.array({self._written(float(x))}, "{dtype}")')
        return self._names[key]

    def _written(self, x: Any) -> str:
        if isinstance(x, Value):
            return self._name(x)
        if type(x) in (tuple, list):
            items = ", ".join(map(self._written, x))
            return f"[{items}]" if type(x) is list else f"({items}{',' * (len(x) == 1)})"
        if type(x) is slice:
            return f"{self._give(slice, 'slice')}{self._written((x.start, x.stop, x.step))}"
        if type(x) is dict:
            return "{" + ", ".join(f"{key!r}: {self._written(value)}" for key, value in x.items()) + "}"
        if x is None or type(x) in (bool, int, str) or (type(x) is float and math.isfinite(x)):
            return repr(x)
        return self._give(x, getattr(x, "__name__", type(x).__name__.lower()))

    def _name(self, value: Value) -> str:
        if value not in self._names:
            if value.gradient_of:
                name = self._identifiers.claim(f"d_{self._name_only(value.gradient_of)}")
            else:
                name = self._name_only(value)
            self._names[value] = name
            if value in self.arrays:
                self.given[name] = self.arrays[value]
        return self._names[value]

    def _name_only(self, value: Value) -> str:
        if (key := ("name", value)) not in self._names:
            if value.name and value in self.program.inputs:
                self._names[key] = self._identifiers.claim(value.name)
            else:
                kind = "constant" if value in self.arrays else self._kinds.get(value, "value")
                self._names[key] = self._identifiers.numbered(identifier(value.name or kind))
        return self._names[key]

    def _give(self, thing: Any, name: str) -> str:
        """Names are only ever identifiers of our making, so no text of the user's can become code."""
        if (key := ("given", thing if callable(thing) and thing.__hash__ else id(thing))) not in self._names:
            self._names[key] = self._identifiers.claim(name)
            self.given[self._names[key]] = thing
        return self._names[key]


def _described(thing: Any) -> str:
    if isinstance(thing, np.ndarray):
        is_uniform = not thing.flags.writeable and thing.size and thing.min() == thing.max()
        return f"{thing.dtype} {thing.shape}" + (f", all {thing.flat[0]:.6g}" if is_uniform else "")
    if isinstance(thing, np.ufunc):
        return f"np.{thing.__name__}"
    where = [getattr(thing, part, None) for part in ("__module__", "__qualname__")]
    return one_line(".".join(filter(None, where)) if callable(thing) and where[1] else f"{thing!r:.90}")
