"""The page in Chromium and Firefox, from the local server and as the static site.

Every test also fails if the page writes to the console, or asks for anything beyond its own site.
"""

import contextlib
import functools
import http.server
import re
import shutil
import subprocess
import sys
import threading
from urllib.parse import quote

import numpy as np
import pytest

import tinygrad_edu as tg
from tests.browsers import LAPTOP, PHONE, PROJECTOR
from tinygrad_edu.playgrounds.static_site import build_site

pytestmark = pytest.mark.native
EPOCH = "Number($('#epoch').textContent.replace(',', ''))"
FORM = "Object.fromEntries($$('#settings [name], #columns select').map((e) => [e.name || e.id, e.value]))"
SHARE_ON_THEIR_COLOUR = """(canvas) => {
 const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
 return $$("#dots .train").filter((dot) => {
  const [x, y] = [dot.cx, dot.cy].map((share) => Math.floor(share.baseVal.value * canvas.width));
  const [red, , blue, opacity] = pixels.slice(4 * (y * canvas.width + x));
  return opacity === 255 && blue > red === (dot.getAttribute("fill") === "#08519c");
 }).length / $$("#dots .train").length;
}"""
MARKUP = "<img src=x onerror=alert(1)>"


class Host(http.server.SimpleHTTPRequestHandler):
    last_file = threading.Lock()  # a test holds this to keep the site loading

    def do_GET(self):
        with self.last_file if self.path.endswith("packages.zip") else contextlib.nullcontext():
            super().do_GET()

    def log_message(self, *details):
        pass


