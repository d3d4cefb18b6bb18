"""Each lesson runs, gives no warning but those it means to, and shows what its text says.

A `check_NN` is given the lesson's variables. `t.says(...)` finds words in its prose, so that a number
which is worked by hand there, or an answer to a question, is held to one that is computed here.
"""

import importlib.util
import io
import math
import re
import runpy
import sys
import warnings
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tinygrad_edu as tg
from tests.course.test_form import LESSONS, ROOT, prose
from tinygrad_edu import compat, evaluation, nn, trees

DELIBERATE = {"04": ["are all 0"], "05": ["no activation between"] * 2, "07": ["no better than guessing"]}
BEYOND_COMPAT = {"03"}  # it shows tf.custom_gradient and tf.test, which only TensorFlow itself has


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.stem)
def test_lesson(lesson, tmp_path, monkeypatch):
    number = lesson.name[:2]
    if number == "16":
        pytest.importorskip("uvicorn")
    monkeypatch.chdir(tmp_path)
    output = io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)  # what prints here, prints anywhere
    monkeypatch.setattr(sys, "stdout", output)
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        variables = runpy.run_path(str(lesson))
    printed = output.buffer.getvalue().decode()
    assert "\\u" not in printed
    found = [str(warning.message) for warning in caught if issubclass(warning.category, UserWarning)]
    assert len(found) == len(DELIBERATE.get(number, [])), found
    assert all(words in message for words, message in zip(DELIBERATE.get(number, []), found, strict=True))
    assert list((tmp_path / "output").glob(f"{number}_*"))

    def says(*phrases):
        assert [phrase for phrase in phrases if phrase not in " ".join(prose(lesson).split())] == []

    globals()[f"check_{number}"](SimpleNamespace(**variables, says=says, stdout=printed))
    if number not in BEYOND_COMPAT:
        run_other_libraries_spelling(lesson, variables, monkeypatch)


def run_other_libraries_spelling(lesson, variables, monkeypatch):
    (code,) = re.findall(r"```python\n(.*?)```", prose(lesson), re.DOTALL)
    modules = [("tensorflow", compat.tf)]
    for path, module in modules:
        monkeypatch.setitem(sys.modules, path, module)
        modules += [
            (f"{path}.{name}", inner) for name, inner in vars(module).items() if type(inner) is type(module)
        ]
    if all(importlib.util.find_spec(peer) for peer in ("sklearn", "xgboost") if peer in code):
        exec(code, dict(variables))


def sigmoid(z):
    return 1 / (1 + math.exp(-z))


def entropy(p):
    return -p * math.log2(p) - (1 - p) * math.log2(1 - p)


def check_01(t):
    assert t.z_loop.tolist() == t.z_product.tolist() == t.z.numpy()[0].tolist() == [165, -531, 900]
    assert t.chances[0] > 0.5 > t.chances[1]
    hidden, dearer = t.model.layers[0](t.shirts).numpy()[0], t.model.predict([[1, 0.1, 0.9, 0.8]]).item()
    t.says(*(f"= {a:.2f}" for a in (*hidden, t.chances[0])), f"a chance of {dearer:.2f}")
    with pytest.raises(ValueError, match=r"reshape\(1, -1\) for one example"):
        t.layer(t.x)


def check_02(t):
    assert (t.J.item(), t.w.grad, t.b.grad, t.u.grad) == (2, -4, 2, 4)
    assert t.by_nudging == pytest.approx(-4, abs=0.01)
    assert (t.J2.item(), [p.grad for p in (t.w1, t.b1, t.w2, t.b2)]) == (2, [6, 6, 4, 2])
    assert (t.nudging_runs, t.runs) == (1001, 1)
    assert t.difference < 1e-5
    assert t.cost(2.4, 7.8) == pytest.approx(0.5)
    p = tg.Tensor([2, -3, 3, 1], requires_grad=True)
    (0.5 * (tg.relu(p[2] * tg.relu(p[0] + p[1]) + p[3]) - 5) ** 2).backward()
    assert p.grad.tolist() == [0, 0, 0, -4]
    assert "so_far + share" in (ROOT / "tinygrad_edu/autograd/backward.py").read_text("utf-8")


