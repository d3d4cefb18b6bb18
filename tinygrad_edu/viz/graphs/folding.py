"""Fitting a large graph into a budget of cards: fold by layer, then by repeated run, then the middle.

Only steps that follow each other in time are folded together, so folding never makes a cycle.
"""

import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import Node, ancestors
from tinygrad_edu.nn.calls import Call
from tinygrad_edu.nn.layer import Layer
from tinygrad_edu.viz.graphs.trace import Trace
from tinygrad_edu.viz.graphs.weighted_sums import WeightedSum, is_weight

MOST_CARDS = 2_000  # nobody could read more
LONGEST_PERIOD = 40  # cards in one repeat of a run
MOST_RUNS = 20


@dataclass(eq=False)
class Card:
    """One tensor; or, with a title, several steps folded together, which show the last one's result."""

    nodes: list[Node]
    title: str = ""
    layer: Layer | None = None
    leaves: list[Node] = field(default_factory=list)  # those that nothing outside the fold uses
    is_penalty: bool = False
    host: "Card | None" = None  # for a weight that is only a row of a neuron's card

    @property
    def node(self) -> Node:
        return self.nodes[-1]

    @property
    def is_neuron(self) -> bool:
        return isinstance(self.node.op, WeightedSum) and not self.title


def cards_needed(trace: Trace) -> int:
    """The smallest budget at which nothing is folded."""
    return _count(trace, _with_penalty_folded(trace))


def _count(trace: Trace, steps: list[Card]) -> int:
    return sum(card.host is None for card in _with_leaves(trace, steps))


def fold(trace: Trace, budget: int, unfolded: Collection[Layer]) -> list[Card]:
    """The cards to draw, oldest first."""
    plain = _with_penalty_folded(trace)
    calls: dict[Card, list[Call]] = {
        card: card.node.scope.from_the_outside() if card.node.scope else [] for card in plain
    }
    depth = max(map(len, calls.values()), default=0)
    steps = plain
    while depth > 1 and _count(trace, steps) > budget:  # depth 1 is the whole model
        steps = list(_by_layer(plain, calls, depth, unfolded))
        depth -= 1
    for _ in range(MOST_RUNS):
        if _count(trace, steps) <= budget or not (run := _longest_run(steps)):
            break
        start, period, repeats = run
        title = (
            f"{repeats - 2:,} more round{'s' * (repeats > 3)} of the same {period} step{'s' * (period > 1)}"
        )
        steps = _merged(steps, start + period, start + period * (repeats - 1), title)
    if _count(trace, steps) > budget and len(steps) > (kept := max(budget // 6, 1)) * 2 + 1:
        steps = _merged(steps, kept, len(steps) - kept, "the middle of the graph")

    cards = _with_leaves(trace, steps)
    leaves = [card for card in cards if not (card.node.op or card.host)]
    if len(leaves) + len(steps) > budget and len(spare := leaves[budget // 2 :]) > 1:
        more = Card([card.node for card in spare], f"{len(spare):,} more inputs")
        cards = [*leaves[: budget // 2], more, *(card for card in cards if card.host), *steps]
    return sorted(cards, key=lambda card: card.node.time)


def _with_penalty_folded(trace: Trace) -> list[Card]:
    """`model.penalty()` touches every layer, and its edges would cross the whole picture."""
    steps = [node for node in trace.nodes if node.op]
    for node in steps:
        if node.name == "penalty" and node is not trace.root:
            behind = ancestors(node)
            inside = [each for each in behind if each.op]
            if all(each in trace.layers.weights for each in behind if not each.op):
                hidden, penalty = set(inside), Card(inside, "penalty", is_penalty=True)
                return [penalty if n is node else Card([n]) for n in steps if n is node or n not in hidden]
    return [Card([node]) for node in steps]


def _by_layer(
    steps: list[Card], calls: dict[Card, list[Call]], depth: int, unfolded: Collection[Layer]
) -> Iterator[Card]:
    def enclosing(card: Card) -> Any:
        if any(call.layer in unfolded for call in calls[card]):
            return None
        for call in calls[card][depth - 1 :]:
            if not any(layer in unfolded for layer in call.layer.named_layers().values() if unfolded):
                return call
        return None

    for _, run in itertools.groupby(steps, lambda card: id(enclosing(card))):
        cards = list(run)
        call = enclosing(cards[0])
        if call is None or (len(cards) == 1 and not call.layer.weights):
            yield from cards
        else:
            yield Card([card.node for card in cards], str(call.layer), call.layer)


def _longest_run(steps: list[Card]) -> tuple[int, int, int] | None:
    """Where the same few steps repeat the longest: the start, the period and the number of repeats."""
    kinds: dict[object, int] = {}
    keys = ((type(card.layer), bool(card.title), card.node.op) for card in steps)
    sequence = np.array([kinds.setdefault(key, len(kinds)) for key in keys])
    best, most_hidden = None, 1
    for period in range(1, min(LONGEST_PERIOD, len(steps) // 3) + 1):
        breaks = np.flatnonzero(np.r_[True, sequence[period:] != sequence[:-period], True])
        longest = int(np.diff(breaks).argmax())
        repeats = int(breaks[longest + 1] - breaks[longest] - 1) // period + 1
        if (repeats - 2) * period > most_hidden:
            best, most_hidden = (int(breaks[longest]), period, repeats), (repeats - 2) * period
    return best


def _merged(steps: list[Card], start: int, stop: int, title: str) -> list[Card]:
    nodes = [node for card in steps[start:stop] for node in card.nodes]
    return [*steps[:start], Card(nodes, title), *steps[stop:]]


def _with_leaves(trace: Trace, steps: list[Card]) -> list[Card]:
    """The steps, and a card for each leaf that cannot hide inside a folded one."""
    card_of = {node: card for card in steps for node in card.nodes}
    cards = list(steps)
    for card in steps:
        card.leaves = []
    for leaf in (node for node in trace.nodes if not node.op):
        users = list({card_of[use.user] for use in trace.uses[leaf] if not card_of[use.user].is_penalty})
        is_layer_input = (
            bool(users and users[0].layer) and leaf not in trace.layers.weights and not leaf.scope
        )
        if len(users) == 1 and users[0].title and not is_layer_input:
            users[0].leaves.append(leaf)
        else:
            cards.append(Card([leaf], host=_host(trace, leaf, card_of)))
    return cards


def _host(trace: Trace, leaf: Node, card_of: dict[Node, Card]) -> Card | None:
    """The first neuron to use a weight, if nothing but neurons use it, each as the only weight of a term."""
    uses = trace.uses[leaf]
    if not is_weight(leaf) or not all(isinstance(use.user.op, WeightedSum) for use in uses):
        return None
    for node, position in uses:
        term = next(term for term in node.op.terms if position in term)
        if any(is_weight(node.parents[i]) for i in term if i < position):
            return None
    return next((card_of[use.user] for use in uses if card_of[use.user].is_neuron), None)
