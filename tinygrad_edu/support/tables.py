"""Reading the data that users hand to `fit` and `predict`: arrays, lists, tensors, DataFrames."""

import itertools
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.devices import on_host

MOST_PADDING = 50_000_000  # characters


def as_array(data: Any, name: str) -> Array:
    """The data as an ndarray, of whatever dtype, without a copy where none is needed."""
    data = data.numpy() if callable(getattr(type(data), "numpy", None)) else on_host(data)
    try:
        array = _of_objects(data) if _lists_text(data) else np.asarray(data)
    except ValueError:
        raise ValueError(f"The rows of {name} have different lengths. Make them equal.") from None
    return np.array(array.tolist(), dtype=object) if array.dtype.names else array


def _lists_text(data: Any) -> bool:
    """Given one text among lists, NumPy would turn every cell into text, and pad each to the longest."""
    lists = [data] if isinstance(data, list | tuple) else []
    for _ in range(64):  # NumPy's limit on axes
        kinds = set(map(type, itertools.chain.from_iterable(lists)))
        if any(issubclass(kind, str) for kind in kinds):
            return True
        if not any(issubclass(kind, list | tuple) for kind in kinds):
            break
        lists = [item for each in lists for item in each if isinstance(item, list | tuple)]
    return False


def _of_objects(rows: Any) -> Array:
    array = np.array(rows, dtype=object)
    if any(issubclass(kind, list | tuple | np.ndarray) for kind in set(map(type, array.flat))):
        raise ValueError("ragged")  # with objects, NumPy does not notice
    return array


def text_array(texts: Any, name: str) -> Array:
    """An array of NumPy's own text, in which every entry takes as much memory as the longest."""
    cells = np.array(texts, dtype=object)
    lengths = [len(str(cell)) for cell in cells.flat] or [0]
    padded = max(lengths) * len(lengths)
    if padded > max(MOST_PADDING, 20 * sum(lengths)):
        raise ValueError(
            f"Row {np.argmax(lengths)} of {name} has {max(lengths):,} characters, far more than the others, "
            f"and making room for that in every row would take {4 * padded / 1e9:.1f} GB. Shorten it. An "
            "unclosed quotation mark in a file can join many lines into one cell."
        )
    return cells.astype(str)


def as_numbers(data: Any, name: str) -> Array:
    """The data as an ndarray with at least one row, all of finite numbers."""
    array = as_array(data, name)
    if array.ndim == 0:
        raise ValueError(f"{name} must be an array, list or DataFrame of rows, not {data!r:.60}.")
    if array.size == 0:
        raise ValueError(f"{name} is empty: its shape is {array.shape}. Give it at least one row.")
    if array.dtype.kind not in "biuf":
        array = _from_objects(array, data, name)
    # The extremes reveal any NaN or infinity, without a mask as large as the data.
    if array.dtype.kind == "f" and not (np.isfinite(array.min()) and np.isfinite(array.max())):
        place = np.unravel_index(np.isfinite(array).argmin(), array.shape)
        raise ValueError(
            f"{name} holds {array[place]} in {describe_place(place, data)}, and one such value "
            "spoils every sum that it enters. Drop those rows or fill the gaps, with the mean say."
        )
    return array


def _from_objects(array: Array, data: Any, name: str) -> Array:
    for place, cell in np.ndenumerate(array):
        if not isinstance(cell, numbers.Real | np.bool_):
            found = "a missing value" if is_missing(cell) else f"the text {str(cell)!r:.40}"
            raise ValueError(
                f"{name} holds {found} in {describe_place(place, data)}, where a number is needed. "
                "Fill gaps, convert text with pd.to_numeric, and encode categories: features with "
                "pd.get_dummies, labels with np.unique(y, return_inverse=True)."
            )
    return array.astype(np.float64)


def is_missing(cell: Any) -> bool:
    """Whether a cell is None, NaN, or one of pandas' markers for a gap."""
    return cell is None or type(cell).__name__ in ("NAType", "NaTType") or bool(cell != cell)


def describe_place(place: Sequence[Any], data: Any) -> str:
    """Such as "row 3, column 'age'"."""
    if len(place) != 2:
        return f"row {place[0]}"
    names = column_names(data)
    return f"row {place[0]}, column {repr(names[place[1]]) if names else place[1]}"


def column_names(data: Any) -> list[str] | None:
    """The column names of a DataFrame or a structured array. Columns that are merely numbered have none."""
    columns = list(getattr(data, "columns", getattr(getattr(data, "dtype", None), "names", None) or ()))
    return [str(name) for name in columns] if any(isinstance(c, str) for c in columns) else None


def in_column_order(data: Any, names: Sequence[str] | None) -> Any:
    """A DataFrame's columns, matched by name to those that a model was trained on."""
    data, found = from_records(data, names), column_names(data)
    if names is None or found is None or found == list(names):
        return data
    position = {name: i for i, name in enumerate(found)}
    if missing := [name for name in names if name not in position]:
        raise ValueError(
            f"The model was trained on columns that this table lacks: {missing}. It has {found}."
        )
    if len(position) != len(found):
        raise ValueError(f"Columns cannot be matched by name when a name repeats: {found}.")
    return data.iloc[:, [position[name] for name in names]] if hasattr(data, "iloc") else data[list(names)]


def from_records(data: Any, names: Sequence[str] | None) -> Any:
    """Rows given as dicts or pandas rows become lists in the order of `names`. Other data is left alone."""
    if not isinstance(data, list | tuple) or not any(hasattr(row, "keys") for row in data):
        return data
    if names is None and not any(isinstance(row, Mapping) for row in data):
        return data
    if names is None:
        raise ValueError("The model was trained without column names, so give each row as a list of values.")
    rows = []
    for position, row in enumerate(data):
        if hasattr(row, "keys") and (missing := [name for name in names if name not in row]):
            raise ValueError(f"Row {position} lacks the columns {missing}. The model needs {list(names)}.")
        rows.append([row[name] for name in names] if hasattr(row, "keys") else row)
    return rows


def check_same_length(first: Any, second: Any, names: tuple[str, str] = ("X", "y")) -> None:
    if len(first) != len(second):
        raise ValueError(
            f"{names[0]} has {len(first)} rows, but {names[1]} has {len(second)}. Each example needs "
            "one row in both; if the examples are in columns, transpose with .T."
        )


def take_rows(data: Any, rows: Array) -> Any:
    """These rows of the data. A DataFrame stays a DataFrame, and numbers listed beside text stay numbers."""
    if hasattr(data, "iloc"):
        return data.iloc[rows]
    return (data if isinstance(data, np.ndarray) else as_array(data, "the data"))[rows]
