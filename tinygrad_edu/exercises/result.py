"""What a check found."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tinygrad_edu.support.printing import for_printing


@dataclass
class Result:
    """What the checker found. It prints as its message, and counts as true if the check passed.

    Attributes:
        name: What was checked.
        passed: Whether it is right.
        message: What went wrong and why, or what was learnt.
    """

    name: str
    passed: bool
    message: str
    _picture: Callable[[], Any] | None = field(default=None, compare=False)

    def draw(self) -> Any:
        """A picture of the graph in which a gradient was wrong, with the first wrong node in red."""
        if self._picture is None:
            raise ValueError("There is nothing to draw: only a wrong gradient has a picture.")
        return self._picture()

    def __bool__(self) -> bool:
        return self.passed

    @for_printing
    def __repr__(self) -> str:
        return self.message
