"""Trainings written after the check-up's rules were fixed, without sight of them or of its results."""

import functools

import numpy as np

import tinygrad_edu as tg
from tests.checkups.collection import CLASSES, YES_OR_NO, adam, dense, rmsprop, sgd, standardized
from tests.checkups.recipes import Data, Recipe, shared_out
from tinygrad_edu import nn

# Sounds, pictures and signals.


@functools.cache
def recordings(noise=0.0):
    clips, y = tg.data.make_vowels(800, seed=11)
    return tg.data.spectrogram(clips + np.random.default_rng(11).normal(0, noise, clips.shape)), y


def vowels(noise=0.0):
    return shared_out(*recordings(noise))


def noisy_vowels():
    X, y = recordings(0.2)
    return shared_out((X - X.mean()) / X.std(), y)


def studio_then_street():
    return vowels()._replace(X_cv=vowels(0.2).X_cv)


@functools.cache
def printed():
    return tg.data.make_characters(1200, "AEKOSX", 12, seed=12)


def letters(train=None):
    return shared_out(*printed(), train)


def one_hot(data):
    rows = np.eye(data.y.max() + 1)
    return data._replace(y=rows[data.y], y_cv=rows[data.y_cv])


def listed_in_another_order(data):
    """The files were sorted by class, and the labels were not."""
    return data._replace(X=data.X[np.argsort(data.y, kind="stable")])


def gestures(counts=False):
    """Still, walking, running or shaking, on three axes: in g, or in a 16-bit sensor's counts."""
    rng, t = np.random.default_rng(13), np.linspace(0, 1, 40)[:, None]
    y = rng.integers(0, 4, 1000)
    beat = (np.array([0.5, 2, 4, 8])[y] * rng.uniform(0.8, 1.2, 1000))[:, None, None]
    X = np.sin(2 * np.pi * (beat * t + rng.random((1000, 1, 3)))) * rng.uniform(0.3, 1, (1000, 1, 3))
    X += rng.normal(0, 0.3, X.shape)
    return shared_out(np.round(8192 * X + 32768) if counts else X, y)


def spots(size=10):
    """Where is the bright spot in a noisy picture? Both coordinates run from -1 to 1."""
    rng, grid = np.random.default_rng(14), np.linspace(-1.3, 1.3, size)
    y = rng.uniform(-1, 1, (1000, 2))
    distance = (grid[:, None] - y[:, :1, None]) ** 2 + (grid - y[:, 1:, None]) ** 2
    return shared_out((np.exp(-distance / 0.15) + rng.normal(0, 0.1, distance.shape))[..., None], y)


def spectra():
    """For an autoencoder: three peaks of varying heights, with noise."""
    rng = np.random.default_rng(15)
    peaks = np.exp(-(((np.arange(24) - np.array([[5], [12], [18]])) / 3) ** 2))
    X = rng.uniform(0, 2, (1000, 3)) @ peaks + rng.normal(0, 0.1, (1000, 24))
    X = (X - X.mean(0)) / (X - X.mean(0)).std()
    return shared_out(X, X)


def tides():
    """The next value from the last 24. The noise's variance is 0.09."""
    t = np.arange(1624)
    level = np.sin(t / 1.98) + 0.6 * np.sin(t / 4.1) + np.random.default_rng(16).normal(0, 0.3, len(t))
    windows = np.lib.stride_tricks.sliding_window_view(level, 25)
    X, y = windows[:, :24, None].copy(), windows[:, 24].copy()
    return Data(X[:1200], y[:1200], X[1200:], y[1200:])


# Tables.


def body_mass(grams=False):
    table, species = tg.data.load_penguins()
    whole = ~np.isnan(table["body_mass_g"])
    table, species = table[whole], species[whole]
    sizes = standardized(np.column_stack([table[name] for name in table.dtype.names[1:4]]))
    X = np.column_stack([sizes, table["sex"] == "male", species[:, None] == np.unique(species)])
    return shared_out(X, table["body_mass_g"] if grams else standardized(table["body_mass_g"]))


def arm():
    """From the three angles of a robot's arm to the place of its hand. The noise's variance is 0.0025."""
    rng = np.random.default_rng(17)
    X = rng.uniform(-1.5, 1.5, (1600, 3))
    angles, lengths = X.cumsum(1), [1, 0.8, 0.5]
    y = np.column_stack([np.cos(angles) @ lengths - 1, np.sin(angles) @ lengths])
    return shared_out(X, y + rng.normal(0, 0.05, y.shape))


