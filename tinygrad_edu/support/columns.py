"""Reading a table whose columns hold numbers, yes or no, or text, any of them with gaps."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tinygrad_edu.support import column_checks, frames, matching, tables
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.cells import UNSEEN, Cells, category_of, is_words, positions_among, value_of
from tinygrad_edu.support.errors import warn

NUMBER, YES_NO, TEXT = "number", "yes or no", "text"


@dataclass
class Columns:
    """What each column is called and holds. A text column's `categories` are numbered in order."""

    names: list[str] | None
    kinds: list[str]
    categories: list[list[str]]
    has_gaps: list[bool]
    keeps_spelling: bool = False  # model files of version 1 hold the category "007" as "7"

    @classmethod
    def learn(cls, X: Any, declared: Collection[int] = ()) -> tuple[Self, Array]:
        """The columns of a training table, and that table as `encode` gives it.

        The columns at the `declared` positions hold categories, even if they look like numbers.
        """
        self, table = cls(frames.header_of(X), [], [], [], keeps_spelling=True), _split_up(X)
        if (advice := frames.separator_advice(self.names)) and table.columns[0].dtype.kind not in "biuf":
            warn(advice.strip())
        encoded = [
            self._learn_column(j, column, table.is_declared[j] or j in declared)
            for j, column in enumerate(table.columns)
        ]
        return self, self._joined(encoded, table, X)

    def _learn_column(self, j: int, column: Array, is_declared: bool) -> Array:
        if column.dtype.kind in "biuf" and not is_declared:
            return self._add(_kind_of_numbers(column), [], column)
        cells = Cells.of(column, self.name(j), is_declared)
        present = [cell for cell in cells.distinct if cell is not None]
        if present and not is_declared and not any(map(is_words, present)):
            values = self._numbers(j, cells)
            return self._add(_kind_of_numbers(values), [], values)
        # A column of nothing but gaps counts as text too, so that anything may turn up in it later.
        categories = sorted({category_of(cell, is_declared) for cell in present})
        if present and not is_declared:
            column_checks.check_text(cells, categories, self.name(j))
        return self._add(TEXT, categories, positions_among(categories, cells.distinct, True)[cells.of_row])

    def _add(self, kind: str, categories: list[str], values: Array) -> Array:
        self.kinds.append(kind)
        self.categories.append(categories)
        self.has_gaps.append(bool(np.isnan(values).any()))
        return values

    def name(self, j: int) -> str:
        return self.names[j] if self.names else f"x[{j}]"

    def encode(self, X: Any) -> Array:
        """The table as numbers: NaN for a gap, a category's position, and `UNSEEN` for one never seen."""
        X = matching.in_column_order(X, self.names)
        table = _split_up(X)
        if len(table.columns) != len(self.kinds):
            raise ValueError(
                f"The model was trained on {len(self.kinds)} columns, but X has {len(table.columns)}."
            )
        return self._joined([self._encode_column(j, table) for j in range(len(self.kinds))], table, X)

    def _encode_column(self, j: int, table: frames.Table) -> Array:
        column, name = table.columns[j], self.name(j)
        if self.kinds[j] != TEXT:
            return column if column.dtype.kind in "biuf" else self._numbers(j, Cells.of(column, name))
        cells = Cells.of(column, name, table.is_declared[j])
        positions = positions_among(self.categories[j], cells.distinct, self.keeps_spelling)
        unseen = [str(cells.distinct[i]) for i in np.flatnonzero(positions == UNSEEN)]
        values = positions[cells.of_row]
        if unseen:
            column_checks.check_unseen(unseen, self.categories[j], name, values)
        return values

    def _numbers(self, j: int, cells: Cells) -> Array:
        values = [value_of(cell) for cell in cells.distinct]
        if None in values:
            cell = cells.distinct[values.index(None)]
            raise ValueError(
                f"Column {self.name(j)!r} held numbers in training, but row {cells.first_row(cell)} has "
                f"{cell!r:.40}. Give a number there, or leave it empty if the value is unknown."
            )
        return np.array(values, float)[cells.of_row]

    def _joined(self, encoded: list[Array], table: frames.Table, X: Any) -> Array:
        is_unchanged = all(after is before for after, before in zip(encoded, table.columns, strict=True))
        if is_unchanged and type(X) is np.ndarray and X.dtype.kind in "biuf":
            joined = X  # a plain array needs no copy
        else:
            joined = np.stack(encoded, dtype=np.float64).T
        if joined.dtype.kind == "f" and np.isinf(joined).any():
            place = tables.describe_place(np.argwhere(np.isinf(joined))[0], X)
            raise ValueError(f"X holds infinity in {place}. Replace it with a number, or with NaN for a gap.")
        return joined


def _kind_of_numbers(values: Array) -> str:
    return YES_NO if ((values == 0) | (values == 1) | np.isnan(values)).all() else NUMBER


def _split_up(X: Any) -> frames.Table:
    if (table := frames.as_table(X)) is None:
        array = tables.as_array(X, "X")
        if array.ndim == 1 and frames.is_pandas(X):
            raise ValueError(
                "X must be a table, but this is a Series: one row or one column on its own. Double brackets "
                'keep it a table: table.iloc[[0]] for one row, or table[["age"]] for one column.'
            )
        if array.ndim != 2 and array.size:
            raise ValueError(
                f"X must be a table with a row for each example, not shape {array.shape}. Use "
                "X.reshape(-1, 1) for one feature, [row] for one example, or X.reshape(len(X), -1) for "
                "images."
            )
        table = frames.Table([], list(array.T), [False] * len(array.T))
    if not table.columns or not len(table.columns[0]):
        raise tables.empty("X", (tables.count_rows(X), len(table.columns)))
    return table
