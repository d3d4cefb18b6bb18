"""Making some examples count for more than others."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tinygrad_edu.support import tables
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import number


def class_weights(class_weight: Any, labels: Array, classes: Sequence[Any], weights: Array = None) -> Array:
    """The weight of each example's class. `labels` are positions among the `classes`.

    A class that is not mentioned has weight 1. `"balanced"` gives every class the same total, counting any
    `weights` that the examples have already.

    >>> class_weights("balanced", np.array([0, 0, 0, 1]), ["well", "ill"]).round(2)
    array([0.67, 0.67, 0.67, 2.  ])
    """
    if isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(labels, weights)
        return (totals.sum() / np.count_nonzero(totals) / np.where(totals, totals, np.inf))[labels]
    position = {name: k for k, name in enumerate(classes)}
    if isinstance(classes[0], str):
        position |= {k: k for k in range(len(classes))}
    if not isinstance(class_weight, Mapping) or not set(class_weight) <= set(position):
        raise ValueError(
            f'class_weight must be "balanced", or a dict from classes to weights, such as '
            f"{{{classes[-1]!r}: 10}}, not {class_weight!r:.80}. The classes are {list(classes)!r:.200}."
        )
    table = np.ones(len(classes))
    for name, weight in class_weight.items():
        table[position[name]] = number(f"The weight of class {name!r}", weight)
    return table[labels]


def sample_weights(sample_weight: Any, rows: int) -> Array:
    weights = tables.as_numbers(sample_weight, "sample_weight").ravel().astype(np.float64)
    check_weights(weights, rows)
    return weights


def check_weights(weights: Array, rows: int) -> None:
    needs = f"sample_weight needs one number of at least 0 for each of the {rows} examples"
    if len(weights) != rows:
        raise ValueError(f"{needs}, but it has {len(weights)}.")
    if weights.min() < 0:
        raise ValueError(f"{needs}, but row {weights.argmin()} has {weights.min():g}.")
