"""The direction and the size that a picture is asked to have."""

from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np

from tinygrad_edu.support.errors import look_up
from tinygrad_edu.viz.layout.placed import X, Y

MOST_INCHES = 200  # the largest page of a PDF


class Frame(NamedTuple):
    """What the user asked for: the axis along which the picture runs, and its size in inches."""

    axis: int | None = None
    size: tuple[float, float] | None = None

    @classmethod
    def checked(cls, direction: str | None, size: Any) -> Self:
        axis = None if direction is None else look_up("direction", direction, {"right": X, "down": Y})
        if size is None:
            return cls(axis)
        sides = np.array(size, object).ravel()
        if len(sides) != 2 or not all(isinstance(n, Real) and 1 <= float(n) <= MOST_INCHES for n in sides):
            raise ValueError(
                f"size is a width and a height in inches, each from 1 to {MOST_INCHES}, as in size=(12, 6) "
                f"for a slide, not {size!r:.60}. For more pixels, use .save(path, dpi=300)."
            )
        return cls(axis, (float(sides[0]), float(sides[1])))

    def axis_or(self, usual: int) -> int:
        return usual if self.axis is None else self.axis
