"""The verdict on one exercise, as it passes from the checker to whatever reports it."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Finding:
    passed: bool
    message: str
    picture: Any = None  # a function that draws it
    begun: bool = True  # False while nothing has been written
    stood_in: list[str] = field(default_factory=list)
    waiting: bool = False  # a milestone that is right, but needs an earlier exercise to be finished
