"""A picture as one self-contained web page. The page's own source is in `files/`."""

import html
import json
from collections.abc import Mapping
from pathlib import Path
from string import Template
from typing import Any


def html_page(title: str, svg: str, script: Mapping[str, Any]) -> str:
    def read(name: str) -> str:
        return (Path(__file__).parent / "files" / name).read_text(encoding="utf-8")

    return Template(read("page.html")).substitute(
        title=html.escape(title),
        style=read("page.css"),
        code=read("page.js"),
        svg=svg,
        script=json.dumps(script).replace("<", "\\u003c"),  # so that no name can end the element
    )
