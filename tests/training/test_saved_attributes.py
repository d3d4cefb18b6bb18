"""A model of one's own loads as the same model, or `save` says what it will lose."""

import collections
import functools
import logging
import random
import threading
import types
import warnings

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tinygrad_edu as tg
from tinygrad_edu import nn
from tinygrad_edu.compat import tf
from tinygrad_edu.support import model_file

X = np.sin(np.arange(60.0)).reshape(20, 3)
Pair = collections.namedtuple("Pair", "scale shift")


def noise(*shape):
    """Unseeded on purpose: each constructor must get other numbers. No test depends on which."""
    return np.random.default_rng().normal(size=shape or None)


# Ways to hold something: (how to make it from random numbers, how to use it, whether a file can keep it).
HOLDINGS = {
    "array": (lambda n: n(3, 3), lambda x, it: x @ it, True),
    "tensor": (lambda n: tg.Tensor(n(3), dtype="float32"), lambda x, it: x * it, True),
    "number": (lambda n: float(n()), lambda x, it: x + it, True),
    "scalar": (lambda n: np.float64(n()), lambda x, it: x * it, True),
    "order": (lambda n: n(3).argsort().tolist(), lambda x, it: x[:, it], True),
    "mask": (lambda n: n(3) > 0, lambda x, it: x * it, True),
    "text": (lambda n: np.array([str(n())]), lambda x, it: x * float(it[0]), True),
    "nest": (lambda n: {(1, "a"): [n(3), None]}, lambda x, it: x - it[1, "a"][0], True),
    "mixed": (lambda n: [nn.Dense(3), n(3), lambda x: -x], lambda x, it: it[2](it[0](x)) * it[1], True),
    "layer": (lambda n: nn.LeakyReLU(abs(n())), lambda x, it: it(x), True),
    "closure": (lambda n: (lambda v: lambda x: x * v)(n(3)), lambda x, it: it(x), False),
    "default": (lambda n: lambda x, v=n(3): x * v, lambda x, it: it(x), False),  # noqa: B008
    "partial": (lambda n: functools.partial(np.add, n(3)), lambda x, it: it(x), False),
    "object": (lambda n: types.SimpleNamespace(v=n(3)), lambda x, it: x * it.v, False),
    "record": (lambda n: Pair(n(), 1), lambda x, it: x * it.scale, False),
    "set": (lambda n: {n()}, lambda x, it: x * max(it), False),
    "deque": (lambda n: collections.deque([n(3)]), lambda x, it: x * it[0], False),
}


def fixed(*shape):
    return np.random.default_rng(1).normal(size=shape or None)


class Holding(nn.Layer):
    def __init__(self, kind, when, is_random):
        self.kind, self.when, self.is_random = kind, when, is_random
        if when == "__init__":
            self.it = HOLDINGS[kind][0](noise if is_random else fixed)

    def build(self, input_shape):
        if self.when == "build":
            self.it = HOLDINGS[self.kind][0](noise if self.is_random else fixed)

    def call(self, x):
        return HOLDINGS[self.kind][1](x, self.it)


class Stack(tg.Model):
    def __init__(self, plan):
        self.steps = {i: Holding(*each) for i, each in enumerate(plan)}
        self.head = nn.Dense(1)

    def call(self, x):
        for step in self.steps.values():
            x = step(x)
        return self.head(x)


def saved(model, path, *custom):
    with warnings.catch_warnings(record=True, action="always") as caught:
        model.save(path / "model")
    message = " ".join(str(each.message) for each in caught)
    with warnings.catch_warnings(action="ignore" if message else "error"):
        return tg.load(path / "model", custom), message


def assert_trains_alike(model, loaded):
    assert_array_equal(loaded.predict(X), model.predict(X))
    for each in model, loaded:
        tg.set_seed(1)
        each.fit(X, X[:, :1], batch_size=8, verbose=0)
    assert_array_equal(loaded.predict(X), model.predict(X))


@pytest.mark.parametrize("seed", range(80))
def test_a_random_custom_model_survives_or_exactly_its_losses_are_named(seed, tmp_path):
    choose = random.Random(seed).choice
    plan = [(choose(list(HOLDINGS)), choose(["__init__", "build"]), choose([0, 0, 1])) for _ in range(3)]
    model = Stack(plan)
    model.compile(choose(["adam", "sgd", "rmsprop"]), "mse")
    model.fit(X, X[:, :1], verbose=0)
    differs = [is_random for _, _, is_random in plan]
    if (changed := choose(range(6))) < 3 and plan[changed][0] not in ("mixed", "layer"):
        model.steps[changed].it, differs[changed] = HOLDINGS[plan[changed][0]][0](noise), True

    loaded, message = saved(model, tmp_path, Stack)
    lost = [i for i in range(3) if differs[i] and not HOLDINGS[plan[i][0]][2]]
    assert [i for i in range(3) if f"model.steps.{i}.it" in message] == lost
    if not lost:
        assert message == ""
        assert_trains_alike(model, loaded)


