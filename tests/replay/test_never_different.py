"""A replay is never silently different: not for a callback, the user's own code, an overflow or Ctrl-C."""

import copy
import inspect
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tests.replay.runs import LABELS, LOGITS, X, assert_alike, replay_of, small, trained
from tinygrad_edu import nn
from tinygrad_edu.autograd.ops import activations
from tinygrad_edu.compat import tf
from tinygrad_edu.training import Callback
from tinygrad_edu.training.replay import compiled, updates


class At(Callback):
    """Does something after one step, in the middle of the second epoch; or after every step."""

    def __init__(self, action, step=11):
        self.action, self.step, self.count = action, step, 0

    def on_train_batch_end(self, batch, logs):
        self.count += 1
        if self.step in (self.count, None):
            self.action(self.model)


def setting(find, name, value):
    return lambda model: setattr(find(model), name, value)


def layer(i):
    return lambda model: model.layers[i]


def forget_one_state(model):
    states = model.optimizer.states()
    del states[model.weights[0]]
    model.optimizer.load_states(states)


def halve_in_place(model):
    model.weights[0].data[...] *= 0.5
    model.optimizer.states()[model.weights[1]].averages[0][...] = 0.3


def regularized():
    return nn.Dense(5, "tanh", kernel_regularizer=nn.L2(0.01))


RICH = small(lambda: nn.Dropout(0.2), nn.BatchNormalization, regularized, metrics=["accuracy"])
CHANGES = {
    "rate": setting(lambda model: model.optimizer, "learning_rate", 0.05),
    "beta": setting(lambda model: model.optimizer, "beta_1", 0.5),
    "dropout": setting(layer(1), "rate", 0.6),
    "momentum": setting(layer(2), "momentum", 0.5),
    "activation": setting(layer(0), "activation", tg.sigmoid),
    "own activation": setting(layer(0), "activation", lambda z: z * z),
    "penalty": setting(lambda model: model.layers[3].kernel_regularizer, "l2", 0.5),
    "new penalty": setting(layer(0), "bias_regularizer", nn.L1(0.1)),
    "freeze": setting(layer(0), "trainable", False),
    "freeze statistics": setting(layer(2), "trainable", False),
    "freeze one weight": setting(lambda model: model.weights[1], "requires_grad", False),
    "set_weights": lambda model: model.set_weights([w * 0.5 for w in model.get_weights()]),
    "in place": halve_in_place,
    "new weight": lambda model: setattr(model.layers[0], "bias", tg.Tensor(np.ones(6), True)),
    "new layer": lambda model: model.add(nn.Dense(3)),
    "optimizer": lambda model: setattr(model, "optimizer", nn.SGD(0.1)),
    "compile": lambda model: model.compile("rmsprop", LOGITS, ["accuracy"]),
    "state": forget_one_state,
    "seed": lambda model: tg.set_seed(5),
    "a step by hand": lambda model: model.train_step((X, LABELS)),
    "stop": setting(lambda model: model, "stop_training", True),
}


@pytest.mark.filterwarnings("ignore::tinygrad_edu.MistakeWarning")
@pytest.mark.parametrize("change", CHANGES)
def test_a_change_from_a_callback_takes_effect_at_the_next_step(change):
    report = replay_of(RICH, "auto", callbacks=lambda: [At(CHANGES[change])], epochs=7)
    assert report.replayed == (11 if change in ("stop", "own activation") else 56)


def test_a_layer_thawed_later_keeps_its_own_count_of_steps():
    def callbacks():
        return [
            At(setting(layer(0), "trainable", frozen), step) for frozen, step in [(False, 50), (True, 100)]
        ]

    assert replay_of(small(), "auto", callbacks=callbacks, epochs=20).replayed == 160


def test_a_model_that_never_stops_changing_is_not_compiled_at_every_step():
    def fade(model):
        model.layers[1].rate *= 0.99

    report = replay_of(RICH, "auto", callbacks=lambda: [At(fade, None)], epochs=20)
    assert 0 < report.replayed < 6 and "kept changing" in report.reason


def test_a_callback_sees_what_it_would_after_a_plain_step():
    class Spy(Callback):
        def on_train_batch_end(self, batch, logs):
            weight = self.model.weights[0]
            seen.append((batch, logs["loss"], weight.grad, weight.numpy()))

    records = []
    for jit_compile in (True, False):
        records.append(seen := [])
        trained(small(), jit_compile, callbacks=lambda: [Spy()])
    for replayed, plain in zip(*records, strict=True):
        for a, b in zip(replayed, plain, strict=True):
            assert_allclose(a, b, atol=1e-12)


