"""There is one training step, and whatever a user changes in it takes effect."""

import copy
import pickle
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tests.viz.reading import words
from tinygrad_edu import nn
from tinygrad_edu.compat import tf
from tinygrad_edu.training import Callback

X = np.random.default_rng(0).normal(size=(12, 2))
Y = X @ [[2.0], [-1]]


def line(kind=tg.Sequential, optimizer=None, loss="mse", metrics=(), before=()):
    model = kind([nn.Input((2,)), *before, nn.Dense(1, kernel_initializer="ones", use_bias=False)])
    model.compile(optimizer or nn.SGD(0.1), loss, metrics)
    return model


def slope(w, x=X, y=Y):
    return 2 * x.T @ (x @ w - y) / len(x)


ONES = np.ones((2, 1))


class Hook(Callback):
    def __init__(self, function):
        self.function = function

    def on_train_batch_end(self, batch, logs):
        self.function(self.model, logs)


def test_fit_is_train_step_again_and_again():
    fitted, stepped = (
        line(optimizer=nn.Adam(0.1), metrics=["mae"]),
        line(optimizer=nn.Adam(0.1), metrics=["mae"]),
    )
    history = fitted.fit(X, Y, batch_size=8, shuffle=False, verbose=0).history
    first, second = (stepped.train_step((X[rows], Y[rows])) for rows in (slice(8), slice(8, 12)))
    assert_array_equal(fitted.get_weights(), stepped.get_weights())
    assert list(history) == list(first) == ["loss", "data_loss", "mae"]
    for name, (figure,) in history.items():
        assert_allclose(figure, (8 * first[name] + 4 * second[name]) / 12, rtol=1e-6)


def test_an_overridden_penalty_counts_in_fit_evaluate_and_pictures():
    class Penalized(tg.Sequential):
        def penalty(self):
            return 1000 * (self.weights[0] ** 2).sum()

    model, error = line(Penalized, nn.SGD(1e-4)), np.mean((X @ ONES - Y) ** 2)
    assert_allclose(model.evaluate(X, Y), 2000 + error, rtol=1e-6)
    assert "J = loss + penalty" in words(tg.draw(model, X, Y))
    assert_allclose(model.fit(X, Y, verbose=0).history["loss"], 2000 + error, rtol=1e-6)
    assert_allclose(model.get_weights()[0], 1 - 1e-4 * (2000 + slope(ONES)), rtol=1e-6)


def test_an_overridden_train_step_gets_the_batches_and_gives_the_history():
    class Counting(tg.Sequential):
        def train_step(self, data):
            given.append(data)
            return {**super().train_step(data), "rows": tg.Tensor(len(data[0]))}

    given, model = [], line(Counting, metrics=["mae"])
    history = model.fit(
        X, Y, 8, shuffle=False, sample_weight=np.arange(12), validation_data=(X, Y), verbose=0
    )
    assert [[len(part) for part in data] for data in given] == [[8] * 3, [4] * 3]
    assert given[1][2].tolist() == [8, 9, 10, 11]
    assert history.history["rows"] == [(8 * 8 + 4 * 4) / 12]
    assert {"mae", "val_mae"} <= history.history.keys()


def test_a_train_step_may_gather_gradients_over_several_batches():
    class Patient(tg.Sequential):
        calls = 0

        def train_step(self, data):
            self.loss(data[1], self(data[0], training=True)).backward()
            self.calls += 1
            if self.calls % 2 == 0:
                self.optimizer.step(self.parameters())
            return {}

    model = line(Patient)
    model.weights[0].grad = 99 * ONES  # from before fit
    model.fit(X, Y, 6, epochs=2, shuffle=False, verbose=0)
    once = ONES - 0.2 * slope(ONES)
    assert_allclose(model.get_weights()[0], once - 0.2 * slope(once), rtol=1e-5)


@pytest.mark.parametrize(
    ("result", "message"), [(None, "must return a dict"), ({"each": np.ones(3)}, "'each' is array")]
)
def test_what_train_step_returns_is_checked(result, message):
    model = line(type("Own", (tg.Sequential,), {"train_step": lambda self, data: result}))
    with pytest.raises(TypeError, match=message):
        model.fit(X, Y, verbose=0)


def test_metrics_that_a_train_step_forgets_are_pointed_out():
    model = line(metrics=["mae"])
    model.train_step = lambda data: {"loss": 0}
    with pytest.warns(tg.MistakeWarning, match="compute_metrics"):
        model.fit(X, Y, verbose=0)


def test_train_step_and_fit_say_what_they_lack():
    with pytest.raises(TypeError, match="one tuple"):
        line().train_step(X)
    with pytest.raises(ValueError, match="needs the targets y"):
        line().fit(X)
    with pytest.raises(RuntimeError, match="Choose a loss"):
        tg.Sequential([nn.Dense(1)]).train_step((X, Y))


