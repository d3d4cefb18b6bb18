import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tinygrad_edu as tg
from tests.autograd.op_table import SAMPLES
from tests.devices import stand_in
from tests.graphs.designs import DESIGNS, made
from tests.viz.reading import words
from tinygrad_edu import nn
from tinygrad_edu.support.nested import leaves

pytestmark = pytest.mark.device


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_the_op_table(cupy, sample):
    here, there = ([tg.Tensor(move(x), True) for x in sample.inputs] for move in (np.asarray, cupy.asarray))
    expected, result = sample.ours(*here), sample.ours(*there)
    assert isinstance(result.data, cupy.ndarray)
    assert_allclose(result.numpy(), expected.numpy(), rtol=1e-9, atol=1e-12)
    for each in expected, result:
        np.sin(each).sum().backward()
    for x, reference in zip(there, here, strict=True):
        assert_allclose(x.grad.get(), reference.grad, rtol=1e-8, atol=1e-10)


def network(kind, X):
    tg.set_seed(0)
    scaling = nn.Normalization(axis=None)
    scaling.adapt(X)
    layers = [scaling, nn.GaussianNoise(0.1)]
    if kind == "convolutional":
        layers += [
            nn.RandomRotation(0.05),
            nn.Conv2D(4, 3, padding="same", use_bias=False),
            nn.BatchNormalization(),
            nn.LeakyReLU(),
        ]
        layers += [nn.MaxPooling2D(), nn.Conv2D(4, 2, activation="relu"), nn.AveragePooling2D(2, 1, "same")]
    model = tg.Sequential(
        [
            *layers,
            nn.Flatten(),
            nn.Dense(8, "tanh", kernel_regularizer="l2"),
            nn.Dropout(0.2),
            nn.Dense(10, "softmax"),
        ]
    )
    model.compile("adam", "sparse_categorical_crossentropy", ["accuracy"])
    return model


@pytest.mark.parametrize("kind", ["dense", "convolutional"])
def test_training_follows_the_cpu_there_and_back(cupy, kind, tmp_path):
    X, y = tg.data.load_digits()
    X, y, results = X[:100].reshape(-1, 8, 8, 1), y[:100], []
    for devices in ["cpu"] * 3, ["cuda", "cpu", "cuda"]:
        model = network(kind, X)
        for device in devices:
            history = model.to(device).fit(X, y, validation_split=0.2, class_weight={0: 2}, verbose=0)
        results.append([*model.get_weights(), model.predict(X), *history.history.values()])
    for found, expected in zip(*results, strict=True):
        assert_allclose(found, expected, atol=2e-4)

    assert all(isinstance(weight.data, cupy.ndarray) for weight in model.weights)
    assert all(isinstance(state.averages[0], cupy.ndarray) for state in model.optimizer.states().values())
    assert type(model.predict(X)) is np.ndarray
    model.save(tmp_path / "model")
    assert_allclose(tg.load(tmp_path / "model").predict(X), model.predict(X), atol=1e-5)
    assert "gradient ∂J/∂W⁽¹⁾" in words(tg.draw(model, X[:4], y[:4]))


def test_a_hand_written_loop_takes_plain_data(cupy):
    model, optimizer = tg.Sequential([nn.Dense(2)]).to("cuda"), nn.SGD(0.5, momentum=0.5)
    for _ in range(20):
        loss = tg.softmax_cross_entropy(model([[1, 0], [0, 1]]), [0, 1]) + model.penalty()
        loss.backward()
        optimizer.step(model.parameters())
    assert loss.item() < 0.1
    assert tg.explain(loss, model.layers[0].kernel).measured < 0.001


def test_mixing_devices_is_a_clear_error(cupy):
    there = tg.Tensor(cupy.asarray(np.ones((2, 2))))
    layer = nn.Dense(2)
    layer.build((None, 2))
    for action in lambda: there + tg.Tensor([1, 2]), lambda: np.ones((2, 2)) @ there, lambda: layer(there):
        with pytest.raises(TypeError, match="one array on the GPU and another in main memory"):
            action()


