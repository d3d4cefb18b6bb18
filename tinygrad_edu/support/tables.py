"""The data that users hand to `fit` and `predict`, as one array: from arrays, lists, tensors and tables."""

import datetime
import itertools
import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tinygrad_edu.support import frames, several
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.devices import on_host

MOST_PADDING = 50_000_000  # characters
MOST_SPARSE_CELLS = 200_000_000


def as_array(data: Any, name: str) -> Array:
    """The data as an ndarray, of whatever dtype, without a copy where none is needed."""
    data = data.numpy() if callable(getattr(type(data), "numpy", None)) else on_host(data)
    if is_sparse(data):
        return _written_out(data, name)
    if not frames.is_pandas(data) and (table := frames.as_table(data)):  # pandas is quicker by itself
        are_numbers = all(column.dtype.kind in "biuf" for column in table.columns)
        columns = [column if are_numbers else _as_objects(column) for column in table.columns]
        return np.stack(columns, 1) if columns else np.zeros((0, 0))
    try:
        return _of_objects(data) if _lists_text(data) else np.asarray(data)
    except ValueError:
        raise ValueError(f"The rows of {name} have different lengths. Make them equal.") from None


def _as_objects(column: Array) -> Array:
    """NumPy would turn a time that is counted in nanoseconds into a plain number."""
    return (
        np.fromiter(column, object, len(column)) if column.dtype.kind in "mM" else np.asarray(column, object)
    )


def is_sparse(data: Any) -> bool:
    """Whether it is one of SciPy's matrices, which store only what is not 0."""
    return hasattr(data, "tocsr")


def _written_out(sparse: Any, name: str) -> Array:
    if (cells := math.prod(sparse.shape)) > MOST_SPARSE_CELLS:
        raise ValueError(
            f"{name} is a sparse matrix, and the models here need its zeros written out. That makes "
            f"{cells:,} numbers, over the limit of {MOST_SPARSE_CELLS:,}. Keep fewer columns, as "
            "max_features= does in scikit-learn's vectorizers; or, if you have the memory, pass "
            f"{name}.toarray()."
        )
    return sparse.toarray()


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
        raise empty(name, array.shape)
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


def empty(name: str, shape: Sequence[int]) -> ValueError:
    cure = "Give it at least one row."
    if len(shape) == 2 and not shape[1]:
        cure = (
            "It has no columns. If it comes from a file, print the whole table's columns: with the wrong "
            "separator, each line is read as one cell. Then read it again, as with pd.read_csv(path, "
            'sep=";").'
        )
    return ValueError(f"{name} is empty: its shape is {tuple(shape)}. {cure}")


def _from_objects(array: Array, data: Any, name: str) -> Array:
    odd_kinds = {kind for kind in set(map(type, array.flat)) if not is_number(kind)}
    if array.dtype.kind == "m" or not odd_kinds:
        return array.astype(np.float64)
    place, cell = next(each for each in np.ndenumerate(array) if type(each[1]) in odd_kinds)
    found, cure = about_cell(cell)
    raise ValueError(
        f"{name} holds {found} in {describe_place(place, data)}, where a number is needed."
        + (frames.separator_advice(frames.header_of(data)) or f" {cure or _how_to_encode(name)}")
    )


def _how_to_encode(name: str) -> str:
    if name.lower() == "x":
        return (
            "Fill gaps and encode text by making nn.TableEncoder() the model's first layer. If the column "
            "should hold numbers, convert it with pd.to_numeric. For an Embedding, number the words: words, "
            "ids = np.unique(X, return_inverse=True)."
        )
    if name.startswith("y"):
        return (
            "Fill gaps or drop their rows. If these are the names of classes, number them with "
            "names, y = np.unique(y, return_inverse=True), as a model's fit does for you. Convert other text "
            "with pd.to_numeric."
        )
    return "Fill gaps or drop their rows, and convert text with pd.to_numeric."


def is_number(kind: type) -> bool:
    """A `Decimal` is one, though Python does not count it as real. A length of time is not."""
    is_real = issubclass(kind, numbers.Real | np.bool_) or kind.__name__ == "Decimal"
    return is_real and not issubclass(kind, np.timedelta64)


def about_cell(cell: Any) -> tuple[str, str]:
    """Words for a cell that is no number, and the cure if its kind has one of its own."""
    if isinstance(cell, datetime.timedelta | np.timedelta64):
        return f"the length of time {cell}", "Choose a unit, as in column.dt.total_seconds()."
    if isinstance(cell, datetime.date | datetime.time | np.datetime64):
        return (
            f"the date or time {cell}",
            "Turn it into numbers, such as its year and weekday: column.dt.year.",
        )
    if is_missing(cell):
        return "a missing value", ""
    if isinstance(cell, str):
        return f"the text {str(cell)!r:.40}", ""
    return f"the {type(cell).__name__} {cell!s:.40}", "Give each cell one number, or one piece of text."


def is_missing(cell: Any) -> bool:
    """Whether a cell is None, NaN, or one of pandas' markers for a gap."""
    if cell is None or type(cell).__name__ in ("NAType", "NaTType"):
        return True
    return not isinstance(cell, np.ndarray) and bool(cell != cell)


def describe_place(place: Sequence[Any], data: Any) -> str:
    """Such as "row 3, column 'age'"."""
    if len(place) != 2:
        return f"row {place[0]}"
    names = frames.column_names(data)
    return f"row {place[0]}, column {repr(names[place[1]]) if names else place[1]}"


def count_rows(data: Any) -> int:
    if (
        isinstance(data, dict)
        and several.could_be_several(data)
        and len(lengths := set(map(len, data.values()))) == 1
    ):
        return lengths.pop()
    if isinstance(data, Mapping | frames.Table):
        table = frames.as_table(data)
        return len(table.columns[0]) if table and table.columns else 0
    if not hasattr(data, "__len__"):
        frames.as_frame(data)  # which knows what is wrong with a lazy table
    return int(data.shape[0]) if is_sparse(data) else len(data)


def check_same_length(first: Any, second: Any, names: tuple[str, str] = ("X", "y")) -> None:
    if (rows := count_rows(first)) != (others := count_rows(second)):
        is_group = any(map(several.could_be_several, (first, second)))
        cure = (
            "if a list holds several inputs or outputs, give a dict of them instead, by their names."
            if is_group
            else "if the examples are in columns, transpose with .T."
        )
        raise ValueError(
            f"{names[0]} has {rows} rows, but {names[1]} has {others}. Each example needs "
            "one row in both; " + cure
        )
