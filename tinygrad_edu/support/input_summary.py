"""A small description of the data that a model learnt from, to compare later data with."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from tinygrad_edu.support.arrays import Array

SAMPLE_ROWS = 2_000
SAMPLE_BYTES = 32_000_000
MOST_FEATURES = 1_024
QUANTILES = (0, 0.2, 0.4, 0.6, 0.8, 1)
BINS = len(QUANTILES) + 2  # five of equal share; below them, above them; and missing


def sample_rows(X: Array) -> Array:
    """The positions of a fixed random sample of rows, small enough to keep."""
    most = min(SAMPLE_ROWS, max(SAMPLE_BYTES // max(X[0].nbytes, 1), 32), len(X))
    return np.sort(np.random.default_rng(0).choice(len(X), most, replace=False))


def as_features(X: Array) -> Array:
    """A column for each thing to watch. Large images are watched by each channel's mean and spread."""
    if X.ndim > 2 and X[0].size > MOST_FEATURES:
        channels = X.reshape(len(X), -1, X.shape[-1] if X.shape[-1] <= 16 else 1)
        return np.hstack([channels.mean(1), channels.std(1)])
    return X.reshape(len(X), -1)


@dataclass
class Histograms:
    """For each feature: its mean, the edges of its bins, and how many rows fell in each bin."""

    mean: Array
    edges: Array
    counts: Array

    @classmethod
    def of(cls, X: Array) -> Self:
        features = as_features(X).astype(np.float64)
        features = np.where(np.isnan(features).all(0), 0, features)
        edges = np.nanquantile(features, QUANTILES, axis=0, method="lower").T
        # A little room, so that rounding does not push a repeated value into the next bin.
        edges += 1e-5 * np.abs(edges - edges[:, :1]).max(1, keepdims=True) + 1e-7 * np.abs(edges)
        edges[:, 0] -= 2 * (edges[:, 0] - np.nanmin(features, 0)) + np.finfo(float).tiny
        histograms = cls(np.nanmean(features, 0), edges, None)
        histograms.counts = histograms.count(X)
        return histograms

    def count(self, X: Array) -> Array:
        """How many of these rows fall in each bin of each feature."""
        features = as_features(X)
        bins = sum(features > edge for edge in self.edges.T)
        bins = np.where(np.isnan(features), BINS - 1, bins) + BINS * np.arange(len(self.edges))
        return np.bincount(bins.ravel(), minlength=BINS * len(self.edges)).reshape(-1, BINS)


@dataclass
class InputSummary:
    """What a model's training inputs looked like, and what it predicted for them."""

    inputs: Histograms
    predictions: Histograms

    def to_arrays(self) -> dict[str, Array]:
        return {
            f"summary/{part}/{name}": array
            for part, histograms in vars(self).items()
            for name, array in vars(histograms).items()
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self | None:
        if "summary/inputs/mean" not in arrays:
            return None
        names = [field.name for field in fields(Histograms)]
        parts = [[arrays[f"summary/{part.name}/{name}"] for name in names] for part in fields(cls)]
        return cls(*(Histograms(*part) for part in parts))
