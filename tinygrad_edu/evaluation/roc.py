"""The ROC curve and the area under it: how well scores rank the examples, whatever the threshold."""

from typing import Any, NamedTuple, Self

import numpy as np

from tinygrad_edu.evaluation.labels import (
    as_labels,
    check_paired,
    is_text,
    positive_label,
    without_column_axis,
)
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import warn
from tinygrad_edu.support.tables import as_array, as_numbers, check_same_length
from tinygrad_edu.support.text import format_table


class RocCurve(NamedTuple):
    """Saying yes where `score >= thresholds[i]` finds the share `tpr[i]` of the positives, and raises a false
    alarm on the share `fpr[i]` of the negatives. These are the true and the false positive rate.

    As in scikit-learn, the thresholds fall, and the first is infinite: it says yes to nothing.
    """

    fpr: Array
    tpr: Array
    thresholds: Array

    @property
    def auc(self) -> float:
        """The area under the curve."""
        return float(np.trapezoid(self.tpr, self.fpr))

    def __repr__(self) -> str:
        rows = np.unique(np.searchsorted(self.tpr, np.linspace(0, 1, 11)[1:]))  # one for each tenth found
        table = format_table(
            ["threshold", "positives found", "false alarms"],
            ([f"{self.thresholds[i]:.3f}", f"{self.tpr[i]:.1%}", f"{self.fpr[i]:.1%}"] for i in rows),
            left=0,
        )
        return f"{table}\nArea under the curve: {self.auc:.3f} (guessing gives 0.5)"


class Auc(float):
    """A number that keeps the `curves` that it measures, by their positive class, for `tg.plot`."""

    curves: dict[Any, RocCurve]

    @classmethod
    def under(cls, curves: dict[Any, RocCurve]) -> Self:
        self = cls(np.mean([curve.auc for curve in curves.values()]))
        self.curves = curves
        return self


def curve_of(is_positive: Array, scores: Array) -> RocCurve:
    """Lower the threshold past one score after another, and count what has been said yes to."""
    thresholds, place = np.unique(scores, return_inverse=True)
    found, false_alarms = (
        np.append(0, np.bincount(place, counted)[::-1].cumsum()) for counted in (is_positive, ~is_positive)
    )
    return RocCurve(false_alarms / false_alarms[-1], found / found[-1], np.append(np.inf, thresholds[::-1]))


def roc_curve(y: Any, scores: Any, *, pos_label: Any = None, drop_intermediate: bool = True) -> RocCurve:
    """The share of positives found, against the share of negatives mistaken for them, at every threshold.

    `scores` are logits or probabilities of the positive class, or a column for each of the two
    classes, as `predict_proba` gives. The positive one is the later in sorted order, unless you name it
    with `pos_label`. `drop_intermediate` leaves out points that lie on a straight stretch of the curve.

    >>> curve = roc_curve([0, 1, 0, 1], [0.1, 0.4, 0.6, 0.9])
    >>> curve.fpr, curve.tpr
    (array([0. , 0. , 0.5, 0.5, 1. ]), array([0. , 0.5, 0.5, 1. , 1. ]))
    """
    y, scores = _read(y, scores)
    classes = np.unique(y)
    if len(classes) > 2 or scores.shape[1:] not in ((), (2,)) or y.ndim > 1:
        raise ValueError(
            f"A ROC curve is for two classes, but y has {len(classes):,}, and the scores have shape "
            f"{scores.shape}. Compare one class with the rest, as in roc_curve(y == classes[k], scores[:, "
            "k]), or use roc_auc, which does so for each class."
        )
    positive = classes[1] if pos_label is None else positive_label(classes, pos_label)
    curve = curve_of(
        y == positive, scores if scores.ndim == 1 else _for_one_of_two(scores, positive == classes[1])
    )
    if not drop_intermediate or len(curve.fpr) < 4:
        return curve
    counts = np.rint([curve.fpr * (y != positive).sum(), curve.tpr * (y == positive).sum()])
    is_kept = np.concatenate([[True, True], np.diff(counts[:, 1:], 2).any(0), [True]])
    return RocCurve(*(each[is_kept] for each in curve))


def roc_auc(y: Any, scores: Any, *, pos_label: Any = None) -> Auc:
    """The area under the ROC curve: the chance that a random positive scores higher than a random negative.

    It is 1 for a perfect ranking and 0.5 for guessing, however rare the positives are, and it needs no
    threshold. With more than two classes, give all the columns of `predict_proba`: each class is compared
    with the rest, and the areas are averaged. So they are for several labels at once.

    >>> roc_auc([0, 1, 0, 1], [0.1, 0.4, 0.6, 0.9])
    0.75
    """
    y, scores = _read(y, scores)
    classes = np.unique(y).tolist()
    if y.ndim == 1 and len(classes) == 2 and scores.shape[1:] in ((), (2,)):
        positive = classes[1] if pos_label is None else pos_label
        return Auc.under({positive: roc_curve(y, scores, pos_label=positive)})
    if pos_label is not None:
        raise ValueError(
            "pos_label is for two classes. To compare one of several with the rest, write "
            "roc_auc(y == classes[k], scores[:, k])."
        )
    if y.ndim == 2:
        check_paired(y, scores, "scores")
        return Auc.under({k: roc_curve(y[:, k], scores[:, k]) for k in range(y.shape[1])})
    if scores.shape[1:] != (len(classes),):
        raise ValueError(
            f"y has {len(classes):,} classes, so the scores need a column for each, as predict_proba gives "
            f"them, but their shape is {scores.shape}. If y lacks a class, split with stratify=True."
        )
    return Auc.under({name: roc_curve(y == name, scores[:, k]) for k, name in enumerate(classes)})


def auc_error(y: Any, scores: Any) -> float:
    """`1 - roc_auc(y, scores)`: the chance that a random positive scores lower than a random negative.

    Give it as `error=` to `cross_validate`, `select_model`, `learning_curve` or `permutation_importance`.
    They hand it the model's probabilities, where any other error function gets the predicted labels.

    >>> auc_error([0, 1, 0, 1], [0.1, 0.4, 0.6, 0.9])
    0.25
    """
    return 1 - roc_auc(y, scores)


def _for_one_of_two(scores: Array, is_second: bool) -> Array:
    """A probability speaks for itself, but of two logits only the difference counts."""
    own, other = scores.T[::-1] if is_second else scores.T
    return own if np.allclose(own + other, 1, atol=1e-3) else own - other


def _read(y: Any, scores: Any) -> tuple[Array, Array]:
    y, scores = as_labels(y, "y"), as_array(scores, "scores")
    cure = "Give it the model's scores instead: model.predict_proba(X)."
    if is_text(scores):
        raise ValueError(f"The scores are labels, which do not rank the examples. {cure}")
    if scores.dtype.kind in "biu" and np.isin(scores, (0, 1)).all():
        warn(f"The scores are all 0 or 1, like predicted labels, so the curve has only one corner. {cure}")
    scores = without_column_axis(as_numbers(scores, "scores")).astype(np.float64)
    check_same_length(y, scores, ("y", "scores"))
    if len(np.unique(y)) < 2:
        raise ValueError("y holds only one class, so there is nothing to rank. Split with stratify=True.")
    return y, scores
