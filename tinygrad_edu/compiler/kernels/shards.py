"""Sharing a kernel's work among threads. NumPy lets go of Python's lock while it computes."""

import math
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any, TypeVar

import numpy as np

from tinygrad_edu.autograd.graph import switched
from tinygrad_edu.autograd.ops.linalg import matmul
from tinygrad_edu.compiler.numpy_calls import NumPyCall
from tinygrad_edu.compiler.program import Program, Step
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.parallel import blas

T = TypeVar("T")

# In multiplications. OpenBLAS starts to share a product among its threads well before that pays.
SHARED_BY_BLAS, LARGE_PRODUCT = 2**18, 2**21

_limiting = threading.Lock()
_helpers: ContextVar[tuple[ThreadPoolExecutor, int] | None] = ContextVar("helpers", default=None)


class Sharded(NumPyCall):
    """A kernel that works on several threads. It writes its result into `out`."""


def thread_count() -> int:
    """As many as BLAS may use, so that a limit on that holds for us too.

    threadpoolctl cannot see Apple's Accelerate. Finding no BLAS does not mean that there is one core.
    """
    return int(min((library["num_threads"] for library in blas().info()), default=os.cpu_count() or 1))


def threads_for(program: Program) -> Callable[[], AbstractContextManager[Any]]:
    """How the cores are best used while this program runs."""
    if any(isinstance(step.op, Sharded) for step in program.steps):
        return our_threads
    largest = max(map(multiplications, program.steps), default=0)
    return one_blas_thread if SHARED_BY_BLAS < largest < LARGE_PRODUCT else nullcontext


def multiplications(step: Step) -> int:
    """In a product of two matrices. Any other step counts as 0."""
    is_product = step.op is matmul and all(len(x.shape) == 2 for x in step.inputs)
    return math.prod(step.inputs[0].shape) * step.result.shape[1] if is_product else 0


def one_blas_thread() -> AbstractContextManager[Any]:
    """The limit holds for the whole process. Of two fits at once, only the one that sets it may lift it."""
    with _limiting:
        limit: AbstractContextManager[Any] = blas().limit(limits=1) if thread_count() > 1 else nullcontext()
    return limit


@contextmanager
def our_threads() -> Iterator[None]:
    """Meanwhile BLAS keeps to the thread that calls it, or its threads and ours would fight for the cores."""
    if (others := thread_count() - 1) < 1:
        yield
        return
    with one_blas_thread(), ThreadPoolExecutor(others) as pool, switched(_helpers, (pool, others)):
        yield


def for_each_shard(job: Callable[[slice], T], shards: Sequence[slice]) -> list[T]:
    """The results, in the shards' order, so that they do not depend on which thread did which."""
    waiting, results = iter(list(enumerate(shards))), {}

    def work() -> None:
        with np.errstate(all="ignore"):  # overflow is looked for once, after the step
            for i, shard in waiting:
                results[i] = job(shard)

    pool, count = _helpers.get() or (None, 0)
    others = [pool.submit(work) for _ in range(min(count, len(shards) - 1))] if pool else []
    work()
    for other in others:
        other.result()
    return [results[i] for i in range(len(shards))]


def cut(rows: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, rows, size)]


def product_in_shards(a: Array, b: Array, out: Array) -> None:
    """`a @ b`, with some of the rows for each thread."""
    _, others = _helpers.get() or (None, 0)
    size = max(-(-len(a) // (others + 1)), 16)
    for_each_shard(lambda rows: np.matmul(a[rows], b, out=out[rows]), cut(len(a), size))
