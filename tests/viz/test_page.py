"""The step-through page, in a real browser."""

import shutil

import pytest

import tinygrad_edu as tg
from tests.viz.reading import AWKWARD_NAMES, worked_example

playwright = pytest.importorskip("playwright.sync_api")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def show(browser, tmp_path):
    page, trouble, path = browser.new_page(), [], tmp_path / "graph.html"
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda dialog: trouble.append(dialog.message))
    page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))

    def open_page(picture):
        picture.save(path)
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert trouble == []


def visible(page):
    return page.locator("svg text:not(.waiting text)").all_text_contents()


def test_buttons_and_keys_reveal_values_and_then_gradients(show):
    page = show(tg.draw(worked_example()[0]))
    assert "8" in visible(page)
    assert "−4" not in visible(page)
    page.click("#next")
    assert page.inner_text("#sentence") == "Compute v₁ = w · x = 2 · (−2) = −4."
    assert "−4" in visible(page)
    assert "v₁ = w · x" in page.text_content(".current")
    for _ in range(6):
        page.keyboard.press("ArrowRight")
    assert page.inner_text("#sentence") == "Back through J = 0.5 · v₄: ∂J/∂v₄ = 1 × 0.5 = 0.5."
    assert "∂J/∂v₄ = 0.5" in visible(page)
    assert "∂J/∂w = −4" not in visible(page)
    page.keyboard.press("End")
    assert "∂J/∂w = −4" in visible(page)
    assert page.locator(".waiting").count() == 0
    page.keyboard.press("ArrowLeft")
    assert "∂J/∂w = −4" not in visible(page)


def test_play_pan_zoom_and_a_click_on_a_card(show):
    page = show(tg.draw(worked_example()[0]))
    page.click("#play")
    page.wait_for_function("document.getElementById('position').textContent.startsWith('2 of')")
    page.keyboard.press(" ")
    assert page.inner_text("#play") == "Play"

    card = page.locator("[id$=-card0]")
    start = card.bounding_box()
    page.click("#zoom-in")
    assert card.bounding_box()["width"] == pytest.approx(1.3 * start["width"], rel=0.02)
    page.click("#fit")
    page.mouse.move(600, 650)
    page.mouse.down()
    page.mouse.move(700, 650, steps=4)
    page.mouse.up()
    assert card.bounding_box()["x"] == pytest.approx(start["x"] + 100, abs=2)
    card.click()
    assert page.inner_text("#numbers").split()[-4:] == ["value:", "2.", "gradient:", "-4."]


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_names_stay_text(show, name):
    result = tg.Tensor(1.0, True, name=name) * 2
    result.backward()
    page = show(tg.draw(result))
    page.keyboard.press("ArrowRight")
    assert name in visible(page)
    assert name in page.text_content("#sentence")
    assert name in page.title()


@pytest.mark.parametrize("width", [360, 900])
def test_two_pages_in_one_notebook_step_apart_and_let_it_scroll(browser, width):
    name = '"><b>&amp;'
    frames = [
        tg.draw(J).step_through()._repr_html_() for J in (worked_example()[0], tg.Tensor(1.0, name=name) * 2)
    ]
    notebook = browser.new_page(viewport={"width": width, "height": 700})
    notebook.set_content("".join(frames))
    first, second = notebook.frames[1:]
    assert name in visible(second)

    first.click("#next")
    assert [frame.inner_text("#position")[:4] for frame in (first, second)] == ["1 of", "0 of"]
    for _ in range(10):  # to the last step, whose gradient is at the far end of the picture
        first.click("#next")
        card = first.locator(".current").bounding_box()
        assert 0 < card["x"] < card["x"] + card["width"] < width
    gradient = first.get_by_text("∂J/∂w = −4", exact=True).bounding_box()
    assert 0 < gradient["x"] < gradient["x"] + gradient["width"] < width
    assert gradient["height"] >= 9

    notebook.mouse.move(width / 2, 400)
    notebook.mouse.wheel(0, 200)
    notebook.wait_for_function("scrollY > 0", timeout=5000)
    notebook.close()


def test_a_network_steps_to_its_end_and_a_tree_has_no_steps(show):
    model = tg.Sequential([tg.nn.Dense(3, "relu", kernel_regularizer="l2"), tg.nn.Dense(1)])
    model.compile(loss="mse")
    page = show(tg.draw(model, [[1, 2], [3, 4]], [1, 2]))
    page.click("#last")
    assert "Xᵀ @ g" in page.inner_text("#sentence")
    page = show(tg.draw(tg.trees.DecisionTreeRegressor().fit([[1], [2]], [1, 2])))
    assert page.is_hidden("#next")
