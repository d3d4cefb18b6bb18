"""Points in the plane, of two classes that no straight line can part. The playground trains on these."""

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import number, whole_number


def make_xor(m: int = 400, noise: float = 0.1, *, seed: int = 0) -> tuple[Array, Array]:
    """Made-up points in the four quarters of a square, with one class in each pair of opposite quarters.

    The name is short for "exclusive or": a point is of class 1 if one of its two features is positive, but
    not both. Neither feature alone says anything about the class, so logistic regression can only guess. It
    is the smallest problem that needs a hidden layer.

    Args:
        m: How many points to make. Default: `400`.
        noise: How far each point is then moved at random: the standard deviation along each axis, 0 or more.
            Some points cross into the other class's part. Default: `0.1`.
        seed: A whole number that fixes the random choices: the same seed gives the same data. Default: `0`.

    Returns:
        The pair `(X, y)`. `X` is `(m, 2)`, with values from about −2 to 2. `y` is `(m,)`, and holds 0 or 1.

    Example:
        >>> X, y = tg.data.make_xor(100, noise=0)
        >>> bool((y == (X[:, 0] * X[:, 1] < 0)).all())
        True
    """
    rng, y = _classes(m, seed)
    side = rng.choice([-1, 1], m)
    signs = np.column_stack([side, np.where(y, -side, side)])
    return _shaken(signs * rng.uniform(0.1, 2, (m, 2)), noise, rng), y


def make_ring(m: int = 400, noise: float = 0.1, *, seed: int = 0) -> tuple[Array, Array]:
    """Made-up points in the plane: a disc of class 1, with a ring of class 0 round it.

    Each unit of a first hidden layer draws one straight line across the plane. It takes three lines to fence
    the disc in, so this shows what each further unit adds: two are too few, three make a triangle, and more
    make it rounder.

    Args:
        m: How many points to make. Default: `400`.
        noise: How far each point is then moved at random: the standard deviation along each axis, 0 or more.
            With much of it the classes overlap. Default: `0.1`.
        seed: A whole number that fixes the random choices: the same seed gives the same data. Default: `0`.

    Returns:
        The pair `(X, y)`. `X` is `(m, 2)`, with values from about −2 to 2. `y` is `(m,)`, and holds 0 or 1.

    Example:
        >>> X, y = tg.data.make_ring(100, noise=0)
        >>> bool((y == (np.linalg.norm(X, axis=1) <= 1)).all())
        True
    """
    rng, y = _classes(m, seed)
    radius = np.where(y, np.sqrt(rng.random(m)), rng.uniform(1.4, 2, m))  # the root fills the disc evenly
    return _shaken(_at(radius, rng.uniform(0, 2 * np.pi, m)), noise, rng), y


def make_spirals(m: int = 400, noise: float = 0.1, *, seed: int = 0) -> tuple[Array, Array]:
    """Made-up points along two spirals, one for each class, that wind round each other.

    The border between the classes is long and always bending, so a network needs many units, best in two or
    more layers, to follow it. It is the classic hard problem for a small network.

    Formula:
        point = radius · (cos(angle), sin(angle)) + noise
        angle = 1.25π · radius + π · y        y is the point's class

    Args:
        m: How many points to make. Default: `400`.
        noise: How far each point is then moved at random: the standard deviation along each axis, 0 or more.
            The arms are 0.8 apart. Default: `0.1`.
        seed: A whole number that fixes the random choices: the same seed gives the same data. Default: `0`.

    Returns:
        The pair `(X, y)`. `X` is `(m, 2)`, with values from about −2 to 2. `y` is `(m,)`, and holds 0 or 1.

    Example:
        >>> X, y = tg.data.make_spirals(100)
        >>> X.shape, np.bincount(y)
        ((100, 2), array([50, 50]))
    """
    rng, y = _classes(m, seed)
    radius = np.sqrt(rng.uniform(0.2**2, 2.2**2, m))  # the root spreads the points evenly along an arm
    return _shaken(_at(radius, 1.25 * np.pi * radius + np.pi * y), noise, rng), y


def _classes(m: int, seed: int) -> tuple["np.random.Generator", Array]:
    """As many of one as of the other, in random order."""
    rng = np.random.default_rng(seed)
    return rng, rng.permutation(whole_number("m", m)) % 2


def _at(radius: Array, angle: Array) -> Array:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _shaken(X: Array, noise: float, rng: "np.random.Generator") -> Array:
    return X + rng.normal(0, number("noise", noise), X.shape)
