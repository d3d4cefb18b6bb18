"""Programs in the style of well-known beginners' tutorials. They know nothing of this library.

Each gives a dict of numbers. To record what the real TensorFlow gives, run this file where that is installed:

    python tests/compat/tutorials/programs.py tests/compat/tutorials/tensorflow.json

`test_tutorial_programs.py` runs it on compat, and compares. Weights are set from NumPy's random numbers, and
nothing is shuffled where the order matters, as the two libraries draw different ones.
"""

import json
import math
import sys
import tempfile
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops, regularizers
from tensorflow.keras.layers import Conv2D, Dense, Flatten

PROGRAMS = []
QUIET = {"verbose": 0, "shuffle": False}


def program(function):
    PROGRAMS.append(function)
    return function


def pictures(m, seed=0):
    """Bytes, with a bright row that gives the class away."""
    rng = np.random.default_rng(seed)
    images, labels = (
        rng.integers(100, size=(m, 8, 8), dtype=np.uint8),
        rng.integers(5, size=m, dtype=np.uint8),
    )
    images[np.arange(m), labels] += 120
    return images, labels


def seeded(model):
    rng = np.random.default_rng(1)
    for weight in model.trainable_weights:
        weight.assign(rng.normal(0, 0.2, tuple(weight.shape)).astype("float32"))
    return model


@program
def quickstart_for_beginners():
    (x_train, y_train), (x_test, y_test) = pictures(96), pictures(40, 1)
    x_train, x_test = x_train / 255.0, x_test / 255.0
    model = tf.keras.models.Sequential(
        [Flatten(input_shape=(8, 8)), Dense(16, activation="relu"), layers.Dropout(0.0), Dense(5)]
    )
    scores = seeded(model)(x_train[:1]).numpy()
    loss_fn = tf.keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    found = {"chances": tf.nn.softmax(scores).numpy(), "first loss": loss_fn(y_train[:1], scores).numpy()}
    model.compile(optimizer="adam", loss=loss_fn, metrics=["accuracy"])
    model.fit(x_train, y_train, epochs=5, **QUIET)
    with_softmax = tf.keras.Sequential([model, tf.keras.layers.Softmax()])
    return found | {"test": model.evaluate(x_test, y_test, verbose=0), "after": with_softmax(x_test[:2])}


@program
def quickstart_for_experts():
    images, labels = pictures(100)
    images = (images / 255.0)[..., tf.newaxis].astype("float32")
    train_ds = tf.data.Dataset.from_tensor_slices((images[:70], labels[:70])).batch(32)
    test_ds = tf.data.Dataset.from_tensor_slices((images[70:], labels[70:])).shuffle(1000).batch(10)

    class Classifier(keras.Model):
        def __init__(self):
            super().__init__()
            self.conv, self.flatten, self.last = Conv2D(4, 3, activation="relu"), Flatten(), Dense(5)

        def call(self, x):
            return self.last(self.flatten(self.conv(x)))

    model, optimizer = Classifier(), tf.keras.optimizers.Adam(0.01)
    model(images[:1]), seeded(model)
    loss_object = tf.keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    train_loss, test_loss = tf.keras.metrics.Mean(name="train_loss"), tf.keras.metrics.Mean(name="test_loss")
    accuracy = tf.keras.metrics.SparseCategoricalAccuracy(name="test_accuracy")

    @tf.function
    def train_step(x, y):
        with tf.GradientTape() as tape:
            loss = loss_object(y, model(x, training=True))
        gradients = tape.gradient(loss, model.trainable_variables)
        optimizer.apply_gradients(zip(gradients, model.trainable_variables, strict=True))
        train_loss(loss)

    epochs = []
    for _ in range(3):
        for metric in train_loss, test_loss, accuracy:
            metric.reset_state()
        for x, y in train_ds:
            train_step(x, y)
        for x, y in test_ds:
            test_loss(loss_object(y, scores := model(x, training=False)))
            accuracy(y, scores)
        epochs.append([float(f"{train_loss.result():0.6f}"), test_loss.result(), accuracy.result() * 100])
    return {"epochs": epochs, "steps": optimizer.iterations.numpy()}


@program
def regression():
    rng = np.random.default_rng(0)
    power = rng.uniform(50, 230, 60)
    economy = 40 - power / 8 + rng.normal(size=60)
    scaler = layers.Normalization(input_shape=[1], axis=None)
    scaler.adapt(power)
    model = seeded(tf.keras.Sequential([scaler, Dense(8, activation="relu"), Dense(units=1)]))
    model.compile(optimizer=tf.keras.optimizers.Adam(learning_rate=0.1), loss="mean_absolute_error")
    history = model.fit(power, economy, epochs=10, validation_split=0.2, **QUIET)
    line = model.predict(tf.linspace(0.0, 250, 6), verbose=0)
    return history.history | {"line": line, "epochs": history.epoch, "kernel": model.layers[2].kernel.numpy()}


