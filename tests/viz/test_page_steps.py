"""Every step of several graphs, on several screens: nothing shows early, and what is new can be read."""

import pytest

import tinygrad_edu as tg
from tests.browsers import LAPTOP, PHONE, PHONE_ON_ITS_SIDE, PROJECTOR
from tests.viz import graphs

# What a reader would see at each step. It knows nothing of the page's own script.
WALK = """(async () => {
  const settle = () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
  const within = (a, b) => a.left >= b.left - 1 && a.right <= b.right + 1
    && a.top >= b.top - 1 && a.bottom <= b.bottom + 1;
  const apart = (a, b) => a.right <= b.left || b.right <= a.left || a.bottom <= b.top || b.bottom <= a.top;
  const texts = () => $$("svg text")
    .filter((t) => t.textContent.trim() && getComputedStyle(t).visibility === "visible");
  const screen = new DOMRect(0, 0, innerWidth, innerHeight), seen = new Set(), steps = [];
  while (true) {
    const isInView = (box) => within(box, screen) && within(box, $("#view").getBoundingClientRect())
      && $$("header, nav, #details").every((other) => apart(box, other.getBoundingClientRect()));
    const pixels = (t) => t.getAttribute("font-size") * t.getScreenCTM().a;
    const highlights = $$(".new").map((each) => each.getBoundingClientRect());
    const isLegible = (t) => isInView(t.getBoundingClientRect()) && pixels(t) >= 11;
    const isLit = (t) => highlights.some((box) => within(t.getBoundingClientRect(), box));
    const news = texts().filter((t) => !seen.has(t) && !t.closest(".overlay"));
    const copies = texts().filter((t) => t.closest(".overlay") && isLegible(t)).map((t) => t.textContent);
    const cardIfValue = (t) => t.closest("[id$=-value]")?.closest(".node").ariaLabel;
    steps.push({
      news: news.map((t) => t.textContent),
      illegible: news.filter((t) => !isLegible(t)).map((t) => t.textContent)
        .filter((t) => !copies.includes(t)),
      unlit: news.filter((t) => !isLit(t)).map((t) => t.textContent),
      values: [...new Set(news.map(cardIfValue).filter(Boolean))],
      anyLegible: news.some(isLegible),
      sentence: $("#sentence").innerText,
      isCut: $("header").scrollHeight > $("header").clientHeight + 1
        || document.body.scrollWidth > innerWidth,
      panel: $("#details").innerText,
    });
    news.forEach((t) => seen.add(t));
    if ($("#next").ariaDisabled === "true") return steps;
    $("#next").click();
    await settle();
  }
})()"""
GRAPHS = [
    graphs.chain,
    graphs.used_thrice,
    graphs.loop,
    graphs.neurons,
    graphs.neurons_on_a_batch,
    graphs.digits,
    graphs.convolutional,
]
SCREENS = {
    "small phone": (360, 640),
    "phone": PHONE,
    "phone on its side": PHONE_ON_ITS_SIDE,
    "laptop": LAPTOP,
    "projector": PROJECTOR,
}


def assert_each_is_legible(steps):
    for step in steps[1:]:
        assert (step["illegible"], step["unlit"], step["isCut"]) == ([], [], False), step["sentence"]


@pytest.mark.parametrize("screen", SCREENS)
@pytest.mark.parametrize("graph", [*GRAPHS, graphs.deep])
def test_a_step_shows_one_result_which_is_in_view_highlighted_and_large_enough(show, graph, screen):
    steps = show(tg.draw(*graph()), SCREENS[screen]).run(WALK)
    assert_each_is_legible(steps)
    assert steps[0]["anyLegible"]

    turn = next(i for i, step in enumerate(steps) if step["sentence"].startswith("Now go back"))
    assert not any("∂" in text for step in steps[:turn] for text in [*step["news"], step["sentence"]])
    assert not any("computed" in card for card in steps[0]["values"])
    for step in steps[1:turn]:
        (card,) = step["values"]
        assert step["sentence"].startswith(f"Compute {card.rpartition(': computed')[0]}")
    for step in steps[turn:]:  # a gradient appears only in the step that speaks of it
        named = {text.removeprefix("gradient ").split(" = ")[0] for text in step["news"]}
        gradients = [name for name in named if name.startswith(("∂J/", "∂f/"))]
        is_the_chart = step is steps[-1] and "mean size" in step["sentence"]
        assert is_the_chart or (len(gradients) <= 1 and all(name in step["sentence"] for name in gradients))
        assert step["values"] == []


