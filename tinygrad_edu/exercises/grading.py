"""Marking a class: a row of a spreadsheet, and a results.json for Gradescope, for each student's folder."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tinygrad_edu.exercises.catalogue import Exercise
from tinygrad_edu.exercises.finding import Finding
from tinygrad_edu.exercises.folder import holds_exercises
from tinygrad_edu.exercises.session import Settings, check_folder
from tinygrad_edu.support.files import write_file

Marks = dict[Exercise, Finding]
DEEPEST = 3  # folders inside a student's own, as unpacking an archive makes them


def students_in(class_folder: Path, out: Path) -> list[Path]:
    if not class_folder.is_dir():
        raise ValueError(
            f"There is no folder {class_folder}. Give the one that has a folder for each student."
        )
    students = [each for each in _subfolders(class_folder) if each.resolve() != reports_folder(out).resolve()]
    if holds_exercises(class_folder) or not students:
        raise ValueError(
            f"{class_folder} must hold a folder for each student, and no exercises of its own. Unpack any "
            "archives first. To mark one student, put their folder inside an empty one."
        )
    return students


def mark_class(
    students: Sequence[Path], exercises: Sequence[Exercise], settings: Settings
) -> Iterator[tuple[str, Marks, str]]:
    """Each student's name, their marks, and a remark on their folder. Each core marks one at a time."""
    from joblib import cpu_count  # unlike os.cpu_count, it knows a container's share

    with ThreadPoolExecutor(cpu_count()) as pool:
        yield from pool.map(lambda student: _mark(student, exercises, settings), students)


def _mark(student: Path, exercises: Sequence[Exercise], settings: Settings) -> tuple[str, Marks, str]:
    level = [student]
    try:
        for _ in range(DEEPEST + 1):
            if found := [folder for folder in level if holds_exercises(folder)]:
                break
            level = [inner for folder in level for inner in _subfolders(folder)]
        if len(found) == 1:
            return student.name, dict(check_folder(found[0], exercises, settings)), ""
        places = ", ".join(str(folder.relative_to(student)) for folder in found)
        remark = (
            f"Not marked: exercises are in several folders ({places})." if found else "No exercises found."
        )
    except OSError as error:
        remark = f"Not marked: {error}"
    return student.name, dict.fromkeys(exercises, Finding(False, remark)), remark


def _subfolders(folder: Path) -> list[Path]:
    """Without those that editors, Python and archivers leave behind."""
    litter = ("__MACOSX", "__pycache__")
    return sorted(p for p in folder.iterdir() if p.is_dir() and p.name[0] != "." and p.name not in litter)


def reports_folder(out: Path) -> Path:
    return out.with_name(f"{out.stem}-results")


def write_report(out: Path, student: str, marks: Marks, seed: int) -> None:
    tests = [
        {
            "name": f"{exercise.file}: {exercise.title}",
            "score": int(finding.passed),
            "max_score": 1,
            "status": "passed" if finding.passed else "failed",
            "output": finding.message,
            "output_format": "text",  # so that nothing a student printed is read as HTML
        }
        for exercise, finding in marks.items()
    ]
    report = {"score": score(marks), "output": f"Marked with the seed {seed}.", "tests": tests}
    write_file(reports_folder(out) / student / "results.json", json.dumps(report, indent=2).encode())


def write_spreadsheet(
    out: Path, exercises: Sequence[Exercise], rows: Sequence[tuple[str, Marks, str]]
) -> None:
    sheet = io.StringIO()
    writer = csv.writer(sheet, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["student", "total", *(exercise.name for exercise in exercises), "remark"])
    for student, marks, remark in rows:
        writer.writerow([as_text(student), score(marks), *(int(marks[e].passed) for e in exercises), remark])
    write_file(out, sheet.getvalue().encode("utf-8-sig", "replace"))  # Excel needs the mark to read UTF-8


def score(marks: Marks) -> int:
    return sum(finding.passed for finding in marks.values())


def as_text(name: str) -> str:
    """A spreadsheet would run =1+1 as a formula, and turn 007 into 7. An apostrophe in front prevents both.

    >>> as_text("Ada"), as_text("=1+1"), as_text("007")
    ('Ada', "'=1+1", "'007")
    """
    return name if name[0].isalpha() else f"'{name}"