def test_a_copy_made_by_a_callback_is_whole_and_its_own():
    copies = []
    keep = At(lambda model: copies.extend([copy.deepcopy(model), pickle.loads(pickle.dumps(model))]))
    trained(small(), True, callbacks=lambda: [keep])
    expected, _ = trained(small(), False, callbacks=lambda: [At(CHANGES["stop"])])
    for model in [*copies, expected]:
        model.train_step((X, LABELS))
    for model in copies:
        assert_allclose(model.get_weights()[0], expected.get_weights()[0], atol=1e-12)


def test_where_the_stretches_end_makes_no_difference_at_all(monkeypatch):
    long = trained(RICH, True, epochs=10)
    monkeypatch.setattr(compiled, "STRETCH", 0)
    assert_alike(trained(RICH, True, epochs=10), long, tolerance=0)


def test_tiny_averages_are_flushed_as_in_a_plain_run():
    def make(jit_compile):
        model = small()(jit_compile)
        model.train_step((X, LABELS))
        model.layers[0].bias.data = np.full(6, -99.0)  # every unit is dead from now on
        model.optimizer.beta_1 = 0.1
        return model

    model, _ = trained(make, True, epochs=9)
    assert not model.optimizer.states()[model.weights[0]].averages[0].any()


# When it replays, and when it does not.


def test_auto_replays_only_where_that_pays():
    assert replay_of(small(), "auto").replayed == 48
    short = replay_of(small(), "auto", epochs=2)
    assert short.replayed == 0 and not short.source and "too few steps" in repr(short)
    uneven = replay_of(small(), "auto", batch_size=9)
    assert (uneven.replayed, uneven.steps) == (42, 48) and "last batch" in repr(uneven)
    assert replay_of(small(), "auto", batch_size=60, epochs=40).replayed == 80
    assert "jit_compile=False" in repr(replay_of(small(), False))


@pytest.mark.parametrize("choice", ["yes", None, 2, "True"])
def test_jit_compile_takes_three_values(choice):
    with pytest.raises(ValueError, match='must be "auto", True or False'):
        small()(choice)


def test_the_choice_is_saved(tmp_path):
    small()(False).save(tmp_path / "model.tg")
    assert tg.load(tmp_path / "model.tg").jit_compile is False


@pytest.mark.parametrize(
    "form", [np.asfortranarray, lambda x: (x * 2).astype("int8"), lambda x: np.repeat(x, 2, axis=0)[::2]]
)
def test_data_of_any_layout_and_dtype(form):
    assert replay_of(small(), x=form(X), y=LABELS[:, None].astype(float), class_weight={1: 3}).replayed == 48


def test_float32_stays_close_and_float16_runs_plainly():
    def of(dtype):
        def make(jit_compile):
            model = tg.Sequential([nn.Dense(6, "relu"), nn.BatchNormalization(), nn.Dense(3)], dtype=dtype)
            model.compile("sgd", LOGITS, jit_compile=jit_compile)
            return model

        return make

    assert replay_of(of("float32"), tolerance=1e-5).replayed == 48
    assert "float16" in replay_of(of("float16")).reason


def test_a_normalization_layer_many_classes_and_sequences():
    def make(jit_compile):
        (scaling := nn.Normalization(dtype="float64")).adapt(X.reshape(64, 2, 2))
        model = tg.Sequential([scaling, nn.Dense(classes)], dtype="float64")
        model.compile("adam", LOGITS, jit_compile=jit_compile)
        return model

    for classes in (3, 200):  # noqa: B007
        assert replay_of(make, x=X.reshape(64, 2, 2), y=np.c_[LABELS, LABELS[::-1]]).replayed == 48


@pytest.mark.parametrize("optimizer", ["adam", "rmsprop", "sgd"])
def test_through_compat(optimizer):
    def make(jit_compile):
        layers = tf.keras.layers
        chain = [layers.Dense(6, "relu"), layers.Dropout(0.2), layers.Dense(3, "softmax")]
        model = tf.keras.Sequential(chain).astype("float64")
        model.compile(optimizer, "sparse_categorical_crossentropy", ["accuracy"], jit_compile=jit_compile)
        return model

    assert replay_of(make, "auto").replayed == 48


def test_a_name_stays_text_in_the_code():
    source = replay_of(small(lambda: nn.Dense(4, "relu", name='a"""\nraise SystemExit #'))).source
    assert "\nraise" not in source and "a_raise_SystemExit_kernel" in source


# The user's own code.


class Gate(nn.Layer):
    def build(self, input_shape):
        self.scale = self.add_weight(input_shape[-1:], "ones")
        self.level = self.add_weight((), "zeros", trainable=False)

    def call(self, x, training=False):
        if training:
            self.level.data += 0.1 * (x.data.mean() - self.level.data)
        self.add_loss(0.01 * (x[:, :2] ** 2).mean())
        return np.where(x > self.level, x * self.scale, 0.1 * x)


