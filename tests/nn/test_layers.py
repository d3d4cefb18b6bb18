import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tinygrad_edu import nn


class Branches(tg.Model):
    def __init__(self):
        self.listed = [nn.Dense(2, "tanh"), nn.Dropout(0.5)]
        self.by_name = {"again": self.listed[0], "head": nn.Dense(1)}
        self.gain = tg.Tensor(1.0, requires_grad=True)

    def call(self, x):
        self.last_hidden = self.listed[1](self.by_name["again"](self.listed[0](x)))
        return self.by_name["head"](self.last_hidden) * self.gain


def test_weights_are_found_once_each_under_dotted_names():
    model = Branches()
    model(np.ones((1, 2)))
    assert list(model.named_weights()) == [
        "listed.0.kernel",
        "listed.0.bias",
        "by_name.head.kernel",
        "by_name.head.bias",
        "gain",
    ]


def test_training_reaches_nested_layers_and_ends_with_the_call(rng):
    model, X = tg.Sequential([Branches()]), rng.normal(size=(200, 2))
    model(X, training=True)
    assert 0.4 < (model.layers[0].last_hidden == 0).mean() < 0.6
    model(X)
    assert not (model.layers[0].last_hidden == 0).any()


def test_dropout_keeps_the_mean():
    assert_allclose(nn.Dropout(0.3)(np.ones((300, 300)), training=True).numpy().mean(), 1, atol=0.01)


def test_a_shared_weight_takes_one_step_with_its_whole_gradient():
    first, second = (nn.Dense(1, use_bias=False, kernel_initializer="ones") for _ in range(2))
    model = tg.Sequential([nn.Input(1), first, nn.Activation("relu"), second])
    second.kernel = first.kernel
    model.compile(nn.SGD(0.1), "mse")
    model.fit([[1]], [0], verbose=0)  # the loss is w⁴, so the gradient is 4
    assert_allclose(model.get_weights(), [[[0.6]]])


def test_layers_can_be_frozen_and_thawed_at_any_time(rng):
    X, y = rng.normal(size=(16, 3)), rng.normal(size=16)
    base = tg.Sequential([nn.Dense(4, "tanh"), nn.BatchNormalization()])
    base.trainable = False  # before it is built
    model = tg.Sequential([nn.Input(3), base, nn.Dense(1)])
    model.compile("adam", "mse")
    for trainable in [False, True, False]:
        before = base.get_weights()
        model.fit(X, y, verbose=0)
        changed = [not np.array_equal(*pair) for pair in zip(before, base.get_weights(), strict=True)]
        assert changed == [trainable] * 6
        base.trainable = not trainable
    assert len(base.parameters()) == 4


@pytest.mark.parametrize(
    ("layers", "shape"),
    [
        (lambda: [nn.Dense(4, "relu", kernel_regularizer=nn.L2(0.1)), nn.Dropout(0.3)], (5, 3)),
        (
            lambda: [nn.Conv1D(2, 3, 2, "same", activation="tanh"), nn.AveragePooling1D(), nn.Flatten()],
            (5, 8, 1),
        ),
        (
            lambda: [
                nn.Conv2D(2, 2, kernel_regularizer=nn.L2(0.1)),
                nn.BatchNormalization(),
                nn.Activation("relu"),
                nn.MaxPooling2D(),
                nn.GlobalAveragePooling2D(),
            ],
            (5, 5, 5, 2),
        ),
    ],
)
def test_whole_networks_pass_gradcheck(layers, shape, rng):
    model = tg.Sequential([*layers(), nn.Dense(3, bias_regularizer="l2")])
    X, y = rng.normal(size=shape), np.array([0, 1, 2, 1, 0])

    def cost(model, X):
        return tg.softmax_cross_entropy(model(X, training=True), y) + model.penalty()

    report = tg.gradcheck(cost, model, X, order=2)
    assert report.compared > 2 * X.size
    assert not model.built


def test_gradcheck_names_a_models_weight():
    class Leaky(nn.Dense):
        def call(self, x):
            return super().call(x) + self.bias.numpy()

    with pytest.raises(AssertionError, match=r"input 0 \(bias\), element \[0\].* 1, but nudging gives 2"):
        tg.gradcheck(lambda layer: layer([[1.0]]).sum(), Leaky(1))


def test_penalty_is_keras_s_and_from_lambda_the_textbook_s():
    model = tg.Sequential([nn.Input(2), nn.Dense(1, kernel_regularizer=nn.L2.from_lambda(3, m=10))])
    model.set_weights([[[1], [2]], [7]])
    assert_allclose(model.penalty().item(), 3 / (2 * 10) * 5)


def test_dtype_is_float32_unless_asked():
    assert nn.Dense(1)(np.ones((1, 2))).dtype == np.float32
    model = tg.Sequential([nn.Dense(1, dtype="float64", kernel_initializer="ones")])
    assert model.predict([[1 + 1e-12]]) == 1 + 1e-12


