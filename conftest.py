"""Settings shared by the tests and the doctests."""

import os
import signal
import sys

import numpy as np
import pytest
from hypothesis import settings

import tinygrad_edu as tg

os.environ["KERAS_BACKEND"] = "torch"
os.environ["MPLBACKEND"] = "Agg"

# A script that the cluster tests start. Searching it for doctests would import Dask, which is optional.
collect_ignore = ["tests/dask_node.py"]
collect_ignore += ["tests/compat/tutorials"]  # which import TensorFlow
# The solutions import one another as top-level modules; tests/exercises runs them and their examples.
collect_ignore += ["tinygrad_edu/exercises/solutions"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--download", action="store_true", help="also run the tests that fetch things")


def pytest_runtest_setup(item):
    if item.get_closest_marker("download") and not item.config.getoption("--download"):
        pytest.skip("needs --download")
    if item.get_closest_marker("native") and sys.platform == "emscripten":
        pytest.skip("cannot run under Pyodide")


@pytest.fixture(autouse=True)
def _seeded(doctest_namespace):
    tg.set_seed(0)
    doctest_namespace.update(np=np, tg=tg, nn=tg.nn)
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def interruptible():
    """A shell's background job ignores Ctrl-C, and so would every process that a test starts from it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)
