"""Showing several recorded ops as one step. No node is changed: copies take their place and time."""

import copy
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tinygrad_edu.autograd.graph import Node
from tinygrad_edu.autograd.op import Op


class Use(NamedTuple):
    """A value being used: as the input at `position` of the op that made `user`."""

    user: Node
    position: int

    @property
    def parent(self) -> Node | None:
        return self.user.parents[self.position]


class Merger(NamedTuple):
    op: Op
    operands: list[Use]  # where each of its inputs came into the recorded graph


def merged(nodes: Sequence[Node], mergers: Mapping[Node, Merger]) -> list[Node]:
    """The same graph, in which each of those nodes is made by one op, and what led up to it is gone."""
    twins: dict[Node | None, Node] = {}
    absorbed = set()
    for node in nodes:
        op, operands = mergers.get(node, (node.op, None))
        parents = node.parents if operands is None else [use.parent for use in operands]
        if operands is not None or (twins and any(parent in twins for parent in parents)):
            twin = twins[node] = copy.copy(node)
            twin.op, twin.parents = op, tuple(twins.get(parent, parent) for parent in parents)
        if operands is not None:
            twin.inputs = [use.user.inputs[use.position] for use in operands]
            inner = [node]
            for each in inner:
                inner += [p for i, p in enumerate(each.parents) if p and Use(each, i) not in operands]
            absorbed.update(inner[1:])
    return [twins.get(node, node) for node in nodes if node not in absorbed]
