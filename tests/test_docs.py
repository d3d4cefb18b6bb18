"""The Python blocks of the README and the docs run, a page at a time, and their links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import tinygrad_edu as tg
from tinygrad_edu.compat import tf
from tinygrad_edu.compat.modules import Module

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "tutorials/README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A comment before a block says why it cannot run in a test.
BLOCK = re.compile(r"(<!-- not run: .*? -->\n)?```python\n(.*?)```", re.DOTALL)
PICTURE = re.compile(r"\]\((?:docs/)?pictures/([\w.]+)\)")
SCREENSHOT = re.compile(r"\]\((?:docs/)?screenshots/([\w.]+)\)")


def read(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in read(page)], ids=lambda page: page.name
)
def test_the_examples_run_with_no_warning(page, tmp_path):
    blocks = BLOCK.findall(read(page))
    for _, code in blocks:
        compile(code, page.name, "exec")
    program = "import warnings\nwarnings.simplefilter('error', UserWarning)\n" + "".join(
        code for excuse, code in blocks if not excuse
    )
    done = subprocess.run(
        [sys.executable, "-"],
        input=program.encode(),
        cwd=tmp_path,
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},  # what prints here, prints anywhere
    )
    assert done.returncode == 0, done.stderr.decode()
    assert b"\\u" not in done.stdout
    for name in PICTURE.findall(read(page)):
        made, shown = tmp_path / name, ROOT / "docs/pictures" / name
        assert made.exists()
        if made.suffix == ".svg":  # its numbers depend on the processor, but its words do not
            assert words_in(shown) == words_in(made), "Run docs/make_pictures.py."


def words_in(svg):
    return set(re.findall(r"[A-Za-z]{4,}", " ".join(ElementTree.parse(svg).getroot().itertext())))


def test_every_picture_is_saved_by_the_code_just_above_it():
    shown = set()
    for page in PAGES:
        for picture in PICTURE.finditer(read(page)):
            excuse, code = BLOCK.findall(read(page)[: picture.start()])[-1]
            assert f'("{picture[1]}")' in code and not excuse, (page.name, picture[1])
            shown.add(picture[1])
        assert read(page).count("![") == len(PICTURE.findall(read(page)) + SCREENSHOT.findall(read(page)))
    assert shown == {path.name for path in (ROOT / "docs/pictures").iterdir()}


def test_every_screenshot_is_shown_and_can_be_taken_again():
    shown = {name for page in PAGES for name in SCREENSHOT.findall(read(page))}
    assert shown == {path.name for path in (ROOT / "docs/screenshots").iterdir()}
    assert shown == set(re.findall(r"\w+\.png", read(ROOT / "docs/take_screenshots.py")))


def test_links_lead_somewhere():
    links = [(page, target) for page in PAGES for target in re.findall(r"\]\((?!http)([^)#]+)", read(page))]
    assert links
    assert [(page.name, target) for page, target in links if not (page.parent / target).exists()] == []


def test_the_tensorflow_page_lists_everything_that_is_covered():
    modules, words = [tf], set(re.findall(r"\w+", read(ROOT / "docs/tensorflow.md")))
    for module in modules:
        modules += [inner for inner in vars(module).values() if isinstance(inner, Module)]
    assert {name for module in modules for name in module.__all__} - words == set()


def test_the_program_in_the_manual_is_the_one_that_is_written():
    model = tg.Sequential([tg.nn.Input((64,)), tg.nn.Dense(25, "relu"), tg.nn.Dense(10)])
    model.compile(loss=tg.nn.SparseCategoricalCrossentropy(from_logits=True))
    (shown,) = re.findall(r"```text\n(.*?)```", read(ROOT / "docs/written-programs.md"), re.DOTALL)
    assert shown in tg.to_python(model, *tg.data.load_digits()).source


def test_the_files_that_the_guide_to_the_source_names_exist():
    named = set(re.findall(r"`([\w/]+\.py)`", read(ROOT / "docs/how-it-works.md")))
    files = [
        path.as_posix()
        for folder in ("tinygrad_edu", "tests", "benchmarks")
        for path in (ROOT / folder).rglob("*.py")
    ]
    assert {name for name in named if not any(path.endswith(f"/{name}") for path in files)} == set()
