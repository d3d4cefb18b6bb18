"""The engine's costs: time per op beside PyTorch, a million-op chain, and the time to import."""

import compileall
import gc
import resource
import statistics
import subprocess
import sys
from functools import partial
from typing import Any

import numpy as np
from measure import median_seconds, timed

import tinygrad_edu as tg


def chain(x: Any, ops: int) -> None:
    y = x
    for _ in range(ops // 4):
        y = (y * x + 0.5 - x).tanh()
    y.sum().backward()


def ours(ops: int) -> None:
    chain(tg.Tensor(np.linspace(0, 1, 8), requires_grad=True), ops)


def main() -> None:
    short, long = (median_seconds(partial(ours, ops), 3) for ops in (100_000, 1_000_000))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(
        f"A million ops: {long:.1f} s, {long / short:.1f} times as long as 100,000; "
        f"the process peaks at {peak:.0f} MB"
    )

    compileall.compile_dir(tg.__path__[0], quiet=1)  # as pip does when it installs a package

    def importing(module: str) -> float:
        return timed(partial(subprocess.run, [sys.executable, "-c", f"import {module}"], check=True))[0]

    library, numpy = np.median([[importing("tinygrad_edu"), importing("numpy")] for _ in range(21)], axis=0)
    print(
        f"Start and import: {1000 * library:.0f} ms, "
        f"{library / numpy:.2f} times NumPy's {1000 * numpy:.0f} ms"
    )

    import torch

    def theirs(ops: int) -> None:
        chain(torch.linspace(0, 1, 8, dtype=torch.float64, requires_grad=True), ops)

    gc.collect()
    times = [[1000 * timed(partial(run, 1000))[0] for run in (ours, theirs)] for _ in range(200)]
    print(
        "Forward and backward, µs per op: ours {:.1f}, PyTorch {:.1f}".format(
            *map(statistics.median, zip(*times, strict=True))
        )
    )


if __name__ == "__main__":
    main()
