import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tests.compat import course_program
from tests.viz.reading import words
from tinygrad_edu.compat import tf

keras = tf.keras
Dense, Sequential = keras.layers.Dense, keras.Sequential


def python(code):
    return subprocess.run(
        [sys.executable, "-c", f"from tinygrad_edu import compat\n{code}"], capture_output=True, text=True
    )


def test_every_form_of_import():
    done = python("""
compat.install()
compat.install()
import importlib.util, logging
import tensorflow as tf
import tensorflow.keras.layers
import tensorflow.keras.backend as K
from tensorflow import keras
from tensorflow.keras import Sequential, Model, Input
from tensorflow.keras.models import Sequential as Again
from tensorflow.keras.layers import Dense, InputLayer, LeakyReLU
from tensorflow.keras.activations import *
from tensorflow.keras.losses import MeanSquaredError, BinaryCrossentropy
from tensorflow.keras.optimizers import Adam
from tensorflow.keras.regularizers import l2
from tensorflow.keras.callbacks import EarlyStopping
tf.autograph.set_verbosity(0)
tf.get_logger().setLevel(logging.ERROR)
tf.random.set_seed(1234)
K.set_floatx("float64")
print(tf is compat.tf, Sequential is Again, Dense(1)([[1]]).dtype, relu is Dense(1, "relu").activation)
""")
    assert (done.stdout, done.stderr) == ("True True float64 True\n", "")


@pytest.mark.parametrize(
    "line",
    [
        "from tensorflow.keras.layers import GRU",
        "import tensorflow.lite",
        "import tensorflow as tf; tf.strings",
    ],
)
def test_a_missing_name_points_to_the_docs(line):
    assert "docs/tensorflow.md" in python(f"compat.install()\n{line}").stderr.splitlines()[-1]


def test_it_is_too_late_once_the_real_one_is_imported():
    assert (
        "already imported" in python("import sys; sys.modules['tensorflow'] = sys; compat.install()").stderr
    )
    assert python("import sys; print('tensorflow' in sys.modules)").stdout == "False\n"


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_course_program_gives_keras_results():
    for ours, expected in zip(
        course_program.run(keras), course_program.run(pytest.importorskip("keras")), strict=True
    ):
        assert_allclose(ours, expected, atol=2e-5)


def test_a_layer_on_its_own():
    layer = Dense(units=1, activation="linear", input_dim=1)
    assert layer.get_weights() == layer.weights == []
    layer(np.array([[1.0]], np.float32))
    layer.set_weights([np.array([[200]]), np.array([100])])
    result = layer(np.array([[1], [2]]))
    assert result.numpy().tolist() == [[300], [500]]
    assert result.shape.as_list() == [2, 1]
    assert result._node.op is None
    assert np.array(layer.weights[0]) == 200
    assert (result >= 400).numpy().astype(int).tolist() == [[0], [1]]


@pytest.mark.filterwarnings("error")
def test_results_work_in_numpy_and_matplotlib():
    import matplotlib.pyplot as plt

    out = Dense(2, activation="sigmoid")(np.arange(8.0).reshape(4, 2))
    plain = out.numpy()
    for function in (
        np.median,
        np.sort,
        np.round,
        np.argmax,
        np.exp,
        np.array,
        np.unique,
        np.max,
        np.squeeze,
        lambda a: np.c_[a, a],
        lambda a: np.where(a > 0.5, a, 0),
        lambda a: plain.T @ a,
        lambda a: np.hstack([a, a]),
    ):
        assert_allclose(function(out), function(plain), rtol=1e-6)
    assert f"{out[0, 0]:.2f} {float(out[0, 0]):.2f}" == f"{plain[0, 0]:.2f} {plain[0, 0]:.2f}"
    figure, axes = plt.subplots()
    (line,) = axes.plot(out[:, 0], out[:, 1])
    (
        axes.scatter(out[:, 0], out[:, 1], c=out[:, 0]),
        axes.imshow(out),
        axes.hist(out),
        axes.pcolormesh(out),
        axes.plot(out),
    )
    axes.contour(out), axes.bar(range(4), out[:, 0]), axes.fill_between(range(4), out[:, 0])
    figure.canvas.draw()
    assert_array_equal(line.get_xydata(), plain)


