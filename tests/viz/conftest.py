import pytest

from tests.browsers import LAPTOP


@pytest.fixture
def show(browser, tmp_path):
    def open_page(picture, size=LAPTOP):
        picture.save(tmp_path / "graph.html")
        browser.open(tmp_path / "graph.html", size)
        return browser

    return open_page
