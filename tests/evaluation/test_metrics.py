import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tinygrad_edu import evaluation as ev

seeds, sizes = st.integers(0, 2**32), st.integers(1, 40)
PAIRED = [
    ev.eval_mse,
    ev.eval_cat_err,
    ev.accuracy,
    ev.precision,
    ev.recall,
    ev.f1_score,
    ev.confusion_matrix,
    ev.precision_recall_curve,
]


def check_against_scikit_learn(y, yhat, **options):
    theirs = pytest.importorskip("sklearn.metrics")
    assert ev.accuracy(y, yhat) == pytest.approx(theirs.accuracy_score(y, yhat))
    assert ev.eval_cat_err(y, yhat) == pytest.approx(theirs.zero_one_loss(y, yhat))
    with warnings.catch_warnings(action="ignore"):
        for ours, name in (
            (ev.precision, "precision_score"),
            (ev.recall, "recall_score"),
            (ev.f1_score, "f1_score"),
        ):
            assert_allclose(
                ours(y, yhat, **options), getattr(theirs, name)(y, yhat, zero_division=0, **options)
            )
        if y.ndim == 1:
            assert_array_equal(ev.confusion_matrix(y, yhat).counts, theirs.confusion_matrix(y, yhat))


@given(seeds, sizes)
def test_binary(seed, m):
    check_against_scikit_learn(*np.random.default_rng(seed).integers(2, size=(2, m)))


@given(
    seeds,
    sizes,
    st.sampled_from([[-3, 0, 7, 8], ["cat", "dog", "猫"]]),
    st.sampled_from(["macro", "micro", "weighted", None]),
)
def test_many_classes(seed, m, labels, average):
    check_against_scikit_learn(*np.random.default_rng(seed).choice(labels, (2, m)), average=average)


@given(seeds, sizes, st.sampled_from(["macro", "micro", "weighted", None]))
def test_several_labels(seed, m, average):
    check_against_scikit_learn(*np.random.default_rng(seed).integers(2, size=(2, m, 3)), average=average)


@given(seeds, sizes)
def test_the_curve_the_best_threshold_and_the_squared_error(seed, m):
    theirs, rng = pytest.importorskip("sklearn.metrics"), np.random.default_rng(seed)
    y, scores = np.append(rng.integers(2, size=m), 1), rng.normal(size=m + 1).round(1).astype(np.float32)
    for ours, expected in zip(
        ev.precision_recall_curve(y, scores), theirs.precision_recall_curve(y, scores), strict=True
    ):
        assert_allclose(ours, expected)
    best = ev.best_threshold(y, scores)
    assert (
        ev.f1_score(y, scores >= best)
        == pytest.approx(best.f1)
        == max(ev.f1_score(y, scores >= t) for t in scores)
    )
    assert ev.eval_mse(y, scores) == pytest.approx(theirs.mean_squared_error(y, scores.astype(float)) / 2)


def test_a_required_precision_or_recall():
    y, scores = [1, 0, 0, 1, 0, 1, 1], [1, 2, 3, 4, 5, 6, 7]
    assert ev.best_threshold(y, scores, min_precision=0.9) == 6
    assert ev.best_threshold(y, scores, min_precision=0.7) == 4
    assert ev.best_threshold(y, scores, min_recall=0.8) == 1
    with pytest.raises(ValueError, match=r"the best is 0\.571"):
        ev.best_threshold(y, scores, min_precision=0.9, min_recall=0.9)


@pytest.mark.parametrize(
    ("found", "false", "missed", "f1"), [(2, 2, 3, 0.444), (7, 3, 63, 0.175), (1, 49, 0, 0.0392)]
)
def test_the_courses_f1_scores(found, false, missed, f1):
    y, yhat = (np.repeat(labels, [found, false, missed]) for labels in ([1, 0, 1], [1, 1, 0]))
    assert ev.f1_score(y, yhat) == pytest.approx(f1, rel=2e-3)


def test_a_column_never_broadcasts_and_unsigned_integers_never_wrap():
    assert ev.eval_mse(np.uint8([10, 20]), np.uint8([[20], [20]])) == 25
    assert ev.eval_cat_err([[0], [1], [1]], [0, 1, 0]) == pytest.approx(1 / 3)
    assert ev.confusion_matrix(np.uint8([0, 200]), np.uint8([200, 200])).counts.tolist() == [[0, 1], [0, 1]]


@pytest.mark.parametrize("metric", PAIRED)
@pytest.mark.parametrize(
    ("y", "yhat", "message"),
    [([0, 1], [0, 1, 1], "2 rows"), ([0, 1], [0, np.nan], "nan in row 1"), ([], [], "empty")],
)
def test_bad_pairs(metric, y, yhat, message):
    with pytest.raises(ValueError, match=message):
        metric(y, yhat)


@pytest.mark.parametrize("metric", PAIRED[1:-1])
def test_probabilities_are_not_labels(metric):
    with pytest.raises(ValueError, match=r"p >= 0\.5"):
        metric([0, 1], [0.2, 0.9])


def test_text_labels_need_to_be_told_which_is_positive():
    with pytest.raises(ValueError, match="pos_label"):
        ev.recall(["ham", "spam"], ["spam", "spam"])
    assert ev.precision(["ham", "spam"], ["spam", "spam"], pos_label="spam") == 0.5


def test_precision_with_no_positive_prediction():
    with pytest.warns(tg.MistakeWarning, match="never predicted"):
        assert ev.precision([0, 1], [0, 0]) == 0


def test_one_huge_label_is_refused_but_long_labels_are_not():
    with pytest.raises(ValueError, match="Row 20000 of y has 5,000 characters"):
        tg.evaluation.accuracy(labels := ["a"] * 20_000 + ["x" * 5_000], labels)
    assert tg.evaluation.accuracy(["x" * 5_000, "a", 1], ["x" * 5_000, "b", "1"]) == pytest.approx(2 / 3)
    assert tg.support.tables.as_array([[1, "x" * 5_000]], "X").nbytes == 16  # no cell is padded
