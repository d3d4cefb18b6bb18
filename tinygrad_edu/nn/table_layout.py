"""Which of a network's inputs each column of a table goes to."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.cells import UNSEEN
from tinygrad_edu.support.columns import TEXT, Columns
from tinygrad_edu.support.text import shorten

AT_ONCE = 2**18  # inputs, few enough to stay in the processor's cache
RARE_ONES_KEPT = 1_000  # categories, so that they are not mistaken for misspellings of the common ones


class Layout:
    """Column `j` has the inputs from `starts[j]` on: its number or its categories, then any mark for gaps.

    The first `own[j]` of its categories have an input each. If `has_other[j]`, all the rest share the next.
    """

    def __init__(self, columns: Columns, max_categories: int) -> None:
        self.columns, self.max_categories = columns, max_categories
        self.is_text = np.array(columns.kinds) == TEXT
        self.has_gaps = np.array(columns.has_gaps)
        counts = np.array([len(categories) for categories in columns.categories])
        self.own = np.where(counts > max_categories, max_categories - 1, counts)
        # Text always gets two inputs or more, which `_is_arranged` relies on.
        self.has_other = self.is_text & ((counts > max_categories) | (counts < 2))
        self.starts = np.cumsum([0, *(self.own + self.has_other + ~self.is_text + self.has_gaps)])
        self.width = int(self.starts[-1])

    @classmethod
    def learn(cls, columns: Columns, cells: Array, max_categories: int) -> Self:
        """Where a column has too many categories, the commonest are put first."""
        for j, categories in enumerate(columns.categories):
            if len(categories) > max_categories:
                codes = cells[:, j][~np.isnan(cells[:, j])].astype(np.intp)
                commonest = np.argsort(-np.bincount(codes), kind="stable")[: max_categories + RARE_ONES_KEPT]
                commonest[: max_categories - 1].sort()
                columns.categories[j] = [categories[i] for i in commonest]
        return cls(columns, max_categories)

    def arrange(self, data: Any, fill: Array) -> Array:
        """A row of `width` numbers for each row of the table. A gap among numbers gets its input's `fill`."""
        if self._is_arranged(data):
            return data
        cells = self.columns.encode(data)
        inputs = np.zeros((len(cells), self.width), fill.dtype)
        step = max(AT_ONCE // self.width, 1)
        for first in range(0, len(cells), step):
            self._write(inputs[first : first + step], cells[first : first + step], fill)
        return inputs

    def _write(self, inputs: Array, cells: Array, fill: Array) -> None:
        is_text, has_gaps, starts = self.is_text, self.has_gaps, self.starts[:-1]
        numbers, places = cells[:, ~is_text], starts[~is_text]
        inputs[:, places] = np.where(np.isnan(numbers), fill[places], numbers)

        codes, own = cells[:, is_text], self.own[is_text]
        slots = np.where(codes == UNSEEN, own, np.minimum(codes, own))
        rows, texts = np.nonzero(slots < own + self.has_other[is_text])  # a gap's NaN is below nothing
        inputs[rows, starts[is_text][texts] + slots[rows, texts].astype(np.intp)] = 1

        inputs[:, self.starts[1:][has_gaps] - 1] = np.isnan(cells[:, has_gaps])

    @property
    def widens(self) -> bool:
        """If not, the table is all numbers, and arranging it only fills any gaps."""
        return self.width > len(self.columns.kinds)

    def _is_arranged(self, data: Any) -> bool:
        """`fit` arranges the whole table once, and then deals its rows out to `train_step`."""
        if not (isinstance(data, np.ndarray) and data.dtype.kind == "f" and data.shape[1:] == (self.width,)):
            return False
        marks = np.delete(data, self.starts[:-1][~self.is_text], axis=1)
        return bool(len(data) and np.isfinite(data).all() and ((marks == 0) | (marks == 1)).all())

    def names(self) -> list[str]:
        names = []
        for j, categories in enumerate(self.columns.categories):
            name = self.columns.name(j)
            names += (
                [f"{name} is {each}" for each in categories[: self.own[j]]] if self.is_text[j] else [name]
            )
            if self.has_other[j]:
                names.append(f"{name} is something else")
            if self.has_gaps[j]:
                names.append(f"{name} is missing")
        return names

    def source_of(self, position: int) -> int:
        """The column that an input comes from."""
        return int(np.searchsorted(self.starts, position, side="right")) - 1

    def describe(self, j: int) -> str:
        """Words for a column of text."""
        categories = self.columns.categories[j]
        if len(categories) > self.max_categories:
            return f"one-hot: the {self.own[j]:,} commonest, and one input for all the others"
        return f"one-hot: {shorten(', '.join(categories), 50) or 'no category yet'}"

    def to_json(self) -> dict[str, Any]:
        return {"columns": dataclasses.asdict(self.columns), "max_categories": self.max_categories}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(Columns(**stored["columns"]), stored["max_categories"])