@pytest.mark.parametrize("screen", ["small phone", "phone", "laptop", "projector"])
@pytest.mark.parametrize("graph", [graphs.chain, graphs.digits, graphs.convolutional])
def test_the_panel_never_hides_a_step_or_tells_a_gradient_early(show, graph, screen):
    page = show(tg.draw(*graph()), SCREENS[screen])
    name = "w" if graph is graphs.chain else "W⁽¹⁾"
    page.run(f"$('[aria-label^=\"{name}:\"]').focus()")
    page.press("Enter")
    page.run("$('#parts [name=gradient]').click()")
    steps = page.run(WALK)
    assert_each_is_legible(steps)
    shown = [
        any(text.removeprefix("gradient ").startswith(f"∂J/∂{name}") for text in s["news"]) for s in steps
    ]
    first = shown.index(True)
    assert ["is not known yet" in step["panel"] for step in steps] == [i < first for i in range(len(steps))]


def test_the_worked_example_appears_in_the_order_of_the_textbook(show):
    steps = show(tg.draw(*graphs.chain())).run(WALK)
    assert [card.split(":")[0] for card in sorted(steps[0]["values"])] == ["b", "w", "x", "y"]
    assert [sorted(step["news"]) for step in steps[1:]] == [
        sorted(news)
        for news in (
            *(["−4", "= 2 · (−2)"], ["4", "= −4 + 8"], ["2", "= 4 − 2"], ["4", "= 2²"], ["2", "= 0.5 · 4"]),
            ["∂J/∂J = 1", "start here"],
            ["∂J/∂v₄ = 0.5", "= 1 × 0.5", "∂J/∂v₄ = 0.5", "× 0.5"],
            ["∂J/∂v₃ = 2", "= 0.5 × 4", "∂v₄/∂v₃ = 2 · v₃", "× 4"],
            ["∂J/∂v₂ = 2", "= 2 × 1", "∂v₃/∂v₂ = 1", "× 1"],
            ["∂J/∂v₁ = 2", "= 2 × 1", "∂v₂/∂v₁ = 1", "× 1"],
            ["∂J/∂b = 2", "= 2 × 1", "∂v₂/∂b = 1", "× 1"],
            ["∂J/∂w = −4", "= 2 × (−2)", "∂v₁/∂w = x", "× (−2)"],
            [],
        )
    ]
    assert "= 0.5 × 4 × 1 × 1 × (−2) = −4. Raise w by 0.001" in steps[-1]["sentence"]


def test_a_sum_waits_for_its_last_share_and_is_then_stated(show):
    steps = show(tg.draw(*graphs.used_thrice())).run(WALK)
    about_x = [step for step in steps[:-1] if "∂f/∂x" in step["sentence"]]
    assert [step["sentence"] for step in about_x] == [
        "Back through v₂ = x · w: share 1 of 3 for ∂f/∂x is 1 × (−2) = −2.",
        "Back through v₁ = x · x: share 2 of 3 for ∂f/∂x is 1 × 3 = 3.",
        "Back through v₁ = x · x: share 3 of 3 for ∂f/∂x is 1 × 3 = 3.",
        "x is used 3 times, so add its 3 shares: ∂f/∂x = 3 + 3 + (−2) = 4.",
    ]
    assert ["∂f/∂x = 4" in step["news"] for step in about_x] == [False, False, False, True]


def test_the_alarm_for_a_nan_waits_for_its_step(show):
    steps = show(tg.draw(*graphs.not_a_number()), PHONE).run(WALK)
    assert ["NaN" in str(step["news"]) for step in steps] == [False, False, True, True]
    assert_each_is_legible(steps)
