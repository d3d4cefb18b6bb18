"""The manual that `python run.py manual` builds, in a real browser, at a laptop's width and a phone's."""

import functools
import re
import shutil
from pathlib import Path
from urllib.parse import unquote, urldefrag, urljoin, urlparse
from urllib.request import url2pathname

import pytest

from tests.test_docstrings import EXPORTED

playwright = pytest.importorskip("playwright.sync_api")
SITE = Path(__file__).parents[2] / "site"
pytestmark = [
    pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH"),
    pytest.mark.skipif(not (SITE / "index.html").exists(), reason="needs python run.py manual"),
]
PAGES = sorted(path for folder in (".", "course", "reference") for path in (SITE / folder).glob("*.html"))
RAW_MARKUP = re.compile(
    r"[`$]|\*\*\w+\*\*|\\[a-z(\[]|\]\(|</?\w+>|:\w+:|^\|.*\|$|^#+ |^>>>|^\.\. ", re.MULTILINE
)

# What a reader would see outside code and mathematics.
PROSE = """() => {
  const article = document.querySelector("article").cloneNode(true);
  for (const part of article.querySelectorAll("pre, code, dt.sig, mjx-container, .headerlink")) part.remove();
  return article.textContent;
}"""
# Whatever sticks out of the text's column, or out of something that would hide part of it.
CUT_OFF = """() => [...document.querySelectorAll("article :is(img, iframe, .math svg)")].filter((part) => {
  const box = part.getBoundingClientRect();
  const room = (part.closest("table") ?? document.querySelector("article")).getBoundingClientRect();
  return box.left < room.left - 1 || box.right > room.right + 1 || part.naturalWidth === 0;
}).map((part) => part.outerHTML.slice(0, 200))"""


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium")).new_context()


@pytest.fixture
def tab(browser):
    tab, trouble = browser.new_page(), []
    tab.set_viewport_size({"width": 1366, "height": 768})
    tab.on("pageerror", lambda error: trouble.append(error))
    tab.on("requestfailed", lambda request: trouble.append(request.url))
    tab.on("request", lambda request: request.url.startswith(SITE.as_uri()) or trouble.append(request.url))
    yield tab
    tab.close()
    assert trouble == []


@functools.cache
def ids_in(path):
    return set(re.findall(r' id="([^"]+)"', path.read_text("utf-8")))


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.stem)
def test_a_page_is_whole(tab, path):
    tab.goto(path.as_uri())
    tab.evaluate("window.MathJax?.startup?.promise")
    tab.evaluate("document.querySelectorAll('details').forEach((fold) => (fold.open = true))")
    if path.stem != "search":
        assert RAW_MARKUP.findall(tab.evaluate(PROSE)) == []
    assert not re.search(r"<BLANKLINE>|doctest:|ipykernel|Traceback \(.*\n.*File", tab.inner_text("article"))
    assert tab.locator("dt", has_text=re.compile("^(Return type|Type):")).count() == 0  # a misread colon
    assert tab.locator(".math").count() == tab.locator(".math mjx-container > svg").count()
    assert tab.locator("[data-mjx-error], mjx-container [fill=red], img:not([alt])").count() == 0

    for width in 1366, 360:
        tab.set_viewport_size({"width": width, "height": 768})
        assert tab.evaluate(CUT_OFF) == []
        assert tab.evaluate("document.documentElement.scrollWidth") <= width

    for link in set(tab.evaluate("[...document.links].map((link) => link.getAttribute('href'))")):
        address, anchor = urldefrag(urljoin(path.as_uri(), link))
        if address.startswith("file:"):
            target = Path(url2pathname(urlparse(address).path))
            assert target.is_file() and (not anchor or unquote(anchor) in ids_in(target)), link


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("lesson", ["Lesson 1. ", "Lesson 19. "]),
        ("regularization", ["Lesson 10. ", "nn.L2"]),
        ("Conv2D", ["Conv2D"]),
    ],
)
def test_the_search_finds_it(tab, word, expected):
    tab.goto((SITE / "index.html").as_uri())
    tab.fill(".sidebar-search", word)
    tab.keyboard.press("Enter")
    for title in expected:
        tab.locator("#search-results a", has_text=title).first.wait_for()


@pytest.mark.parametrize(("term", "lesson"), [("overfitting", "Lesson 9. "), ("learning rate", "Lesson 4. ")])
def test_a_search_for_a_term_leads_first_to_the_lesson_that_explains_it(tab, term, lesson):
    tab.goto((SITE / "search.html").as_uri() + f"?q={term}")
    assert tab.inner_text("#search-results li a >> nth=0").startswith(lesson)


def test_the_menu_leads_to_each_lesson_and_a_lesson_works(tab):
    tab.goto((SITE / "index.html").as_uri())
    assert tab.locator(".sidebar-tree a", has_text=re.compile(r"^Lesson \d")).count() == 19
    tab.click(".sidebar-tree >> text=Lesson 2.")
    tab.wait_for_url("**/02_backpropagation.html")
    tab.evaluate("MathJax.startup.promise")

    result, answer = tab.get_by_text("dJ/dw = -4.0"), tab.get_by_text("The faulty engine would say 1.")
    assert not result.is_visible() and not answer.is_visible()
    for fold in tab.locator("summary").all():
        fold.click()
    assert result.is_visible() and answer.is_visible()

    steps = tab.frame_locator("iframe >> nth=0")
    steps.locator("#next").click()
    assert steps.locator("#sentence").inner_text().startswith("Compute v₁")
    assert tab.get_attribute("a.download", "href").endswith("/02_backpropagation.ipynb")


def test_the_reference_has_every_public_name_and_says_where_l2_goes(tab):
    entries = {entry.rpartition(".")[2] for path in SITE.glob("reference/*.html") for entry in ids_in(path)}
    assert set(EXPORTED) - entries == set()
    tab.goto((SITE / "reference/tinygrad_edu.nn.L2.html").as_uri())
    assert "kernel_regularizer=nn.L2(0.01)" in tab.inner_text("article")
