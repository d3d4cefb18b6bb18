"""Regenerate every picture in the docs, from their own examples, the tutorials and the exercises."""

import contextlib
import os
import re
import runpy
import shutil
import tempfile
import warnings
from pathlib import Path

from tinygrad_edu.exercises import check
from tinygrad_edu.exercises.catalogue import SOLUTIONS
from tinygrad_edu.exercises.importing import importing_from

ROOT = Path(__file__).resolve().parents[1]


def draw_a_slip() -> None:
    with importing_from(SOLUTIONS):
        names = {"__name__": "slip"}
        exec((SOLUTIONS / "e07_backward.py").read_text().replace("grad +=", "grad ="), names)
        check(names["backward"], seed=1).draw().save("wrong_gradient.svg")


def main() -> None:
    os.environ["MPLBACKEND"] = "Agg"
    pages = [ROOT / "README.md", ROOT / "tutorials/README.md", *(ROOT / "docs").glob("*.md")]
    wanted = {name for page in pages for name in re.findall(r"pictures/([\w.]+)\)", page.read_text("utf-8"))}
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        warnings.catch_warnings(action="ignore"),
    ):
        for page in pages[0], ROOT / "docs/checkup.md":
            examples = re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
            exec("".join(examples), {"__name__": page.stem})
        draw_a_slip()
        for script in sorted((ROOT / "tutorials").glob("[0-9]*.py")):
            runpy.run_path(str(script))
        for name in wanted:
            shutil.copy(next(Path(folder).rglob(name)), ROOT / "docs/pictures")


if __name__ == "__main__":
    main()