SCALE = 1


class Scaled(tg.Model):
    table = noise(3)

    def __init__(self, start=None):
        self.scale, self.dense, self.drop = SCALE, nn.Dense(1), nn.Dropout(0.1 * SCALE)
        self.start, self.dtype_used = 0 if start is None else start, np.float32
        self.lock, self.log, self.rng = threading.Lock(), logging.getLogger("mine"), np.random.default_rng()
        self.again = lambda x: self.dense(x)
        self.cycle = [self]
        self.cycle.append(self.cycle)

    def call(self, x):
        self.latest = self.again(self.drop(x * self.table + self.start)) * self.scale
        return self.latest


@pytest.fixture
def model():
    model = Scaled(tg.Tensor(noise(3), requires_grad=True))
    model.compile(loss="mse")
    model.fit(X, X[:, :1], verbose=0)
    return model


def test_what_is_set_later_is_kept(model, tmp_path):
    model.scale, model.class_names, model.nothing = 5, np.array(["cat", "dog"]), np.zeros((0, 3))
    model.dense.activation, model.dense.kernel_regularizer = tg.sigmoid, nn.L2(0.5)
    model.save(tmp_path / "model")
    loaded = tg.load(tmp_path / "model", [Scaled])
    assert (loaded.scale, loaded.class_names.tolist(), loaded.nothing.shape) == (5, ["cat", "dog"], (0, 3))
    assert_trains_alike(model, loaded)


def test_what_the_constructor_read_from_outside_is_kept_though_it_has_changed_since(
    model, tmp_path, monkeypatch
):
    model.save(tmp_path / "model")
    with monkeypatch.context() as elsewhere:
        elsewhere.setitem(globals(), "SCALE", 3)
        elsewhere.setattr(Scaled, "table", noise(3))
        loaded = tg.load(tmp_path / "model", [Scaled])
    assert_array_equal(vars(loaded)["table"], Scaled.table)
    assert_trains_alike(model, loaded)


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (lambda model: setattr(model, "drop", nn.Activation("tanh")), "model.drop"),
        (lambda model: setattr(model, "again", lambda x: -model.dense(x)), "model.again"),
        (lambda model: setattr(model.dense, "activation", np.arcsinh), "model.dense.activation"),
        (lambda model: setattr(model, "extra", object()), "model.extra"),
        (lambda model: setattr(model, "log", list(range(10**5 + 1))), "model.log"),
        (lambda model: setattr(model.loss, "helper", object()), "model.loss"),
        (lambda model: setattr(model, "log", ["word " * 60] * 70_000), "model.log"),
        (lambda model: delattr(model, "lock"), "model.lock"),
    ],
)
def test_what_cannot_be_kept_is_named_and_the_file_is_still_written(model, tmp_path, change, name):
    change(model)
    loaded, message = saved(model, tmp_path, Scaled)
    assert f"will not bring back {name}, so" in message
    assert_array_equal(loaded.dense.kernel.data, model.dense.kernel.data)


def test_a_second_optimizer_and_a_loss_of_ones_own_carry_on(tmp_path):
    class Uneven(nn.Loss):
        def __init__(self):
            self.factor = abs(noise()) + 0.1

        def call(self, y_true, y_pred):
            return self.factor * (y_pred - y_true) ** 2

    class TwoSpeeds(tg.Model):
        def __init__(self):
            self.body, self.head = tg.Sequential([nn.Dense(3, "tanh")]), nn.Dense(1)

        def call(self, x):
            return self.head(self.body(x))

        def train_step(self, data):
            loss = self.loss(data[1], self(data[0]))
            loss.backward()
            self.body.optimizer.step(self.body.parameters())
            self.second.step(self.head.parameters())
            return {"loss": loss}

    model = TwoSpeeds()
    model.compile(loss=Uneven())
    model.body.compile(nn.SGD(0.1, 0.9), "mse")
    model.second = nn.Adam(0.1)
    model.fit(X, X[:, :1], epochs=3, verbose=0)
    model.save(tmp_path / "model")
    assert_trains_alike(model, tg.load(tmp_path / "model", [TwoSpeeds, Uneven]))


