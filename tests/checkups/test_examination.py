"""The check-up leaves no trace, measures what PyTorch measures, and takes any model and any data."""

import copy
import random
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tests.checkups import collection as c
from tinygrad_edu import nn
from tinygrad_edu.compat import tf
from tinygrad_edu.support.random import generator
from tinygrad_edu.training.examples import Batch
from tinygrad_edu.training.vitals import measure_layers

X, Y = tg.data.make_blobs(200, classes=3)


def classifier(*middle, optimizer=None):
    model = tg.Sequential([nn.Dense(8, "relu"), *middle, nn.Dense(3)])
    model.compile(optimizer or nn.Adam(0.01), c.CLASSES, ["accuracy"])
    return model


def first_kind(*arguments, **options):
    return next((finding.kind for finding in tg.checkup(*arguments, **options).findings), None)


class Unruly(nn.Layer):
    calls = 0

    def call(self, x):
        self.calls += 1
        return x + 0.01 * (np.random.rand() + random.random())  # noqa: NPY002


def test_training_goes_on_exactly_as_if_there_had_been_no_check_up():
    results = []
    for checks in False, True:
        tg.set_seed(0), np.random.seed(0), random.seed(0)  # noqa: NPY002
        model = classifier(nn.Dropout(0.2), nn.BatchNormalization(0.5), Unruly())
        model.penalty = lambda model=model: 0.001 * (model.weights[0] ** 2).sum()
        history = model.fit(X, Y, epochs=2, verbose=0)
        if checks:
            tg.checkup(model, X, Y, (X, Y))
            assert model.history is history and all(weight.grad is None for weight in model.weights)
        model.fit(X, Y, epochs=2, verbose=0)
        results.append([*model.get_weights(), model.layers[3].calls, generator().random(), random.random()])
    for without, with_it in zip(*results, strict=True):
        assert_array_equal(without, with_it)


def test_an_unbuilt_model_stays_unbuilt_and_the_report_repeats():
    model = classifier()
    first, second = (str(tg.checkup(model, X, Y)) for _ in range(2))
    assert first == second and not model.built and model.weights == [] and model.history is None


def test_the_layers_measures_agree_with_pytorch():
    torch = pytest.importorskip("torch")
    model = tg.Sequential(
        [nn.Input((2,)), nn.Dense(6, "relu"), nn.Dense(5), nn.Activation("tanh"), nn.Dense(3, "softmax")]
    )
    model.compile(nn.SGD(0.1), "sparse_categorical_crossentropy")
    model.layers[0].bias.data = [0, 0, 0, 0, -50, -50]
    model.layers[1].kernel.data *= 8
    weights = [torch.tensor(w, dtype=torch.float64, requires_grad=True) for w in model.get_weights()]
    a, zs, activations = torch.tensor(X), [], []
    for W, b, bend in zip(
        weights[::2], weights[1::2], (torch.relu, torch.tanh, lambda z: z.softmax(1)), strict=True
    ):
        zs.append(a @ W + b)
        zs[-1].retain_grad()
        activations.append(a := bend(zs[-1]))
    torch.nn.functional.cross_entropy(zs[-1], torch.tensor(Y), reduction="sum").backward()

    layers = measure_layers(model, Batch(X, Y), len(X))
    assert [layer.name for layer in layers] == ["dense", "dense_1", "dense_2"]
    for layer, z, a, W in zip(layers, zs, activations, weights[::2], strict=True):
        expected = (
            a.square().mean().sqrt(),
            z.grad.square().sum(1).mean().sqrt(),
            0.1 * W.grad.norm() / len(X) / W.norm(),
        )
        assert_allclose(
            [layer.activation, layer.gradient, layer.update], [e.item() for e in expected], rtol=1e-3
        )
    assert [layer.dead for layer in layers] == [pytest.approx(1 / 3), 0, 0]
    assert (
        0.1 < layers[1].saturated == pytest.approx((1 - activations[1] ** 2 < 0.0396).double().mean().item())
    )
    assert np.isnan(layers[0].saturated)