@program
def saving_and_loading():
    images, labels = pictures(64)
    images = images.reshape(-1, 64) / 255.0

    def create_model():
        model = keras.Sequential([Dense(8, activation="relu", input_shape=(64,)), Dense(5)])
        loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
        model.compile(optimizer="adam", loss=loss, metrics=[keras.metrics.SparseCategoricalAccuracy()])
        return model

    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/training/cp-{{epoch:04d}}.weights.h5"
        keep = keras.callbacks.ModelCheckpoint(filepath=path, save_weights_only=True, verbose=1, save_freq=4)
        model, second, third = seeded(create_model()), create_model(), create_model()
        model.fit(images, labels, epochs=5, callbacks=[keep], **QUIET)
        second.load_weights(path.format(epoch=2))
        model.save_weights(f"{folder}/last.weights.h5")
        third.load_weights(f"{folder}/last.weights.h5")
        model.save(f"{folder}/whole.keras")
        loaded = tf.keras.models.load_model(f"{folder}/whole.keras")
        saved = sorted(int(file.name[3:7]) for file in Path(folder, "training").iterdir())
    found = {"files": saved, "called": loaded(images[:2]).numpy()}
    found["scores"] = [each.evaluate(images, labels, verbose=0) for each in (model, second, third, loaded)]
    return found | loaded.fit(images, labels, epochs=3, **QUIET).history


@program
def a_basic_training_loop():
    x = tf.cast(tf.linspace(-2, 2, 41), tf.float32)
    y = x * 3.0 + 2.0 + tf.sin(7 * x)

    class Line(tf.Module):
        def __init__(self, **options):
            super().__init__(**options)
            self.w, self.b = tf.Variable(5.0), tf.Variable(0.0)

        def __call__(self, x):
            return self.w * x + self.b

    class KerasLine(tf.keras.Model):
        def __init__(self, **options):
            super().__init__(**options)
            self.w = self.add_weight(shape=(), initializer=keras.initializers.Constant(5.0))
            self.b = self.add_weight(shape=(), initializer="zeros")

        def call(self, x):
            return self.w * x + self.b

    model, fitted = Line(name="line"), KerasLine()
    first = model(3.0).numpy()
    for _ in range(10):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(y - model(x)))
        slopes = tape.gradient(loss, {"w": model.w, "b": model.b})
        model.w.assign_sub(0.1 * slopes["w"])
        model.b.assign_sub(0.1 * slopes["b"])
    fitted.compile(
        run_eagerly=False, optimizer=keras.optimizers.SGD(0.1), loss=keras.losses.mean_squared_error
    )
    fitted.fit(x, y, epochs=10, batch_size=1000, verbose=0)
    return {"first": first, "by hand": [v.numpy() for v in model.variables], "by fit": fitted.get_weights()}


@program
def a_training_loop_with_added_losses():
    class Calm(keras.Layer):
        def call(self, inputs):
            self.add_loss(0.01 * ops.sum(inputs))
            return inputs

    images, labels = pictures(50)
    dataset = tf.data.Dataset.from_tensor_slices((images, labels))
    dataset = dataset.map(lambda x, y: (tf.reshape(tf.cast(x, tf.float32) / 255, [-1]), tf.one_hot(y, 5)))
    dataset = dataset.cache().batch(16).prefetch(tf.data.AUTOTUNE)
    inputs = keras.Input(shape=(64,), name="digits")
    hidden = Calm()(
        Dense(8, activation="relu", kernel_regularizer=regularizers.l1_l2(l1=1e-3, l2=1e-2))(inputs)
    )
    model = seeded(keras.Model(inputs=inputs, outputs=Dense(5, activation="softmax")(hidden)))
    optimizer, losses = keras.optimizers.SGD(learning_rate=0.1, clipnorm=0.5), []
    metrics = [keras.metrics.CategoricalAccuracy(), keras.metrics.TopKCategoricalAccuracy(k=2)]
    for x, y in dataset.take(3):
        with tf.GradientTape() as tape:
            chances = model(x, training=True)
            loss = tf.reduce_mean(keras.losses.categorical_crossentropy(y, chances)) + tf.add_n(model.losses)
        optimizer.apply(tape.gradient(loss, model.trainable_weights), model.trainable_weights)
        for metric in metrics:
            metric.update_state(y, chances)
        losses.append(float(loss))
    found = {"losses": losses, "by hand": [metric.result() for metric in metrics], "batches": len(dataset)}
    for metric in metrics:
        metric.reset_state()
    model.compile("rmsprop", "categorical_crossentropy", metrics=metrics)
    history = model.fit(dataset, epochs=3, validation_data=dataset.skip(3), class_weight={0: 2.0}, verbose=0)
    return found | history.history | {"last": model.predict(dataset, verbose=0)[-1]}


