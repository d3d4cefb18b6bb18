"""Painting a part of one of Graphviz's SVG pictures again, on Matplotlib's axes."""

import functools
import itertools
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.viz.rendering import measure


class Mark(NamedTuple):
    """A polygon, a curve or a piece of text."""

    element: ElementTree.Element
    points: Array
    box: Array  # the top left and the bottom right corner
    parts: tuple[str, ...]  # the ids of the groups that it is in


def marks_of(svg: str) -> list[Mark]:
    return list(_marks(ElementTree.fromstring(svg), ()))[1:]  # the first is the white background


def _marks(element: ElementTree.Element, parts: tuple[str, ...]) -> Iterator[Mark]:
    if name := element.get("id"):
        parts = (*parts, name.partition("-")[2])
    if outline := element.get("points") or element.get("d"):
        points = np.array(re.findall(r"(-?[\d.]+),(-?[\d.]+)", outline), float)
        yield Mark(element, points, np.array([points.min(0), points.max(0)]), parts)
    elif element.text and element.text.strip():
        start = np.array([[element.attrib["x"], element.attrib["y"]]], float)
        size, weight = _type_of(element)
        width = size * _width(element.text, weight)
        yield Mark(element, start, start + np.array([[0, -size], [width, 0.3 * size]]), parts)
    for child in element:
        yield from _marks(child, parts)


@functools.cache
def fonts() -> list[str]:
    """Those of our typefaces that are installed. Matplotlib always has the last, which has the symbols."""
    from matplotlib import font_manager

    installed = font_manager.get_font_names()
    return [name for name in ("Arial", "Liberation Sans", "DejaVu Sans") if name in installed]


def _type_of(element: ElementTree.Element) -> tuple[float, str]:
    """The size and the weight in which to set a piece of text."""
    weight = element.get("font-weight", "normal")
    return float(element.attrib["font-size"]) * _narrowing(weight), weight


def _width(words: str, weight: str) -> float:
    """As Matplotlib sets them, at a size of 1."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font = FontProperties(family=fonts(), weight=weight, size=1)
    return float(text_to_path.get_text_width_height_descent(words, font, ismath=False)[0])


@functools.cache
def _narrowing(weight: str) -> float:
    """Graphviz made room for the text in its typeface. If Matplotlib has only a wider one, it must shrink."""
    sample = "gradient=−0.1234×(w+b)"
    font = f"<b>{sample}</b>" if weight == "bold" else sample
    room = measure({"sample": f'<<font point-size="100">{font}</font>>'})["sample"][0] / 100
    return float(min(room / _width(sample, weight), 1))


def paint(axes: Any, marks: list[Mark], hidden: Collection[str], view: Array, scale: float) -> None:
    """Paint what lies in the view, at `scale` points to a unit. Nothing hidden gets into the file at all."""
    axes.set(xlim=view[:, 0], ylim=view[::-1, 1])
    in_view = (mark for mark in marks if (mark.box[1] >= view[0]).all() and (mark.box[0] <= view[1]).all())
    shown = (mark for mark in in_view if not any(part in hidden for part in mark.parts))
    painters = {"polygon": _polygons, "path": _curves, "text": _texts}
    runs = itertools.groupby(shown, lambda mark: mark.element.tag.rpartition("}")[2])
    for order, (tag, run) in enumerate(runs):
        painters[tag](axes, list(run), scale, order)


def _polygons(axes: Any, marks: list[Mark], scale: float, order: int) -> None:
    """A heat-map has thousands, so they go in together."""
    from matplotlib.collections import PolyCollection

    fills, strokes = ([mark.element.get(key, "none") for mark in marks] for key in ("fill", "stroke"))
    outlines = [mark.points for mark in marks]
    axes.add_collection(PolyCollection(outlines, fc=fills, ec=strokes, lw=scale, zorder=order), autolim=False)


def _curves(axes: Any, marks: list[Mark], scale: float, order: int) -> None:
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    for element, points, _, _ in marks:
        curve = Path(points, [Path.MOVETO] + [Path.CURVE4] * (len(points) - 1))
        fill, stroke, dashes = (element.get(key) for key in ("fill", "stroke", "stroke-dasharray"))
        axes.add_artist(
            PathPatch(curve, fc=fill, ec=stroke, ls="--" if dashes else "-", lw=scale, zorder=order)
        )


def _texts(axes: Any, marks: list[Mark], scale: float, order: int) -> None:
    for element, points, _, _ in marks:
        size, weight = _type_of(element)
        look = {"size": size * scale, "weight": weight, "color": element.get("fill"), "family": fonts()}
        axes.text(*points[0], element.text, zorder=order, clip_on=True, parse_math=False, **look)