def test_activations_keep_the_dtype_of_what_they_are_given():
    assert type(keras.activations.sigmoid(np.float64(0)).numpy()) is np.float64
    assert tf.math.sigmoid(0.0).numpy() == np.float32(0.5)
    assert_allclose(tf.nn.softmax(np.array([1.0, 2, 3, 4])).numpy(), [0.03, 0.09, 0.24, 0.64], atol=0.005)
    assert keras.activations.relu(np.array([-1, 2])).numpy().tolist() == [0, 2]
    assert keras.activations.linear(np.ones(2)).numpy().dtype == np.float64
    assert tf.constant([1, 2]).numpy().dtype == np.int32


def test_what_a_grader_inspects(capsys):
    model = Sequential(
        [
            keras.Input(shape=(400,)),
            Dense(25, activation="relu", kernel_regularizer=keras.regularizers.l2(0.1)),
            Dense(10, activation="linear"),
        ],
        name=None,
    )
    model.compile(
        loss=keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        optimizer=keras.optimizers.Adam(lr=0.01),
    )
    model.fit(np.eye(400)[:10], np.arange(10, dtype=np.uint8).reshape(-1, 1), verbose=0)
    before = model.get_weights()[0]
    model.build(input_shape=(None, 400))
    assert_array_equal(model.get_weights()[0], before)
    assert model.input.shape.as_list() == [None, 400]
    found = [(type(layer), layer.output.shape.as_list(), layer.activation) for layer in model.layers]
    assert found == [
        (Dense, [None, 25], keras.activations.relu),
        (Dense, [None, 10], keras.activations.linear),
    ]
    assert [type(layer.kernel_regularizer) for layer in model.layers] == [keras.regularizers.l2, type(None)]
    assert model.layers[0].kernel_regularizer.l2 == 0.1
    assert type(model.loss) is keras.losses.SparseCategoricalCrossentropy
    assert model.loss.get_config()["from_logits"] is True
    assert (type(model.optimizer), model.optimizer.learning_rate.numpy()) == (keras.optimizers.Adam, 0.01)
    model.predict(np.zeros((1, 400)))
    assert capsys.readouterr().out == ""


def test_a_model_with_no_input_and_no_optimizer_is_drawn_saved_and_pickled(tmp_path):
    model = Sequential([Dense(2, activation="relu", kernel_regularizer="l2"), Dense(1)])
    model.compile(loss="mse")
    X = np.linspace(0, 1, 5).reshape(-1, 1)
    model.fit(X, 2 * X, verbose=0)
    assert type(model.optimizer) is keras.optimizers.RMSprop
    assert (model.input.shape.as_list(), model.layers[0].output.shape.as_list()) == ([None, 1], [None, 2])
    assert "with the penalty's" in words(tg.draw(model, X, 2 * X))
    model.save(tmp_path / "model")
    for twin in tg.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert_array_equal(twin.predict(X), model.predict(X))


def test_a_chain_of_symbols_is_a_model():
    inputs, hidden = keras.Input((2,)), Dense(3, "tanh")
    model, X = keras.Model(inputs, Dense(1)(hidden(inputs))), np.ones((4, 2))
    assert_array_equal(
        keras.Model(inputs=model.input, outputs=model.layers[0].output).predict(X), hidden(X).numpy()
    )
    assert Sequential([keras.layers.InputLayer(input_shape=(2,)), Dense(3)]).count_params() == 9