class Raw(tg.Model):
    def __init__(self):
        rng = np.random.default_rng(0)
        self.W1, self.W2 = (tg.Tensor(rng.normal(0, 0.5, shape), True) for shape in [(2, 8), (8, 3)])
        self.block = tg.Sequential([nn.Dense(8, lambda z: z * tg.sigmoid(z)), nn.Dense(8)])

    def call(self, x):
        h = np.maximum(x @ self.W1, 0)
        return (h + self.block(h)) @ self.W2


class Sign(nn.Optimizer):
    def update(self, w, g, t):
        return w - self.learning_rate * np.sign(g)


class OwnStep(tg.Sequential):
    def train_step(self, data):
        loss = self.loss(data[1], self(data[0], training=True))
        loss.backward()
        self.optimizer.step(self.parameters())
        return {"loss": loss}


def test_a_model_a_loss_and_an_optimizer_of_the_users_own():
    model = Raw()
    model.compile(Sign(1e-7), lambda y, z: tg.logsumexp(z, axis=1) - z[np.arange(len(y)), y.astype(int)])
    report = tg.checkup(model, X, Y)
    assert [layer.name for layer in report.layers] == ["W1", "sequential/dense", "sequential/dense_1", "W2"]
    assert report.guessing == pytest.approx(np.log(3), abs=0.02)
    assert report.findings[0].kind == "learning_rate_too_low" and "compile(Sign(" in report.findings[0].cure


def test_a_step_of_the_users_own_and_a_keras_model():
    keras = tf.keras.Sequential([tf.keras.layers.Dense(8, "tanh"), tf.keras.layers.Dense(3)])
    for model in OwnStep([nn.Dense(8, "tanh"), nn.Dense(3)]), keras:
        model.compile(tf.keras.optimizers.SGD(1e-6), c.CLASSES)
        assert first_kind(model, X, Y) == "learning_rate_too_low"


def test_a_loss_that_is_negative_and_far_from_zero():
    rng = np.random.default_rng(0)
    counts = rng.poisson(np.exp(3 + 0.3 * X[:, 0]))
    for rate, expected in (0.03, None), (1e-6, "learning_rate_too_low"):
        model = tg.Sequential([nn.Dense(1)])
        model.compile(nn.Adam(rate), lambda y, z: np.exp(z) - y * z)
        assert first_kind(model, X, counts) == expected


def test_frozen_layers_are_measured_and_never_blamed():
    base = tg.Sequential([nn.Dense(16, "sigmoid", bias_initializer=c.constant(-1)), nn.Dense(16, "relu")])
    model = tg.Sequential([nn.Input((2,)), base, nn.Dense(3)])
    base.trainable = False
    model.compile(nn.Adam(0.03), c.CLASSES)
    report = tg.checkup(model, X, Y)
    assert not report.findings and np.isnan([layer.update for layer in report.layers]).tolist() == [
        True,
        True,
        False,
    ]


def test_data_in_any_form_gives_the_same_report():
    pd = pytest.importorskip("pandas")
    model = classifier()
    expected = tg.checkup(model, X, Y).learning_rates
    frame = pd.DataFrame(X, columns=["a", "b"], index=np.arange(200)[::-1])
    for given in (X.tolist(), Y.tolist()), (frame, pd.Series(Y, frame.index)), (tg.Tensor(X), Y[:, None]):
        assert tg.checkup(model, *given).learning_rates == pytest.approx(expected, rel=1e-3)
    leaky = frame.assign(**{"the answer": Y})
    assert "X.drop(columns=['the answer'])" in tg.checkup(classifier(), leaky, Y).findings[0].cure


def test_four_rows_are_enough():
    model = tg.Sequential([nn.Dense(8, "tanh"), nn.Dense(1, "sigmoid")])
    xor = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    for rate, expected in (0.05, None), (1e-6, "learning_rate_too_low"):
        model.compile(nn.Adam(rate), "binary_crossentropy")
        assert first_kind(model, *xor) == expected


def test_only_a_sample_of_the_rows_is_read():
    many = np.broadcast_to(X[:1], (10**9, 2)), np.broadcast_to(Y[:1], 10**9)  # 16 GB, were it real
    assert first_kind(classifier(), *many) == "no_signal"


def test_the_batch_size_is_that_of_the_latest_fit():
    model = classifier()
    model.fit(X, Y, batch_size=150, verbose=0)
    by_default, same, other = (
        tg.checkup(model, X, Y, batch_size=size).learning_rates for size in (None, 150, 32)
    )
    assert by_default == same != other


