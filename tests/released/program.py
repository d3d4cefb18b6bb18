"""A user's program, written from the manual. Parts may be added, but none may ever be changed."""

import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import evaluation, nn, trees
from tinygrad_edu.compat import tf

PARTS = {}


def part(function):
    PARTS[function.__name__] = function
    return function


def run(name):
    """All the numbers that a part yields, in a row."""
    tg.set_seed(0)
    return np.concatenate([np.ravel(each) for each in PARTS[name]()]).astype(float).tolist()


def digits(rows=96):
    X, y = tg.data.load_digits()
    return X[:rows] / 16, y[:rows]


class SlowAdam(nn.Adam):
    def __init__(self, memory):
        super().__init__(0.005, beta_1=memory)


@part
def engine():
    @tg.Op.define("x ** 3")
    def cube(x):
        return x**3

    @cube.rule("x", "g * 3 * x ** 2")
    def cube_grad(g, y, x):
        return g * 3 * x**2

    w = tg.Tensor([1.0, -2.0], requires_grad=True, name="w")
    for _ in range(3):
        J = np.sum(np.tanh(cube(w)) ** 2 + np.where(w > 0, w, w[::-1] / 2))
        J.backward()
        yield from (J.item(), w.grad)
        with tg.no_grad():
            w -= 0.1 * w.grad
        w.grad = None
    yield tg.hessian(lambda x: tg.logsumexp(cube(x)))([0.5, 0.3])
    yield tg.jvp(lambda a: tg.softmax(a), ([1.0, 2.0],), ([1.0, 0.0],))[1]
    explanation = tg.explain((w * w).sum(), w)
    yield from (explanation.gradient, explanation.measured)


@part
def fitting():
    X, y = digits()
    for optimizer in nn.SGD(0.05, 0.9, True), nn.RMSprop(0.01), nn.Adam(0.01):
        hidden = nn.Dense(8, "tanh", kernel_regularizer=nn.L2(0.01), bias_regularizer=nn.L1(0.01))
        layers = [hidden, nn.BatchNormalization(), nn.Dropout(0.2), nn.Dense(10, "softmax")]
        model = tg.Sequential(layers).astype("float64")
        model.compile(optimizer, "sparse_categorical_crossentropy", ["accuracy", "recall"])
        halve = tg.training.LearningRateScheduler(lambda epoch, rate: rate / 2)
        options = {"validation_split": 0.25, "class_weight": {0: 2}, "sample_weight": 1 + y % 2}
        history = model.fit(X, y, 20, 3, 0, [halve], **options).history
        yield from (history[name] for name in sorted(history))
        yield from (model.evaluate(X, y), model.predict(X[:1]))


@part
def images():
    X, y = digits(40)
    layers = [nn.RandomRotation(0.05), nn.RandomFlip("horizontal"), nn.RandomWarp(), nn.GaussianNoise(0.1)]
    layers += [nn.Conv2D(3, 3, padding="same", activation="relu"), nn.MaxPooling2D()]
    layers += [nn.Conv2D(4, 2, activation="tanh"), nn.AveragePooling2D(2, 1), nn.Flatten(), nn.Dense(10)]
    model = tg.Sequential(layers)
    model.compile(nn.SGD(0.1), nn.SparseCategoricalCrossentropy(from_logits=True))
    yield model.fit(X.reshape(-1, 8, 8, 1), y, 16, 2, verbose=0).history["loss"]


@part
def code_of_your_own():
    class Centre(nn.Layer):
        """It updates its statistics after using them, which changes no gradient."""

        def build(self, input_shape):
            self.mean = self.add_weight(input_shape[-1:], "zeros", trainable=False)
            self.scale = self.add_weight(input_shape[-1:], "ones", trainable=False)

        def call(self, x, training=False):
            y = (x - self.mean) / self.scale
            if training:
                self.mean.data += 0.1 * (x.data.mean(0) - self.mean.data)
                self.scale.data = 0.9 * self.scale.data + 0.1 * x.data.std(0)
            return y

    class Residual(tg.Model):
        def __init__(self):
            self.hidden, self.centre, self.back = nn.Dense(4, "tanh"), Centre(), nn.Dense(64)

        def call(self, x):
            return x + self.back(self.centre(self.hidden(x)))

    def rows_scored(y, outputs):
        return len(y)

    class Watch(tg.training.Callback):
        def on_train_batch_end(self, batch, logs):
            w = self.model.hidden.bias
            (3 * w).sum().backward()
            seen.append([batch, logs["loss"], logs["data_loss"], *w.grad])
            w.grad = None

    (X, _), model, seen = digits(), Residual(), []
    model.compile(SlowAdam(0.5), lambda y, outputs: abs(outputs - y / 2) ** 3, ["mae", rows_scored])
    yield from model.fit(X, X, 40, 2, verbose=0, callbacks=[Watch()]).history.values()
    yield seen
    yield [weight.grad is None for weight in model.weights]


@part
def a_hand_written_loop():
    (X, y), optimizer = digits(), nn.Adam(0.01)
    model = tg.Sequential([nn.Dense(5, "tanh", kernel_regularizer="l2"), nn.Dense(10)])
    for _ in range(4):
        loss = tg.softmax_cross_entropy(model(X, training=True), y) + model.penalty()
        loss.backward()
        array = model.weights[-1].data
        optimizer.step(model.parameters())
        yield from (loss.item(), array, model.weights[0].grad is None)


@part
def a_notebook():
    (X, y), keras = digits(), tf.keras
    model = keras.Sequential([keras.Input((64,)), keras.layers.Dense(4, "tanh"), keras.layers.Dense(10)])
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(lr=0.01), loss)
    yield model.fit(X, y, epochs=2, verbose=0).history["loss"]
    with tf.GradientTape() as tape:
        J = loss(y, model(X))
    weights = model.trainable_variables
    model.optimizer.apply_gradients(zip(tape.gradient(J, weights), weights, strict=True))
    yield (2 * model(X[:1]) + weights[-1]).numpy()


@part
def choosing_a_tree():
    data = evaluation.split(*tg.data.load_penguins())
    chosen = evaluation.select_model(
        lambda depth: trees.DecisionTreeClassifier(max_depth=depth), [1, 3], data
    )
    yield from (chosen.train_errors, chosen.cv_errors)
    yield trees.RandomForestClassifier(n_estimators=5).fit(*data[0]).feature_importances_
