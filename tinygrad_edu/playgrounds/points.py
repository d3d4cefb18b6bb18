"""The points that a run trains on: made up, painted, or two columns of the user's own table."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tinygrad_edu import data
from tinygrad_edu.playgrounds.own_table import OwnTable
from tinygrad_edu.playgrounds.settings import PAINTED_REACH, Settings
from tinygrad_edu.support.arrays import Array

FEWEST = 6


@dataclass
class Points:
    X: Array
    y: Array
    classes: list[str] | None  # their names, or None if y is a quantity
    axes: tuple[str, str] = ("x₁", "x₂")
    call: str | None = None  # the Python that makes them, if any does
    reach: float | None = None  # how far the plane goes from 0, if not just as far as they do
    notes: list[str] = field(default_factory=list)

    @property
    def corners(self) -> Array:
        """The lower left and the upper right of the plane that shows them."""
        if self.reach:
            return self.reach * np.array([[-1.0, -1.0], [1.0, 1.0]])
        low, high = self.X.min(0), self.X.max(0)
        margin = 0.06 * np.where(high > low, high - low, np.maximum(np.abs(low), 1))
        return np.array([low - margin, high + margin])

    @property
    def are_enough(self) -> bool:
        return len(self.y) >= FEWEST and len(np.unique(self.y)) > 1


def points_for(settings: Settings, table: OwnTable | None) -> Points:
    m, noise = settings.points, settings.noise
    match settings.data:
        case "own" if table:
            return _from_table(table, settings.across, settings.up)
        case "painted":
            return _painted(np.array(settings.painted).reshape(-1, 3))
        case "coffee":
            points = _made_by(data.make_coffee_roasting, m)
            points.classes, points.axes = ["bad", "good"], ("temperature, °C", "minutes")
            return points
        case "blobs":
            return _made_by(data.make_blobs, m, classes=3, spread=round(0.2 + noise, 10))
    maker = {"spirals": data.make_spirals, "ring": data.make_ring, "xor": data.make_xor}[settings.data]
    return _made_by(maker, m, noise=noise)


def _made_by(maker: Callable[..., tuple[Array, Array]], m: int, **options: Any) -> Points:
    X, y = maker(m, **options)
    arguments = ", ".join([str(m), *(f"{name}={value!r}" for name, value in options.items())])
    return Points(X, y, _numbered(y), call=f"tg.data.{maker.__name__}({arguments})")


def _painted(rows: Array) -> Points:
    y = rows[:, 2].astype(int)
    points = Points(rows[:, :2], y, _numbered(y), reach=PAINTED_REACH)
    if not points.are_enough:
        points.notes.append(
            f"Click or drag on the plane, to paint at least {FEWEST} points in two or three colours."
        )
    return points


def _numbered(y: Array) -> list[str]:
    return [f"class {k}" for k in range(y.max(initial=1) + 1)]


def _from_table(table: OwnTable, across: int, up: int) -> Points:
    X, axes = table.X[:, [across, up]], (table.names[across], table.names[up])
    is_filled = ~np.isnan(X).any(1)
    reach = None if is_filled.any() else 1
    points = Points(X[is_filled], table.y[is_filled], table.classes, axes, reach=reach, notes=[*table.notes])
    if gaps := len(X) - len(points.X):
        points.notes.append(f"Rows with a gap in these two columns are left out: {gaps} of {len(X)}.")
    if not points.are_enough:
        points.notes.append(
            f"Training needs {FEWEST} rows, with two different targets. Choose other columns."
        )
    return points
