"""Worksheets and slides."""

import re

import matplotlib.style
import numpy as np
import pypdf
import pytest

import tinygrad_edu as tg
from tests.viz import graphs
from tests.viz.reading import AWKWARD_NAMES, cards, lines, sentences, words, worked_example
from tinygrad_edu.cli import main
from tinygrad_edu.viz import slides


@pytest.mark.parametrize("backward", [True, False])
def test_a_worksheet_leaves_out_the_gradients_or_everything_computed(backward):
    J, _ = worked_example(backward)
    assert cards(tg.draw(J, blank="gradients"))["(1)  v₁ = w · x"] == [
        "−4",
        "= 2 · (−2)",
        "",
        "∂J/∂v₁ = ________",
    ]
    sheet = tg.draw(J, blank="all")
    assert cards(sheet)["(1)  v₁ = w · x"] == ["________", "", "", "∂J/∂v₁ = ________"]
    assert [line for line in lines(sheet) if re.fullmatch(r"[×=]? ?[−(\d.)]+", line)] == ["2", "−2", "8", "2"]
    assert {"∂v₄/∂v₃", "× ______"} <= set(lines(sheet))


@pytest.mark.parametrize(
    "graph", [graphs.chain, graphs.loop, graphs.neurons, graphs.convolutional, graphs.deep]
)
def test_a_worksheet_is_the_same_whatever_the_gradients_are(graph):
    subject = graph()
    sheet = tg.draw(*subject, blank="gradients")
    assert not re.search(r"∂\S+ = [−\d]|× [(\d]|share\n[−\d]|mean size|ᵀ|Raise", words(sheet))
    assert "gradient-map" not in sheet.source
    assert "________" in words(sheet)


def test_a_worksheet_for_small_arrays_has_a_blank_for_each_number():
    W = tg.Tensor([[1.0, 2], [3, 4]], True)
    total = (W @ W).sum()
    total.backward()
    assert cards(tg.draw(total, blank="all"))["v₁ = W @ W"].count("______") == 8


def test_a_worksheets_page_is_a_quiz():
    J, _ = worked_example()
    assert tg.draw(J, blank="all").step_through().html == tg.draw(J).step_through(quiz=True).html


def test_a_worksheets_page_says_why_it_stops_short_of_the_gradients():
    assert "call backward()" in sentences(tg.draw(worked_example(backward=False)[0], blank="all"))[-1]


def pages_of(picture, tmp_path):
    picture.save_slides(tmp_path / "steps.pdf")
    pages = pypdf.PdfReader(tmp_path / "steps.pdf").pages
    assert {(page.mediabox.width, page.mediabox.height) for page in pages} == {(960, 540)}
    return ["".join(page.extract_text().split()) for page in pages]


def test_there_is_a_slide_for_each_step_and_none_holds_what_comes_later(tmp_path):
    picture = tg.draw(*graphs.chain())
    pages = pages_of(picture, tmp_path)
    for page, sentence in zip(pages, sentences(picture), strict=True):
        assert "".join(sentence.split()) in page
    assert ["∂J/∂w=−4" in page for page in pages] == [False] * 12 + [True] * 2
    assert ["=2·(−2)" in page for page in pages] == [False] + [True] * 13


def test_slides_of_a_tall_picture_follow_the_step(tmp_path):
    model, X, _ = graphs.deep(3)
    pages = pages_of(tg.draw(model, X), tmp_path)
    assert ["Layer1" in page for page in (pages[0], pages[1], pages[-1])] == [True, True, False]
    assert "Layer4" in pages[-1]


@pytest.mark.filterwarnings("ignore:Glyph")  # a machine may have no Chinese typeface
def test_names_stay_text_on_a_slide(tmp_path):
    total = np.stack([tg.Tensor(1.0, name=name) for name in AWKWARD_NAMES]).sum()
    first, *_ = pages_of(tg.draw(total), tmp_path)
    assert all("".join(name.split()) in first for name in AWKWARD_NAMES if name.isascii())


@pytest.mark.filterwarnings("error::UserWarning")
def test_slides_are_the_same_in_the_lessons_style_of_plots(tmp_path):
    picture = tg.draw(tg.Tensor(1.0) * 2)
    with matplotlib.style.context("tinygrad_edu.viz.textbook"):
        styled = pages_of(picture, tmp_path)
    assert styled == pages_of(picture, tmp_path)


def test_too_many_slides_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(slides, "MOST_SLIDES", 13)
    with pytest.raises(ValueError, match="14 slides"):
        tg.draw(*graphs.chain()).save_slides(tmp_path / "steps.pdf")


def test_the_command_makes_slides_and_worksheets(tmp_path):
    formula = ["draw", "w*x", "w=2", "x=3", "--out"]
    main([*formula, str(tmp_path / "a.pdf"), "--slides"])
    assert len(pypdf.PdfReader(tmp_path / "a.pdf").pages) == 6
    main([*formula, str(tmp_path / "a.dot"), "--blank", "all", "--size", "8", "4", "--direction", "down"])
    assert all(part in (tmp_path / "a.dot").read_text("utf-8") for part in ('size="8.0,4.0!"', "∂J/∂w = ___"))
