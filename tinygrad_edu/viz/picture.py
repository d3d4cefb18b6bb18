"""A drawing: its DOT source, and the files that Graphviz renders from it."""

import functools
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self
from xml.etree import ElementTree

from tinygrad_edu.support.errors import look_up
from tinygrad_edu.support.files import PathLike, write_file
from tinygrad_edu.support.printing import for_printing
from tinygrad_edu.viz import page
from tinygrad_edu.viz.rendering import render

FORMATS = {suffix: suffix[1:] for suffix in (".svg", ".png", ".pdf", ".dot", ".html")}


class Picture:
    """What `tg.draw` gives. It shows itself in a notebook, and `.source` is its DOT text."""

    def __init__(self, graph: Any, title: str, script: Mapping[str, Any] | None = None) -> None:
        self.source: str = graph.source
        self.title = title
        self._script = script or {"steps": [], "details": {}}

    def save(self, path: PathLike) -> Self:
        """Write `.svg`, `.png`, `.pdf`, `.dot`, or `.html` for a page that steps through the graph."""
        path = Path(path).expanduser()
        match look_up("picture format", path.suffix, FORMATS):
            case "dot":
                content = self.source.encode()
            case "svg":
                content = self._svg.encode()
            case "html":
                content = self.step_through().html.encode()
            case other:
                content = render(self.source, other)
        write_file(path, content)
        return self  # so that a notebook still shows it

    def step_through(self) -> page.Page:
        """The page that goes through the graph one step at a time. It shows itself in a notebook."""
        return page.Page(self.title, self._svg, self._script)

    @functools.cached_property
    def _svg(self) -> str:
        return _tidy(render(self.source, "svg"), f"tg{zlib.crc32(self.source.encode()):08x}-")

    def _repr_svg_(self) -> str:
        return self._svg

    @for_printing
    def __repr__(self) -> str:
        return f'<Picture of {self.title}; write it with .save("picture.svg")>'


def _tidy(svg: bytes, prefix: str) -> str:
    """Drop Graphviz's tooltips and dummy links, and make the ids safe to share a page with others."""
    root = ElementTree.fromstring(svg)
    for element in root.iter():
        element.tag = element.tag.partition("}")[2]
        element[:] = [child for child in element if not child.tag.endswith("}title")]
        if element.tag == "a":
            element.tag, element.attrib = "g", {}
        elif element.tag == "polygon" and element.get("stroke") == "none":
            element.attrib = {"fill": element.attrib["fill"], "points": element.attrib["points"]}
            element.set("shape-rendering", "crispEdges")  # or seams show between a heat-map's cells
        elif element.tag == "text" and element.text:
            element.text = element.text.rstrip() or " "  # those spaces were only to make room
        if name := element.get("id"):
            element.set("id", prefix + name.removeprefix("a_"))
    root.set("xmlns", "http://www.w3.org/2000/svg")
    return ElementTree.tostring(root, encoding="unicode")
