"""Whatever we print can be read on an output that is not UTF-8, such as a pipe on Windows."""

import contextlib
import io

import numpy as np
import pytest

import tinygrad_edu as tg
from tinygrad_edu import evaluation, nn
from tinygrad_edu.cli import main

ENCODINGS = ["cp1252", "gbk", "cp437", "ascii"]


def printed(encoding, action):
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), encoding)) as output:
        action()
    output.seek(0)
    return output.read()


def show_everything(name):
    X, y = np.sin(np.arange(60.0)).reshape(30, 2), np.arange(30) % 2
    model = tg.Sequential(
        [nn.Normalization(), nn.Dense(2, "relu", name=name), nn.BatchNormalization(), nn.Dense(1)]
    )
    model.layers[0].adapt(X)
    metric = type(name, (), {"__call__": lambda self, y, outputs: 0})()
    model.compile(loss="mse", metrics=[metric], jit_compile=True)
    history = model.fit(X, y, epochs=2)
    model.summary()
    model.evaluate(X, y, verbose=1)
    print(history, history.replay, history.replay.source, model.layers, tg.to_python(model, X, y))
    print(tg.explain(model(X[:2]).sum(), model.layers[1].kernel), tg.draw(model, X, y))
    w = tg.Tensor(-2.0, requires_grad=True, name=name)
    print(w, tg.explain(w**4 / 0.5, w), tg.to_python(w**2))
    labels = np.array([name, "other"])[y]
    tree = tg.trees.DecisionTreeClassifier(max_depth=2).fit(X, labels)
    print(tree.to_text(1), tree.gain_table(X, labels), tg.explain(tree, X[0]))
    print(evaluation.confusion_matrix(labels, labels), evaluation.error_analysis(tree, X, labels))
    print(
        evaluation.select_model(lambda _: evaluation.PolynomialRegression(1), [name], evaluation.split(X, y))
    )
    print(evaluation.diagnose(0.1, 0.3, 0.6))


def test_a_check_up_prints_anywhere():
    model = tg.Sequential([*(nn.Dense(4, "sigmoid") for _ in range(8)), nn.Dense(1)])
    model.compile(nn.SGD(0.1), nn.BinaryCrossentropy(from_logits=True))
    report = tg.checkup(model, *tg.data.make_blobs(32, classes=2))
    text = printed("ascii", lambda: print(report, report.findings))
    assert "The gradient vanishes" in text and "\\" not in text


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_our_symbols_are_spelt_out_and_a_users_are_escaped(encoding):
    text = printed(encoding, lambda: show_everything("w"))
    assert "\\u" not in text and "\\x" not in text
    assert "/dW[1]" in text
    assert "\\ud55c" in printed(encoding, lambda: show_everything("한"))


def test_utf_8_keeps_the_symbols():
    assert "/∂W⁽¹⁾" in printed("utf-8", lambda: show_everything("한"))


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_table_stays_in_line(encoding):
    lines = printed(
        encoding, lambda: print(evaluation.confusion_matrix(["λ", "한"], ["λ", "λ"]))
    ).splitlines()
    assert len(set(map(len, lines))) == 1


@pytest.mark.parametrize("encoding", ["cp1252", "gbk"])
def test_the_commands(encoding, tmp_path):
    text = printed(encoding, lambda: main(["draw", "x^4", "x=-1", "--out", str(tmp_path / "한.svg")]))
    assert "dJ/dx = -4" in text and "x^4" in text
    assert "Test accuracy" in printed(encoding, lambda: main(["demo", "--out", str(tmp_path / "한")]))
