"""What to call each tensor: its own name, else the textbook's, else the caller's variable's."""

from collections import ChainMap, Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import Node
from tinygrad_edu.autograd.ops import indexing, normalization, shapes, traits
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import BatchNormalization, Layer, Normalization
from tinygrad_edu.nn.weighted import product_behind
from tinygrad_edu.support import nested
from tinygrad_edu.support.errors import users_frame
from tinygrad_edu.support.text import shorten
from tinygrad_edu.viz.graphs.dense_steps import dense
from tinygrad_edu.viz.graphs.notation import SUBSCRIPTS, SUPERSCRIPTS
from tinygrad_edu.viz.graphs.weighted_sums import WeightedSum

MOST_ITEMS = 100  # looked at in one list or dict, and of arrays to be matched by value
WEIGHT_LETTERS = {
    "kernel": "W",
    "bias": "b",
    "gamma": "γ",
    "beta": "β",
    "recurrent_kernel": "U",
    "embeddings": "E",
}
OP_LETTERS = {
    **dict.fromkeys([*traits.WEIGHTED_SUMS, dense], "z"),
    **dict.fromkeys(traits.ACTIVATIONS, "a"),
    **dict.fromkeys(traits.POOLS, "p"),
    **dict.fromkeys(traits.NORMALIZATIONS, "n"),
    shapes.reshape: "f",
    indexing.embed: "e",
    normalization.scale_and_shift: "s",
}


def caller_variables() -> Mapping[str, Any]:
    """The variables of the nearest function outside this library, its own before its module's."""
    frame, _ = users_frame()
    if frame is None:
        return {}
    scopes = ChainMap(dict(frame.f_locals), frame.f_globals)
    return {name: scopes[name] for name in (*frame.f_locals, *frame.f_globals)}


class Layers:
    """The layers that a graph passed through, numbered as in the textbook: only those with weights count."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.numbers: dict[Layer, int] = {}  # of the innermost layers; one without weights shares the last
        self.weights: dict[Node, tuple[Layer, str]] = {}
        self.counted: set[Layer] = set()
        for layer in dict.fromkeys(node.scope.layer for node in nodes if node.op and node.scope):
            own = layer.named_weights()
            if len(layer.named_layers()) == 1:
                if own and not isinstance(layer, Normalization | BatchNormalization):
                    self.counted.add(layer)
                self.numbers[layer] = len(self.counted)
                self.weights |= {weight._node: (layer, name) for name, weight in own.items()}
            else:
                self.weights = {weight._node: (layer, name) for name, weight in own.items()} | self.weights

    def textbook_name(self, node: Node) -> str | None:
        if node in self.weights:
            layer, name = self.weights[node]
            return WEIGHT_LETTERS.get(name, name) + self.superscript(layer)
        if not (node.op and node.scope and node.scope.layer in self.numbers):
            return None
        layer = node.scope.layer
        return ("z" if product_behind(node) else OP_LETTERS.get(node.op, "h")) + self.superscript(layer)

    def superscript(self, layer: Layer) -> str:
        return f"({self.numbers[layer]})".translate(SUPERSCRIPTS) if layer in self.numbers else ""


def name_nodes(
    nodes: Sequence[Node], layers: Layers, variables: Mapping[str, Any], data: Mapping[Node, Any]
) -> dict[Node, str]:
    """A different name for each node. `data` holds the values of the leaves that came from plain arrays."""
    spoken: dict[int, str] = {}  # by node time
    unmatched = dict(list(data.items())[:MOST_ITEMS])
    for name, value in _flattened(variables):
        if isinstance(value, Tensor):
            spoken.setdefault(value._node.time, name)
        elif type(value) is np.ndarray and value.dtype.kind in "biuf":  # the graph holds only a copy
            for node in [node for node, held in unmatched.items() if _is_copy(held, value)]:
                spoken[node.time] = name
                del unmatched[node]

    names, times_used, counts = {}, Counter[str](), Counter[str]()
    for node in nodes:
        letter = _letter(node)
        counts[letter] += 1
        name = node.name or layers.textbook_name(node) or spoken.get(node.time, "")
        if not name and node is nodes[-1] and node.op:
            name = "J" if node.shape == () else "out"
        name = name or letter + str(counts[letter]).translate(SUBSCRIPTS)
        name = shorten(name)
        earlier = times_used[name]
        times_used[name] += 1
        names[node] = name + ("′" * earlier if earlier < 3 else f"#{earlier + 1}")
    return names


def _letter(node: Node) -> str:
    if node.op is None:
        return "θ" if node.needs_grad else "c"
    if node.op in traits.ACTIVATIONS and (parent := node.parents[0]) and isinstance(parent.op, WeightedSum):
        return "a"
    return "z" if isinstance(node.op, WeightedSum) else "v"


def name_of_copy(held: Any, variables: Mapping[str, Any]) -> str | None:
    """The caller's name for an array that the graph has copied, if it is still there to compare."""
    arrays = ((name, value) for name, value in _flattened(variables) if type(value) is np.ndarray)
    matches = (name for name, value in arrays if value.dtype == held.dtype and _is_copy(held, value))
    return next(matches, None) if isinstance(held, np.ndarray) else None


def _is_copy(held: Any, array: Any) -> bool:
    return held is not None and held.shape == array.shape and np.array_equal(held, array.astype(held.dtype))


def _flattened(variables: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Plain variables first, then the items of lists and dicts. A notebook's `_3` and `Out` are no names."""
    named = {name: value for name, value in variables.items() if name[:1] != "_" and name != "Out"}
    yield from named.items()
    for name, value in named.items():
        if type(value) in nested.CONTAINERS and len(value) <= MOST_ITEMS:
            for key, item in nested.items(value):
                yield key if isinstance(key, str) else f"{name}[{key}]", item
