"""Whatever is sent, the answer is JSON, a bad message is told why, and the engine carries on."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tinygrad_edu.playgrounds import engine
from tinygrad_edu.playgrounds.engine import Engine
from tinygrad_edu.playgrounds.presets import PRESETS
from tinygrad_edu.playgrounds.settings import READERS, Settings
from tinygrad_edu.viz import style
from tinygrad_edu.viz.formula import FUNCTIONS


@pytest.mark.parametrize(
    "chosen", [Settings(layers=(), painted=((1.5, -2.0, 2),), rate=1e-5), *(p.settings for p in PRESETS)]
)
def test_settings_survive_being_text(chosen):
    assert Settings(layers=(1,), seed=5, standardize=True).changed(chosen.as_texts()) == (chosen, [])


def test_settings_are_read_as_people_type_them():
    typed = {"layers": " 4, 2 ", "activation": "ReLU", "rate": "1E-3", "noise": "０.５", "points": " 50"}
    assert Settings().changed(typed) == (
        Settings(layers=(4, 2), activation="relu", rate=0.001, noise=0.5, points=50),
        [],
    )


@pytest.mark.parametrize(
    ("name", "text", "cure"),
    [
        ("layers", "9", "1 to 8 units"),
        ("layers", "1-1-1-1-1-1-1", "up to 6 layers"),
        ("points", "1001", "from 20 to 1000"),
        ("points", "9" * 5000, "from 20 to 1000"),
        ("batch", "1", "from 8"),
        ("rate", "nan", "a number from"),
        ("rate", "0,1", "with a point"),
        ("activation", "rleu", "Did you mean 'relu'"),
        ("lr", "1", "There is no setting 'lr'"),
        ("painted", "1_1_0*2_", "cut short"),
        ("painted", "1_1_0*" * 501, "at most 500"),
        ("data", "own", "tg.playground(X, y)"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_setting_is_named_and_the_others_hold(page, name, text, cure):
    answer = page.start(**{name: text, "seed": 4})
    (problem,) = answer["problems"]
    assert cure in problem and len(problem) < 400
    assert answer["settings"] == Settings(seed=4).as_texts() and answer["frame"]["epoch"] == 0


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("", "A message is JSON"),
        (b"\xff", "A message is JSON"),
        ("[1]", "A message is JSON"),
        pytest.param('{"ask": ' + "[" * 30_000, "A message is JSON", marks=pytest.mark.native),
        ('{"ask": "hello"}' + " " * 100_000, "over the limit"),
        ('{"ask": "__init__", "table": 1}', "Unknown message"),
        ('{"ask": "_run"}', "Unknown message"),
        ('{"ask": "start"}', "missing"),
        ('{"ask": "start", "settings": {"rate": 1}}', "settings cannot be"),
        ('{"ask": "program"}', "Press Reset"),
    ],
    ids=lambda text: repr(text[:30]),
)
def test_a_bad_message_is_refused(text, error):
    assert error in json.loads(Engine().answer(text))["error"]


GOOD = {
    "set_rate": {"rate": "0.1"},
    "weight": {"layer": 0, "source": 0, "target": 0, "example": 0},
    "formula": {"formula": "x", "values": {"x": "1"}, "by": "x", "width": 500},
    "drawn_digit": {"strokes": [[[0, 0], [1, 1]]], "asked": 1},
    "real_digit": {"digit": 1, "which": 1, "asked": 1},
}
ODD = [None, True, -1, 10**400, 2.5, float("nan"), "", "<b>", [], [[]], [[1]], [[["a", 2]]], {}, {"x": "y"}]


@pytest.mark.parametrize(("ask", "key"), [(ask, key) for ask in GOOD for key in GOOD[ask]])
def test_no_value_is_taken_for_a_fault_of_ours(page, ask, key):
    page.start()
    for value in ODD:
        assert "fault of its own" not in page.reply(ask, **GOOD[ask] | {key: value}).get("error", ""), value
    assert page.ask(ask, **GOOD[ask])


@settings(max_examples=30)
@given(st.dictionaries(st.sampled_from(list(READERS)), st.text("0128.-_*e", max_size=4), max_size=5))
def test_any_settings_start_a_run(texts):
    assert json.loads(Engine().answer(json.dumps({"ask": "start", "settings": texts})))["frame"]["epoch"] == 0


def test_a_fault_of_ours_is_reported_and_the_run_goes_on(page, monkeypatch, capsys):
    page.start()
    monkeypatch.setattr(engine, "program_of", lambda run: 1 / 0)
    assert "ZeroDivisionError" in page.reply("program")["error"] and "Traceback" in capsys.readouterr().err
    assert page.train(1)["epoch"] == 1


def test_only_the_pages_that_spoke_last_are_kept(page):
    for name in "idle", "busy":
        page.ask("start", page=name, settings={})
    for i in range(engine.MOST_SESSIONS):
        page.ask("hello", page=i)
        page.ask("program", page="busy")
    assert "Press Reset" in page.reply("program", page="idle")["error"]


def page_file(name):
    if not (file := Path(engine.__file__).parent / "page" / name).exists():
        pytest.skip("the static site keeps the page apart from the library")
    return file.read_text("utf-8")


def test_the_page_offers_only_what_python_takes_and_names_every_function():
    html = page_file("index.html")
    offers = re.findall(r'name="(\w+)"[^>]*?(?:data-values="(.*?)"|min="(.*?)" max="(.*?)")', html)
    assert len(offers) == 6
    for name, *values in offers:
        assert all(Settings().changed({name: value})[1] == [] for value in " ".join(values).split())
    assert set(FUNCTIONS) <= set(re.findall(r"\w+", html.partition('id="formula-help"')[2].partition(".")[0]))


def test_the_page_has_the_colours_of_the_pictures():
    colours = dict(re.findall(r"--([\w-]+): (#\w+);", page_file("page.css")))
    ours = {name: getattr(style, name.upper().replace("-", "_"), None) for name in colours}
    ours |= {
        "band": style.BAND["fillcolor"],
        "edge": style.BAND["color"],
        "computed": style.ROLES["computed"],
    }
    assert colours == ours
