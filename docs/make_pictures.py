"""Regenerate `docs/pictures/`, by running the examples of each page that shows a picture."""

import contextlib
import os
import re
import shutil
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def main() -> None:
    os.environ["MPLBACKEND"] = "Agg"
    for page in (ROOT / "docs").glob("*.md"):
        text = page.read_text(encoding="utf-8")
        if names := re.findall(r"\]\(pictures/([\w.]+)\)", text):
            blocks = re.findall(r"(<!-- not run.*\n)?```python\n((?s:.*?))```", text)
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                exec("".join(code for excuse, code in blocks if not excuse), {"__name__": page.stem})
                for name in names:
                    shutil.copy(name, ROOT / "docs/pictures")


if __name__ == "__main__":
    main()
