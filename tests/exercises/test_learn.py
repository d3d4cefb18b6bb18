"""The learner's commands."""

import json
import signal
import subprocess
import sys
import threading

import pytest

from tinygrad_edu.exercises.catalogue import find
from tinygrad_edu.exercises.checker import run_milestone
from tinygrad_edu.exercises.stubs import stub_of

TO_BACKWARD = ["node", "order", "rules", "broadcasting", "backward"]


def message(learn, folder, name):
    status, printed = learn("check", folder, name, "--json", "--seed", 0)
    (row,) = json.loads(printed)
    assert status == (0 if row["passed"] else 1)
    return row["passed"], " ".join(row["message"].split())


def test_start_never_overwrites_work_and_restores_what_is_missing(learn, tmp_path):
    learn("start", tmp_path)
    (tmp_path / "c1_dense.py").write_text("mine")
    (tmp_path / "e03_node.py").unlink()
    assert "left 24 as they were" in learn("start", tmp_path)[1]
    assert (tmp_path / "c1_dense.py").read_text() == "mine" and (tmp_path / "e03_node.py").exists()


def test_progress_is_shown_with_the_exercise_in_hand(learn, solve, edited, tmp_path):
    learn("start", tmp_path)
    solve(tmp_path, "dense", "nudging")
    (tmp_path / "c3_losses.py").write_text(edited("losses", "!=", "=="))
    status, printed = learn("check", tmp_path)
    assert status == 1 and "course track: 1 of 7" in printed and "engine track: 1 of 18" in printed
    assert all(
        words in printed for words in ["[x] c1_", "[ ] c2_", "[~] c3_", "NOT YET: Measuring", "learn hint"]
    )
    assert "engine" not in learn("check", tmp_path, "course")[1].replace(str(tmp_path), "")


def test_hints_come_one_at_a_time_until_a_reset(learn, tmp_path):
    learn("start", tmp_path)
    heads = [learn("hint", tmp_path, "dense")[1].splitlines()[0] for _ in range(4)]
    assert [head.split(": ")[1] for head in heads] == ["the idea", "the formula", "a skeleton", "a skeleton"]
    assert "the idea" in learn("hint", tmp_path, "c2")[1]
    learn("reset", tmp_path, "dense")
    assert "the idea" in learn("hint", tmp_path, "dense")[1]


def test_reset_keeps_every_earlier_attempt(learn, tmp_path):
    for attempt in [b"first \xff", b"second", None]:
        if attempt:
            (tmp_path / "c1_dense.py").write_bytes(attempt)
        learn("reset", tmp_path, "c1_dense.py")
        assert (tmp_path / "c1_dense.py").read_text() == stub_of(find("dense"))
    assert [path.read_bytes() for path in sorted((tmp_path / "earlier").iterdir())] == [
        b"first \xff",
        b"second",
    ]


def test_a_wrong_name_or_folder_is_told_the_cure(learn, tmp_path):
    assert "Did you mean 'softmax'" in learn("hint", tmp_path, "softmx")[0]
    assert "learn start" in learn("check", tmp_path / "nowhere")[0]


def test_the_reference_stands_in_and_the_checker_says_so(learn, solve, tmp_path):
    learn("start", tmp_path)
    solve(tmp_path, "layer", "activations")
    (tmp_path / "e09_matmul.py").write_text("def broken(:")
    (tmp_path / "e05_rules.py").unlink()
    passed, words = message(learn, tmp_path, "layer")
    assert (
        passed and "stood in for what does not pass yet: e03_node.py, e05_rules.py, e09_matmul.py." in words
    )


def test_an_earlier_exercise_that_passes_is_the_learners_own(learn, solve, edited, tmp_path):
    solve(tmp_path, "node", "order")
    (tmp_path / "e03_node.py").write_text(edited("node") + "MINE = 1\n")
    (tmp_path / "helpers.py").write_text("from e03_node import MINE")
    (tmp_path / "e04_order.py").write_text(edited("order") + "from helpers import MINE\n")
    assert message(learn, tmp_path, "order")[0]


def test_a_milestone_runs_only_the_learners_code(learn, solve, tmp_path):
    learn("start", tmp_path)
    solve(tmp_path, *TO_BACKWARD[:1], *TO_BACKWARD[2:])
    passed, words = message(learn, tmp_path, "backward")
    assert not passed and words.endswith("First finish: e04_order.py.")
    solve(tmp_path, "order")
    passed, words = message(learn, tmp_path, "backward")
    assert passed and "dJ/dw = -4, dJ/db = 2" in words
    assert "dJ/dw = -4" in (tmp_path / "pictures/e07_backward.svg").read_text("utf-8").replace("&#45;", "-")


