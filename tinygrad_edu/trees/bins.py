"""Sorting each column's values into a few bins, so that a tree has only a few thresholds to try."""

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.columns import Columns
from tinygrad_edu.support.errors import whole_number
from tinygrad_edu.trees.nodes import Kinds

MOST_BINS = 255  # with one more for the gaps, a bin's number fits in a byte


class BinnedTable:
    """`bins[j, i]` is the bin of row i in column j. The last bin of all, `gap`, holds the gaps.

    `thresholds[j, b]` makes the question that says yes up to bin b; or for text, to bin b alone. `may_ask`
    says where there is such a question. Text may also be asked whether it is missing, with the threshold NaN.
    """

    def __init__(self, X: Array, columns: Columns, max_bins: int) -> None:
        if whole_number("max_bins", max_bins, minimum=2) > MOST_BINS:
            raise ValueError(
                f"max_bins can be at most {MOST_BINS}. To try every threshold, leave it as None."
            )
        self.kinds, self.gap = Kinds(columns), max_bins
        self.bins = np.empty((X.shape[1], len(X)), np.uint8)
        self.thresholds = np.full((X.shape[1], max_bins + 1), np.nan)
        for j in range(X.shape[1]):
            column = X[:, j].astype(np.float64)
            is_known = ~np.isnan(column)
            values, counts = np.unique(column[is_known], return_counts=True)
            if self.kinds.is_text[j]:
                bins, thresholds = _of_categories(column[is_known], values, counts, max_bins)
            else:  # a yes-or-no question says yes to the larger value, so there the order is turned round
                sign = -1 if self.kinds.is_yes_no[j] else 1
                edges = _edges(sign * values[::sign], counts[::sign], max_bins)
                bins, thresholds = (
                    np.searchsorted(edges, sign * column[is_known]),
                    sign * np.append(edges, np.inf),
                )
            self.bins[j], self.bins[j, is_known] = self.gap, bins
            self.thresholds[j, : len(thresholds)] = thresholds
        self.may_ask = ~np.isnan(self.thresholds)
        self.may_ask[:, self.gap] = self.kinds.is_text
        self.has_gaps = bool((self.bins == self.gap).any())
        self.counts = self.histogram(self.bins, None)  # which are the same at the root of every tree

    def histogram(self, bins: Array, values: Array | None) -> Array:
        """For each column and each of its bins, the total of the values in it, or the number of rows."""
        return np.array([np.bincount(column, values, self.gap + 1) for column in bins], np.float64)


def _edges(values: Array, counts: Array, max_bins: int) -> Array:
    """Halfway between neighbouring values, and placed so that the bins hold about equal numbers of rows."""
    last = np.arange(len(values) - 1)  # the last value in each bin but the highest
    if len(values) > max_bins:
        counts = np.minimum(counts, _fullest_bin(counts, max_bins))
        ends = np.searchsorted(counts.cumsum(), np.arange(1, max_bins) * counts.sum() / max_bins)
        last = np.unique(np.minimum(ends, len(values) - 2))
    middle = values[last] / 2 + values[last + 1] / 2
    return np.where(middle == values[last + 1], values[last], middle)  # neighbouring floats have no middle


def _fullest_bin(counts: Array, max_bins: int) -> float:
    """A very common value, as 0 often is, can fill only one bin. The other values share out all the rest."""
    commonest = np.sort(counts)[::-1][:max_bins]
    rows_left = counts.sum() - (commonest.cumsum() - commonest)
    shares = rows_left / np.arange(max_bins, 0, -1)
    return float(shares[(commonest <= shares).argmax()])


def _of_categories(column: Array, values: Array, counts: Array, max_bins: int) -> tuple[Array, Array]:
    """A bin for each. If there are too many, the rarest share one, which is never asked about."""
    commonest = np.argsort(-counts, kind="stable")[: max_bins - (len(values) > max_bins)]
    kept = values[np.sort(commonest)]
    return np.where(np.isin(column, kept), np.searchsorted(kept, column), max_bins - 1), kept