def tags(m=2400, train=None):
    """Which of five topics does a text touch, given which of 40 words it uses?"""
    rng = np.random.default_rng(18)
    y, vocabulary = rng.random((m, 5)) < [0.5, 0.3, 0.3, 0.2, 0.1], rng.random((5, 40)) < 0.2
    X = rng.random((m, 40)) < 1 - 0.92 * 0.45 ** (y.astype(int) @ vocabulary)
    return shared_out(X.astype(float), y.astype(int), train)


def rings(m=1200):
    rng = np.random.default_rng(19)
    y, angle = rng.integers(0, 3, m), rng.uniform(0, 2 * np.pi, m)
    radius = 0.6 * (y + 1) + rng.normal(0, 0.12, m)
    return shared_out(np.column_stack([radius * np.cos(angle), radius * np.sin(angle)]), y)


def chessboard():
    X = np.random.default_rng(20).uniform(-2, 2, (3000, 2))
    return shared_out(X, np.floor(X).sum(1).astype(int) % 2)


def loans(raw=False, reminders=False):
    """Who will not pay back? The reminders are only sent once someone has stopped paying."""
    rng = np.random.default_rng(21)
    Z = rng.normal(size=(2400, 5))
    y = (-1.5 * Z[:, 0] + 1.5 * Z[:, 1] - 0.5 * Z[:, 2] + 1.5 * Z[:, 3] - 1.5 + rng.logistic(size=2400)) > 0
    X = Z * [12_000, 0.1, 8, 0.02, 3] + [52_000, 0.4, 44, 0.08, 12] if raw else Z
    if reminders:
        X = np.insert(X, 2, np.where(y, rng.integers(2, 6, 2400), rng.random(2400) < 0.05) / 2, axis=1)
    return shared_out(X, y.astype(int))


def before_any_reminder(X):
    return X * (np.arange(X.shape[1]) != 2)


def taxis(tip=False):
    """What will a ride cost? The tip is about 15 % of that, and is not known beforehand."""
    rng = np.random.default_rng(22)
    km, hour, riders = rng.gamma(3, 2, 1400), rng.uniform(0, 24, 1400), rng.integers(1, 5, 1400)
    fare = 3 + 1.8 * km + 3 * np.sin(hour * np.pi / 12) ** 2 + rng.gamma(2, 2, 1400)
    columns = [0.15 * fare + rng.normal(0, 0.04, 1400)] * tip + [km, hour, riders]
    return shared_out(standardized(np.column_stack(columns)), standardized(fare))


def usual_tip(X):
    return X * (np.arange(X.shape[1]) != 0)


def weather(fahrenheit=False):
    """Tomorrow's temperature. The validation set's station may give today's in other units."""
    rng = np.random.default_rng(23)
    X = rng.normal([12, 1013, 70, 15], [7, 9, 12, 5], (1200, 4))
    y = 0.8 * X[:, 0] + 0.25 * (X[:, 1] - 1013) - 0.01 * X[:, 0] * X[:, 3] + rng.normal(0, 1.5, 1200)
    data = shared_out(X, standardized(y))
    if fahrenheit:
        data.X_cv[:, 0] = 1.8 * data.X_cv[:, 0] + 32
    mean, deviation = data.X.mean(0), data.X.std(0)
    return data._replace(X=(data.X - mean) / deviation, X_cv=(data.X_cv - mean) / deviation)


def shuffled_apart(data):
    """X and y were each given a shuffle of their own."""
    rng = np.random.default_rng(24)
    return data._replace(X=rng.permutation(data.X), y=rng.permutation(data.y))


def films(metres=False):
    """How thick does a coating get? Some tens of nanometres."""
    rng = np.random.default_rng(25)
    X = rng.uniform(-1.7, 1.7, (1000, 6))
    y = 60 + 15 * X[:, 0] + 12 * np.tanh(2 * X[:, 1]) * X[:, 2] + 6 * X[:, 3] ** 2 + rng.normal(0, 3, 1000)
    return shared_out(X, 1e-9 * y if metres else standardized(y))


