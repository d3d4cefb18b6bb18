import gzip

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tests.compat.test_compat import python
from tinygrad_edu.compat import tf
from tinygrad_edu.data import downloads

keras, Dataset = tf.keras, tf.data.Dataset
X = np.arange(20, dtype="float32").reshape(10, 2) / 20


def listed(dataset):
    return np.array(list(dataset.as_numpy_iterator())).tolist()


def test_shuffling_is_anew_each_time_and_only_as_far_as_the_buffer_reaches():
    numbers = Dataset.range(100)
    first, second = listed(mixed := numbers.shuffle(5)), listed(mixed)
    assert first != second and sorted(first) == sorted(second) == list(range(100))
    assert max(value - place for place, value in enumerate(first)) == 4
    for fixed in numbers.shuffle(1000, reshuffle_each_iteration=False), numbers.shuffle(1000).cache():
        assert listed(fixed) == listed(fixed) != sorted(first)
    assert listed(numbers.shuffle(9, seed=1)) == listed(numbers.shuffle(9, seed=1))
    assert listed(numbers.skip(3).take(5).batch(2, drop_remainder=True)) == [[3, 4], [5, 6]]


@pytest.mark.parametrize("jit_compile", [False, True])
@pytest.mark.parametrize("shuffles_batches", [False, True])
def test_fit_runs_the_dataset_again_for_each_epoch(jit_compile, shuffles_batches):
    def dataset():
        rng, pairs = np.random.default_rng(0), Dataset.from_tensor_slices((X, X[:, :1]))
        noisy = pairs.map(lambda x, y: (x + rng.normal(size=2).astype("float32"), y))
        return noisy.batch(4).shuffle(3, seed=0) if shuffles_batches else noisy.shuffle(6, seed=0).batch(4)

    fitted, looped = (keras.Sequential([keras.layers.Dense(1, kernel_initializer="ones")]) for _ in range(2))
    for model in fitted, looped:
        model.compile(keras.optimizers.SGD(0.1), "mse", jit_compile=jit_compile)
    fitted.fit(dataset(), epochs=4, verbose=0)
    for epoch in [dataset()] * 4:
        for batch in sorted(epoch, key=lambda batch: -len(batch[0])):
            looped.train_step(batch)
    assert_allclose(fitted.get_weights()[0], looped.get_weights()[0], rtol=1e-5)


def test_names_of_classes_stay_with_their_rows_when_a_dataset_is_shuffled():
    model = keras.Sequential([keras.layers.Dense(2, "softmax")])
    model.compile(keras.optimizers.Adam(0.3), "sparse_categorical_crossentropy", ["accuracy"])
    dataset = (
        Dataset.from_tensor_slices((X - 0.5, np.where(X[:, 0] > 0.45, "big", "small"))).shuffle(10).batch(5)
    )
    assert model.fit(dataset, epochs=30, verbose=0).history["accuracy"][-10:] == [1] * 10


def test_what_tutorials_print_and_look_up(tmp_path, capsys):
    assert (f"{tf.constant(9.8)}", str(tf.constant(9.8))[:15]) == ("9.8", "tf.Tensor(9.8, ")
    keras.Sequential([keras.layers.Dense(1, name="last")]).summary()
    assert "last (Dense)  ?" in capsys.readouterr().out
    model = made()
    model.optimizer.learning_rate.assign(0.5)
    assert model.optimizer.learning_rate == 0.5
    keep = keras.callbacks.ModelCheckpoint(tmp_path / "{epoch}.ckpt", save_weights_only=True)
    model.fit(X, X[:, 0], epochs=3, callbacks=[keep], verbose=0)
    assert tf.train.latest_checkpoint(tmp_path) == str(tmp_path / "3.ckpt")


def test_stop_gradient_and_one_hot_are_steps_of_a_graph():
    x, frozen = keras.Input((2,)), keras.layers.Dense(2)
    model = keras.Model(x, keras.layers.Dense(1)(tf.stop_gradient(frozen(x)) + tf.one_hot(x[:, 0], 2)))
    model.compile("sgd", "mse")
    before = frozen.get_weights()[0]
    model.fit(X, X[:, 0], verbose=0)
    assert_array_equal(frozen.get_weights()[0], before)


