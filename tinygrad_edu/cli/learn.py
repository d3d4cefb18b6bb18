"""What each command of `tinygrad-edu learn` does."""

import argparse
import json
import os
import sys
import textwrap
from pathlib import Path
from typing import Any

from tinygrad_edu.cli.progress_report import advice, progress, say, verdict
from tinygrad_edu.exercises import folder as workspace
from tinygrad_edu.exercises import grading
from tinygrad_edu.exercises.catalogue import Exercise, all_exercises, find, select
from tinygrad_edu.exercises.finding import Finding
from tinygrad_edu.exercises.milestones import MILESTONES
from tinygrad_edu.exercises.session import Settings, check_folder
from tinygrad_edu.exercises.stubs import solution_of
from tinygrad_edu.support.errors import number, whole_number
from tinygrad_edu.support.text import command_line


def run(options: argparse.Namespace) -> None:
    try:
        options.action(options)
    except KeyboardInterrupt:
        sys.exit(0 if options.action in (begin, watch) else 130)  # Ctrl-C is how watching is meant to end


def begin(options: argparse.Namespace) -> None:
    workspace.start(options.folder)
    watch(options)


def start(options: argparse.Namespace) -> None:
    written, first = workspace.start(options.folder), options.folder / all_exercises()[0].file
    kept = len(all_exercises()) - len(written)
    say(
        f"Wrote {len(written)} exercises into {options.folder}"
        + (f", and left {kept} as they were." if kept else ".")
    )
    say(f"Open {first} in your editor. To have your work checked each time you save, run:")
    say(f"    {typed('watch', options.folder)}")


def check(options: argparse.Namespace) -> None:
    chosen = select([options.name] if options.name else [])
    found = dict(check_folder(_started(options.folder), chosen, _settings(options)))
    if options.json:
        rows = [
            {"name": e.name, "file": e.file, "passed": f.passed, "message": f.message}
            for e, f in found.items()
        ]
        print(json.dumps(rows, indent=2))
    else:
        if len(found) > 1:
            say(progress(found))
        if shown := chosen[0] if len(chosen) == 1 else _next(found):
            _show(options.folder, shown, found[shown])
    if not all(finding.passed for finding in found.values()):
        sys.exit(1)


def watch(options: argparse.Namespace) -> None:
    import watchfiles

    folder, found = _started(options.folder), dict[Exercise, Finding]()
    # The first, empty, batch of changes comes once the watching has begun, so no save can be missed.
    batches = watchfiles.watch(folder, recursive=False, yield_on_timeout=True, rust_timeout=300)
    for changes in batches:
        names = {Path(path).name for _, path in changes}
        saved = [each for each in all_exercises() if each.path_in(folder).name in names]
        if found and not saved:
            continue
        waiting = [each for each in found if found[each].waiting and each not in saved]
        due = [each for each in all_exercises() if each in saved + waiting or each not in found]
        found |= check_folder(folder, due, Settings())
        found |= check_folder(folder, _milestones_in_doubt(found, saved), Settings())
        say("\n" + progress(found))
        unlocked = [each for each in waiting if not found[each].waiting]
        shown = saved[:1] + unlocked or list(filter(None, [_next(found)]))
        for exercise in shown:
            _show(folder, exercise, found[exercise])
        if shown and found[shown[0]].passed and (following := _next(found, after=shown[0])):
            say(f"Next: open {folder / following.file}\n")
        say("Watching: save a file to have it checked. Ctrl-C stops, and your work stays.")


def hint(options: argparse.Namespace) -> None:
    exercise = find(options.name)
    taken = workspace.take_hint(_started(options.folder), exercise)
    say(f"Hint {taken} of {len(exercise.hints)} for {exercise.file}: {workspace.HINTS[taken - 1]}\n")
    say(textwrap.indent(exercise.hints[taken - 1], "    ") + "\n")
    if taken < len(exercise.hints):
        say("Ask again for the next hint.")
    else:
        say(f"That is the last hint. To see a whole answer: {typed('solution', options.folder, exercise)}")


def solution(options: argparse.Namespace) -> None:
    print(solution_of(find(options.name)), end="")


def reset(options: argparse.Namespace) -> None:
    exercise = find(options.name)
    copy = workspace.reset(_started(options.folder), exercise)
    say(f"{exercise.file} is as it was at the start." + (f" Your work is kept in {copy}" if copy else ""))


def grade(options: argparse.Namespace) -> None:
    if options.out.is_dir():
        raise ValueError(
            f"--out names the spreadsheet to write, such as marks.csv, but {options.out} is a folder."
        )
    exercises, students = select(options.only), grading.students_in(options.folder, options.out)
    settings = _settings(
        options,
        seconds=number("--seconds", options.seconds, 0.01, 86_400),
        milestone_seconds=number("--milestone-seconds", options.milestone_seconds, 0.01, 86_400),
        megabytes=whole_number("--megabytes", options.megabytes, 300),
        marking=True,
    )
    say(f"Marking {len(students)} folders with the seed {settings.seed}.")
    for stray in sorted(filter(Path.is_file, options.folder.glob("[!.]*"))):
        say(f"Not marked: {stray.name!r} is not a folder. If it is a student's archive, unpack it.")
    rows = []
    for student, marks, remark in grading.mark_class(students, exercises, settings):
        grading.write_report(options.out, student, marks, settings.seed)
        say(f"{grading.score(marks):4} of {len(marks)}  {student!r}  {remark}".rstrip())
        rows.append((student, marks, remark))
    grading.write_spreadsheet(options.out, exercises, rows)
    say(f"Wrote {options.out}, and a results.json for each student in {grading.reports_folder(options.out)}")


def typed(command: str, folder: Path, exercise: Exercise | None = None) -> str:
    """A command as this user would type it. run.py says how it was started."""
    words = ["learn", command, str(folder), *([exercise.name] if exercise else [])]
    return f"{os.environ.get('TINYGRAD_EDU_COMMAND', 'tinygrad-edu')} {command_line(words)}"


def _settings(options: argparse.Namespace, **limits: Any) -> Settings:
    if options.seed is not None:
        limits["seed"] = whole_number("--seed", options.seed, 0)
    return Settings(**limits)


def _started(folder: Path) -> Path:
    if workspace.holds_exercises(folder):
        return folder
    try:
        exercise = find(str(folder))
    except ValueError:
        raise ValueError(
            f"There are no exercises in {folder}. To write them there: {typed('start', folder)}"
        ) from None
    example = typed("check", folder.parent if folder.is_file() else workspace.DEFAULT_FOLDER, exercise)
    raise ValueError(f"Name the folder first, and then the exercise, as in: {example}")


def _milestones_in_doubt(found: dict[Exercise, Finding], saved: list[Exercise]) -> list[Exercise]:
    """Those that had passed, but may rest on a file that has just been broken."""
    broken = [each for each in saved if not found[each].passed]
    passed = [each for each in found if each.name in MILESTONES and found[each].passed]
    return [each for each in passed if any(b.track == each.track and b.module < each.module for b in broken)]


def _next(found: dict[Exercise, Finding], after: Exercise | None = None) -> Exercise | None:
    """The exercise to turn to: the next that does not pass, or at the start the first that has been begun."""
    left = [each for each, finding in found.items() if not finding.passed]
    likely = [each for each in left if (each.module > after.module if after else found[each].begun)]
    return next(iter(likely + left), None)


def _show(folder: Path, exercise: Exercise, finding: Finding) -> None:
    say(verdict(exercise, finding))
    if not finding.passed and not finding.waiting:
        say(advice(folder / exercise.file, finding, typed("hint", folder, exercise)))
