"""Tags: the kinds of example, such as "blurry", by which errors are counted."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from tinygrad_edu.support import frames, tables
from tinygrad_edu.support.arrays import Array


def rows_by_tag(tags: Any, m: int) -> dict[Any, Array]:
    """The positions of each tag's rows, once each."""
    if tags is None:
        return {}
    if isinstance(tags, str) and len(tags) != m:
        raise ValueError(f"tags needs the column itself, and not its name, as in tags=X[{tags!r:.40}].")
    if not isinstance(tags, Mapping):
        table = frames.as_table(tags) if frames.column_names(tags) else None
        listed = _of_each_column(table, m) if table else _of_each_row(tags, m)
        return {tag: np.unique(np.array(rows, int)) for tag, rows in listed.items()}
    return {tag: _positions(tag, given, m) for tag, given in tags.items()}


def _of_each_row(tags: Any, m: int) -> dict[Any, list[int]]:
    """Each row has one tag, a list of them, or none."""
    tables.check_same_length(range(m), tags, ("X", "tags"))
    listed: dict[Any, list[int]] = {}
    for row, own in enumerate(tags.to_pylist() if hasattr(tags, "to_pylist") else tags):
        for tag in own if isinstance(own, Iterable) and not isinstance(own, str) else [own]:
            if not tables.is_missing(tag) and tag != "":
                listed.setdefault(tag, []).append(row)
    return listed


def _of_each_column(table: frames.Table, m: int) -> dict[Any, list[int]]:
    """A yes-or-no column is one tag. Any other makes a tag of each of its values."""
    tags: dict[Any, list[int]] = {}
    for name, column in zip(table.header, table.columns, strict=True):
        by_value = _of_each_row(np.asarray(column).tolist(), m)
        if set(by_value) <= {0, 1}:
            tags[name] = by_value.get(1, [])
        else:
            tags |= {f"{name} is {value}": rows for value, rows in by_value.items()}
    return tags


def _positions(tag: Any, given: Any, m: int) -> Array:
    """From a list of rows, or from a mask, in which a gap counts as no."""
    cells = given.to_pylist() if hasattr(given, "to_pylist") else given
    members = np.array([not tables.is_missing(cell) and cell for cell in cells])
    if members.shape == (m,) and np.isin(members, (0, 1)).all() and (m > 2 or members.dtype == bool):
        return np.flatnonzero(members)
    if members.size and (members.dtype.kind not in "iu" or not 0 <= members.min() <= members.max() < m):
        raise ValueError(
            f"The tag {tag!r} needs True or False for each of the {m} rows, or row positions below {m}."
        )
    return np.unique(members.astype(int))
