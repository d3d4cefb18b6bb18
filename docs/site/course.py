"""The course's pages: each lesson run as a notebook, and one page of all the pictures that they save."""

import itertools
import os
import re
import shutil
import tempfile
import zipfile
from pathlib import Path

import nbclient
import nbformat
from traitlets.config import Config

from tinygrad_edu.cli.notebooks import PACKAGE, as_notebook, lessons, write_notebook

CELL_FILE = re.compile(r"^\S+\.py:\d+: (?=\w*Warning)", re.MULTILINE)  # a kernel's temporary file
TERM = re.compile(r"(?<![*\w])\*([A-Za-z][\w\s-]{3,30}\w)\*(?![*\w])")
SLIDES = """# Pictures for slides

Every picture that the lessons make. Select one to open it at its full size, or take them
{download}`all in one archive <../downloads/pictures.zip>`. Plots are PNG at 200 dots an inch, graphs are
SVG, and a step-through page is one HTML file that needs no network.
"""


def write_pages(pages: Path, runs: Path) -> None:
    for name in "course/output", "downloads":
        (pages / name).mkdir(parents=True)
    slides = SLIDES
    with zipfile.ZipFile(pages / "downloads/pictures.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for lesson in lessons():
            name, notebook = f"{lesson.stem}.ipynb", run(lesson, runs / lesson.stem)
            title = notebook.cells[0].source.splitlines()[0].removeprefix("# ")
            nbformat.write(as_page(notebook, name), pages / "course" / name)
            write_notebook(lesson, pages / "downloads" / name)

            saved = sorted((runs / lesson.stem / "output").iterdir(), key=os.path.getmtime)
            pictures = [path for path in saved if path.suffix in (".png", ".svg", ".html")]
            for path in pictures:
                shutil.copy(path, pages / "course/output")
                archive.write(path, path.name)
            slides += f"\n## {title}\n\n{gallery(pictures, notebook)}"
    (pages / "course/slides.md").write_text(slides, encoding="utf-8")


def run(lesson: Path, folder: Path) -> nbformat.NotebookNode:
    """Run it in `folder`, unless neither it nor the library has changed since it was last run there."""
    done = folder / "done.ipynb"
    sources = [lesson, *(path for path in PACKAGE.rglob("*.*") if path.suffix != ".pyc")]
    if not done.exists() or done.stat().st_mtime < max(path.stat().st_mtime for path in sources):
        print(f"Running {lesson.name}", flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        notebook = as_notebook(lesson, manual_link=r"[\1](../\2)")
        execute(notebook, folder)
        nbformat.write(notebook, done)
    return nbformat.read(done, as_version=4)


def execute(notebook: nbformat.NotebookNode, folder: Path) -> None:
    sharp = ["--InlineBackend.figure_formats=retina", "--log-level=ERROR"]
    inline = os.environ | {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}
    with tempfile.TemporaryDirectory() as sockets:
        # Jupyter picks free ports before it takes them, and now and then loses one. Files cannot clash.
        by_files = {} if os.name == "nt" else {"transport": "ipc", "ip": f"{sockets}/kernel"}
        client = nbclient.NotebookClient(
            notebook, extra_arguments=sharp, config=Config(KernelManager=by_files)
        )
        client.execute(cwd=folder, env=inline)


def as_page(notebook: nbformat.NotebookNode, name: str) -> nbformat.NotebookNode:
    title, opening = notebook.cells[0].source.split("\n", 1)
    download = f"{{download}}`Download this lesson as a notebook <../downloads/{name}>`"
    notebook.cells[0].source = f"{title}\n\n{download}\n{opening}"
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = "\n\n".join(map(with_its_terms_indexed, cell.source.split("\n\n")))
    for before, cell in itertools.pairwise(notebook.cells):
        is_answer = before.source.split("\n\n")[-1].startswith("> **Predict.**")
        if is_answer and {output.output_type for output in cell.outputs} == {"stream"}:
            cell.metadata["tags"] = ["hide-output"]  # or the eye would catch it before the prediction is made
            cell.metadata["mystnb"] = {
                "code_prompt_show": "Check your prediction",
                "code_prompt_hide": "The result",
            }
        if description := cell.metadata.get("title"):  # the words after a cell's `# %%`
            cell.metadata.setdefault("mystnb", {})["image"] = {"alt": description}
        for output in cell.get("outputs", []):
            if output.get("name") == "stderr":
                output.text = CELL_FILE.sub("", output.text)
    return notebook


def with_its_terms_indexed(paragraph: str) -> str:
    """A lesson puts a term in italics where it explains it, so that is where a search for it should lead."""
    terms = (" ".join(term.split()) for term in TERM.findall(paragraph))
    return "".join(f"```{{index}} ! {term}\n```\n\n" for term in terms) + paragraph


def gallery(pictures: list[Path], notebook: nbformat.NotebookNode) -> str:
    def description(path: Path) -> str:
        titles = (cell.metadata.get("title") for cell in notebook.cells if path.name in cell.source)
        return next(titles, None) or path.stem

    stills = [f"![{description(path)}](output/{path.name})" for path in pictures if path.suffix != ".html"]
    steps = [f"{{download}}`{path.name} <output/{path.name}>`" for path in pictures if path.suffix == ".html"]
    text = '<div class="gallery">\n\n' + "\n".join(stills) + "\n\n</div>\n"
    return text + (f"\nTo step through: {', '.join(steps)}\n" if steps else "")
