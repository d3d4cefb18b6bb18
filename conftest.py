"""Settings shared by the tests and the doctests."""

import os

import numpy as np
import pytest
from hypothesis import settings

import tinygrad_edu as tg

os.environ["KERAS_BACKEND"] = "torch"
os.environ["MPLBACKEND"] = "Agg"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _seeded(doctest_namespace):
    tg.set_seed(0)
    doctest_namespace.update(np=np, tg=tg, nn=tg.nn)


@pytest.fixture
def rng():
    return np.random.default_rng(0)
