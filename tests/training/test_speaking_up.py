"""Trainings that go wrong are flagged where they happen, and their sound twins are not."""

import pickle
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tinygrad_edu as tg
from tests.checkups import collection as c
from tinygrad_edu import evaluation, nn, trees

X, Y = tg.data.load_digits()
X = X / 16


def compiled(layers, optimizer="adam", loss=c.CLASSES, metrics=None):
    model = tg.Sequential(layers)
    model.compile(optimizer, loss, metrics)
    return model


def said(action):
    with warnings.catch_warnings(record=True, action="always") as caught:
        action()
    return [str(each.message) for each in caught]


def fitting(model, X, y, **options):
    return said(lambda: model.fit(X, y, **{"verbose": 0} | options))


@pytest.mark.parametrize(
    ("layers", "optimizer", "divisor"),
    [
        (c.dense(25, 15, 10), c.adam(0.5), 1),
        (c.dense(25, 15, 10), c.sgd(5), 1),
        (c.dense(25, 15, 10), c.sgd(1e-5), 1),
        (c.dense(*[25] * 8, 10, activation="sigmoid"), c.sgd(0.1), 1),
        (c.dense(25, 15, 10), c.sgd(0.1), 255),
        (c.dense(25, 15, 10), c.adam(), 255),
    ],
)
def test_a_real_attempt_that_fails_is_flagged_once_and_is_not_called_bias(layers, optimizer, divisor):
    model, data = compiled(layers(), optimizer()), evaluation.split(X / divisor, Y)
    assert fitting(model, *data.train, epochs=1) == []
    (message,) = fitting(model, *data.train, epochs=10)
    assert "no better than guessing" in message and "tg.checkup" in message
    result = evaluation.diagnose_model(model, data, 0.02)
    assert result.failed_to_train and not result.high_bias and result.verdict == "training has failed"
    assert "tg.checkup" in result.advice[0] and "add features" not in str(result)
    assert fitting(model, *data.train, epochs=4) == []


def test_compiling_begins_a_new_attempt():
    model = tg.Sequential([nn.Dense(10)])
    for _ in range(2):
        model.compile(nn.SGD(0), c.CLASSES)
        assert [len(fitting(model, X, Y, epochs=2)) for _ in range(2)] == [1, 0]


def test_a_fit_is_judged_as_the_model_will_be_used():
    model = compiled([nn.Dropout(0.97), nn.Dense(10)], nn.Adam(0.003))
    assert fitting(model, X, Y, epochs=3) == [] and model.history.history["loss"][-1] > np.log(10)
    rare = c.heartbeats(m=1200, abnormal=0.03)
    assert (
        fitting(compiled(c.conv1d(), nn.Adam(0.01), c.YES_OR_NO), *rare[:2], epochs=5, class_weight={1: 30})
        == []
    )


@pytest.mark.parametrize("weighted", [False, True])
def test_the_level_of_guessing_is_that_of_scikit_learns_dummies(weighted, rng):
    dummy, metrics = pytest.importorskip("sklearn.dummy"), pytest.importorskip("sklearn.metrics")
    x, labels, amounts = (
        rng.normal(size=(301, 2)),
        rng.choice(3, 301, p=(0.6, 0.3, 0.1)),
        rng.exponential(5, 301),
    )
    weights = rng.uniform(0, 2, 301) * (1 + labels) if weighted else np.ones(301)

    def guessing(units, activation, loss, y, metric=None):
        model = compiled([nn.Dense(units, activation)], loss=loss, metrics=metric)
        found = model.fit(x, y, verbose=0, sample_weight=weights if weighted else None).guessing
        return found | {"loss": found["loss"] / weights.mean()}

    def log_loss(y):
        chances = dummy.DummyClassifier().fit(x, y, weights).predict_proba(x)
        return metrics.log_loss(y, chances, sample_weight=weights)

    def own(y, p):
        return -np.log(p[np.arange(len(y)), y.astype(int)])

    close = {"rel": 1e-4}
    assert guessing(3, None, c.CLASSES, labels)["loss"] == pytest.approx(log_loss(labels), **close)
    assert guessing(3, "softmax", "categorical_crossentropy", np.eye(3)[labels])["loss"] == pytest.approx(
        log_loss(labels), **close
    )
    assert guessing(3, "softmax", own, labels)["loss"] == pytest.approx(log_loss(labels), rel=0.01)
    found = guessing(1, None, c.YES_OR_NO, labels == 2, ["accuracy", "recall"])
    assert found == pytest.approx({"loss": log_loss(labels == 2), "accuracy": np.mean(labels != 2)}, **close)
    for loss, strategy, error in (
        ("mse", "mean", metrics.mean_squared_error),
        ("mae", "median", metrics.mean_absolute_error),
    ):
        expected = error(
            amounts,
            dummy.DummyRegressor(strategy=strategy).fit(x, amounts, weights).predict(x),
            sample_weight=weights,
        )
        assert guessing(1, None, loss, amounts)["loss"] == pytest.approx(expected, **close)
        if loss == "mse":
            assert guessing(1, None, lambda y, p: (y - p) ** 2, 100 * amounts)["loss"] == pytest.approx(
                1e4 * expected, rel=0.01
            )


