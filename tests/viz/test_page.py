"""Working the step-through page, in real browsers: by keyboard, mouse and touch, and inside a notebook."""

import pytest

import tinygrad_edu as tg
from tests.browsers import LAPTOP, PHONE, PROJECTOR
from tests.viz import graphs
from tests.viz.reading import AWKWARD_NAMES

W = '[aria-label^="w:"]'


def visible(page, frame=None):
    return page.run('$$("svg text:not(.waiting text)").map((text) => text.textContent)', frame)


def position(page, frame=None):
    return int(page.text("#position", frame).split()[0])


def test_every_key_steps_and_a_screen_reader_hears_the_sentence(show):
    page, places = show(tg.draw(*graphs.chain())), []
    for key in "Right", "PageDown", "PageUp", "End", "Left", "Home":
        page.press(key)
        places.append(position(page))
    assert places == [1, 2, 1, 13, 12, 0]
    assert "∂J/∂w = −4" not in visible(page)
    page.press("Right")
    assert "Compute v₁ = w · x = 2 · (−2) = −4." in page.text('[aria-live="polite"]')
    assert "v₁ = w · x" in page.text(".current")


def test_space_presses_the_button_that_has_the_focus(show):
    page = show(tg.draw(*graphs.chain()))
    page.press("Right", "Right", "Tab", "Tab")
    assert page.run("document.activeElement.id") == "back"
    page.press(" ")
    assert (position(page), page.text("#play")) == (1, "Play")
    page.press(" ", " ")  # it keeps the focus when it has nothing left to do
    assert (position(page), page.run("document.activeElement.id")) == (0, "back")


def test_play_goes_at_the_chosen_speed_and_stops_at_the_end(show):
    page = show(tg.draw(*graphs.chain()))
    page.run("(window.waits = [], window.setTimeout = (then, wait) => waits.push([then, wait]))")
    page.press(" ")
    assert (position(page), page.text("#play")) == (1, "Pause")
    page.press(" ", "Home")
    page.run('$("#speed").value = "4"')
    page.press(" ")
    usual, fast = page.run("waits.map(([, wait]) => wait)")
    assert usual == 4 * fast
    page.run("Array.from({length: 12}, () => waits.at(-1)[0]())")
    assert (position(page), page.text("#play")) == (13, "Play")


def test_tab_reaches_each_card_and_brings_it_into_view(show):
    page, reached = show(tg.draw(*graphs.chain()), PHONE), []
    page.run('$("#more").focus()')
    for _ in range(9):
        page.press("Tab")
        reached.append(page.run("document.activeElement.ariaLabel").split(":")[0].split(" =")[0])
        card = page.box(":focus")
        assert 0 <= card["left"] < card["right"] <= PHONE[0]
    assert sorted(reached) == ["J", "b", "v₁", "v₂", "v₃", "v₄", "w", "x", "y"]
    page.press("Enter")
    assert page.text("#chosen").startswith("J is not known yet")
    page.press("Escape")
    assert page.run('[$("#details").hidden, document.activeElement.ariaLabel[0]]') == [True, "J"]


def test_keys_and_the_mouse_pan_and_zoom_within_limits(show):
    page = show(tg.draw(*graphs.chain()))
    start = page.box(W)
    page.press("Shift Right", "Down")
    moved = page.box(W)
    assert (moved["x"], moved["y"], position(page)) == pytest.approx(
        (start["x"] - 80, start["y"] - 80, 0), abs=1
    )
    page.drag((900, 200), (950, 200), (1000, 200))
    assert page.box(W)["x"] == pytest.approx(moved["x"] + 100, abs=1)
    assert page.run('$("#details").hidden')

    page.press("+")
    assert page.box(W)["width"] == pytest.approx(1.3 * start["width"], rel=0.02)
    page.press(*"+" * 30)
    assert page.box(W)["width"] < 6 * start["width"]
    page.press(*"-" * 40, *["Shift Left"] * 40)
    assert page.box(W)["width"] > 0.7 * start["width"]
    assert page.box(W)["right"] < LAPTOP[0]
    smallest = page.box(W)["width"]
    page.wheel((900, 400), -200)
    assert page.box(W)["width"] > 1.2 * smallest
    page.press("Home")
    assert page.box(W) == pytest.approx(start, abs=1)


