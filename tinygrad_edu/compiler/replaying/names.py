"""What things are called in a replayed step. Every name is of our making, so no user's text becomes code."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from tinygrad_edu.autograd.ops import shapes
from tinygrad_edu.compiler.memory_ops import IN_PLACE, laid_out
from tinygrad_edu.compiler.program import Program, Value
from tinygrad_edu.compiler.writing.identifiers import Identifiers, identifier, one_line
from tinygrad_edu.support.arrays import Array

SUFFIXES = {shapes.transpose: "T", shapes.reshape: "reshaped", laid_out: "copy"}


class Names:
    def __init__(
        self, program: Program, arrays: Mapping[Value, Array], buffer_of: Mapping[Value, Value]
    ) -> None:
        self.given: dict[str, Any] = {}  # what the code needs, and cannot make for itself
        self.numbers: list[str] = []  # the lines that make the numbers it uses
        self._program, self._arrays = program, arrays
        self._producers = {step.result: step for step in program.steps}
        self._same = {value: buffer for value, buffer in buffer_of.items() if buffer in arrays}
        self._same |= {s.result: s.inputs[0] for s in program.steps if s.op in IN_PLACE}
        self._seen_through = {s.inputs[0]: s for s in program.steps if s.op is shapes.transpose}
        self._identifiers, self._names = Identifiers(["np", "step", "slice"]), dict[Any, str]()

    def of(self, value: Value) -> str:
        value = self._same.get(value, value)
        if value not in self._names:
            self._names[value] = self._new_name(value)
            if value in self._arrays:
                self.given[self._names[value]] = self._arrays[value]
        return self._names[value]

    def _new_name(self, value: Value) -> str:
        step, claim = self._producers.get(value), self._identifiers.claim
        if (x := value.gradient_of) in self._names and (step is None or x not in self._arrays):
            return claim(f"d_{self._names[x]}")
        if (view := self._seen_through.get(value)) and view.result.gradient_of in self._names:
            return claim(f"{self.of(view.result)}_T")
        if value in self._program.constants:
            return self._identifiers.numbered(_kind_of(self._arrays[value]))
        if step and step.op in SUFFIXES and not value.name:
            return claim(f"{self.of(step.inputs[0])}_{SUFFIXES[step.op]}")
        if step is None or (value.name and step.scope is None):  # outside the layers, a name comes once
            return claim(value.name or "value")
        return self._identifiers.numbered(identifier(value.name or step.op.name.removeprefix("rng.")))

    def given_as(self, thing: Any, name: str) -> str:
        """The name of a function, or of a setting that cannot be written out."""
        known = next((each for each, other in self.given.items() if other is thing), None)
        self.given[name := known or self._identifiers.claim(name)] = thing
        return name

    def operand(self, x: Any, dtype: Any) -> str:
        """NumPy would convert a Python number at every call. An array with no axes is ready for use."""
        if not isinstance(x, int | float | np.floating) or dtype.kind != "f":
            return self.written(x)
        if (key := (repr(x), dtype)) not in self._names:
            self._names[key] = self._identifiers.numbered("number")
            self.numbers.append(f'{self._names[key]} = np.array({self.written(float(x))}, "{dtype}")')
        return self._names[key]

    def written(self, x: Any) -> str:
        if isinstance(x, Value):
            return self.of(x)
        if type(x) in (tuple, list):
            items = ", ".join(map(self.written, x))
            return f"[{items}]" if type(x) is list else f"({items}{',' * (len(x) == 1)})"
        if type(x) is slice:
            return f"slice{self.written((x.start, x.stop, x.step))}"
        if type(x) is dict:
            return "{" + ", ".join(f"{key!r}: {self.written(value)}" for key, value in x.items()) + "}"
        if x is None or type(x) in (bool, int, str) or (type(x) is float and math.isfinite(x)):
            return repr(x)
        return self.given_as(x, getattr(x, "__name__", type(x).__name__.lower()))

    def descriptions(self) -> list[str]:
        """The arrays, then the other things, and last NumPy's own functions."""
        arrays, others, numpys = [], [], []
        constants = set(map(id, self._program.constants.values()))
        for name, thing in self.given.items():
            if isinstance(thing, np.ndarray):
                is_constant = id(thing) in constants and thing.size and thing.min() == thing.max()
                numbers = f", filled with {thing.flat[0]:.6g}" if is_constant else ""
                arrays.append(f"{name}: {thing.dtype} {thing.shape}{numbers}")
            elif getattr(np, name, None) is thing:
                numpys.append(name)
            elif hasattr(thing, "__code__"):
                others.append(f"{name}: see {thing.__module__}")
            else:
                others.append(f"{name}: {thing!r:.90}")
        return [one_line(line) for line in (*arrays, *others, f"from NumPy: {', '.join(numpys)}")]


def _kind_of(constant: Array) -> str:
    if (
        constant.ndim == 2
        and len(constant) == constant.shape[1] > 1
        and (constant == np.eye(len(constant))).all()
    ):
        return "identity"
    return "zeros" if not constant.any() else "ones" if (constant == 1).all() else "constant"
