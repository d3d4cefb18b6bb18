import inspect
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tests.compiler.running import assert_model_is_written, function_of
from tinygrad_edu import nn
from tinygrad_edu.compat import tf
from tinygrad_edu.support.random import generator

_rng = np.random.default_rng(0)
X, IMAGES, LABELS = _rng.normal(size=(20, 4)), _rng.normal(size=(20, 6, 6, 2)), _rng.integers(3, size=20)

IMAGE_LAYERS = [
    lambda: nn.Conv2D(2, 3, padding="same", activation="relu", kernel_regularizer="l2"),
    lambda: nn.Conv2D(3, 2, strides=(2, 1), padding=1, dilation_rate=(1, 2), use_bias=False),
    lambda: nn.MaxPooling2D(2, 1, "same"),
    lambda: nn.AveragePooling2D(2, padding="same"),
    lambda: nn.RandomRotation(0.1),
    lambda: nn.RandomFlip("horizontal"),
    lambda: nn.RandomZoom(0.1, fill_mode="constant"),
    lambda: nn.RandomTranslation(0.1, 0.2, fill_mode="wrap"),
    lambda: nn.RandomWarp(fill_mode="nearest"),
    lambda: tg.pretrained.resnet.ResidualBlock(2, strides=2),
]
ANY_LAYERS = [
    lambda: nn.Dense(3, "tanh", bias_regularizer="l1"),
    lambda: nn.Dense(2, "softplus", use_bias=False),
    lambda: nn.Dense(2, "sigmoid", trainable=False),
    nn.BatchNormalization,
    nn.Normalization,
    nn.LeakyReLU,
    lambda: nn.Dropout(0.3),
    lambda: nn.GaussianNoise(0.1),
]
HEADS = [
    (3, None, nn.SparseCategoricalCrossentropy(from_logits=True), LABELS),
    (3, "softmax", "sparse_categorical_crossentropy", LABELS[:, None].astype(float)),
    (3, "softmax", "categorical_crossentropy", np.eye(3)[LABELS]),
    (1, "sigmoid", "binary_crossentropy", LABELS > 0),
    (1, None, "mse", LABELS),
    (4, "relu", "mae", X),
]


@pytest.mark.filterwarnings("ignore::tinygrad_edu.MistakeWarning")  # a random design is rarely a sound one
@settings(max_examples=50)
@given(
    st.lists(st.sampled_from(IMAGE_LAYERS + ANY_LAYERS), max_size=4),
    st.sampled_from([nn.Flatten, nn.GlobalAveragePooling2D]),
    st.lists(st.sampled_from(ANY_LAYERS), max_size=3),
    st.sampled_from(HEADS),
    st.booleans(),
)
def test_random_networks(first, middle, last, head, training):
    units, activation, loss, y = head
    layers = [make() for make in (*first, middle, *last)]
    model = tg.Sequential([nn.Input((6, 6, 2)), *layers, nn.Dense(units, activation)]).astype("float64")
    model.compile(loss=loss)
    assert_model_is_written(model, IMAGES, y, training)


@pytest.mark.filterwarnings("ignore:.*has no statistics")
@pytest.mark.parametrize("make", IMAGE_LAYERS + ANY_LAYERS)
def test_each_layer_in_training_between_two_others(make):
    layers = [nn.Dense(2, "tanh"), make(), nn.Activation("tanh"), nn.Flatten(), nn.Dense(1)]
    model = tg.Sequential([nn.Input((6, 6, 2)), *layers]).astype("float64")
    model.compile(loss="mse")
    assert_model_is_written(model, IMAGES, LABELS, training=True)


class Own(tg.Model):
    def __init__(self, function):
        self.first, self.last, self.function = (
            nn.Dense(4, dtype="float64"),
            nn.Dense(1, dtype="float64"),
            function,
        )

    def call(self, x):
        return self.last(np.tanh(self.function(self, self.first(x))))


