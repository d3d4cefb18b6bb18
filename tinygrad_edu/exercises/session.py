"""Checking a folder: which exercises to run, in what order, and when the reference stands in."""

import secrets
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from tinygrad_edu.exercises.catalogue import Exercise, all_exercises
from tinygrad_edu.exercises.finding import Finding
from tinygrad_edu.exercises.milestones import MILESTONES
from tinygrad_edu.exercises.stubs import solution_of
from tinygrad_edu.exercises.supervisor import Worker

LARGEST_FILE = 1_000_000  # bytes; the longest solution has under 5,000
TOO_LARGE = f"The file is over the limit of {LARGEST_FILE:,} bytes. Take out whatever is not code."


@dataclass(frozen=True)
class Settings:
    seed: int = field(default_factory=lambda: secrets.randbelow(10**6))
    seconds: float = 5
    milestone_seconds: float = 60
    megabytes: int = 2000
    marking: bool = False  # if so, nothing is drawn, and the reference stands in at milestones too


def check_folder(
    folder: Path, exercises: Iterable[Exercise], settings: Settings
) -> Iterator[tuple[Exercise, Finding]]:
    """What is found for each exercise, as soon as it is known."""
    with Worker(folder, settings.megabytes) as worker:
        session = Session(folder, settings, worker)
        for exercise in exercises:
            yield exercise, session.check(exercise)


class Session:
    def __init__(self, folder: Path, settings: Settings, worker: Worker) -> None:
        self.folder, self.settings, self.worker = folder, settings, worker
        self.found: dict[Exercise, Finding] = {}  # for each exercise's own functions, without its milestone

    def check(self, exercise: Exercise) -> Finding:
        finding = self._check_functions(exercise, draw=True)
        notes = [finding.message]
        if finding.passed and exercise.name in MILESTONES:
            if finding.stood_in and not self.settings.marking:
                return Finding(False, _waiting_for(finding.stood_in), waiting=True)
            finding = self._ask(exercise, milestone=True, draw=True)
            notes.append(finding.message)
        if finding.stood_in and finding.begun:
            notes.append(_standing_in(finding.stood_in))
        if finding.passed and not self.settings.marking:
            notes.append(exercise.lesson)
        return replace(finding, message="\n\n".join(filter(None, notes)))

    def _check_functions(self, exercise: Exercise, draw: bool = False) -> Finding:
        if exercise not in self.found:
            path = exercise.path_in(self.folder)
            if path.is_file() and path.stat().st_size > LARGEST_FILE:
                self.found[exercise] = Finding(False, TOO_LARGE)
            else:
                for earlier in self._mentioned(exercise):
                    self._check_functions(earlier)
                self.found[exercise] = self._ask(exercise, milestone=False, draw=draw)
        return self.found[exercise]

    def _mentioned(self, exercise: Exercise) -> list[Exercise]:
        """The earlier exercises that it may import: those named in its solution or the learner's file."""
        path, exercises = exercise.path_in(self.folder), all_exercises()
        source = solution_of(exercise).encode() + (path.read_bytes() if path.is_file() else b"")
        return [each for each in exercises[: exercises.index(exercise)] if each.module.encode() in source]

    def _ask(self, exercise: Exercise, milestone: bool, draw: bool) -> Finding:
        return self.worker.ask(
            self.settings.milestone_seconds if milestone else self.settings.seconds,
            exercise=exercise.module,
            milestone=milestone,
            unfinished=[each.module for each, finding in self.found.items() if not finding.passed],
            seed=self.settings.seed,
            pictures=str(self.folder.resolve() / "pictures") if draw and not self.settings.marking else None,
        )


def _files(modules: list[str]) -> str:
    return ", ".join(f"{module}.py" for module in modules)


def _standing_in(modules: list[str]) -> str:
    return textwrap.fill(
        f"The reference solution stood in for what does not pass yet: {_files(modules)}.", 100
    )


def _waiting_for(modules: list[str]) -> str:
    return textwrap.fill(
        "Everything in this file is right. But this is a milestone, which runs only your own code, so the "
        f"reference solution cannot stand in. First finish: {_files(modules)}.",
        100,
    )
