"""Arrays as the page draws them: as coloured cells, and as the line along which they cross zero."""

import base64
from collections.abc import Sequence

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.viz import style

LEVELS = 127  # on each side of zero
# With one output, a positive one means class 1, so that class has the colour of positive numbers.
CLASS_COLOURS = (style.NEGATIVE, style.POSITIVE, *style.CLASSES[2:])
PALETTE = [style.signed_colour(level / LEVELS) for level in range(-LEVELS, LEVELS + 1)]


def each_signed(arrays: Array) -> list[str]:
    """Arrays of numbers from −1 to 1, with each number as a byte, which is its place in the palette."""
    return [_as_text(each) for each in _as_bytes(LEVELS + LEVELS * np.clip(arrays, -1, 1))]


def signed(array: Array) -> str:
    return each_signed(array[None])[0]


def scaled_to_one(values: Array, axis: int | None = None) -> Array:
    largest = np.abs(values).max(axis, keepdims=True)
    return values / np.where(largest > 0, largest, 1)


def tinted(colours: Sequence[str], which: Array, strength: Array) -> str:
    """Red, green and blue for each cell: one of the colours, mixed with white."""
    channels = np.array([list(bytes.fromhex(colour[1:])) for colour in colours])
    return _as_text(_as_bytes(255 + (channels[which] - 255) * strength[..., None]))


def _as_bytes(values: Array) -> Array:
    return (values + 0.5).astype(np.uint8)


def _as_text(values: Array) -> str:
    return base64.b64encode(values.tobytes()).decode()


def zero_line(values: Array) -> Array:
    """Where a grid of values changes sign: pieces of line, `(pieces, 2 ends, column and row)`.

    This is "marching squares". Each square of four neighbours is crossed on none, two or all four of its
    sides, so the crossings, taken in order, pair up into pieces.

    >>> zero_line(np.array([[-1.0, 3.0], [-1.0, 1.0]])).tolist()
    [[[0.25, 0.0], [0.5, 1.0]]]
    """
    round_a_square = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])
    corners = np.stack([values[:-1, :-1], values[:-1, 1:], values[1:, 1:], values[1:, :-1]], axis=-1)
    following = np.roll(corners, -1, axis=-1)
    crossed = row, column, side = np.nonzero((corners > 0) != (following > 0))
    how_far = corners[crossed] / (corners[crossed] - following[crossed])
    start, end = round_a_square[side], round_a_square[side + 1]
    return (np.column_stack([column, row]) + start + how_far[:, None] * (end - start)).reshape(-1, 2, 2)