def test_a_milestone_fails_below_its_goal(learn, solve, edited, tmp_path):
    solve(tmp_path)
    (tmp_path / "e16_adam.py").write_text(edited("adam", "epochs=40", "epochs=1"))
    passed, words = message(learn, tmp_path, "adam")
    assert not passed and "The goal is 95%" in words and (tmp_path / "pictures/e16_adam.png").exists()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("return network, history", "return network", "needs learn_coffee to return two things"),
        ("learning_rate=0.3", "learning_rate=1e200", "the cost became inf or nan, at step 2"),
        ("return network, history", "return network, ['low']", "could not be checked"),
    ],
)
def test_a_milestone_that_goes_astray_says_how(old, new, words, solve, edited, tmp_path):
    (solve(tmp_path) / "e14_training.py").write_text(edited("training", old, new))
    finding = run_milestone(find("training"), tmp_path, [], 0)
    assert not finding.passed and words in finding.message


def test_a_penalty_that_is_worked_out_only_once_is_named(solve, edited, tmp_path):
    once = "l2_penalty(network, strength=0.0001)"
    source = edited("adam", once, "penalty", "    def cost", f"    penalty = {once}\n    def cost")
    (solve(tmp_path) / "e16_adam.py").write_text(source)
    assert "worked out only once" in run_milestone(find("adam"), tmp_path, [], 0).message


def test_the_picture_of_a_mistake_goes_when_it_is_mended(learn, solve, edited, tmp_path):
    (tmp_path / "e05_rules.py").write_text(edited("rules", "[g * b, g * a]", "[b, a]"))
    learn("check", tmp_path, "rules")
    assert "y = multiply(a, b)" in (tmp_path / "pictures/e05_rules.svg").read_text("utf-8")
    learn("check", solve(tmp_path, "rules"), "rules")
    assert not list((tmp_path / "pictures").iterdir())


def test_a_file_that_a_download_renamed_counts_if_it_is_the_only_one(learn, solve, tmp_path):
    (solve(tmp_path, "entropy", "tree") / "c6_entropy.py").rename(tmp_path / "C6_Entropy (1).py")
    assert message(learn, tmp_path, "tree")[0]
    (tmp_path / "c6_entropy-2.py").touch()
    passed, words = message(learn, tmp_path, "entropy")
    assert not passed and "could be it: C6_Entropy (1).py, c6_entropy-2.py" in words


def test_an_exercise_in_place_of_the_folder_is_shown_the_command(learn, solve, tmp_path):
    assert "learn check my-exercises dense" in learn("check", "c1")[0]
    assert f"learn check {tmp_path} dense" in learn("check", solve(tmp_path, "dense") / "c1_dense.py")[0]
    assert "a whole track" in learn("hint", tmp_path, "course")[0]


def test_nothing_that_the_code_prints_or_reads_disturbs_the_json(learn, edited, tmp_path):
    noise = (
        "import os, sys\nprint('[')\nos.write(1, b'{')\nprint('}', file=sys.__stdout__)\nsys.stdin.read()\n"
    )
    (tmp_path / "c1_dense.py").write_text(edited("dense") + noise)
    assert message(learn, tmp_path, "dense")[0]


@pytest.mark.skipif(sys.platform == "win32", reason="sends Ctrl-C as a signal")
def test_one_command_starts_and_then_checks_each_save(solve, tmp_path, interruptible):
    command = [sys.executable, "-m", "tinygrad_edu", "learn"]
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as run:
        give_up = threading.Timer(120, run.kill)
        give_up.start()

        def report():
            lines = iter(run.stdout.readline, "")
            return "".join(
                iter(lambda: (line := next(lines, "Watching")).startswith("Watching") or line, True)
            )

        try:
            assert "TO DO: A dense layer" in report()
            solve(tmp_path / "my-exercises", "dense")
            printed = report()
            assert "PASSED: A dense layer" in printed and "Next: open my-exercises/c2_softmax.py" in printed
            solve(tmp_path / "my-exercises", "tree")
            while "c7_tree.py)" not in (printed := report()):
                assert printed
            assert "WAITING" in printed and "For a hint" not in printed
            assert "First finish: c6_entropy.py" in " ".join(printed.split())
            solve(tmp_path / "my-exercises", "entropy")
            while "[x] c6_entropy" not in (printed := report()):
                assert printed
            assert "[x] c7_tree" in printed and "PASSED: A decision tree" in printed
            assert "Next: open my-exercises/e01_nudging.py" in printed  # onwards, not back to those skipped
            (tmp_path / "my-exercises" / "c6_entropy.py").write_text("broken(")
            while "[x] c6_entropy" in (printed := report()):
                pass
            assert "c7_tree" in printed and "[x] c7_tree" not in printed
            run.send_signal(signal.SIGINT)
            assert "Traceback" not in run.stdout.read() and run.wait() == 0
        finally:
            give_up.cancel()
            run.kill()
