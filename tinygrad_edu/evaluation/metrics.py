"""Measures of how good predictions are. Each is called as `(y, yhat)`: the truth, then the guess."""

from typing import Any, NamedTuple

import numpy as np

from tinygrad_edu.evaluation.labels import encode, label_pair, number_pair, positive_label
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import look_up, warn

AVERAGES = {name: name for name in ("binary", "macro", "micro", "weighted")}


def eval_mse(y: Any, yhat: Any) -> float:
    """Measure how far predicted quantities are from the true ones, as half the mean squared error.

    Use it for regression, which is predicting a quantity such as a price. Squaring makes every miss positive,
    and makes one large miss count for more than several small ones. The half is the textbook's convention,
    which tidies the derivative, so the result is half of what the loss `"mse"` reports. `select_model`,
    `cross_validate` and `learning_curve` judge a regression model by this unless you give them another
    `error`.

    Formula:
        error = Σ (ŷ − y)² / (2m)        the sum is over the m examples

    Args:
        y: The true quantity for each example. With a column for each of several quantities, the columns'
            errors are averaged.
        yhat: The predictions, ŷ, in the same order and shape. The shapes `(m,)` and `(m, 1)`, for `m`
            examples, count as the same.

    Returns:
        A number that is 0 for perfect predictions, and larger for worse ones. Its unit is the square of the
        unit of `y`.

    Example:
        The predictions are off by 0 and 2, so the error is (0 + 4) / (2 · 2).

        >>> tg.evaluation.eval_mse([1, 2], [[1], [4]])
        1.0
    """
    y, yhat = number_pair(y, yhat)
    return float(np.mean((yhat - y) ** 2) / 2)


def eval_cat_err(y: Any, yhat: Any) -> float:
    """Measure the share of examples that are put in the wrong class.

    The name is short for "evaluate the categorization error". It is 1 minus the `accuracy`. `select_model`,
    `cross_validate` and `learning_curve` judge a classifier by this unless you give them another `error`. If
    an example has several labels at once, it counts as wrong when any one of them is wrong.

    Formula:
        error = (number of examples with ŷ ≠ y) / (number of examples)

    Args:
        y: The true label of each example, as whole numbers, booleans or text. If an example can have several
            labels at once, give a table with a column of 0 and 1 for each label.
        yhat: The predicted label of each example, in the same order and the same form. These are labels, not
            probabilities: turn probabilities into labels with `p >= 0.5` or `p.argmax(axis=1)`.

    Returns:
        A number from 0, for no mistakes, to 1, for nothing but mistakes.

    Example:
        One of the four animals is mistaken.

        >>> tg.evaluation.eval_cat_err(["cat", "dog", "dog", "cat"], ["cat", "dog", "cat", "cat"])
        0.25
    """
    y, yhat = label_pair(y, yhat)
    return float(np.mean((y != yhat).reshape(len(y), -1).any(1)))


def accuracy(y: Any, yhat: Any) -> float:
    """Measure the share of examples that are put in the right class.

    It is the simplest score for a classifier, but it misleads when one class is rare. If 1 patient in 100 is
    ill, a model that calls everybody well is 99% accurate, and useless. Look at `precision` and `recall`
    then, as lesson 13 does. If an example has several labels at once, it counts as right only when all of
    them are right.

    Formula:
        accuracy = (number of examples with ŷ = y) / (number of examples)

    Args:
        y: The true label of each example, as whole numbers, booleans or text. If an example can have several
            labels at once, give a table with a column of 0 and 1 for each label.
        yhat: The predicted label of each example, in the same order and the same form. These are labels, not
            probabilities: turn probabilities into labels with `p >= 0.5` or `p.argmax(axis=1)`.

    Returns:
        A number from 0 to 1, where higher is better. Where an `error` is asked for, which must be better when
        it is lower, use `eval_cat_err` instead.

    Example:
        Three of the four animals are right.

        >>> tg.evaluation.accuracy(["cat", "dog", "dog", "cat"], ["cat", "dog", "cat", "cat"])
        0.75
    """
    y, yhat = label_pair(y, yhat)
    return float(np.mean((y == yhat).reshape(len(y), -1).all(1)))