def own(function, loss="mse"):
    model = Own(function)
    model.compile(loss=loss)
    return model


def without_gradient(model, z):
    with tg.no_grad():
        scale = abs(z).max()
    return z / scale + z.detach() * z.data + tg.Tensor(z.data)


def with_a_gradient_penalty(model, z):
    slope = tg.grad(lambda z: model.last(tg.relu(z) ** 2).sum())(z)
    model.add_loss((slope**2).mean())
    return z


def with_a_mask_changed_in_place(model, z):
    mask = z > -1
    mask &= z < 1
    return z * mask


def with_draws_used_out_of_order(model, z):
    first, _, third = (generator().normal(size=z.shape) for _ in range(3))
    return z * third + first


def keeping_an_activation(model, z):
    model.attention = tg.softmax(z)
    return model.attention * z


def with_a_generator_of_its_own(model, z):
    return z * vars(model).setdefault("rng", np.random.default_rng(0)).uniform()


FIXED = _rng.normal(size=(4, 4))


@pytest.mark.parametrize(
    "function",
    [
        lambda model, z: z * (z < 0.5) + np.where((z > 0) & ~(z > 1), z, 0.1 * z),
        lambda model, z: z @ (model.first.kernel * (abs(model.first.kernel) > 0.4)),
        lambda model, z: z - z[np.arange(len(z)), z.argmax(axis=1)][:, None],
        lambda model, z: z - z.sum(0) / len(z) + (1 / len(z)) * z + (2 * len(z) + 1) * 0.01,
        lambda model, z: np.concatenate([np.zeros((len(z), 1)), z[:, 1:]], axis=1) @ FIXED,
        lambda model, z: np.concatenate([z, 2 * z]).reshape(2, len(z), 4).sum(0),
        lambda model, z: tg.softmax(z @ z.T) @ z + np.floor(z.data) + np.sign(z.detach()),
        lambda model, z: z + generator().normal(size=z.shape) * generator().uniform(0, 1, (len(z), 1)),
        lambda model, z: z * (1.0 * (z > 0) + 1.0 * (z > 0.5)) + ((z > 0) * 1.0 - (z < 0) * 1.0),
        lambda model, z: model.first(z.data) + model.first(z > 0),
        with_draws_used_out_of_order,
        keeping_an_activation,
        without_gradient,
        with_a_gradient_penalty,
        with_a_mask_changed_in_place,
    ],
)
def test_masks_indices_sizes_and_draws_of_your_own_are_never_frozen(function):
    model = own(function)
    model.fit(X, LABELS, verbose=0)
    assert_model_is_written(model, X, LABELS, sizes=(1, 4, 20))


def test_a_loss_and_a_penalty_of_your_own():
    class Penalized(Own):
        def penalty(self):
            return 3 * (self.first.kernel**4).sum()

    model = Penalized(lambda model, z: z)
    model.compile(loss=lambda y, p: ((1 + (y > 0)) * abs(p - y)).sum() / (2 * len(y)))
    assert_model_is_written(model, X, LABELS)


def write_in_place(model, z):
    mask = z > 0
    mask[0] = True
    return z * mask


def write_to_a_view(model, z):
    mask = z > 0
    column = mask[:, 0]
    column |= True
    return z * mask


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (
            lambda model, z: z if z.max() < 100 else z / 255,
            r"an if or bool\(\), in line \d+ of .*written_models",
        ),
        (lambda model, z: z - z.max().item(), r"\.item\(\), in line"),
        (lambda model, z: z * model.first.bias.numpy(), r"\.numpy\(\)"),
        (lambda model, z: z - z[z > -99].mean(), "a mask used as an index"),
        (lambda model, z: z + np.random.default_rng().normal(size=4), "generator of your own"),
        (with_a_generator_of_its_own, "generator of your own"),
        (lambda model, z: z if len(z) == 1 else z - z.mean(0), "on a batch of 1 it gives other numbers"),
        (lambda model, z: z / min(len(z), 128), "on a batch of 1,031"),
        (lambda model, z: 2 * z if isinstance(z.data, np.ndarray) else z, "other numbers"),
        (lambda model, z: z / min(len(z), 8), "simple multiple"),
        (lambda model, z: z if len(z) < 3 else -z, "sequence of steps"),
        (write_in_place, "changed in place, in line"),
        (write_to_a_view, "changed in place, in line"),
    ],
)
def test_what_a_program_cannot_follow_is_refused_with_its_cause(function, cause):
    with pytest.raises(ValueError, match=f"cannot be written as Python.*{cause}"):
        tg.to_python(own(function), X, LABELS)


