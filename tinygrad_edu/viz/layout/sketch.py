"""A picture before it is laid out: boxes, the arrows between them, and bands round some of the boxes."""

import functools
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

MOST_FOR_GRAPHVIZ = 350  # of a sketch's `work`. Graphviz's time grows faster than the square of it
MANY_USES = 4
LONGEST_ARROW = 4  # in a large sketch, in ranks


class Arrow(NamedTuple):
    name: str
    tail: str
    head: str
    label: str = ""
    returns: bool = False  # whether a gradient comes back along it
    port: str = ""  # the cell of the head's label at which it ends, if any


class Band(NamedTuple):
    label: str
    boxes: list[str]


@dataclass
class Sketch:
    """`boxes` gives each box's label by its name. One with arrows into it comes after those that feed it."""

    boxes: dict[str, str]
    arrows: list[Arrow]
    bands: list[Band] = field(default_factory=list)

    @functools.cached_property
    def incoming(self) -> dict[str, list[Arrow]]:
        found: dict[str, list[Arrow]] = {box: [] for box in self.boxes}
        for arrow in self.arrows:
            found[arrow.head].append(arrow)
        return found

    @functools.cached_property
    def fan_out(self) -> Counter[str]:
        return Counter(arrow.tail for arrow in self.arrows)

    @functools.cached_property
    def sides(self) -> dict[Arrow, int]:
        """An input that starts here and serves only one box stands on its side -1 or 1, off the main line."""
        sides: dict[Arrow, int] = {}
        for arrows in self.incoming.values():
            spare = [a for a in arrows if not self.incoming[a.tail] and self.fan_out[a.tail] == 1]
            spare = spare[1:] if len(spare) == len(arrows) else spare
            sides.update(zip(spare, (-1, 1), strict=False) if len(spare) <= 2 else [])
        return sides

    @property
    def is_chain(self) -> bool:
        main_inputs = Counter(arrow.head for arrow in self.arrows if arrow not in self.sides)
        is_connected = len(self.arrows) == len(self.boxes) - 1
        return is_connected and max([1, *self.fan_out.values(), *main_inputs.values()]) == 1

    @functools.cached_property
    def ranks(self) -> dict[str, int]:
        """How many arrows lie on the longest way from each box to the end."""
        ranks = dict.fromkeys(self.boxes, 0)
        for box in reversed(self.boxes):
            for arrow in self.incoming[box]:
                ranks[arrow.tail] = max(ranks[arrow.tail], ranks[box] + 1)
        return ranks

    def span(self, arrow: Arrow) -> int:
        return self.ranks[arrow.tail] - self.ranks[arrow.head]

    @property
    def is_large(self) -> bool:
        work = sum(map(self.span, self.arrows))  # an arrow must be steered past each rank that it crosses
        return work > MOST_FOR_GRAPHVIZ

    def with_tags(self, tag_for: Callable[[str], str]) -> "Sketch":
        """Start each arrow that would cross the picture at a tag instead: a small box that names its tail.

        Circuit diagrams do the same. It is for an input that is used all over, such as a loop's weight.
        """
        users = Counter(tail for tail, _ in {(arrow.tail, arrow.head) for arrow in self.arrows})
        boxes, arrows, is_large = dict(self.boxes), [], self.is_large
        for arrow in self.arrows:
            is_used_all_over = not self.incoming[arrow.tail] and users[arrow.tail] >= MANY_USES
            if (is_used_all_over and self.span(arrow) > 1) or (is_large and self.span(arrow) > LONGEST_ARROW):
                boxes[f"{arrow.name}_tag"] = tag_for(arrow.tail)
                arrow = arrow._replace(tail=f"{arrow.name}_tag")
            arrows.append(arrow)
        return Sketch(boxes, arrows, self.bands)