def test_asking_for_a_gpu_without_cupy(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(ImportError, match=r"\.\[gpu\]"):
        nn.Dense(1).to("cuda")
    with pytest.raises(ValueError, match="cpu, cuda"):
        nn.Dense(1).to("gpu")


def on_both(cupy, function, *arrays):
    results = [
        function(*(tg.Tensor(move(np.array(x, float))) for x in arrays))
        for move in (np.asarray, cupy.asarray)
    ]
    assert_allclose(results[1].numpy(), results[0].numpy())


def test_what_cupy_refuses_works_on_its_tensors(cupy):
    def assigned(t, value):
        t[:2] = value
        return t

    for value in [1.0, 2.0], np.array([1.0, 2.0]), 5, tg.Tensor([3, 4]):
        on_both(cupy, lambda t, value=value: assigned(t, value), [7, 8, 9])
    for function in (
        lambda t: np.where(True, t, 0),
        lambda t: np.where([1, 0], 5, t),
        lambda t: np.clip(2, t, 9),
    ):
        on_both(cupy, function, [1, 3])
    for b in [1, 2], [[1], [2]]:
        on_both(cupy, np.linalg.solve, [[[2, 1], [1, 3]], [[4, 0], [1, 1]]], b)


@pytest.mark.parametrize(
    ("action", "error"),
    [
        (lambda t: t[[0, 2]], IndexError),
        (lambda t: t[..., np.array([-3])], IndexError),
        (lambda t: t[0, t[1] * 5], IndexError),
        (lambda t: t.__setitem__([2], 0), IndexError),
        (lambda t: np.copyto(t, 5.0), ValueError),
        (lambda t: np.fill_diagonal(t, 5.0), ValueError),
        (lambda t: np.add(t, 1, out=t), ValueError),
    ],
)
def test_what_cupy_lets_pass_is_refused_as_on_the_cpu(cupy, action, error):
    for move in np.asarray, cupy.asarray:
        t = tg.Tensor(move(np.ones((2, 2))))
        with pytest.raises(error, match=r"out of bounds|read-only"):
            action(t)
        assert t.sum().item() == 4


def test_derivatives_of_every_kind(cupy):
    @tg.Op.define()
    def wrong(x):
        return x**2

    wrong.rule("x")(lambda g, y, x: g * x)
    x = cupy.asarray(np.array([0.5, 2.0]))
    assert tg.gradcheck(lambda x: np.sin(x[[0, 0, 1]]), x, order=2).compared == 4
    with pytest.raises(AssertionError, match="backpropagation gives"):
        tg.gradcheck(wrong, x)
    assert_allclose(tg.hessian(lambda x: (x**3).sum())(x).get(), np.diag([3, 12]))


def test_a_missing_cublas_shows_when_the_model_is_moved(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", stand_in)
    monkeypatch.setattr(stand_in, "has_cublas", False)
    with pytest.raises(RuntimeError, match=r"libcublas.*\.\[gpu\]"):
        nn.Dense(1).to("cuda")


def test_a_check_up_and_a_watch(cupy):
    X, y = tg.data.make_blobs(40, classes=3)
    results = []
    for device in "cpu", "cuda":
        tg.set_seed(0)
        model = tg.Sequential([nn.Input((2,)), nn.Dense(4, "tanh"), nn.Dense(3)]).to(device)
        model.compile(nn.SGD(1e-6), nn.SparseCategoricalCrossentropy(from_logits=True))
        with pytest.warns(tg.MistakeWarning, match="no better than guessing"):
            model.fit(X, y[::-1], 1, 3, verbose=0, callbacks=[watch := tg.training.Watch()])
        report = tg.checkup(model, X, y, batch_size=40)
        assert report.findings[0].kind == "learning_rate_too_low"
        results.append([report.loss, report.layers[0].gradient, watch.snapshots[-1].layers[0].activation])
    assert_allclose(*results, rtol=1e-4)


@pytest.mark.filterwarnings("ignore:The model ends with")  # the targets are random
@pytest.mark.parametrize("name", DESIGNS)
def test_graphs_and_sequences_follow_the_cpu(cupy, name):
    results = []
    for device in "cpu", "cuda":
        model, X, y = made(name, np.random.default_rng(0), metrics=["mae"])
        history = model.to(device).fit(X, y, batch_size=6, shuffle=False, verbose=0)
        results.append(leaves([history.history, model.predict(X)]))
    for found, expected in zip(*results, strict=True):
        assert_allclose(found, expected, atol=2e-4)
