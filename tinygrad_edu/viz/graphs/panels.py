"""An array as part of a card: a handful of numbers is printed, and more make a heat-map."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tinygrad_edu.support.arrays import Array, Shape
from tinygrad_edu.viz import style
from tinygrad_edu.viz.graphs.notation import figure
from tinygrad_edu.viz.graphs.views import View
from tinygrad_edu.viz.markup import cell, part, stack, table, text

MOST_PRINTED = 16
WIDTH, HEIGHT = 128, 84  # the room for a heat-map, in points
SMALLEST_CELL, LARGEST_CELL = 3, 10
SHADES = 12  # on each side of zero
PALETTE = [style.signed_colour(n / SHADES) if n else "#f3f4f6" for n in range(-SHADES, SHADES + 1)]
MASKED = "#9aa5b1"
FAR_BELOW = -1e8  # a mask adds −∞, or a number such as −1e9 that has the same effect on a softmax


def is_printed(shape: Shape, role: str) -> bool:
    """Data may have longer rows, as it has no gradient beside it and labels are short."""
    columns = shape[-1] if shape else 1
    return len(shape) <= 2 and math.prod(shape) <= MOST_PRINTED and columns <= (10 if role == "data" else 4)


def printed(array: Array, colour: str, write: Callable[[Any], str] = lambda x: figure(x, 3)) -> str:
    rows = np.atleast_2d(array)
    align = "right" if min(rows.shape) > 1 else "center"
    cells = ("".join(cell(text(f" {write(x)} ", 11, colour), align=align) for x in row) for row in rows)
    return table(cells, cellpadding=3)


def heat_maps(array: Array, view: View, block: tuple[int, int], name: str, colour: str) -> str:
    """Each cell is the mean of a block. The maps have ids, by which the web page finds a cell."""
    maps = view.matrices(array).astype(np.float64)
    shrunk = _block_means(maps, masked(maps), block)
    limit = np.abs(shrunk[np.isfinite(shrunk)]).max(initial=0) or 1
    room = WIDTH if len(maps) == 1 else 1.5 * WIDTH / len(maps)
    side = int(np.clip(min(room / shrunk.shape[2], HEIGHT / shrunk.shape[1]), SMALLEST_CELL, LARGEST_CELL))
    rows = ["".join(cell(part(f"{name}-map{i}", _map(each / limit, side))) for i, each in enumerate(shrunk))]
    if captions := view.captions():
        rows.append("".join(cell(text(caption, 10, style.FAINT)) for caption in captions))
    notes = view.notes() + [f"cell = mean of {block[0]}×{block[1]}"] * (block != (1, 1))
    lines = (text(note, 10, style.FAINT) for note in notes)
    return stack(table(rows, cellpadding=2), *lines, text(summary(array), 10, colour))


def masked(array: Array) -> Array:
    """Where a mask has pushed the numbers so far down that they would flatten the colours of all the rest."""
    low = array <= FAR_BELOW
    stands_apart = low.any() and not low.all() and np.abs(array[~low]).max() < -FAR_BELOW / 1000
    return low if stands_apart else array == -np.inf


def summary(array: Array) -> str:
    """Such as `0 … 3.9, 47% zero`."""
    hidden = masked(array)
    usual = array[np.isfinite(array) & ~hidden]
    parts = [f"{figure(usual.min(), 2)} … {figure(usual.max(), 2)}"] if usual.size else []
    if usual.size == array.size > 0 and usual.min() == usual.max():
        return f"all {figure(usual.min(), 2)}"
    if hidden.any():
        parts.append(f"{hidden.sum():,} {'masked' if np.isfinite(array[hidden]).all() else 'at −∞'}")
    if broken := array.size - usual.size - hidden.sum():
        parts.append(f"{broken:,} not finite")
    elif array.size and not hidden.any() and (zeros := float(np.mean(array == 0))) >= 0.1:
        parts.append(f"{zeros:.0%} zero")
    return ", ".join(parts)


def block_shape(view: View, most_cells: int) -> tuple[int, int]:
    """The smallest block whose means fit the room, and the budget of cells."""
    height, width = (max(view.shape[axis], 1) for axis in (view.down, view.across))
    room = WIDTH if view.shown <= 1 else 2 * WIDTH // view.shown
    rows, columns = math.ceil(height / (HEIGHT // SMALLEST_CELL)), math.ceil(width / (room // SMALLEST_CELL))
    if height == width:
        rows = columns = max(rows, columns)
    while math.ceil(height / rows) * math.ceil(width / columns) > max(most_cells // max(view.shown, 1), 4):
        tall, wide = height / rows >= width / columns, width / columns >= height / rows
        rows, columns = rows + tall * max(rows // 8, 1), columns + wide * max(columns // 8, 1)
    return rows, columns


def _block_means(maps: Array, hidden: Array, block: tuple[int, int]) -> Array:
    """Taking every nth row instead would draw stripes that are not there. A hidden block is −∞."""
    sums, counts = np.where(hidden, 0, maps), (~hidden).astype(int)
    with np.errstate(all="ignore"):
        for axis, size in zip((1, 2), block, strict=True):
            starts = np.arange(0, maps.shape[axis], size)
            sums, counts = np.add.reduceat(sums, starts, axis), np.add.reduceat(counts, starts, axis)
        return np.where(counts > 0, sums / counts, -np.inf)


def _map(shares: Array, side: int) -> str:
    colours = [*PALETTE, MASKED, style.ALARM]
    cells = [cell(bgcolor=colour, width=side, height=side, fixedsize="true") for colour in colours]
    shades = np.select([np.isfinite(shares), shares == -np.inf], [np.rint(shares * SHADES) + SHADES, -2], -1)
    rows = ("".join(cells[shade] for shade in row) for row in shades.astype(int).tolist())
    height, width = (side * n for n in shares.shape)
    return table(rows, fixedsize="true", width=width, height=height)


def colour_key() -> str:
    return "".join(text("█", 12, colour) for colour in PALETTE[::3])
