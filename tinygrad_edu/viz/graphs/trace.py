"""Reading a recorded graph: what each step is called, what it computed, and what flowed back."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from tinygrad_edu.autograd.graph import Node, ancestors
from tinygrad_edu.autograd.memory import FREED
from tinygrad_edu.autograd.ops.kinds import VariadicOp
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.support.arrays import Array, all_finite, is_array
from tinygrad_edu.support.devices import on_host
from tinygrad_edu.viz.graphs.names import Layers, name_nodes
from tinygrad_edu.viz.graphs.notation import Term, constant, substitute, symbol, write

MOST_LISTED = 6  # of the inputs of an op such as stack
BROADCASTING = {
    *("add", "subtract", "multiply", "divide", "power", "logaddexp", "maximum", "minimum"),
    *("clip", "where", "scale_and_shift", "broadcast_to"),
}


class Use(NamedTuple):
    """A value being used: as the input at `position` of the op that made `user`."""

    user: Node
    position: int


def is_scalar(node: Node) -> bool:
    return math.prod(node.shape) == 1


class Trace:
    """The graph behind a tensor. A value or gradient that `backward()` has freed is None."""

    def __init__(self, output: Tensor, variables: Mapping[str, Any]) -> None:
        self.root, self.nodes = output._node, ancestors(output._node)
        self.has_gradients = self.root.gradients is not None
        self.uses: dict[Node, list[Use]] = {node: [] for node in self.nodes}
        for node in self.nodes:
            for position, parent in enumerate(node.parents):
                if parent:
                    self.uses[parent].append(Use(node, position))
        self.step_numbers = {node: i + 1 for i, node in enumerate(n for n in self.nodes if n.op)}
        self.layers = Layers(self.nodes)
        self.all_scalars = not self.layers.numbers and all(map(is_scalar, self.nodes))
        data = {node: self.value(node) for node in self.nodes if not node.op and node.tensor() is None}
        self.names = name_nodes(self.nodes, self.layers, variables, data)

    def role(self, node: Node) -> str:
        if node.op:
            return "computed"
        return "parameter" if node.needs_grad or node in self.layers.weights else "data"

    # Numbers.

    def value(self, node: Node) -> Array:
        """The value at the time of the forward pass."""
        if self.uses[node]:
            return on_host(self.input(self.uses[node][0]))
        return on_host(self._held(node, node.value, node.time if node.op else math.inf, node.freed))

    def input(self, use: Use) -> Array:
        parent, recorded = use.user.parents[use.position], use.user.inputs[use.position]
        if parent is None:
            return recorded
        return self._held(parent, recorded, use.user.time, use.user.freed and parent.op is None)

    def _held(self, node: Node, recorded: Array, time: float, is_copy: bool) -> Array:
        if node.written > time and not is_copy:
            return None
        tensor = node.tensor()
        return tensor.data if recorded is None and tensor is not None and node.written < time else recorded

    def inputs(self, node: Node) -> list[Array] | None:
        """Everything that it takes to run a step again, or None if some of it is gone."""
        inputs = [self.input(Use(node, position)) for position in range(len(node.parents))]
        return None if any(x is None for x in inputs) or lacks_options(node) else inputs

    def gradient(self, node: Node) -> Array:
        if self.root.gradients is None or not node.needs_grad:
            return None
        tensor = node.tensor()
        if node.time not in self.root.gradients and tensor is not None:
            return on_host(tensor._grad_since(self.root.time))
        return on_host(self.root.gradients.get(node.time))

    def local_derivative(self, use: Use) -> float | None:
        """For a step from one number to one number: how fast the result changes with this input."""
        node, parent = use.user, use.user.parents[use.position]
        if not (parent and is_scalar(node) and is_scalar(parent)) or node.value is None:
            return None
        inputs = self.inputs(node) if len(node.parents) <= MOST_LISTED else None
        if inputs is None:
            return None
        with np.errstate(all="ignore"):
            return float(
                np.sum(
                    node.op.gradient(use.position, np.ones_like(node.value), node.value, inputs, node.options)
                )
            )

    def first_non_finite(self) -> tuple[Node, str] | None:
        """Where a NaN or infinity first appears, going forward and then back, and in which part."""
        for part, nodes, read in (
            ("value", self.nodes, self.value),
            ("gradient", self.nodes[::-1], self.gradient),
        ):
            for node in nodes:
                if (array := read(node)) is not None and not all_finite(array):
                    return node, part
        return None

    # Formulas.

    def formula(self, node: Node) -> str:
        """Such as `w · x`."""
        return self._write(node, self._term(node, lambda parent: symbol(self.names[parent])))

    def arithmetic(self, node: Node) -> str | None:
        """Such as `2 · (−2)`."""
        if not all(is_scalar(parent) and self.value(parent) is not None for parent in node.parents if parent):
            return None
        return self._write(node, self._term(node, lambda parent: constant(self.value(parent).item())))

    def whole_formula(self) -> str | None:
        """The result in terms of the leaves alone, if that fits on a line."""

        def expand(node: Node) -> Term:
            return self._term(node, expand) if node.op else symbol(self.names[node])

        edges = sum(map(len, self.uses.values()))
        written = write(expand(self.root), self.all_scalars) if self.root.op and edges <= 16 else ""
        return written if 0 < len(written) <= 70 else None

    def rule(self, use: Use, g: Term) -> str:
        """The backward rule for this input, in this graph's names. With `g` = 1 it is the derivative."""
        node = use.user
        text = node.op.rule_texts.get(0 if isinstance(node.op, VariadicOp) else use.position)
        meanings = self._meanings(node, lambda parent: symbol(self.names[parent]))
        meanings = {"g": g, "y": symbol(self.names[node])} | meanings
        rule = self._write(node, substitute(text or f"{node.op.name}_grad(g)", meanings, tidy=True))
        shape = getattr(node.parents[use.position], "shape", ())
        was_broadcast = node.op.name in BROADCASTING and math.prod(shape) != math.prod(node.shape)
        return f"{rule}, summed to {shape or 'one number'}" if was_broadcast else rule

    def _write(self, node: Node, term: Term) -> str:
        return write(term, all(is_scalar(each) for each in (node, *node.parents) if each))

    def _term(self, node: Node, meaning: Callable[[Node], Term]) -> Term:
        is_unbiased_conv = node.op.name == "conv" and node.parents[-1] is None
        return substitute(node.op.formula, self._meanings(node, meaning), tidy=is_unbiased_conv)

    def _meanings(self, node: Node, meaning: Callable[[Node], Term]) -> dict[str, Term]:
        meanings = {name: _option(name, option) for name, option in node.options.items()}
        pairs = list(zip(node.parents, node.inputs, strict=True))
        terms = [meaning(parent) if parent else constant(float(x)) for parent, x in pairs[:MOST_LISTED]]
        if isinstance(node.op, VariadicOp):
            listed = ", ".join(map(write, terms)) + ", …" * (len(pairs) > MOST_LISTED)
            return meanings | {node.op.input_names[0]: symbol(listed)}
        for name, each in ("y", node), *zip(node.op.input_names, node.parents, strict=False):
            shape = each.shape if each else ()
            meanings |= {f"{name}.shape": constant(shape), f"{name}.size": constant(math.prod(shape))}
            meanings[f"{name}.shape[-1]"] = constant(shape[-1] if shape else 1)
        return meanings | dict(zip(node.op.input_names, terms, strict=False))


def lacks_options(node: Node) -> bool:
    return any(option is FREED for name, option in node.options.items() if name != "cache")


def _option(name: str, option: Any) -> Term:
    if name == "index" and isinstance(option, tuple):
        return symbol(", ".join(map(_index_part, option)))
    if option is FREED or is_array(option) or len(repr(option)) > 30:
        return symbol(name)
    return constant(option.item() if isinstance(option, np.generic) else option)


def _index_part(part: Any) -> str:
    if isinstance(part, slice):
        return ":".join("" if n is None else str(n) for n in (part.start, part.stop, part.step)).removesuffix(
            ":"
        )
    if np.ndim(part):
        return str(np.asarray(on_host(part)).tolist()) if np.size(part) <= 8 else "[…]"
    return "..." if part is Ellipsis else str(part)
