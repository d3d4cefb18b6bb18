import json
import os
import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tinygrad_edu import nn
from tinygrad_edu.support import model_file

FILES = Path(__file__).parents[1] / "released/29a44c7"
X, y = np.sin(np.arange(12 * 36)).reshape(12, 6, 6, 1), np.arange(12) % 3


def every_layer(optimizer="adam"):
    scaler = nn.Normalization(axis=None)
    scaler.adapt(X)
    twice = nn.Conv1D(2, 3, padding="same", activation="tanh", kernel_initializer="he_normal")
    model = tg.Sequential(
        [
            scaler,
            nn.Conv2D(2, 2, padding=((1, 0), 1), use_bias=False),
            nn.BatchNormalization(0.5),
            nn.Activation("leaky_relu"),
            nn.MaxPooling2D(2, 1),
            nn.AveragePooling2D(),
            nn.Reshape((-1, 2)),
            twice,
            twice,
            nn.MaxPooling1D(),
            nn.AveragePooling1D(padding="same"),
            nn.Flatten(),
            nn.Dropout(0.1),
            tg.Sequential([nn.Dense(4, "relu", name="fröhlich")], trainable=True),
            nn.Dense(3, "softmax", kernel_regularizer=nn.L2(0.02), bias_regularizer=nn.L1(0.01)),
        ]
    )
    model.compile(optimizer, "sparse_categorical_crossentropy", ["accuracy"])
    model.fit(X, y, epochs=2, verbose=0)
    model.layers[-2].trainable = False
    return model


@pytest.fixture
def path(tmp_path):
    every_layer().save(tmp_path / "model.safetensors")
    return tmp_path / "model.safetensors"


@pytest.mark.parametrize("optimizer", [nn.Adam(0.01, 0.8), nn.SGD(0.1, 0.9), nn.RMSprop()], ids=repr)
def test_a_loaded_model_trains_on_as_if_never_saved(optimizer, tmp_path):
    model = every_layer(optimizer)
    model.optimizer.learning_rate = 0.003
    model.save(tmp_path / "new folder" / "m")
    loaded = tg.load(str(tmp_path / "new folder" / "m"))
    assert loaded.evaluate(X, y) == model.evaluate(X, y)
    assert_array_equal(loaded._input_summary().inputs.counts, model._input_summary().inputs.counts)
    for thawed in (False, True):
        for each in (model, loaded):
            tg.set_seed(1)
            each.fit(X, y, verbose=0)
            each.trainable = True
        for weight, expected in zip(loaded.get_weights(), model.get_weights(), strict=True):
            assert_array_equal(weight, expected, f"{thawed=}")


def test_a_version_1_file_still_opens():
    model, expected = (
        tg.load(FILES / "network-v1.safetensors"),
        json.loads((FILES / "network-v1.json").read_text()),
    )
    assert_allclose(model.predict(X), expected["predictions"], atol=1e-6)
    assert_allclose(model.evaluate(X, y), expected["evaluation"], atol=1e-6)
    assert {state.steps for state in model.optimizer.states().values()} == {2}
    assert model.layers[7] is model.layers[8]
    assert not model.layers[-2].trainable


def test_version_1_stored_every_kind_of_accuracy_as_one():
    description, arrays, _ = model_file.read(FILES / "network-v1.safetensors")
    description["compiled"][2] = {"dict": [["binary_accuracy", "accuracy"]]}
    model = tg.training.migration.restore_version_1(description, arrays, {})
    assert model.evaluate(X, y)[1] == np.mean((model.predict(X) > 0.5) == np.eye(3)[y])


def swish(x):
    return x * tg.sigmoid(x)


class Gate(nn.Layer):
    def build(self, input_shape):
        self.inner = nn.Dense(input_shape[-1], swish)
        self.offset = tg.Tensor(np.ones((3, input_shape[-1])).T, requires_grad=True)

    def call(self, x):
        return self.inner(x) + self.offset.mean(1)


class Mine(tg.Model):
    def __init__(self, half, options=None):
        self.half = 2 * half
        self.parts = {"gate": Gate(), "a": nn.Dense(self.half, "tanh"), "b": nn.Dense(self.half)}

    def call(self, x):
        return self.parts["b"](self.parts["a"](self.parts["gate"](x)))


def test_your_own_classes_are_passed_to_load(tmp_path):
    model, data = Mine(2, options={"size": (1, np.float32(2))}), X.reshape(-1, 4)
    model(data)
    model.parts["b"].kernel = model.parts["a"].kernel
    model.compile(loss="mse")
    model.fit(data, data, verbose=0)
    model.save(tmp_path / "m")
    with pytest.raises(ValueError, match=r"custom_objects=\[Mine\]"):
        tg.load(tmp_path / "m")
    loaded = tg.load(tmp_path / "m", custom_objects=[Mine])
    assert_array_equal(loaded.predict(data), model.predict(data))
    assert loaded.parts["b"].kernel is loaded.parts["a"].kernel


def test_a_failed_save_leaves_the_old_file_whole(path, monkeypatch):
    before, patched = path.read_bytes(), Mine(2)
    patched.parts["b"] = nn.Dense(9)
    patched(np.ones((1, 4)))
    with pytest.raises(ValueError, match="would not make it again"):
        patched.save(path)
    with pytest.raises(ValueError, match="<lambda>"):
        tg.Sequential([nn.Input(1), nn.Activation(lambda x: x)]).save(path)

    def full_disk(descriptor):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        every_layer().save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content[:-10], "truncated"),
        (lambda content: b"", "truncated"),
        (lambda content: content[:-1] + bytes([content[-1] ^ 1]), "checksum"),
        (lambda content: content.replace(b"tanh", b"relu"), "checksum"),
        (lambda content: content.replace(b'"version":"2"', b'"version":"3"'), "version 3, newer"),
        (lambda content: pickle.dumps(print), "not a file made by"),
        (lambda content: safetensors.numpy.save({"w": np.ones(2)}), "not made by"),
    ],
)
def test_a_damaged_or_foreign_file_is_named_with_the_cause(path, damage, cause):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ValueError, match=f"model.safetensors.*{cause}"):
        tg.load(path)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"units": 3', '"units": 300000000', "architecture needs"),
        ('"built_in": "Flatten"', '"built_in": "eval"', "lacks 'eval'"),
        ('"built_in": "Flatten"', '"built_in": "zeros"', "whole model"),
        ('"rate": 0.1', '"rate": ' + "[" * 100 + "]" * 100, "nested"),
    ],
)
def test_a_description_that_lies_is_refused_without_taking_memory(path, old, new, cause):
    description, arrays, _ = model_file.read(path)
    model_file.write(path, json.loads(json.dumps(description).replace(old, new)), arrays)
    tracemalloc.start()
    with pytest.raises(ValueError, match=cause):
        tg.load(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10_000_000
