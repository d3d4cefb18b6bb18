"""Reading the `X` and `y` that were given to `tg.playground`."""

import datetime
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tinygrad_edu.evaluation import labels
from tinygrad_edu.playgrounds.settings import MOST_POINTS
from tinygrad_edu.support import frames, tables
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.columns import TEXT, Columns
from tinygrad_edu.support.text import shorten
from tinygrad_edu.viz import style

MOST_COLUMNS, MOST_CLASSES = 1000, len(style.CLASSES)
LARGEST, LEAST_SPREAD = 1e100, 1e-100  # so that squares can be held


@dataclass
class OwnTable:
    names: list[str]  # of the columns of numbers, from which the page chooses two
    X: Array  # with NaN for a gap
    y: Array
    classes: list[str] | None
    notes: list[str]

    def first_choice(self) -> list[int]:
        """The first two columns, but passing over those of a few values, which would show only as stripes."""
        has_few = [len(np.unique(column)) < 10 for column in self.X.T]
        return sorted(np.argsort(has_few, kind="stable")[:2].tolist())


def read_table(X: Any, y: Any) -> OwnTable:
    if X is None or y is None:
        raise TypeError("Give both the inputs and the targets, as in tg.playground(X, y), or give neither.")
    if isinstance(y, str):
        raise TypeError(
            f"y must be the targets themselves, and not the name {y!r:.40}. With pandas, write "
            'tg.playground(table.drop(columns="target"), table["target"]).'
        )
    names, numbers = _as_numbers(X)
    y = tables.as_array(y, "y")
    has_target = _has_target(y)
    tables.check_same_length(numbers, has_target)
    numbers, (y, classes) = numbers[has_target], _targets(y[has_target])
    notes = [] if classes else ["y is taken to be a quantity. The network learns it standardized."]
    if not has_target.all():
        notes.append(f"Rows with a gap in y are left out: {np.sum(~has_target):,} of {len(has_target):,}.")
    if len(y) > MOST_POINTS:
        notes.append(f"To stay quick, this uses {MOST_POINTS:,} of your {len(y):,} rows, picked at random.")
        rows = _sample_of(y)
        numbers, y = numbers[rows], y[rows]
    varies = np.fmax.reduce(numbers) > np.fmin.reduce(numbers) + LEAST_SPREAD  # these pass over gaps
    kept = np.flatnonzero(varies)
    if not 2 <= len(kept) <= MOST_COLUMNS:
        raise ValueError(
            "The playground draws two columns of X as a plane, and can offer you a choice of up to "
            f"{MOST_COLUMNS:,}. They must hold numbers that are not all the same, and X has {len(kept):,} "
            "such. If numbers were read as text, convert them with pd.to_numeric. To pick columns of a "
            'table, write X[["height", "weight"]].'
        )
    if left_out := [names[j] for j in np.flatnonzero(~varies)]:
        notes.append(
            f"Columns of text or dates, or that never vary, are left out: {shorten(', '.join(left_out))}."
        )
    numbers = numbers[:, kept].astype(np.float64)
    if max(np.nanmax(np.abs(numbers)), np.abs(y).max()) > LARGEST:
        raise ValueError(f"The data holds a number beyond {LARGEST:g}. If it stands for a gap, make it NaN.")
    return OwnTable([shorten(names[j]) for j in kept], numbers, y, classes, notes)


def _as_numbers(X: Any) -> tuple[list[str], Array]:
    """Each column's name, and the table with nothing but gaps in the columns that hold no numbers."""
    if table := frames.as_table(X):
        cells = [np.full(len(column), np.nan) if _holds_times(column) else column for column in table.columns]
        X = replace(table, columns=cells)
    elif (array := tables.as_array(X, "X")).ndim == 1:
        X = array[:, None]  # so that it is told that one column is too few
    columns, numbers = Columns.learn(X)
    if TEXT in columns.kinds:
        numbers = np.where(np.array(columns.kinds) == TEXT, np.nan, numbers)
    return [columns.name(j) for j in range(len(columns.kinds))], numbers


def _holds_times(column: Array) -> bool:
    cells = column.values if isinstance(column, frames.Coded) else column
    times = datetime.date | datetime.time | datetime.timedelta
    return column.dtype.kind in "mM" or (column.dtype == object and any(isinstance(x, times) for x in cells))


def _has_target(y: Array) -> Array:
    if not (y.ndim and y.size):
        raise ValueError(f"y must have a target for each row of X, but its shape is {y.shape}.")
    is_gap = np.frompyfunc(tables.is_missing, 1, 1)(y).astype(bool) if y.dtype == object else y != y
    return ~is_gap.reshape(len(y), -1).any(1)


def _sample_of(y: Array) -> Array:
    """Rows at random, but with the least and the greatest target, so that there is something to learn."""
    extremes = [y.argmin(), y.argmax()]
    others = np.random.default_rng(0).permutation(np.delete(np.arange(len(y)), extremes))
    return np.sort([*extremes, *others[: MOST_POINTS - 2]])


def _targets(y: Any) -> tuple[Array, list[str] | None]:
    """Class numbers and the classes' names; or a quantity and None."""
    is_text = labels.is_text(tables.as_array(y, "y"))
    values = labels.as_labels(y, "y") if is_text else labels.without_column_axis(tables.as_numbers(y, "y"))
    values = values.argmax(1) if labels.is_one_hot(values) else values
    if values.ndim != 1:
        raise ValueError(
            f"y must hold one target for each row, but its shape is {values.shape}. Pick a column."
        )
    different, numbers = np.unique(values, return_inverse=True)
    quantity = (numbers if is_text else values).astype(np.float64)  # in which the limits below can be held
    if quantity.max() <= quantity.min() + LEAST_SPREAD:
        raise ValueError(f"Every target in y is {values[0].item()!r:.40}, so there is nothing to learn.")
    is_whole = not (quantity % 1).any() and np.abs(quantity).max() <= 2**53
    if not (is_text or (is_whole and len(different) <= MOST_CLASSES)):
        return quantity, None
    if len(different) > MOST_CLASSES:
        raise ValueError(
            f"y has {len(different):,} classes, and the playground has colours for {MOST_CLASSES}. Keep the "
            "rows of a few classes. If y is a quantity that was read as text, convert it with "
            "pd.to_numeric."
        )
    names = labels.classes_in(labels.as_labels(values, "y"))  # which warns of two spellings of one class
    return numbers, [shorten(str(name), 30) for name in names]