@program
def textbook_network_from_scratch():
    class Naive:
        def __init__(self, inputs, outputs, activation):
            start = np.random.default_rng(inputs).uniform(0, 0.1, (inputs, outputs))
            self.W = keras.Variable(shape=(inputs, outputs), initializer="uniform")
            self.W.assign(start.astype("float32"))
            self.b, self.activation = tf.Variable(tf.zeros(shape=(outputs,))), activation

        def __call__(self, x):
            return self.activation(ops.matmul(x, self.W) + self.b)

    images, labels = pictures(70)
    images, stack = (
        images.reshape(70, 64).astype("float32") / 255,
        [Naive(64, 8, ops.relu), Naive(8, 5, tf.nn.softmax)],
    )
    weights, losses = [w for layer in stack for w in (layer.W, layer.b)], []
    for i in range(math.ceil(len(images) / 32)):
        x, y = images[32 * i : 32 * i + 32], labels[32 * i : 32 * i + 32]
        with tf.GradientTape() as tape:
            loss = ops.mean(ops.sparse_categorical_crossentropy(y, stack[1](stack[0](x))))
        for g, w in zip(tape.gradient(loss, weights), weights, strict=True):
            w.assign(w - g * 0.5)
        losses.append(loss)
    guesses = ops.argmax(stack[1](stack[0](images)), axis=1)
    return {"losses": losses, "right": ops.mean(guesses == labels)}


@program
def textbook_tensors():
    v, time = tf.Variable(initial_value=tf.ones(shape=(3, 1))), tf.Variable(2.0)
    v[0, 0].assign(3.0)
    v.assign_add(tf.ones((3, 1)))
    with tf.GradientTape() as outer:
        with tf.GradientTape() as inner:
            position = 4.9 * time**2
        speed = inner.gradient(position, time)
    a = tf.reshape(tf.range(6.0), (2, 3))
    normal, uniform = (
        tf.random.normal((40_000,), 1.0, 0.1),
        tf.random.uniform(shape=(40_000,), minval=2, maxval=3),
    )
    return {
        "v": v.numpy(),
        "acceleration": outer.gradient(speed, time),
        "product": tf.matmul(a, tf.sqrt(a), transpose_b=True),
        "turned": tf.transpose(tf.stack([a, -a], axis=1), perm=[2, 0, 1]),
        "joined": tf.squeeze(tf.expand_dims(tf.concat((a, a * 2), axis=-1), 0), axis=[0]),
        "order": tf.argsort([2.0, 5.0, 2.0, 1.0], direction="DESCENDING"),
        "places": tf.where(a > 2),
        "sizes": tf.shape(a).numpy(),
        "rounded": tf.round(a / 2),
        "gelu": ops.gelu(a - 3),
        "surprises": ops.binary_crossentropy(ops.array([[1.0, 0]]), ops.array([[0.7, 0.2]])),
        "mean": keras.metrics.Mean()([1.0, 2.0], sample_weight=[[1.0], [3.0]]),
        "counted": tf.range(1, 10, 3),
        "random": np.round([np.mean(normal), 10 * np.std(normal), np.min(uniform), np.max(uniform)], 1),
        "version": tf.version.VERSION[0] == "2",
    }


@program
def textbook_reviews_with_a_layer_of_ones_own():
    class Simple(keras.layers.Layer):
        def __init__(self, units):
            super().__init__()
            self.units = units

        def build(self, input_shape):
            self.W = self.add_weight(shape=(input_shape[-1], self.units), initializer="random_normal")

        def call(self, inputs):
            return tf.nn.relu(tf.matmul(inputs, self.W))

    words = np.random.default_rng(0).integers(2, size=(120, 20)).astype("float32")
    likes = (words[:, :5].sum(1) > 2).astype("float32")
    start = keras.initializers.RandomNormal(stddev=0.01)
    model = keras.Sequential([Simple(6), Dense(1, activation="sigmoid", kernel_initializer=start)])
    model.build((None, 20))
    metrics = keras.metrics
    chosen = [
        metrics.BinaryAccuracy(),
        metrics.Precision(0.45, name="p"),
        metrics.Recall(name="r"),
        metrics.AUC(name="auc"),
    ]
    seeded(model).compile(keras.optimizers.RMSprop(1e-2), keras.losses.binary_crossentropy, metrics=chosen)
    history = model.fit(words[30:], likes[30:], 16, 4, validation_data=(words[:30], likes[:30]), **QUIET)
    chances, weights = model.predict(words, batch_size=128, verbose=0), words[:, 0] + 0.5
    by_hand = [type(each)()(likes[:, None], chances, sample_weight=weights[:, None]) for each in chosen]
    return history.history | {"by hand": by_hand, "equal": metrics.Accuracy()([1, 2, 3], [1, 0, 3])}


