"""Looking numbers up on the step-through page, and comparing them with the arrays that they came from."""

import re

import numpy as np
import pytest

import tinygrad_edu as tg
from tests.browsers import PHONE, PROJECTOR
from tests.viz import graphs
from tinygrad_edu import nn
from tinygrad_edu.viz.graphs import lookup


def numbers(text):
    return [float(x.replace("−", "-")) for x in re.findall(r"−?\d+(?:\.\d+)?(?:e−?\d+)?", text)]


def read(text):
    """The index and the number, from "W[3, 7] = 0.12"."""
    *index, number = numbers(text.splitlines()[0].partition("[")[2])
    return tuple(map(int, index)), number


def card(name):
    return f'[aria-label^="{name}"]'


def type_index(page, index):
    for axis, i in enumerate(index):
        page.run(f'($$("#indices input")[{axis}].focus(), $$("#indices input")[{axis}].select())')
        page.press(*str(i))


def test_any_weight_and_its_gradient_can_be_looked_up(show):
    model, X, y = graphs.digits()
    page, W = show(tg.draw(model, X, y)), model.layers[0].kernel
    (model.loss(y, model(X)) + model.penalty()).backward()
    page.press("End")
    page.click(card("W⁽¹⁾"))
    for button, array in ("value", W.data), ("gradient", W.grad):
        page.click(f"#parts [name={button}]")
        for index in (63, 24), (30, 11):
            type_index(page, index)
            assert read(page.text("#chosen")) == (index, pytest.approx(array[index], rel=1e-4))
            assert numbers(page.text(".selected")) == [pytest.approx(array[index], rel=1e-3)]

    step = page.text("#position")
    page.press("Escape", "Enter", "Down", "Right", "Right")
    assert (read(page.text("#chosen"))[0], page.text("#position")) == ((1, 2), step)
    type_index(page, (30, 11))
    page.run('$("#numbers").focus()')
    page.press("Right", "Up")
    assert (read(page.text("#chosen"))[0], page.text("#position")) == ((29, 12), step)
    page.run('$("#numbers").scrollTo(0, 0)')
    page.settle()
    page.click("#numbers span")
    assert read(page.text("#chosen"))[0] == (0, 0)


def test_pointing_at_a_cell_gives_its_number_but_not_before_its_step(show):
    model, X, y = graphs.digits()
    page = show(tg.draw(model, X, y))
    page.hover(page.spot(f"{card('X:')} [id$=-map2]", 3.5 / 8, 1.5 / 8))
    assert read(page.text("#tip")) == ((2, 11), X[2, 11])

    spot = page.spot(f"{card('z⁽¹⁾')} [id$=-value-map0]", 20.5 / 25, 6.5 / 8)
    page.hover(spot)
    assert page.run('$("#tip").hidden')
    page.press("Right")
    page.hover((5, 5))
    page.hover(page.spot(f"{card('z⁽¹⁾')} [id$=-value-map0]", 20.5 / 25, 6.5 / 8))
    z = X @ model.layers[0].kernel.data
    assert read(page.text("#tip")) == ((6, 20), pytest.approx(z[6, 20], rel=1e-3))

    page.hover(page.spot(f"{card('W⁽¹⁾')} [id$=-value-map0]", 0.99, 0.99))
    assert read(page.text("#tip"))[0] == (63, 24)
    assert "mean of 3×2" in page.text("#tip")


def test_a_filter_is_listed_as_it_is_drawn(show):
    model, X, y = graphs.convolutional()
    page = show(tg.draw(model, X, y), PROJECTOR)
    page.click("#fit")
    page.click(f"{card('W⁽¹⁾')} [id$=-value-map2]")
    assert page.text("#indices").split() == ["row", "column", "input", "channel", "filter"]
    shown = page.run('$$("#numbers span:not(.index)").map((cell) => cell.textContent).join(" ")')
    np.testing.assert_allclose(numbers(shown), model.layers[0].kernel.data[:, :, 0, 2].ravel(), rtol=1e-3)


