"""From the strokes of a pen to an image like those of `load_digits`."""

from typing import Any

import numpy as np

from tinygrad_edu.support.arrays import Array

LONGEST_DRAWING = 2000  # points
# The data set's digits were each fitted to 32 by 32 dots, which were then counted in blocks of 4 by 4.
DOTS, BLOCK, PEN_RADIUS, WIDEST = 32, 4, 2.7, 17


def image_of(strokes: Any) -> Array:
    """A drawing as 8 by 8 pixels, prepared as the data set was. Each stroke is a list of `[across, down]`."""
    try:
        lines = [np.array(stroke, float).reshape(len(stroke), 2) for stroke in strokes]
        points = np.concatenate(lines)
    except (TypeError, ValueError, OverflowError):
        raise ValueError("A drawing is a list of strokes, each a list of points [across, down].") from None
    if not 0 < len(points) <= LONGEST_DRAWING or not (np.abs(points) <= 10).all():
        raise ValueError(
            f"A drawing can have up to {LONGEST_DRAWING:,} points, on the pad. Clear it, and draw again."
        )

    low, high = points.min(0), points.max(0)
    width, height = np.maximum(high - low, 0.02)
    scale = (DOTS - 2 * PEN_RADIUS) / max(height, width / 2)
    scales = np.array([min(scale, WIDEST / width), scale])  # the data set's digits are tall and narrow
    starts = (points - (low + high) / 2) * scales + DOTS / 2
    ends = np.roll(starts, -1, axis=0)
    lasts = np.cumsum([len(line) for line in lines]) - 1
    ends[lasts] = starts[lasts]  # where the pen is lifted

    middles = np.arange(DOTS) + 0.5
    dots = np.stack(np.meshgrid(middles, middles), axis=-1).reshape(-1, 2)
    is_inked = _distance_to_lines(dots, starts, ends) <= PEN_RADIUS
    return is_inked.reshape(DOTS // BLOCK, BLOCK, DOTS // BLOCK, BLOCK).mean((1, 3))


def _distance_to_lines(dots: Array, starts: Array, ends: Array) -> Array:
    """From each dot to the nearest place on any of the straight pieces that run from a start to its end."""
    along, to_dot = ends - starts, dots[:, None] - starts
    how_far = (to_dot * along).sum(-1) / np.maximum((along**2).sum(-1), 1e-9)  # 0 at the start, 1 at the end
    nearest = np.clip(how_far, 0, 1)[..., None] * along
    return np.linalg.norm(to_dot - nearest, axis=-1).min(1)
