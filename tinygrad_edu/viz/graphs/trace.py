"""Reading a recorded graph: what each step is called, what it computed, and what flowed back."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tinygrad_edu.autograd import texts
from tinygrad_edu.autograd.backward import shaped_like
from tinygrad_edu.autograd.graph import Node, ancestors
from tinygrad_edu.autograd.memory import HAND_SIZED, Freed, lacks_options
from tinygrad_edu.autograd.ops.traits import BROADCASTING
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.compiler.terms import Term, constant
from tinygrad_edu.support.arrays import Array, is_array
from tinygrad_edu.support.devices import on_host
from tinygrad_edu.viz.graphs.dense_steps import with_dense_steps
from tinygrad_edu.viz.graphs.merging import Use
from tinygrad_edu.viz.graphs.names import Layers, name_nodes
from tinygrad_edu.viz.graphs.notation import substitute, symbol, write
from tinygrad_edu.viz.graphs.weighted_sums import with_weighted_sums

MOST_LISTED = 6  # of the inputs of an op such as stack


def is_scalar(node: Node) -> bool:
    return math.prod(node.shape) == 1


class Trace:
    """The graph behind a tensor. A value or gradient that `backward()` has freed is None."""

    def __init__(self, output: Tensor, variables: Mapping[str, Any], as_neurons: bool = False) -> None:
        self.nodes = with_dense_steps(ancestors(output._node))
        self.nodes = with_weighted_sums(self.nodes) if as_neurons else self.nodes
        self.root = self.nodes[-1]
        self.has_gradients = self.root.gradients is not None
        self.uses: dict[Node, list[Use]] = {node: [] for node in self.nodes}
        for node in self.nodes:
            for position, parent in enumerate(node.parents):
                if parent:
                    self.uses[parent].append(Use(node, position))
        self._inputs: dict[Node, list[Array] | None] = {}
        self.step_numbers = {node: i + 1 for i, node in enumerate(n for n in self.nodes if n.op)}
        self.layers = Layers(self.nodes)
        self.all_scalars = not self.layers.numbers and all(map(is_scalar, self.nodes))
        data = {node: self.value(node) for node in self.nodes if not node.op and node.tensor() is None}
        self.names = name_nodes(self.nodes, self.layers, variables, data)

        # After backward(5.0), the gradients are those of some cost further on, and not of the result itself.
        seed = self.gradient(self.root)
        self.was_seeded = self.has_gradients and not (is_scalar(self.root) and seed == 1)
        self.cost = "L" if self.was_seeded else self.names[self.root]
        while self.was_seeded and self.cost in self.names.values():
            self.cost += "′"

    def node_of(self, tensor: Tensor) -> Node | None:
        """None if the result was not computed from this tensor."""
        return next((node for node in self.nodes if node.time == tensor._node.time), None)

    def role(self, node: Node) -> str:
        if node.op:
            return "computed"
        if node in self.layers.weights:
            return "parameter"
        # What is fed to a layer is data, even if it needs a gradient, as an image does for a saliency map.
        users = (use.user for use in self.uses[node] if use.position == 0)
        is_fed = len(node.shape) > 1 and any(user.scope or "window" in user.options for user in users)
        return "parameter" if node.needs_grad and not is_fed else "data"

    def derivative(self, node: Node) -> str:
        """Such as `∂J/∂w`."""
        return f"∂{self.cost}/∂{self.names[node]}"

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
        return on_host(self._gradient_on_its_device(node))

    def _gradient_on_its_device(self, node: Node) -> Array:
        if self.root.gradients is None or not node.needs_grad:
            return None
        tensor = node.tensor()
        if node.time not in self.root.gradients and tensor is not None:
            return tensor._grad_since(self.root.time)
        return self.root.gradients.get(node.time)

    def share(self, use: Use) -> Array:
        """What this one use adds to the gradient of a small value."""
        g, parent = self._gradient_on_its_device(use.user), use.parent
        if g is None or parent is None or math.prod(parent.shape) > HAND_SIZED:
            return None
        share = self._rule_at(use, g)
        return None if share is None else on_host(shaped_like(parent, share, use.user))

    def local_derivative(self, use: Use) -> float | None:
        """For a step from one number to one number: how fast the result changes with this input."""
        node, parent = use.user, use.parent
        if not (parent and is_scalar(node) and is_scalar(parent)) or node.value is None:
            return None
        slope = self._rule_at(use, np.ones_like(node.value))
        return None if slope is None else float(np.sum(slope))

    def _rule_at(self, use: Use, g: Array) -> Array:
        node = use.user
        if node not in self._inputs:  # or an op with n inputs would take n² steps
            self._inputs[node] = self.inputs(node)
        if (inputs := self._inputs[node]) is None or node.value is None:
            return None
        with np.errstate(all="ignore"):
            return node.op._gradient(use.position, g, node.value, inputs, node.options)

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
        text = texts.rule(
            node.op, use.position, self._operands(node), node.options, node.shape, self._may_be_zero
        )
        expression, variables = text or (f"{node.op.name}_grad(g)", {})
        meanings = _meanings({"y": node} | variables, lambda parent: symbol(self.names[parent]))
        rule = self._write(node, substitute(expression, {"g": g} | meanings, tidy=True))
        shape = getattr(node.parents[use.position], "shape", ())
        was_broadcast = node.op in BROADCASTING and math.prod(shape) != math.prod(node.shape)
        return f"{rule}, summed to {shape or 'one number'}" if was_broadcast else rule

    def _write(self, node: Node, term: Term) -> str:
        return write(term, all(is_scalar(each) for each in (node, *node.parents) if each))

    def _term(self, node: Node, meaning: Callable[[Node], Term]) -> Term:
        expression, variables = texts.formula(node.op, self._operands(node), node.options)
        return substitute(expression, _meanings(variables, meaning))

    def _may_be_zero(self, operand: Any) -> bool:
        value = self.value(operand) if isinstance(operand, Node) else operand
        return value is None or bool(np.any(value == 0))

    def _operands(self, node: Node) -> list[Any]:
        return [parent or x for parent, x in zip(node.parents, node.inputs, strict=True)]


def _meanings(variables: Mapping[str, Any], meaning: Callable[[Node], Term]) -> dict[str, Term]:
    """What to show for each variable of a text, and for its shape and size."""
    meanings: dict[str, Term] = {}
    for name, value in variables.items():
        if isinstance(value, Node):
            meanings |= {name: meaning(value), f"{name}.shape[-1]": constant((1, *value.shape)[-1])}
            meanings |= {
                f"{name}.shape": constant(value.shape),
                f"{name}.size": constant(math.prod(value.shape)),
            }
        elif isinstance(value, list) and any(isinstance(part, Node) for part in value):
            terms = (meaning(x) if isinstance(x, Node) else constant(float(x)) for x in value[:MOST_LISTED])
            meanings[name] = symbol(f"[{', '.join(map(write, terms))}{', …' * (len(value) > MOST_LISTED)}]")
        else:
            meanings[name] = _option(name, value)
    return meanings


def _option(name: str, option: Any) -> Term:
    if name == "index" and isinstance(option, tuple):
        return symbol(", ".join(map(_index_part, option)))
    if isinstance(option, np.generic):
        return constant(option.item())
    return symbol(name) if is_array(option) or len(repr(option)) > 30 else constant(option)


def _index_part(part: Any) -> str:
    if isinstance(part, slice):
        return ":".join("" if n is None else str(n) for n in (part.start, part.stop, part.step)).removesuffix(
            ":"
        )
    if isinstance(part, Freed):
        return "[…]"
    if np.ndim(part):
        return str(np.asarray(on_host(part)).tolist()) if np.size(part) <= 8 else "[…]"
    return "..." if part is Ellipsis else str(part)
