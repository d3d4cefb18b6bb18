"""Trading precision against recall, by moving the threshold at which a score means yes."""

from typing import Any, NamedTuple, Self

import numpy as np

from tinygrad_edu.evaluation.labels import as_labels, check_paired, positive_label, without_column_axis
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.tables import as_numbers
from tinygrad_edu.support.text import format_table


class PrecisionRecallCurve(NamedTuple):
    """Saying yes where `score >= thresholds[i]` gives `precision[i]` and `recall[i]`.

    As in scikit-learn, the thresholds rise, and a last point of precision 1 and recall 0 has none.
    """

    precision: Array
    recall: Array
    thresholds: Array

    @property
    def f1(self) -> Array:
        return 2 * self.precision * self.recall / np.maximum(self.precision + self.recall, 1e-300)

    def __repr__(self) -> str:
        wanted = np.linspace(1, 0, 11)[:-1]  # a row for each tenth of recall
        rows = np.unique(np.searchsorted(-self.recall[:-1], -wanted, side="right") - 1)
        columns = self.thresholds, self.precision, self.recall, self.f1
        return format_table(
            ["threshold", "precision", "recall", "F1"],
            ([f"{c[i]:.3f}" for c in columns] for i in rows),
            left=0,
        )


class Threshold(float):
    """A number to compare scores with, as in `scores >= threshold`, which knows what it achieves."""

    threshold: float
    precision: float
    recall: float
    f1: float
    curve: PrecisionRecallCurve

    @classmethod
    def at(cls, curve: PrecisionRecallCurve, i: int) -> Self:
        self = cls(curve.thresholds[i])
        self.threshold, self.curve = float(self), curve
        self.precision, self.recall, self.f1 = (
            float(c[i]) for c in (curve.precision, curve.recall, curve.f1)
        )
        return self

    def __repr__(self) -> str:
        scores = f"precision {self.precision:.3f}, recall {self.recall:.3f}, F1 {self.f1:.3f}"
        return f"threshold {self:.4g}: {scores}"


def precision_recall_curve(y: Any, scores: Any, *, pos_label: Any = 1) -> PrecisionRecallCurve:
    """Precision and recall at every threshold. Scores are logits or probabilities of the positive class.

    >>> precision_recall_curve([0, 1, 0, 1], [0.1, 0.4, 0.6, 0.9]).recall
    array([1. , 1. , 0.5, 0.5, 0. ])
    """
    y, scores = as_labels(y, "y"), without_column_axis(as_numbers(scores, "scores"))
    if scores.ndim > 1:
        raise ValueError(
            f"scores must be one number for each example, not shape {scores.shape}. Take scores[:, 1]."
        )
    check_paired(y, scores, "scores")
    is_positive = y == positive_label(np.unique(y), pos_label)
    if not is_positive.any():
        raise ValueError("y has no positive example, so recall is 0/0. Split with stratify=True.")
    thresholds, counts = np.unique(scores, return_counts=True)
    said_yes = np.cumsum(counts[::-1])[::-1]
    positives = np.sort(scores[is_positive])
    found = len(positives) - np.searchsorted(positives, thresholds)
    return PrecisionRecallCurve(
        np.append(found / said_yes, 1), np.append(found / len(positives), 0), thresholds
    )


def best_threshold(
    y: Any,
    scores: Any,
    *,
    min_precision: float | None = None,
    min_recall: float | None = None,
    pos_label: Any = 1,
) -> Threshold:
    """The threshold with the best F1; or the most recall at `min_precision`, or precision at `min_recall`.

    Choose it on the cross-validation set, and report it on the test set.

    >>> best_threshold([0, 1, 0, 1], [0.1, 0.4, 0.6, 0.9])
    threshold 0.4: precision 0.667, recall 1.000, F1 0.800
    """
    for name, least in ("min_precision", min_precision), ("min_recall", min_recall):
        if least is not None and not 0 <= least <= 1:
            raise ValueError(f"{name} is a share from 0 to 1, such as 0.9, not {least!r}.")
    curve = precision_recall_curve(y, scores, pos_label=pos_label)
    precision, recall, f1 = curve.precision[:-1], curve.recall[:-1], curve.f1[:-1]
    enough_recall = recall >= (min_recall or 0)
    allowed = enough_recall & (precision >= (min_precision or 0))
    if not allowed.any():
        raise ValueError(
            f"No threshold reaches precision {min_precision}: "
            f"the best is {precision[enough_recall].max():.3f}. "
            "Ask for less, or improve the model."
        )
    goal = f1
    if min_precision is not None and min_recall is None:
        goal = recall
    elif min_recall is not None and min_precision is None:
        goal = precision
    tied = np.flatnonzero(allowed & (goal == goal[allowed].max()))
    return Threshold.at(curve, tied[f1[tied].argmax()])
