"""Putting a graph in order, so that each node comes after the nodes it was made from."""

from e03_node import Node


def in_order(result: Node) -> list[Node]:
    """Every node that the result depends on, once each and inputs first. The result is last."""
    order, stack = [], [result]
    placed: set[Node] = set()  # the same nodes as in order, but quick to search
    while stack:
        node = stack[-1]
        missing = [source for source in node.inputs if source not in placed]
        if missing:
            stack.append(missing[0])
        else:
            order.append(stack.pop())
            placed.add(node)
    return order