def test_an_optimizers_overridden_step_is_called_whether_or_not_it_clears_the_gradients():
    class Clipped(nn.SGD):
        def step(self, parameters):
            for p in parameters:
                p.grad = np.clip(p.grad, -0.5, 0.5)
            super().step(parameters)

    class ByHand(nn.Optimizer):
        def step(self, parameters):
            for p in parameters:
                p.data -= 0.1 * np.clip(p.grad, -0.5, 0.5)

    for optimizer in Clipped(0.1), ByHand():
        model = line(optimizer=optimizer)
        model.fit(X, Y, epochs=2, verbose=0)
        assert_allclose(model.get_weights()[0], [[1.1], [0.9]], rtol=1e-6)


class Huber(nn.Loss):
    task = "regression"

    def __init__(self, delta):
        self.delta = delta

    def call(self, y_true, y_pred):
        error = abs(y_pred - y_true)
        return np.where(error < self.delta, error**2 / 2, self.delta * (error - self.delta / 2))


def test_a_loss_of_your_own_is_weighted_and_saved(tmp_path):
    model, weights = line(loss=Huber(0.5)), np.arange(12)
    model.save(tmp_path / "model")
    error = np.abs(X @ ONES - Y).ravel()
    expected = np.mean(weights * np.where(error < 0.5, error**2 / 2, error / 2 - 0.125))
    loaded = tg.load(tmp_path / "model", [Huber])
    assert_allclose(
        loaded.fit(X, Y.ravel(), sample_weight=weights, verbose=0).history["loss"], expected, rtol=1e-6
    )
    with pytest.raises(NotImplementedError, match="needs a method call"):
        nn.Loss()([1], [1])


def test_a_built_in_loss_can_be_changed_through_call():
    class Doubled(nn.BinaryCrossentropy):
        def call(self, y_true, y_pred):
            return 2 * super().call(y_true, y_pred)

    assert_allclose(Doubled(from_logits=True)([1, 0], [0, 0]).item(), 2 * np.log(2))


class Quiet(nn.Layer):
    def call(self, x):
        self.add_loss((x**2).mean())
        return x


def test_added_losses_are_those_of_the_latest_forward_pass(tmp_path):
    class Branching(tg.Model):
        def __init__(self):
            self.quiet = Quiet()

        def call(self, x):
            return self.quiet(self.quiet(x)) if len(x) == 1 else x

    model = Branching()
    model.quiet([[5]])
    for x, expected in ([[1], [1]], 0), ([[3]], 18), ([[2]], 8), ([[1], [1]], 0):
        model(x)
        assert model.penalty().item() == expected
    model([[3]])
    assert model.weights == []
    assert (
        copy.deepcopy(model).penalty().item() == pickle.loads(pickle.dumps(model.quiet)).count_params() == 0
    )


def test_added_losses_count_in_every_batch_of_evaluate():
    model = line(before=[Quiet()])
    expected = np.mean(X**2) + np.mean((X @ ONES - Y) ** 2)
    assert_allclose([model.evaluate(X, Y, batch_size=size) for size in (5, 12)], expected, rtol=1e-6)


def test_add_loss_misused():
    with pytest.raises(RuntimeError, match="inside call"):
        Quiet().add_loss(1.0)
    with pytest.raises(RuntimeError, match="inside call"):
        tg.Sequential([type("Early", (Quiet,), {"build": lambda self, shape: self.add_loss(1.0)})()])(X)
    model = tg.Sequential([type("Each", (nn.Layer,), {"call": lambda self, x: self.add_loss(x) or x})()])
    with pytest.warns(tg.MistakeWarning, match="summed"):
        model([[1, 2]])
    assert model.penalty().item() == 3


def test_zero_grad():
    model = line()
    model(X).sum().backward()
    model.zero_grad()
    assert model.weights[0].grad is None


@pytest.mark.parametrize("trainable", [True, False])
def test_a_weight_changed_after_its_use_is_refused_in_fit_as_in_backward(trainable):
    class Tampering(nn.Layer):
        def build(self, input_shape):
            self.k = self.add_weight((), "ones", trainable)

        def call(self, x, training=False):
            y = x * self.k
            self.k.data *= 10 if training else 1
            return y

    model = line(before=[nn.Dense(2, "tanh"), Tampering()])
    for action in lambda: model.fit(X, Y, verbose=0), lambda: model(X, training=True).sum().backward():
        with pytest.raises(RuntimeError, match="was changed after multiply"):
            action()


def test_a_callback_reads_the_steps_gradients():
    model, seen = line(), []
    model.fit(
        X,
        Y,
        6,
        shuffle=False,
        verbose=0,
        callbacks=[Hook(lambda model, _: seen.append(model.weights[0].grad))],
    )
    first = slope(ONES, X[:6], Y[:6])
    assert_allclose(seen, [first, slope(ONES - 0.1 * first, X[6:], Y[6:])], rtol=1e-5)
    assert model.weights[0].grad is None


