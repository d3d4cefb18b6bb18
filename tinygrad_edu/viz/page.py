"""A picture as one self-contained web page. The page's own source is in `files/`."""

import html
import json
from collections.abc import Mapping
from pathlib import Path
from string import Template
from typing import Any

from tinygrad_edu.support.printing import for_printing


class Page:
    """What `picture.step_through()` gives. It shows itself in a notebook, and `.html` is its text."""

    def __init__(self, title: str, svg: str, script: Mapping[str, Any]) -> None:
        self.title = title
        self.html = Template(_read("page.html")).substitute(
            title=html.escape(title),
            style=_read("page.css"),
            code=_read("page.js"),
            svg=svg,
            script=json.dumps(script).replace("<", "\\u003c"),  # so that no name can end the element
        )

    def _repr_html_(self) -> str:
        # A frame keeps the page's ids, styles and keys apart from the notebook's, and from other pages'.
        return (
            f'<iframe title="{html.escape(self.title)}" srcdoc="{html.escape(self.html)}" allowfullscreen '
            'style="width: 100%; height: 600px; border: 1px solid #cbd2d9; background: white"></iframe>'
        )

    @for_printing
    def __repr__(self) -> str:
        return f'<Steps through {self.title}; outside a notebook, use picture.save("page.html") instead>'


def _read(name: str) -> str:
    return (Path(__file__).parent / "files" / name).read_text(encoding="utf-8")