@pytest.mark.native
def test_the_digits_network_reads_as_its_picture_does_and_fits_on_a_screen():
    digits, y = tg.data.load_digits()
    first = type("A\nexit()", (nn.Dense,), {})(25, "relu", kernel_regularizer="l2")
    model = tg.Sequential([nn.Input((64,)), first, nn.Dense(15, "relu"), nn.Dense(10)])
    model.compile(loss=nn.SparseCategoricalCrossentropy(from_logits=True))
    listing = tg.to_python(model, digits / 16, y)
    lines = [
        " ".join(line.split()) for line in listing.source.partition("# ---- Helpers")[0].strip().splitlines()
    ]
    assert len(lines) <= 45 and listing.source.isascii()
    assert {
        *("z1 = X @ W1 + b1 # (m, 25)", "a1 = relu(z1) # (m, 25)", "# Layer 2: Dense, 25 -> 15, relu"),
        *(
            "dz2 = da2 * (z2 > 0) # (m, 15)",
            "dW2 = a1.T @ dz2 # (25, 15)",
            "db2 = np.sum(dz2, axis=0) # (15,)",
        ),
    } <= set(lines)
    assert " ".join(inspect.signature(function_of(listing)).parameters) == "X y W1 b1 W2 b2 W3 b3"


def test_writing_changes_neither_the_model_nor_the_random_numbers():
    model = tg.Sequential([nn.Input((4,)), nn.BatchNormalization(), nn.Dropout(0.5), nn.Dense(1)])
    model.compile(loss="mse")
    before, state = model.get_weights(), generator().bit_generator.state
    assert "use training=True" in tg.to_python(model, X, LABELS).source.replace("\n    #", "")
    tg.to_python(model, X, LABELS, training=True)
    assert generator().bit_generator.state == state
    for found, expected in zip(model.get_weights(), before, strict=True):
        assert_array_equal(found, expected)


def test_a_keras_model():
    layers = tf.keras.layers
    model = tf.keras.Sequential(
        [layers.Dense(3, "relu", kernel_regularizer="l2"), layers.Dense(1, "sigmoid")]
    )
    model.compile(loss=tf.keras.losses.BinaryCrossentropy())
    with warnings.catch_warnings(action="error"):
        expected = model.evaluate(X, LABELS > 0)
        value, gradients = function_of(tg.to_python(model, X[:2], [0, 1]))(
            X, LABELS > 0, *model.get_weights()
        )
    assert_allclose(value, expected, rtol=1e-5)
    assert list(gradients) == ["W1", "b1", "W2", "b2"]


def test_the_program_says_what_its_user_could_not_know():
    model = Own(lambda model, z: z)
    model.train_step, model.feature_names = lambda data: {}, ["a", "b\nexit()", "c", "d"]
    model.compile(loss="mse")
    source = tg.to_python(model, X, LABELS).source
    assert all(
        words in source for words in ("no weights yet", "in order: a, b exit(), c, d", "own train_step")
    )
    assert not model.built


def test_a_model_needs_a_loss_and_examples():
    with pytest.raises(RuntimeError, match="compile"):
        tg.to_python(Own(None), X, LABELS)
    with pytest.raises(TypeError, match="Give a few examples"):
        tg.to_python(own(None))
