"""The engine's costs: time per op beside PyTorch, long graphs, and the time to import."""

import compileall
import resource
import subprocess
import sys
from functools import partial
from typing import Any

import numpy as np
from measure import median_seconds, options, timed

import tinygrad_edu as tg


def mixed(y: Any, x: Any) -> Any:
    return (y * x + 0.5 - x).tanh()


def with_numbers(y: Any, x: Any) -> Any:
    return (y * 0.9 + 0.5).tanh() - 0.1


def chain(x: Any, ops: int, four_ops: Any = mixed) -> None:
    y = x
    for _ in range(ops // 4):
        y = four_ops(y, x)
    y.sum().backward()


def ours(ops: int, four_ops: Any = mixed) -> None:
    chain(tg.Tensor(np.linspace(0, 1, 8), requires_grad=True), ops, four_ops)


def per_op() -> None:
    import torch

    def theirs(ops: int, four_ops: Any) -> None:
        chain(torch.linspace(0, 1, 8, dtype=torch.float64, requires_grad=True), ops, four_ops)

    for four_ops in mixed, with_numbers:
        times = np.array(
            [[1000 * timed(partial(run, 1000, four_ops))[0] for run in (ours, theirs)] for _ in range(300)]
        )
        figures = four_ops.__name__, *np.median(times, 0), np.median(times[:, 0] / times[:, 1])
        print("Forward and backward, {}: {:.1f} µs an op, PyTorch {:.1f}, ratio {:.2f}".format(*figures))


def long_chain() -> None:
    short, long = (median_seconds(partial(ours, ops), 3) for ops in (100_000, 1_000_000))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(
        f"A million ops: {long:.1f} s, {long / short:.1f} times as long as 100,000; "
        f"the process peaks at {peak:.0f} MB"
    )


def slices() -> None:
    def backward(steps: int) -> float:
        x = tg.Tensor(np.ones((32, steps, 32)), requires_grad=True)
        return timed(sum(x[:, t] for t in range(steps)).sum().backward)[0]

    for steps in 200, 400, 800, 1600:
        seconds = np.median([backward(steps) for _ in range(5)])
        print(f"Backward through x[:, t] for {steps} steps: {1000 * seconds:.0f} ms")


def writing() -> None:
    for ops in 5_000, 50_000:
        y = x = tg.Tensor(np.linspace(0, 1, 8), requires_grad=True)
        for _ in range(ops // 4):
            y = mixed(y, x)
        print(f"to_python of {ops:,} ops: {timed(partial(tg.to_python, y))[0]:.1f} s")


def start_up() -> None:
    compileall.compile_dir(tg.__path__[0], quiet=1)  # as pip does when it installs a package

    def importing(module: str) -> float:
        return timed(partial(subprocess.run, [sys.executable, "-c", f"import {module}"], check=True))[0]

    library, numpy = np.median([[importing("tinygrad_edu"), importing("numpy")] for _ in range(21)], axis=0)
    print(
        f"Start and import: {1000 * library:.0f} ms, "
        f"{library / numpy:.2f} times NumPy's {1000 * numpy:.0f} ms"
    )


if __name__ == "__main__":
    tasks = {
        "per-op": per_op,
        "long-chain": long_chain,
        "slices": slices,
        "writing": writing,
        "import": start_up,
    }
    tasks[options(__doc__, list(tasks)).task]()
