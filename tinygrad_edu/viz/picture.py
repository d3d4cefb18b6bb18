"""A drawing: its DOT source, and the files that Graphviz renders from it."""

import functools
import importlib.util
import os
import sys
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self
from xml.etree import ElementTree

from tinygrad_edu.support.errors import look_up
from tinygrad_edu.support.model_file import PathLike
from tinygrad_edu.viz import page, style

FORMATS = {suffix: suffix[1:] for suffix in (".svg", ".png", ".pdf", ".dot", ".html")}
PNG_DPI = 110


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
                content = page.html_page(self.title, self._svg, self._script).encode()
            case other:
                content = render(self.source, other)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return self  # so that a notebook still shows it

    @functools.cached_property
    def _svg(self) -> str:
        return _tidy(render(self.source, "svg"), f"tg{zlib.crc32(self.source.encode()):08x}-")

    def _repr_svg_(self) -> str:
        return self._svg

    def __repr__(self) -> str:
        return f'<Picture of {self.title}; write it with .save("picture.svg")>'


def new_graph(**attributes: str) -> Any:
    """An empty Graphviz graph in our style."""
    import graphviz

    font = {"fontname": style.FONT}
    return graphviz.Digraph(
        graph_attr={"labelloc": "t", "labeljust": "l", "pad": "0.25"} | font | attributes,
        node_attr={"shape": "plain"} | font,
        edge_attr={"color": style.INK, "arrowsize": "0.8"} | font,
    )


def render(source: str, file_format: str) -> bytes:
    if file_format == "png":
        source = source.replace("{", f"{{ dpi={PNG_DPI}", 1)
    if importlib.util.find_spec("pygraphviz") is None:  # it has no wheel for this system
        import graphviz

        return bytes(graphviz.pipe("dot", file_format, source.encode()))
    import pygraphviz

    if sys.platform == "linux":
        _load_fonts()
    return bytes(pygraphviz.AGraph(string=source).draw(format=file_format, prog="dot"))


@functools.cache
def _load_fonts() -> None:
    """Start the bundled Graphviz with fonts that are sure to exist, or its PNG text may be empty boxes.

    Its old Fontconfig also complains about a newer system's sample settings, which we keep quiet.
    """
    import tempfile

    import pygraphviz

    matplotlib = importlib.util.find_spec("matplotlib")
    assert matplotlib and matplotlib.origin
    settings = ElementTree.fromstring((Path(__file__).parent / "files/fonts.conf").read_bytes())
    ElementTree.SubElement(settings, "dir").text = str(Path(matplotlib.origin).parent / "mpl-data/fonts/ttf")
    with tempfile.NamedTemporaryFile() as file, tempfile.TemporaryFile() as complaints:
        ElementTree.ElementTree(settings).write(file.name, encoding="utf-8")
        chosen, stderr = os.environ.setdefault("FONTCONFIG_FILE", file.name), os.dup(2)
        os.dup2(complaints.fileno(), 2)
        try:
            pygraphviz.AGraph(string='graph { "∂" }').draw(format="svg", prog="dot")
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
            if chosen == file.name:
                del os.environ["FONTCONFIG_FILE"]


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
