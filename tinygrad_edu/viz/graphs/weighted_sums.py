"""Showing a neuron that was written with single numbers, as in micrograd, as one step: `b + w₁·x₁ + w₂·x₂`.

With a card for every product and every `+`, a network of ten neurons is a tangle of a hundred cards.
"""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Sequence

from tinygrad_edu.autograd.graph import Node
from tinygrad_edu.autograd.op import Op
from tinygrad_edu.autograd.ops.arithmetic import add, multiply
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.viz.graphs.merging import Merger, Use, merged

FEWEST_NEURONS = 3  # one or two are a worked example, in which every op matters
LONGEST_SUM = 33  # in terms: 32 weights and a bias


class WeightedSum(Op):
    """A sum of terms, each of which is one input or the product of two. `terms` holds their positions."""

    def __init__(self, factors: Sequence[int]) -> None:
        positions = itertools.count()
        self.terms = [[next(positions) for _ in range(count)] for count in factors]

        def weighted_sum(*inputs: Array) -> Array:
            return sum(math.prod(inputs[i] for i in term) for term in self.terms)

        super().__init__(weighted_sum, " + ".join(" * ".join(f"x{i}" for i in term) for term in self.terms))
        self.input_names = [f"x{i}" for i in range(sum(factors))]
        for term in self.terms:
            for position in term:
                others = [i for i in term if i != position]
                text = " * ".join(["g", *(f"x{i}" for i in others)])
                self.rule(f"x{position}", text)(functools.partial(_times, others))


def _times(positions: Sequence[int], g: Array, y: Array, *inputs: Array) -> Array:
    return g * math.prod(inputs[i] for i in positions)


def is_weight(node: Node | None) -> bool:
    return node is not None and node.op is None and node.needs_grad


def with_weighted_sums(nodes: Sequence[Node]) -> list[Node]:
    """The same graph, with each neuron's sum merged, if it is a network of single numbers."""
    if any(node.shape for node in nodes):
        return list(nodes)
    uses = Counter(parent for node in nodes for parent in node.parents)
    # A value that is used again, or that the user has kept or named, keeps a card of its own.
    passing = {node for node in nodes if uses[node] == 1 and node.tensor() is None and not node.name}
    inner = {parent for node in nodes if node.op is add for parent in node.parents if parent in passing}
    mergers, op_for = {}, functools.cache(WeightedSum)
    for node in (node for node in nodes if node.op is add and node not in inner):
        terms = _terms(node, passing)
        if len(terms) <= LONGEST_SUM and 2 in map(len, terms) and sum(map(_has_weight, terms)) > 1:
            mergers[node] = Merger(op_for(tuple(map(len, terms))), [use for term in terms for use in term])
    is_network = len(mergers) >= FEWEST_NEURONS and any(len(each.operands) > 3 for each in mergers.values())
    return merged(nodes, mergers if is_network else {})


def _has_weight(term: Sequence[Use]) -> bool:
    return any(is_weight(use.parent) for use in term)


def _terms(total: Node, passing: set[Node]) -> list[list[Use]]:
    """The factors of each term of a sum, from left to right."""
    terms, pending = [], [Use(total, 1), Use(total, 0)]
    while pending:
        use = pending.pop()
        part = use.parent
        if part and part in passing and part.op is add:
            pending += [Use(part, 1), Use(part, 0)]
        elif part and part in passing and part.op is multiply and any(map(is_weight, part.parents)):
            terms.append([Use(part, 0), Use(part, 1)])
        elif part or use.user.inputs[use.position] != 0:  # Python's sum() starts from 0
            terms.append([use])
    return terms