def test_a_constant_feature_is_not_blown_up():
    layer = nn.Normalization()
    layer.adapt([[0.1, 1], [0.1, 3], [0.1, 2]])
    assert_allclose(layer([[1.1, 2]]).numpy(), [[1, 0]], atol=1e-6)


def test_set_weights_changes_nothing_unless_everything_fits():
    layer = nn.Dense(2)
    with pytest.raises(ValueError, match="Build it first"):
        layer.set_weights([np.ones((1, 2))])
    layer.build((None, 1))
    before = layer.get_weights()
    with pytest.raises(ValueError, match=r"\(2,\)\], but got .*\(3,\)"):
        layer.set_weights([np.ones((1, 2)), np.ones(3)])
    assert_array_equal(layer.get_weights()[0], before[0])


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_trains_on_exactly_like_the_original(clone, rng):
    X, y = rng.normal(size=(8, 2)), rng.normal(size=8)
    model = tg.Sequential([nn.Dense(3, "tanh"), nn.BatchNormalization(), nn.Dense(1)])
    model.compile("adam", "mse")
    model.fit(X, y, epochs=3, verbose=0)
    twin = clone(model)
    for each in (model, twin):
        each.fit(X, y, epochs=3, verbose=0, shuffle=False)
    for weight, expected in zip(twin.get_weights(), model.get_weights(), strict=True):
        assert_array_equal(weight, expected)


@pytest.mark.parametrize(
    ("make", "nearest"),
    [
        (lambda: nn.Dense(1, "rleu"), "relu"),
        (lambda: nn.Dense(1, activaton="relu"), "activation"),
        (lambda: nn.Conv2D(1, 1, kernel_regulariser="l2"), "kernel_regularizer"),
        (lambda: nn.Dense(1, kernel_initializer="he_norml"), "he_normal"),
        (lambda: nn.Conv1D(1, 1, padding="sane"), "same"),
        (lambda: tg.Sequential().compile("adma", "mse"), "adam"),
        (lambda: tg.Sequential().compile(loss="binary_cross_entropy"), "binary_crossentropy"),
        (lambda: tg.Sequential().compile(loss="mse", metrics=["acuracy"]), "accuracy"),
        (lambda: tg.Sequential([nn.Dense(1)]).get_layer("dence"), "dense"),
    ],
)
def test_a_misspelt_name_gets_the_nearest_valid_one(make, nearest):
    with pytest.raises((ValueError, TypeError), match=f"Did you mean '{nearest}'"):
        make()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: nn.Dense(0), "units"),
        (lambda: nn.Dropout(1), "below 1"),
        (lambda: nn.Dense(1, kernel_regularizer=0.1), "nn.L2"),
        (lambda: nn.Conv2D(1, 3)(np.ones((2, 5, 5))), r"X\[..., None\]"),
        (lambda: nn.Conv2D(1, 7)(np.ones((2, 5, 5, 1))), "does not fit"),
        (lambda: tg.conv1d(np.ones((1, 5, 2)), np.ones((3, 1, 1))), "in = 2"),
        (lambda: tg.max_pool1d(np.ones((1, 5, 2)), 2, padding=2), "nothing but padding"),
        (lambda: nn.Dense(1)([1, 2]), r"reshape\(1, -1\)"),
    ],
)
def test_bad_settings_are_explained(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()


def test_building_freezes_only_what_is_new():
    base = tg.Sequential([nn.Input((4,)), nn.Dense(8, "relu"), nn.Dense(10)]).without_head()
    base.trainable = False
    base.add(nn.Dense(3))
    assert [p.shape for p in base.parameters()] == [(8, 3), (3,)]

    lazy = tg.Sequential([nn.Dense(8, "relu"), nn.Dense(3)], trainable=False)
    lazy.layers[-1].trainable = True
    lazy(np.ones((1, 4)))
    assert [p.shape for p in lazy.parameters()] == [(8, 3), (3,)]


def test_a_weight_that_needs_no_gradient_stays_a_weight_after_an_update():
    layer = nn.Dense(1, kernel_initializer="ones")
    layer.build((None, 1))
    layer.trainable = False
    layer.kernel *= 0.5
    layer.trainable = True
    assert [p.item() for p in layer.parameters()] == [0.5, 0]


def test_further_arguments_reach_call_and_a_build_by_hand_is_kept():
    class Cell(nn.Layer):
        def build(self, input_shape):
            self.gain = self.add_weight((), "ones")

        def call(self, x, state=0, *, bias=0):
            return self.gain * x + state + bias

    cell = Cell()
    cell.build((None, 1))
    cell.set_weights([5])
    assert cell([[1.0]], tg.Tensor(10), bias=100).item() == 115


def test_a_models_dtype_reaches_layers_that_chose_none():
    model = tg.Sequential([nn.Dense(2, dtype="float32"), nn.Dense(1)], dtype="float64")
    assert [layer.dtype for layer in model.layers] == [np.float32, np.float64]
    assert model([[1]]).dtype == np.float64
