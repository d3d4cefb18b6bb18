"""The playground in Chromium, from the local server and as a static site: frames, controls, size and loading.

A frame is one epoch of 2-8-8-1 on 250 training points, drawn. A control's time runs from its event, at a
random moment while the network trains, until the browser has painted the outcome. It needs npm.
"""

import functools
import gzip
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from tinygrad_edu.playgrounds.static_site import build_site

SETTINGS = "#train?points=357&layers=8-8"  # of which 250 are for training
FRAMES = """async (seconds) => {
  const epoch = () => document.getElementById("epoch").textContent;
  let [frames, last] = [0, epoch()];
  for (const end = performance.now() + 1000 * seconds; performance.now() < end; last = epoch()) {
    await new Promise(requestAnimationFrame);
    frames += epoch() !== last;
  }
  return frames / seconds;
}"""
# Sets a control, or clicks it, and waits until the part of the page that should answer has changed.
ANSWER = """async ([control, value, outcome]) => {
  await new Promise((done) => setTimeout(done, 300 + 100 * Math.random()));
  const [start, target] = [performance.now(), document.querySelector(control)];
  const changed = new Promise((done) =>
    new MutationObserver(done).observe(document.querySelector(outcome), { childList: true }));
  const event = new Event(target.tagName === "INPUT" ? "input" : "change");
  if (value === null) target.click();
  else Object.assign(target, { value }).dispatchEvent(event);
  await changed;
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - start;
}"""
CONTROLS = {
    "Pause and Play": ("#play", [None, None], "#play"),
    "Reset": ("#reset", [None, None], "#key"),
    "Activation": ("[name=activation]", ["relu", "tanh"], "#key"),
    "Units": ("#units-1", ["7", "8"], "#key"),
    "Noise": ("[name=noise]", ["0.2", "0.1"], "#key"),
}


def timings(tab: Page, control: str, values: list[str | None], outcome: str) -> str:
    times = [tab.evaluate(ANSWER, [control, value, outcome]) for value in values * 10]
    return f"{statistics.median(times):.0f} ms, and at worst {max(times):.0f}"


def measure(tab: Page, url: str) -> None:
    start = time.perf_counter()
    tab.goto(url + SETTINGS)
    tab.wait_for_selector(".tile", timeout=120_000)
    print(f"  Ready after {time.perf_counter() - start:.1f} s")
    tab.click("#play")
    for batch in "64", "32":
        tab.select_option("[name=batch]", batch)
        rates = [tab.evaluate(FRAMES, 3) for _ in range(5)]
        print(
            f"  Batches of {batch}: {statistics.median(rates):.0f} frames a second, at worst {min(rates):.0f}"
        )
    tab.select_option("[name=batch]", "64")
    for name, control in CONTROLS.items():
        print(f"  {name}: {timings(tab, *control)}")
    tab.click("nav >> text=Formula")
    tab.wait_for_selector("#graph svg")
    print(f"  A formula's slider: {timings(tab, '.input [type=range]', ['1', '2'], '#graph')}")


@contextmanager
def served(*arguments: str) -> Iterator[str]:
    """In a process of its own, as a user would have it."""
    command = [sys.executable, "-u", "-m", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield "http://" + process.stdout.readline().partition("http://")[2].partition("/")[0] + "/"
        finally:
            process.terminate()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        build_site(Path(folder))
        files = [file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()]
        plain, compressed = (sum(map(len, each)) / 1e6 for each in (files, map(gzip.compress, files)))
        print(f"The static site is {plain:.1f} MB, and {compressed:.1f} MB with gzip")
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        new_tab = functools.partial(browser.new_page, viewport={"width": 1366, "height": 700})
        ways = {
            "The local server": ["tinygrad_edu", "playground", "--port", "0", "--no-browser"],
            "The static site": ["http.server", "0", "--bind", "127.0.0.1", "--directory", folder],
        }
        for title, arguments in ways.items():
            print(title)
            with served(*arguments) as url, new_tab() as tab:
                measure(tab, url)


if __name__ == "__main__":
    main()
