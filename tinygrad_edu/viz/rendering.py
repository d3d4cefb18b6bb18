"""Running Graphviz, which nothing else does: to render a graph, or to measure its labels."""

import functools
import importlib.util
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.packages import require
from tinygrad_edu.viz import style
from tinygrad_edu.viz.markup import new_graph


def measure(labels: Mapping[str, str]) -> dict[str, Array]:
    """Each label's width and height, in points."""
    graph = new_graph(layout="nop2")  # all in one spot, so no time goes on placing them
    for name, label in labels.items():
        graph.node(name, label, pos="0,0")
    lines = [line.split(maxsplit=6) for line in render(graph.source, "plain").decode().splitlines()]
    return {line[1]: 72 * np.array(line[4:6], float) for line in lines if line[0] == "node"}


def render(source: str, file_format: str) -> bytes:
    if sys.platform == "emscripten":  # a browser, which can start no program
        return _render_with_viz_js(source, file_format)
    if importlib.util.find_spec("pygraphviz") is None:  # it has no wheel for this system
        import graphviz

        return bytes(graphviz.pipe("dot", file_format, source.encode()))
    import pygraphviz

    if sys.platform == "linux":
        _load_fonts()
    graph = pygraphviz.AGraph(string=source)
    graph.has_layout = True  # the source names its own. Given one as prog=, it prints warnings about size
    return bytes(graph.draw(format=file_format))


def _render_with_viz_js(source: str, file_format: str) -> bytes:
    """Viz.js is Graphviz compiled for browsers. Whoever starts Pyodide hands it to Python, as `viz_js`."""
    if file_format not in ("svg", "plain"):
        raise ValueError(
            f"In a browser, Graphviz cannot make a .{file_format}. Save the picture as .svg or .html instead."
        )
    try:
        viz_js = importlib.import_module("viz_js")
    except ModuleNotFoundError:
        raise ModuleNotFoundError(
            "In a browser, drawing needs Viz.js, the npm package @viz-js/viz, and it is missing. In the "
            'JavaScript that starts Pyodide, add: pyodide.registerJsModule("viz_js", await Viz.instance())'
        ) from None
    source = source.replace(f'fontname="{style.FONT}"', "fontname=Helvetica")  # or it measures text as Times
    return str(viz_js.renderString(source, format=file_format)).encode()


@functools.cache
def _load_fonts() -> None:
    """Start the bundled Graphviz with fonts that are sure to exist, or its PNG text may be empty boxes.

    Its old Fontconfig also complains about a newer system's sample settings, which we keep quiet.
    """
    import tempfile

    import pygraphviz

    if not (matplotlib := importlib.util.find_spec("matplotlib")):  # to import it would be slow
        require("matplotlib")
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
