"""A picture as one self-contained web page. The page's own source is in `files/page/`: start at `main.js`."""

import base64
import html
import json
from pathlib import Path
from string import Template
from typing import Any, Self

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import look_up
from tinygrad_edu.support.files import PathLike, write_file
from tinygrad_edu.support.printing import for_printing
from tinygrad_edu.viz.script import Script, Step

# They are joined into one script, since a page that is opened from a disk cannot import modules.
SCRIPTS = (
    *("elements", "picture", "camera", "gestures", "framing", "stepper", "quiz"),
    *("arrays", "windows", "grid", "panel", "pointing", "controls", "main"),
)


class Page:
    """What `picture.step_through()` gives. It shows itself in a notebook, and `.html` is its text."""

    def __init__(self, title: str, svg: str, script: Script, quiz: bool) -> None:
        self.title = title
        steps = list(map(_as_dict, script.steps))
        data = {"steps": steps, "cards": script.cards, "neverShown": script.never_shown, "quiz": bool(quiz)}
        # With no < in it, no name can end the element that holds it.
        as_json = json.dumps(data, default=_packed).replace("<", "\\u003c")
        self.html = Template(_read("page.html")).substitute(
            title=html.escape(title),
            style=_read("page.css"),
            code="\n".join(_read(f"{name}.js") for name in SCRIPTS),
            svg=svg,
            script=as_json,
        )

    def save(self, path: PathLike) -> Self:
        """Write it as one `.html` file, which opens in any browser and needs no network."""
        look_up("format for a page", Path(path).suffix, {".html": None})
        write_file(path, self.html.encode())
        return self  # so that a notebook still shows it

    def _repr_html_(self) -> str:
        # A frame keeps the page's ids, styles and keys apart from the notebook's, and from other pages'.
        return (
            f'<iframe title="{html.escape(self.title)}" srcdoc="{html.escape(self.html)}" allowfullscreen '
            'style="width: 100%; height: 600px; border: 1px solid #cbd2d9; box-sizing: border-box"></iframe>'
        )

    @for_printing
    def __repr__(self) -> str:
        return f'<Steps through {self.title}; outside a notebook, write them with .save("page.html")>'


def _as_dict(step: Step) -> dict[str, Any]:
    question = step.question and step.question._asdict()
    return step._asdict() | {"question": question, "label": step.label, "reveals": step.reveals}


def _packed(numbers: Array) -> dict[str, Any]:
    """As bytes, which are shorter than digits, and can be NaN."""
    return {"bytesEach": numbers.itemsize, "base64": base64.b64encode(numbers.tobytes()).decode()}


def _read(name: str) -> str:
    return (Path(__file__).parent / "files/page" / name).read_text(encoding="utf-8")
