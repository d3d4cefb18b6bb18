"""Running independent jobs: here, on other cores, or on whatever cluster joblib has been told of."""

import functools
import pickle
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any, TypeVar

import numpy as np

from tinygrad_edu.support.packages import require
from tinygrad_edu.support.progress import Progress
from tinygrad_edu.support.random import generator, seeded, undisturbed

T = TypeVar("T")

_numpys_generator = threading.RLock()
_has_numpys_generator: ContextVar[bool] = ContextVar("has_numpys_generator", default=False)


def run_jobs(
    job: Callable[[Any], T],
    items: Sequence[Any],
    unit: str,
    n_jobs: int | None,
    verbose: int,
    runs_users_code: bool = True,
) -> Iterator[T]:
    """Yield `job(item)` for each item, in order.

    Each job has its own seed and one BLAS thread, so the results do not depend on where it runs, and
    the workers do not fight over the cores.
    """
    require("joblib")
    import joblib

    seeds = generator().integers(2**32, size=len(items)).tolist()
    if runs_users_code and _has_numpys_generator.get():  # other threads would wait for this one for ever
        n_jobs = 1
    # The "multiprocessing" back end gives its results all at once, and cannot send a lambda by itself.
    is_limited = not joblib.parallel.get_active_backend()[0].supports_return_generator
    tasks = ((job, unit, runs_users_code, item, seed) for item, seed in zip(items, seeds, strict=True))
    calls = (
        joblib.delayed(_run_packed)(_packed(t)) if is_limited else joblib.delayed(_run)(*t) for t in tasks
    )
    with Progress(unit, len(items), verbose) as progress, blas().limit(limits=1):
        for result in joblib.Parallel(n_jobs, return_as="list" if is_limited else "generator")(calls):
            progress.finish_round()
            yield pickle.loads(result) if is_limited else result


def _packed(thing: Any) -> bytes:
    import joblib

    return pickle.dumps(joblib.wrap_non_picklable_objects(thing, keep_wrapper=False))


def _run_packed(task: bytes) -> bytes:
    return _packed(_run(*pickle.loads(task)))


def _run(job: Callable[[Any], T], unit: str, runs_users_code: bool, item: Any, seed: int) -> T:
    try:
        with _numpy_seeded(seed) if runs_users_code else nullcontext(), blas().limit(limits=1), seeded(seed):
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
    """scikit-learn draws from NumPy's own generator. A process has only one, so its threads take turns."""
    with _numpys_generator, undisturbed():
        token = _has_numpys_generator.set(True)
        np.random.seed(seed)  # noqa: NPY002
        try:
            yield
        finally:
            _has_numpys_generator.reset(token)


@functools.cache
def blas() -> Any:
    """The controls of the library that does NumPy's matrix products."""
    require("threadpoolctl")
    import threadpoolctl

    return threadpoolctl.ThreadpoolController().select(user_api="blas")
