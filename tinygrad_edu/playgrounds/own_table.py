"""Reading the `X` and `y` that were given to `tg.playground`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tinygrad_edu.evaluation import labels
from tinygrad_edu.playgrounds.settings import MOST_POINTS
from tinygrad_edu.support import tables
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.columns import TEXT, Columns
from tinygrad_edu.support.text import shorten
from tinygrad_edu.viz import style

MOST_COLUMNS, MOST_CLASSES, LARGEST = 1000, len(style.CLASSES), 1e100


@dataclass
class OwnTable:
    names: list[str]  # of the columns of numbers, from which the page chooses two
    X: Array  # with NaN for a gap
    y: Array
    classes: list[str] | None
    notes: list[str]


def read_table(X: Any, y: Any) -> OwnTable:
    if X is None or y is None:
        raise TypeError("Give both the inputs and the targets, as in tg.playground(X, y), or give neither.")
    columns, numbers = Columns.learn(X)
    y, classes = _targets(y)
    tables.check_same_length(numbers, y)
    notes = [] if classes else ["y is taken to be a quantity. The network learns it standardized."]
    if len(y) > MOST_POINTS:
        notes.append(f"To stay quick, this uses {MOST_POINTS:,} of your {len(y):,} rows, picked at random.")
        rows = np.sort(np.random.default_rng(0).permutation(len(y))[:MOST_POINTS])
        numbers, y = numbers[rows], y[rows]
    varies = np.fmax.reduce(numbers) > np.fmin.reduce(numbers)  # which, unlike max and min, pass over gaps
    kept = [j for j, kind in enumerate(columns.kinds) if kind != TEXT and varies[j]]
    if not 2 <= len(kept) <= MOST_COLUMNS:
        raise ValueError(
            "The playground draws two columns of X as a plane, and can offer you a choice of up to "
            f"{MOST_COLUMNS:,}. They must hold numbers that are not all the same, and X has {len(kept):,} "
            "such. If numbers were read as text, convert them with pd.to_numeric. To pick columns of a "
            "table, write "
            'X[["height", "weight"]].'
        )
    if left_out := [columns.name(j) for j in sorted(set(range(len(varies))) - set(kept))]:
        notes.append(f"Columns of text, or that never vary, are left out: {shorten(', '.join(left_out))}.")
    numbers = numbers[:, kept].astype(np.float64)
    if max(np.nanmax(np.abs(numbers)), np.abs(y).max()) > LARGEST:
        raise ValueError(f"The data holds a number beyond {LARGEST:g}. If it stands for a gap, make it NaN.")
    return OwnTable([shorten(columns.name(j)) for j in kept], numbers, y, classes, notes)


def _targets(y: Any) -> tuple[Array, list[str] | None]:
    """Class numbers and the classes' names; or a quantity and None."""
    is_text = labels.is_text(tables.as_array(y, "y"))
    values = labels.as_labels(y, "y") if is_text else labels.without_column_axis(tables.as_numbers(y, "y"))
    values = values.argmax(1) if labels.is_one_hot(values) else values
    if values.ndim != 1:
        raise ValueError(
            f"y must hold one target for each row, but its shape is {values.shape}. Pick a column."
        )
    different, numbers = np.unique(values, return_inverse=True)
    if len(different) < 2:
        raise ValueError(f"Every target in y is {values[0].item()!r:.40}, so there is nothing to learn.")
    if not is_text and (len(different) > MOST_CLASSES or (values % 1).any()):
        return values.astype(np.float64), None
    if len(different) > MOST_CLASSES:
        raise ValueError(
            f"y has {len(different):,} classes, and the playground has colours for {MOST_CLASSES}. Keep the "
            "rows of a few classes. If y is a quantity that was read as text, convert it with "
            "pd.to_numeric."
        )
    names = labels.classes_in(values).tolist()  # which warns of two spellings of one class
    return numbers, [shorten(str(name).removesuffix("" if is_text else ".0"), 30) for name in names]
