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
    if not isinstance(tags, Mapping) and frames.column_names(tags) and (table := frames.as_table(tags)):
        tags = dict(zip(table.header, map(np.asarray, table.columns), strict=True))
    if not isinstance(tags, Mapping):
        tables.check_same_length(range(m), tags, ("X", "tags"))
        listed: dict[Any, list[int]] = {}
        for row, own in enumerate(tags.to_pylist() if hasattr(tags, "to_pylist") else tags):
            for tag in own if isinstance(own, Iterable) and not isinstance(own, str) else [own]:
                if not tables.is_missing(tag) and tag != "":
                    listed.setdefault(tag, []).append(row)
        tags = listed
    found = {}
    for tag, given in tags.items():
        members = np.array(list(given))
        is_mask = (
            members.shape == (m,) and np.isin(members, (0, 1)).all() and (m > 2 or members.dtype == bool)
        )
        if (
            not is_mask
            and members.size
            and (members.dtype.kind not in "iu" or not 0 <= members.min() <= members.max() < m)
        ):
            raise ValueError(
                f"The tag {tag!r} needs True or False for each of the {m} rows, or row positions below {m}."
            )
        found[tag] = np.flatnonzero(members) if is_mask else np.unique(members.astype(int))
    return found