def precision(y: Any, yhat: Any, *, average: str | None = "binary", pos_label: Any = 1) -> Any:
    """Measure how often the model is right when it says yes.

    The class that you are looking for, such as "ill" or "spam", is called positive. Precision is the share of
    the examples predicted to be positive that really are. It matters most when a false alarm is costly. A
    model can get a high precision by saying yes only in the plainest cases, so read it together with
    `recall`. Lesson 13 uses both.

    If the model never predicts a class, that class's precision would be 0/0. It is counted as 0, with a
    warning.

    Formula:
        precision = TP / (TP + FP)

        TP, true positives:   predicted positive, and really positive
        FP, false positives:  predicted positive, but really negative

    Args:
        y: The true label of each example, as whole numbers, booleans or text. If an example can have several
            labels at once, give a table with a column of 0 and 1 for each label.
        yhat: The predicted label of each example, in the same order and the same form. These are labels, not
            probabilities: turn probabilities into labels with `p >= 0.5` or `p.argmax(axis=1)`.
        average: How to score more than a yes and a no. `"macro"` takes each class in turn as the positive
            one, and averages the results, so that a rare class counts as much as a common one. `"weighted"`
            counts each class's result by its number of examples in `y`. `"micro"` adds up the counts of all
            the classes before it divides, so that each decision counts alike. `None` gives each class's
            result separately. With several labels at once, read "column" for "class". Default: `"binary"`,
            which scores only the class `pos_label`, and refuses more than two classes or several labels.
        pos_label: The label of the positive class, such as `"ill"`. It is used only with `average="binary"`.
            Default: `1`, which also matches `True`.

    Returns:
        A number from 0 to 1, where higher is better. With `average=None`, an array with such a number for
        each class in sorted order, or for each column of labels.

    Example:
        The model says yes four times, and is right in three of them.

        >>> tg.evaluation.precision([1, 1, 1, 0, 0], [1, 1, 1, 1, 0])
        0.75

        Here "cat" is predicted once, rightly, and "dog" twice, once rightly.

        >>> tg.evaluation.precision(["cat", "cat", "dog"], ["cat", "dog", "dog"], average=None)
        array([1. , 0.5])
    """
    counts = tally(y, yhat, average, pos_label)
    if not counts.predicted.all():
        warn(
            "Precision is 0/0 for a class that is never predicted, and is counted as 0. The model "
            "may be always saying no: lower the threshold, or train with class_weight."
        )
    return counts.precision()


def recall(y: Any, yhat: Any, *, average: str | None = "binary", pos_label: Any = 1) -> Any:
    """Measure what share of the positive examples the model finds.

    The class that you are looking for, such as "ill" or "spam", is called positive. Recall matters most when
    it is costly to miss one. A model can get a perfect recall by saying yes to everything, so read it
    together with `precision`. Lesson 13 uses both.

    If `y` has no example of a class, that class's recall would be 0/0. It is counted as 0, with a warning.

    Formula:
        recall = TP / (TP + FN)

        TP, true positives:   really positive, and predicted positive
        FN, false negatives:  really positive, but predicted negative

    Args:
        y: The true label of each example, as whole numbers, booleans or text. If an example can have several
            labels at once, give a table with a column of 0 and 1 for each label.
        yhat: The predicted label of each example, in the same order and the same form. These are labels, not
            probabilities: turn probabilities into labels with `p >= 0.5` or `p.argmax(axis=1)`.
        average: How to score more than a yes and a no. `"macro"` takes each class in turn as the positive
            one, and averages the results, so that a rare class counts as much as a common one. `"weighted"`
            counts each class's result by its number of examples in `y`. `"micro"` adds up the counts of all
            the classes before it divides, so that each decision counts alike. `None` gives each class's
            result separately. With several labels at once, read "column" for "class". Default: `"binary"`,
            which scores only the class `pos_label`, and refuses more than two classes or several labels.
        pos_label: The label of the positive class, such as `"ill"`. It is used only with `average="binary"`.
            Default: `1`, which also matches `True`.

    Returns:
        A number from 0 to 1, where higher is better. With `average=None`, an array with such a number for
        each class in sorted order, or for each column of labels.

    Example:
        Two patients are ill, and the model finds one of them.

        >>> y, yhat = ["ill", "ill", "well", "well"], ["ill", "well", "well", "well"]
        >>> tg.evaluation.recall(y, yhat, pos_label="ill")
        0.5
    """
    counts = tally(y, yhat, average, pos_label)
    if not counts.actual.all():
        warn(
            "Recall is 0/0 for a class that has no examples in y, and is counted as 0. "
            "Split with stratify=True so that every set has some."
        )
    return counts.recall()


