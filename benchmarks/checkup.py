"""How often the check-up is right, on broken and sound trainings; and how long it takes.

`worked` are the trainings with which its rules were worked out, and `held-out` were written afterwards. Each
is checked up before training and after it. A cure helps if a whole new training, which follows its text,
takes a tenth off the validation loss. `lessons` checks up every network that the tutorials and docs train.
"""

import functools
import importlib
import io
import re
import runpy
import sys
import tempfile
from collections import Counter
from contextlib import chdir, redirect_stdout
from pathlib import Path
from types import FrameType

import numpy as np
from measure import median_seconds, options, peak_megabytes

import tinygrad_edu as tg
from tinygrad_edu import nn

sys.path.insert(0, str(Path(__file__).parents[1]))
recipes = importlib.import_module("tests.checkups.recipes")


def judge(module: str) -> None:
    collection, counts = importlib.import_module(f"tests.checkups.{module}"), Counter[str]()
    for recipe in [*collection.BROKEN, *collection.SOUND]:
        data = recipe.data()
        model = recipes.compiled(recipe, data)
        before = recipes.check(recipe, model, data).findings
        warned = recipes.train(recipe, model, data)
        after = recipes.check(recipe, model, data).findings
        notes = []
        for when, findings in ("before", before), ("after", after):
            if when == "before" and recipe.causes == "overfitting":  # which has yet to happen
                continue
            if recipe.causes:
                results = {"true cause first": bool(findings) and findings[0].kind in recipe.causes.split()}
                together = [each for each in findings if each.trial and each.trial == findings[0].trial]
                results["its cure helps"] = helps = bool(findings) and recipes.helps(
                    recipe, model, findings[:1]
                )
                results["the cures tried with it help"] = (
                    recipes.helps(recipe, model, together) if len(together) > 1 else helps
                )
            else:
                results = {"sound, no finding": not findings}
                if when == "after":
                    results["sound, fit is quiet"] = not warned
            for what, is_right in results.items():
                counts[f"{when} training: {what}"] += is_right
                counts[f"of {when} training: {what}"] += 1
                notes += [] if is_right else [f"NOT {when} training: {what}"]
        kinds = " | ".join(
            ", ".join(finding.kind for finding in findings) or "-" for findings in (before, after)
        )
        print(f"{recipe.name:46}{kinds}  {'; '.join(notes)}", flush=True)
    for what in sorted(what for what in counts if not what.startswith("of ")):
        print(f"{what}: {counts[what]} of {counts[f'of {what}']}")


def time_it() -> None:
    X, y = tg.data.load_digits()
    X = X / 16

    def network(optimizer: nn.Optimizer, *hidden: nn.Layer) -> tg.Model:
        tg.set_seed(0)
        model = tg.Sequential([*(hidden or (nn.Dense(25, "relu"), nn.Dense(15, "relu"))), nn.Dense(10)])
        model.compile(optimizer, nn.SparseCategoricalCrossentropy(from_logits=True))
        return model

    def report(name: str, model: tg.Model, X: np.ndarray, y: np.ndarray, runs: int = 3) -> None:
        seconds = median_seconds(lambda: tg.checkup(model, X, y), runs)
        print(
            f"{name:36}{seconds:6.2f} s {peak_megabytes(lambda: tg.checkup(model, X, y)):6.0f} MB", flush=True
        )

    report("digits, sound", network(nn.Adam()), X, y)
    report("digits, Adam(0.5)", network(nn.Adam(0.5)), X, y)
    report("digits, SGD(1e-5)", network(nn.SGD(1e-5)), X, y)
    report("digits, divided twice", network(nn.Adam()), X / 255, y)
    report("digits, shuffled labels", network(nn.Adam()), X, np.random.default_rng(0).permutation(y))
    report(
        "digits, eight sigmoid layers",
        network(nn.SGD(0.1), *(nn.Dense(25, "sigmoid") for _ in range(8))),
        X,
        y,
    )
    for rows in 10**4, 10**5, 10**6, 10**7:
        many = np.resize(X.astype(np.float16), (rows, 64)), np.resize(y, rows)
        report(f"{rows:,} rows", network(nn.Adam()), *many)
    large = np.kron(X.reshape(-1, 8, 8), np.ones((4, 4)))[:, 2:30, 2:30, None]
    wide = nn.Flatten(), nn.Dense(256, "relu"), nn.Dense(128, "relu")
    report("784-256-128-10", network(nn.Adam(), *wide), large, y, 1)
    blocks = (layer for n in (32, 64) for layer in (nn.Conv2D(n, 3, activation="relu"), nn.MaxPooling2D()))
    report("28×28, 32 and 64 filters", network(nn.Adam(), *blocks, nn.Flatten()), large, y, 1)


def lessons() -> None:
    """Each `fit` is followed by a check-up, and any finding is printed with the line that trained it."""
    fit, root, counts = tg.Model.fit, Path(__file__).resolve().parents[1], Counter[str]()

    @functools.wraps(fit)  # compat reads its signature
    def fit_and_check(
        model: tg.Model, x: object, y: object = None, *more: object, **options: object
    ) -> object:
        history = fit(model, x, y, *more, **options)
        if y is not None and model.loss and not isinstance(y, dict | tuple | list):  # of one output
            findings = [finding.kind for finding in tg.checkup(model, x, y).findings]
            counts["with a finding" if findings else "with none"] += 1
            if findings:
                frame = users_frame_above(sys._getframe(1))
                print(f"{frame.f_code.co_filename}:{frame.f_lineno}", findings, file=sys.stderr, flush=True)
        return history

    tg.Model.fit = fit_and_check
    with tempfile.TemporaryDirectory() as folder, chdir(folder), redirect_stdout(io.StringIO()):
        sys.path.append(folder)  # one page imports a program that it has written
        for script in sorted((root / "tutorials").glob("[0-9]*.py")):
            runpy.run_path(str(script))
        for page in sorted((root / "docs").glob("*.md")):
            blocks = re.findall(r"(<!-- not run.*\n)?```python\n((?s:.*?))```", page.read_text("utf-8"))
            code = "".join(code for excuse, code in blocks if not excuse)
            exec(compile(code, page.name, "exec"), {"__name__": page.stem})
    print("Trainings:", dict(counts))


def users_frame_above(frame: FrameType) -> FrameType:
    while frame.f_back and frame.f_globals["__name__"].startswith(("tinygrad_edu", "joblib")):
        frame = frame.f_back
    return frame


if __name__ == "__main__":
    tasks = {
        "worked": lambda: judge("collection"),
        "held-out": lambda: judge("held_out"),
        "lessons": lessons,
        "time": time_it,
    }
    tasks[options(__doc__, list(tasks)).task]()
