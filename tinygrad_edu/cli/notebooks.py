"""The course's lessons, which are scripts with `# %%` between their cells, as Jupyter notebooks."""

import re
import sys
from pathlib import Path
from typing import Any

from tinygrad_edu.support.files import write_file
from tinygrad_edu.support.printing import printable
from tinygrad_edu.support.text import command_line

PACKAGE = Path(__file__).parents[1]
LINK_TO_A_LESSON = re.compile(r"(\]\(\d\d_\w+)\.py\)")
LINK_TO_THE_MANUAL = re.compile(r"\[([^\]]+)\]\(\.\./docs/([^)]+)\)")
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def lessons() -> list[Path]:
    """A wheel carries `tutorials/` inside the package, and a clone has it alongside."""
    folder = PACKAGE / "tutorials" if (PACKAGE / "tutorials").is_dir() else PACKAGE.parent / "tutorials"
    return sorted(folder.glob("[0-9][0-9]_*.py"))


def as_notebook(lesson: Path, manual_link: str = r"\1") -> Any:
    """A link to the manual becomes `manual_link`: by default its words, as a notebook stands alone."""
    import jupytext

    script = LINK_TO_A_LESSON.sub(r"\1.ipynb)", lesson.read_text(encoding="utf-8"))
    notebook = jupytext.reads(LINK_TO_THE_MANUAL.sub(manual_link, script), fmt="py:percent")
    notebook.metadata = {"kernelspec": KERNEL}
    for cell in notebook.cells:
        if "hide-input" in cell.metadata.get("tags", []):  # code that only draws, which Jupyter can fold too
            cell.metadata["jupyter"] = {"source_hidden": True}
    return notebook


def write_notebook(lesson: Path, path: Path) -> None:
    import jupytext

    write_file(path, jupytext.writes(as_notebook(lesson), fmt="ipynb").encode())


def write_notebooks(folder: Path) -> None:
    """Write those that are missing. One that is there may hold the learner's work."""
    folder = folder.expanduser()
    if folder.is_file():
        raise ValueError(f"{folder} is a file. Give the name of a folder for the notebooks.")
    folder.mkdir(parents=True, exist_ok=True)
    paths = {lesson: folder / f"{lesson.stem}.ipynb" for lesson in lessons()}
    missing = {lesson: path for lesson, path in paths.items() if not path.exists()}
    for lesson, path in missing.items():
        write_notebook(lesson, path)
    kept = f" The other {len(paths) - len(missing)} were there already, and are unchanged."
    report = (
        f"Wrote {len(missing)} of the {len(paths)} lessons to {folder}.{kept if missing != paths else ''}\n"
        "To open them, install Jupyter in this same Python, and start it:\n"
        f"    {command_line([sys.executable, '-m', 'pip', 'install', 'notebook'])}\n"
        f"    {command_line([sys.executable, '-m', 'notebook', str(folder.resolve())])}"
    )
    print(printable(report))