def test_a_loss_that_refuses_our_extra_calls_costs_nothing():
    def only_full_batches(y, p):
        assert len(y) == 10
        return (y - p) ** 2

    history = compiled([nn.Dense(1)], loss=only_full_batches).fit(X[:100], Y[:100], 10, 12, verbose=0)
    assert len(history.epoch) == 12 and history.guessing == {}


def test_prices_that_were_not_scaled():
    prices, scaled = c.houses(raw_prices=True), c.houses()
    (message,) = fitting(compiled(c.dense(32, 1)(), loss="mse"), *prices[:2], epochs=2)
    assert "(y - y.mean()) / y.std()" in message
    assert fitting(compiled(c.dense(32, 1)(), loss="mse"), *scaled[:2], epochs=10) == []
    assert fitting(compiled(c.dense(1)(), nn.SGD(0.1), "mse"), *prices[:2], epochs=2) == []


@pytest.mark.parametrize(
    ("last", "times", "plus", "words"),
    [
        ("sigmoid", 20, 300, "between 0 and 1"),
        ("tanh", 3, 0, "between -1 and 1"),
        ("relu", 1, 0, "never below 0"),
        ("sigmoid", 0.2, 0.5, None),  # a few targets stray outside
        ("relu", 1, 5, None),
    ],
)
def test_targets_out_of_reach(last, times, plus, words):
    messages = fitting(compiled(c.dense(8, 1, last=last)(), loss="mse"), *c.curve(times, plus)[:2])
    assert [words in message for message in messages] == [True] * bool(words)


def test_batch_normalization_of_one_example():
    def model():
        return compiled([nn.Dense(8, "relu"), nn.BatchNormalization(), nn.Dense(10)])

    for messages in fitting(model(), X[:5], Y[:5], batch_size=1), said(lambda: model()(X[:1], training=True)):
        assert len(messages) == 1 and "batches of one example" in messages[0]
    assert fitting(model(), X[:33], Y[:33]) == said(lambda: model().predict(X[:1])) == []
    images = compiled(
        [nn.Conv2D(2, 3, activation="relu"), nn.BatchNormalization(), nn.Flatten(), nn.Dense(10)]
    )
    assert fitting(images, X[:5].reshape(5, 8, 8, 1), Y[:5], batch_size=1) == []


def test_batch_normalizations_averages_lag_after_a_short_fit():
    def model(momentum):
        hidden = [nn.Dense(32), nn.BatchNormalization(momentum), nn.Activation("relu")]
        return compiled([*hidden, nn.Dense(10)], nn.Adam(0.01), metrics=["accuracy"])

    (message,) = fitting(lagging := model(0.99), X / 8, Y, epochs=2)
    assert "momentum=0.9" in message and "688 steps" in message
    assert lagging.evaluate(X / 8, Y)[1] < lagging.history.history["accuracy"][-1] - 0.05
    assert fitting(model(0.9), X / 8, Y, epochs=2) == fitting(model(0.99), X / 8, Y, epochs=20) == []


