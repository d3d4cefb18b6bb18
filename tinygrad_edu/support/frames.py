"""The one way in for tables: pandas, Polars and Arrow (through narwhals), structured arrays and records.

A table's header lists its columns' names, all as text. A column that is labelled with anything else, such as
the number 3, is called `x[3]`. A model keeps the header that it was trained on; see `matching.py`.
"""

import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.packages import require

Header = Sequence[str]
_NUMBERED = re.compile(r"x\[(.*)\]", re.DOTALL)


@dataclass
class Coded:
    """A column of text or categories, with each different value held once. It can stand in for an array."""

    values: list[Any]
    codes: Array  # each row's position among the values
    dtype = np.dtype(object)

    def __len__(self) -> int:
        return len(self.codes)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return _from_cells(self.values)[self.codes]


@dataclass
class Table:
    """Any kind of table, as a list of columns. `is_declared` marks those whose dtype says "category"."""

    header: list[str]
    columns: list[Array | Coded]
    is_declared: list[bool]


def is_pandas(data: Any) -> bool:
    return hasattr(data, "iloc")


def as_frame(data: Any) -> Any:
    """A data frame of any library as one of narwhals; None for anything else."""
    if isinstance(data, np.ndarray | list | tuple | Table) or not hasattr(type(data), "columns"):
        return None
    require("narwhals")
    import narwhals

    if is_pandas(data):  # which alone allows names that repeat, or are not text
        data = data.set_axis(range(data.shape[1]), axis=1)
    frame = narwhals.from_native(data, pass_through=True)
    if isinstance(frame, narwhals.LazyFrame):
        raise TypeError(
            "This table is lazy, so its rows have not been read yet. Call .collect() on it first."
        )
    if frame is data and hasattr(data, "__arrow_c_stream__"):  # such as one batch of an Arrow table
        return narwhals.from_arrow(data, backend="pyarrow")
    return frame if isinstance(frame, narwhals.DataFrame) else None


def is_records(data: Any) -> bool:
    """Whether it is a list with a dict for each row."""
    return isinstance(data, list | tuple) and len(data) > 0 and isinstance(data[0], Mapping)


def header_of(data: Any) -> list[str] | None:
    """None for data whose columns have no labels at all."""
    labels: Iterable[Any] | None
    if isinstance(data, Table):
        return data.header
    if isinstance(data, np.ndarray | np.void):
        labels = data.dtype.names
    elif isinstance(data, Mapping):
        labels = data
    elif is_records(data):
        labels = dict.fromkeys(key for row in data if isinstance(row, Mapping) for key in row)
    else:
        labels = getattr(data if is_pandas(data) else as_frame(data), "columns", None)
    if labels is None:
        return None
    labels = list(labels)
    is_named = any(isinstance(label, str) for label in labels)
    return [str(label) if is_named else f"x[{label}]" for label in labels]


def names_in(header: Header | None) -> Any:
    """The header, unless its columns are merely numbered."""
    return None if header is None or all(_NUMBERED.fullmatch(str(name)) for name in header) else header


def column_names(data: Any) -> list[str] | None:
    names: list[str] | None = names_in(header_of(data))
    return names


def as_table(data: Any, positions: Sequence[int] | None = None) -> Table | None:
    """All of a table's columns, or those at these positions. None if the data has no header."""
    if (header := header_of(data)) is None:
        return None
    positions = range(len(header)) if positions is None else positions
    if is_records(data):
        data = from_records(data, header)
    if isinstance(data, Table):
        found = [(data.columns[j], data.is_declared[j]) for j in positions]
    elif (frame := as_frame(data)) is not None:
        every = list(frame.iter_columns())
        found = [_from_series(every[j]) for j in positions]
    else:
        labels = list(data) if isinstance(data, Mapping) else header
        found = [(_from_cells(data[labels[j]]), False) for j in positions]
    if len(lengths := {len(column) for column, _ in found}) > 1:
        raise ValueError(f"The table's columns have different lengths, {sorted(lengths)}. Make them equal.")
    return Table([header[j] for j in positions], [each[0] for each in found], [each[1] for each in found])


def _from_series(series: Any) -> tuple[Array, bool]:
    import narwhals

    is_declared = series.dtype in (narwhals.Categorical, narwhals.Enum)
    if not (is_declared or series.dtype == narwhals.String):
        return series.to_numpy(), False
    # The table's own library finds the different values many times as fast as Python would. A gap gets -1.
    if is_pandas(series.to_native()):
        codes, values = series.to_native().factorize()
    elif values := series.drop_nulls().unique(maintain_order=True).to_list():
        positions = list(range(len(values)))
        codes = series.replace_strict(values, positions, default=-1, return_dtype=narwhals.Int64).to_numpy()
    else:
        codes = np.full(len(series), -1)
    if (codes < 0).any():
        values, codes = [*values, None], np.where(codes < 0, len(values), codes)
    return Coded(list(values), codes), is_declared


def _from_cells(cells: Any) -> Array:
    """A list stays a list of objects, or one text in it would turn its numbers into text too."""
    if isinstance(cells, list | tuple):
        return np.fromiter(cells, object, len(cells))
    return np.atleast_1d(cells)


def from_records(rows: Sequence[Any], header: Header) -> Table:
    """Each row is a dict, a pandas row, or a list that is already in the header's order."""
    keys, lists, remembered_key = [key_of(name) for name in header], [], functools.cache(key_of)
    for position, row in enumerate(rows):
        if hasattr(row, "keys"):
            cells = {remembered_key(label): cell for label, cell in row.items()}
            if missing := [name for name, key in zip(header, keys, strict=True) if key not in cells]:
                raise ValueError(
                    f"Row {position} lacks the columns {missing!r:.500}. The model needs "
                    f"{list(header)!r:.1000}. Where a value is unknown, give None (in JSON, null)."
                )
            row = [cells[key] for key in keys]
        if isinstance(row, str) or not hasattr(row, "__len__") or len(row) != len(header):
            raise ValueError(f"Row {position} needs one value for each of the {len(header)} columns.")
        lists.append(row)
    return Table(
        list(header), [_from_cells(each) for each in zip(*lists, strict=True)], [False] * len(header)
    )


def key_of(name: Any) -> str:
    """So that the number 3, the text "3" and `x[3]` all name one column."""
    numbered = _NUMBERED.fullmatch(str(name))
    return numbered[1] if numbered else str(name)


def separator_advice(header: Header | None) -> str:
    """A sentence to add to a message, if the table's only name looks like a whole line of a file."""
    separator = re.search(r"[;\t|]|,(?! )|,(?=.*,)", header[0]) if header and len(header) == 1 else None
    if not (header and separator):
        return ""
    return (
        f" The table has only one column, named {header[0]!r:.80}, so its file seems to have been read with "
        f"the wrong separator. Read it again with pd.read_csv(path, sep={separator[0]!r})."
    )
