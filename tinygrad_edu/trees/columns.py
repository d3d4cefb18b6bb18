"""Reading a table whose columns hold numbers, yes or no, or text, any of them with gaps."""

import numbers
import re
from dataclasses import dataclass
from statistics import mode
from typing import Any, Self

import numpy as np

from tinygrad_edu.support import tables
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import warn

NUMBER, YES_NO, TEXT = "number", "yes or no", "text"
_DECIMAL = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_NUMBER_LIKE = re.compile(r"[-+−$€£]?\s?\d[\d.,' ]*\s?[%€]?")
_MEASUREMENT = re.compile(r"[-+−]?\d[\d.,]*\s?(?P<unit>[A-Za-z°µ][A-Za-z/²³]{0,11})")
_FEW_VALUES = 10  # up to this many, as with "36 months" and "60 months", categories serve well enough


@dataclass
class Columns:
    """What each column is called and holds. A text column's `categories` are numbered in order."""

    names: list[str] | None
    kinds: list[str]
    categories: list[list[str]]
    has_gaps: list[bool]

    @classmethod
    def of(cls, X: Any) -> Self:
        self = cls(tables.column_names(X), [], [], [])
        for j, column in enumerate(_split_up(X)):
            is_declared_text = hasattr(X, "iloc") and X.dtypes.iloc[j].name == "category"
            cells = (
                None if column.dtype.kind in "biuf" and not is_declared_text else _cells(column, self.name(j))
            )
            self.has_gaps.append(bool((column != column).any()) if cells is None else None in cells)
            if cells is not None and (is_declared_text or any(isinstance(cell, str) for cell in cells)):
                if not is_declared_text:
                    _check_not_mostly_numbers(cells, self.name(j))
                    _check_not_measurements(cells, self.name(j))
                self.kinds.append(TEXT)
                self.categories.append(sorted({_category(cell) for cell in cells if cell is not None}))
            else:
                values = column if cells is None else np.array(cells, dtype=float)
                self.kinds.append(
                    YES_NO if ((values == 0) | (values == 1) | (values != values)).all() else NUMBER
                )
                self.categories.append([])
        return self

    def name(self, j: int) -> str:
        return self.names[j] if self.names else f"x[{j}]"

    def encode(self, X: Any) -> Array:
        """The table as numbers: NaN for a gap, a category's position, and -1 for one never seen."""
        X = tables.in_column_order(X, self.names)
        columns = _split_up(X)
        if len(columns) != len(self.kinds):
            raise ValueError(f"The model was trained on {len(self.kinds)} columns, but X has {len(columns)}.")
        if isinstance(columns, np.ndarray) and columns.dtype.kind in "biuf" and TEXT not in self.kinds:
            encoded = columns.T  # a plain array needs no copy
        else:
            encoded = np.column_stack([self._encode_column(j, column) for j, column in enumerate(columns)])
        if encoded.dtype.kind == "f" and np.isinf(encoded).any():
            place = tables.describe_place(np.argwhere(np.isinf(encoded))[0], X)
            raise ValueError(f"X holds infinity in {place}. Replace it with a number, or with NaN for a gap.")
        return encoded

    def _encode_column(self, j: int, column: Array) -> Array:
        if self.kinds[j] != TEXT and column.dtype.kind in "biuf":
            return column.astype(np.float64)
        cells = _cells(column, self.name(j))
        if self.kinds[j] == TEXT:
            positions = {category: i for i, category in enumerate(self.categories[j])}
            return np.array(
                [np.nan if cell is None else positions.get(_category(cell), -1) for cell in cells], float
            )
        for row, cell in enumerate(cells):
            if isinstance(cell, str):
                raise ValueError(
                    f"Column {self.name(j)!r} held numbers in training, but row {row} has {cell!r:.40}."
                )
        return np.array(cells, dtype=float)


def _split_up(X: Any) -> Any:
    """The table's columns, each an array."""
    names = getattr(getattr(X, "dtype", None), "names", None)
    columns: Any
    if hasattr(X, "columns"):
        columns = [np.asarray(X.iloc[:, j]) for j in range(X.shape[1])]
    elif names:
        columns = [np.atleast_1d(X[name]) for name in names]
    else:
        array = tables.as_array(X, "X")
        if array.ndim != 2 and array.size:
            raise ValueError(
                f"X must be a table with a row for each example, not shape {array.shape}. "
                "Use X.reshape(-1, 1) "
                "for one feature, [row] for one example, or X.reshape(len(X), -1) for images."
            )
        columns = array.T
    if not len(columns) or not len(columns[0]):
        raise ValueError("X is empty. Give it at least one row and one column.")
    return columns


def _cells(column: Array, name: str) -> list[float | str | None]:
    """Each cell as a number, as text without spaces round it, or as None for a gap."""

    def read(cell: Any) -> float | str | None:
        if isinstance(cell, str):
            return float(cell) if _DECIMAL.fullmatch(cell.strip()) else cell.strip() or None
        if isinstance(cell, numbers.Number | np.bool_):
            return None if cell != cell else float(cell)  # type: ignore[arg-type]
        if tables.is_missing(cell):
            return None
        raise TypeError(
            f"Column {name!r} holds {cell!r:.40}, which is neither a number nor text. "
            "Turn a date into numbers, "
            "such as its year and weekday."
        )

    return [read(cell) for cell in column]


def _category(cell: float | str) -> str:
    return cell if isinstance(cell, str) else repr(cell).removesuffix(".0")


def _check_not_mostly_numbers(cells: list[float | str | None], name: str) -> None:
    present = [cell for cell in cells if cell is not None]
    if 2 * sum(isinstance(cell, float) or bool(_NUMBER_LIKE.fullmatch(cell)) for cell in present) > len(
        present
    ):
        row, cell = next((row, cell) for row, cell in enumerate(cells) if isinstance(cell, str))
        warn(
            f"Column {name!r} is mostly numbers, but row {row} has {cell!r:.40}, so it is read as categories "
            'with no order. Read the file with na_values="?" or decimal=",", '
            "or convert it with pd.to_numeric."
        )


def _check_not_measurements(cells: list[float | str | None], name: str) -> None:
    """Many different numbers share one unit. Classes such as 1st and 2nd, and seats such as 12A, do not."""
    texts = {cell for cell in cells if isinstance(cell, str)}
    units = {text: match["unit"] for text in sorted(texts) if (match := _MEASUREMENT.fullmatch(text))}
    unit = mode(units.values()) if units else None
    measurements = [text for text in units if units[text] == unit]
    if len(measurements) > max(_FEW_VALUES, len(texts) / 2):
        warn(
            f"Column {name!r} holds numbers with a unit, such as {measurements[0]!r:.40}, so it is read as "
            f"categories with no order. Take the unit off with .str.removesuffix({unit!r})."
        )