def test_a_tape():
    w, x, unused = tf.Variable(3.0), tf.constant(2.0), tf.Variable(1.0)
    assert (w * x)._node.op is None
    with tf.GradientTape() as outer:
        with tf.GradientTape() as tape:
            tape.watch(x)
            J = tf.reduce_sum(w**3 * x)
        slope, by_x, nothing = tape.gradient(J, [w, x, unused])
    assert (slope.numpy(), by_x.numpy(), nothing, outer.gradient(slope, w).numpy()) == (54, 27, None, 36)
    w.assign_add(-0.01 * slope)
    assert w.numpy() == pytest.approx(2.46)
    assert w.assign_sub(1).numpy() == pytest.approx(1.46)


def test_a_training_loop_on_a_tape_follows_fit():
    class Line(keras.Model):
        def __init__(self):
            super().__init__()
            self.dense = Dense(1, kernel_initializer="ones")

        def call(self, x):
            return self.dense(x) * tf.constant(2.0)

    X, fitted, taped, optimizer = np.arange(4.0).reshape(-1, 1), Line(), Line(), keras.optimizers.Adam(0.1)
    fitted.compile(keras.optimizers.Adam(0.1), "mse")
    fitted.fit(X, -X, epochs=3, verbose=0)
    for _ in range(3):
        with tf.GradientTape() as tape:
            loss = keras.losses.MeanSquaredError()(-X, taped(X))
        optimizer.apply_gradients(
            zip(tape.gradient(loss, taped.trainable_variables), taped.trainable_variables, strict=True)
        )
    assert_allclose(taped.get_weights()[0], fitted.get_weights()[0], rtol=1e-5)
    assert taped.get_weights()[0] < 0.8


def test_the_summary_names_and_shapes(capsys):
    keras.backend.clear_session()
    model = Sequential([keras.Input((400,)), Dense(25, "relu"), Dense(10)])
    model.summary()
    assert [line.split() for line in capsys.readouterr().out.splitlines()[3:5]] == [
        ["dense", "(Dense)", "(None,", "25)", "10,025"],
        ["dense_1", "(Dense)", "(None,", "10)", "260"],
    ]
    assert ([layer.name for layer in model.layers], model.output_shape) == (["dense", "dense_1"], (None, 10))


def test_what_is_not_covered_is_refused_and_integers_keep_numpy():
    with pytest.raises(TypeError, match="reduction"):
        keras.losses.MeanSquaredError(reduction="sum")
    with pytest.raises(AttributeError, match=r"docs/tensorflow\.md"):
        Sequential().to_json()
    assert tf.argmax(keras.utils.to_categorical([2, 0]), 1)[0].numpy() == 2


def test_a_reduction_takes_a_list_of_axes_and_keepdims_third():
    values = np.arange(24.0).reshape(2, 3, 4)
    for name in "sum", "mean", "max", "min":
        reduce, expected = getattr(tf, f"reduce_{name}"), getattr(values, name)((0, 1), keepdims=True)
        assert reduce(values, axis=[0, 1]).numpy().tolist() == expected.ravel().tolist()
        assert reduce(values, tf.constant([0, 1]), True).numpy().tolist() == expected.tolist()
    x = tf.Variable(values)
    with tf.GradientTape() as tape:
        y = tf.reduce_mean(x, axis=[0, 1])
    assert np.allclose(tape.gradient(y, x), 1 / 6)


@pytest.mark.parametrize("axis", [None, -1])
def test_an_adapted_normalization_remembers_its_input_shape(axis):
    scaler = tf.keras.layers.Normalization(input_shape=[1], axis=axis)
    scaler.adapt(np.array([1.0, 3.0]))
    model = tf.keras.Sequential([scaler, tf.keras.layers.Dense(1)])
    assert (model.input_shape, model.count_params()) == ((None, 1), 5)


def test_an_epsilon_given_third_to_rmsprop_still_works():
    with pytest.warns(tg.MistakeWarning, match="epsilon=0.001"):
        optimizer = tf.keras.optimizers.RMSprop(0.1, 0.9, 1e-3)
    assert (optimizer.epsilon, optimizer.momentum) == (1e-3, 0)
