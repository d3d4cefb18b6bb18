"""Rearranging the rows of users' data. A table keeps its kind, so any library's model can take it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tinygrad_edu.support import frames, tables
from tinygrad_edu.support.arrays import Array


def take_rows(data: Any, rows: Array) -> Any:
    """These rows of the data. Numbers that are listed beside text stay numbers."""
    if isinstance(data, np.ndarray):
        return data[rows]
    if frames.is_pandas(data):
        return data.iloc[rows]
    if frames.is_records(data):
        return [data[row] for row in rows]
    if isinstance(data, Mapping):
        return {name: take_rows(column, rows) for name, column in data.items()}
    if (frame := frames.as_frame(data)) is not None:
        return frame[rows].to_native()
    return (data.tocsr() if tables.is_sparse(data) else tables.as_array(data, "the data"))[rows]


def join_rows(first: Any, second: Any) -> Any:
    """The rows of one set, and then those of another with the same columns."""
    if not tables.count_rows(second):
        return first
    if frames.is_records(first):
        return [*first, *second]
    if isinstance(first, Mapping):
        return {name: join_rows(column, second[name]) for name, column in first.items()}
    if (frame := frames.as_frame(first)) is not None:
        import narwhals

        if frames.is_pandas(first) and list(first.columns) != list(second.columns):
            second = second[first.columns]
        joined = narwhals.concat([frame, frames.as_frame(second)[:, frame.columns]]).to_native()
        return joined.set_axis(first.columns, axis=1) if frames.is_pandas(first) else joined
    return np.concatenate(
        [x if isinstance(x, np.ndarray) else tables.as_array(x, "X") for x in (first, second)]
    )


def with_column_reordered(data: Any, j: int, rows: Array) -> Any:
    """A copy in which column `j` alone has its rows in this order."""
    if frames.is_pandas(data):
        changed = data.copy()
        changed.isetitem(j, data.iloc[rows, j].array)
        return changed
    if (frame := frames.as_frame(data)) is not None:
        return frame.with_columns(frame[:, j][rows]).to_native()
    if frames.is_records(data):
        name = list(data[0])[j]
        return [{**row, name: data[other][name]} for row, other in zip(data, rows, strict=True)]
    if isinstance(data, Mapping):
        name = list(data)[j]
        return {**data, name: take_rows(data[name], rows)}
    changed = (data if isinstance(data, np.ndarray) else tables.as_array(data, "X")).copy()
    column = changed[changed.dtype.names[j]] if changed.dtype.names else changed[:, j]
    column[:] = column[rows]
    return changed
