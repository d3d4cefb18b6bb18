"""Backpropagation: visit the nodes from last to first, and let each pass its gradient to its inputs."""

import numpy as np

from e03_node import Node
from e04_order import in_order
from e05_rules import RULES
from e06_broadcasting import unbroadcast


def backward(J: Node) -> None:
    """Fill in the .grad of every node that J depends on. Call it once for each graph."""
    J.grad = np.ones(J.value.shape)
    for node in reversed(in_order(J)):
        if node.op is not None:
            values = [source.value for source in node.inputs]
            shares = RULES[node.op](node.grad, node.value, *values, **node.options)
            for source, share in zip(node.inputs, shares, strict=True):
                source.grad += unbroadcast(share, source.value.shape)
