"""Metrics with a setting, such as a threshold, exactly as Keras defines them.

Each boils a batch down to a few counts, which can be added up over any number of batches.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from tinygrad_edu.autograd.labels import class_numbers, shaped_like
from tinygrad_edu.autograd.ops.activations import sigmoid
from tinygrad_edu.nn.settings import Settings
from tinygrad_edu.support.arrays import Array


def _in_top_k(labels: Array, scores: Array, k: int) -> Array:
    own = np.take_along_axis(scores, class_numbers(labels, scores.shape)[..., None], -1)
    return (scores > own).sum(-1) < k


def _class_of(one_hot: Array, scores: Array) -> Array:
    return shaped_like(one_hot, scores.shape).argmax(-1)


def _said_yes(y: Array, scores: Array, threshold: float) -> tuple[Array, Array]:
    return shaped_like(y, scores.shape) != 0, scores > threshold


# From the targets, the outputs and the setting: the values to be averaged, and which of them count.
Formula = Callable[[Array, Array, Any], tuple[Array, Array]]
FORMULAS: dict[str, Formula] = {
    "equal": lambda y, yhat, _: (shaped_like(y, yhat.shape) == yhat, True),
    "binary_accuracy": lambda y, p, threshold: (np.equal(*_said_yes(y, p, threshold)), True),
    "categorical_accuracy": lambda y, p, _: (_class_of(y, p) == p.argmax(-1), True),
    "sparse_categorical_accuracy": lambda y, p, _: (class_numbers(y, p.shape) == p.argmax(-1), True),
    "top_k": lambda y, p, k: (_in_top_k(_class_of(y, p), p, k), True),
    "sparse_top_k": lambda y, p, k: (_in_top_k(y, p, k), True),
    "precision": _said_yes,  # whether it is a yes, among those said to be
    "recall": lambda y, p, threshold: _said_yes(y, p, threshold)[::-1],
    "mae": lambda y, yhat, _: (np.abs(shaped_like(y, yhat.shape) - yhat), True),
    "mse": lambda y, yhat, _: (np.square(shaped_like(y, yhat.shape) - yhat), True),
}


def weighted(values: Array, counts: Array, weights: Array) -> Array:
    """The total, and how many there are. `weights` has one for each example, or is None."""
    weights = 1.0 if weights is None else _lined_up(weights, values)
    shares = np.broadcast_to(counts * weights, values.shape)
    return np.array([(values * shares).sum(dtype=np.float64), shares.sum(dtype=np.float64)])


def _lined_up(weights: Array, values: Array) -> Array:
    """With as many axes as the values, the first of which counts the examples."""
    return weights.reshape((*weights.shape, *[1] * values.ndim)[: values.ndim])


def mean_from(counts: Array) -> float:
    return float(counts[0] / counts[1]) if counts[1] else 0.0


class CountedMetric(Settings):
    """`kind` is one of `FORMULAS`. It is reported under `name`."""

    def __init__(self, kind: str, name: str, setting: Any = None) -> None:
        self.kind, self.name, self.setting = kind, name, setting
        self.__name__ = name

    def __call__(self, y: Array, outputs: Array) -> float:
        return self.value_from(self.counts(y, outputs))

    def counts(self, y: Array, outputs: Array, weights: Array = None) -> Array:
        return weighted(*FORMULAS[self.kind](y, outputs, self.setting), weights)

    def value_from(self, counts: Array) -> float:
        return mean_from(counts)


class BinnedAUC(Settings):
    """The area under the ROC curve, through `thresholds` evenly spaced points. The metric "auc" is exact."""

    def __init__(self, name: str, thresholds: int, from_logits: bool) -> None:
        self.name, self.thresholds, self.from_logits = name, thresholds, from_logits
        self.__name__ = name

    def __call__(self, y: Array, outputs: Array) -> float:
        return self.value_from(self.counts(y, outputs))

    def counts(self, y: Array, outputs: Array, weights: Array = None) -> Array:
        """How many noes, and how many yeses, fall between each threshold and the next."""
        p = sigmoid(outputs) if self.from_logits else outputs
        if p.min() < 0 or p.max() > 1:
            raise ValueError(
                f"AUC expects probabilities, but the outputs run from {p.min():.3g} to {p.max():.3g}. If "
                "they are logits, write AUC(from_logits=True)."
            )
        bins: Array = np.searchsorted(np.linspace(0, 1, self.thresholds)[1:-1], p)
        is_yes = shaped_like(y, p.shape) != 0
        shares = np.broadcast_to(1.0 if weights is None else _lined_up(weights, p), p.shape)
        return np.array(
            [np.bincount(bins[side], shares[side], self.thresholds - 1) for side in (~is_yes, is_yes)]
        )

    def value_from(self, counts: Array) -> float:
        noes, yeses = counts
        pairs_in_order = (yeses * (np.cumsum(noes) - noes / 2)).sum()  # a pair in one bin counts for half
        return mean_from([pairs_in_order, noes.sum() * yeses.sum()])