@pytest.mark.parametrize("shape", [(64,), (40, 40, 1)])
@pytest.mark.parametrize("factor", [1 / 255, 16, 255])
def test_inputs_on_another_scale_than_in_training(shape, factor, tmp_path):
    x = X[:200] if shape == (64,) else np.kron(X[:200].reshape(-1, 8, 8), np.ones((5, 5)))[..., None]
    model, words = compiled([nn.Flatten(), nn.Dense(10)]), "smaller" if factor < 1 else "larger"
    model.fit(x, Y[:200], verbose=0)
    model.save(tmp_path / "model")
    for each in model, tg.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        for fair in x, x[:1], 0 * x, 2 * x, x / 2:
            assert said(lambda each=each, fair=fair: each.predict(fair)) == []
        (message,) = said(lambda each=each: (each.predict(x[:1] * factor), each.predict(x * factor)))
        assert f"far {words}" in message
    (message,) = fitting(model, x, Y[:200], validation_data=(x * factor, Y[:200]))
    assert f"validation set are far {words}" in message
    model.fit(x, Y[:200], verbose=0)
    assert len(said(lambda: model.evaluate(x * factor, Y[:200]))) == 1


def test_asking_about_one_far_value_is_no_mistake():
    model = compiled([nn.Dense(1)], loss="mse")
    model.fit(np.linspace(5, 6, 50), np.linspace(0, 1, 50), verbose=0)
    assert said(lambda: [model.predict(x) for x in ([[1000]], [[0.001]], np.linspace(0, 100, 50))]) == []


class Variational(tg.Model):
    def __init__(self, outputs, adds_loss):
        self.encode, self.mu, self.log_variance = nn.Dense(16, "relu"), nn.Dense(2), nn.Dense(2)
        self.decode, self.adds_loss = tg.Sequential(c.dense(16, outputs)()), adds_loss

    def call(self, x, training=False):
        h = self.encode(x)
        mu, log_variance = self.mu(h), self.log_variance(h)
        if self.adds_loss:
            self.add_loss(0.001 * (mu**2 + np.exp(log_variance) - log_variance).mean())
        return self.decode(mu + np.exp(log_variance / 2) if training else mu)


def test_an_autoencoders_code_may_be_linear():
    for model, y in (Variational(64, True), X), (Variational(64, False), X), (Variational(1, True), Y):
        model.compile(loss="mse")
        assert fitting(model, X[:64], y[:64]) == []
    assert fitting(compiled([nn.Dense(4), nn.Dense(64)], loss="mse"), X[:64], X[:64]) == []
    for layers, y in ([nn.Dense(4), nn.Dense(10)], X[:, :10]), ([nn.Dense(100), nn.Dense(64)], X):
        assert "no activation between" in fitting(compiled(layers, loss="mse"), X[:64], y[:64])[0]


def test_errors_far_below_the_baseline_suggest_a_leak():
    result = evaluation.diagnose(0.18, 0, 0)
    assert result.suspected_leak and "leak" in result.verdict and "made from the label" in result.advice[0]
    for sound in (0.18, 0.15, 0.16), (0, 0, 0), (0.18, 0, 0.2):
        assert not evaluation.diagnose(*sound).suspected_leak
    data = evaluation.split(*c.leaking(c.faint(400))[:2])
    tree = trees.DecisionTreeClassifier().fit(*data.train)
    assert [evaluation.diagnose_model(tree, data, baseline).suspected_leak for baseline in (0.38, 0.01)] == [
        True,
        False,
    ]


def test_diagnose_can_tell_failure_only_from_the_level_of_guessing():
    assert "first check that the model beats" in str(evaluation.diagnose(0.02, 0.9, 0.9))
    failed, weak = (evaluation.diagnose(0.02, error, error, guessing=0.9) for error in (0.85, 0.5))
    assert (failed.high_bias, failed.failed_to_train, weak.high_bias, weak.failed_to_train) == (
        False,
        True,
        True,
        False,
    )
    assert not evaluation.diagnose(0.3, 0.31, 0.31, guessing=0.31).failed_to_train