def check_03(t):
    assert t.truth == pytest.approx(-math.exp(-0.25), rel=1e-15)
    t.says(
        f"= {(t.f(0.6) - t.f(0.4)) / 0.2:.3f}", f"= {(t.f(0.6) - t.f(0.5)) / 0.1:.3f}", f"= {t.x.grad:.3f}"
    )
    assert 1e-7 < t.h[t.central_error.argmin()] < 1e-4
    assert t.central_error.min() < t.one_sided_error.min() < t.central_error[0] / 1000
    assert "0.367879" in t.complaint and "0.735759" in t.complaint
    assert (t.report.order, t.bend(0.0), tg.grad(tg.relu)(0.0)) == (2, -2, 0)
    assert abs(t.top) < 1e-9


def check_04(t):
    assert t.model.count_params() == 13
    assert_allclose([t.X[:, 0].mean(), t.X[:, 0].std(), t.y.mean()], [220, 40, 0.2], rtol=0.05)
    t.says(f"= {-math.log(0.9):.2f}", f"${-math.log(0.5):.2f}$", f"${-math.log(0.01):.1f}$")
    assert min(t.by_hand, t.by_fit) > 0.97
    assert t.model.layers[0](t.normalize([[200, 11.5], [270, 15], [150, 13]])).numpy().round().tolist() == [
        [1, 0, 0],  # too brief
        [0, 1, 0],  # overdone
        [0, 0, 1],  # too cool
    ]
    assert np.ptp(t.W_stuck, axis=1).max() < 1e-4
    assert t.accuracy(t.stuck) == pytest.approx(1 - t.y.mean(), abs=0.03)

    def from_a_start(seed, units):
        tg.set_seed(seed)
        model = tg.Sequential([nn.Dense(units, "sigmoid"), nn.Dense(1, "sigmoid")])
        model.compile(nn.SGD(1.0), nn.BinaryCrossentropy())
        model.fit(t.X_scaled, t.y, epochs=600, verbose=0)
        return t.accuracy(model)

    assert from_a_start(0, units=3) < 0.95 < from_a_start(0, units=6)


def check_05(t):
    t.says(f"${sigmoid(4):.3f}$", f"= {sigmoid(4) * (1 - sigmoid(4)):.3f}$", f"{0.25**9:.6f}")
    t.says(f"{t.models['linear'].count_params():,} parameters")
    assert t.errors["relu"] < t.errors["linear"] / 10
    assert t.collapse_error < 1e-5
    assert_allclose(t.tent, np.maximum(1 - np.abs(t.xs - 1), 0), atol=1e-12)
    assert t.surviving["sigmoid"] < 1e-5 and 0.1 < t.surviving["relu"] < 10


def check_06(t):
    assert t.example.round(2).tolist() == [0.03, 0.09, 0.24, 0.64]
    t.says(*(f"= {-math.log(p):.2f}$" for p in t.example[[0, 3]]), f"= {math.e / (math.e + 9):.2f}$")
    assert np.isnan(t.broken).any()
    assert (t.two_steps, t.fused.item(), t.logits.grad.round().tolist()) == (np.inf, 1431, [[0, -1, 1]])
    assert (t.model.count_params(), t.network(400).count_params()) == (2175, 10575)
    assert min(t.accuracy, *t.label_accuracies) > 0.88
    with pytest.raises(ValueError, match="a second time"):
        doubled = tg.Sequential([nn.Dense(10, "softmax")])
        doubled.compile(loss=nn.SparseCategoricalCrossentropy(from_logits=True))
        doubled.fit(t.X, t.y, verbose=0)


def check_07(t):
    slow, wild, adam = t.paths.values()
    assert t.cost(*adam[-1]) < t.cost(*slow[-1]) / 10 < t.cost(*wild[-1])
    assert_allclose(np.abs(wild[:, 1]), 1.5)
    assert_allclose(np.abs(adam[1] - adam[0]), 0.3)
    assert_allclose(t.w, adam[-1], atol=1e-5)
    assert t.descend(nn.SGD(0.21))[-1, 1] == pytest.approx(1.5 * 1.1**40)
    t.says(f"{0.1 / math.sqrt(0.001):.2f}\\,\\alpha")
    good = [name for name, loss in t.losses.items() if loss < 0.5]
    assert good == ["SGD at 0.1", "SGD at 1.0", "Adam at 0.001", "Adam at 0.01", "Adam at 0.1"]


