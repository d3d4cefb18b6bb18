"""Regenerate `docs/screenshots/`, from the playground in Chromium. It needs the `peers` extra."""

import io
import shutil
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

import tinygrad_edu as tg

FOLDER = Path(__file__).parent / "screenshots"
A_TWO = [
    (0.28, 0.3),
    (0.34, 0.17),
    (0.5, 0.12),
    (0.66, 0.18),
    (0.7, 0.33),
    (0.6, 0.52),
    (0.28, 0.86),
    (0.76, 0.86),
]


def take(tab: Page, name: str) -> None:
    tab.mouse.move(0, 0)
    tab.wait_for_timeout(500)
    image = Image.open(io.BytesIO(tab.screenshot())).convert("RGB")
    image.save(FOLDER / name, optimize=True)


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    with tg.playground(port=0, open_browser=False, background=True) as server, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1366, "height": 700})
        tab.goto(server.url)
        tab.wait_for_selector(".tile")
        tab.evaluate("for (let i = 0; i < 120; i++) document.getElementById('step').click()")
        tab.wait_for_selector("#epoch >> text=120")
        take(tab, "train.png")
        tab.click("#explain")
        tab.select_option("#chain-target", "3")
        tab.locator("#chain").evaluate("(panel) => panel.scrollTo(0, 372)")
        take(tab, "chain.png")

        tab.click("nav >> text=Formula")
        tab.wait_for_selector("#graph svg")
        take(tab, "formula.png")

        tab.click("nav >> text=Digit")
        pad = tab.locator("#pad").bounding_box()
        for i, (across, down) in enumerate(A_TWO):
            tab.mouse.move(pad["x"] + across * pad["width"], pad["y"] + down * pad["height"])
            if i == 0:
                tab.mouse.down()
        tab.mouse.up()
        tab.set_viewport_size({"width": 1366, "height": 600})
        take(tab, "digit.png")


if __name__ == "__main__":
    main()
