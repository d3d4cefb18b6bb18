"""Made-up data with a known answer. Each gives `(X, y)`, the same for the same `seed`."""

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import number, whole_number


def make_coffee_roasting(m: int = 200, *, seed: int = 0) -> tuple[Array, Array]:
    """Made-up roasts of coffee, each a temperature and a time, labelled as good or bad.

    A good roast is not too cool, too brief or overdone. The good ones, about a fifth, fill a triangle, which
    no single straight line can cut out. So logistic regression fails here, and a network with a few hidden
    units succeeds, as lesson 4 shows. The two features differ greatly in size, so scale them first, with
    `nn.Normalization` for instance.

    Formula:
        good = heat > 175 and minutes > 12
               and minutes ≤ 21 − 3 · heat / 85

    Args:
        m: How many roasts to make. Default: `200`.
        seed: A whole number that fixes the random choices: the same seed gives the same data. Default: `0`.

    Returns:
        The pair `(X, y)`. `X` is `(m, 2)`: the temperature, from 150 to 285 °C, and the time, from 11.5 to
        15.5 minutes. `y` is `(m,)`, with 1 for a good roast and 0 for a bad one.

    Example:
        >>> X, y = tg.data.make_coffee_roasting(100)
        >>> X.shape, y.shape
        ((100, 2), (100,))
        >>> bool(X[y == 1, 0].min() > 175)  # even the coolest good roast is hot enough
        True
    """
    X = np.random.default_rng(seed).uniform([150, 11.5], [285, 15.5], (whole_number("m", m), 2))
    heat, minutes = X.T
    in_range = (heat > 175) & (heat < 260) & (minutes > 12) & (minutes < 15)
    return X, (in_range & (minutes <= 21 - 3 * heat / 85)).astype(np.int64)


def make_blobs(m: int = 400, classes: int = 4, spread: float = 0.3, *, seed: int = 0) -> tuple[Array, Array]:
    """Made-up points in the plane: a round cloud for each class, with the centres on a circle of radius 1.

    With only two features, you can plot the points and see where a model draws the borders between the
    classes. Widen the clouds until they overlap, and no model can get every point right: one that seems to
    has overfitted. Lesson 10 uses them to show that.

    Formula:
        point = (cos(angle), sin(angle)) + noise
        angle = 2π · y / classes        y is the point's class

    Args:
        m: How many points to make. They are shared as evenly as possible among the classes, in random
            order. Default: `400`.
        classes: How many clouds there are. Default: `4`.
        spread: How wide each cloud is: the standard deviation of the noise along each axis, 0 or more.
            Default: `0.3`.
        seed: A whole number that fixes the random choices: the same seed gives the same data. Default: `0`.

    Returns:
        The pair `(X, y)`. `X` is `(m, 2)`, with a point in each row. `y` is `(m,)`, and holds the classes,
        numbered from 0.

    Example:
        The first cloud lies to the right of the origin, and the second to the left.

        >>> X, y = tg.data.make_blobs(100, classes=2, spread=0.1)
        >>> X.shape, np.bincount(y)
        ((100, 2), array([50, 50]))
        >>> round(X[y == 0, 0].mean()), round(X[y == 1, 0].mean())
        (1, -1)
    """
    rng = np.random.default_rng(seed)
    y = rng.permutation(whole_number("m", m)) % whole_number("classes", classes)
    angle = 2 * np.pi * y / classes
    noise = rng.normal(0, number("spread", spread), (m, 2))
    return np.column_stack([np.cos(angle), np.sin(angle)]) + noise, y


