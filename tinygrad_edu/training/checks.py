"""Mistakes in a network's design, found by reading the graph of one forward pass."""

from collections import defaultdict

import numpy as np

from tinygrad_edu.autograd.functions import softmax
from tinygrad_edu.autograd.graph import Node, ancestors
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import BatchNormalization, Dense, Dropout, Flatten, Reshape
from tinygrad_edu.nn.attributes import built_in_form
from tinygrad_edu.nn.dense import Weighted
from tinygrad_edu.nn.layer import Layer
from tinygrad_edu.support.errors import warn

WEIGHTED_SUMS = ("dense", "conv", "matmul")


def check_design(model: Layer, outputs: Tensor) -> None:
    """Warn of each mistake. Training goes on, for a lesson may make them on purpose."""
    nodes = ancestors(outputs._node, lambda node: not node.freed)
    users: dict[Node | None, list[Node]] = defaultdict(list)
    for node in nodes:
        for parent in node.parents:
            users[parent].append(node)
    sums = [node for node in nodes if isinstance(_layer(node), Weighted) and node.op.name in WEIGHTED_SUMS]
    layers = [layer for layer in model.named_layers().values() if isinstance(layer, Weighted)]

    def label(node: Node) -> str:
        layer = _layer(node)
        return f"layer {layers.index(layer) + 1} ({layer})" if layer in layers else str(layer)

    for node in sums:
        following = _next_nonlinear_step(node, users)
        if following and following in sums and node.parents[1] and node.parents[1].needs_grad:
            warn(
                f"There is no activation between {label(node)} and {label(following)}. Two linear "
                'steps make one linear step, so the depth adds nothing. Add activation="relu".'
            )
        kernel = node.inputs[1]
        is_hidden = node is not sums[-1] and not (following and following.op.name == "add")
        if is_hidden and kernel.shape[-1] > 1 and kernel.min() == kernel.max():
            warn(
                f"The weights of {label(node)} are all {float(kernel.max()):g}, so its units get "
                "the same gradient and can never come to differ. Use the default initializer."
            )
    if sums and not any(isinstance(_layer(user), BatchNormalization) for user in users[sums[0]]):
        x = sums[0].inputs[0]
        if np.abs(x).max() > 100 and np.sqrt(np.mean(np.square(x, dtype=np.float64))) > 20:
            warn(
                f"The inputs to {label(sums[0])} reach {float(np.abs(x).max()):g}, but initial weights "
                "and learning rates suit values near 1, so training will be slow or unstable. Divide "
                "pixels by 255, or start with an adapted nn.Normalization layer."
            )
    for layer in layers:
        if isinstance(layer, Dense) and layer.units == 1 and built_in_form(layer.activation) is softmax:
            warn(f"{layer} takes a softmax over one unit, which is always 1. Use a sigmoid.")


def _layer(node: Node) -> Layer | None:
    return node.scope.layer if node.scope and node.op else None


def _next_nonlinear_step(node: Node, users: dict[Node | None, list[Node]]) -> Node | None:
    """Follow a value past the steps that only move or rescale it. None if it ends or branches."""
    while len(users[node]) == 1:
        previous, (node,) = node, users[node]
        adds_bias = node.scope is previous.scope and node.op.name == "add"
        if not (adds_bias or isinstance(_layer(node), BatchNormalization | Dropout | Flatten | Reshape)):
            return node
    return None
