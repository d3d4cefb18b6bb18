import pytest

from tests.browsers import launched


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def running_browser(request, tmp_path_factory):
    with launched(request.param, tmp_path_factory.mktemp(request.param)) as browser:
        yield browser


@pytest.fixture
def browser(running_browser):
    """A test fails if its page writes to the console, opens a dialogue or asks another site for anything."""
    running_browser.trouble.clear()
    yield running_browser
    running_browser.settle()
    assert running_browser.trouble == []
