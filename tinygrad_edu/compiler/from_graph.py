"""Making a program out of a graph that tensors have recorded."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tinygrad_edu.autograd.graph import Node
from tinygrad_edu.autograd.memory import Freed
from tinygrad_edu.compiler.program import Program, Step, Value
from tinygrad_edu.support import nested
from tinygrad_edu.support.arrays import Array, is_array


class Converted(NamedTuple):
    program: Program
    values: dict[Node, Value]
    settings: dict[Value, Array]  # the inputs that were among an op's options, such as an index


def from_graph(steps: Sequence[Node], result: Node) -> Converted:
    """Whatever these steps use, and do not compute, becomes an input.

    That includes masks and indices. A graph does not know where they came from, so they cannot be constants.
    """
    used = {parent for node in steps for parent in node.parents if parent} | {result}
    sources = sorted(used - set(steps), key=lambda node: node.time)
    values = {node: Value(node.shape, node.dtype, node.needs_grad) for node in (*sources, *steps)}
    settings: dict[Value, Array] = {}

    def as_input(option: Any) -> Any:
        if not (is_array(option) or isinstance(option, Freed)):
            return option
        settings[value := Value(option.shape, option.dtype)] = option
        return value

    program = Program([values[node] for node in sources], [], [values[result]])
    for node in steps:
        inputs = tuple(
            values[parent] if parent else x for parent, x in zip(node.parents, node.inputs, strict=True)
        )
        options = nested.mapped(as_input, node.options, nested.is_record)
        program.steps.append(Step(node.op, inputs, options, values[node], node.scope))
    program.inputs += settings
    return Converted(program, values, settings)
