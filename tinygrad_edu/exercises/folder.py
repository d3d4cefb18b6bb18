"""A learner's folder: filling it with stubs, counting the hints taken, and starting an exercise again."""

import itertools
from pathlib import Path

from tinygrad_edu.exercises.catalogue import Exercise, all_exercises
from tinygrad_edu.exercises.stubs import stub_of
from tinygrad_edu.support.files import write_file

DEFAULT_FOLDER = Path("my-exercises")
HINTS = ("the idea", "the formula", "a skeleton")


def start(folder: Path) -> list[Exercise]:
    """Write the stub of each exercise that has no file yet, and return those exercises."""
    missing = [each for each in all_exercises() if not (folder / each.file).exists()]
    for exercise in missing:
        write_file(folder / exercise.file, stub_of(exercise).encode())
    return missing


def holds_exercises(folder: Path) -> bool:
    return any(each.files_in(folder) for each in all_exercises())


def take_hint(folder: Path, exercise: Exercise) -> int:
    """How many of the exercise's hints to show: one more than last time, while there are more."""
    tally = _tally(folder, exercise)
    taken = min(tally.stat().st_size + 1 if tally.exists() else 1, len(HINTS))
    write_file(tally, b"|" * taken)
    return taken


def reset(folder: Path, exercise: Exercise) -> Path | None:
    """Put the stub back, and return the path of a copy of the work that it replaced, if there was any."""
    path, stub, copy = folder / exercise.file, stub_of(exercise).encode(), None
    if path.exists() and path.read_bytes() != stub:
        names = (folder / "earlier" / f"{exercise.module}-{n}.py" for n in itertools.count(1))
        copy = next(name for name in names if not name.exists())
        write_file(copy, path.read_bytes())
    write_file(path, stub)
    _tally(folder, exercise).unlink(missing_ok=True)
    return copy


def _tally(folder: Path, exercise: Exercise) -> Path:
    """A file with one stroke for each hint taken."""
    return folder / ".hints" / exercise.module
