import pytest

from tinygrad_edu.cli import main
from tinygrad_edu.exercises.catalogue import all_exercises, find
from tinygrad_edu.exercises.checker import check_file
from tinygrad_edu.exercises.stubs import solution_of


@pytest.fixture
def checked(tmp_path):
    """What the checker finds for one file, with the reference standing in for all the others."""

    def check(name, source, seed=0):
        exercise = find(name)
        (tmp_path / exercise.file).write_bytes(source.encode() if isinstance(source, str) else source)
        return check_file(exercise, tmp_path, [e.module for e in all_exercises() if e is not exercise], seed)

    return check


@pytest.fixture
def edited():
    """A solution in which each old piece of code is replaced by the new one that follows it."""

    def edit(name, *changes):
        text, quotes, code = solution_of(find(name)).partition('\n"""\n')
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            assert old in code
            code = code.replace(old, new)
        return text + quotes + code

    return edit


@pytest.fixture
def solve():
    def write(folder, *names):
        folder.mkdir(parents=True, exist_ok=True)
        for exercise in map(find, names) if names else all_exercises():
            (folder / exercise.file).write_text(solution_of(exercise))
        return folder

    return write


@pytest.fixture
def learn(capsys):
    """Run `tinygrad-edu learn`, and give its status and what it printed."""

    def run(*words):
        try:
            main(["learn", *map(str, words)])
        except SystemExit as stop:
            return stop.code, capsys.readouterr().out
        return 0, capsys.readouterr().out

    return run