@program
def collaborative_filtering():
    rng = np.random.default_rng(0)
    Y, R = rng.normal(size=(12, 7)), rng.integers(2, size=(12, 7))
    W = tf.Variable(tf.random.normal((7, 3), dtype=tf.float64), name="W")
    X = tf.Variable(tf.random.normal((12, 3), dtype=tf.float64), name="X")
    b = tf.Variable(tf.random.normal((1, 7), dtype=tf.float64), name="b")
    for variable in W, X, b:
        variable.assign(rng.normal(size=variable.shape))
    optimizer, costs = keras.optimizers.Adam(learning_rate=1e-1), []
    for _ in range(20):
        with tf.GradientTape() as tape:
            errors = (tf.linalg.matmul(X, tf.transpose(W)) + b - Y) * R
            cost = 0.5 * tf.reduce_sum(errors**2) + (1 / 2) * (tf.reduce_sum(X**2) + tf.reduce_sum(W**2))
        optimizer.apply_gradients(zip(tape.gradient(cost, [X, W, b]), [X, W, b], strict=True))
        costs.append(cost)
    return {
        "costs": costs,
        "best": tf.argsort((X.numpy() @ W.numpy().T + b.numpy())[:, 0], direction="DESCENDING"),
    }


@program
def two_towers():
    rng = np.random.default_rng(0)
    users, films, ratings = rng.normal(size=(80, 7)), rng.normal(size=(80, 6)), rng.uniform(-1, 1, (80, 1))
    towers = [tf.keras.models.Sequential([Dense(8, activation="relu"), Dense(4)]) for _ in range(2)]
    user, film = tf.keras.layers.Input(shape=(4,)), tf.keras.layers.Input(shape=(5,))
    # Keras 3 takes tf's functions only inside a layer. test_compat.py gives them the symbols, as Keras 2 did.
    unit = layers.Lambda(lambda v: tf.linalg.l2_normalize(v, axis=1))
    vu, vm = unit(towers[0](user)), unit(towers[1](film))
    model = seeded(tf.keras.Model([user, film], tf.keras.layers.Dot(axes=1)([vu, vm])))
    model.compile(
        optimizer=keras.optimizers.Adam(learning_rate=0.01), loss=tf.keras.losses.MeanSquaredError()
    )
    history = model.fit([users[:, 3:], films[:, 1:]], ratings, epochs=4, **QUIET)
    found = {"test": model.evaluate([users[:9, 3:], films[:9, 1:]], ratings[:9], verbose=0)}
    return found | history.history | {"films": tf.keras.Model(film, vm).predict(films[:3, 1:], verbose=0)}


@program
def several_outputs():
    rng = np.random.default_rng(0)
    x = {"title": rng.integers(20, size=(48, 4)), "tags": rng.normal(size=(48, 3)).astype("float32")}
    y = {"priority": rng.random((48, 1)).astype("float32"), "team": rng.integers(3, size=48)}
    title, tags = keras.Input((None,), dtype="int32", name="title"), keras.Input((3,), name="tags")
    both = layers.concatenate([layers.LSTM(4)(layers.Embedding(input_dim=20, output_dim=3)(title)), tags])
    outputs = [Dense(1, "sigmoid", name="priority")(both), Dense(3, "softmax", name="team")(both)]
    model = seeded(keras.Model([title, tags], outputs))
    model.compile(
        "adam",
        loss={"priority": "mse", "team": "sparse_categorical_crossentropy"},
        loss_weights={"priority": 1.0, "team": 0.2},
        metrics={"priority": ["mae"], "team": ["accuracy"]},
    )
    dataset = tf.data.Dataset.from_tensor_slices((x, y)).batch(16)
    history = model.fit(dataset, epochs=2, validation_data=dataset, verbose=0)
    return history.history | {"scores": model.evaluate(list(x.values()), list(y.values()), 16, verbose=0)}


def numbers(value):
    return (
        [numbers(each) for each in value]
        if isinstance(value, list)
        else np.asarray(value, float).round(7).tolist()
    )


if __name__ == "__main__":
    results = {"version": tf.__version__}
    for each in PROGRAMS:
        results[each.__name__] = {name: numbers(value) for name, value in each().items()}
    Path(sys.argv[1]).write_text(
        "{\n" + ",\n".join(json.dumps({k: v})[1:-1] for k, v in results.items()) + "\n}\n"
    )
