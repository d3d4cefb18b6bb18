"""Matching a table's columns, by name, to those that a model was trained on."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tinygrad_edu.support.errors import suggestion, warn
from tinygrad_edu.support.frames import (
    Header,
    as_table,
    from_records,
    header_of,
    key_of,
    names_in,
    separator_advice,
)


def in_column_order(data: Any, header: Header | None, insists: bool = True) -> Any:
    """The columns that a model was trained on, matched by name. Data with no header is taken as it comes.

    Names that do not match are refused if both sides have real names and the caller `insists`.
    """
    if isinstance(data, list | tuple) and any(hasattr(row, "keys") for row in data):
        return _rows_in_order(data, header)
    if header is None or (found := header_of(data)) is None or found == list(header):
        return data
    position = {key_of(name): j for j, name in enumerate(found)}
    missing = [name for name in header if key_of(name) not in position]
    if not missing and len(position) == len(found):
        return _picked(data, [position[key_of(name)] for name in header], header, found)
    if insists and names_in(header) and names_in(found):
        raise _mismatch(missing, found)
    if len(found) == len(header) and not _is_merely_counted(found):
        warn(
            f"The model was trained on the columns {list(header)!r:.200}, but this table has "
            f"{found!r:.200}. They cannot be matched by name, so they are taken in order. If that is "
            "right, give it table.to_numpy() instead. Otherwise, rename them."
        )
    return data


def _rows_in_order(rows: Any, header: Header | None) -> Any:
    """For a list of dicts, or of pandas rows."""
    has_dicts = any(isinstance(row, Mapping) for row in rows)
    if header is None and has_dicts:
        raise ValueError("The model was trained without column names, so give each row as a list of values.")
    return from_records(rows, header) if header and (has_dicts or names_in(header)) else rows


def _is_merely_counted(header: Header) -> bool:
    """0, 1, 2, … may be a file's own labels, or only what `pd.DataFrame(array)` puts on any array."""
    return list(header) == [f"x[{j}]" for j in range(len(header))]


def _picked(data: Any, positions: list[int], header: Header, found: Header) -> Any:
    is_rearranged = len(found) == len(header) and positions != sorted(positions)
    if is_rearranged and _is_merely_counted(found):
        warn(
            f"The model was trained on the columns {list(header)!r:.200}. This table's are numbered 0, 1, 2, "
            "as any array's would be, so they are taken in order. If that is right, give it table.to_numpy() "
            f"instead. If those numbers are their names, give it table[{positions!r:.200}]."
        )
        return data
    if is_rearranged and _is_merely_counted(header):
        warn(
            f"The model was trained on columns numbered 0, 1, 2, so this table's, {found!r:.200}, have been "
            "put in that order. If that is right, give it table.sort_index(axis=1) instead. If they were in "
            "the right order already, give it table.to_numpy()."
        )
    return as_table(data, positions)


def _mismatch(missing: list[str], found: Header) -> ValueError:
    if not missing:
        return ValueError(f"Columns cannot be matched by name when a name repeats: {found!r:.1000}.")
    return ValueError(
        f"The model was trained on columns that this table lacks: {missing!r:.500}. It has "
        f"{found!r:.1000}.{separator_advice(found)}"
    )


def header_after_training(known: Header | None, data: Any) -> Header | None:
    """The one that a model knew before, unless the data's columns could not be matched to it."""
    found = header_of(data)
    if not (known and found):
        return known or found
    is_matched = set(map(key_of, known)) <= set(map(key_of, found))
    return known if is_matched or (names_in(known) and not names_in(found)) else found


def positions_of(labels: Sequence[str | int], data: Any) -> list[int]:
    """Where these columns are. A whole number that is no column's label is a position."""
    if not labels:
        return []
    header = header_of(data) or [f"x[{j}]" for j in range(np.shape(data[0])[0])]
    position = {str(j): j for j in range(len(header))} | {key_of(name): j for j, name in enumerate(header)}
    for label in labels:
        if key_of(label) not in position:
            raise ValueError(f"The table has no column {label!r}. {suggestion(label, header):.1000}")
    return [position[key_of(label)] for label in labels]
