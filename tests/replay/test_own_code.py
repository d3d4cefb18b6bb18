"""The user's own code runs plainly, or is replayed on their word, or is refused with a reason."""

import functools
import inspect
import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tests.replay.runs import LABELS, At, TwoSteps, X, assert_alike, replay_of, small, trained
from tinygrad_edu import nn
from tinygrad_edu.autograd.ops import activations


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


@tg.Op.define()
def cube(x):
    return x**3 / 9


@cube.rule("x")
def cube_grad(g, y, x):
    return g * x**2 / 3


class ByHand(tg.Sequential):
    def train_step(self, data):
        self.zero_grad()
        (loss := self.loss(data[1], self(data[0]))).backward()
        for p in self.parameters():
            p.data -= 0.1 * p.grad
        return {"loss": loss}


@functools.wraps(tg.relu)
def disguised(z):
    return tg.relu(z) ** 2


OWN = {
    "the class ByHand": small(kind=ByHand),
    "the bias_regularizer of Dense": small(lambda: nn.Dense(4, "relu", bias_regularizer=np.sum)),
    "the class Gate": small(Gate),
    "the class Huber": small(loss=Huber()),
    "the loss function": small(loss=lambda y, z: tg.softmax_cross_entropy(z, y)),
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
    assert replay_of(OWN[what], "auto", epochs=1).reason == report.reason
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
    with pytest.raises(ValueError, match=rf"through {how}.*in line {line} of .*test_own_code"):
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


class Seldom(nn.Layer):
    def call(self, x):
        return -x if np.random.rand() < 1e-9 else x  # noqa: NPY002


class Decaying(nn.SGD):
    def step(self, parameters):
        self.learning_rate *= 0.9
        super().step(parameters)


@pytest.mark.parametrize("make", [small(Counting), small(Noisy), small(Remembering), small(Seldom)])
def test_a_step_that_differs_from_one_call_to_the_next_is_refused_and_leaves_no_trace(make):
    model = make(True)
    with pytest.raises(ValueError, match="does not do the same twice running"):
        model.fit(X, LABELS, verbose=0)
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


def test_a_borrowed_name_does_not_make_a_function_ours():
    assert replay_of(small(lambda: nn.Dense(4, disguised)), "auto").replayed == 0


def test_a_formula_given_to_one_adam_is_followed():
    def optimizer():
        adam = nn.Adam()
        adam.update = lambda w, g, t, m, v: (w - 0.1 * g, m, v)
        return adam

    assert replay_of(small(optimizer=optimizer)).replayed == 48


@pytest.mark.parametrize(
    "function",
    [
        *(lambda x: x[:, [3, 0, 0]], lambda x: x[:, (1, 2)], lambda x: x[..., ::-2], lambda x: x.T[1:4].T),
        *(
            lambda x: x[:, None, 1],
            lambda x: x * x[0, 1],
            lambda x: x[:, np.arange(2)],
            lambda x: x.T.reshape(-1, 6),
        ),
        lambda x: np.pad(x, [(0, 0), (1, 2)], mode="reflect"),
        lambda x: x * np.ldexp(x.data, 1),
        lambda x: np.concatenate([x, np.cumsum(x, 1) ** 2], axis=1),
        lambda x: np.einsum("ij,ik->ijk", x, x).max(-1),
    ],
)
def test_indices_views_and_other_functions(function):
    assert replay_of(small(lambda: nn.Activation(function))).replayed == 48


def test_an_op_of_the_users_own_runs_each_time_that_it_is_called():
    @tg.Op.define()
    def counted(x):
        next(calls)
        return x + 0

    counted.rule("x")(lambda g, y, x: g)
    calls = itertools.count()
    source = replay_of(small(lambda: nn.Activation(lambda z: counted(z) + counted(z)))).source
    assert source.count("= counted(") == 2


SLOPE = 1.0


@pytest.mark.parametrize("where", ["object", "class", "closure", "tensor", "partial", "method", "global"])
def test_a_setting_is_noticed_wherever_the_users_code_keeps_it(where, monkeypatch):
    def run(jit_compile):
        class Settings:
            slope = 1.0

            def times(self, x):
                return x * self.slope

        def change(model):
            nonlocal slope
            slope = settings.slope = Settings.slope = options["slope"] = tensor.data = 0.5
            monkeypatch.setitem(globals(), "SLOPE", 0.5)

        monkeypatch.setitem(globals(), "SLOPE", 1.0)
        slope, settings, untouched, tensor = 1.0, SimpleNamespace(slope=1.0), Settings(), tg.Tensor(1.0)
        options = {"slope": 1.0}
        function = {
            "object": lambda x: x * settings.slope,
            "class": lambda x: x * untouched.slope,
            "closure": lambda x: x * slope,
            "tensor": lambda x: x * tensor,
            "partial": functools.partial(lambda x, given: x * given["slope"], given=options),
            "method": untouched.times,
            "global": lambda x: x * SLOPE,
        }[where]
        return trained(small(lambda: nn.Activation(function)), jit_compile, callbacks=lambda: [At(change)])

    assert_alike(replayed := run(True), run(False))
    assert replayed[0].history.replay.replayed == 48


def test_a_change_that_a_replay_will_not_repeat_is_named():
    class Logging(nn.Layer):
        calls = 0

        def call(self, x):
            self.calls += 1
            return x

    with pytest.warns(tg.MistakeWarning, match="changes calls in Python"):
        model, _ = trained(small(Logging), True)
    assert model.history.replay.replayed == 48 and model.layers[1].calls == 2  # to build it, and to check it


class TwoRates(nn.SGD):
    def step(self, parameters):
        for rate, some in (0.5, parameters[:2]), (0.01, parameters[2:]):
            self.learning_rate = rate
            super().step(some)


class Scheduled(nn.SGD):
    def step(self, parameters):
        steps = max((state.steps for state in self.states().values()), default=0)
        self.apply(parameters, [p.grad / (1 + steps) for p in parameters])


class Gathering(tg.Sequential):
    count = 0

    def train_step(self, data):
        (loss := self.loss(data[1], self(data[0]))).backward()
        self.count += 1
        if self.count % 8 == 0:
            self.optimizer.step(self.parameters())
        return {"loss": loss}


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (small(optimizer=Decaying), "changes the optimizer's learning_rate"),
        (small(optimizer=TwoRates), "changes the optimizer's learning_rate"),
        (small(optimizer=Scheduled), r"the optimizer's states\(\), in line"),
        (small(kind=Gathering), "twice running. It changes count"),
    ],
)
def test_what_a_replay_cannot_follow_in_an_update_is_refused(make, words):
    model = make(True)
    with pytest.raises(ValueError, match=words):
        model.fit(X, LABELS, 8, verbose=0)
    assert model.optimizer.learning_rate in (0.001, 0.01)


def test_a_callback_sees_the_gradients_that_a_step_by_hand_leaves():
    seen = []
    for jit_compile in (True, False):
        trained(
            small(kind=ByHand), jit_compile, callbacks=lambda: [At(lambda m: seen.append(m.weights[0].grad))]
        )
    assert_allclose(*seen, atol=1e-12)
