"""The same lines, given to compat and to Keras itself."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tinygrad_edu as tg
from tinygrad_edu.compat import tf

keras = pytest.importorskip("keras")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
IMAGES = np.random.default_rng(0).random((16, 4, 5, 3), np.float32)


def on_both(program):
    return [program(library) for library in (tf.keras, keras)]


def numbers(tensor):
    return np.array(tensor.detach().numpy())


@pytest.mark.parametrize(
    "make",
    [
        lambda k: k.layers.RandomFlip(),
        lambda k: k.layers.RandomRotation(0.2),
        lambda k: k.layers.RandomZoom(0.5),
        lambda k: k.layers.RandomTranslation(0.5, 0.5),
        lambda k: k.layers.GaussianNoise(0.5),
        lambda k: k.layers.Dropout(0.5),
        lambda k: k.Sequential([k.layers.RandomFlip()]),
        lambda k: k.Sequential([k.Sequential([k.layers.RandomFlip()])]),
        lambda k: k.Sequential([k.layers.Dropout(0.5)]),
    ],
)
def test_when_a_random_layer_distorts(make):
    def program(k):
        layer = make(k)
        outputs = [numbers(layer(IMAGES, **how)) for how in ({}, {"training": False}, {"training": True})]
        outputs.append(k.Sequential([layer]).predict(IMAGES, verbose=0))
        return [not np.allclose(each, IMAGES) for each in outputs]

    ours, theirs = on_both(program)
    assert ours == theirs


def test_rmsprop_takes_momentum_third(tmp_path):
    def program(k):
        model = k.Sequential([k.Input((3,)), k.layers.Dense(1, kernel_initializer="ones")])
        model.compile(k.optimizers.RMSprop(0.01, 0.8, 0.9, 1e-3), "mse")
        model.fit(IMAGES[:, 0, 0], IMAGES[:, 1, 1, :1], batch_size=16, epochs=5, verbose=0)
        if k is not keras:
            model.save(tmp_path / "model")
            model = tg.load(tmp_path / "model")
        model.fit(IMAGES[:, 0, 0], IMAGES[:, 1, 1, :1], batch_size=16, epochs=45, verbose=0)
        return model.get_weights()[0]

    assert_allclose(*on_both(program), atol=1e-4)


@pytest.mark.parametrize("axis", [-1, 1, 2, 3, -3])
def test_batch_normalization_takes_the_axis_first(axis):
    def program(k):
        layer = k.layers.BatchNormalization(axis, 0.5, 0.01)
        return [numbers(layer(IMAGES, training=True)), numbers(layer(IMAGES)), *layer.get_weights()]

    for ours, theirs in zip(*on_both(program), strict=True):
        assert_allclose(ours, theirs, atol=1e-5)


def test_a_momentum_given_first_still_works():
    with pytest.warns(tg.MistakeWarning, match="momentum=0.9"):
        layer = tf.keras.layers.BatchNormalization(0.9, 0.1)
    assert (layer.momentum, layer.epsilon, layer.axis) == (0.9, 0.1, -1)


def test_batch_logs_and_the_kinds_of_accuracy():
    def program(k):
        class Listener(k.callbacks.Callback):
            def on_train_batch_end(self, batch, logs):
                heard.append([logs[name] for name in names])

        heard, names = [], ["accuracy", "binary_accuracy", "categorical_accuracy", "mae"]
        model = k.Sequential([k.Input((3,)), k.layers.Dense(3, "softmax")])
        model.set_weights([3 * np.eye(3), np.zeros(3)])
        model.compile(k.optimizers.SGD(0.1), "binary_crossentropy", metrics=names)
        y = np.eye(3)[IMAGES[:, 1, 1].argmax(1)]
        model.fit(IMAGES[:, 0, 0], y, batch_size=4, shuffle=False, verbose=0, callbacks=[Listener()])
        return heard

    assert_allclose(*on_both(program), atol=1e-6)
