"""The arguments of `tinygrad-edu learn`."""

import argparse
from pathlib import Path
from typing import Any

from tinygrad_edu.cli.learn import begin, check, grade, hint, reset, solution, start, watch
from tinygrad_edu.exercises.folder import DEFAULT_FOLDER
from tinygrad_edu.exercises.session import Settings


def add_learn_commands(learn: argparse.ArgumentParser) -> None:
    learn.description = f"With no command, it starts the exercises in {DEFAULT_FOLDER}, and watches them."
    learn.set_defaults(action=begin, folder=DEFAULT_FOLDER)
    commands = learn.add_subparsers()
    name_help = "an exercise, such as dense, c1 or c1_dense.py"

    def command(action: Any, summary: str, folder: str = "DIR") -> argparse.ArgumentParser:
        parser: argparse.ArgumentParser = commands.add_parser(
            action.__name__, help=summary, description=summary
        )
        parser.add_argument("folder", metavar=folder, type=Path)
        parser.set_defaults(action=action)
        return parser

    command(start, "write the exercises into a folder; work that is there is never overwritten")
    command(watch, "check an exercise each time that you save it")
    checking = command(check, "check once; the status is 0 only if all pass")
    checking.add_argument(
        "name", metavar="NAME", nargs="?", help=f"{name_help}; or a track, course or engine"
    )
    checking.add_argument("--json", action="store_true", help="print a list of {name, file, passed, message}")
    checking.add_argument("--seed", type=int, help="fixes the inputs, which are otherwise new each time")
    for action, summary in [
        (hint, "show the next of three hints: the idea, the formula, a skeleton"),
        (solution, "print a whole file that passes"),
        (reset, "start an exercise again, and keep a copy of your work"),
    ]:
        command(action, summary).add_argument("name", metavar="NAME", help=name_help)

    marking = command(
        grade, "mark a folder of students' folders; it runs their code, in no sandbox", "CLASS_DIR"
    )
    marking.add_argument("--out", type=Path, default="marks.csv", help="the spreadsheet (marks.csv)")
    marking.add_argument("--seed", type=int, help="fixes the inputs; by default one is chosen, and printed")
    marking.add_argument("--only", metavar="NAME", nargs="+", default=[], help="these exercises or tracks")
    for flag, kind, summary in [
        ("seconds", float, "the time limit for one exercise"),
        ("milestone_seconds", float, "the time limit for a milestone's training"),
        ("megabytes", int, "the memory limit for one student, which only Linux enforces"),
    ]:
        default = getattr(Settings, flag)
        marking.add_argument(
            f"--{flag.replace('_', '-')}", type=kind, default=default, help=f"{summary} ({default})"
        )
