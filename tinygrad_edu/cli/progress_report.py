"""How `learn` lays out a learner's progress, and the verdict on one exercise."""

import shutil
import textwrap
from pathlib import Path

from tinygrad_edu.exercises.catalogue import TRACKS, Exercise
from tinygrad_edu.exercises.finding import Finding
from tinygrad_edu.exercises.milestones import MILESTONES
from tinygrad_edu.support.printing import printable

COLUMN = 24


def say(words: str) -> None:
    print(printable(words), flush=True)


def _width() -> int:
    return min(shutil.get_terminal_size((100, 24)).columns, 100)


def progress(found: dict[Exercise, Finding]) -> str:
    """Each track's score, and a box for each of its exercises."""
    lines, across = [], max(_width() // COLUMN, 1)
    for track in TRACKS.values():
        if its := {each: finding for each, finding in found.items() if each.track == track}:
            lines.append(
                f"The {track} track: {sum(finding.passed for finding in its.values())} of {len(its)}"
            )
            boxes = [_box(*pair).ljust(COLUMN) for pair in its.items()]
            down = -(-len(boxes) // across)
            lines += [f"  {''.join(boxes[row::down])}".rstrip() for row in range(down)]
    return "\n".join([*lines, "[x] passes   [~] begun   * a milestone, with something to look at", ""])


def _box(exercise: Exercise, finding: Finding) -> str:
    mark = "x" if finding.passed else "~" if finding.begun else " "
    return f"[{mark}] {exercise.module}{' *' if exercise.name in MILESTONES else ''}"


def verdict(exercise: Exercise, finding: Finding) -> str:
    state = "PASSED" if finding.passed else "NOT YET" if finding.begun else "TO DO"
    if finding.waiting:
        state = "WAITING"
    title = f"── {state}: {exercise.title} ({exercise.file}) ".ljust(_width() - 1, "─")
    return "\n".join([title, "", *map(_wrapped, finding.message.splitlines()), ""])


def _wrapped(line: str) -> str:
    """Prose is wrapped. Code and arrays, which are indented, and paths are left whole."""
    if line.startswith(" "):
        return line
    return textwrap.fill(line, _width() - 1, break_long_words=False, break_on_hyphens=False)


def advice(path: Path, finding: Finding, hint_command: str) -> str:
    opening = "" if finding.begun else f"Open {path} in your editor. The top of the file says what to do.\n"
    return f"{opening}For a hint: {hint_command}\n"
