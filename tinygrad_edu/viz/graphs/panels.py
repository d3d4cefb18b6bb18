"""An array as part of a card: a handful of numbers is printed, and more make a heat-map."""

import math

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.viz import style
from tinygrad_edu.viz.graphs.notation import figure
from tinygrad_edu.viz.markup import cell, stack, table, text

MOST_PRINTED = 16
MOST_MAPS = 4
WIDTH, HEIGHT = 128, 72  # the room for a heat-map, in points
SHADES = 12  # on each side of zero
PALETTE = [style.signed_colour(n / SHADES) if n else "#f3f4f6" for n in range(-SHADES, SHADES + 1)] + [
    style.ALARM
]


def is_printed(shape: tuple[int, ...], role: str) -> bool:
    """Data may have longer rows, as it has no gradient beside it and labels are short."""
    columns = shape[-1] if shape else 1
    return len(shape) <= 2 and math.prod(shape) <= MOST_PRINTED and columns <= (10 if role == "data" else 4)


def panel(array: Array, role: str, most_cells: int, colour: str = style.INK) -> str:
    """`role` says how to read the axes, and `most_cells` limits a heat-map's detail."""
    if array.size == 0:
        return text("empty", 10, style.FAINT)
    if is_printed(array.shape, role):
        rows = np.atleast_2d(array)
        align = "right" if min(rows.shape) > 1 else "center"
        return table(
            ("".join(cell(text(f" {figure(x, 3)} ", 11, colour), align=align) for x in row) for row in rows),
            cellpadding=3,
        )

    maps, note = _as_maps(array.astype(np.float64), role)
    blocks = _block_shape(maps.shape[1:], most_cells // len(maps), WIDTH // 3)
    shrunk = _block_means(maps, blocks)
    limit = np.abs(shrunk[np.isfinite(shrunk)]).max(initial=0) or 1
    room = WIDTH if len(maps) == 1 else 1.5 * WIDTH / len(maps)
    side = int(np.clip(min(room / shrunk.shape[2], HEIGHT / shrunk.shape[1]), 3, 10))
    pictures = table(["".join(cell(_heat_map(each / limit, side)) for each in shrunk)], cellpadding=2)
    shrinkage = f"cell = mean of {blocks[0]}×{blocks[1]}" if blocks != (1, 1) else ""
    notes = (text(line, 9, style.FAINT) for line in (note, shrinkage) if line)
    return stack(pictures, text(summary(array), 10, colour), *notes)


def summary(array: Array) -> str:
    """Such as `0 … 3.9, 47% zero`."""
    finite = array[np.isfinite(array)]
    parts = [f"{figure(finite.min(), 2)} … {figure(finite.max(), 2)}"] if finite.size else []
    if finite.size < array.size:
        parts.append(f"{array.size - finite.size:,} not finite")
    elif array.size and (zeros := float(np.mean(array == 0))) >= 0.1:
        parts.append(f"{zeros:.0%} zero")
    return ", ".join(parts)


def _as_maps(array: Array, role: str) -> tuple[Array, str]:
    """The array as a few matrices, with a note on what they show."""

    def first(maps: Array, what: str) -> tuple[Array, str]:
        count = f"first {MOST_MAPS} of {len(maps)}" if len(maps) > MOST_MAPS else len(maps)
        return maps[:MOST_MAPS], f"{count} {what}"

    if array.ndim == 4 and role == "parameter":
        return first(np.moveaxis(array[:, :, 0], -1, 0), "filters, input channel 0")
    if array.ndim == 4 and array.shape[-1] == 1:
        return first(array[..., 0], "images")
    if array.ndim == 4:
        return first(np.moveaxis(array[0], -1, 0), "channels of example 0")
    if array.ndim == 3 and role != "parameter":
        return (
            (array[None, ..., 0], "a row per example")
            if array.shape[-1] == 1
            else (array[0].T[None], "example 0, a row per channel")
        )
    side = math.isqrt(array.shape[-1])
    if array.ndim == 2 and role == "data" and side >= 8 and side**2 == array.shape[-1] and array.min() >= 0:
        return first(array.reshape(-1, side, side), f"rows, as {side}×{side}")
    return array.reshape(1, -1, array.shape[-1]), "leading axes merged" * (array.ndim > 2)


def _block_shape(shape: tuple[int, ...], most_cells: int, most_columns: int) -> tuple[int, int]:
    """The smallest block whose means fit the room and the budget."""
    height, width = shape
    rows, columns = math.ceil(height / (HEIGHT // 3)), math.ceil(width / most_columns)
    if height == width:
        rows = columns = max(rows, columns)
    while math.ceil(height / rows) * math.ceil(width / columns) > max(most_cells, 16):
        tall, wide = height / rows >= width / columns, width / columns >= height / rows
        rows, columns = rows + tall * max(rows // 8, 1), columns + wide * max(columns // 8, 1)
    return rows, columns


def _block_means(maps: Array, block: tuple[int, int]) -> Array:
    """Taking every nth row instead would draw stripes that are not there."""
    with np.errstate(all="ignore"):
        for axis, size in zip((1, 2), block, strict=True):
            starts = np.arange(0, maps.shape[axis], size)
            counts = np.diff(starts, append=maps.shape[axis])
            maps = np.add.reduceat(maps, starts, axis) / counts.reshape(-1, *[1] * (2 - axis))
    return maps


def _heat_map(shares: Array, side: int) -> str:
    shades = np.where(np.isfinite(shares), np.rint(shares * SHADES) + SHADES, -1).astype(int).tolist()
    cells = [cell(bgcolor=colour, width=side, height=side, fixedsize="true") for colour in PALETTE]
    height, width = (side * n for n in shares.shape)
    return table(
        ("".join(cells[shade] for shade in row) for row in shades),
        fixedsize="true",
        width=width,
        height=height,
    )


def colour_key() -> str:
    return "".join(text("█", 12, colour) for colour in PALETTE[:-1:3])