def test_a_plain_network_stores_no_attributes_and_a_borrowed_base_no_optimizer(tmp_path):
    base = tg.Sequential([nn.Dense(2, "relu", kernel_regularizer="l2"), nn.BatchNormalization()])
    base.compile(loss=lambda y, yhat: (y - yhat) ** 2)
    base.fit(X, X[:, :2], verbose=0)
    model = tg.Sequential([base, nn.Dense(1)])
    model.compile(loss="mse", metrics=["mae"])
    model.fit(X, X[:, :1], epochs=50, verbose=0)
    model.save(tmp_path / "model")
    description, _, _ = model_file.read(tmp_path / "model")
    assert (description["attributes"], list(description["optimizers"])) == ({}, ["optimizer"])


def test_a_variable_stays_a_variable(tmp_path):
    class Counter(tf.keras.Model):
        def __init__(self):
            super().__init__()
            self.total, self.dense = tf.Variable(0.0, trainable=False), tf.keras.layers.Dense(1, "relu")

        def call(self, x):
            return self.dense(x) + self.total

    model = Counter()
    model(X)
    model.total.assign(4.0)
    model.save(tmp_path / "model")
    assert tg.load(tmp_path / "model", [Counter]).total.assign_add(1.0).numpy() == 5


def test_saving_uses_up_no_random_numbers(tmp_path):
    class Drawing(tg.Model):
        def __init__(self):
            self.a, self.b = np.random.rand(), tg.support.random.generator().random()  # noqa: NPY002

        def call(self, x):
            return x

    model = Drawing()
    model(X)
    before = np.random.get_state()[2], tg.support.random.generator().bit_generator.state  # noqa: NPY002
    model.save(tmp_path / "model")
    assert before == (np.random.get_state()[2], tg.support.random.generator().bit_generator.state)  # noqa: NPY002


def test_trees_say_what_they_would_lose(tmp_path):
    tree = tg.trees.DecisionTreeClassifier(max_depth=np.int64(2)).fit(X, (X[:, 0] > 0).astype(np.uint8))
    assert saved(tree, tmp_path)[1] == ""
    tree.cut_off = 0.3
    assert "will not bring back model.cut_off" in saved(tree, tmp_path)[1]


@pytest.mark.parametrize(
    "setting", [np.float32, np.dtype("int8"), np.float32(2), np.str_("a"), tg.relu, (1, [2])]
)
def test_a_constructors_arguments_come_back_as_they_were(setting, tmp_path):
    class Given(tg.Model):
        def __init__(self, steps, setting):
            self.steps, self.setting = steps, setting

        def call(self, x):
            return self.steps[0](x)

    model = Given(tg.Sequential([nn.Dense(2)]).layers, setting)
    model(X)
    loaded, message = saved(model, tmp_path, Given)
    assert (message, type(loaded.setting), loaded.setting) == ("", type(setting), setting)


def test_load_notices_that_a_shared_object_has_changed_and_keeps_a_dicts_order(tmp_path):
    scaler, names = types.SimpleNamespace(mean=np.zeros(3), title="one"), ["a", "b"]

    class Shares(tg.Model):
        settings = {"t": 1.0}  # noqa: RUF012

        def __init__(self):
            self.scaler, self.steps = scaler, {name: nn.Dense(3, "tanh") for name in names}

        def call(self, x):
            for step in self.steps.values():
                x = step(x - self.scaler.mean)
            return x * self.settings["t"]

    expected = (model := Shares()).predict(X)
    model.save(tmp_path / "model")
    scaler.title, Shares.settings = "two", {"t": 5.0}
    names.reverse()
    assert_array_equal(tg.load(tmp_path / "model", [Shares]).predict(X), expected)
    scaler.mean = np.ones(3)
    with pytest.warns(tg.MistakeWarning, match="model.scaler holds other numbers"):
        tg.load(tmp_path / "model", [Shares])


def test_a_flag_is_not_kept_if_it_would_stop_a_lost_attribute_from_being_made_again(tmp_path):
    class Lazy(tg.Model):
        def __init__(self):
            self.ready, self.dense = False, nn.Dense(1)

        def call(self, x):
            if not self.ready:
                self.double, self.ready = lambda z: 2 * z, True
            return self.dense(self.double(x))

    expected = (model := Lazy()).predict(X)
    loaded, message = saved(model, tmp_path, Lazy)
    assert "model.ready" in message and "model.double" in message
    assert_array_equal(loaded.predict(X), expected)