def check_08(t):
    assert t.z.tolist() == np.correlate(t.x, t.w).tolist() == [1, 3, 2, -2, -3]
    assert [layer.input_shape[1] for layer in t.heart.layers[:3]] == [100, 9, 3]
    assert [layer.count_params() for layer in t.heart.layers[:2]] == [84, 84]
    assert t.heart_accuracy > 0.95
    assert (t.first.shape[1:], t.second.shape[1:]) == ((12, 12, 16), (9, 9, 32))
    assert t.sizes["convolutional"] < t.sizes["dense"]
    assert t.accuracies["convolutional", 300] > t.accuracies["dense", 1400]
    layer = nn.Conv2D(8, 5)
    assert (layer(np.zeros((1, 28, 28, 3))).shape, layer.count_params()) == ((1, 24, 24, 8), 608)


def check_09(t):
    t.says(f"= {evaluation.eval_mse([1, 2, 3], [1, 3, 5]):.2f}$")
    assert t.degrees.best == 3
    assert (np.diff(t.degrees.train_errors) < 1e-9).all() and t.degrees.cv_errors.argmax() == 11
    assert t.architectures.train_errors[0] > 5 * t.architectures.train_errors[1:].max()
    assert_allclose(t.really, 0.5, atol=0.02)
    assert (np.diff(t.reported) < 0).all() and t.reported[-1] == pytest.approx(0.25, abs=0.03)


def check_10(t):
    assert [(d.high_bias, d.high_variance) for d in t.diagnoses] == [
        (False, True),
        (True, False),
        (True, True),
    ]
    t.says(f"= {nn.L2.from_lambda(2, 10)([3, -4]):.1f}$", f"= {nn.L2.from_lambda(10, 500).l2}$")
    assert t.by_lambda.cv_errors.min() < min(t.by_lambda.cv_errors[[0, -1]]) / 2
    for curve in t.line, t.wiggle:
        assert (curve.train_errors < curve.cv_errors).all()
        assert curve.train_errors[0] < curve.train_errors[-1] and (np.diff(curve.cv_errors) < 0).all()
    assert t.line.train_errors[-1] > 4 * t.baseline
    assert t.wiggle.cv_errors[-1] < 1.1 * t.baseline < t.wiggle.cv_errors[0]
    tiny, small, large, regularized = t.results.values()
    assert tiny.high_bias and large.high_variance and large.train_error < 0.75 * t.best_possible
    assert max(small.cv_error, regularized.cv_error) < t.best_possible + 0.03 < large.cv_error


def check_11(t):
    assert t.errors.tag_counts["shifted"] > 0.9 * (1 - t.accuracies["nothing"]) * len(t.y_cv)
    nothing, shifts, *others = t.accuracies.values()
    assert shifts > nothing + 0.15 and max(others) < nothing + 0.03
    assert t.hearing["clean clips"] < 0.4 and t.hearing["damaged clips too"] > 1.6 * t.hearing["clean clips"]
    assert 0.5 < t.from_fonts < 0.8


def check_12(t):
    t.says(f"{t.reader.without_head().count_params():,} parameters", f"read {len(t.letters)} letters")
    winners = [max(result, key=result.get) for result in (*t.results.values(), t.unrelated)]
    assert winners == ["head only", "everything", "everything", "from scratch"]
    assert t.results[2]["everything"] > t.results[2]["from scratch"]
    assert t.results[150]["everything"] < t.results[150]["from scratch"] + 0.07


def check_13(t):
    assert t.accuracy(t.ill, t.always_no) == 0.995
    assert (t.precision(t.y, t.yhat), t.recall(t.y, t.yhat)) == (0.75, 0.6)
    assert_allclose(list(t.f1_scores.values()), [0.444, 0.175, 0.0392], rtol=2e-3)
    assert t.cautious < t.balanced
    assert t.cautious.precision < t.balanced.precision / 2
    assert (t.y_cv.sum(), t.y_test.sum()) == (25, 25)
    assert t.test_f1 > 0.5


def check_14(t):
    t.says(f"= {entropy(0.8):.2f}.", f"H(3/4) = {entropy(3 / 4):.2f}", f"H(2/6) = {entropy(2 / 6):.2f}")
    assert_allclose(t.gains, [0.28, 0.03, 0.12], atol=0.005)
    assert_allclose(list(t.weight_gains.values()), [0.24, 0.61, 0.40], atol=0.005)
    assert_allclose(t.reductions[1], [8.84, 0.64, 6.22], atol=0.005)
    for found in t.reductions[0], t.regressor.gain_table(t.animals, t.weight).gains:
        assert_allclose(found, [9.12, 1.50, 6.57], atol=0.005)
    t.says(*(f"{t.weight[group].var():.2f}" for group in (t.everyone, t.X[:, 0] == 1, t.X[:, 0] == 0)))
    assert_allclose(t.regressor.tree_.value[3:, 0], [8.35, 9.2, 17.7, 9.9], atol=0.05)
    assert t.sizes[0] > max(t.sizes[1:]) and t.cv_scores[0] <= min(t.cv_scores[1:])
    changed = t.X.copy()
    changed[5] = [0, 1, 1]
    ears, _, whiskers = (trees.compute_information_gain(changed, t.is_cat, t.everyone, j) for j in range(3))
    t.says("X[5] = [0, 1, 1]", f"now gain {whiskers:.2f}, against {ears:.2f}")


