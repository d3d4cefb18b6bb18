"""Showing a dense layer's product and bias as one step, `z = X @ W + b`, as the textbook writes them."""

from collections import Counter
from collections.abc import Sequence

from tinygrad_edu.autograd.graph import Node
from tinygrad_edu.autograd.op import Op
from tinygrad_edu.nn.weighted import product_behind
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.viz.graphs.merging import Merger, Use, merged


@Op.define("X @ W + b")
def dense(X: Array, W: Array, b: Array) -> Array:
    return X @ W + b


@dense.rule("X", "g @ W.T")
def dense_grad_X(g: Array, y: Array, X: Array, W: Array, b: Array) -> Array:
    return g @ W.T


@dense.rule("W", "X.T @ g")
def dense_grad_W(g: Array, y: Array, X: Array, W: Array, b: Array) -> Array:
    return X.T @ g


@dense.rule("b", "sum(g, axis=0)")
def dense_grad_b(g: Array, y: Array, X: Array, W: Array, b: Array) -> Array:
    return g.sum(axis=0)


def with_dense_steps(nodes: Sequence[Node]) -> list[Node]:
    """The same graph, with each such pair merged."""
    uses, mergers = Counter(parent for node in nodes for parent in node.parents), {}
    for node in nodes:
        product = product_behind(node) if len(node.shape) == 2 else None
        if product and uses[product] == 1 and product.tensor() is None:
            mergers[node] = Merger(dense, [Use(product, 0), Use(product, 1), Use(node, 1)])
    return merged(nodes, mergers)
