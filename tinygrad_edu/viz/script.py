"""The steps through a picture, which the web page and the slides both follow.

Parts of the picture go by their ids in its SVG, such as `card3`, `card3-gradient` and `edge2-label`.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Question(NamedTuple):
    """What a learner may be asked before a step is shown."""

    prompt: str
    answers: Sequence[float]  # the engine's, and then what the rounded numbers on the cards lead to
    given: str  # the numbers to work from


class Step(NamedTuple):
    phase: str  # "start", "forward", "backward" or "end"
    sentence: str
    card: str  # the one that it is about
    result: str = ""  # the value or the gradient that it reveals
    near: Sequence[str] = ()  # the cards from which it is computed, to be shown too if there is room
    arrow: str = ""  # along which a gradient comes back
    note: str = ""
    question: Question | None = None

    @property
    def label(self) -> str:
        """The arrow's, which holds the local derivative. Not every arrow has one."""
        return self.arrow and f"{self.arrow}-label"

    @property
    def reveals(self) -> list[str]:
        return [part for part in (self.result, self.label, self.arrow and f"{self.arrow}-back") if part]


class Script(NamedTuple):
    steps: Sequence[Step] = ()
    cards: Mapping[str, Mapping[str, Any]] = {}  # what each shows when it is opened
    never_shown: Sequence[str] = ()  # parts that give the ending away
