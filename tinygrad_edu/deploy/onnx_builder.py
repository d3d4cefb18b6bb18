"""Collecting the nodes and constants of an ONNX graph. Every value in it is known by a name."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tinygrad_edu.compiler import program
from tinygrad_edu.compiler.program import CompileError, Size, Value, parts
from tinygrad_edu.support import nested


class Builder:
    def __init__(self, onnx: Any) -> None:
        self.onnx, self.nodes, self.constants = onnx, list[Any](), list[Any]()

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator}{len(self.nodes)}"
        self.nodes.append(self.onnx.helper.make_node(operator, inputs, [name], **attributes))
        return name

    def floats(self, value: Any) -> str:
        return self._constant(np.asarray(value, np.float32))

    def integers(self, value: Any) -> str:
        return self._constant(np.asarray(value, np.int64))

    def _constant(self, array: Any) -> str:
        self.constants.append(self.onnx.numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)

    def shape(self, sizes: Sequence[Any]) -> str:
        """A shape, some of whose sizes may follow the batch's."""
        if None in sizes:
            raise CompileError("the size of a result follows the batch size, but not as a simple multiple")
        slopes, offsets = (
            [n.slope if isinstance(n, Size) else 0 for n in sizes],
            [n.offset if isinstance(n, Size) else n for n in sizes],
        )
        if not any(slopes):
            return self.integers(offsets)
        grown = self.add("Mul", self.add("Shape", "input", end=1), self.integers(slopes))
        return self.add("Add", grown, self.integers(offsets))

    def number(self, n: Any) -> str:
        if not isinstance(n, Size):
            return self.floats(n)
        m = self.as_floats(self.add("Gather", self.add("Shape", "input"), self.integers(0)))
        size = self.add("Add", self.add("Mul", m, self.floats(n.slope)), self.floats(n.offset))
        return self.add("Reciprocal", size) if n.inverted else size

    def as_floats(self, x: str, through: str | None = None) -> str:
        """Every value is held as floats, masks too. `through` may be `"BOOL"` or `"INT64"`, to round."""
        x = self.add("Cast", x, to=getattr(self.onnx.TensorProto, through)) if through else x
        return self.add("Cast", x, to=self.onnx.TensorProto.FLOAT)


class Step(NamedTuple):
    """One step of a program, while it is being translated."""

    builder: Builder
    step: program.Step
    constants: dict[Value, Any]

    def __call__(self, operator: str, *inputs: str | float, **attributes: Any) -> str:
        """Add an ONNX node. An input is a value's name, or a number."""
        names = (x if isinstance(x, str) else self.builder.floats(x) for x in inputs)
        return self.builder.add(operator, *names, **attributes)

    def integers(self, value: Any) -> str:
        return self.builder.integers(value)

    def option(self, name: str) -> Any:
        """A setting of the op, which ONNX needs to be fixed."""
        option = nested.mapped(
            lambda part: self.constants.get(part, part) if isinstance(part, Value) else part,
            self.step.options[name],
        )
        if any(isinstance(part, Value | Size) for part in parts(option)):
            raise CompileError(f"the {name} of {self.step.op.name} depends on the batch")
        return option

    @property
    def input_shape(self) -> tuple[Any, ...]:
        return tuple(self.step.inputs[0].shape)

    def output_shape(self) -> str:
        return self.builder.shape(self.step.result.shape)
