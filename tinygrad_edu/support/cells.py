"""What the cells of one column hold, and which of them are the same category."""

import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from tinygrad_edu.support import tables
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import warn
from tinygrad_edu.support.frames import Coded

Cell: TypeAlias = bool | int | float | str | None  # None is a gap
UNSEEN = -1
_DECIMAL = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_WHOLE = re.compile(r"(-?(?:0|[1-9]\d*))\.0*")
_TRUTHS = {"true": 1.0, "false": 0.0}


class Cells(NamedTuple):
    """A column, with each different cell read only once: row `i` holds `distinct[of_row[i]]`."""

    distinct: list[Cell]
    of_row: Array

    @classmethod
    def of(cls, column: Array, name: str, is_declared: bool = False) -> Self:
        if isinstance(column, Coded):
            return cls([_read(cell, name, is_declared) for cell in column.values], column.codes)
        if column.dtype == "timedelta64[ns]":
            warn(
                f"Column {name!r} holds lengths of time, which are read as nanoseconds. Choose a unit "
                "yourself, as in column.dt.total_seconds()."
            )
            column = column / np.timedelta64(1, "ns")
        position = defaultdict[Any, int](itertools.count().__next__)
        cells = list(column) if column.dtype.kind in "mM" else column.tolist()
        try:
            of_row = np.fromiter(map(position.__getitem__, cells), np.intp, len(cells))
        except TypeError:  # a cell that cannot be a dict's key, such as a list
            raise _unreadable(next(cell for cell in cells if type(cell).__hash__ is None), name) from None
        return cls([_read(cell, name, is_declared) for cell in position], of_row)

    def counts(self) -> Array:
        """How many rows hold each of the distinct cells."""
        return np.bincount(self.of_row)

    def first_row(self, cell: Cell) -> int:
        return int((self.of_row == self.distinct.index(cell)).argmax())


def _read(cell: Any, name: str, is_declared: bool) -> Cell:
    if isinstance(cell, str):
        return one_form(cell.strip()) or None
    if tables.is_missing(cell):
        return None
    if isinstance(cell, bool | np.bool_):
        return bool(cell)
    if tables.is_number(type(cell)):
        return int(cell) if isinstance(cell, int | np.integer) else float(cell)
    if is_declared or type(cell).__name__ == "Interval":  # as pd.cut makes them
        return str(cell)
    raise _unreadable(cell, name)


def _unreadable(cell: Any, name: str) -> TypeError:
    found, cure = tables.about_cell(cell)
    return TypeError(f"Column {name!r} holds {found}, which is neither a number nor text. {cure}")


def one_form(text: str) -> str:
    """Unicode can write é as one character or as two. They look the same, so they are the same."""
    return unicodedata.normalize("NFC", text)


def is_words(cell: Cell) -> bool:
    """Whether it is text that does not spell a number."""
    return isinstance(cell, str) and not _DECIMAL.fullmatch(cell)


def value_of(cell: Cell) -> float | None:
    """The number that a cell is or spells, with True as 1, and NaN for a gap. None for other words."""
    if is_words(cell):
        return _TRUTHS.get(str(cell).lower())
    return np.nan if cell is None else float(cell)


def category_of(cell: Cell, is_declared: bool = False) -> str:
    """Text keeps its spelling, so "007" is not "7". But 7.0 is 7, however it arrives."""
    whole = None if is_declared and isinstance(cell, str) else _WHOLE.fullmatch(str(cell))
    return whole[1] if whole else str(cell)


def positions_among(categories: Sequence[str], cells: Sequence[Cell], keeps_spelling: bool) -> Array:
    """Each cell's category: NaN for a gap, and `UNSEEN` if it has none.

    A file's reader may turn one column's "007" or "true" into 7 or True in one file and not in the next. So a
    cell that matches no spelling goes by its value, if only one category has that value.
    """
    by_spelling = {one_form(category): i for i, category in enumerate(categories)}
    by_spelling |= {category: i for i, category in enumerate(categories)}
    by_value: dict[float | None, int] = {}
    for i, category in enumerate(categories):
        value = value_of(category)
        by_value[value] = UNSEEN if value in by_value else i
    by_value[None] = UNSEEN

    def position(cell: Cell) -> float:
        if cell is None:
            return np.nan
        for spelling in (str(cell), category_of(cell)):
            if spelling in by_spelling:
                return by_spelling[spelling]
        is_another_spelling = keeps_spelling and isinstance(cell, str) and not is_words(cell)
        return UNSEEN if is_another_spelling else by_value.get(value_of(cell), UNSEEN)

    return np.array([position(cell) for cell in cells], float)