@pytest.mark.parametrize("kind", [tg.Sequential, tf.keras.Sequential])
def test_a_callback_runs_as_ordinary_code(kind):
    def look(model, logs):
        a = tg.Tensor(2.0)
        pictures.append(words(tg.draw(a * 3 + 1)))
        with pytest.warns(RuntimeWarning, match="divide by zero"):
            np.ones(1) / 0
        assert (tf.Variable(1.0) * 2)._node.op is None

    pictures = []
    line(kind).fit(X, Y, verbose=0, callbacks=[Hook(look)])
    assert "a · 3 + 1" in pictures[0]


def test_a_keras_train_step_with_a_tape():
    class Taped(tf.keras.Sequential):
        def train_step(self, data):
            x, y = data
            with tf.GradientTape() as tape:
                loss = tf.reduce_mean(tf.square(self(x, training=True) - y))
            weights = self.trainable_variables
            self.optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))
            return {"loss": loss}

    taped, usual = (line(kind, tf.keras.optimizers.SGD(0.1)) for kind in (Taped, tf.keras.Sequential))
    taped.fit(X, Y, verbose=0)
    usual.train_step((X, Y))
    for model in taped, usual:
        assert_allclose(model.get_weights()[0], ONES - 0.1 * slope(ONES), rtol=1e-5)


@pytest.mark.parametrize("optimizer", ["adam", "rmsprop", "sgd"])
def test_float16_with_a_column_of_zeros_follows_float32(optimizer):
    found = []
    for dtype in "float16", "float32":
        tg.set_seed(0)
        model = tg.Sequential([nn.Dense(1, dtype=dtype)])
        model.compile(optimizer, "mse")
        with warnings.catch_warnings(action="error"):
            model.fit(X * [1, 0], Y, epochs=20, verbose=0)
        assert model.weights[0].dtype == dtype
        found.append(np.append(*model.get_weights()))
    assert_allclose(*found, atol=5e-3)


def test_a_used_gradient_is_never_used_again():
    class Clipped(nn.SGD):
        def step(self, parameters):
            for p in (p for p in parameters if p.grad is not None):
                p.grad = np.clip(p.grad, -1, 1)
            super().step(parameters)

    class Once(tg.Model):
        def __init__(self):
            self.first, self.always, self.steps = tg.Tensor(0.0, True), tg.Tensor(0.0, True), 0

        def train_step(self, data):
            (self.always + (0 if self.steps else self.first)).backward()
            self.optimizer.step(self.parameters())
            self.steps += 1
            return {}

    for optimizer in Clipped(0.1), nn.SGD(0.1):
        (model := Once()).compile(optimizer)
        model.fit(X, batch_size=4, verbose=0)
        assert_allclose(model.get_weights(), [-0.1, -0.3])


def test_a_callbacks_backward_does_not_reach_a_step_of_your_own():
    class Own(tg.Sequential):
        def train_step(self, data):
            self.loss(data[1], self(data[0])).backward()
            self.optimizer.step(self.parameters())
            return {}

    model = line(Own)
    model.fit(X, Y, epochs=2, verbose=0, callbacks=[Hook(lambda model, _: model(X).sum().backward())])
    once = ONES - 0.1 * slope(ONES)
    assert_allclose(model.get_weights()[0], once - 0.1 * slope(once), rtol=1e-5)


def test_methods_of_your_own_that_merely_share_a_name_still_leave_fit_working():
    class Older(tg.Sequential):
        def train_step(self, x, y):
            raise AssertionError

        def compute_metrics(self):
            raise AssertionError

    model = line(Older, metrics=["mae"])
    with pytest.warns(tg.MistakeWarning, match="fit gives train_step one argument"):
        assert "mae" in model.fit(X, Y, verbose=0).history
    assert_allclose(model.get_weights()[0], ONES - 0.1 * slope(ONES), rtol=1e-5)


def test_a_penalty_may_be_a_plain_number_but_not_an_array_and_an_inner_one_is_pointed_out():
    def penalized(penalty):
        return line(type("Own", (tg.Sequential,), {"penalty": lambda self: penalty}))

    assert_allclose(penalized(2).evaluate(X, Y), 2 + line().evaluate(X, Y))
    with pytest.raises(ValueError, match=r"penalty\(\) must return one number"):
        penalized(tg.Tensor([1, 2])).fit(X, Y, verbose=0)
    outer = tg.Sequential([penalized(2), nn.Activation("linear")])
    outer.compile(loss="mse")
    with pytest.warns(tg.MistakeWarning, match="only the outermost"):
        outer.fit(X, Y, verbose=0)


def test_a_binary_loss_of_your_own_says_whether_it_takes_logits():
    class Logistic(nn.Loss):
        task = "binary"

        def call(self, y_true, y_pred):
            return tg.softplus(y_pred) - y_true * y_pred

    model, y = line(loss=Logistic(), metrics=["accuracy"]), X.sum(1) > 0
    with pytest.raises(ValueError, match="from_logits = True"):
        model.evaluate(X / 100, y)
    Logistic.from_logits = True
    assert model.evaluate(X / 100, y)[1] == 1


def test_a_metric_named_loss_does_not_replace_the_loss():
    def loss(y, outputs):
        return 123

    assert_allclose(line(metrics=[loss]).evaluate(X, Y), [line().evaluate(X, Y), 123])
