"""Broken and sound trainings, with which the check-up's rules were worked out."""

import numpy as np

import tinygrad_edu as tg
from tests.checkups.recipes import Data, Recipe, shared_out
from tinygrad_edu import nn

CLASSES, YES_OR_NO = (
    nn.SparseCategoricalCrossentropy(from_logits=True),
    nn.BinaryCrossentropy(from_logits=True),
)


def digits(times=1 / 16, shape=(64,), train=None):
    X, y = tg.data.load_digits()
    return shared_out(X.reshape(-1, *shape) * times, y, train)


def images(times=1 / 16):
    return digits(times, (8, 8, 1))


def blobs(classes=4, spread=0.3, m=800):
    return shared_out(*tg.data.make_blobs(m, classes, spread))


def heartbeats(times=1, **options):
    X, y = tg.data.make_heartbeats(**{"m": 800} | options)
    return shared_out(X * times, y)


def standardized(X):
    return (X - X.mean(0)) / X.std(0)


def coffee(scaled=True):
    X, y = tg.data.make_coffee_roasting(600)
    return shared_out(standardized(X) if scaled else X, y)


def penguins(scaled=True):
    table, species = tg.data.load_penguins()
    X = np.column_stack([table[name] for name in table.dtype.names[1:5]])
    whole = ~np.isnan(X).any(1)
    return shared_out(
        standardized(X[whole]) if scaled else X[whole], np.unique(species, return_inverse=True)[1][whole]
    )


def curve(times=1.0, plus=0.0, noise=0.1, m=1000, features=5, train=None):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(m, features))
    y = np.sin(2 * X[:, 0]) + 0.5 * X[:, 1] * X[:, 2] + 0.5 * X[:, 3] + rng.normal(0, noise, m)
    return shared_out(X, y * times + plus, train)


def houses(raw_inputs=False, raw_prices=False):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.uniform(500, 3500, 800), rng.integers(1, 6, 800), rng.uniform(1920, 2020, 800)])
    y = 70 * X[:, 0] + 8000 * X[:, 1] + 400 * (X[:, 2] - 1930) + rng.normal(0, 12_000, 800)
    return shared_out(X if raw_inputs else standardized(X), y if raw_prices else standardized(y))


def spiral():
    rng = np.random.default_rng(0)
    t, y = rng.uniform(0.1, 1, 800), rng.integers(0, 2, 800)
    angle = 10 * t + np.pi * y
    return shared_out(
        2 * np.column_stack([t * np.cos(angle), t * np.sin(angle)]) + rng.normal(0, 0.05, (800, 2)), y
    )


def parity(bits=6):
    X = np.random.default_rng(0).integers(0, 2, (1200, bits))
    return shared_out(2.0 * X - 1, X.sum(1) % 2)


