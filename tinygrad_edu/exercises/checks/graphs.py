"""Checks of recording a graph, and of putting it in order."""

import operator
from typing import Any

import numpy as np
from numpy.random import Generator

from tinygrad_edu.exercises.checks.case import Case, TooDeep, likely
from tinygrad_edu.exercises.checks.compare import Function, close, numbers, require
from tinygrad_edu.exercises.checks.describe import Words, show
from tinygrad_edu.exercises.checks.formulas import Formula
from tinygrad_edu.exercises.checks.nodes import piece, replay, require_node

SIGNS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
# From the smallest up, each with the shapes of its inputs.
GRAPHS: list[tuple[Formula, dict[str, tuple[int, ...]]]] = [
    (Formula(J="w * x"), {"w": (), "x": ()}),
    (Formula(c="w * x", J="c - b"), {"w": (), "x": (), "b": ()}),
    (Formula(c="w * x", J="c + x"), {"w": (), "x": ()}),
    (Formula(J="x * x"), {"x": ()}),
    (Formula(J="x ** 3"), {"x": ()}),
    (Formula(c="w * x", a="c * w", J="a + c"), {"w": (), "x": ()}),
    (Formula(c="w * x", a="c / w", d="c - x", e="d * a", J="c + e"), {"w": (), "x": ()}),
    (Formula(c="w * x", a="c + b", J="total(a)"), {"w": (), "x": (2,), "b": (2, 1)}),
]
LONG_CHAIN = 3000


def check_record(record: Function, rng: Generator) -> None:
    Node = piece(record, "e03_node", "Node")

    def scaled_difference(a: Any, b: Any, times: float = 1) -> Any:
        return times * np.subtract(a, b)

    scaled_difference.__qualname__ = "op"  # which is what Python's errors will call it
    a, b = numbers(rng, 2, 2)
    for operands, options in [((Node(a), Node(b)), {}), ((2.0, Node(b)), {}), ((Node(a), b), {"times": 3})]:
        shown = {"op": Words("lambda a, b, times=1: times * (a - b)"), "a": operands[0], "b": operands[1]}
        case = Case(shown, options)
        got = case.run(lambda _, a, b, **options: record(scaled_difference, a, b, **options))
        require_node(case, got, Node)
        values = [x.value if isinstance(x, Node) else x for x in operands]
        if close(scaled_difference(*values[::-1], **options), got.value):
            case.note = likely("the operands are swapped. Pass them to op in the order in which they came.")
        require(case, scaled_difference(*values, **options), got.value, "the result's .value")
        if got.op is not scaled_difference or got.options != options:
            raise case.wrong("did not set the result's .op and .options to those that it was given")
        inputs = got.inputs if isinstance(got.inputs, list | tuple) else []
        if len(inputs) != 2 or not all(isinstance(node, Node) for node in inputs):
            wanted = "Expected a list of two nodes. An operand that is not a node must be wrapped in one."
            raise case.wrong("gave the result the wrong .inputs", wanted, show("got", got.inputs))
        for node, operand, value in zip(inputs, operands, values, strict=True):
            if not close(value, node.value):
                raise case.wrong("gave the result the wrong .inputs", cause="the operands are swapped.")
            if isinstance(operand, Node) and node is not operand:
                cause = "a node is copied. Its gradient would go to the copy, so keep the very same node."
                raise case.wrong("gave the result the wrong .inputs", cause=cause)


