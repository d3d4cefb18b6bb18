"""Graphviz's source, with its HTML-like labels.

All text goes through `text`, so a user's name never becomes markup.
"""

import html
import math
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

from tinygrad_edu.support.packages import require
from tinygrad_edu.viz import style

LONGEST_LINE = 560  # characters times their size in points


def new_graph(**attributes: str) -> Any:
    """An empty Graphviz graph in our style."""
    require("graphviz")
    import graphviz

    font = {"fontname": style.FONT}
    return graphviz.Digraph(
        graph_attr={"layout": "dot", "labelloc": "t", "labeljust": "l", "pad": "0.25"} | font | attributes,
        node_attr={"shape": "plain"} | font,
        edge_attr={"color": style.INK, "arrowsize": "0.8"} | font,
    )


def escape(words: str) -> str:
    printable = "".join(c if c.isprintable() else "\ufffd" for c in words)
    # Graphviz substitutes \N and \G even here, and trips over a lone ] and an empty string.
    return html.escape(printable).replace("\\", "\\\\").replace("]", "&#93;") or " "


def text(words: str, size: float = 11, colour: str = style.INK, bold: bool = False) -> str:
    words += " " * (len(words) // 12)  # browsers set text up to 5 % wider than Graphviz measures it
    inner = f"<b>{escape(words)}</b>" if bold else escape(words)
    return f'<font point-size="{size}" color="{colour}">{inner}</font>'


def wrapped(words: str, size: float, colour: str) -> str:
    """Text in lines that are short enough for a phone."""
    count = math.ceil(len(words) * size / LONGEST_LINE)
    width = len(words) if count == 1 else len(words) // count + 8  # so that the lines are about even
    lines = textwrap.wrap(words, width, break_long_words=False, break_on_hyphens=False)
    return stack(*(text(line, size, colour) for line in lines or [" "]), padding=0)


def _attributes(attributes: dict[str, object]) -> str:
    return "".join(f' {name}="{value}"' for name, value in attributes.items())


def cell(content: str = "", **attributes: object) -> str:
    return f"<td{_attributes(attributes)}>{content}</td>"


def table(rows: Iterable[str], **attributes: object) -> str:
    """Each row is some cells, joined."""
    attributes = {"border": 0, "cellborder": 0, "cellspacing": 0, "cellpadding": 0} | attributes
    return f"<table{_attributes(attributes)}>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def stack(*parts: str, padding: int = 1, align: str = "center") -> str:
    """Parts one under another."""
    return table((cell(part, align=align) for part in parts if part), cellpadding=padding)


def part(name: str, content: str, padding: int = 0, align: str = "center") -> str:
    """Content with an id in the SVG. Graphviz gives one only to a link."""
    return table([cell(content, id=name, href="#", align=align)], cellpadding=padding)


def heading(title: str, *lines: str, aside: str = "") -> str:
    """A picture's title, with some lines under it and something beside it, which are already markup."""
    words = part("words", stack(text(title, 20, bold=True), *lines, text(" ", 4), padding=2, align="left"))
    return f"<{table([cell(words, valign='top') + cell(aside, cellpadding=6)]) if aside else words}>"


def legend(colours: Mapping[str, str]) -> str:
    """Each word after a patch of its colour."""
    return "".join(text("██", 12, colour) + text(f" {word}    ", 12) for word, colour in colours.items())
