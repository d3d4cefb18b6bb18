"""The reference: a page for each package, and one for each name that it exports, from their docstrings.

This is also a Sphinx extension, which reads the docstrings' plain text as they mean it.
"""

import inspect
import itertools
import re
import textwrap
from pathlib import Path
from types import ModuleType
from typing import Any

import tinygrad_edu as tg
from tinygrad_edu import compat, exercises
from tinygrad_edu.cli.notebooks import lessons

PACKAGES = [
    *(tg.autograd, tg.nn, tg.training, tg.checkups, tg.viz, tg.evaluation, tg.trees, tg.data),
    *(tg.pretrained, tg.deploy, exercises, compat, tg),
]
# A class's page leaves out what it inherits from these, and links to their pages.
BASES = [tg.Model, tg.nn.Layer, tg.nn.Loss, tg.nn.Optimizer, tg.training.Callback]
SECTION = re.compile(r"[A-Z]\w+:")
FORMULA = re.compile(r"^Formula:\n((?:    .*\n|\n)+)", re.MULTILINE)
# A line of prose (not of an example or a list), an empty line, and then text that is indented further.
CODE = re.compile(r"^( *)[^\s>-].*(?<!::)\n\n(?=\1    \S)", re.MULTILINE)


def names_of(package: ModuleType) -> list[str]:
    """What it exports. The top level gets only the few names that no package has."""
    elsewhere = {name for other in PACKAGES[:-1] for name in other.__all__} if package is tg else set()
    return sorted(
        (name for name in set(package.__all__) - elsewhere if not inspect.ismodule(getattr(package, name))),
        key=lambda name: (name.lower(), name),
    )


def write_pages(folder: Path) -> str:
    """Returns the Markdown that lists them."""
    folder.mkdir()
    for package in PACKAGES:
        names = {name: page_name(package, name) for name in names_of(package)}
        (folder / f"{package.__name__}.rst").write_text(package_page(package, names), encoding="utf-8")
        for name, page in names.items():
            (folder / f"{page}.rst").write_text(name_page(package, name), encoding="utf-8")
    entries = [f"{folder.name}/{package.__name__}" for package in PACKAGES]
    return "\n".join(["", "```{toctree}", ":maxdepth: 1", "", *entries, "```", ""])


def page_name(package: ModuleType, name: str) -> str:
    """`checkup` and `Checkup` must not share a file where capitals do not count."""
    clashes = name[0].isupper() and name.lower() in package.__all__
    return f"{package.__name__}.{name}{'-class' if clashes else ''}"


def heading(title: str) -> str:
    return f"{title}\n{'=' * len(title)}\n\n"


def package_page(package: ModuleType, pages: dict[str, str]) -> str:
    return (
        heading(
            package.__name__.replace(tg.__name__, "tg")
            if package not in (exercises, compat)
            else package.__name__
        )
        + f".. automodule:: {package.__name__}\n\n.. autosummary::\n   :signatures: none\n\n"
        + "".join(f"   {name}\n" for name in pages)
        + "\n.. toctree::\n   :hidden:\n\n"
        + "".join(f"   {name} <{page}>\n" for name, page in pages.items())
    )


def name_page(package: ModuleType, name: str) -> str:
    thing = getattr(package, name)
    prefix = "tg" if name in tg.__all__ else package.__name__.rpartition(".")[2]
    text = heading(f"{prefix}.{name}") + f".. currentmodule:: {package.__name__}\n\n"
    if not inspect.isclass(thing):
        return f"{text}.. autofunction:: {name}\n"
    bases = [base for base in BASES if issubclass(thing, base) and thing is not base]
    # An Input has a tensor's methods only so that a graph of layers can note their use.
    left_out = {
        "object",
        "tuple",
        "BaseException",
        *(["Symbolic", "Recorder"] if thing is tg.nn.Input else []),
    }
    left_out |= {ancestor.__name__ for base in bases for ancestor in base.__mro__}
    text += f".. autoclass:: {name}\n   :members:\n   :inherited-members: {', '.join(sorted(left_out))}\n\n"
    links = [f":class:`~{base.__module__.rpartition('.')[0]}.{base.__name__}`" for base in bases]
    return text + (f"It also has the methods of {' and '.join(links)}.\n" if links else "")


def link_to_lessons(app: Any, what: str, name: str, thing: Any, options: Any, lines: list[str]) -> None:
    """Only in the opening prose, as formulas and examples are shown as they were typed."""
    pages = {int(lesson.name[:2]): f"/course/{lesson.stem}" for lesson in lessons()}
    for i, line in enumerate(itertools.takewhile(lambda line: not SECTION.fullmatch(line), lines)):
        lines[i] = re.sub(
            r"[Ll]esson (\d+)", lambda found: f":doc:`{found[0]} <{pages[int(found[1])]}>`", line
        )


def mark_verbatim_text(app: Any, what: str, name: str, thing: Any, options: Any, lines: list[str]) -> None:
    """A formula, and code that is indented in prose, are shown as they were typed."""
    text = CODE.sub(lambda found: f"{found[0]}{found[1]}.. code-block:: python\n\n", "\n".join(lines) + "\n")
    text = FORMULA.sub(
        lambda found: f"Formula:\n    .. code-block:: text\n\n{textwrap.indent(found[1], '    ')}", text
    )
    lines[:] = text.splitlines()


def give_no_types(app: Any, what: str, name: str, thing: Any, options: Any, lines: list[str]) -> None:
    """Here Sphinx takes whatever precedes the first colon for a type. So let nothing precede it."""
    if what in ("property", "attribute") and lines:
        lines[0] = f": {lines[0]}"
    if "Returns:" in lines:
        first = lines.index("Returns:") + 1
        lines[first] = f"    : {lines[first].strip()}"


def setup(app: Any) -> None:
    for hook in link_to_lessons, mark_verbatim_text, give_no_types:
        app.connect("autodoc-process-docstring", hook, priority=100)  # before the sections are read