def check_15(t):
    def majority(n):
        return sum(math.comb(n, k) * 0.7**k * 0.3 ** (n - k) for k in range(n // 2 + 1, n + 1))

    t.says(f"= {majority(3):.3f}", f"would be {100 * majority(25):.0f} %")
    assert t.share_drawn == pytest.approx(1 - 1 / np.e, abs=0.01)
    assert (
        max(t.first_questions["bagging"].values())
        > 70
        > 50
        > max(t.first_questions["random forest"].values())
    )
    assert t.forest_errors[-1] < min(t.forest_errors[0] / 4, min(t.forest_errors) + 0.01)
    assert t.booster.n_estimators_ < 200 and t.wave_errors[1] > 1.2 * t.wave_errors[0]
    assert t.errors["table"].pop("network") > max(t.errors["table"].values())
    assert t.errors["images"].pop("network") < min(t.errors["images"].values())


def check_16(t):
    assert t.answer["classes"] == [1, 0]
    assert min(t.accuracies["before"], t.accuracies["retrained"]) > 0.95
    assert t.accuracies["after"] < 1 - t.y_new.mean() + 0.02
    assert [list(features) for features in t.moved.values()] == [[], ["x[0]"], []]


def check_17(t):
    assert t.report.findings == [] and all(3e-4 < layer.update < 3e-3 for layer in t.report.layers)
    healthy, *broken = (history.history["loss"][-1] for history in t.histories.values())
    assert healthy < 0.3
    assert_allclose(broken, math.log(10), atol=0.2)
    assert [report.findings[0].kind for report in t.reports.values()] == [
        *(
            "learning_rate_too_high",
            "unscaled_inputs",
            "vanishing_gradients",
            "penalty_too_strong",
            "no_signal",
        )
    ]
    assert all(t.reports[name].findings[1].kind == "dead_units" for name in "AB")
    assert [name for name, report in t.reports.items() if not report.memorizes_a_batch] == ["C", "D"]
    assert min(t.reports["C"].learning_rates.values()) > 2.25
    assert t.before < 0.2 and t.after > 0.6

    penalized = t.network(penalty=nn.L2(0.5))
    penalized(t.X)
    assert 25 < penalized.penalty().item() < 30
    dead = t.patients["A: rate of 5"][0]
    dead.optimizer.learning_rate = 0.1
    with warnings.catch_warnings(action="ignore"):
        assert dead.fit(t.X, t.y, epochs=5, verbose=0).history["loss"][-1] > 2.2


def check_18(t):
    assert "dw = dv1 * x" in t.stdout
    assert t.W.grad.tolist() == [[13], [24]]
    assert (
        all(f"{name} = " in t.program.source for name in ("dz2", "dz1", "da1"))
        and "dX" not in t.program.source
    )
    assert t.difference < 1e-4
    assert (t.absolute(-3.0), t.value) == (3, -3)
    for cured in np.abs(t.x), np.maximum(t.x, -t.x):
        names = {}
        exec(tg.to_python(cured).source, names)
        assert names["forward_and_backward"](-3.0)[0] == 3


def check_19(t):
    assert t.to_ids("loop")[:6] == [27, 12, 15, 15, 16, 0]
    t.says(*(f"= {h:.2f}$" for h in t.states[:2]), f"= {(t.shares @ t.v)[1]:.1f}$")
    assert (t.h3.item(), (t.shares @ t.v)[0]) == (pytest.approx(t.states[2]), 10)
    assert t.x1.grad == pytest.approx(0.5**3, abs=0.04)
    one_back, recurrent, transformer = t.losses.values()
    assert max(recurrent, transformer) < one_back - 0.2 < math.log(27) - 0.8
    assert recurrent == pytest.approx(transformer, abs=0.12)
    assert_allclose(t.looked.sum(axis=-1), 1, atol=1e-5)
    assert not np.triu(t.looked, 1).any()
    t.says(f"makes {t.recurrent.layers[1].count_params():,}")
