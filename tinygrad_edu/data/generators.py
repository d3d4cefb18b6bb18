"""Made-up data with a known answer. Each gives `(X, y)`, the same for the same `seed`."""

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import number, whole_number


def make_coffee_roasting(m: int = 200, *, seed: int = 0) -> tuple[Array, Array]:
    """Roasts as (°C, minutes), and 1 for a good one: not too cool, too brief or overdone.

    >>> X, y = make_coffee_roasting(100)
    >>> X.shape, y.shape
    ((100, 2), (100,))
    """
    X = np.random.default_rng(seed).uniform([150, 11.5], [285, 15.5], (whole_number("m", m), 2))
    heat, minutes = X.T
    in_range = (heat > 175) & (heat < 260) & (minutes > 12) & (minutes < 15)
    return X, (in_range & (minutes <= 21 - 3 * heat / 85)).astype(np.int64)


def make_blobs(m: int = 400, classes: int = 4, spread: float = 0.3, *, seed: int = 0) -> tuple[Array, Array]:
    """Points in the plane: a round cloud for each class, with the centres on a circle of radius 1."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(whole_number("m", m)) % whole_number("classes", classes)
    angle = 2 * np.pi * y / classes
    noise = rng.normal(0, number("spread", spread), (m, 2))
    return np.column_stack([np.cos(angle), np.sin(angle)]) + noise, y


def make_heartbeats(
    m: int = 1000, abnormal: float = 0.5, noise: float = 0.1, *, seed: int = 0
) -> tuple[Array, Array]:
    """Cartoon heartbeats, `(m, 100, 1)`. An abnormal one, labelled 1, has a wide spike and no P wave."""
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
    """Cartoon vowels a, e, i, o and u (0 to 4), each a quarter of a second at 8,000 samples a second."""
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