def made(optimizer="adam", units=3):
    model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(units, "tanh"), keras.layers.Dense(1)])
    model.compile(optimizer, "mse")
    return model


@pytest.mark.parametrize("save", ["save", "save_weights"])
def test_load_weights_carries_on_the_training(save, tmp_path):
    model, same, other = made(), made(), made("sgd")
    model.fit(X, X[:, 0], epochs=3, verbose=0)
    getattr(model, save)(tmp_path / "file")
    same.load_weights(tmp_path / "file"), other.load_weights(tmp_path / "file")
    assert_array_equal(other.predict(X), model.predict(X))
    for each in model, same:
        each.fit(X, X[:, 0], shuffle=False, verbose=0)
    assert_array_equal(same.predict(X), model.predict(X))
    assert (same.optimizer.iterations, other.optimizer.iterations) == (4, 0)

    before = (wrong := made(units=4)).predict(X)
    with pytest.raises(ValueError, match=r"holds weights of shapes .*\(2, 3\)"):
        wrong.load_weights(tmp_path / "file")
    assert_array_equal(wrong.predict(X), before)


def test_a_file_opens_without_compat_with_its_metrics_and_initializers(tmp_path):
    model = keras.Sequential(
        [keras.layers.Dense(1, "sigmoid", kernel_initializer=keras.initializers.Constant(2))]
    )
    model.compile(
        loss=keras.losses.binary_crossentropy, metrics=[keras.metrics.AUC(), keras.metrics.Precision(0.9)]
    )
    scores = model.evaluate(X, np.arange(10) % 3 == 0)
    model.save(tmp_path / "model")
    assert tg.load(tmp_path / "model").evaluate(X, np.arange(10) % 3 == 0) == scores
    assert type(tg.load(tmp_path / "model").metrics[next(iter(model.metrics))]).__module__.startswith(
        "tinygrad_edu.training"
    )
    model.save_weights(tmp_path / "weights")
    with pytest.raises(ValueError, match="holds only weights"):
        keras.models.load_model(tmp_path / "weights")


def test_initializers():
    make = keras.initializers
    normal, uniform = make.RandomNormal(3, 2)((10_000,)), make.RandomUniform(-1, 5)(shape=(10_000,))
    assert_allclose([normal.mean(), normal.std(), uniform.min(), uniform.max()], [3, 2, -1, 5], atol=0.05)
    assert_array_equal(make.HeNormal(seed=1)((3, 3)).numpy(), make.he_normal(seed=1)((3, 3)))
    assert_allclose(np.linalg.svd(make.Orthogonal(2)((3, 3)))[1], 2, rtol=1e-6)


def test_tensorflows_functions_take_symbols():
    x = keras.Input((2,))
    joined = tf.concat([tf.linalg.l2_normalize(x, axis=1), tf.cast(x > 0.5, tf.float32)], axis=1)
    expected = np.hstack([X / np.linalg.norm(X, axis=1, keepdims=True), X > 0.5])
    assert_allclose(keras.Model(x, tf.nn.relu(joined)).predict(X), expected, rtol=1e-6)


def test_a_layer_in_two_sequentials_has_an_output_for_both():
    old = made()
    new = keras.Sequential([keras.Input((2,)), old.layers[0]])
    for model in old, new:
        features = keras.Model(model.input, model.layers[0].output)
        assert_array_equal(features.predict(X), new.predict(X))
    assert "tanh" in str(tg.draw(features, X, view="neurons").source)


def test_the_data_sets_come_through_our_loaders(tmp_path, monkeypatch):
    images, labels = np.arange(8, dtype="uint8").reshape(2, 2, 2), np.uint8([3, 4])
    np.savez(tmp_path / "mnist.npz", x_train=images, y_train=labels, x_test=images, y_test=labels)
    for name, array in zip(downloads.IDX_FILES, [images + 1, labels] * 2, strict=True):
        header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
        (tmp_path / name).write_bytes(gzip.compress(header + array.tobytes()))
    monkeypatch.setattr(downloads, "_download", lambda name: tmp_path / name)
    assert_array_equal(keras.datasets.mnist.load_data()[0][0], images)
    assert_array_equal(keras.datasets.fashion_mnist.load_data()[1][0], images + 1)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("import tensorflow_datasets", "tensorflow_datasets is left out"),
        ("from keras.callbacks import TensorBoard", "TensorBoard is left out"),
        ("import tensorflow as tf; tf.saved_model.save", "SavedModel is left out"),
        ("import keras; keras.Sequential().export('folder')", "SavedModel is left out"),
        ("from keras.datasets import imdb", "there are mnist and fashion_mnist"),
    ],
)
def test_what_is_left_out_says_so(line, message):
    assert message in python(f"compat.install()\n{line}").stderr.splitlines()[-1]


