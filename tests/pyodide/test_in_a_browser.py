"""What is different under Pyodide, where `.ci/pyodide` runs these."""

import gc
import sys
import weakref
from xml.etree import ElementTree

import numpy as np
import pytest

import tinygrad_edu as tg
from tinygrad_edu import nn

pytestmark = pytest.mark.skipif(sys.platform != "emscripten", reason="needs Pyodide")


def words_of(picture, tmp_path):
    picture.save(tmp_path / "picture.svg")
    return [text.strip() for text in ElementTree.parse(tmp_path / "picture.svg").getroot().itertext()]


def cost():
    w = tg.Tensor(2.0, requires_grad=True, name="w")
    J = 0.5 * (w * -2 + 8 - 2) ** 2
    J.backward()
    return J.named("J")


def test_every_kind_of_picture_is_drawn(tmp_path):
    assert "∂J/∂w = −4" in words_of(tg.draw(cost()), tmp_path)
    assert "∂J/∂w = −4" in tg.draw(cost()).step_through().html
    X, y = tg.data.make_ring(20)
    model = tg.Sequential([nn.Input((2,)), nn.Dense(3, "relu"), nn.Dense(1)])
    model.compile("sgd", "mse")
    tree = tg.trees.DecisionTreeClassifier(max_depth=2).fit(X, y)
    for picture in tg.draw(model, X, y), tg.draw(model, X, view="neurons"), tg.draw(model), tg.draw(tree):
        assert picture.title in words_of(picture, tmp_path)


@pytest.mark.parametrize("in_a_cycle", [False, True])
def test_a_deep_graph_is_freed_to_its_last_node(in_a_cycle):
    x = tg.Tensor([1.0], requires_grad=True)
    y = x * 1.0
    first = weakref.ref(y._node.value)
    for _ in range(50_000):
        y = y + x
    holder = [y]
    if in_a_cycle:
        holder.append(holder)
    assert first() is not None
    del y, holder
    gc.collect()
    assert first() is None


def test_freeing_one_result_leaves_whole_the_graph_that_another_shares():
    x = tg.Tensor(3.0, requires_grad=True)
    shared = x * x
    kept, dropped = shared * 2, shared + 1
    del shared, dropped
    kept.backward()
    assert x.grad == 12


def test_a_deep_graph_is_differentiated_twice_drawn_and_written_out(tmp_path):
    def f(x):
        for _ in range(5000):
            x = x + 1
        return x**3

    assert tg.grad(tg.grad(f))(0.0) == 30_000
    x = tg.Tensor(0.0, requires_grad=True, name="x")
    assert "1.25e11" in words_of(tg.draw(f(x)), tmp_path)
    assert tg.to_python(f(x)).source.count("\n") > 10_000


def test_what_cannot_be_done_says_why(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match=r"In a browser, Graphviz cannot make a \.png"):
        tg.draw(cost()).save(tmp_path / "cost.png")
    with pytest.raises(ModuleNotFoundError, match=r"needs the package safetensors.*micropip"):
        tg.Sequential([nn.Input((2,)), nn.Dense(1)]).save(tmp_path / "model.safetensors")
    with pytest.raises(RuntimeError, match="cannot start a server"):
        tg.playground()
    monkeypatch.setitem(sys.modules, "viz_js", None)
    with pytest.raises(ModuleNotFoundError, match="registerJsModule"):
        tg.draw(cost()).save(tmp_path / "cost.svg")


def test_a_forest_grows_and_a_convolutional_network_replays():
    X, y = tg.data.load_digits()
    assert tg.trees.RandomForestClassifier(5).fit(X[:200], y[:200]).score(X[:200], y[:200]) > 0.9
    model = tg.Sequential(
        [nn.Conv2D(4, 3, activation="relu"), nn.MaxPooling2D(2), nn.Flatten(), nn.Dense(10)]
    )
    model.compile(nn.Adam(0.02), nn.SparseCategoricalCrossentropy(from_logits=True), jit_compile=True)
    history = model.fit(X.reshape(-1, 8, 8, 1) / 16, y, batch_size=600, epochs=10, verbose=0)
    assert history.replay.replayed and history.history["loss"][-1] < 0.7 * np.log(10)