def f1_score(y: Any, yhat: Any, *, average: str | None = "binary", pos_label: Any = 1) -> Any:
    """Combine precision and recall into one score, which is high only if both are.

    The class that you are looking for is called positive. Precision is the share of the examples predicted to
    be positive that really are, and recall is the share of the positive examples that were found. Either is
    easy to raise at the cost of the other. F1 is their harmonic mean, a kind of average that stays close to
    the smaller of the two. Use it to compare models when the positive class is rare, as lesson 13 does.

    Formula:
        F1 = 2 · P · R / (P + R)        P is precision, and R is recall
        F1 = 0                          if both are 0

    Args:
        y: The true label of each example, as whole numbers, booleans or text. If an example can have several
            labels at once, give a table with a column of 0 and 1 for each label.
        yhat: The predicted label of each example, in the same order and the same form. These are labels, not
            probabilities: turn probabilities into labels with `p >= 0.5` or `p.argmax(axis=1)`.
        average: How to score more than a yes and a no. `"macro"` takes each class in turn as the positive
            one, and averages the results, so that a rare class counts as much as a common one. `"weighted"`
            counts each class's result by its number of examples in `y`. `"micro"` adds up the counts of all
            the classes before it divides, so that each decision counts alike. `None` gives each class's
            result separately. With several labels at once, read "column" for "class". Default: `"binary"`,
            which scores only the class `pos_label`, and refuses more than two classes or several labels.
        pos_label: The label of the positive class, such as `"ill"`. It is used only with `average="binary"`.
            Default: `1`, which also matches `True`.

    Returns:
        A number from 0 to 1, where higher is better. With `average=None`, an array with such a number for
        each class in sorted order, or for each column of labels.

    Example:
        Saying yes to everything has a recall of 1, but here a precision of only 0.25. F1 is 2 · 0.25 · 1 /
        1.25.

        >>> tg.evaluation.f1_score([1, 0, 0, 0], [1, 1, 1, 1])
        0.4
    """
    return tally(y, yhat, average, pos_label).f1()


class Tally(NamedTuple):
    """For each class: how often it was rightly predicted, predicted at all, and truly there."""

    right: Array
    predicted: Array
    actual: Array
    average: str | None

    def precision(self) -> Any:
        return self._averaged(self.right, self.predicted)

    def recall(self) -> Any:
        return self._averaged(self.right, self.actual)

    def f1(self) -> Any:
        return self._averaged(2 * self.right, self.predicted + self.actual)

    def _averaged(self, part: Array, whole: Array) -> Any:
        shares = part / np.maximum(whole, 1)
        if self.average is None:
            return shares
        weighted = self.average == "weighted" and self.actual.any()
        return float(np.average(shares, weights=self.actual if weighted else None))


def tally(y: Any, yhat: Any, average: str | None, pos_label: Any = 1) -> Tally:
    y, yhat = label_pair(y, yhat)
    average = None if average is None else look_up("average", average, AVERAGES)
    if average == "binary":
        if y.ndim == 2:
            raise ValueError('With several labels, pass average="micro", "macro" or None.')
        positive = positive_label(np.union1d(np.unique(y), np.unique(yhat)), pos_label)
        y, yhat = (y == positive)[:, None], (yhat == positive)[:, None]
    if y.ndim == 2:
        counts = [np.count_nonzero(column, axis=0) for column in (y * yhat, yhat, y)]
    else:
        classes, y, yhat = encode(y, yhat)
        counts = [np.bincount(part, minlength=len(classes)) for part in (y[y == yhat], yhat, y)]
    right, predicted, actual = (n.sum(keepdims=True) if average == "micro" else n for n in counts)
    return Tally(right, predicted, actual, average)
