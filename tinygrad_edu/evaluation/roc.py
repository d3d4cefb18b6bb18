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

    The thresholds fall, and the first is infinite: it says yes to nothing.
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
    """Trace the share of positives found against the share of false alarms, at every threshold.

    A classifier gives each example a score, and says yes where the score reaches some threshold. The class
    that you are looking for is called positive, and the other negative. Lowering the threshold finds more of
    the positives, but raises a false alarm on more of the negatives. The ROC curve shows that whole trade at
    once. (The name, "receiver operating characteristic", comes from radar.) A good model's curve climbs
    steeply towards the top left corner, and guessing gives the diagonal. `roc_auc` sums it up in one number.

    Formula:
        true positive rate:   tpr = positives called yes / all positives
        false positive rate:  fpr = negatives called yes / all negatives

    Args:
        y: The true label of each example. There must be exactly two classes.
        scores: A number for each example that is higher where the positive class is likelier: its
            probability, or its logit, which is the number that goes into the sigmoid. A column for each of
            the two classes, as `predict_proba` gives, will do too. Do not give predicted labels.
        pos_label: The label of the positive class. Default: `None`, the later of the two in sorted order,
            such as 1 or `True`.
        drop_intermediate: Whether to leave out points in the middle of a straight, evenly spaced stretch of
            the curve, which do not change its shape. Default: `True`.

    Returns:
        A curve that prints as a table, and that `tg.plot` can draw. It can be unpacked as
        `fpr, tpr, thresholds`, and has these attributes:

        - `thresholds`: the thresholds, from high to low. The first is infinite, and says yes to nothing.
        - `tpr` and `fpr`: the two rates that come of saying yes where `score >= thresholds[i]`.
        - `auc`: the area under the curve.

    Example:
        A threshold of 0.9 finds one of the two positives, with no false alarm. To find the other it must fall
        to 0.4, and then one of the two negatives passes it too.

        >>> curve = tg.evaluation.roc_curve([0, 1, 0, 1], [0.1, 0.4, 0.6, 0.9])
        >>> curve.thresholds
        array([inf, 0.9, 0.6, 0.4, 0.1])
        >>> curve.tpr
        array([0. , 0.5, 0.5, 1. , 1. ])
        >>> curve.fpr
        array([0. , 0. , 0.5, 0.5, 1. ])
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
    """Measure how well a classifier's scores rank the positive examples above the negative ones.

    Pick at random one positive example, of the class that you are looking for, and one negative. This is the
    chance that the positive one has the higher score. It equals the area under the curve (AUC) that
    `roc_curve` gives. It is 1 for a perfect ranking and 0.5 for guessing, however rare the positives are, and
    it needs no threshold. Higher is better, so where an `error` is asked for, give `auc_error` instead.

    Formula:
        AUC = (pairs in the right order + tied pairs / 2) / all pairs

        a pair is one positive example and one negative example

    Args:
        y: The true label of each example, with at least two classes among them. For several labels at once,
            give a column of 0 and 1 for each label.
        scores: With two classes, a number for each example that is higher where the positive class is
            likelier, such as its probability; or a column for each class. With more classes, give all the
            columns of `predict_proba`: each class is compared with the rest, and the areas are averaged. So
            they are for several labels at once, with a column of scores for each. Do not give predicted
            labels.
        pos_label: The label of the positive class, if there are just two. Default: `None`, the later of the
            two in sorted order, such as 1 or `True`.

    Returns:
        A number from 0 to 1, which you can use like any float. It also has `.curves`, a dict from each
        positive class to its ROC curve, and `tg.plot(score)` draws them.

    Example:
        The positives score 0.4 and 0.9, and the negatives 0.1 and 0.6. Of the four pairs, only 0.4 against
        0.6 is in the wrong order.

        >>> tg.evaluation.roc_auc([0, 1, 0, 1], [0.1, 0.4, 0.6, 0.9])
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
    """Measure the chance that a random positive example scores lower than a random negative one.

    This is `roc_auc` turned round, so that lower is better. Use it to compare classifiers by how well they
    rank the examples, which says more than counting their mistakes when one class is rare. Give it as
    `error=tg.evaluation.auc_error` to `cross_validate`, `select_model`, `learning_curve`, `diagnose_model` or
    `permutation_importance`. They hand it the model's probabilities, where any other error function gets the
    predicted labels.

    Formula:
        error = 1 − roc_auc(y, scores)

    Args:
        y: The true label of each example. Of two classes, the later in sorted order is the positive one.
        scores: A number for each example that is higher where the positive class is likelier, such as its
            probability; or a column for each class, as `predict_proba` gives. With more than two classes,
            each is compared with the rest, and the results are averaged.

    Returns:
        A number from 0 to 1, which is 0 for a perfect ranking and 0.5 for guessing.

    Example:
        Of the four pairs of a positive and a negative, one is in the wrong order: 0.4 against 0.6.

        >>> tg.evaluation.auc_error([0, 1, 0, 1], [0.1, 0.4, 0.6, 0.9])
        0.25

        >>> X, y = tg.data.load_penguins()
        >>> make_tree = lambda: tg.trees.DecisionTreeClassifier(max_depth=3)
        >>> result = tg.evaluation.cross_validate(make_tree, X, y, error=tg.evaluation.auc_error, verbose=0)
        >>> result.mean < 0.1
        True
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
