"""How long the exercises' checks, their milestones and the marking of a class take, as whole commands."""

import ast
import csv
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tinygrad_edu.exercises.catalogue import SOLUTIONS, all_exercises
from tinygrad_edu.exercises.milestones import MILESTONES
from tinygrad_edu.exercises.stubs import solution_of

RUNS, STUDENTS = 3, 50
ACCIDENTS = ["while True: pass", "def broken(:", "raise SystemExit", "hoard = [0] * 10**10"]


def seconds(*words: object) -> float:
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "tinygrad_edu", "learn", *map(str, words)], check=True, capture_output=True
    )
    return time.perf_counter() - start


def solved(folder: Path) -> Path:
    folder.mkdir(parents=True)
    for exercise in all_exercises():
        (folder / exercise.file).write_text(solution_of(exercise))
    return folder


def lines_of_code(path: Path) -> int:
    """Without blank lines, comments and docstrings."""
    source = path.read_text()
    docstrings = sum(
        isinstance(n, ast.Expr) and isinstance(n.value, ast.Constant) for n in ast.walk(ast.parse(source))
    )
    return sum(line.strip()[:1] not in ("", "#") for line in source.splitlines()) - docstrings


def main() -> None:
    engine = [lines_of_code(SOLUTIONS / each.file) for each in all_exercises() if each.track == "engine"]
    print(
        f"Lines of code: {sum(engine[2:7])} from e03 to e07, {sum(engine[2:16])} to e16, {sum(engine)} in all"
    )
    with tempfile.TemporaryDirectory() as temporary:
        folder, students = solved(Path(temporary, "work")), Path(temporary, "class")
        for exercise in all_exercises():
            median = statistics.median(seconds("check", folder, exercise.name) for _ in range(RUNS))
            print(f"{exercise.module:20} {median:5.2f} s {'milestone' * (exercise.name in MILESTONES)}")
        print(f"{'all':20} {seconds('check', folder):5.2f} s")

        for number in range(STUDENTS):  # two in five have an accident, each in another exercise
            student = solved(students / f"student{number}")
            if number % 10 < len(ACCIDENTS):
                (student / all_exercises()[number // 2].file).write_text(ACCIDENTS[number % 10])
        took = seconds("grade", students, "--out", marks := Path(temporary, "marks.csv"))
        totals = [int(row["total"]) for row in csv.DictReader(marks.read_text("utf-8-sig").splitlines())]
        print(
            f"{STUDENTS} students in {took:.0f} s: {totals.count(25)} got 25, and {totals.count(24)} got 24"
        )


if __name__ == "__main__":
    main()
