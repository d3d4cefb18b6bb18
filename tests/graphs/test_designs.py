"""Every design goes through everything that a model can be put through."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tests.compiler.running import function_of
from tests.graphs.designs import DESIGNS, OURS, made
from tests.viz.reading import words
from tinygrad_edu.compat import tf
from tinygrad_edu.support.nested import leaves, mapped

pytestmark = [
    pytest.mark.parametrize("name", DESIGNS),
    pytest.mark.filterwarnings("ignore:The model ends with"),  # the targets are random
    pytest.mark.filterwarnings("ignore::DeprecationWarning"),
]


def assert_same(found, expected, tolerance=0):
    if isinstance(expected, dict):
        assert set(found) == set(expected)
        found = {name: found[name] for name in expected}
    for a, b in zip(leaves(found), leaves(expected), strict=True):
        assert np.shape(a) == np.shape(b)
        assert_allclose(a, b, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("library", [OURS, tf.keras], ids=["ours", "compat"])
def test_it_agrees_with_keras_before_and_after_training(name, library, rng):
    keras = pytest.importorskip("keras")
    start, X, y = made(name, rng)
    results = []
    for k in library, keras:
        model = DESIGNS[name](k)
        model.set_weights(start.get_weights())
        model.compile(k.optimizers.RMSprop(0.01, clipnorm=0.3), mapped(lambda _: "mse", y))
        before = model.predict(X, verbose=0)
        history = model.fit(X, y, batch_size=4, epochs=3, shuffle=False, verbose=0)
        results.append([before, history.history["loss"], model.predict(X, verbose=0)])
    for found, expected in zip(*results, strict=True):
        assert_same(found, expected, 2e-4)


def test_gradients_to_second_order(name, rng):
    model, X, _ = made(name, rng)
    X = mapped(lambda part: part[:2], X)

    def cost(model, *arrays):
        parts = iter(arrays)
        outputs = model(mapped(lambda _: next(parts), X), training=True)
        return sum(np.sin(output).sum() for output in leaves(outputs)) + model.penalty()

    assert tg.gradcheck(cost, model, *leaves(X), order=2).compared >= 2 * sum(
        w.size for w in model.parameters()
    )


def test_it_survives_a_file_and_a_pickle_and_trains_on(name, rng, tmp_path):
    model, X, y = made(name, rng, metrics=["mae"])
    model.fit(X, y, verbose=0)
    model.save(tmp_path / "model")
    twins = [
        tg.load(tmp_path / "model"),
        pickle.loads(pickle.dumps(model)),
        tf.keras.models.load_model(tmp_path / "model"),
    ]
    for each in model, *twins:
        each.fit(X, y, shuffle=False, verbose=0)
    for twin in twins:
        assert_same(twin.history.history, model.history.history, 1e-6)
        assert_same(twin.predict(X), model.predict(X), 1e-6)
        assert_same(tg.Model(twin.input, twin.output).predict(X), twin.predict(X))


def test_a_replay_follows_the_plain_steps(name):
    runs = []
    for jit_compile in "auto", False:
        tg.set_seed(0)
        model, X, y = made(
            name, np.random.default_rng(0), "float64", metrics=["mae"], jit_compile=jit_compile
        )
        X, y = mapped(lambda part: part.astype(float) if part.dtype.kind == "f" else part, (X, y))
        runs.append((model.fit(X, y, batch_size=3, epochs=10, verbose=0), model.get_weights()))
    (replayed, weights), (plain, expected) = runs
    assert replayed.replay.replayed == 40, replayed.replay
    assert_same(replayed.history, plain.history, 1e-8)
    assert_same(weights, expected, 1e-7)


def test_its_program_gives_its_gradients_for_another_batch_size(name, rng):
    model, X, y = made(name, rng, "float64")
    function = function_of(tg.to_python(model, X, y))
    X, y = mapped(lambda part: part[:5].astype(float if part.dtype.kind == "f" else int), (X, y))
    value, gradients = function(*leaves(X), *leaves(y), *model.get_weights())
    cost = model.loss(y, model(X)) + model.penalty()
    cost.backward()
    assert_allclose(value, cost.item(), rtol=1e-10)
    assert_same(list(gradients.values()), [w.grad for w in model.weights if w.requires_grad], 1e-9)


def test_onnx(name, rng, tmp_path):
    pytest.importorskip("onnx")
    runtime = pytest.importorskip("onnxruntime")
    model, X, _ = made(name, rng)
    tg.deploy.export_onnx(model, tmp_path / "model.onnx")
    session = runtime.InferenceSession(tmp_path / "model.onnx")
    feed = {each.name: part for each, part in zip(session.get_inputs(), leaves(X), strict=True)}
    assert_same(session.run(None, feed), leaves(model.predict(X)), 1e-5)
    if isinstance(X, dict):
        assert (list(feed), [each.name for each in session.get_outputs()]) == (list(X), ["size", "price"])


def test_pictures_and_the_summary(name, rng, capsys):
    model, X, y = made(name, rng)
    before = model.get_weights()
    assert "∂J/∂" in words(tg.draw(model, X, y))
    assert f"{model.count_params():,} parameters" in words(tg.draw(model, X))
    model.summary()
    assert f"Total parameters: {model.count_params():,}" in capsys.readouterr().out
    assert_array_equal(model.get_weights()[0], before[0])
