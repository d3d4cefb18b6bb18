"""The one source of randomness: initial weights, shuffling and dropout all draw from here."""

from __future__ import annotations

import functools
import random
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

from tinygrad_edu.support.errors import whole_number

_private: ContextVar[np.random.Generator] = ContextVar("generator")


@functools.cache
def _shared() -> np.random.Generator:
    return np.random.default_rng()  # on first use, as numpy.random is slow to import


def generator() -> np.random.Generator:
    """The generator to draw from, here and now."""
    return _private.get(_shared())


def set_seed(seed: int) -> None:
    """Make everything random that follows repeat exactly, each time that you run your program.

    A network's starting weights are random, and so are the order of its examples, dropout, and the samples of
    a random forest. So two runs of one program give slightly different results. Those numbers come from a
    generator whose whole sequence is fixed by one number, the seed. Call this once, before you create the
    model, to get the same run again, or to compare two settings fairly.

    NumPy's own seed is left alone, so this does not fix what you draw from `np.random`. Nor does it affect
    what is given a seed of its own, such as `tg.data.make_blobs`.

    Args:
        seed: Any whole number from 0 up. No seed is better than another: each gives its own sequence.

    Example:
        >>> def starting_weights():
        ...     return tg.Sequential([nn.Input((2,)), nn.Dense(3)]).get_weights()[0]
        >>> tg.set_seed(7)
        >>> first = starting_weights()
        >>> np.array_equal(starting_weights(), first)
        False
        >>> tg.set_seed(7)
        >>> np.array_equal(starting_weights(), first)
        True
    """
    fresh = np.random.default_rng(whole_number("The seed", seed, minimum=0))
    generator().bit_generator.state = fresh.bit_generator.state


def seeded(seed: int | Sequence[int]) -> AbstractContextManager[None]:
    """Give a block its own generator, leaving the shared one and other threads undisturbed."""
    return drawing_from(np.random.default_rng(seed))


@contextmanager
def drawing_from(source: Any) -> Iterator[None]:
    token = _private.set(source)
    try:
        yield
    finally:
        _private.reset(token)


@contextmanager
def undisturbed() -> Iterator[None]:
    """Whatever the block draws, from our generator, NumPy's own or Python's, changes no later draw."""
    numpys, pythons = np.random.get_state(), random.getstate()  # noqa: NPY002
    try:
        with drawing_from(np.random.default_rng()):
            yield
    finally:
        np.random.set_state(numpys)  # noqa: NPY002
        random.setstate(pythons)
