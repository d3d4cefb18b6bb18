"""What the replay costs and gains: with the usual extras, in a short fit, and from each pass.

`extras` and `short` compare with another version of the library, in a folder made by, for example:
    git archive 29a44c7 tinygrad_edu | tar -x -C DIR
Each version runs in processes of its own, in turn, under the conditions of `training.py`.
"""

import json
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from measure import options, timed
from trainers import keras_style
from training import environment
from workloads import OTHERS, WORKLOADS

import tinygrad_edu as tg
from tinygrad_edu import nn

ALL = WORKLOADS | OTHERS
SMALL = ["tiny", "digits", "blobs", "deep"]
EXTRAS = ["nothing", "L2", "dropout", "batch norm", "accuracy", "compat", "batch callback"]


def network(name: str, extra: str = "nothing", **how: Any) -> Any:
    from tinygrad_edu.compat import tf

    keras = tf.keras
    layers = []
    for layer in keras_style(ALL[name], keras.layers if extra == "compat" else nn):
        layers.append(layer)
        if extra == "L2":
            layer.kernel_regularizer = nn.L2(0.001)
        layers += {"dropout": [nn.Dropout(0.2)], "batch norm": [nn.BatchNormalization()]}.get(extra, [])
    layers = layers[:-1] if extra in ("dropout", "batch norm") else layers
    model = (keras if extra == "compat" else tg).Sequential(layers)
    loss = (keras.losses if extra == "compat" else nn).SparseCategoricalCrossentropy(from_logits=True)
    model.compile("adam", loss, ["accuracy"] if extra == "accuracy" else [], **how)
    return model


def step_time(name: str, extra: str = "nothing", **how: Any) -> float:
    """Microseconds: the median over the epochs after the first."""
    work, times = ALL[name], []

    class Clock(tg.training.Callback):
        def on_epoch_end(self, epoch: int, logs: dict[str, float]) -> None:
            times.append(time.perf_counter())

    class EachStep(Clock):
        def on_train_batch_end(self, batch: int, logs: dict[str, float]) -> None:
            pass

    clock = EachStep() if extra == "batch callback" else Clock()
    epochs = 3 if work.filters else 6
    network(name, extra, **how).fit(*work.data(), work.batch, epochs, verbose=0, callbacks=[clock])
    return float(np.median(np.diff(times))) / work.steps * 1e6


def short_fit(name: str, steps: int) -> float:
    """Microseconds for a whole fit, its checks and any compiling included: the least of several."""
    work = ALL[name]
    X, y = (np.concatenate([part] * 3)[: steps * work.batch] for part in work.data())
    fits = (partial(network(name).fit, X, y, work.batch, verbose=0) for _ in range(3 if work.filters else 20))
    return min(timed(fit)[0] for fit in fits) * 1e6


def measured(task: str) -> dict[str, dict[str, float]]:
    if task == "extras":
        return {extra: {name: step_time(name, extra) for name in SMALL} for extra in EXTRAS}
    if task == "short":
        return {f"{n} steps": {name: short_fit(name, n) for name in ALL} for n in (1, 3, 10, 40)}
    if task == "compiling":  # the first in a process pays for imports too
        reports = {
            name: network(name, jit_compile=True).fit(*ALL[name].data(), ALL[name].batch, verbose=0)
            for name in ALL
        }
        return {"milliseconds": {name: 1000 * each.replay.compile_seconds for name, each in reports.items()}}
    from tinygrad_edu.compiler.passes import NAMES

    def slowdown(name: str, *left_out: str) -> float:
        before = step_time(name, jit_compile=True)
        with tg.training.without_passes(*left_out):
            return step_time(name, jit_compile=True) / before

    chosen = ["digits", "wide", "conv"]
    rows = {each: {name: slowdown(name, each) for name in chosen} for each in NAMES}
    plain = {name: step_time(name, jit_compile=False) / step_time(name) for name in chosen}
    return rows | {"all": {name: slowdown(name) for name in chosen}, "jit_compile=False": plain}


def in_a_process(task: str, library: str | Path) -> dict[str, dict[str, float]]:
    code = f"import json, replay; print(json.dumps(replay.measured({task!r})))"
    settings = environment(native=False) | {"PYTHONPATH": str(Path(library).resolve())}
    output = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parent, env=settings)
    return json.loads(output)


def main() -> None:
    chosen = options(__doc__, ["extras", "short", "compiling", "passes"], other="the other version's folder")
    compares, ours = chosen.task in ("extras", "short"), Path(__file__).parents[1]
    if compares and not (chosen.other and Path(chosen.other, "tinygrad_edu").is_dir()):
        sys.exit("Give --other a folder that holds another version's tinygrad_edu.")
    runs = [
        [in_a_process(chosen.task, each) for each in [ours, chosen.other][: 1 + compares]] for _ in range(3)
    ]
    print("Times as fast as the other version" if compares else "", "(the median of three runs)")
    for row, columns in runs[0][0].items():
        figures = (
            [run[1][row][name] / run[0][row][name] if compares else run[0][row][name] for run in runs]
            for name in columns
        )
        print(
            f"{row:20}", *(f"{n} {statistics.median(f):<6.2f}" for n, f in zip(columns, figures, strict=True))
        )


if __name__ == "__main__":
    main()
