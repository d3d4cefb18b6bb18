import pytest

from tests.viz.browsers import LAPTOP, launched


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def running_browser(request, tmp_path_factory):
    with launched(request.param, tmp_path_factory.mktemp(request.param)) as browser:
        yield browser


@pytest.fixture
def browser(running_browser):
    """A test fails if its page writes to the console, opens a dialogue or asks for anything."""
    running_browser.trouble.clear()
    yield running_browser
    running_browser.settle()
    assert running_browser.trouble == []


@pytest.fixture
def show(browser, tmp_path):
    def open_page(picture, size=LAPTOP):
        picture.save(tmp_path / "graph.html")
        browser.open(tmp_path / "graph.html", size)
        return browser

    return open_page