def make_heartbeats(
    m: int = 1000, abnormal: float = 0.5, noise: float = 0.1, *, seed: int = 0
) -> tuple[Array, Array]:
    """Cartoon heartbeats, as a heart monitor would draw them, labelled as normal or abnormal.

    A normal beat has a small bump, called the P wave, then a narrow spike, and then a broad bump. An
    abnormal one has a wide spike and no P wave. The beat comes at a different moment in each signal, so a
    model must find a shape wherever it lies, which is what `nn.Conv1D` is good at (lesson 8). With few
    abnormal beats, they are practice for skewed classes, where one class is rare (lesson 13).

    Args:
        m: How many signals to make. Default: `1000`.
        abnormal: The share of them that are abnormal: at least 0, and below 1. Default: `0.5`.
        noise: The standard deviation of the random noise added to each value, where the spike is about 1
            high. More makes the task harder. Default: `0.1`.
        seed: A whole number that fixes the random choices: the same seed gives the same data. Default: `0`.

    Returns:
        The pair `(X, y)`. `X` is `(m, 100, 1)`: 100 moments, with one measurement at each. `y` is `(m,)`,
        with 1 for an abnormal beat and 0 for a normal one.

    Example:
        >>> X, y = tg.data.make_heartbeats(200, abnormal=0.05)
        >>> X.shape, np.bincount(y)
        ((200, 100, 1), array([190,  10]))
    """
    rng = np.random.default_rng(seed)
    y = rng.permutation(whole_number("m", m)) < round(m * number("abnormal", abnormal, below=1))
    sick = y[:, None]
    time = np.arange(100) - rng.uniform(35, 55, (m, 1))

    def wave(centre: float, width: Array, height: Array) -> Array:
        width, height = (each * rng.uniform(0.7, 1.3, (m, 1)) for each in (width, height))
        return height * np.exp(-(((time - centre) / width) ** 2))

    p_wave = wave(-20, 4, np.where(sick, 0, 0.2))
    spike = wave(0, np.where(sick, 4, 2), 1) + wave(5, 2, -0.25)
    t_wave = wave(28, 7, np.where(sick, 0.2, 0.3))
    X = p_wave + spike + t_wave + rng.normal(0, number("noise", noise), time.shape)
    return X[..., None], y.astype(np.int64)


def make_vowels(m: int = 500, *, seed: int = 0) -> tuple[Array, Array]:
    """Cartoon recordings of the vowels a, e, i, o and u, for trying speech recognition with no microphone.

    Each lasts a quarter of a second, and is a list of 2,000 samples: measurements of the sound wave, taken
    8,000 times a second. The pitch of the voice varies at random, and the vowel shows in which of its higher
    tones are loud. Pass the clips through `spectrogram` before training. `add_background_noise` and
    `bad_phone_line` make the task harder.

    Args:
        m: How many clips to make. They are shared as evenly as possible among the vowels, in random order.
            Default: `500`.
        seed: A whole number that fixes the random choices: the same seed gives the same data. Default: `0`.

    Returns:
        The pair `(clips, y)`. `clips` is `(m, 2000)`, with values from −0.8 to 0.8. `y` is `(m,)`, and
        numbers the vowels from 0 for a to 4 for u.

    Example:
        >>> clips, y = tg.data.make_vowels(10)
        >>> clips.shape, np.bincount(y)
        ((10, 2000), array([2, 2, 2, 2, 2]))
        >>> tg.data.spectrogram(clips).shape
        (10, 15, 65)
    """
    rng = np.random.default_rng(seed)
    y = rng.permutation(whole_number("m", m)) % 5
    # A vowel is a buzz whose overtones are loud near the mouth's two lowest resonances.
    resonances = np.array([[750, 1250], [480, 1900], [300, 2300], [500, 900], [320, 800]])[y] * rng.uniform(
        0.9, 1.1, (m, 2)
    )
    pitch, time, X = rng.uniform(100, 180, (m, 1)), np.arange(2000) / 8000, np.zeros((m, 2000))
    for overtone in range(1, 23):
        loudness = (1 / (1 + ((overtone * pitch - resonances) / 80) ** 2)) @ [[1], [0.3]]
        X += loudness * np.sin(2 * np.pi * (overtone * pitch * time + rng.random((m, 1))))
    X *= np.hanning(2000)
    return 0.8 * X / np.abs(X).max(1, keepdims=True), y
