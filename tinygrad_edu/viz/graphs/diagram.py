"""What a graph's picture holds: cards, the edges between them, and the share of a gradient on each edge."""

from collections.abc import Collection
from dataclasses import dataclass, field

from tinygrad_edu.autograd.graph import Node
from tinygrad_edu.nn import Layer
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.viz.graphs.folding import Card, fold
from tinygrad_edu.viz.graphs.merging import Use
from tinygrad_edu.viz.graphs.trace import Trace

MOST_EDGES = 5_000
MOST_OPERANDS = 100  # an op with more, such as a long stack, has one edge for all the uses of a tensor


@dataclass(eq=False)
class Edge:
    name: str
    source: Card
    target: Card
    uses: list[Use] = field(default_factory=list)  # of the tensor on the source's card, inside the target

    @property
    def use(self) -> Use | None:
        """The one use that it stands for, unless it stands for several or an end is folded."""
        return self.uses[0] if len(self.uses) == 1 and not self.target.title else None


class Diagram:
    def __init__(self, trace: Trace, budget: int, unfolded: Collection[Layer]) -> None:
        self.trace = trace
        self.cards = fold(trace, budget, unfolded)
        self.names = {card: f"card{i}" for i, card in enumerate(self.cards)}
        self.card_of = {node: card for card in self.cards for node in (*card.nodes, *card.leaves)}
        self.edges = self._edges()
        self.incoming: dict[Card, list[Edge]] = {card: [] for card in self.cards}
        self.outgoing: dict[Card, list[Edge]] = {card: [] for card in self.cards}
        for edge in self.edges:
            self.incoming[edge.target].append(edge)
            self.outgoing[edge.source].append(edge)
        self._shares: dict[Edge, Array] = {}

    def _edges(self) -> list[Edge]:
        found: dict[object, Edge] = {}
        for target in self.cards:
            for use in (Use(node, i) for node in target.nodes for i in range(len(node.parents))):
                if (parent := use.parent) and (source := self.card_of[parent]) is not target:
                    is_shown = parent is source.node
                    has_its_own = is_shown and not target.title and len(use.user.parents) <= MOST_OPERANDS
                    key = use if has_its_own else (source, target)
                    if key not in found:
                        found[key] = Edge(f"edge{len(found)}", source, target)
                    if is_shown:
                        found[key].uses.append(use)
            if len(found) > MOST_EDGES:
                raise ValueError(
                    f"These cards are joined by over {MOST_EDGES:,} arrows, which nobody could follow. "
                    "Draw with a lower max_cards, or draw an earlier tensor."
                )
        return list(found.values())

    def is_drawn(self, edge: Edge) -> bool:
        """The penalty's arrows would cross the whole picture, and a neuron's weight needs none."""
        return not edge.target.is_penalty and edge.source.host is None

    def card_showing(self, node: Node | None) -> Card | None:
        """None if it is folded away."""
        return self.card_of[node] if node and self.card_of[node].node is node else None

    def share(self, edge: Edge) -> Array:
        """What comes back along an edge to the source's gradient; None if that is large, or unknown."""
        if edge not in self._shares:
            shares = [self.trace.share(use) for use in edge.uses]
            self._shares[edge] = sum(shares) if shares and all(x is not None for x in shares) else None
        return self._shares[edge]

    def shares_of(self, card: Card) -> list[Array]:
        """All that add up to a card's gradient, in the order of its uses."""
        return [self.share(edge) for edge in self.outgoing[card] if edge.uses]
