"""Dividing examples into a set to learn from, a set to choose by, and a set to report on."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tinygrad_edu.evaluation.labels import as_labels
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import number, warn, whole_number
from tinygrad_edu.support.rows import take_rows
from tinygrad_edu.support.tables import check_same_length, count_rows


class Split(NamedTuple):
    """Each set is a pair `(X, y)`, so `model.fit(*data.train)` works."""

    train: tuple[Any, Any]
    cv: tuple[Any, Any]
    test: tuple[Any, Any]

    def __repr__(self) -> str:
        return "Split of {:,} training, {:,} cross-validation and {:,} test examples".format(
            *(count_rows(y) for _, y in self)
        )


def split(
    X: Any, y: Any, fractions: Sequence[float] = (0.6, 0.2, 0.2), *, seed: int = 0, stratify: bool = False
) -> Split:
    """Shuffle the examples, and deal them into a training set, a cross-validation set and a test set.

    A model always looks good on the examples that it learnt from, so it must be judged on others. Train on
    the training set. Compare models and settings on the cross-validation set, or cv set, which is also called
    the validation set. The winner of that comparison was partly lucky, so keep the test set for one last,
    fair measurement of it. Pass the result as `data` to `select_model`, `learning_curve` or `diagnose_model`.
    Lesson 9 shows why all three sets are needed.

    Args:
        X: The inputs, with one example in each row: an array, a list or a table. DataFrames stay DataFrames.
        y: The answer for each example. Each stays with its row of `X`.
        fractions: The shares for training, cross-validation and test, which must add up to 1. A share may be
            0, as in `(0.8, 0, 0.2)`. Default: `(0.6, 0.2, 0.2)`.
        seed: A whole number of at least 0 that decides the shuffle. The same seed always gives the same sets,
            whatever `tg.set_seed` was given. Default: `0`.
        stratify: Whether to give every set the same mix of classes, which matters when a class is rare. It
            warns of a class that has too few examples to reach every set. Leave it off if `y` is a quantity.
            Default: `False`.

    Returns:
        The three sets, as `.train`, `.cv` and `.test`. Each is a pair `(X, y)`, so `model.fit(*data.train)`
        works. You can also unpack them, as in `train, cv, test = split(X, y)`.

    Raises:
        ValueError: If there are so few examples that a set with a share above 0 would be empty.

    Example:
        Five of these 100 examples are positive. With `stratify=True`, they are shared out fairly.

        >>> X, y = np.arange(100).reshape(100, 1), np.array([0] * 95 + [1] * 5)
        >>> data = tg.evaluation.split(X, y, stratify=True)
        >>> data
        Split of 60 training, 20 cross-validation and 20 test examples
        >>> [int(labels.sum()) for inputs, labels in data]
        [3, 1, 1]
    """
    check_same_length(X, y)
    if np.shape(fractions) != (3,) or not math.isclose(
        sum(number("Each fraction", f) for f in fractions), 1, abs_tol=0.011
    ):
        raise ValueError(
            f"fractions must be three shares that add up to 1, for training, cross-validation and test, not "
            f"{fractions!r}. For no cross-validation set, write (0.8, 0, 0.2)."
        )
    if not isinstance(stratify, bool | np.bool_):
        raise TypeError("stratify is True or False: the classes are taken from y.")
    rng = np.random.default_rng(whole_number("seed", seed, minimum=0))
    order = mixed_order(m := count_rows(y), rng, y if stratify else None)
    ends = np.rint(np.cumsum(fractions) / sum(fractions) * m).astype(int)
    parts = np.split(order, ends[:2])
    if not m or any(fraction and not len(part) for fraction, part in zip(fractions, parts, strict=True)):
        raise ValueError(f"{m} examples are too few to split as {tuple(fractions)}: a set would be empty.")
    if stratify:
        names, classes, sizes = count_classes(y)
        is_rare = ~np.all(
            [np.bincount(classes[rows], minlength=len(names)) for rows in parts if len(rows)], 0
        )
        if 2 * sizes[is_rare].sum() > len(y):
            _warn_of_no_classes(len(names), len(y))
            # Classes are dealt in sorted order, which would sort the sets now that few reach them all.
            parts = np.split(mixed_order(len(y), rng, rng.permutation(len(names))[classes]), ends[:2])
        elif is_rare.any():
            _warn_of_rare_classes(names[is_rare].tolist(), sizes[is_rare].min())
    return Split(*((take_rows(X, rows), take_rows(y, rows)) for rows in map(rng.permutation, parts)))


def mixed_order(m: int, rng: "np.random.Generator", y: Any = None) -> Array:
    """A random order of the rows. Given labels, every stretch of it has nearly the same mix of classes."""
    order = rng.permutation(m)
    if y is None:
        return order
    _, classes, sizes = count_classes(y)
    by_class = order[np.argsort(classes[order], kind="stable")]
    # Spread each class evenly from 0 to 1, and read all of them off from left to right.
    places = np.concatenate([(np.arange(size) + 0.5) / size for size in sizes])
    return by_class[np.argsort(places, kind="stable")]


def count_classes(y: Any) -> tuple[Array, Array, Array]:
    """The different labels, each example's position among them, and how many examples each has."""
    labels = as_labels(y, "y")
    names, classes, sizes = np.unique(
        labels, return_inverse=True, return_counts=True, axis=0 if labels.ndim > 1 else None
    )
    return names, classes.ravel(), sizes


def _warn_of_no_classes(values: int, rows: int) -> None:
    warn(
        f"stratify=True shares each class out among the sets, but y has {values:,} different values "
        f"in {rows:,} rows, so most are too rare to reach every set. If y is a quantity, such as "
        "a price, it has no classes: leave stratify out. Otherwise, collect more examples of each class."
    )


def _warn_of_rare_classes(names: list[Any], fewest: int) -> None:
    warn(
        f"The classes {names[:5]}{' and more' * (len(names) > 5)} have too few examples to share out, as "
        f"few as {fewest}, so a set has none of them, and its scores will say nothing "
        "about them. Collect more of them, merge them with other classes, or make the small sets larger."
    )


def as_split(data: Any, needs_cv: bool = True) -> Split:
    if not isinstance(data, tuple | list) or len(data) != 3 or any(len(part) != 2 for part in data):
        raise TypeError("data must be three pairs (X, y), as evaluation.split(X, y) gives them.")
    if needs_cv and not len(data[1][1]):
        raise ValueError(
            "The cross-validation set is empty. Give it a share, as in fractions=(0.6, 0.2, 0.2)."
        )
    return Split(*data)
