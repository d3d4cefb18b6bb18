"""Marking a class."""

import codecs
import csv
import json
import sys

import pytest

from tinygrad_edu.exercises.catalogue import all_exercises

COURSE = [exercise.name for exercise in all_exercises() if exercise.track == "course"]
BODY = "    p = y.mean() if len(y) else 0"
ACCIDENTS = {
    "endless": ("    while True: print('again')", "still running after 3 seconds"),
    "endless in C": ("    sum(range(10**15))", "in compute_entropy:\n    sum(range(10**15))"),
    "syntax": ("    p = (", "SyntaxError"),
    "exit": ("    raise SystemExit(0)", "Something calls exit()"),
    "hard exit": ("    import os; os._exit(0)", "Python itself ended"),
    "interrupt": ("    raise KeyboardInterrupt", "Python itself ended"),
    "input": ("    input()", "Nobody is there"),
    "large": ("#" * 1_000_001, "over the limit"),
}
if sys.platform == "linux":
    ACCIDENTS["memory"] = "    np.ones(10**8)", "ran out of memory"


def sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row.pop("student"): row for row in csv.DictReader(file)}


def report(tmp_path, student):
    return json.loads((tmp_path / "marks-results" / student / "results.json").read_text())


def test_an_archive_that_is_not_unpacked_is_named(learn, solve, tmp_path):
    (solve(tmp_path / "class/ada", "dense").parent / "bo.zip").touch()
    _, printed = learn("grade", tmp_path / "class", "--out", tmp_path / "marks.csv", "--only", "dense")
    assert "Not marked: 'bo.zip'" in printed and list(sheet(tmp_path / "marks.csv")) == ["ada"]


def test_an_accident_costs_that_exercise_and_no_more(learn, solve, edited, tmp_path):
    students = tmp_path / "class"
    for name, (code, _) in ACCIDENTS.items():
        (solve(students / name, *COURSE) / "c6_entropy.py").write_text(
            edited("entropy", BODY, f"{code}\n{BODY}")
        )
    (solve(students / "missing", *COURSE) / "c6_entropy.py").unlink()
    solve(students / "perfect", *COURSE)
    before = sorted(students.rglob("*"))
    limits = ["--seconds", 3, "--megabytes", 500]
    assert learn("grade", students, "--out", tmp_path / "marks.csv", "--only", "course", *limits)[0] == 0

    rows = sheet(tmp_path / "marks.csv")
    assert rows.pop("perfect") == dict.fromkeys(COURSE, "1") | {"total": "7", "remark": ""}
    assert set(rows) == {*ACCIDENTS, "missing"}
    # The tree is a milestone that imports the entropy, and still earns its mark.
    for name, row in rows.items():
        assert row == dict.fromkeys(COURSE, "1") | {"entropy": "0", "total": "6", "remark": ""}, name
        results = report(tmp_path, name)
        assert results["score"] == sum(test["score"] for test in results["tests"]) == 6
        failed = results["tests"][COURSE.index("entropy")]
        assert (failed["status"], failed["max_score"]) == ("failed", 1)
        assert ACCIDENTS.get(name, (0, "is missing"))[1] in failed["output"]
    assert sorted(students.rglob("*")) == before


def test_the_seed_decides_the_inputs_and_a_student_can_repeat_them(learn, edited, tmp_path):
    (folder := tmp_path / "class/ada").mkdir(parents=True)
    (folder / "c1_dense.py").write_text(edited("dense", "X @ W + b", "X @ W"))
    outputs = []
    for seed in (1, 2):
        learn("grade", folder.parent, "--out", tmp_path / "marks.csv", "--only", "dense", "--seed", seed)
        outputs.append(report(tmp_path, "ada")["tests"][0]["output"])
    assert (
        outputs[0]
        != outputs[1]
        == json.loads(learn("check", folder, "c1", "--json", "--seed", 2)[1])[0]["message"]
    )


def test_names_stay_text(learn, tmp_path):
    names = ["=1+1", "+1", "-1", "@SUM(A1)", "007", " =1", "Zoë, A", "李"]
    for name in names:
        (tmp_path / "class" / name).mkdir(parents=True)
    learn("grade", tmp_path / "class", "--out", tmp_path / "marks.csv")
    assert set(sheet(tmp_path / "marks.csv")) == {*(f"'{name}" for name in names[:6]), *names[6:]}
    assert (tmp_path / "marks.csv").read_bytes().startswith(codecs.BOM_UTF8)  # or Excel garbles Zoë


def test_folders_are_found_as_archives_unpack_them(learn, solve, tmp_path):
    solve(tmp_path / "nested/homework/my-exercises", "dense")
    solve(tmp_path / "nested/__MACOSX/my-exercises", "dense")
    solve(tmp_path / "twice/old", "dense")
    solve(tmp_path / "twice/new", "dense")
    (tmp_path / "empty").mkdir()
    (tmp_path / ".git").mkdir()
    for _ in range(2):  # the second time, the results are among the students' folders
        learn("grade", tmp_path, "--out", tmp_path / "marks.csv", "--only", "c1")
    rows = sheet(tmp_path / "marks.csv")
    assert {name: row["total"] for name, row in rows.items()} == {"empty": "0", "nested": "1", "twice": "0"}
    assert (
        "several folders (new, old)" in rows["twice"]["remark"] and "No exercises" in rows["empty"]["remark"]
    )


@pytest.mark.parametrize(
    ("words", "cure"),
    [
        (["class/ada"], "a folder for each student"),
        (["nowhere"], "no folder"),
        (["class", "--out", "class"], "is a folder"),
    ],
)
def test_a_wrong_command_is_told_the_cure(words, cure, learn, solve, tmp_path, monkeypatch):
    solve(tmp_path / "class/ada", "dense")
    monkeypatch.chdir(tmp_path)
    assert cure in learn("grade", *words)[0]
