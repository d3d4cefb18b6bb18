"""Finding where a NaN or an infinity first appears, other than the −∞ that a mask is meant to hold."""

import numpy as np

from tinygrad_edu.autograd.graph import Node
from tinygrad_edu.support.arrays import Array, all_finite
from tinygrad_edu.viz.graphs.trace import Trace


def first_non_finite(trace: Trace) -> tuple[Node, str] | None:
    """Going forward and then back: the node, and whether it is in its "value" or its "gradient"."""
    masked: dict[Node, None] = {}
    for node in trace.nodes:
        if (value := trace.value(node)) is not None and not all_finite(value):
            if not _is_masked(node, value, masked):
                return node, "value"
            masked[node] = None
    if trace.root in masked:  # no softmax came to turn the −∞ into 0
        return next(iter(masked)), "value"
    for node in reversed(trace.nodes):
        if (g := trace.gradient(node)) is not None and not all_finite(g):
            return node, "gradient"
    return None


def _is_masked(node: Node, value: Array, masked: dict[Node, None]) -> bool:
    """A mask is an input of 0 and −∞, or a plain −∞ in a formula. What it is applied to inherits that."""
    rest = value[value != -np.inf]
    if not all_finite(rest):
        return False
    is_mask = node.op is None and not rest.any()
    operands = zip(node.parents, node.inputs, strict=True)
    return is_mask or any(p in masked if p else np.isscalar(x) and x == -np.inf for p, x in operands)
