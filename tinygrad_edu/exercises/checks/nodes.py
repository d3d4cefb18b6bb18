"""Judging something that is built from a learner's nodes: its value, and the graph that it leaves behind."""

import importlib
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from tinygrad_edu.exercises.checks.case import Case
from tinygrad_edu.exercises.checks.compare import Function, Slips, close, compare
from tinygrad_edu.exercises.checks.describe import show
from tinygrad_edu.support.arrays import Array


def require_node(case: Case, got: Any, Node: type) -> None:
    if not isinstance(got, Node):
        cause = "a missing return." if got is None else "the calculation is done on arrays, and not on nodes."
        raise case.wrong("did not return a node", show("got", got), cause=cause)


def replay(node: Any, values: Mapping[int, Array]) -> Any:
    """Work a recorded graph out again, with new values for the nodes that have these ids.

    If the answer follows them as it should, nothing was calculated behind the graph's back.
    """
    if id(node) in values or node.op is None:
        return values.get(id(node), node.value)
    return node.op(*(replay(source, values) for source in node.inputs), **node.options)


def piece(subject: Any, module: str, name: str) -> Any:
    """Something from an earlier exercise, such as `Node`: the very one that the learner's code uses."""
    beside = getattr(subject, "__globals__", None) or vars(sys.modules.get(subject.__module__, sys))
    return beside[name] if name in beside else getattr(importlib.import_module(module), name)


def compare_on_nodes(
    build: Function, Node: Any, inputs: Sequence[Mapping[str, Array]], expected: Function, slips: Slips
) -> None:
    """`build` is given a node for each array. Its value must be right, and its graph must lead to them."""

    def value(*values: Array) -> Any:
        return getattr(got := build(*map(Node, values)), "value", got)

    cases = [Case(dict(arrays)) for arrays in inputs]
    compare(value, cases, expected, slips)
    for case in cases:
        _require_connected(build, Node, case, expected)


def _require_connected(build: Function, Node: Any, case: Case, expected: Function) -> None:
    nodes = {name: Node(array) for name, array in case.arguments.items()}
    require_node(case, result := case.run(lambda *_: build(*nodes.values())), Node)
    for name, node in nodes.items():
        if not close(case.arguments[name], node.value):
            raise case.wrong(f"changed the value of {name}", cause="a line that writes into .value.")
        moved = case.arguments | {name: node.value * 1.5 + 0.5}
        if not close(expected(*moved.values()), replay(result, {id(node): moved[name]})):
            cause = f"a calculation with .value. The graph knows nothing of it, so {name} would not learn."
            raise case.wrong(f"gave the right value, but cut {name} off from the graph", cause=cause)