def test_bad_input_is_explained():
    gap, locked, huge = (
        copy.copy(X),
        classifier(),
        tg.Sequential([nn.Dense(2000), nn.Activation("relu"), nn.Dense(3)]),
    )
    gap[123, 1], locked.lock = np.nan, threading.Lock()
    huge.compile(loss=c.CLASSES)
    for arguments, options, error, words in [
        ((tg.trees.DecisionTreeClassifier(), X, Y), {}, TypeError, "diagnose_model"),
        ((tg.Sequential([nn.Dense(3)]), X, Y), {}, RuntimeError, "First compile it"),
        ((classifier(), X, None), {}, TypeError, "their targets y"),
        ((classifier(), X, Y[1:]), {}, ValueError, "200 rows, but y has 199"),
        ((classifier(), X, Y, X), {}, ValueError, "must be a pair"),
        ((classifier(), gap, Y), {}, ValueError, "row 123, column 1"),
        ((classifier(), X, Y + 1), {}, ValueError, "not a class number"),
        ((classifier(), X[:0], Y[:0]), {}, ValueError, "is empty"),
        ((classifier(), X, Y), {"batch_size": 0}, ValueError, "batch_size"),
        ((locked, X, Y), {}, TypeError, "cannot be copied"),
        (
            (huge, np.zeros((2000, 1000)), np.arange(2000) % 3),
            {"batch_size": 1500},
            ValueError,
            "over the limit",
        ),
    ]:
        with pytest.raises(error, match=words):
            tg.checkup(*arguments, **options)


class Wrapped(tg.Model):
    def __init__(self):
        self.hidden, self.normalize, self.last = nn.Dense(8, "relu"), nn.BatchNormalization(0.5), nn.Dense(3)
        self.block = lambda x: self.normalize(self.hidden(x))

    def call(self, x):
        self.code = self.block(x)
        return self.last(self.code)


@pytest.mark.parametrize("spare", [nn.BatchNormalization, nn.Normalization, lambda: nn.Dense(4)])
def test_a_layer_that_is_never_called_is_no_obstacle(spare):
    model = Raw()
    model.spare = spare()
    model.compile(nn.SGD(1e-6), c.CLASSES)
    assert first_kind(model, X, Y) == "learning_rate_too_low"


def test_a_default_argument_that_holds_a_layer_holds_the_copys():
    model = Wrapped()
    model.block = lambda x, hidden=model.hidden: hidden(x)
    model.compile(nn.SGD(1e-6), c.CLASSES)
    assert first_kind(model, X, Y) == "learning_rate_too_low" and not model.hidden.built


def test_a_function_that_refers_to_the_model_refers_to_the_copy():
    model = Wrapped()
    loss = eval(
        "lambda y, z: tg.softmax_cross_entropy(z, y) + 0.001 * (m.code**2).mean()", {"m": model, "tg": tg}
    )
    model.compile(nn.Adam(0.01), loss)
    model.fit(X, Y, verbose=0, callbacks=[tg.training.Watch()])
    before = model.get_weights()
    model.code = None
    with pytest.raises(TypeError):  # so the loss does read the original
        loss(Y, tg.Tensor(np.zeros((200, 3))))
    assert [layer.name for layer in measure_layers(model, Batch(X, Y), 32)] == ["dense", "dense_1"]
    for old, new in zip(before, model.get_weights(), strict=True):
        assert_array_equal(old, new)


def test_a_copy_that_cannot_be_parted_from_the_original_is_refused():
    model = Wrapped()
    steps = [model.block]
    model.block = lambda x: steps[0](x)
    model.compile(loss=c.CLASSES)
    model.build((None, 2))
    with pytest.raises(ValueError, match="still uses the original's weights"):
        tg.checkup(model, X, Y)


def test_layers_are_measured_as_they_are_in_training():
    model = tg.Sequential([nn.Dense(8), nn.BatchNormalization(), nn.Activation("tanh"), nn.Dense(3)])
    model.compile(loss=c.CLASSES)
    first, _ = measure_layers(model, Batch(1000 * X, Y), 32)
    assert first.saturated < 0.05  # by its moving averages, which have yet to move, nearly all would be
