"""Collecting the nodes and constants of an ONNX graph. Every value in it is known by a name."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tinygrad_edu.compiler import program
from tinygrad_edu.compiler.program import CompileError, Size, Value, parts
from tinygrad_edu.support import nested


class Builder:
    def __init__(self, onnx: Any, ends: Sequence[str]) -> None:
        """`ends` are the names of the inputs and then of the outputs. The first one shows the batch size."""
        self.ends = ends
        self.onnx, self.nodes, self.constants = onnx, list[Any](), list[Any]()

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = self._unused(f"{operator}{len(self.nodes)}")
        self.nodes.append(self.onnx.helper.make_node(operator, inputs, [name], **attributes))
        return name

    def _unused(self, name: str) -> str:
        return self._unused(f"{name}_") if name in self.ends else name

    def floats(self, value: Any) -> str:
        return self._constant(np.asarray(value, np.float32))

    def integers(self, value: Any) -> str:
        return self._constant(np.asarray(value, np.int64))

    def _constant(self, array: Any) -> str:
        self.constants.append(
            self.onnx.numpy_helper.from_array(array, self._unused(f"constant{len(self.constants)}"))
        )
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
        grown = self.add("Mul", self.add("Shape", self.ends[0], end=1), self.integers(slopes))
        return self.add("Add", grown, self.integers(offsets))

    def number(self, n: Any) -> str:
        if not isinstance(n, Size):
            return self.floats(n)
        m = self.cast(self.add("Gather", self.add("Shape", self.ends[0]), self.integers(0)))
        size = self.add("Add", self.add("Mul", m, self.floats(n.slope)), self.floats(n.offset))
        return self.add("Reciprocal", size) if n.inverted else size

    def cast(self, x: str, *dtypes: Any) -> str:
        """To each dtype in turn; by default to float32, in which every value is held, masks too."""
        for dtype in dtypes or [np.float32]:
            x = self.add("Cast", x, to=self.onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))
        return x

    def rounded(self, x: str, dtype: np.dtype[Any]) -> str:
        """What is left of these floats once they are stored in this dtype. True + True is 1, for example."""
        if dtype.kind in "iu":  # by way of a wide integer, so that a narrow one wraps round as in NumPy
            return self.cast(x, np.int64, dtype, np.float32)
        return self.cast(x, dtype, np.float32) if dtype.itemsize < 4 else x


class Step(NamedTuple):
    """One step of a program, while it is being translated."""

    builder: Builder
    step: program.Step
    constants: dict[Value, Any]
    name_of: Callable[[Value], str]

    def __call__(self, operator: str, *inputs: str | float, **attributes: Any) -> str:
        """Add an ONNX node. An input is a value's name, or a number."""
        names = (x if isinstance(x, str) else self.builder.floats(x) for x in inputs)
        return self.builder.add(operator, *names, **attributes)

    def integers(self, value: Any) -> str:
        return self.builder.integers(value)

    def option(self, name: str, may_be_computed: bool = False) -> Any:
        """A setting of the op, which ONNX needs to be fixed. Only an array in an index may be computed."""
        option = nested.mapped(
            lambda part: self.constants.get(part, part) if isinstance(part, Value) else part,
            self.step.options[name],
        )
        fixed = [part for part in option if not isinstance(part, Value)] if may_be_computed else option
        if any(isinstance(part, Value | Size) for part in parts(fixed)):
            raise CompileError(f"the {name} of {self.step.op.name} depends on the batch")
        return option

    @property
    def input_shape(self) -> tuple[Any, ...]:
        return tuple(self.step.inputs[0].shape)

    def output_shape(self) -> str:
        return self.builder.shape(self.step.result.shape)