class Huber(nn.Loss):
    def call(self, y_true, y_pred):
        error = abs(y_pred[:, 0] - y_true)
        return np.where(error < 1, error**2 / 2, error - 0.5)


class Normalized(nn.Optimizer):
    def update(self, w, g, t, last, before):
        return w - self.learning_rate * (g + before) / (np.linalg.norm(g) + t), g, last


class Clipped(nn.Adam):
    def step(self, parameters):
        for p in parameters:
            p.grad = np.clip(p.grad, -0.01, 0.01)
            p.data = p.data * (1 - self.learning_rate)
        super().step(parameters)
        parameters[0].data = np.clip(parameters[0].data, -0.5, 0.5)


class TwoSteps(tg.Sequential):
    def train_step(self, data):
        x, y = data
        for _ in range(2):
            loss = self.loss(y, outputs := self(x, training=True))
            loss.backward()
            self.optimizer.step(self.parameters())
        return {"loss": loss, "one": 1} | self.compute_metrics(x, y, outputs)


@tg.Op.define()
def cube(x):
    return x**3 / 9


@cube.rule("x")
def cube_grad(g, y, x):
    return g * x**2 / 3


OWN = {
    "the class Gate": small(Gate),
    "the class Huber": small(loss=Huber()),
    "the function of FunctionLoss": small(loss=lambda y, z: tg.softmax_cross_entropy(z, y)),
    "the class Normalized": small(optimizer=Normalized),
    "the class Clipped": small(optimizer=Clipped),
    "the class TwoSteps": small(kind=TwoSteps, metrics=["accuracy"]),
    "the activation of Dense": small(lambda: nn.Dense(4, lambda z: z * tg.sigmoid(z))),
    "the activation of Activation": small(lambda: nn.Activation(cube)),
    "the kernel_regularizer of Dense": small(
        lambda: nn.Dense(4, "relu", kernel_regularizer=lambda w: w.var())
    ),
}


