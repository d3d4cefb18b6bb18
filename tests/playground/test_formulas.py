import math
from xml.etree import ElementTree

import numpy as np
import pytest

from tinygrad_edu.playgrounds.formulas import EXAMPLES


def test_all_three_forms_follow_the_values(page):
    answer = page.ask("formula", formula="f = x·sin(y) + e", values={"x": "3", "y": "−0.5"}, by="y")
    slope = f"{3 * math.cos(-0.5):.4g}"
    assert [(each["name"], each["gradient"]) for each in answer["inputs"]] == [("x", "−0.4794"), ("y", slope)]
    assert f"∂f/∂y = {slope}" in "".join(ElementTree.fromstring(answer["picture"]).itertext())
    assert answer["explanation"][-1][0].startswith("Raise y by 0.001 and f rises by about 0.002633")
    exec(answer["program"], program := {})
    value, gradients = program["forward_and_backward"](x=3.0, y=-0.5)
    assert (value, gradients["y"]) == pytest.approx((3 * math.sin(-0.5) + math.e, 3 * math.cos(-0.5)))


def test_the_curve_the_dot_and_the_tangent_share_one_scale(page):
    (x,) = page.ask("formula", formula="x^2", values={"x": "2"})["inputs"]
    assert np.array(x["curve"])[[0, 60, 120]] == pytest.approx(np.array([[0, 0], [0.5, 1], [1, 0]]))
    assert x["dot"] == pytest.approx([0.75, 0.75])
    run, drop = np.subtract(x["tangent"][2], x["tangent"][0])
    assert -drop * 16 / (run * 8) == pytest.approx(4)


@pytest.mark.parametrize("title", EXAMPLES)
@pytest.mark.parametrize("width", [350, 1100])
def test_each_example_is_drawn(page, title, width):
    formula, values = EXAMPLES[title]
    answer = page.ask("formula", formula=formula, values=values, width=width)
    assert [each["key"] for each in answer["inputs"]] == list(values)


@pytest.mark.parametrize(
    ("formula", "x"),
    [("log(x)", "-1"), ("1/x", "0"), ("exp(x)^x", "900"), ("sqrt(x)", "0"), ("0*x", "1"), ("x + 1e999", "1")],
)
def test_what_is_not_finite_is_still_shown(page, formula, x):
    assert "<svg" in page.ask("formula", formula=formula, values={"x": x})["picture"]


def test_the_log_of_a_negative_number_is_explained(page):
    answer = page.ask("formula", formula="log(x)", values={"x": "-2"})
    assert answer["problems"][0].startswith("J is NaN here")
    assert answer["explanation"][-1] == ["J is not a finite number here, so it has no slope to follow."]


def test_a_new_name_starts_at_one_and_a_keyword_is_a_name(page):
    answer = page.ask("formula", formula="in = lambda^2", values={})
    (each,) = answer["inputs"]
    assert answer["result"] == ["in", "1"]
    assert (each["name"], each["value"], each["gradient"]) == ("lambda", 1, "2")


@pytest.mark.parametrize(
    ("formula", "error"),
    [
        (" ", "Type a formula"),
        ("2x", "write each product with *"),
        ("e + 1", "nothing to differentiate"),
        ("x(2)", "Unknown function 'x'"),
        ("+".join("abcdfghijklmn"), "has 13 names"),
        ("sine(x)", "Did you mean 'sin'"),
        ("__import__('os').system(x)", "is not arithmetic"),
        ("<img src=x>", "Cannot read"),
        ("x+" * 300 + "x", "over the limit of 200"),
        ("-" * 199 + "x", "nested deeper"),
        ("（" * 16 + "x" + "）" * 16, "brackets are nested"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_formula_is_told_why(page, formula, error):
    assert error in page.reply("formula", formula=formula, values={})["error"]


def test_a_bad_value_is_named(page):
    answer = page.ask("formula", formula="x", values={"x": "1,5"})
    assert "x cannot be '1,5'" in answer["problems"][0] and answer["inputs"][0]["value"] == 1
