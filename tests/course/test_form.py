"""Every lesson has the parts that make it teach, and becomes a notebook that holds the same code."""

import ast
import json
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from tinygrad_edu.cli import main
from tinygrad_edu.exercises.catalogue import SOLUTIONS
from tinygrad_edu.viz import style

ROOT = Path(__file__).parents[2]
LESSONS = sorted((ROOT / "tutorials").glob("[0-9]*.py"))
EXERCISES = {path.stem for path in SOLUTIONS.glob("[ce][0-9]*.py")}
each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.stem)


def prose(lesson):
    cells = re.findall(r"^# %% \[markdown\]\n((?:#.*\n)+)", lesson.read_text("utf-8"), re.MULTILINE)
    return re.sub(r"^# ?", "", "\n".join(cells), flags=re.MULTILINE)


def exercises_of(lesson):
    return set(re.findall(r"`([ce]\d+_\w+)`", prose(lesson).split("## Exercises")[1]))


@each_lesson
def test_it_has_each_part(lesson):
    text = prose(lesson)
    assert text.startswith(f"# Lesson {int(lesson.name[:2])}. ")
    assert "$$" in text and "> **Predict.**" in text
    assert re.search(
        r"## In (TensorFlow|scikit-learn).*```python.*## Exercises.*## Questions", text, re.DOTALL
    )
    assert set() < exercises_of(lesson) <= EXERCISES
    questions = text.split("## Questions")[1]
    assert len(re.findall(r"^\*\*\d\.\*\*", questions, re.MULTILINE)) == questions.count("<details>") >= 3


@each_lesson
def test_each_picture_is_described(lesson):
    for title, code in re.findall(r"^# %%(.*)\n((?:(?!# %%).*\n)*)", lesson.read_text("utf-8"), re.MULTILINE):
        if "savefig(" in code or "tg.draw(" in code:
            assert len(title.split("tags=")[0].split()) >= 3, code


def test_every_exercise_has_a_lesson_and_a_week():
    assert set().union(*map(exercises_of, LESSONS)) == EXERCISES
    plan = (ROOT / "docs/teaching.md").read_text("utf-8").split("## Handing")[0]
    assert sorted(re.findall(r"`([ce]\d+)`", plan)) == sorted(name.split("_")[0] for name in EXERCISES)
    for text in plan, (ROOT / "tutorials/README.md").read_text("utf-8"):
        assert sorted(re.findall(r"(\d\d_\w+\.py)\)", text)) == [lesson.name for lesson in LESSONS]


def test_the_lessons_plots_have_the_librarys_colours():
    with plt.style.context("tinygrad_edu.viz.textbook"):
        assert plt.rcParams["axes.prop_cycle"].by_key()["color"] == list(style.CLASSES)


def test_the_notebooks_hold_the_lessons_code_and_link_only_to_each_other(tmp_path):
    main(["notebooks", str(tmp_path / "new folder")])
    for lesson in LESSONS:
        cells = json.loads((tmp_path / f"new folder/{lesson.stem}.ipynb").read_text("utf-8"))["cells"]
        code, text = (
            "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == kind)
            for kind in ("code", "markdown")
        )
        assert ast.dump(ast.parse(code)) == ast.dump(ast.parse(lesson.read_text("utf-8")))
        assert text.startswith("# Lesson") and "## Questions" in text
        assert all((tmp_path / "new folder" / link).exists() for link in re.findall(r"\]\((.*?)\)", text))


def test_writing_the_notebooks_again_keeps_a_learners_work(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    work = Path("my-lessons/01_neurons.ipynb")
    work.parent.mkdir()
    work.write_text("mine")
    main(["notebooks"])
    assert work.read_text() == "mine"
    assert f"Wrote {len(LESSONS) - 1} of the {len(LESSONS)} lessons" in capsys.readouterr().out
    with pytest.raises(SystemExit, match="is a file"):
        main(["notebooks", str(work)])
