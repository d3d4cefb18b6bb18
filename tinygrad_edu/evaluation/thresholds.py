"""Trading precision against recall, by moving the threshold at which a score means yes."""

from typing import Any, NamedTuple, Self

import numpy as np

from tinygrad_edu.evaluation.labels import as_labels, check_paired, positive_label, without_column_axis
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.tables import as_numbers
from tinygrad_edu.support.text import format_table


class PrecisionRecallCurve(NamedTuple):
    """Saying yes where `score >= thresholds[i]` gives `precision[i]` and `recall[i]`.

    The thresholds rise, and a last point of precision 1 and recall 0 has none.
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
    """Work out a classifier's precision and recall at every threshold.

    A classifier gives each example a score, and says yes, or positive, where the score reaches some
    threshold. Precision is the share of its yeses that are right, and recall is the share of the positive
    examples that it finds. Raising the threshold makes the model more cautious, which lowers the recall and
    usually raises the precision. This curve shows every trade that is on offer, and `best_threshold` picks
    one. Lesson 13 shows how to choose.

    Args:
        y: The true label of each example, from two classes. At least one example must be positive.
        scores: One number for each example that is higher where the positive class is likelier: its
            probability, or its logit, which is the number that goes into the sigmoid. If you have a column
            for each class, give only the positive one's, as in `scores[:, 1]`.
        pos_label: The label of the positive class, such as `"ill"`. Default: `1`, which also matches `True`.

    Returns:
        A curve that prints as a table, and that `tg.plot` can draw. It can be unpacked as
        `precision, recall, thresholds`, and has these attributes:

        - `thresholds`: each different score, from low to high.
        - `precision` and `recall`: what comes of saying yes where `score >= thresholds[i]`. They are one
          longer than `thresholds`, because a last point, of precision 1 and recall 0, closes the curve.
        - `f1`: the F1 score at each point, which is high only where both precision and recall are.

    Example:
        At the threshold 0.4 the model says yes three times. Two of those are right, and they are all the
        positives that there are.

        >>> curve = tg.evaluation.precision_recall_curve([0, 1, 0, 1], [0.1, 0.4, 0.6, 0.9])
        >>> curve.thresholds
        array([0.1, 0.4, 0.6, 0.9])
        >>> curve.precision.round(2)
        array([0.5 , 0.67, 0.5 , 1.  , 1.  ])
        >>> curve.recall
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
    """Choose the score from which a classifier should say yes.

    Saying yes from a probability of 0.5 is only a habit, and often a poor one when the class that you are
    looking for, the positive class, is rare. This tries every threshold, and weighs its precision, the share
    of the yeses that are right, against its recall, the share of the positives that are found. Unless you ask
    for a minimum of one of them, it chooses the best F1 score, which is high only if both are. If you ask for
    a minimum of both, it chooses the best F1 among the thresholds that meet both.

    Choose the threshold on the cross-validation set, and report how well it does on the test set. Lesson 13
    shows how.

    Args:
        y: The true label of each example, from two classes. At least one example must be positive.
        scores: One number for each example that is higher where the positive class is likelier: its
            probability, or its logit, which is the number that goes into the sigmoid. If you have a column
            for each class, give only the positive one's, as in `scores[:, 1]`.
        min_precision: The lowest precision that you can accept, from 0 to 1. Given alone, it chooses the
            threshold with the most recall among those that reach it. Default: `None`, no minimum.
        min_recall: The lowest recall that you can accept, from 0 to 1. Given alone, it chooses the threshold
            with the most precision among those that reach it. Default: `None`, no minimum.
        pos_label: The label of the positive class, such as `"ill"`. Default: `1`, which also matches `True`.

    Returns:
        The threshold, a number to use as in `scores >= threshold`. It also has the `.precision`, `.recall`
        and `.f1` that it achieves on these examples, the whole precision-recall `.curve`, and `.threshold`,
        which is itself as a plain float. `tg.plot` can draw it.

    Raises:
        ValueError: If no threshold reaches what you ask for. The message gives the best precision on offer.

    Example:
        >>> y, scores = [0, 1, 0, 1], np.array([0.1, 0.4, 0.6, 0.9])
        >>> threshold = tg.evaluation.best_threshold(y, scores)
        >>> threshold
        threshold 0.4: precision 0.667, recall 1.000, F1 0.800
        >>> scores >= threshold
        array([False,  True,  True,  True])

        If false alarms are costly, ask for more precision, and pay for it in recall.

        >>> tg.evaluation.best_threshold(y, scores, min_precision=0.9)
        threshold 0.9: precision 1.000, recall 0.500, F1 0.667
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