@pytest.mark.parametrize("what", OWN)
def test_own_code_runs_plainly_unless_the_user_gives_their_word(what):
    def halving():
        return [tg.training.LearningRateScheduler(lambda epoch: 0.01 / 2 ** (epoch // 6))]

    report = replay_of(OWN[what], "auto")
    assert report.replayed == 0 and report.reason.startswith(f"{what} is your own code")
    assert replay_of(OWN[what], True, callbacks=halving, epochs=8).replayed >= 63


def test_a_metric_or_an_initializer_of_the_users_own_is_no_obstacle():
    make = small(
        lambda: nn.Dense(4, "relu", bias_initializer=lambda shape: np.ones(shape)),
        metrics=[lambda y, z: z.max()],
    )
    assert replay_of(make, "auto").replayed == 48


def test_a_method_or_rule_that_was_swapped_counts_as_own_code(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(activations.relu.rules, 0, lambda g, y, x: g * (x > 0) * (g < 0))
        assert "rule of relu is your own" in replay_of(small(), "auto").reason
        assert replay_of(small(), True).replayed == 48
    monkeypatch.setattr(nn.Dense, "call", lambda self, x: self.activation(x @ self.kernel + self.bias))
    assert replay_of(small(), "auto").reason.startswith("Dense.call is your own code")


def test_an_array_that_a_callback_edits_in_place_is_noticed():
    class Masked(nn.Layer):
        def __init__(self):
            self.mask = np.ones(6)

        def call(self, x):
            return x * self.mask

    prune = lambda: [At(lambda model: model.layers[1].mask.fill(0.5))]  # noqa: E731
    assert replay_of(small(Masked), callbacks=prune).replayed == 48


@pytest.mark.parametrize(
    ("how", "function"),
    [
        (r"\.item\(\)", lambda x: x - x.max().item()),
        ("an if", lambda x: x if x.mean() > 0 else -x),
        (r"\.numpy\(\)", lambda x: x - x.numpy().mean()),
        ("a mask used as an index", lambda x: x + x[x > 0].sum()),
    ],
)
def test_a_value_that_escapes_is_an_error_that_names_the_line(how, function):
    model = small(lambda: nn.Activation(function))(True)
    before, line = model.get_weights(), inspect.getsourcelines(function)[1]
    with pytest.raises(ValueError, match=rf"through {how}.*in line {line} of .*test_never_different"):
        model.fit(X, LABELS, verbose=0)
    assert_array_equal(model.get_weights()[0], before[0])
    model.jit_compile = "auto"
    assert model.fit(X, LABELS, verbose=0).replay.steps == 2


class Counting(nn.Layer):
    calls = 0

    def call(self, x):
        self.calls += 1
        return x * (1 + 1 / self.calls)


class Noisy(nn.Layer):
    def call(self, x):
        return x + np.random.default_rng().normal(size=x.shape)


class Remembering(nn.Layer):
    level = 0.0

    def call(self, x):
        self.level = 0.9 * self.level + 0.1 * x.data.mean()
        return x - self.level


class Decaying(nn.SGD):
    def step(self, parameters):
        self.learning_rate *= 0.9
        super().step(parameters)


@pytest.mark.parametrize(
    "make", [small(Counting), small(Noisy), small(Remembering), small(optimizer=Decaying)]
)
def test_a_step_that_differs_from_one_call_to_the_next_is_refused_and_leaves_no_trace(make):
    model = make(True)
    with pytest.raises(ValueError, match="does not do the same twice running"):
        model.fit(X, LABELS, verbose=0)
    assert model.optimizer.learning_rate in (0.001, 0.01)
    assert type(model.predict(X)) is np.ndarray


def test_a_view_of_a_weight_cannot_outlive_its_update():
    class Measured(tg.Sequential):
        def train_step(self, data):
            before = take(self.weights[0])
            return super().train_step(data) | {"moved": abs(self.weights[0].ravel() - before).sum()}

    take = lambda w: w.detach().ravel()  # noqa: E731
    assert replay_of(small(kind=Measured)).replayed == 47
    take = tg.Tensor.ravel
    with pytest.raises(ValueError, match=r"weight\.detach\(\)"):
        trained(small(kind=Measured), True)


# When something goes wrong.


def failures(make, kind, **options):
    """The message and the weights that are left, replayed and plainly."""
    found = []
    for jit_compile in (True, False):
        tg.set_seed(0)
        model = make(jit_compile)
        with pytest.raises(kind) as caught:
            model.fit(**{"x": X, "y": LABELS, "batch_size": 4, "epochs": 50, "verbose": 0} | options)
        found.append((str(caught.value), model))
    (message, replayed), (expected, plain) = found
    assert message == expected and replayed.history.replay.source
    for a, b in zip(replayed.get_weights(), plain.get_weights(), strict=True):
        assert np.isfinite(a).all()
        assert_allclose(a, b, rtol=1e-6)
    return message


@pytest.mark.filterwarnings("ignore::tinygrad_edu.MistakeWarning")
@pytest.mark.parametrize(
    ("rate", "cause"), [(1e3, "The loss is|A gradient"), (1e308, "made a weight overflow")]
)
def test_an_overflow_stops_training_at_the_same_step_with_the_same_words(rate, cause):
    make = small(lambda: nn.Dropout(0.1), optimizer=lambda: nn.SGD(rate), loss="mse")
    message = failures(make, FloatingPointError, y=X[:, :3] * 100)
    assert "Training stopped at epoch 1" in message and any(part in message for part in cause.split("|"))


@pytest.mark.filterwarnings("ignore::tinygrad_edu.MistakeWarning")
def test_a_gradient_whose_square_overflows_is_caught_though_adam_would_carry_on():
    x = X.copy()
    x[21] = 1e160
    assert "step 6. A gradient overflowed" in failures(
        small(), FloatingPointError, x=x, y=1 - LABELS % 2, shuffle=False
    )


def test_checks_of_values_are_repeated_at_every_step():
    y = LABELS.copy()
    y[40] = -1
    assert "Label -1" in failures(small(kind=TwoSteps), ValueError, y=y, shuffle=False)

    def make(jit_compile):
        model = tg.Sequential([nn.Dense(1, "tanh", kernel_initializer="ones")], dtype="float64")
        model.compile("sgd", "binary_crossentropy", jit_compile=jit_compile)
        return model

    x = abs(X)
    x[40] *= -1
    assert "expects probabilities" in failures(make, ValueError, x=x, y=LABELS % 2, shuffle=False)


def test_ctrl_c_in_the_middle_of_a_step_leaves_the_model_as_it_was_after_a_whole_one(monkeypatch):
    expected, _ = trained(small(nn.BatchNormalization), False, epochs=2)
    take_step = updates.Update.take_step

    def interrupted(update):
        take_step(update)
        if update.t == 17:
            raise KeyboardInterrupt

    monkeypatch.setattr(updates.Update, "take_step", interrupted)
    tg.set_seed(0)
    model = small(nn.BatchNormalization)("auto")
    with pytest.raises(KeyboardInterrupt, match="keeps what it has learnt"):
        model.fit(X, LABELS, 8, 50, verbose=0)
    assert_alike((model, 0), (expected, 0))