def test_start_brings_the_view_back_and_steps_keep_the_readers_zoom(show):
    page = show(tg.draw(*graphs.digits()))
    start = page.box("[id$=-card0]")
    page.press("+", "Right")
    assert page.box("[id$=-card0]")["width"] > 1.03 * start["width"]
    page.press(*["Right"] * 8)
    page.click("#first")
    assert page.box("[id$=-card0]") == pytest.approx(start, abs=1)


def test_fingers_tap_drag_and_pinch(show):
    page = show(tg.draw(*graphs.chain()), PHONE)
    buttons = page.run('$$("nav span button").map((button) => button.getBoundingClientRect())')
    assert all(min(box["width"], box["height"]) >= 44 and box["right"] <= PHONE[0] for box in buttons)
    page.tap("#next")
    assert position(page) == 1

    start = page.box(W)
    page.touch([(300, 300), (280, 300), (260, 300), (240, 300)])
    assert page.box(W)["x"] == pytest.approx(start["x"] - 60, abs=2)
    page.touch([(170, 300), (160, 300), (140, 300)], [(230, 300), (240, 300), (260, 300)])
    assert page.box(W)["width"] == pytest.approx(2 * start["width"], rel=0.05)
    assert page.run('[$("#details").hidden, visualViewport.scale]') == [True, 1]

    page.tap("#first")
    page.tap(W)
    assert page.text("#chosen").startswith("w = 2")
    page.tap("#close")
    assert page.run('$("#details").hidden')


def test_words_and_picture_grow_with_the_screen_and_by_choice(show):
    def sizes(page):
        page.press("Home", "Right")
        return page.run('parseFloat(getComputedStyle($("#sentence")).fontSize)'), page.box(".current")[
            "width"
        ]

    picture = tg.draw(*graphs.digits())
    on_a_laptop, page = sizes(show(picture)), show(picture, PROJECTOR)
    projected = sizes(page)
    page.click("#more")
    page.run('$("#text-size").focus()')
    page.press("Down", "Down", "Tab")
    for small, medium, large in zip(on_a_laptop, projected, sizes(page), strict=True):
        assert 1.2 * small < medium < large / 1.2


def test_the_step_stays_in_view_when_the_phone_turns_or_the_panel_opens(show):
    def assert_in_view():
        new, view = page.box(".new"), page.box("#view")
        assert view["left"] <= new["left"] < new["right"] <= view["right"]
        assert view["top"] <= new["top"] < new["bottom"] <= view["bottom"]

    page = show(tg.draw(*graphs.digits()), PHONE[::-1])
    page.press("End")
    page.resize(PHONE)
    page.settle()
    assert_in_view()
    page.resize(LAPTOP)
    page.settle()
    page.click('[aria-label^="z⁽¹⁾"]')
    assert_in_view()


def test_full_screen(show):
    page = show(tg.draw(*graphs.chain()))
    page.click("#more")
    page.click("#full-screen")
    wait = "new Promise((done) => setInterval(() => !document.fullscreenElement === {} && done(true), 20))"
    assert page.run(wait.format("false"))
    page.run("document.exitFullscreen()")
    assert page.run(wait.format("true"))


def test_a_long_title_leaves_room_for_close(show):
    page = show(tg.draw(tg.Tensor(1.0, name="long" * 20) * 2), PHONE)
    page.run('$("[id$=-card0]").focus()')
    page.press("Enter")
    assert (
        page.box("#card-title")["right"]
        <= page.box("#close")["left"]
        < page.box("#close")["right"]
        <= PHONE[0]
    )


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_names_stay_text(show, name):
    result = tg.Tensor(1.0, True, name=name) * 2
    result.backward()
    page = show(tg.draw(result))
    page.press("Right")
    page.click("[id$=-card0]")
    assert name in visible(page)
    assert all(
        name in text for text in (page.text("#sentence"), page.text("#chosen"), page.run("document.title"))
    )


@pytest.mark.parametrize("width", [360, 900])
def test_two_pages_in_one_notebook_step_apart_and_let_it_scroll(browser, tmp_path, width):
    name = '"><b>&amp;'
    pages = [tg.draw(J).step_through() for J in (*graphs.chain(), tg.Tensor(1.0, name=name) * 2)]
    notebook = tmp_path / "notebook.html"
    start = '<!doctype html><meta charset="utf-8">'
    notebook.write_text(start + "".join(page._repr_html_() for page in pages), encoding="utf-8")
    browser.open(notebook, (width, 700))
    first, second = browser.frames()
    assert name in visible(browser, second)

    browser.run('Array.from({length: 12}, () => $("#next").click())', first)
    assert [position(browser, frame) for frame in (first, second)] == [12, 0]
    gradient = browser.box(".current [id$=-gradient] text", first)
    assert 0 < gradient["left"] < gradient["right"] < width

    browser.wheel((width / 2, 300), 200)
    assert browser.run("new Promise((done) => setInterval(() => scrollY > 0 && done(true), 20))")


