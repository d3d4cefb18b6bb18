"""The classic mistakes in losses and training. Any unexpected warning fails a test."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tinygrad_edu import nn

X = np.random.default_rng(0).normal(size=(30, 4))
THREE, TWO = np.arange(30) % 3, np.arange(30) % 2
Sparse, Binary, OneHot = (nn.SparseCategoricalCrossentropy, nn.BinaryCrossentropy, nn.CategoricalCrossentropy)


def network(units, activation=None, loss="mse", hidden=None, **options):
    model = tg.Sequential([nn.Input(4), *(hidden or [nn.Dense(5, "relu")]), nn.Dense(units, activation)])
    model.compile(loss=loss, **options)
    return model


def through_fit(model, X, y):
    model.fit(X, y, verbose=0)


def by_hand(model, X, y):
    model.loss(y, model(X, training=True)).backward()
    model.optimizer.step(model.parameters())


both_ways = pytest.mark.parametrize("train", [through_fit, by_hand])


@pytest.mark.parametrize("loss", [nn.MeanSquaredError(), nn.MeanAbsoluteError(), Binary()])
def test_a_column_and_a_vector_are_the_same_shape(loss):
    y, p = np.array([0, 1, 1]), np.array([0.2, 0.9, 0.4])
    assert loss(y, p[:, None]).item() == loss(y[:, None], p).item() == loss(y, p).item()
    with pytest.raises(ValueError, match=r"\(3,\), but the predictions have shape \(3, 3\)"):
        loss(y, np.tile(p, (3, 1)))


@pytest.mark.parametrize(
    ("activation", "loss", "logits", "label", "value", "gradient"),
    [(tg.sigmoid, Binary(), [40], 0, 40, [1]), (tg.softmax, Sparse(), [800, 0], 1, 800, [1, -1])],
)
def test_probabilities_lead_back_to_their_logits(activation, loss, logits, label, value, gradient):
    z = tg.Tensor(logits, requires_grad=True)
    J = loss([label], np.expand_dims(activation(z), 0))
    J.backward()
    assert J.item() == value
    assert_array_equal(z.grad, gradient)

    model = tg.Sequential([nn.Input(1), nn.Dense(len(logits), activation, use_bias=False)])
    model.set_weights([[logits]])
    model.compile(loss=loss)
    assert model.evaluate([[1]], [label]) == value


@both_ways
@pytest.mark.parametrize(
    ("units", "activation", "loss", "y", "message"),
    [
        (3, "softmax", Sparse(from_logits=True), THREE, "second time"),
        (1, "sigmoid", Binary(from_logits=True), TWO, "second time"),
        (3, None, Sparse(), THREE, "from_logits=True"),
        (1, None, Binary(), TWO, "from_logits=True"),
        (3, "sigmoid", Sparse(), THREE, "do not add up to 1"),
        (1, "tanh", Binary(), TWO, "range from"),
        (3, "softmax", Sparse(), THREE + 1, "Label 3 in row 2"),
        (3, "softmax", Sparse(), THREE - 1, "Label -1 in row 0"),
        (3, "softmax", Sparse(), THREE * 0 + 1.7, "Label 1.7"),
        (3, "softmax", Sparse(), np.eye(3)[THREE], "use CategoricalCrossentropy"),
        (3, "softmax", OneHot(), np.tile([1, 1, 0], (30, 1)), "total of 2"),
        (3, "softmax", OneHot(), THREE, "SparseCategoricalCrossentropy"),
        (1, "sigmoid", Binary(), 2 * TWO - 1, "Target -1"),
        (1, None, Sparse(from_logits=True), TWO, "one output for each class"),
        (3, None, "mse", THREE, "must match"),
    ],
)
def test_a_meaningless_loss_is_an_error_before_any_step(train, units, activation, loss, y, message):
    model = network(units, activation, loss)
    before = model.get_weights()[0]
    with pytest.raises(ValueError, match=message):
        train(model, X, y)
    assert_array_equal(model.get_weights()[0], before)


@both_ways
@pytest.mark.filterwarnings("ignore:.*softmax over one unit")
def test_softmax_over_one_unit(train):
    with pytest.raises(ValueError, match="always 1"):
        train(network(1, "softmax", Binary()), X, TWO)


@both_ways
@pytest.mark.parametrize(
    ("make", "scale", "message"),
    [
        (lambda: network(3, "relu", Sparse(from_logits=True)), 1, "straight from a ReLU"),
        (lambda: network(1, hidden=[nn.Dense(5)]), 1, "no activation between layer 1"),
        (
            lambda: network(1, hidden=[nn.Dense(5), nn.BatchNormalization(), nn.Dropout(0.1)]),
            1,
            "no activation",
        ),
        (lambda: network(1, hidden=[nn.Dense(5, "sigmoid", kernel_initializer="zeros")]), 1, "all 0"),
        (lambda: network(1), 100, "255"),
        (lambda: network(1, hidden=[nn.Normalization(), nn.Dense(5, "relu")]), 1, "adapt"),
    ],
)
def test_a_poor_design_warns_and_training_goes_on(train, make, scale, message):
    model = make()
    before = model.get_weights()[-1]
    with pytest.warns(tg.MistakeWarning, match=message):
        train(model, X * scale, THREE)
    assert not np.array_equal(model.get_weights()[-1], before)


@both_ways
def test_sound_designs_are_quiet(train):
    scaler = nn.Normalization()
    scaler.adapt(X * 100)
    logistic = tg.Sequential([nn.Dense(3, "softmax", kernel_initializer="zeros")])
    logistic.compile(loss=Sparse())
    for model, scale in [
        (network(1, hidden=[scaler, nn.Dense(5, "relu")]), 100),
        (network(1, hidden=[nn.Dense(5), nn.BatchNormalization(), nn.Activation("relu")]), 100),
        (network(1, hidden=[nn.Dense(5, use_bias=False, activation=np.sin)]), 1),
        (network(1, "relu"), 1),
        (logistic, 1),
    ]:
        train(model, X * scale, THREE)
        assert model.optimizer.states()


def test_validation_split_over_sorted_labels():
    with pytest.warns(tg.MistakeWarning, match=r"class \[2\]"):
        network(3, "softmax", Sparse()).fit(X, np.sort(THREE), validation_split=0.4, verbose=0)


def spoilt(value):
    rows = X.tolist()
    rows[7][2] = value
    return rows


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": spoilt(np.nan)}, "nan in row 7, column 2"),
        ({"x": spoilt(-np.inf)}, "-inf in row 7"),
        ({"x": spoilt("n/a")}, "text 'n/a' in row 7, column 2"),
        ({"x": spoilt(None)}, "missing value in row 7"),
        ({"y": TWO[:29]}, "30 rows, but y has 29"),
        ({"y": ["cat"] * 30}, "np.unique"),
        ({"x": X[:0], "y": TWO[:0]}, "empty"),
        ({"x": X[:, :3]}, "expects 4 features"),
        ({"validation_data": (X[:, :3], TWO)}, "expects 4 features"),
        ({"sample_weight": -TWO}, "at least 0"),
        ({"class_weight": {0: 2}}, "one class for each example"),
        ({"batch_size": 0}, "batch_size"),
        ({"validation_split": 20}, "below 1"),
    ],
)
def test_bad_data_is_an_error_before_any_weight_changes(arguments, message):
    model = network(1)
    before = model.get_weights()[0]
    with pytest.raises(ValueError, match=message):
        model.fit(**{"x": X, "y": TWO, "verbose": 0} | arguments)
    assert_array_equal(model.get_weights()[0], before)


def test_a_negative_learning_rate():
    with pytest.raises(ValueError, match="learning_rate"):
        nn.Adam(-0.01)


def test_an_overflow_names_the_step_and_leaves_finite_weights():
    model = network(1, hidden=[nn.Dense(5, "softplus"), nn.BatchNormalization()], optimizer=nn.SGD(1e3))
    with pytest.raises(FloatingPointError, match=r"epoch \d+, step 1\."):
        model.fit(X, TWO, epochs=100, verbose=0)
    assert all(np.isfinite(w).all() for w in model.get_weights())


def identity(loss, metrics=()):
    model = tg.Sequential([nn.Dense(1, kernel_initializer="ones")])
    model.compile(nn.SGD(0), loss, metrics)
    return model


def test_the_accuracy_threshold_follows_the_loss():
    model = identity(Binary(from_logits=True), ["accuracy"])
    assert model.evaluate([0.2, 0.3, -1, 2], [1, 1, 0, 1])[1] == 1


def test_accuracy_of_quantities_is_refused():
    with pytest.raises(ValueError, match="for classes"):
        identity("mse", ["accuracy"]).fit([1, 2], [0.5, 3])


def test_a_short_last_batch_counts_for_less():
    model = identity("mse")
    assert model.evaluate([0, 0, 3], [0, 0, 0], batch_size=2) == 3
    assert model.fit([0, 0, 3], [0, 0, 0], batch_size=2, verbose=0).history["loss"] == [3]


def test_predict_needs_no_mode_switch():
    model = network(1, hidden=[nn.Dense(5, "relu"), nn.Dropout(0.5), nn.BatchNormalization()])
    model.fit(X, TWO, verbose=0)
    assert_allclose(model.predict(X)[:1], model.predict(X[:1]), rtol=1e-5)


def test_swapped_arguments_and_changed_logits():
    z, loss = tg.Tensor([0.0], requires_grad=True), nn.BinaryCrossentropy()
    p = tg.sigmoid(z)
    with pytest.raises(ValueError, match="swapped"):
        loss(p, [1])
    with tg.no_grad():
        z += 5
    assert loss([1], p).item() == pytest.approx(np.log(2))
    with pytest.raises(RuntimeError, match="was changed after"):
        loss([1], p).backward()


def test_watching_validation_that_is_not_there_fails_before_training():
    model = tg.Sequential([nn.Input((1,)), nn.Dense(1, kernel_initializer="ones")])
    model.compile(loss="mse")
    with pytest.raises(ValueError, match="needs validation_data"):
        model.fit([[1]], [5], callbacks=[tg.training.EarlyStopping()])
    assert model.get_weights()[0] == 1


def test_the_squared_error_of_a_classifier_is_of_its_probabilities():
    model = tg.Sequential([nn.Input((1,)), nn.Dense(1)])
    model.compile(loss=nn.BinaryCrossentropy(from_logits=True), metrics="mse")
    assert model.evaluate([[0]], [1])[1] == 0.25
