"""Running independent jobs: here, on other cores, or on whatever cluster joblib has been told of."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from tinygrad_edu.support.progress import Progress
from tinygrad_edu.support.random import generator, seeded

T = TypeVar("T")


def run_jobs(
    job: Callable[[Any], T], items: Sequence[Any], unit: str, n_jobs: int | None, verbose: int
) -> Iterator[T]:
    """Yield `job(item)` for each item, in order.

    Each job has its own seed and one BLAS thread, so the results do not depend on where it runs, and
    the workers do not fight over the cores.
    """
    import joblib

    seeds = generator().integers(2**32, size=len(items)).tolist()
    calls = (joblib.delayed(_run)(job, item, seed, unit) for item, seed in zip(items, seeds, strict=True))
    with Progress(unit, len(items), verbose) as progress, blas().limit(limits=1):
        for result in joblib.Parallel(n_jobs, return_as="generator")(calls):
            progress.finish_round()
            yield result


def _run(job: Callable[[Any], T], item: Any, seed: int, unit: str) -> T:
    try:
        with blas().limit(limits=1), seeded(seed), _numpy_seeded(seed):
            return job(item)
    except Exception as error:
        message = f"The {unit} {item!r:.80} failed"
        if error.args and str(error) == error.args[0]:
            error.args = (f"{message}: {error}", *error.args[1:])
        else:
            error.add_note(message)
        raise


@contextmanager
def _numpy_seeded(seed: int) -> Iterator[None]:
    """scikit-learn's estimators draw from NumPy's own generator."""
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(seed)  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(state)  # noqa: NPY002


@functools.cache
def blas() -> Any:
    """The controls of the library that does NumPy's matrix products."""
    import threadpoolctl

    return threadpoolctl.ThreadpoolController().select(user_api="blas")
