"""Noticing inputs that were not scaled as the training set was, such as pixels divided by 255 only once."""

import functools
import math

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import warn
from tinygrad_edu.support.input_summary import InputSummary, as_features

FAR = 10  # times as large, or as small
ROWS = 64  # the most that are looked at
FEWEST_VALUES = 16  # one odd number is a fair question to ask a model; this many are a pattern
MANY_FEATURES = 8


class InputScale:
    """How large a model's training inputs were, from a sample of them or from a model file's summary."""

    def __init__(self, source: Array | InputSummary) -> None:
        self._source, self._has_warned = source, False

    @functools.cached_property
    def _sizes(self) -> tuple[float, float]:
        """A size that the examples reach in some feature, and the largest of all."""
        if isinstance(self._source, InputSummary):
            least, _, low, high, _, most = self._source.inputs.edges.T
        else:
            features = as_features(self._source).astype(np.float32, copy=False)
            low, high = np.quantile(_some(features), (0.4, 0.6), axis=0)
            least, most = features.min(0), features.max(0)
        if len(low) < MANY_FEATURES:  # then all may be small at once, so the whole range counts as usual
            low, high = least, most
        return float(np.maximum(low, -high).max()), float(np.maximum(most, -least).max())

    def verdict_on(self, X: Array) -> str | None:
        """`"smaller"` or `"larger"` if every example is far so, and otherwise None."""
        if X.size < FEWEST_VALUES:
            return None
        (usual, largest), sizes = self._sizes, _sizes_of(X)
        if 0 < FAR * sizes.max() < usual:
            return "smaller"
        return "larger" if sizes.min() > FAR * largest > 0 else None

    def check(self, X: Array, name: str) -> None:
        if self._has_warned or not (verdict := self.verdict_on(X)):
            return
        self._has_warned = True
        cause = "have been scaled once too often" if verdict == "smaller" else "not have been scaled"
        warn(
            f"The values in {name} are far {verdict} than those that the model was trained on: they reach "
            f"{_sizes_of(X).max():.3g}, against {self._sizes[1]:.3g}. So its answers cannot be trusted. They "
            f"may {cause}. Prepare them exactly as you prepared the training set: if that was divided by "
            "255, divide these by 255, once."
        )


def _sizes_of(X: Array) -> Array:
    return np.abs(as_features(_some(X)), dtype=np.float64).max(1)


def _some(X: Array) -> Array:
    return X[:: math.ceil(len(X) / ROWS)]
