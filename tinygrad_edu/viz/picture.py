"""A drawing: its DOT source, and the files that are made from it."""

import functools
import math
import zlib
from numbers import Real
from pathlib import Path
from typing import Any, Self
from xml.etree import ElementTree

from tinygrad_edu.support.errors import look_up, warn
from tinygrad_edu.support.files import PathLike, write_file
from tinygrad_edu.support.printing import for_printing
from tinygrad_edu.viz.page import Page
from tinygrad_edu.viz.rendering import render
from tinygrad_edu.viz.script import Script
from tinygrad_edu.viz.slides import slides

FORMATS = {suffix: suffix[1:] for suffix in (".svg", ".png", ".pdf", ".dot", ".html")}
SVG = "http://www.w3.org/2000/svg"
USUAL_DPI = 110
MOST_PIXELS, LONGEST_SIDE = 100_000_000, 32_000  # of a PNG. The second is about all that Graphviz can paint
NOTEBOOK_WIDTH = 520  # in points. A picture that is wider takes the width of the notebook, whatever that is


class Picture:
    """What `tg.draw` gives. It shows itself in a notebook, and `.source` is its DOT text."""

    def __init__(
        self,
        graph: Any,
        title: str,
        script: Script | None = None,
        size: tuple[float, float] | None = None,
        answers: "Picture | None" = None,
    ) -> None:
        self.title = title
        self._scaling = ' size="{},{}!"'.format(*size) if size else ""  # the ! lets it grow as well as shrink
        self.source: str = graph.source.replace("{", "{" + self._scaling, 1)
        self._script = script or Script()
        self._answers = answers  # of a worksheet: the same picture, filled in

    def save(self, path: PathLike, dpi: float | None = None) -> Self:
        """Write the picture to a file, whose ending chooses the format.

        Args:
            path: Where to write. `.svg` and `.pdf` stay sharp at any size, `.png` is made of pixels, and
                `.dot` is the source for Graphviz. `.html` is a page that steps through the graph.
            dpi: For a PNG, the pixels to an inch: 300 suits print. Default: `None`, which is 110.

        Returns:
            The picture, so that a notebook still shows it.
        """
        path = Path(path).expanduser()
        if dpi is not None and not (isinstance(dpi, Real) and 10 <= dpi <= 2400):
            raise ValueError(f"dpi is the number of pixels to an inch, from 10 to 2400, not {dpi!r:.60}.")
        match look_up("picture format", path.suffix, FORMATS):
            case "dot":
                content = self.source.encode()
            case "svg":
                content = self._svg.encode()
            case "html":
                content = self.step_through().html.encode()
            case "png":
                content = render(self.source.replace("{", f"{{ dpi={self._resolution(dpi)}", 1), "png")
            case other:
                content = render(self.source, other)
        write_file(path, content)
        return self

    def step_through(self, quiz: bool = False) -> Page:
        """Make a page that goes through the graph one step at a time, forward and then backward.

        Args:
            quiz: Whether the page begins by asking for each number before it shows it. The reader can turn
                that on and off. A worksheet's page always begins so. Default: `False`.

        Returns:
            The page. It shows itself in a notebook, and its `.save("page.html")` writes it as one file.
        """
        if self._answers:
            return self._answers.step_through(quiz=True)
        return Page(self.title, self._natural_svg, self._script, quiz)

    def save_slides(self, path: PathLike) -> Self:
        """Write one PDF with a slide for each step, in the shape of a wide screen, to show in a lecture.

        Args:
            path: Where to write, such as `"steps.pdf"`.

        Returns:
            The picture, so that a notebook still shows it.
        """
        look_up("format for slides", Path(path).suffix, {".pdf": None})
        filled_in = self._answers or self
        write_file(path, slides(self.title, filled_in._natural_svg, filled_in._script))
        return self

    def _resolution(self, dpi: float | None) -> float:
        width, height = (points / 72 for points in _size_of(ElementTree.fromstring(self._svg)))
        most = math.floor(min(math.sqrt(MOST_PIXELS / width / height), LONGEST_SIDE / max(width, height)))
        if (dpi or USUAL_DPI) <= most:
            return float(dpi or USUAL_DPI)
        problem = f"This picture is {width:,.0f} by {height:,.0f} inches, so a PNG of it can have at most"
        cure = "An .svg or a .pdf has no such limit."
        if dpi:
            raise ValueError(f"{problem} dpi={most}. {cure}")
        warn(f"{problem} {most} pixels to an inch, which may blur its text. {cure}")
        return max(most, 1)

    @functools.cached_property
    def _svg(self) -> str:
        return _as_svg(self.source)

    @functools.cached_property
    def _natural_svg(self) -> str:
        """Before it is scaled to a size. The page and the slides do their own scaling."""
        return _as_svg(self.source.replace(self._scaling, "", 1)) if self._scaling else self._svg

    def _repr_svg_(self) -> str:
        root = ElementTree.fromstring(self._svg.partition(">")[0] + "/>")
        width, _ = _size_of(root)
        if width <= NOTEBOOK_WIDTH:
            return self._svg
        # JupyterLab cuts off an SVG that states a width greater than its own, and fits one that states none.
        fitted = f'<svg xmlns="{SVG}" viewBox="{root.get("viewBox")}" style="max-width: {width:g}pt">'
        return fitted + self._svg.partition(">")[2]

    @for_printing
    def __repr__(self) -> str:
        return f'<Picture of {self.title}; write it with .save("picture.svg")>'


def _size_of(svg: ElementTree.Element) -> tuple[float, float]:
    width, height = (float(svg.attrib[side].removesuffix("pt")) for side in ("width", "height"))
    return width, height


def _as_svg(source: str) -> str:
    """Without Graphviz's tooltips and dummy links, and with ids that are safe to share a page with others."""
    root, prefix = ElementTree.fromstring(render(source, "svg")), f"tg{zlib.crc32(source.encode()):08x}-"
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
    root.set("xmlns", SVG)
    return ElementTree.tostring(root, encoding="unicode")