def test_pointing_at_a_convolutions_output_shows_its_window_and_its_sum(show):
    model, X, y = graphs.convolutional()
    page, W = show(tg.draw(model, X, y)), model.layers[0].kernel.data
    page.press("Right")
    page.hover(page.spot(".current [id$=-value-map1]", 4.5 / 8, 0.5 / 8))  # its top row is padding
    window = np.pad(X[0, :, :, 0], 1)[0:3, 4:7]
    pairs = np.stack([window, W[:, :, 0, 1]], -1)
    np.testing.assert_allclose(numbers(page.text("#tip table")), pairs.ravel(), rtol=6e-3)
    total = np.sum(window * W[:, :, 0, 1])
    assert numbers(page.text("#tip p:last-child")) == pytest.approx([total, 1, total + 1], rel=1e-3)

    image, outlined = page.box(f"{card('X:')} [id$=-map0]"), page.box(".pointed:nth-child(2)")
    cell = image["width"] / 8
    expected = image["x"] + 3 * cell, image["y"], 3 * cell, 2 * cell
    assert [outlined[key] for key in ("x", "y", "width", "height")] == pytest.approx(expected, abs=3)


@pytest.mark.parametrize(
    ("layer", "shape", "index", "window"),
    [
        (lambda: nn.Conv2D(2, 2, strides=2), (6, 6, 3), (1, 2, 1, 1), np.s_[1, 4:6, 2:4, 0]),
        (lambda: nn.Conv1D(2, 3, dilation_rate=2, use_bias=False), (20, 2), (1, 5, 1), np.s_[1, 5:10:2, 0]),
        (lambda: nn.MaxPooling2D(), (6, 6, 3), (1, 2, 1, 2), np.s_[1, 4:6, 2:4, 2]),
        (lambda: nn.AveragePooling1D(3), (21, 2), (0, 4, 1), np.s_[0, 12:15, 1]),
    ],
)
def test_a_tap_gives_the_working_for_any_window(show, rng, layer, shape, index, window):
    model, X = tg.Sequential([nn.Input(shape), layer()]), rng.normal(size=(2, *shape))
    page = show(tg.draw(model, X), PHONE)
    page.tap("#next")
    page.tap(".current [id$=-value-map0]")
    assert any(read(page.text("#chosen"))[0])  # the middle of the map, and not its corner
    type_index(page, index)
    seen = numbers(page.text("#working table"))[:: 1 + bool(model.weights)]
    np.testing.assert_allclose(seen, X[window].ravel(), rtol=6e-3)
    *terms, result = numbers(page.text("#working p:last-child"))
    assert result == pytest.approx(model.predict(X)[index], rel=1e-3)
    assert not model.weights or sum(terms) == pytest.approx(result, abs=2e-3)


def test_a_huge_window_is_outlined_but_not_listed(show):
    page = show(tg.draw(nn.AveragePooling2D(360), np.ones((1, 360, 360, 1))))
    page.press("Right")
    page.click(".current")
    assert "129600 numbers, too many to list" in page.text("#working")
    assert page.run('$$(".pointed").length') == 1


def test_a_page_says_so_when_it_holds_only_the_start_of_an_array(show, monkeypatch):
    monkeypatch.setattr(lookup, "MOST_NUMBERS", 101)
    page = show(tg.draw(tg.Tensor(np.arange(200.0).reshape(20, 10), name="A").sum()))
    page.click(card("A:"))
    type_index(page, (9, 9))
    assert page.text("#chosen") == "A[9, 9] = 99"
    type_index(page, (10, 0))
    assert "first 100 numbers" in page.text("#chosen")


def test_the_page_keeps_the_numbers_of_the_moment_it_was_drawn(show):
    w = tg.Tensor([[np.nan, -np.inf], [1e-9, 2.0]], name="w")
    picture = tg.draw(w * 2)
    w.data[:] = 0
    page = show(picture)
    page.click(card("w:"))
    assert page.run('$$("#numbers span:not(.index)").map((cell) => cell.textContent)') == [
        "NaN",
        "−∞",
        "1e−9",
        "2",
    ]
