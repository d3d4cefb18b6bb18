"""Running the checks of one exercise on a learner's code, in this process."""

import contextlib
import functools
import importlib
import warnings
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from tinygrad_edu.exercises import pictures
from tinygrad_edu.exercises.catalogue import Exercise
from tinygrad_edu.exercises.checks import CHECKS
from tinygrad_edu.exercises.checks.case import Case, Printed, Unwritten, Wrong
from tinygrad_edu.exercises.checks.describe import explain_error, place
from tinygrad_edu.exercises.finding import Finding
from tinygrad_edu.exercises.importing import importing_from
from tinygrad_edu.exercises.milestones import MILESTONES
from tinygrad_edu.exercises.stubs import given_names, given_rules

RESTORE = (
    "The file came with that. If it is lost, `learn reset DIR NAME` brings back the blank file, and puts a "
    "copy of yours in the folder called earlier."
)


def fresh_inputs(seed: int, name: str) -> np.random.Generator:
    """A seed gives a check the same inputs, whichever others have run before it."""
    return np.random.default_rng([seed, zlib.crc32(name.encode())])


def check_part(name: str, subject: Any, seed: int) -> Finding:
    """Check one function or class."""
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("default")
        try:
            CHECKS[name](subject, fresh_inputs(seed, name))
        except Wrong as wrong:
            picture = functools.partial(pictures.draw_graph, wrong.cards, name) if wrong.cards else None
            return Finding(False, wrong.message(name), picture, begun=not isinstance(wrong, Unwritten))
        except Exception as error:
            return _unusable(name, error)
    for warning in warned:
        if warning.category is RuntimeWarning and "encountered" in str(warning.message):
            return Finding(
                True,
                f'{name} gives the right answers, but on the way NumPy warns of "{warning.message}".\n'
                f"{place(warning.filename, warning.lineno)}\nIt is better to avoid that: see the hints.",
            )
    return Finding(True, "")


def check_file(exercise: Exercise, folder: Path, unfinished: Collection[str], seed: int) -> Finding:
    """Check each part of an exercise, up to the first that is wrong."""
    with importing_from(folder, unfinished) as finder:
        try:
            finding = _check_parts(exercise, _load(exercise, folder), seed)
        except Wrong as wrong:
            finding = Finding(False, wrong.message(exercise.file), begun=not isinstance(wrong, Unwritten))
        finding.stood_in = sorted(finder.stood_in)
        return finding


def run_milestone(exercise: Exercise, folder: Path, unfinished: Collection[str], seed: int) -> Finding:
    with importing_from(folder, unfinished) as finder, warnings.catch_warnings(action="ignore"):
        try:
            finding = MILESTONES[exercise.name](_load(exercise, folder), fresh_inputs(seed, "milestone"))
        except Wrong as wrong:
            finding = Finding(False, wrong.message("The milestone"))
        except Exception as error:
            finding = _unusable("The milestone's code", error)
        finding.stood_in = sorted(finder.stood_in)
        return finding


def _unusable(name: str, error: Exception) -> Finding:
    """For an answer so odd that merely looking at it raised an error."""
    return Finding(False, f"{name} gave something that could not be checked.\n\n{explain_error(error)}")


def _check_parts(exercise: Exercise, module: ModuleType, seed: int) -> Finding:
    remarks = []
    for done, name in enumerate(exercise.parts):
        finding = check_part(name, getattr(module, name), seed)
        if not finding.passed:
            if done:
                finding.message = f"Right so far: {', '.join(exercise.parts[:done])}.\n\n{finding.message}"
                finding.begun = True
            return finding
        remarks.append(finding.message)
    for op, rule in given_rules(exercise).items():
        key = getattr(np if op.startswith("np.") else module, op.removeprefix("np."), None)
        if getattr(module, "RULES", {}).get(key) is not getattr(module, rule):
            raise Wrong(f"does not enter {rule} in RULES under {op}, so backward cannot find it", [RESTORE])
    return Finding(True, "\n\n".join(filter(None, remarks)))


def _load(exercise: Exercise, folder: Path) -> ModuleType:
    if len(files := exercise.files_in(folder)) > 1:
        names = ", ".join(path.name for path in files)
        raise Wrong(f"is missing, and several files could be it: {names}", ["Give the right one that name."])
    if not files:
        raise Unwritten("is missing", ["`learn start DIR` writes it, and leaves the other files alone."])
    with _running_the_file():
        module = importlib.import_module(exercise.module)
    if missing := [name for name in given_names(exercise) if not hasattr(module, name)]:
        raise Wrong(f"does not define {', '.join(missing)}", [RESTORE])
    return module


@contextlib.contextmanager
def _running_the_file() -> Iterator[None]:
    try:
        with contextlib.redirect_stdout(Printed()):
            yield
    except BaseException as error:
        raise Case({}).wrong(
            "stopped with an error before anything could be checked", explain_error(error)
        ) from None
