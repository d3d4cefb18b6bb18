"""Reading a forward pass as a series of stages: some weights are applied, and then perhaps an activation.

We go by the graph and not by the layers' classes, so a layer of the user's own is read like any other.
"""

from collections import Counter
from typing import Any, NamedTuple

from tinygrad_edu.autograd.graph import Node, ancestors
from tinygrad_edu.autograd.ops.traits import ACTIVATIONS, WEIGHTED_SUMS
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import BatchNormalization, Normalization
from tinygrad_edu.nn.holder import Place, walk
from tinygrad_edu.training.summary import layers_by_name


class Stage(NamedTuple):
    name: str  # for a layer directly inside the model, as `summary` shows it
    weight: Place
    nodes: list[Node]  # from the first use of the weight up to the next stage
    z: Node  # the value that goes into the activation
    a: Node  # and the one that comes out, which is the same if there is none

    @property
    def inputs(self) -> Any:
        """The array that its weighted sum was given, or None if it has no such sum."""
        return next((node.inputs[0] for node in self.nodes if node.op in WEIGHTED_SUMS), None)


def stages_of(model: Any, outputs: Tensor) -> list[Stage]:
    nodes = [node for node in ancestors(outputs._node) if node.op]
    users = Counter(parent for node in nodes for parent in node.parents)
    unmet = {place.value._node: place for place in _leading_weights(model)}
    starts = [(i, unmet.pop(p)) for i, node in enumerate(nodes) for p in node.parents if p in unmet]
    names, owned = layer_names(model), Counter(place.owner for _, place in starts)

    stages = []
    ends = [start for start, _ in starts[1:]] + [len(nodes)]
    for (start, weight), end in zip(starts, ends, strict=False):
        stretch, owner = nodes[start : max(end, start + 1)], weight.owner
        # A sigmoid whose input is used again, as in x * sigmoid(x), is a gate and not the whole activation.
        bend = next((n for n in stretch if n.op in ACTIVATIONS and users[n.parents[0]] == 1), None)
        a = bend or [node for node in stretch if node.scope is stretch[0].scope][-1]
        z = bend.parents[0] if bend else a
        name = names.get(owner)
        if name is None or owned[owner] > 1:
            name = weight.path if owner is model else f"{name}.{weight.key}"
        stages.append(Stage(name, weight, stretch, z or a, a))
    return stages


def _leading_weights(model: Any) -> list[Place]:
    """The weights that begin a stage: each matrix or kernel, or else the first weight of its layer."""
    owned: dict[Any, list[Place]] = {}
    for place in walk(model):
        only_rescales = isinstance(place.owner, BatchNormalization | Normalization)
        if place.owner._is_weight(place.value) and not only_rescales:
            owned.setdefault(place.owner, []).append(place)
    leading = []
    for places in owned.values():
        leading += [place for place in places if place.value.ndim > 1] or places[:1]
    return leading


def layer_names(model: Any) -> dict[Any, str]:
    """Each layer with a name such as "dense_1", or "block/dense_1" inside another."""
    names, pending = {}, [(model, "")]
    for layer, prefix in pending:  # the list grows as we go
        inside = [p.value for p in walk(layer) if p.owner is layer and not isinstance(p.value, Tensor)]
        if wiring := getattr(layer, "_wiring", None):
            inside = [*wiring.in_order_of_use(), *inside]
        for name, inner in layers_by_name(list(dict.fromkeys(inside))).items():
            if inner not in names and inner is not model:
                names[inner] = prefix + name
                pending.append((inner, f"{prefix}{name}/"))
    return names
