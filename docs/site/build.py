"""Build the manual in `site/`: the pages of `docs/`, the course with its real output, and the reference."""

import re
import shutil
import sys
from pathlib import Path

import course
import reference
from sphinx.cmd.build import build_main

from tinygrad_edu.playgrounds.static_site import build_site

ROOT = Path(__file__).resolve().parents[2]
WORK, SITE = ROOT / "build/manual", ROOT / "site"
PAGES, DRAFT = WORK / "pages", WORK / "site"
MENU = {
    "Start": [
        "course/index",
        "playground",
        "exercises",
        "teaching",
        "course/slides",
        "keras-and-pytorch",
        "installing",
    ],
    "Lessons": [f"course/{lesson.stem}" for lesson in course.lessons()],
    "Networks": ["engine", "networks", "graphs", "sequences", "own-training", "transfer", "tensorflow"],
    "Looking inside": ["pictures", "written-programs", "mistakes", "checkup"],
    "Data and models": ["data", "tables", "evaluation", "trees", "deployment", "model-files"],
    "Under the bonnet": ["how-it-works", "replay", "scaling", "performance"],
    "Reference": ["api"],
}
# The pages link to files of the repository, so that they can be read there too.
MOVED = {
    r"\.\./tutorials/README\.md": "course/index.md",
    r"\.\./tutorials/(\w+)\.py": r"course/\1.ipynb",
    r"\.\./docs/": "../",
    r"(\d\d_\w+)\.py": r"\1.ipynb",
}
LIVE_LINK = '<p><a class="live" href="live/index.html">Open the playground</a> It runs in your browser.</p>'


def copy_page(source: Path, name: str, ending: str = "", live_link: str = "") -> None:
    text = source.read_text(encoding="utf-8").replace("<!-- the live playground -->", live_link)
    for old, new in MOVED.items():
        text = re.sub(rf"(?<=\]\(){old}", new, text)
    (PAGES / name).write_text(text + ending, encoding="utf-8")


def has_built_the_playground() -> bool:
    """That takes npm and a network, and the rest of the manual needs neither."""
    try:
        build_site(DRAFT / "live")
    except OSError as error:
        print(f"The manual will have no live playground. {error}", flush=True)
        return False
    return True


def menu(caption: str, pages: list[str]) -> str:
    return "\n".join(["", "```{toctree}", f":caption: {caption}", ":hidden:", "", *pages, "```", ""])


def main() -> int:
    for folder in PAGES, DRAFT:
        shutil.rmtree(folder, ignore_errors=True)
    for name in "pictures", "screenshots":
        shutil.copytree(ROOT / "docs" / name, PAGES / name)
    live_link = LIVE_LINK if has_built_the_playground() else ""
    course.write_pages(PAGES, runs=WORK / "runs")
    endings = {
        "index.md": "".join(menu(caption, pages) for caption, pages in MENU.items()),
        "api.md": reference.write_pages(PAGES / "reference"),
    }
    for page in (ROOT / "docs").glob("*.md"):
        copy_page(page, page.name, endings.get(page.name, ""), live_link)
    copy_page(ROOT / "tutorials/README.md", "course/index.md")

    print("Setting the pages", flush=True)
    folders = ["--conf-dir", Path(__file__).parent, "--doctree-dir", PAGES / ".doctrees", PAGES, DRAFT]
    if failed := build_main(["--quiet", "--fail-on-warning", *map(str, folders)]):
        return failed
    shutil.rmtree(SITE, ignore_errors=True)
    DRAFT.rename(SITE)
    print(f"The manual is built. Open {(SITE / 'index.html').as_uri()}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
