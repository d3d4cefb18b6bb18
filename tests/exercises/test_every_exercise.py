"""What must hold for all the exercises. .ci/wheel also runs this on the built wheel, with NumPy alone."""

import doctest
import importlib
import json
import re

import pytest

from tinygrad_edu.exercises.catalogue import PACKAGE, SOLUTIONS, all_exercises
from tinygrad_edu.exercises.checks import CHECKS
from tinygrad_edu.exercises.importing import importing_from
from tinygrad_edu.exercises.milestones import MILESTONES
from tinygrad_edu.exercises.stubs import BLANK, solution_of, stub_of

each_exercise = pytest.mark.parametrize("exercise", all_exercises(), ids=lambda exercise: exercise.module)


def results(learn, folder):
    status, printed = learn("check", folder, "--json", "--seed", 0)
    return status, {row["name"]: row for row in json.loads(printed)}


def test_every_stub_fails(learn, tmp_path):
    learn("start", tmp_path)
    status, rows = results(learn, tmp_path)
    assert status == 1 and len(rows) == 25
    for row in rows.values():
        assert set(row) == {"name", "file", "passed", "message"} and (tmp_path / row["file"]).is_file()
        assert row["passed"] is False and "is not written yet" in row["message"]


def test_every_printed_solution_passes_and_so_does_every_milestone(learn, tmp_path):
    for exercise in all_exercises():
        (tmp_path / exercise.file).write_text(learn("solution", tmp_path, exercise.name)[1])
    status, rows = results(learn, tmp_path)
    assert [row["message"] for row in rows.values() if not row["passed"]] == [] and status == 0
    for name, row in rows.items():
        assert "stood in" not in row["message"] and "The library does the same" in row["message"]
        assert ("picture" in row["message"]) == (name in MILESTONES)


@each_exercise
def test_a_solution_passes_on_any_inputs_with_no_remark(exercise, checked):
    for seed in range(5):
        finding = checked(exercise.name, solution_of(exercise), seed)
        assert (finding.passed, finding.message) == (True, "")


@each_exercise
def test_an_empty_file_fails(exercise, checked):
    finding = checked(exercise.name, "")
    assert not finding.passed and "does not define" in finding.message


@each_exercise
def test_each_blank_is_checked(exercise, checked):
    assert stub_of(exercise).count(BLANK) == len(exercise.write)
    for blank in exercise.write:
        one_left = type(exercise)(**vars(exercise) | {"write": [blank]})
        for body in (BLANK, "pass", "return 0"):
            assert not checked(exercise.name, stub_of(one_left).replace(BLANK, body)).passed, (blank, body)


@each_exercise
def test_a_file_that_only_calls_the_packaged_solution_fails(exercise, checked):
    finding = checked(exercise.name, f"from tinygrad_edu.exercises.solutions.{exercise.module} import *")
    assert not finding.passed and "lets tinygrad_edu do the work" in finding.message


LIBRARY_CALLS = {
    "dense": "def dense(X, W, b): return (tg.Tensor(X) @ W + b).data",
    "softmax": "def softmax(Z): return tg.softmax(Z)",
    "losses": "from tinygrad_edu.evaluation import eval_mse",
    "choosing": "def split_three(x, y, rng): return tg.evaluation.split(x, y)",
    "precision": "precision = tg.evaluation.precision",
    "entropy": "compute_entropy = __import__('tinygrad' + '_edu').trees.compute_entropy",
    "tree": "from tinygrad_edu.trees import get_best_split",
    "nudging": "def nudge_gradient(f, x, step=0): return tg.grad(f)(x)",
    "rules": "def multiply_rule(g, y, a, b): return tg.grad(lambda a, b: (g * a * b).sum(), (0, 1))(a, b)",
    "broadcasting": "def unbroadcast(g, shape): return tg.grad(lambda x: (g * x).sum())(np.zeros(shape))",
    "activations": "relu_forward = tg.relu",
    "cross_entropy": "log_softmax = tg.log_softmax",
}


@pytest.mark.parametrize("name", LIBRARY_CALLS)
def test_a_function_that_calls_the_library_fails(name, checked, edited):
    finding = checked(name, f"{edited(name)}\nimport tinygrad_edu as tg\n{LIBRARY_CALLS[name]}")
    assert not finding.passed and "lets tinygrad_edu do the work" in finding.message


def test_the_library_may_be_used_outside_the_answers(checked, edited):
    assert checked(
        "softmax", edited("softmax") + "import tinygrad_edu as tg\nprint(tg.softmax([1.0]))"
    ).passed


@each_exercise
def test_the_worked_example_is_true(exercise):
    with importing_from(SOLUTIONS):
        names = vars(importlib.import_module(exercise.module)).copy()
        stub_names = {}
        exec(stub_of(exercise), stub_names)
        names = {name: value for name, value in names.items() if name in stub_names}
        example = doctest.DocTestParser().get_doctest(exercise.text, names, exercise.module, None, 0)
        outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted and not outcome.failed


@each_exercise
def test_the_text_is_complete_and_points_at_real_code(exercise):
    assert len(exercise.hints) == 3 and "..." in exercise.hints[2] and "\nShapes\n" in exercise.text
    assert ("Milestone:" in exercise.text) == (exercise.name in MILESTONES)
    assert solution_of(exercise).isascii()  # so that no editor or shell can garble it
    for file, name in exercise.library.items():
        assert re.search(rf"(def|class) {name}\b", (PACKAGE / file).read_text("utf-8"))


def test_each_part_has_a_check_of_its_own():
    assert sorted(CHECKS) == sorted(part for exercise in all_exercises() for part in exercise.parts)