def faint(m=3000, features=10, train=None):
    """The best possible accuracy is about 62 %."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(m, features))
    return shared_out(X, (0.4 * X[:, 0] + 0.4 * X[:, 1] + rng.logistic(size=m) > 0).astype(int), train)


def mislabelled(data, share):
    rng = np.random.default_rng(1)
    y, y_cv = (np.where(rng.random(len(y)) < share, rng.permutation(y), y) for y in (data.y, data.y_cv))
    return data._replace(y=y, y_cv=y_cv)


def unpaired(data):
    return data._replace(y=np.random.default_rng(1).permutation(data.y))


def leaking(data, encode=lambda y: y):
    return Data(
        np.column_stack([data.X, encode(data.y)]),
        data.y,
        np.column_stack([data.X_cv, encode(data.y_cv)]),
        data.y_cv,
    )


def unknown_last_column(X):
    return np.column_stack([X[:, :-1], np.random.default_rng(0).permutation(X[:, -1])])


def sorted_split():
    X, y = tg.data.load_digits()
    order = np.argsort(y, kind="stable")
    return Data(X[order[:1400]] / 16, y[order[:1400]], X[order[1400:]] / 16, y[order[1400:]])


def dense(*units, activation="relu", last=None, **options):
    return lambda: [
        *(nn.Dense(n, activation, **options) for n in units[:-1]),
        nn.Dense(units[-1], last, **options),
    ]


def conv2d(activation="relu", **options):
    return lambda: [
        nn.Conv2D(8, 3, activation=activation, **options),
        nn.Conv2D(8, 3, activation=activation, **options),
        nn.MaxPooling2D(),
        nn.Flatten(),
        nn.Dense(10),
    ]


def conv1d():
    return [
        nn.Conv1D(4, 10, 4, activation="relu"),
        nn.Conv1D(4, 5, 2, activation="relu"),
        nn.Flatten(),
        nn.Dense(1),
    ]


def normal(deviation):
    return lambda shape: np.random.default_rng(shape).normal(0, deviation, shape)


def constant(value):
    return lambda shape: np.full(shape, value)


def adam(rate=0.001):
    return lambda: nn.Adam(rate)


def sgd(rate=0.01, momentum=0.0):
    return lambda: nn.SGD(rate, momentum)


def rmsprop(rate=0.001):
    return lambda: nn.RMSprop(rate)


class OwnDense(nn.Layer):
    def __init__(self, units, bend=tg.relu):
        self.units, self.bend = units, bend

    def build(self, input_shape):
        self.W, self.b = (
            self.add_weight((input_shape[-1], self.units)),
            self.add_weight((self.units,), "zeros"),
        )

    def call(self, x):
        return self.bend(x @ self.W + self.b)


def huber(y_true, y_pred):
    error = abs(y_pred - y_true)
    return np.where(error < 1, error**2 / 2, error - 0.5)


def own_layers():
    return [OwnDense(32), OwnDense(16), nn.Dense(1)]


HIGH, LOW = "learning_rate_too_high", "learning_rate_too_low"
BROKEN = [
    Recipe("digits, Adam(0.5)", HIGH, digits, dense(25, 15, 10), adam(0.5), CLASSES),
    Recipe("digits, SGD(5)", HIGH, digits, dense(25, 15, 10), sgd(5), CLASSES),
    Recipe("images, RMSprop(0.3)", HIGH, images, conv2d(), rmsprop(0.3), CLASSES, 5),
    Recipe("curve, overflowing", HIGH, curve, dense(32, 32, 1), sgd(1), "mse"),
    Recipe("tanh blobs, Adam(3)", HIGH, blobs, dense(16, 16, 4, activation="tanh"), adam(3), CLASSES),
    Recipe("own layers, Adam(1)", HIGH, curve, own_layers, adam(1), huber),
    Recipe("digits, SGD(1e-5)", LOW, digits, dense(25, 15, 10), sgd(1e-5), CLASSES),
    Recipe("images, Adam(1e-6)", LOW, images, conv2d(), adam(1e-6), CLASSES, 5),
    Recipe("houses, RMSprop(1e-6)", LOW, houses, dense(16, 1), rmsprop(1e-6), "mae"),
    Recipe("coffee, SGD(1e-4)", LOW, coffee, dense(16, 1), sgd(1e-4, 0.9), YES_OR_NO),
    Recipe(
        "negative biases",
        "dead_units",
        digits,
        dense(25, 15, 10, bias_initializer=constant(-3)),
        adam(),
        CLASSES,
    ),
    Recipe("zero weights", "dead_units", curve, dense(32, 1, kernel_initializer="zeros"), adam(0.01), "mse"),
    Recipe(
        "dead filters", "dead_units", images, conv2d(bias_initializer=constant(-2)), adam(0.01), CLASSES, 5
    ),
    Recipe("killed earlier", "dead_units", digits, dense(25, 15, 10), adam(), CLASSES, earlier=adam(0.5)),
    Recipe(
        "large weights, tanh",
        "saturated_units",
        digits,
        dense(32, 32, 10, activation="tanh", kernel_initializer=normal(5)),
        adam(),
        CLASSES,
    ),
    Recipe(
        "large biases, sigmoid",
        "saturated_units",
        blobs,
        dense(16, 16, 4, activation="sigmoid", bias_initializer=constant(10)),
        sgd(0.5),
        CLASSES,
    ),
    Recipe(
        "eight sigmoids",
        "vanishing_gradients",
        digits,
        dense(*[25] * 8, 10, activation="sigmoid"),
        sgd(0.1),
        CLASSES,
    ),
    Recipe(
        "ten sigmoids, Adam",
        "vanishing_gradients",
        curve,
        dense(*[16] * 10, 1, activation="sigmoid"),
        adam(),
        "mse",
    ),
    Recipe(
        "tiny weights",
        "vanishing_gradients",
        digits,
        dense(*[32] * 4, 10, kernel_initializer=normal(0.01)),
        sgd(0.05),
        CLASSES,
    ),
    Recipe(
        "large weights, deep",
        "exploding_gradients",
        digits,
        dense(*[32] * 6, 10, kernel_initializer=normal(1)),
        sgd(),
        CLASSES,
    ),
    Recipe(
        "large weights, Adam",
        "exploding_gradients",
        curve,
        dense(*[32] * 4, 1, kernel_initializer=normal(1)),
        adam(),
        "mse",
    ),
    Recipe(
        "large filters",
        "exploding_gradients",
        images,
        conv2d(kernel_initializer=normal(5)),
        sgd(0.05),
        CLASSES,
        5,
    ),
    Recipe(
        "divided twice", "unscaled_inputs", lambda: digits(1 / 16 / 255), dense(25, 15, 10), adam(), CLASSES
    ),
    Recipe("raw pixels", "unscaled_inputs", lambda: images(16), conv2d(), sgd(0.05), CLASSES, 5),
    Recipe("raw penguins", "unscaled_inputs", lambda: penguins(False), dense(16, 3), adam(), CLASSES, 60),
    Recipe(
        "raw coffee",
        "unscaled_inputs",
        lambda: coffee(False),
        dense(8, 1, activation="sigmoid"),
        adam(0.03),
        YES_OR_NO,
        60,
    ),
    Recipe(
        "never adapted",
        "unscaled_inputs",
        lambda: houses(raw_inputs=True),
        lambda: [nn.Normalization(), *dense(16, 1)()],
        adam(0.003),
        "mse",
    ),
    Recipe("beats in volts", "unscaled_inputs", lambda: heartbeats(1e-3), conv1d, sgd(0.05), YES_OR_NO),
    Recipe(
        "raw prices", "unscaled_targets", lambda: houses(raw_prices=True), dense(32, 16, 1), adam(), "mse", 30
    ),
    Recipe(
        "all raw", "unscaled_targets unscaled_inputs", lambda: houses(True, True), dense(32, 1), sgd(), "mse"
    ),
    Recipe("tiny targets", "unscaled_targets", lambda: curve(1e-4), dense(32, 1), adam(0.01), "mse"),
    Recipe(
        "sigmoid for 300",
        "unreachable_targets",
        lambda: curve(20, 300),
        dense(32, 1, last="sigmoid"),
        adam(0.01),
        "mse",
    ),
    Recipe(
        "ReLU for negatives",
        "unreachable_targets",
        lambda: curve(1, -2),
        dense(32, 1, last="relu"),
        adam(0.01),
        "mse",
    ),
    Recipe(
        "L2(1)",
        "penalty_too_strong",
        digits,
        dense(25, 10, kernel_regularizer=nn.L2(1)),
        adam(0.003),
        CLASSES,
    ),
    Recipe(
        "L1(0.1)", "penalty_too_strong", curve, dense(32, 1, kernel_regularizer=nn.L1(0.1)), sgd(0.05), "mse"
    ),
    Recipe(
        "shuffled digits",
        "no_signal",
        lambda: unpaired(digits()),
        dense(25, 10),
        adam(),
        CLASSES,
        mended=digits,
    ),
    Recipe(
        "shuffled prices", "no_signal", lambda: unpaired(houses()), dense(16, 1), sgd(), "mse", mended=houses
    ),
    Recipe(
        "label in X",
        "label_leak",
        lambda: leaking(faint()),
        dense(16, 1),
        adam(0.01),
        YES_OR_NO,
        in_real_use=unknown_last_column,
    ),
    Recipe(
        "price in X",
        "label_leak",
        lambda: leaking(curve(), lambda y: y / 2 + 1),
        dense(32, 1),
        adam(0.01),
        "mse",
        in_real_use=unknown_last_column,
    ),
    Recipe(
        "few noisy rows",
        "overfitting",
        lambda: faint(1000, 20, 200),
        dense(128, 64, 1),
        adam(0.003),
        YES_OR_NO,
        100,
        validates=True,
    ),
    Recipe(
        "memorized curve",
        "overfitting",
        lambda: curve(noise=1, train=120),
        dense(128, 128, 1),
        adam(0.003),
        "mse",
        300,
        validates=True,
    ),
    Recipe(
        "validation unscaled",
        "mismatched_sets",
        lambda: digits()._replace(X_cv=digits(16).X_cv),
        dense(25, 10),
        adam(0.003),
        CLASSES,
        validates=True,
        mended=digits,
    ),
    Recipe(
        "split when sorted",
        "mismatched_sets",
        sorted_split,
        dense(25, 10),
        adam(0.003),
        CLASSES,
        validates=True,
        mended=digits,
    ),
]


def sound(name, *recipe):
    return Recipe(name, "", *recipe, validates=True)


SOUND = [
    sound("digits, Adam", digits, dense(25, 15, 10), adam(), CLASSES, 30),
    sound("digits, default SGD", digits, dense(25, 10), sgd(), CLASSES, 100),
    sound("digits from 0 to 16", lambda: digits(1), dense(64, 10), adam(), CLASSES, 30),
    sound("digits, sigmoid", digits, dense(32, 10, activation="sigmoid"), sgd(0.5), CLASSES, 40),
    sound("digits, L2", digits, dense(64, 10, kernel_regularizer=nn.L2(0.003)), adam(0.01), CLASSES),
    sound(
        "digits, a third mislabelled", lambda: mislabelled(digits(), 0.3), dense(25, 10), adam(), CLASSES, 30
    ),
    sound(
        "digits, dropout",
        digits,
        lambda: [nn.Dense(128, "relu"), nn.Dropout(0.5), nn.Dense(10)],
        rmsprop(),
        CLASSES,
    ),
    sound(
        "deep sigmoids, normalized",
        digits,
        lambda: [
            *(
                f()
                for _ in range(5)
                for f in (
                    lambda: nn.Dense(32),
                    lambda: nn.BatchNormalization(0.9),
                    lambda: nn.Activation("sigmoid"),
                )
            ),
            nn.Dense(10),
        ],
        adam(0.01),
        CLASSES,
    ),
    sound("softmax regression", digits, dense(10), sgd(0.5), CLASSES),
    sound("images", images, conv2d(), adam(0.003), CLASSES, 10),
    sound("heartbeats", heartbeats, conv1d, adam(0.003), YES_OR_NO),
    sound(
        "rare, noisy heartbeats",
        lambda: heartbeats(m=2000, abnormal=0.05, noise=0.3),
        conv1d,
        adam(0.003),
        YES_OR_NO,
    ),
    sound("blobs", blobs, dense(16, 4, activation="tanh"), sgd(0.1, 0.9), CLASSES),
    sound("overlapping blobs", lambda: blobs(6, 1.2), dense(16, 6), adam(0.01), CLASSES),
    sound("far apart blobs", lambda: blobs(2, 0.05), dense(8, 1), adam(0.01), YES_OR_NO),
    sound("coffee", coffee, dense(3, 1, activation="sigmoid"), sgd(1), YES_OR_NO, 300),
    sound("penguins", penguins, dense(16, 3), rmsprop(0.01), CLASSES, 30),
    sound("spiral", spiral, dense(32, 32, 1), adam(0.003), YES_OR_NO, 200),
    sound("parity", parity, dense(64, 1), adam(0.003), YES_OR_NO, 60),
    sound("faint signal", faint, dense(8, 1), adam(), YES_OR_NO),
    sound("curve", curve, dense(32, 32, 1), adam(), "mse", 60),
    sound("noisy curve", lambda: curve(noise=2, m=2000), dense(16, 1), sgd(0.01, 0.9), "mse"),
    sound("targets near 20", lambda: curve(5, 20), dense(32, 32, 1), adam(0.003), "mse", 100),
    sound("linear houses", houses, dense(1), sgd(0.05), "mse"),
    sound("own layers and loss", curve, own_layers, adam(0.01), huber, 30),
]
