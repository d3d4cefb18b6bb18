"""Dealing the rows into folds, each of which takes one turn at being held out.

For the same seed, these are the folds of scikit-learn's shuffled `KFold` and `StratifiedKFold`. With groups
alone they are those of its `GroupKFold`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tinygrad_edu.evaluation.splits import count_classes
from tinygrad_edu.support import tables
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.cells import Cells
from tinygrad_edu.support.errors import warn, whole_number


class Folds(Sequence[tuple[Array, Array]]):
    """For each fold, the rows to train on and the rows to hold out. A pair is made only when it is needed."""

    def __init__(self, fold_of_row: Array, count: int) -> None:
        self.fold_of_row, self.numbers = fold_of_row, range(count)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, k: Any) -> Any:
        if isinstance(k, slice):
            return [self[each] for each in self.numbers[k]]
        is_held_out = self.fold_of_row == self.numbers[k]
        return np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)

    def __repr__(self) -> str:
        return f"{len(self):,} pairs of row positions: (trained on, held out)"


def deal_folds(y: Any, folds: int, stratify: bool, groups: Any, seed: int) -> Folds:
    m, folds = tables.count_rows(y), whole_number("folds", folds, minimum=2)
    rng = np.random.RandomState(whole_number("seed", seed, minimum=0))
    if not isinstance(stratify, bool | np.bool_):
        raise TypeError("stratify is True or False: the classes are taken from y.")
    if folds > m:
        raise ValueError(f"{m} examples are too few for {folds} folds: each fold needs at least one.")
    classes = _classes_to_share(y, folds) if stratify else None
    if groups is not None:
        fold = _by_group(
            _numbered_groups(groups, m), np.zeros(m, np.intp) if classes is None else classes, folds
        )
    elif classes is not None:
        fold = _by_class(classes, folds, rng)
    else:
        fold = np.empty(m, np.intp)
        fold[rng.permutation(m)] = np.sort(np.arange(m) % folds)
    return Folds(fold, folds)


def _classes_to_share(y: Any, folds: int) -> Array:
    """Each row's class, numbered in order of first appearance."""
    names, classes, sizes = count_classes(y)
    if sizes.max() < folds:
        raise ValueError(
            f"stratify=True shares each class out among the {folds} folds, but no value of y occurs that "
            "often. If y is a quantity, such as a price, it has no classes: leave stratify out."
        )
    if (is_rare := sizes < folds).any():
        warn(
            f"The classes {names[is_rare][:5].tolist()} have too few examples to reach all {folds} folds, as "
            f"few as {sizes.min()}. Use fewer folds, collect more of them, or merge them with other classes."
        )
    first_rows = np.unique(classes, return_index=True)[1]
    rank = first_rows.argsort().argsort()  # sorting twice turns values into their ranks
    return rank[classes]


def _by_class(classes: Array, folds: int, rng: "np.random.RandomState") -> Array:
    """Sort the rows by class and deal them out like cards. Then shuffle who got what, within each class."""
    fold = np.empty(len(classes), np.intp)
    dealt = np.split(np.arange(len(classes)) % folds, np.cumsum(np.bincount(classes))[:-1])
    fold[np.argsort(classes, kind="stable")] = np.concatenate(
        [rng.permutation(np.sort(each)) for each in dealt]
    )
    return fold


def _numbered_groups(groups: Any, m: int) -> Array:
    labels = tables.as_array(groups, "groups")
    if labels.shape not in ((m,), (m, 1)):
        raise ValueError(
            f"groups needs one entry for each of the {m:,} rows, such as the patient that the row is about, "
            f'but its shape is {labels.shape}. Give the column itself, as in groups=table["patient"].'
        )
    if labels.dtype.kind in "biu":
        return np.unique(labels.ravel(), return_inverse=True)[1]
    cells = Cells.of(
        labels.ravel().astype(str) if labels.dtype.kind == "M" else labels.ravel(), "groups", True
    )
    if None in cells.distinct:
        raise ValueError(f"groups has a gap in row {cells.first_row(None)}. Give every row a group.")
    in_order = sorted(set(cells.distinct), key=lambda cell: (isinstance(cell, str), cell))
    number = {cell: i for i, cell in enumerate(in_order)}
    return np.array([number[cell] for cell in cells.distinct])[cells.of_row]


def _by_group(groups: Array, classes: Array, folds: int) -> Array:
    """The largest group goes first. Each joins the fold that has so far got the least of its classes."""
    sizes, totals = np.bincount(groups), np.bincount(classes)
    if len(sizes) < folds:
        raise ValueError(f"There are only {len(sizes)} groups, too few for {folds} folds. Use fewer folds.")
    members = np.split(classes[np.argsort(groups, kind="stable")], np.cumsum(sizes)[:-1])
    held, fold_of = np.zeros((folds, len(totals))), np.empty(len(sizes), np.intp)
    for turn, group in enumerate(np.argsort(sizes, kind="stable")[::-1]):
        counts = np.bincount(members[group], minlength=len(totals))
        overlap = held @ (counts / totals**2)  # of shares of each class, so that a rare one matters as much
        fold_of[group] = turn if turn < folds else overlap.argmin()  # no fold stays empty
        held[fold_of[group]] += counts
    return fold_of[groups]