def check_Node(Node: Any, rng: Generator) -> None:
    for sign, apply in SIGNS.items():
        for shape, left, right in [
            ((), Node, Node),
            ((), Node, float),
            ((), float, Node),
            ((2,), np.array, Node),
        ]:
            (a, b), (new_a, new_b) = numbers(rng, 2, *shape), numbers(rng, 2, *shape)
            operands = left(a), right(b)
            case = Case({"formula": Words(f"a {sign} b"), "a": operands[0], "b": operands[1]})
            got = case.run(lambda _, a, b, apply=apply: apply(a, b))
            require_node(case, got, Node)
            if close(apply(b, a), got.value):
                case.note = likely(
                    "the operands are swapped. In a method such as __sub__, self stands on the left of the "
                    "sign. In one such as __rsub__, it stands on the RIGHT."
                )
            require(case, apply(a, b), got.value, "the result's .value")
            moved = {
                id(x): new for x, new in zip(operands, (new_a, new_b), strict=True) if isinstance(x, Node)
            }
            expected = apply(moved.get(id(operands[0]), a), moved.get(id(operands[1]), b))
            if not close(expected, replay(got, moved)):
                cause = (
                    "the value is right, but the graph does not lead to it. Give record the nodes themselves."
                )
                raise case.wrong("did not record the step", cause=cause)
            if got.op not in (np.add, np.subtract, np.multiply, np.divide):
                cause = "only np.add, np.subtract, np.multiply and np.divide will have rules. Record those."
                raise case.wrong("recorded an op of another kind", show("op", got.op), cause=cause)


def nodes_of(formula: Formula, given: dict[str, Any], Node: Any, total: Function = np.sum) -> dict[str, Any]:
    return formula.evaluate({name: Node(value) for name, value in given.items()}, total)


def _tangle(rng: Generator) -> Formula:
    """Six products, each of any two things that came before it."""
    names = list("xacdefJ")
    return Formula({names[k]: " * ".join(rng.choice(names[:k], 2)) for k in range(1, len(names))})


def check_in_order(in_order: Function, rng: Generator) -> None:
    Node = piece(in_order, "e03_node", "Node")
    for formula in [Formula(), *(graph for graph, _ in GRAPHS[:-1]), *(_tangle(rng) for _ in range(3))]:
        nodes = nodes_of(formula, dict.fromkeys("wxb" if formula else "J", 1.0), Node)
        case = Case({"graph": Words(formula or "J alone, which no op made")})
        _require_order(case, case.run(lambda _, nodes=nodes: in_order(nodes["J"])), nodes, Node)

    chain = {"x": Node(1.0)}
    chain["J"] = chain["x"]
    for _ in range(LONG_CHAIN):
        chain["J"] = chain["J"] * chain["x"]
    case = Case({"graph": Words(f"J = x * x * x ..., with {LONG_CHAIN} products")})
    try:
        _require_order(case, case.run(lambda _: in_order(chain["J"])), chain, Node)
    except TooDeep as wrong:
        wrong.cause = likely("recursion. It works until a graph is this deep. Use a loop and a stack.")
        raise


def _require_order(case: Case, got: Any, nodes: dict[str, Any], Node: type) -> None:
    if not isinstance(got, list | tuple) or not all(isinstance(node, Node) for node in got):
        raise case.wrong("did not return a list of nodes", show("got", got))
    names = {id(node): name for name, node in nodes.items()}
    listed = show("got", [Words(names.get(id(node), "?")) for node in got])
    places = {id(node): place for place, node in enumerate(got)}
    if len(places) < len(got):
        cause = "a node is seen twice, because it is used twice. Before placing one, ask if it has a place."
        raise case.wrong("listed a node more than once", listed, cause=cause)
    sources = [source for node in got for source in node.inputs]
    for node in [nodes["J"], *sources]:
        if id(node) not in places:
            raise case.wrong(f"left out {names.get(id(node), 'a node')}", listed)
    if len(got) != len(set(map(id, sources))) + 1:
        cause = "a list or a set lives on from the last call. Make new ones inside the function."
        raise case.wrong("listed nodes that J was not made from", listed, cause=cause)
    for node in got:
        for source in node.inputs:
            if places[id(source)] > places[id(node)]:
                early, late = (names.get(id(each), "a node") for each in (node, source))
                cause = "the list is backward. J must come last." if got[0] is nodes["J"] else ""
                raise case.wrong(f"put {early} before its input {late}", listed, cause=cause)
