"""Laying results and commands out as plain text."""

import sys
from collections.abc import Iterable, Sequence

from tinygrad_edu.support.printing import printable


def format_table(header: Sequence[object], rows: Iterable[Sequence[object]], left: int = 1) -> str:
    """Columns in line, the first `left` of them flush left and the others flush right.

    >>> print(format_table(["name", "n"], [["a", 100]]))
    name    n
    ─────────
    a     100
    """
    lines = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    padded = [
        "  ".join(
            cell.ljust(width) if i < left else cell.rjust(width)
            for i, (cell, width) in enumerate(zip(line, widths, strict=True))
        ).rstrip()
        for line in lines
    ]
    return "\n".join([padded[0], printable("─") * (sum(widths) + 2 * len(widths) - 2), *padded[1:]])


def with_spread(means: Iterable[float], spreads: Iterable[float] | None) -> list[str]:
    """Figures for a table, each with its spread if there are any.

    >>> with_spread([0.25], None), with_spread([0.25], [0.031])
    (['0.25'], ['0.25 ± 0.031'])
    """
    if spreads is None:
        return [f"{mean:.4g}" for mean in means]
    return [f"{mean:.3g} ± {spread:.2g}" for mean, spread in zip(means, spreads, strict=True)]


def counted(count: int, noun: str) -> str:
    """A number with its noun.

    >>> counted(1, "gap"), counted(1200, "gap")
    ('1 gap', '1,200 gaps')
    """
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def shorten(words: str, longest: int = 80) -> str:
    """Cut text that is too long, and show that it was cut.

    >>> shorten("flipper", 7), shorten("flippers", 7)
    ('flipper', 'flippe…')
    """
    return words if len(words) <= longest else words[: longest - 1] + "…"


def command_line(words: Sequence[str]) -> str:
    """The words as a user would type them into this system's shell."""
    import shlex
    import subprocess

    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