def grades():
    """From 1 to 6. The noise's variance is about 0.24."""
    rng = np.random.default_rng(26)
    X = rng.normal(size=(900, 7))
    mark = 3.5 + X[:, 0] + 0.7 * np.tanh(X[:, 1]) - 0.4 * X[:, 2] + rng.normal(0, 0.4, 900)
    return shared_out(X, mark.round().clip(1, 6))


def genes():
    """Few patients and many measurements, of which the first twelve matter."""
    rng = np.random.default_rng(27)
    y = rng.integers(0, 3, 700)
    X = rng.normal(size=(700, 30)) + 0.8 * (np.arange(30) // 4 == y[:, None])
    return shared_out(X, y, 240)


def fraud():
    """About one in thirty."""
    rng = np.random.default_rng(28)
    y = rng.random(6000) < 0.035
    X = rng.normal(size=(6000, 8))
    X[y, :3] = 1.5 * X[y, :3] + [1.5, -1.2, 1]
    return shared_out(X, y.astype(int))


def visits():
    """Counts, drawn from a Poisson distribution."""
    rng = np.random.default_rng(29)
    X = rng.normal(size=(2000, 4))
    return shared_out(X, rng.poisson(np.exp(0.5 * X[:, 0] + 0.6 * np.sin(2 * X[:, 1]))).astype(float))


def football():
    """A win, a draw or a loss: mostly luck."""
    rng = np.random.default_rng(30)
    X = rng.normal(size=(4000, 6))
    lead = 0.6 * (X[:, 0] - X[:, 1]) + 0.3 + rng.logistic(size=4000)
    return shared_out(X, np.digitize(lead, [-0.55, 0.55]))


def springs():
    """Sixty measurements from a school's laboratory. The noise's variance is 0.04."""
    rng = np.random.default_rng(31)
    X = rng.uniform(-1.7, 1.7, (60, 2))
    return shared_out(X, 0.9 * X[:, 0] - 0.4 * X[:, 1] + rng.normal(0, 0.2, 60), 40)


# Networks, and a user's own parts.


def listener(**options):
    return lambda: [
        nn.Conv1D(16, 3, activation="relu", **options),
        nn.Conv1D(16, 3, activation="relu", **options),
        nn.GlobalAveragePooling1D(),
        nn.Dense(5),
    ]


def reader(outputs=6, last=None, activation="relu", **options):
    return lambda: [
        nn.Conv2D(6, 3, padding="same", activation=activation, **options),
        nn.AveragePooling2D(),
        nn.Conv2D(12, 3, activation=activation, **options),
        nn.Flatten(),
        nn.Dense(24, activation, **options),
        nn.Dense(outputs, last),
    ]


def wristband(activation="relu", depth=2, **options):
    return lambda: [
        nn.Conv1D(8, 7, 2, activation=activation, **options),
        *(nn.Conv1D(8, 3, padding="same", activation=activation, **options) for _ in range(depth - 1)),
        nn.GlobalAveragePooling1D(),
        nn.Dense(4),
    ]


def rand(shape):
    """What `np.random.rand` gives: all between 0 and 1."""
    return np.random.default_rng([32, *shape]).random(shape)


def randn(times=1.0):
    return lambda shape: times * np.random.default_rng([33, *shape]).standard_normal(shape)


class Skip(nn.Layer):
    def __init__(self, units, **options):
        self.there, self.back = nn.Dense(units, "relu", **options), nn.Dense(units, **options)

    def call(self, x):
        return x + self.back(self.there(x))


def residual(blocks, outputs, **options):
    return lambda: [nn.Dense(24), *(Skip(24, **options) for _ in range(blocks)), nn.Dense(outputs)]


def swish(x):
    return x * tg.sigmoid(x)


class Poisson(nn.Loss):
    """The outputs are the logarithms of the rates. This is half the deviance, so it is never negative."""

    def call(self, y_true, y_pred):
        return np.exp(y_pred) - y_true * y_pred + y_true * np.log(np.maximum(y_true, 1)) - y_true


def pseudo_huber(y_true, y_pred):
    return np.sqrt(1 + (y_pred - y_true) ** 2) - 1


ONE_HOT, PROBABILITIES = "categorical_crossentropy", "binary_crossentropy"
BROKEN = [
    Recipe("vowels, Adam(0.3)", "learning_rate_too_high", vowels, listener(), adam(0.3), CLASSES, 20, 16),
    Recipe(
        "arm, RMSprop(0.2)",
        "learning_rate_too_high",
        arm,
        dense(48, 48, 2, activation="tanh"),
        rmsprop(0.2),
        "mae",
        25,
        64,
    ),
    Recipe(
        "letters, a rate for fine-tuning",
        "learning_rate_too_low",
        lambda: one_hot(letters()),
        reader(last="softmax"),
        adam(1e-5),
        ONE_HOT,
        12,
        50,
    ),
    Recipe(
        "tags, SGD(0.001) on large batches",
        "learning_rate_too_low",
        tags,
        dense(32, 5),
        sgd(0.001),
        YES_OR_NO,
        40,
        128,
    ),
    Recipe(
        "vowels, filters drawn below zero",
        "dead_units",
        vowels,
        listener(kernel_initializer=lambda shape: 0.2 * rand(shape) - 0.2),
        adam(0.01),
        CLASSES,
        20,
        24,
    ),
    Recipe(
        "rings, carried on after a wild rate",
        "dead_units",
        rings,
        dense(12, 12, 12, 3),
        rmsprop(0.005),
        CLASSES,
        20,
        20,
        earlier=rmsprop(1.0),
    ),
    Recipe(
        "letters, tanh with weights from rand",
        "saturated_units",
        letters,
        reader(activation="tanh", kernel_initializer=rand),
        sgd(0.03, 0.9),
        CLASSES,
        12,
        40,
    ),
    Recipe(
        "gestures, six sigmoid convolutions",
        "vanishing_gradients",
        gestures,
        wristband("sigmoid", 6),
        sgd(0.02, 0.9),
        CLASSES,
        20,
        25,
    ),
    Recipe(
        "deep autoencoder, 0.01 times randn",
        "vanishing_gradients",
        spectra,
        dense(16, 8, 4, 8, 16, 24, activation="tanh", kernel_initializer=randn(0.01)),
        sgd(0.05, 0.9),
        "mse",
        30,
        50,
    ),
    Recipe(
        "arm, residual blocks from randn",
        "exploding_gradients",
        arm,
        residual(4, 2, kernel_initializer=randn()),
        adam(0.002),
        pseudo_huber,
        20,
        48,
    ),
    Recipe(
        "loans in dollars and shares",
        "unscaled_inputs",
        lambda: loans(raw=True),
        dense(24, 12, 1, last="sigmoid"),
        adam(),
        PROBABILITIES,
        20,
        64,
    ),
    Recipe(
        "gestures in the sensor's counts",
        "unscaled_inputs",
        lambda: gestures(counts=True),
        wristband(),
        rmsprop(0.005),
        CLASSES,
        25,
        20,
    ),
    Recipe(
        "penguins in grams",
        "unscaled_targets",
        lambda: body_mass(grams=True),
        dense(12, 1, activation="tanh"),
        adam(0.005),
        "mae",
        50,
        16,
    ),
    Recipe(
        "coatings in metres",
        "unscaled_targets",
        lambda: films(metres=True),
        dense(24, 24, 1, activation=swish),
        rmsprop(0.003),
        "mse",
        40,
        40,
    ),
    Recipe(
        "autoencoder, sigmoid for standardized data",
        "unreachable_targets",
        spectra,
        dense(16, 6, 16, 24, last="sigmoid"),
        adam(0.005),
        "mse",
        40,
        64,
    ),
    Recipe(
        "grades through tanh",
        "unreachable_targets",
        grades,
        dense(20, 10, 1, activation="tanh", last="tanh"),
        sgd(0.02, 0.5),
        "mse",
        25,
        16,
    ),
    Recipe(
        "spots, the textbook's lambda as L2",
        "penalty_too_strong",
        spots,
        reader(2, kernel_regularizer=nn.L2(0.7)),
        adam(0.003),
        "mse",
        12,
        30,
    ),
    Recipe(
        "tags, the default L1",
        "penalty_too_strong",
        tags,
        dense(24, 16, 5, last="sigmoid", kernel_regularizer="l1"),
        rmsprop(0.003),
        PROBABILITIES,
        20,
        48,
    ),
    Recipe(
        "letters, files and labels in different orders",
        "no_signal",
        lambda: listed_in_another_order(letters()),
        reader(),
        adam(0.003),
        CLASSES,
        10,
        36,
        mended=letters,
    ),
    Recipe(
        "loans, with the reminders sent",
        "label_leak",
        lambda: loans(reminders=True),
        dense(12, 1, activation="tanh", last="sigmoid"),
        rmsprop(0.01),
        PROBABILITIES,
        20,
        50,
        in_real_use=before_any_reminder,
    ),
    Recipe(
        "fares, with the tip",
        "label_leak",
        lambda: taxis(tip=True),
        dense(20, 10, 1),
        sgd(0.02, 0.9),
        "mse",
        30,
        24,
        in_real_use=usual_tip,
    ),
    Recipe(
        "genes, a wide network",
        "overfitting",
        lambda: one_hot(genes()),
        dense(200, 100, 3, last="softmax"),
        rmsprop(0.002),
        ONE_HOT,
        60,
        16,
        validates=True,
    ),
    Recipe(
        "weather, validated in Fahrenheit",
        "mismatched_sets",
        lambda: weather(fahrenheit=True),
        dense(16, 8, 1),
        adam(0.003),
        "mse",
        25,
        40,
        validates=True,
        mended=weather,
    ),
    Recipe(
        "vowels, from the studio to the street",
        "mismatched_sets",
        studio_then_street,
        listener(),
        adam(0.005),
        CLASSES,
        50,
        30,
        validates=True,
        mended=lambda: vowels(0.2),
    ),
]


def sound(name, *recipe):
    return Recipe(name, "", *recipe, validates=True)


SOUND = [
    sound(
        "vowels in noise",
        noisy_vowels,
        lambda: [nn.Conv1D(12, 1, activation="tanh"), nn.GlobalAveragePooling1D(), nn.Dense(5)],
        adam(0.003),
        CLASSES,
        40,
        40,
    ),
    sound(
        "letters, one-hot, with dropout",
        lambda: one_hot(letters()),
        lambda: [
            nn.Conv2D(12, 3),
            nn.BatchNormalization(0.9),
            nn.LeakyReLU(0.1),
            nn.MaxPooling2D(),
            nn.Flatten(),
            nn.Dropout(0.3),
            nn.Dense(6, "softmax"),
        ],
        adam(0.005),
        ONE_HOT,
        15,
        50,
    ),
    sound("gestures", gestures, wristband(), rmsprop(0.005), CLASSES, 30, 20),
    sound("spots", spots, reader(2), sgd(0.05, 0.9), "mse", 50, 25),
    sound("autoencoder", spectra, dense(16, 3, 16, 24, activation="leaky_relu"), adam(0.005), "mse", 80, 50),
    sound(
        "tides",
        tides,
        lambda: [nn.Conv1D(6, 5, 2, activation="tanh"), nn.Flatten(), nn.Dense(1)],
        adam(0.002),
        "mse",
        25,
        60,
    ),
    sound("penguins' body mass", body_mass, dense(8, 1, activation="tanh"), sgd(0.02, 0.5), "mae", 60, 16),
    sound("arm, residual blocks", arm, residual(2, 2), adam(0.002), pseudo_huber, 60, 48),
    sound(
        "tags",
        tags,
        dense(24, 5, last="sigmoid", kernel_regularizer=nn.L2(1e-4)),
        rmsprop(0.003),
        PROBABILITIES,
        25,
        64,
    ),
    sound(
        "chessboard", chessboard, dense(32, 32, 32, 1, activation="tanh"), adam(0.003), YES_OR_NO, 300, 150
    ),
    sound(
        "rare fraud",
        fraud,
        dense(12, 1, activation=swish, last="sigmoid"),
        adam(0.003),
        PROBABILITIES,
        30,
        128,
    ),
    sound("visits, Poisson loss", visits, dense(16, 1, activation="tanh"), adam(0.01), Poisson(), 40, 100),
    sound(
        "football",
        football,
        dense(8, 3, activation="softplus", last="softmax"),
        lambda: nn.SGD(0.03, 0.9, nesterov=True),
        "sparse_categorical_crossentropy",
        20,
        200,
    ),
    sound("forty springs, in one batch", springs, dense(1), sgd(0.1), "mse", 100, 40),
]
