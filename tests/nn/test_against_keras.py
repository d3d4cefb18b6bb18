"""Given the same arguments and weights, our layers and losses give what Keras's give."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tinygrad_edu as tg
from tinygrad_edu import nn
from tinygrad_edu.nn import activations, initializers

keras = pytest.importorskip("keras")
as_numpy = keras.ops.convert_to_numpy
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

SIGNAL, IMAGE = (3, 11, 2), (3, 7, 8, 2)
LAYERS = [
    *(("Dense", {"units": 4, "activation": name}, (3, 5)) for name in activations.BY_NAME),
    ("Dense", {"units": 4, "use_bias": False}, (3, 5)),
    ("Dense", {"units": 4}, SIGNAL),
    ("Conv1D", {"filters": 3, "kernel_size": 4, "strides": 3, "padding": "same"}, SIGNAL),
    ("Conv1D", {"filters": 3, "kernel_size": 3, "dilation_rate": 2, "use_bias": False}, SIGNAL),
    ("Conv2D", {"filters": 3, "kernel_size": (2, 3), "strides": 2, "padding": "same"}, IMAGE),
    ("Conv2D", {"filters": 3, "kernel_size": 3, "dilation_rate": 2, "padding": "same"}, IMAGE),
    ("MaxPooling1D", {"pool_size": 3, "strides": 2, "padding": "same"}, SIGNAL),
    ("MaxPooling2D", {}, IMAGE),
    ("MaxPooling2D", {"pool_size": (3, 2), "padding": "same"}, IMAGE),
    ("AveragePooling1D", {"pool_size": 3, "strides": 2, "padding": "same"}, SIGNAL),
    ("AveragePooling2D", {"pool_size": 2}, IMAGE),
    ("GlobalAveragePooling1D", {}, SIGNAL),
    ("GlobalAveragePooling2D", {}, IMAGE),
    ("Flatten", {}, IMAGE),
    ("Reshape", {"target_shape": (-1, 4)}, IMAGE),
    ("Activation", {"activation": "tanh"}, SIGNAL),
    ("BatchNormalization", {"momentum": 0.9}, IMAGE),
    ("BatchNormalization", {"trainable": False}, (6, 3)),
]


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize(("name", "options", "shape"), LAYERS)
def test_layer(name, options, shape, training, rng):
    ours, theirs = getattr(nn, name)(**options), getattr(keras.layers, name)(**options)
    x = rng.normal(size=shape).astype("float32")
    ours(x), theirs(x)
    weights = [rng.uniform(0.1, 1, w.shape) for w in theirs.get_weights()]
    ours.set_weights(weights), theirs.set_weights(weights)
    expected = theirs(x, **({"training": training} if name == "BatchNormalization" else {}))
    assert_allclose(ours(x, training=training).numpy(), as_numpy(expected), atol=1e-5)
    for weight, reference in zip(ours.get_weights(), theirs.get_weights(), strict=True):
        assert_allclose(weight, reference, atol=1e-6)
    assert len(ours.parameters()) == len(theirs.trainable_weights)


@pytest.mark.parametrize("axis", [-1, None, (1, 2)])
def test_normalization(axis, rng):
    x = rng.normal(5, 3, (20, 3, 2)).astype("float32")
    ours, theirs = nn.Normalization(axis), keras.layers.Normalization(axis)
    ours.adapt(x), theirs.adapt(x)
    assert_allclose(ours(x).numpy(), as_numpy(theirs(x)), atol=1e-5)
    assert [w.shape for w in ours.get_weights()] == [w.shape for w in theirs.get_weights()]


@pytest.mark.parametrize("name", initializers.BY_NAME)
def test_initializer(name):
    shape = (3, 3, 100, 200)
    ours, theirs = initializers.get(name)(shape), as_numpy(keras.initializers.get(name)(shape))
    # Not the maximum: Keras on PyTorch redraws an outlier only a few times, so some get through.
    assert_allclose(*([w.std(), np.quantile(w, 0.999)] for w in (ours, theirs)), rtol=0.02)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("name", "from_logits"),
    [("MeanSquaredError", None), ("MeanAbsoluteError", None)]
    + [
        (f"{kind}Crossentropy", flag)
        for kind in ("Binary", "Categorical", "SparseCategorical")
        for flag in (True, False)
    ],
)
def test_loss(name, from_logits, weighted, rng):
    labels, scores = rng.integers(3, size=6), rng.normal(size=(6, 3)).astype("float32")
    y = labels if "Sparse" in name else np.eye(3)[labels]
    y_pred = tg.softmax(scores) if from_logits is False else scores
    options = {} if from_logits is None else {"from_logits": from_logits}
    weights = rng.uniform(size=6) if weighted else None
    expected = getattr(keras.losses, name)(**options)(y, y_pred, weights)
    assert_allclose(getattr(nn, name)(**options)(y, y_pred, weights).item(), as_numpy(expected), rtol=1e-5)


@pytest.mark.parametrize(
    "options", [{}, {"class_weight": {0: 3.0, 1: 0.5, 2: 1.0}}, {"sample_weight": np.linspace(0, 2, 40)}]
)
def test_fit_with_rmsprop_follows_keras(options, rng):
    X, y = rng.normal(size=(40, 4)).astype("float32"), rng.integers(3, size=40)
    models = []
    for sequential, layers, penalties, optimizers in [
        (tg.Sequential, nn, nn, nn),
        (keras.Sequential, keras.layers, keras.regularizers, keras.optimizers),
    ]:
        model = sequential(
            [
                layers.Dense(
                    5, "tanh", kernel_regularizer=penalties.L2(0.1), bias_regularizer=penalties.L1(0.01)
                ),
                layers.Dense(3, "softmax"),
            ]
        )
        model.build((None, 4))
        model.compile(optimizers.RMSprop(0.01), "sparse_categorical_crossentropy", metrics=["accuracy"])
        models.append(model)
    start = [rng.normal(size=w.shape) for w in models[0].get_weights()]
    histories = []
    for model in models:
        model.set_weights(start)
        histories.append(
            model.fit(X, y, 10, 5, verbose=0, shuffle=False, validation_data=(X, y), **options).history
        )
    for name, expected in histories[1].items():
        assert_allclose(histories[0][name], expected, rtol=1e-4, err_msg=name)
    for weight, expected in zip(*(model.get_weights() for model in models), strict=True):
        assert_allclose(weight, expected, atol=1e-5)
