"""What a gradient is: nudge each input a little, and see how far the result moves."""

from collections.abc import Callable

import numpy as np


def nudge_gradient(f: Callable[[np.ndarray], float], x: np.ndarray, step: float = 1e-6) -> np.ndarray:
    """The slope of f along each element of x, in an array of x's shape."""
    gradient = np.zeros(x.shape)
    for index in np.ndindex(x.shape):
        nudge = np.zeros(x.shape)
        nudge[index] = step
        gradient[index] = (f(x + nudge) - f(x - nudge)) / (2 * step)
    return gradient
