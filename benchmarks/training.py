"""Time a training step beside PyTorch, JAX and TensorFlow: python benchmarks/training.py

Each framework runs in a process of its own, in turn, several times. One that is not installed is
skipped. A step's time is the median over the epochs after the first, and then over the runs. A ratio
is the median of the ratios within each run, as a shared machine's speed drifts between runs.

All get the same setting of glibc's allocator, which we would otherwise arrange for ourselves alone. All are
held to AVX2, as on most laptops, unless you give --native.
"""

import argparse
import importlib.util
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from numpy._core._multiarray_umath import __cpu_dispatch__, __cpu_features__
from workloads import OTHERS, WORKLOADS

NEEDS = {
    "ours": "tinygrad_edu",
    "ours_by_hand": "tinygrad_edu",
    "torch": "torch",
    "jax": "jax",
    "tensorflow": "tensorflow",
    "floor": "numpy",
}

LEVEL = {
    "KERAS_BACKEND": "tensorflow",
    "MALLOC_MMAP_THRESHOLD_": "1000000000",
    "MALLOC_TRIM_THRESHOLD_": "1000000000",
}
AVX2 = {
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": " ".join(
        name for name in __cpu_dispatch__ if "AVX512" in name or "V4" in name
    ),
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}


def environment(native: bool) -> dict[str, str]:
    return os.environ | LEVEL | (AVX2 if __cpu_features__.get("AVX512F") and not native else {})


def run(trainer: str, name: str, native: bool) -> list[float]:
    """Microseconds a step, the late epochs' time over the early ones', MB, seconds to one epoch."""
    command = [sys.executable, str(Path(__file__).with_name("trainers.py")), trainer, name]
    start = time.time()
    done = subprocess.run(command, capture_output=True, text=True, env=environment(native))
    if done.returncode:
        sys.exit(f"{trainer} failed on {name}:\n{done.stderr}")
    result = json.loads(done.stdout.splitlines()[-1])
    if trainer != "floor" and not result["losses"][-1] < 0.9 * result["losses"][0]:
        sys.exit(f"The loss of {trainer} did not fall on {name}: {result['losses']}")
    steps = np.diff(result["times"]) / (WORKLOADS | OTHERS)[name].steps * 1e6
    early, late = (np.median(half) for half in np.array_split(steps, 2))
    return [np.median(steps), late / early, result["peak_mb"], result["times"][0] - start]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", default=[*WORKLOADS, *OTHERS])
    parser.add_argument("--trainers", nargs="+", default=list(NEEDS), choices=NEEDS)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--native", action="store_true", help="let every framework use AVX-512")
    options = parser.parse_args()
    trainers = [each for each in options.trainers if importlib.util.find_spec(NEEDS[each])]
    print("Skipped, as not installed:", sorted(set(options.trainers) - set(trainers)) or "none")

    for name in options.workloads:
        runs = np.array(
            [[run(trainer, name, options.native) for trainer in trainers] for _ in range(options.runs)]
        )
        ratios = np.percentile(runs[:, :, 0] / runs[:, :1, 0], [50, 0, 100], axis=0).T
        print(
            f"\n{name:14}  µs a step  × {trainers[0]:5} (least, most)  late/early  peak MB  s to first epoch"
        )
        for trainer, (step, drift, peak, first), ratio in zip(
            trainers, np.median(runs, 0), ratios, strict=True
        ):
            spread = "{:8.2f} ({:5.2f}, {:5.2f})".format(*ratio)
            print(f"{trainer:14} {step:10,.0f} {spread} {drift:10.2f} {peak:8.0f} {first:17.2f}")


if __name__ == "__main__":
    main()
