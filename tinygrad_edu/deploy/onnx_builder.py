"""Collecting the nodes and constants of an ONNX graph. Every value in it is known by a name."""

from typing import Any, NamedTuple

import numpy as np

from tinygrad_edu.autograd.graph import Node
from tinygrad_edu.support.arrays import Shape

BATCHES = (2, 3)  # the sizes of the two traced batches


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

    def shape(self, first: Shape, second: Shape) -> str:
        """The shape for any batch size, from what it was for the two traced ones."""
        if first == second:
            return self.integers(first)
        growth = np.subtract(second, first) // (BATCHES[1] - BATCHES[0])
        grown = self.add("Mul", self.add("Shape", "input", end=1), self.integers(growth))
        return self.add("Add", grown, self.integers(first - growth * BATCHES[0]))


class Step(NamedTuple):
    """One of our nodes being translated, and the same node in the other trace."""

    builder: Builder
    node: Node
    twin: Node

    def __call__(self, operator: str, *inputs: str | float, **attributes: Any) -> str:
        """Add an ONNX node. An input is a value's name, or a number."""
        names = (x if isinstance(x, str) else self.builder.floats(x) for x in inputs)
        return self.builder.add(operator, *names, **attributes)

    def integers(self, value: Any) -> str:
        return self.builder.integers(value)

    def option(self, name: str) -> Any:
        option, other = self.node.options[name], self.twin.options[name]
        with np.printoptions(threshold=2**62):
            if repr(option) != repr(other):
                raise ValueError(
                    f"The model cannot be exported: the {name} of {self.node.op.name} depends on the batch."
                )
        return option

    @property
    def input_shape(self) -> Shape:
        return tuple(self.node.inputs[0].shape)

    def reshaped(self, x: str) -> str:
        """`x` in the shape of this node's result."""
        return self("Reshape", x, self.output_shape())

    def output_shape(self) -> str:
        return self.builder.shape(self.node.shape, self.twin.shape)