@pytest.mark.filterwarnings("ignore:After .* no better than guessing")
def test_a_line_through_a_parabola_is_high_bias_and_one_that_never_moved_is_not():
    x = np.linspace(-1, 1, 300)
    for y, rate, verdict in (x**2, 0.1, "high bias"), (x + 3, 1e-7, "training has failed"):
        model, data = compiled([nn.Dense(1)], nn.SGD(rate), "mse"), evaluation.split(x, y)
        model.fit(*data.train, epochs=30, verbose=0)
        assert evaluation.diagnose_model(model, data, 0, tolerance=0.3).verdict == verdict


def test_advice_for_trees_never_names_what_is_already_used():
    noisy, hard = evaluation.split(*c.faint(400)[:2]), evaluation.split(*c.parity()[:2])
    for model, data, verdict, absent in [
        (trees.RandomForestClassifier(n_estimators=20), noisy, "high variance", "forest"),
        (trees.GradientBoostingClassifier(n_estimators=5, max_depth=1), hard, "high bias", "boosting"),
    ]:
        result = evaluation.diagnose_model(model.fit(*data.train), data, 0, tolerance=0.3)
        assert result.verdict == verdict and absent not in str(result) and "n_estimators" in str(result)
        assert_allclose(result.train_error, 1 - model.score(*data.train))


def test_a_loss_that_counts_or_logs_its_calls_gets_no_extra_ones():
    class Annealed(nn.Loss):
        calls = 0

        def call(self, y_true, y_pred):
            self.calls += 1
            return (y_true - y_pred) ** 2

    log, annealed = [], Annealed()

    def logging(y, p):
        log.append(len(y))
        return (y - p) ** 2

    for loss, warns in (annealed, True), (logging, False), (lambda y, p: np.square(y - p), True):
        model = compiled([nn.Dense(1)], nn.SGD(0), loss)
        assert len(fitting(model, X[:100], Y[:100], batch_size=10, epochs=12)) == warns
        tg.plot(model.history)
    assert annealed.calls == len(log) == 120


def test_small_inputs_inside_the_training_range_are_no_mistake():
    model = compiled([nn.Normalization(), nn.Dense(1)], loss="mse")
    model.layers[0].adapt(x := np.linspace(0, 1000, 50))
    model.fit(x, x / 1000, verbose=0)
    assert said(lambda: model.predict(np.arange(20.0))) == []


def test_large_inputs_are_no_mistake_after_batch_normalization():
    assert fitting(compiled([nn.BatchNormalization(), nn.Dense(10)]), 255 * X[:64], Y[:64]) == []


@pytest.mark.filterwarnings("ignore:After .* no better than guessing")
def test_a_crushing_penalty_is_high_bias_and_class_weights_are_no_failure(tmp_path):
    data = evaluation.split(*tg.data.make_blobs(600))
    model = compiled(c.dense(16, 4, kernel_regularizer=nn.L2(10))(), nn.Adam(0.01))
    model.fit(*data.train, epochs=20, verbose=0)
    assert "decrease λ" in evaluation.diagnose_model(model, data, 0.02).advice

    x, y = tg.data.make_blobs(4000, 2, 0.7)
    data = evaluation.split(*(each[(y == 0) | (np.arange(4000) % 30 == 0)] for each in (x, y)))
    model = compiled(c.dense(8, 1)(), nn.Adam(0.01), c.YES_OR_NO)
    model.fit(*data.train, epochs=10, class_weight={1: 30}, verbose=0)
    model.save(tmp_path / "model")
    for each in model, tg.load(tmp_path / "model"):
        result = evaluation.diagnose_model(each, data, 0.001)
        assert result.train_error > result.guessing and result.high_bias


def test_one_example_whose_output_is_squeezed_to_a_number():
    model = compiled([nn.Dense(1, "sigmoid"), nn.Activation(np.squeeze)], loss="mse")
    assert fitting(model, X[:1], [0.5], epochs=2) == []
