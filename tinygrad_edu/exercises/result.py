"""What a check found."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tinygrad_edu.support.printing import for_printing


@dataclass
class Result:
    """What `check` found when it tried your answer to an exercise.

    Print it to read the message, or leave it as the last line of a notebook's cell. It counts as true if the
    check passed, so you can write `if check(softmax):` or `assert check(softmax)`.

    Attributes:
        name: The name of the function or class that was checked, as the exercise calls it.
        passed: Whether your answer is right.
        message: What went wrong and why, or what was learnt.

    Example:
        >>> from tinygrad_edu.exercises import check
        >>> def f1(P, R):
        ...     return P * R
        >>> result = check(f1)
        >>> result.name, result.passed, bool(result)
        ('f1', False, False)
    """

    name: str
    passed: bool
    message: str
    _picture: Callable[[], Any] | None = field(default=None, compare=False)

    def draw(self) -> Any:
        """Draw the graph in which one of your gradients was wrong, with the first wrong node in red.

        Each node is one step of the calculation, and shows its value and the gradient that you gave it.
        Gradients flow from right to left, and one mistake spoils all that follow, so mend the red one first.

        Returns:
            A picture, which shows itself in a notebook. Anywhere else, write it with `.save("graph.svg")`.

        Raises:
            ValueError: If the check passed, or failed for any reason but a wrong gradient in a graph.

        Example:
            This answer forgets that the gradient of `w` is that of `c` times `x`.

            >>> from tinygrad_edu.exercises import check
            >>> def by_hand(w, x, b, y):
            ...     d = w * x + b - y
            ...     return {"J": d**2 / 2, "dJ_dd": d, "dJ_da": d, "dJ_dc": d, "dJ_db": d, "dJ_dw": d}
            >>> picture = check(by_hand, seed=0).draw()
            >>> picture.title
            'The gradients from your by_hand'
        """
        if self._picture is None:
            raise ValueError("There is nothing to draw: only a wrong gradient has a picture.")
        return self._picture()

    def __bool__(self) -> bool:
        return self.passed

    @for_printing
    def __repr__(self) -> str:
        return self.message