@contextlib.contextmanager
def hosted(folder):
    """Under a path, as on a host that many people share."""
    handler = functools.partial(Host, directory=folder.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{folder.name}/"
        server.shutdown()


def served(*data):
    return tg.playground(*data, port=0, open_browser=False, background=True)


@pytest.fixture(scope="session")
def built_site(tmp_path_factory):
    build_site(folder := tmp_path_factory.mktemp("host") / "playground")
    return folder


@pytest.fixture(scope="session", params=["local", pytest.param("static", marks=pytest.mark.download)])
def site(request):
    if request.param == "static":
        with hosted(request.getfixturevalue("built_site")) as url:
            yield url
    else:
        with served() as running:
            yield running.url


class Visitor:
    def __init__(self, browser, url):
        self.browser, self.url = browser, url
        browser.sites.append(url)

    def __getattr__(self, name):
        return getattr(self.browser, name)

    def visit(self, address="#train?seed=0", size=LAPTOP, afresh=False):
        """The page is kept from test to test where it can be, since Pyodide is slow to start."""
        self.resize(size)
        if afresh or not self.run("location.href").startswith(self.url):
            self.go("about:blank")
            self.go(self.url + address)
            self.wait("$('#loading').hidden")
        else:
            for each in "#train?layers=1", address:  # the same address again would keep the old run
                self.run(f"(location.hash = {each!r}, scrollTo(0, 0))")
                self.rest()
        self.rest()

    def rest(self):
        """Until all that was asked has been answered and drawn. Answers come in order, so ours is last."""
        for _ in range(3):
            self.settle()
            self.run("import('./engine.js').then((engine) => engine.ask('hello')).then(() => true)")
        self.settle()

    def use(self, selector):
        self.run(f"$({selector!r}).scrollIntoView({{block: 'center'}})")
        self.click(selector)
        self.rest()

    def choose(self, selector, value, event="change"):
        self.run(f"Object.assign($({selector!r}), {{value: {value!r}}}).dispatchEvent(new Event({event!r}))")
        self.rest()

    def train(self, epochs):
        self.click("#play")
        self.wait(f"{EPOCH} >= {epochs}")
        self.use("#play")

    def tab_to(self, selector):
        for _ in range(60):
            self.press("Tab")
            if self.run(f"document.activeElement.matches({selector!r})"):
                return
        pytest.fail(f"The Tab key never reaches {selector}, at {self.run('location.hash')}")

    def shows(self, selector):
        return self.run(f"Boolean($({selector!r})?.checkVisibility())")


@pytest.fixture
def visitor(browser, site):
    return Visitor(browser, site)


def test_a_spiral_is_learnt_and_its_python_gives_the_pages_loss(visitor):
    visitor.visit()
    visitor.train(120)
    visitor.choose("[name=rate]", "0.003")
    visitor.train(visitor.run(EPOCH) + 20)
    assert visitor.text("#train-metric") == "100%" and int(visitor.text("#cv-metric")[:-1]) >= 95
    for canvas in "#shading", ".tile[title='the output'] canvas":  # each point lies on its own colour
        assert visitor.run(f"({SHARE_ON_THEIR_COLOUR})($({canvas!r}))") > 0.9
    assert visitor.run("$('#boundary').getTotalLength()") > 2.5  # it winds across a plane of width 1

    visitor.use("#export")
    program = visitor.run("$('#program-text').textContent")
    visitor.press("Escape")
    assert program.count("model.fit(") == 2 and not visitor.shows("#program")
    printed = subprocess.run([sys.executable, "-"], input=program.encode(), capture_output=True, check=True)
    losses = re.findall(r"^\S+ loss: (\S+)", printed.stdout.decode(), re.MULTILINE)
    shown = [float(visitor.text(f"#{name}-loss").replace("−", "-")) for name in ("train", "cv")]
    assert shown == [float(f"{float(loss):.4g}") for loss in losses]


def test_a_shared_address_restores_the_settings_and_so_the_run(visitor):
    visitor.visit()
    changes = {"data": "xor", "activation": "relu", "optimizer": "momentum", "rate": "0.1", "l2": "0.001"}
    for name, value in (changes | {"batch": "16", "seed": "7", "standardize": "yes"}).items():
        visitor.choose(f"[name={name}]", value)
    visitor.choose("[name=noise]", "0.25", "input")
    visitor.choose("[name=points]", "120", "input")
    visitor.choose("#depth", "3")
    visitor.choose("#units-2", "5")
    visitor.use("#step")
    before = visitor.run(FORM), visitor.text("#scores")
    address = visitor.wait("location.hash.includes('layers=8-5-8') && location.hash")

    visitor.visit(address, afresh=True)
    assert visitor.run(EPOCH) == 0
    visitor.use("#step")
    assert (visitor.run(FORM), visitor.text("#scores")) == before and changes.items() <= before[0].items()


def test_pause_step_and_reset(visitor):
    visitor.visit("#train?data=ring&rate=0.02")
    assert visitor.run(FORM)["rate"] == "0.02"  # which the menu did not have
    at_the_start = visitor.text("#scores")
    visitor.train(3)
    paused = visitor.run(EPOCH)
    visitor.rest()
    visitor.use("#step")
    assert visitor.run(EPOCH) == paused + 1 and visitor.text("#play") == "Play"
    visitor.wait("location.hash.includes('seed')")
    visitor.use("nav [href='#digit']")
    visitor.run("history.back()")
    visitor.wait("!$('#train').hidden")
    visitor.rest()
    assert visitor.run(EPOCH) == paused + 1
    visitor.use("#reset")
    assert (visitor.run(EPOCH), visitor.text("#scores")) == (0, at_the_start)


def test_a_click_on_a_weight_pauses_and_gives_its_chain_rule(visitor):
    visitor.visit("#train?data=ring&layers=3")
    visitor.click("#play")
    visitor.wait(f"{EPOCH} > 2")
    visitor.drag(visitor.spot("#weights line:nth-child(9)"))  # from the third unit to the output
    visitor.rest()
    assert visitor.text("#play") == "Play" and "Backward, by the chain rule" in visitor.text("#chain")
    assert visitor.run("$$('#chain select').map((menu) => menu.value)") == ["1", "0", "2"]
    explained = visitor.text("#chain-text")
    visitor.drag(visitor.spot("#dots .train:last-of-type, #dots .train:nth-last-child(2)"))
    visitor.rest()
    ring, dot = (visitor.spot(selector) for selector in ("#ring", "#dots .train:nth-last-child(2)"))
    assert ring == pytest.approx(dot, abs=4) and visitor.text("#chain-text") != explained


def test_a_preset_plays_and_the_checkup_names_its_fault(visitor):
    visitor.visit()
    visitor.click("#presets button:last-child")
    visitor.wait("$('#warnings').innerText.includes('no better than guessing')")
    bars = visitor.run("$$('.bar div').map((bar) => Number(bar.style.getPropertyValue('--height')))")
    assert len(bars) == 7 and bars == sorted(bars) and bars[0] < 0.5 * bars[-1]
    visitor.use("#checkup")
    assert "The gradient vanishes" in visitor.text("#report h3")


def test_a_bad_address_and_a_diverging_run_give_messages_and_the_page_carries_on(visitor):
    visitor.visit(f"#train?activation={quote(MARKUP)}&layers=99&data=xor&__proto__=1")
    problem = visitor.text("#problem")
    assert MARKUP in problem and "layers='99'" in problem and visitor.run("$$('img').length") == 1
    assert visitor.run(FORM)["data"] == "xor"

    visitor.visit("#train?activation=relu&optimizer=sgd&rate=100&l2=1")
    visitor.click("#play")
    visitor.wait("$('#warnings').innerText.includes('diverged') && $('#play').innerText === 'Play'")
    visitor.choose("[name=rate]", "0.01")
    visitor.train(2)
    assert visitor.text("#warnings") == "" and not visitor.shows("#problem")


def test_points_are_painted_by_touch_erased_and_shared(visitor):
    visitor.visit("#train?data=painted&layers=", PHONE)
    assert "paint at least" in visitor.text("#notes") and not visitor.shows("#network")
    for brush, down in (1, 0.2), (2, 0.6):
        visitor.use(f"#paints button:nth-child({brush})")
        before = visitor.box("#plane")
        visitor.touch([visitor.spot("#plane", across, down) for across in np.linspace(0.1, 0.9, 9)])
        visitor.rest()
        assert visitor.box("#plane") == before
    assert visitor.run("$$('#dots .train, #dots .cv').length") == 18
    visitor.use("#paints button:nth-child(4)")
    visitor.touch([visitor.spot("#plane", 0.1, 0.2)])
    address = visitor.wait("location.hash.split('*').length === 17 && location.hash")
    assert [float(each) for each in re.search("painted=(.*?)_(.*?)_", address).groups()] == pytest.approx(
        [-1.5, 1.5], abs=0.05
    )
    visitor.visit()
    visitor.visit(address, PHONE)
    visitor.train(80)
    assert visitor.text("#train-metric") == "100%"
    visitor.use("#explain")
    visitor.use("#plane")  # which now chooses a point, and paints none
    assert visitor.run(EPOCH) >= 80


def test_a_formula_is_typed_dragged_and_shared(visitor):
    visitor.visit("#formula?formula=x")
    visitor.use("#formula-text")
    visitor.press("End", *"^2*")
    visitor.rest()
    assert "Cannot read" in visitor.text("#formula-problem")
    visitor.press("k")
    visitor.rest()
    visitor.drag(visitor.spot(".input svg", 0.6), visitor.spot(".input svg", 0.875))
    visitor.rest()
    address = visitor.wait("location.hash.includes('at.x=3&') && location.hash")
    visitor.visit("#formula?formula=y")
    visitor.visit(address)
    assert "∂J/∂x = 6" in visitor.text("#graph") and "∂J/∂k = 9" in visitor.text("#graph")
    assert "rises by about 0.006 " in visitor.text("#working") and "(x, k)" in visitor.text("#numpy")


DEEPEST = ["-" * 99 + "x", "x^" * 99 + "x", "x+" * 99 + "x", "-sin(x^-" * 15 + "x" + ")" * 15]
BAD = [
    MARKUP,
    "~" * 199 + "x",
    "x" + ".x" * 99,
    "x" + "()" * 99,
    "(x+" * 15 + "-" * 150,
    "(" * 99 + "x" + ")" * 99,
]


@pytest.mark.parametrize("formula", DEEPEST + BAD, ids=lambda formula: formula[:8])
def test_no_formula_becomes_markup_or_overflows_the_browsers_stack(visitor, formula):
    visitor.visit(f"#formula?formula={quote(formula)}")
    assert visitor.shows("#formula-problem") == (formula in BAD)
    assert not re.search("fault of its own|could not run", visitor.text("#formula-problem"))
    assert visitor.run("$$('img').length") == 1
    visitor.use("#formula-examples button")
    assert "∂J/∂w = 6" in visitor.text("#graph") and not visitor.shows("#formula-problem")


def test_a_digit_is_drawn_by_touch_and_questioned(visitor):
    visitor.visit("#digit", PHONE)
    visitor.use("#clear")
    visitor.touch([visitor.spot("#pad", *place) for place in [(0.25, 0.15), (0.75, 0.15), (0.4, 0.85)]])
    visitor.rest()
    assert visitor.text("#verdict") == "It reads a 7"
    saliency = visitor.run("$('#slopes').toDataURL()")
    visitor.use("#probabilities button:nth-child(9)")
    assert (
        "make an 8 likelier" in visitor.text("#saliency")
        and visitor.run("$('#slopes').toDataURL()") != saliency
    )


def test_all_of_it_works_by_keyboard(visitor):
    visitor.visit("#train?data=painted&layers=2")
    visitor.run("$('#share').focus()")
    visitor.tab_to("#paints button:first-child")
    visitor.press("Enter")
    visitor.tab_to("#plane")
    visitor.press(*["Left", " "] * 4)
    visitor.press("Shift Tab", "Shift Tab", "Shift Tab", "Shift Tab", "Enter")
    visitor.tab_to("#plane")
    visitor.press(*["Up", " "] * 4)
    visitor.rest()
    visitor.tab_to(".tile")
    visitor.press("Right", "Down")
    assert visitor.text("#plane-title") == "The value of unit 2 of layer 1"
    visitor.press("Shift Tab", "Down")
    visitor.rest()
    assert visitor.run("[$$('.tile').length, document.activeElement.id]") == [6, "units-1"]
    visitor.tab_to("#explain")
    visitor.press("Enter")
    visitor.rest()
    visitor.tab_to("#chain-source")
    visitor.press("End")
    visitor.rest()
    assert "The bias" in visitor.text("#chain-text")
    visitor.press("Escape")
    assert visitor.run("document.activeElement.id") == "explain" and not visitor.shows("#chain")

    visitor.run("$('nav [href=\"#digit\"]').focus()")
    visitor.press("Enter")
    visitor.rest()
    visitor.tab_to("#clear")
    visitor.press("Enter", "Shift Tab", " ", *["Down"] * 8, " ")
    visitor.rest()
    assert visitor.text("#verdict") == "It reads a 1"


@pytest.mark.parametrize("size", [(360, 640), (820, 1100), LAPTOP, PROJECTOR], ids=str)
def test_nothing_sticks_out_or_overlaps(visitor, size):
    for address in (
        "#train?layers=8-8-8-8-8-8&data=coffee&activation=sigmoid",
        "#formula?formula=w*x-b",
        "#digit",
    ):
        visitor.visit(address, size)
        assert visitor.run("document.documentElement.scrollWidth") <= size[0]
        parts = "button, select, input, nav a, .bar b, .surface, #curves"
        boxes = visitor.run(
            f"$$({parts!r}).filter((e) => e.checkVisibility()).map((e) => e.getBoundingClientRect())"
        )
        low, high = (
            np.array([[box[x], box[y]] for box in boxes]) for x, y in [("left", "top"), ("right", "bottom")]
        )
        overlaps = (np.minimum(high[:, None], high) - np.maximum(low[:, None], low) > 1).all(-1)
        assert len(boxes) > 10 and overlaps.sum() == len(boxes)


def test_the_names_in_a_table_stay_text_and_a_stopped_server_is_noticed(browser):
    X, y = tg.data.make_blobs(60, classes=3)
    with served({MARKUP: X[:, 0], "</script>&amp;": X[:, 1]}, [MARKUP[: 20 + k] for k in y]) as running:
        visitor = Visitor(browser, running.url)
        visitor.visit("")
        visitor.use("#explain")
        visitor.use("#export")
        for part in "#across-axis", "#key", "#chain", "#program":
            assert MARKUP[:20] in visitor.run(f"$({part!r}).textContent")
        assert "</script>&amp;" in visitor.text("#up-axis") and visitor.run("$$('img').length") == 1
        visitor.press("Escape")
    visitor.click("#play")
    visitor.wait(
        "$('#problem').innerText.includes('Python does not answer') && $('#play').innerText === 'Play'"
    )


@pytest.mark.download
def test_the_static_site_shows_its_progress_and_names_a_missing_file(browser, built_site, tmp_path):
    with hosted(built_site) as url:
        visitor = Visitor(browser, url)
        with Host.last_file:
            visitor.go(url)
            visitor.wait("$('#progress').value > 0.7")
            assert re.search(r"\d+ of \d+ MB", visitor.text("#loading")) and not visitor.shows("nav")
        visitor.wait("$('#loading').hidden")
        visitor.rest()
        assert f"{url}engine/packages.zip" in browser.requests or not browser.sees_workers

    shutil.copytree(built_site, tmp_path / "broken", ignore=shutil.ignore_patterns("packages.zip"))
    with hosted(tmp_path / "broken") as url:
        Visitor(browser, url).go(url)
        browser.wait("$('#problem').innerText.includes('packages.zip is missing')")
        browser.go("about:blank")
