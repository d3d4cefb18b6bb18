"""Each tutorial runs, gives no warning but those it means to, and shows what its text says."""

import io
import runpy
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

SCRIPTS = sorted((Path(__file__).parents[1] / "tutorials").glob("[0-9]*.py"))
DELIBERATE = {"04": ["are all 0"], "05": ["no activation between"] * 2}


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_tutorial(script, tmp_path, monkeypatch):
    number = script.name[:2]
    if number == "16":
        pytest.importorskip("uvicorn")
    monkeypatch.chdir(tmp_path)
    output = io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)  # what prints here, prints anywhere
    monkeypatch.setattr(sys, "stdout", output)
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        variables = runpy.run_path(str(script))
    assert b"\\u" not in output.buffer.getvalue()
    found = [str(warning.message) for warning in caught if issubclass(warning.category, UserWarning)]
    assert len(found) == len(DELIBERATE.get(number, [])), found
    assert all(words in message for words, message in zip(DELIBERATE.get(number, []), found, strict=True))
    assert list((tmp_path / "output").glob(f"{number}_*"))
    globals()[f"check_{number}"](SimpleNamespace(**variables))


def check_01(t):
    assert t.z_loop.tolist() == t.z_product.tolist() == t.z.numpy()[0].tolist() == [165, -531, 900]
    assert t.chances[0] > 0.5 > t.chances[1]


def check_02(t):
    assert (t.J.item(), t.w.grad, t.b.grad) == (2, -4, 2)
    assert t.by_nudging == pytest.approx(-4, abs=0.01)
    assert (t.J2.item(), t.gradients) == (2, [6, 6, 4, 2])
    assert (t.nudging_runs, t.runs) == (1001, 1)
    assert t.difference < 1e-5


def check_03(t):
    assert "0.367879" in t.complaint
    assert (t.report.order, t.curvature(0.0)) == (2, -2)
    assert abs(t.top) < 1e-9


def check_04(t):
    assert t.model.count_params() == 13
    assert min(t.by_hand, t.by_fit) > 0.97
    assert np.ptp(t.W_stuck, axis=1).max() < 1e-4
    assert t.accuracy(t.stuck) < 0.85


def check_05(t):
    assert t.errors["relu"] < t.errors["linear"] / 4
    assert t.collapse_error < 1e-5
    assert t.surviving["sigmoid"] < 1e-4 * t.surviving["relu"]


def check_06(t):
    assert t.example.round(2).tolist() == [0.03, 0.09, 0.24, 0.64]
    assert np.isnan(t.broken).any()
    assert (t.two_steps, t.fused) == (np.inf, 1431)
    assert (t.model.count_params(), t.network(400).count_params()) == (2175, 10575)
    assert min(t.accuracy, *t.label_accuracies) > 0.88


def check_07(t):
    slow, wild, adam = t.final_costs.values()
    assert adam < slow / 10 < wild
    assert_allclose(t.first_steps["Adam, rate 0.3"], 0.3)
    assert max(t.losses["Adam", rate] for rate in t.rates) < min(
        t.losses["SGD", rate] for rate in t.rates[:2]
    )


def check_08(t):
    assert [layer.input_shape[1] for layer in t.heart.layers[:3]] == [100, 9, 3]
    assert t.heart_accuracy > 0.95
    assert t.sizes["convolutional"] < t.sizes["dense"]
    assert t.accuracies["convolutional", 300] > t.accuracies["dense", 1400]


def check_09(t):
    assert t.degrees.best == 3
    assert t.degrees.train_errors.argmin() == t.degrees.cv_errors.argmax() == 11
    assert t.architectures.best != (3,)
    assert np.median(t.reported) < 0.9 * np.median(t.really)


def check_10(t):
    assert [(d.high_bias, d.high_variance) for d in t.diagnoses] == [
        (False, True),
        (True, False),
        (True, True),
    ]
    assert t.by_lambda.cv_errors.min() < min(t.by_lambda.cv_errors[[0, -1]]) / 2
    assert t.line.cv_errors[-1] > 4 * t.baseline
    assert t.wiggle.cv_errors[-1] < 1.1 * t.baseline < t.wiggle.cv_errors[0]
    assert t.factor * 2 * t.m == pytest.approx(3)
    assert t.results["tiny"].high_bias
    assert t.results["large"].high_variance
    assert t.results["regularized"].cv_error < min(
        t.results["small"].cv_error + 0.01, t.results["large"].cv_error
    )


def check_11(t):
    assert list(t.errors.tag_counts) == ["shifted", "faint"]
    assert t.accuracies.pop("shifts") > max(t.accuracies.values()) + 0.15
    assert t.hearing["damaged clips too"] > t.hearing["clean clips"] + 0.15
    assert t.from_fonts > 0.5


def check_12(t):
    assert [max(t.accuracies[each], key=t.accuracies[each].get) for each in (2, 150)] == [
        "head only",
        "everything",
    ]
    assert max(t.unrelated, key=t.unrelated.get) == "from scratch"


def check_13(t):
    assert t.accuracy(t.ill, t.always_no) == 0.995
    assert (t.precision(t.y, t.yhat), t.recall(t.y, t.yhat)) == (0.75, 0.6)
    assert_allclose(t.f1_scores, [0.444, 0.175, 0.0392], rtol=2e-3)
    assert t.cautious < t.balanced
    assert t.cautious.precision < t.balanced.precision
    assert t.test_f1 > 0.5


def check_14(t):
    assert_allclose(t.gains, [0.28, 0.03, 0.12], atol=0.005)
    assert_allclose(list(t.weight_gains.values()), [0.24, 0.61, 0.40], atol=0.005)
    assert_allclose(t.reductions[1], [8.84, 0.64, 6.22], atol=0.005)
    for found in t.reductions[0], t.regressor.gain_table(t.animals, t.weight).gains:
        assert_allclose(found, [9.12, 1.50, 6.57], atol=0.005)
    assert_allclose(t.regressor.tree_.value[3:, 0], [8.35, 9.2, 17.7, 9.9], atol=0.05)
    assert t.node_counts[0] > max(t.node_counts[1:])


def check_15(t):
    assert t.share_drawn == pytest.approx(1 - 1 / np.e, abs=0.01)
    assert len(t.first_questions) > 2
    assert t.booster.n_estimators_ < 200
    assert t.errors["table"]["forest"] < t.errors["table"]["network"]
    assert t.errors["images"]["network"] < t.errors["images"]["forest"] < t.errors["images"]["one tree"]


def check_16(t):
    assert t.accuracies["after"] < 0.9 < min(t.accuracies["before"], t.accuracies["retrained"])
    assert [list(report["features"]) for report in t.drift.values()] == [[], ["x[0]"], []]
