"""Comparing something that is built from nodes: its value, and the graph that it leaves behind."""

from collections.abc import Mapping, Sequence
from typing import Any

from tinygrad_edu.exercises.checks.case import Case
from tinygrad_edu.exercises.checks.compare import Function, Slips, close, compare
from tinygrad_edu.exercises.checks.graphs import require_node
from tinygrad_edu.exercises.checks.nudging import replay
from tinygrad_edu.support.arrays import Array


def compare_on_nodes(
    build: Function, Node: Any, inputs: Sequence[Mapping[str, Array]], expected: Function, slips: Slips
) -> None:
    """`build` is given a node for each array. Its value must be right, and its graph must lead to them."""

    def value(*values: Array) -> Any:
        return getattr(got := build(*map(Node, values)), "value", got)

    cases = [Case(dict(arrays)) for arrays in inputs]
    compare(value, cases, expected, slips)
    case = cases[-1]
    nodes = {name: Node(array) for name, array in case.arguments.items()}
    require_node(case, result := case.run(lambda *_: build(*nodes.values())), Node)
    for name, node in nodes.items():
        if not close(case.arguments[name], node.value):
            raise case.wrong(f"changed the value of {name}", cause="a line that writes into .value.")
        moved = case.arguments | {name: node.value * 1.5 + 0.5}
        if not close(expected(*moved.values()), replay(result, {id(node): moved[name]})):
            cause = f"a calculation with .value. The graph knows nothing of it, so {name} would not learn."
            raise case.wrong(f"gave the right value, but cut {name} off from the graph", cause=cause)