def test_a_real_keras_that_is_already_imported_is_left_alone():
    done = python(
        "import sys; sys.modules['keras'] = sys; compat.install(); import keras; print(keras is sys)"
    )
    assert done.stdout == "True\n" and "real Keras is already imported" in done.stderr


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: made().fit(Dataset.from_tensor_slices((X, X[:, 0]))), r"Add .batch\(32\)"),
        (lambda: made().fit(Dataset.from_tensor_slices(X).batch(2), X), "brings its own targets"),
        (lambda: made().fit(Dataset.from_tensor_slices((X, X)).take(0).batch(2)), "is empty"),
        (lambda: Dataset.from_tensor_slices((X, X[:3])), "all need the same number"),
        (lambda: keras.Model(keras.Input((2,)), 2 * keras.Input((2,))), "not among the model's inputs"),
        (
            lambda: made().compile(loss="mse", metrics=[type("Own", (keras.metrics.Recall,), {})()]),
            "your Own",
        ),
        (lambda: made().fit(X, X, steps_per_epoch=2), "fit's argument steps_per_epoch is not part"),
        (lambda: keras.metrics.AUC()([0, 1], [-1.0, 2.0]), r"AUC\(from_logits=True\)"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mistake()


def test_a_model_that_is_a_plain_chain_can_be_cut_and_extended(tmp_path):
    inputs, hidden, head = keras.Input((2,)), keras.layers.Dense(3, "tanh"), keras.layers.Dense(2, "tanh")
    model = keras.Model(inputs, head(hidden(inputs)))
    model.compile("sgd", "mse")
    model.fit(X, X, verbose=0)
    base = model.without_head()
    assert_allclose(base.predict(X), np.tanh(X @ hidden.get_weights()[0] + hidden.get_weights()[1]), 1e-5)
    assert not set(base.weights) & set(model.weights)

    before = model.predict(X)
    model.add(last := keras.layers.Dense(1, use_bias=False, kernel_initializer="ones"))
    assert_allclose(model.predict(X), before.sum(1, keepdims=True), 1e-5)
    model.fit(X, X[:, :1], verbose=0)
    assert model.layers == [hidden, head, last] and np.all(last.get_weights()[0] != 1)
    model.save(tmp_path / "longer.keras")
    assert_array_equal(keras.models.load_model(tmp_path / "longer.keras").predict(X), model.predict(X))

    with pytest.raises(TypeError, match="needs a plain chain"):
        keras.Model(inputs, inputs + head(hidden(inputs))).without_head()


def test_transpose_and_reshape_take_numpys_arguments_too():
    cube = np.arange(24, dtype="float32").reshape(2, 3, 4)
    assert_array_equal(tf.transpose(cube, axes=[1, 0, 2]), cube.swapaxes(0, 1))
    assert_array_equal(tf.reshape(cube, (4, 6), order="F"), cube.reshape(4, 6, order="F"))


def test_top_k_of_labels_agrees_with_scikit_learn():
    theirs = pytest.importorskip("sklearn.metrics").top_k_accuracy_score
    rng = np.random.default_rng(0)
    scores, labels = rng.random((50, 5)), rng.integers(5, size=50)
    ours = keras.metrics.SparseTopKCategoricalAccuracy(k=2)(labels, scores)
    assert float(ours) == pytest.approx(theirs(labels, scores, k=2))


@pytest.mark.parametrize("dtype", ["string", str, object])
def test_an_input_that_is_not_for_numbers_warns_and_holds_floats(dtype):
    with pytest.warns(tg.MistakeWarning, match="is ignored"):
        assert keras.Input((3,), dtype=dtype).dtype == np.float32