def test_a_tree_has_no_steps_but_its_cards_open(show):
    page = show(tg.draw(tg.trees.DecisionTreeRegressor().fit([[1], [2]], [1, 2])), PHONE)
    assert page.run('[$("#stepping").hidden, $("#ask").hidden]') == [True, True]
    page.press("Right")
    page.tap("[id$=-card0]")
    assert "≤ 1.5" in page.text("#card-title")
    assert "variance" in page.text("#about")


# The quiz.


def answer(page, typed):
    page.run('$("#answer").select()')
    page.press(*typed, "Enter")


def test_the_quiz_asks_for_each_number_before_it_is_shown(show):
    page = show(tg.draw(*graphs.used_thrice()).step_through(quiz=True))
    for right in "9", "-6", "3", None, "1", "1", "-2", "3", "3", "3", "4":
        before = visible(page)
        page.press("Right")
        if right is None:  # that ∂f/∂f is 1 is told, not asked
            continue
        assert page.text("#sentence").endswith("?")
        answer(page, "77")
        assert "It is not 77" in page.text("#verdict")
        assert visible(page) == before
        answer(page, right)
        assert page.text("#sentence").startswith("Right. ")
    assert "∂f/∂x = 4" in visible(page)


def test_the_quiz_reads_numbers_as_people_type_them(show):
    x = tg.Tensor(-1.0, name="x")
    page = show(tg.draw(x / 3).step_through(quiz=True))
    verdicts = {
        **dict.fromkeys(["-0.333", "−.3333", "-0,33", "-1/3", " (- 3.33e-1) ", "－０.３３３"], ""),
        "0.333": "Check the sign",
        "-0.32": "Give three digits",
        "-3": "It is not -3",
        "-1,333": "That comma",
        **dict.fromkeys(["", "a third", "0x1", "1/2/3"], "Type one number"),
    }
    for typed, verdict in verdicts.items():
        page.run('($("#first").click(), $("#next").click())')
        page.run(f'($("#answer").value = {typed!r}, $("#check").click())')
        assert verdict in page.text("#verdict"), typed
        assert ("−0.3333" in visible(page)) == (not verdict), typed


@pytest.mark.parametrize(
    ("compute", "right", "wrong"),
    [
        (lambda: tg.Tensor(1.23456) - tg.Tensor(1.23412), ["0.00044", "0.001"], "0.0007"),  # 1.235 − 1.234
        (lambda: tg.Tensor(200.0) ** 2, ["40000"], "39900"),
        (lambda: tg.Tensor([[1, 2], [3, 4]]) @ tg.Tensor([[5], [6]]), ["17"], "39"),
    ],
)
def test_the_quiz_takes_what_the_printed_numbers_give(show, compute, right, wrong):
    page = show(tg.draw(compute()).step_through(quiz=True))
    for typed in *right, wrong:
        page.run(
            f'($("#first").click(), $("#next").click(), $("#answer").value = {typed!r}, $("#check").click())'
        )
        assert page.text("#sentence").startswith("Right") == (typed != wrong)


def test_the_quiz_does_not_ask_what_the_cards_cannot_answer(show):
    w = tg.Tensor([1.0, 2.0], True)
    square = w * w
    w.data -= 1
    for picture in tg.draw(square), tg.draw(tg.Tensor(range(20)).sum()):
        assert show(picture).run('$("#ask").hidden')


def test_show_me_gives_the_answer_and_the_quiz_can_be_turned_off(show):
    page = show(tg.draw(*graphs.chain()), PHONE)
    page.tap("#ask")
    assert page.text("#sentence") == "v₁ = w · x. What is v₁?"
    assert page.text("#note") == "w = 2, x = −2"
    page.tap("#back")
    assert position(page) == 0
    page.tap("#next")
    page.tap("#show")
    assert "−4" in visible(page)
    page.tap("#ask")
    page.tap("#next")
    assert page.text("#sentence").startswith("Compute v₂")
