"""What the benchmarks share."""

import argparse
import statistics
import time
import tracemalloc
from collections.abc import Callable, Sequence
from typing import Any

FASHION_MNIST_HELP = "a folder of Fashion-MNIST's four files; without it they are downloaded"


def timed(action: Callable[[], Any]) -> tuple[float, Any]:
    """Seconds, and the result."""
    start = time.perf_counter()
    result = action()
    return time.perf_counter() - start, result


def median_seconds(action: Callable[[], Any], runs: int = 5) -> float:
    return statistics.median(timed(action)[0] for _ in range(runs))


def peak_megabytes(action: Callable[[], Any]) -> float:
    """The most that the action allocates at once, NumPy's arrays included."""
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def options(description: str | None, tasks: Sequence[str] = (), **paths: str) -> argparse.Namespace:
    """Read which of the tasks to do, and an optional path for each keyword, which gives its help text."""
    parser = argparse.ArgumentParser(description=description)
    if tasks:
        parser.add_argument("task", choices=tasks)
    for name, text in paths.items():
        parser.add_argument(f"--{name.replace('_', '-')}", metavar="PATH", help=text)
    return parser.parse_args()
