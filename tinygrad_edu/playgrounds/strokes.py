"""From the strokes of a pen to an image like those of `load_digits`."""

from typing import Any

import numpy as np

from tinygrad_edu.support.arrays import Array

MOST_POINTS = 2000  # of a drawing
# The data set's digits were each fitted to 32 by 32 dots, which were then counted in blocks of 4 by 4.
DOTS, BLOCK, PEN_RADIUS, WIDEST = 32, 4, 2.7, 17


def image_of(strokes: Any) -> Array:
    """A drawing as 8 by 8 pixels, prepared as the data set was. Each stroke is a list of `[across, down]`."""
    try:
        lines = [np.array(stroke, float).reshape(len(stroke), 2) for stroke in strokes]
        points = np.concatenate(lines)
    except (TypeError, ValueError, OverflowError):
        raise ValueError("A drawing is a list of strokes, each a list of points [across, down].") from None
    if not 0 < len(points) <= MOST_POINTS or not (np.abs(points) <= 10).all():
        raise ValueError(
            f"A drawing can have up to {MOST_POINTS:,} points, on the pad. Clear it, and draw again."
        )

    low, high = points.min(0), points.max(0)
    width, height = np.maximum(high - low, 0.02)
    scale = (DOTS - 2 * PEN_RADIUS) / max(height, width / 2)
    scales = np.array([min(scale, WIDEST / width), scale])  # the data set's digits are tall and narrow
    starts = (points - (low + high) / 2) * scales + DOTS / 2
    ends = np.roll(starts, -1, axis=0)
    lasts = np.cumsum([len(line) for line in lines]) - 1
    ends[lasts] = starts[lasts]  # where the pen is lifted

    dots = np.stack(np.meshgrid(*2 * [np.arange(DOTS) + 0.5]), axis=-1).reshape(-1, 1, 2)
    along = ends - starts
    how_far = np.clip(((dots - starts) * along).sum(-1) / np.maximum((along**2).sum(-1), 1e-9), 0, 1)
    distance = np.linalg.norm(starts + how_far[..., None] * along - dots, axis=-1).min(1)
    side = DOTS // BLOCK
    return (distance <= PEN_RADIUS).reshape(side, BLOCK, side, BLOCK).mean((1, 3))
