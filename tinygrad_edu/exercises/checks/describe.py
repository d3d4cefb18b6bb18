"""Putting values, and the errors that a learner's code raises, into words."""

import linecache
import numbers
import reprlib
import sys
import traceback
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from tinygrad_edu.exercises.catalogue import SOLUTIONS
from tinygrad_edu.exercises.checks.advice import advice_on
from tinygrad_edu.support.text import shorten

NOT_THE_LEARNERS = sys.stdlib_module_names | {"numpy", "tinygrad_edu"}
MOST_FRAMES = 3


class Words(str):
    """Text that is shown as it is, without quotation marks."""


def is_node(value: Any) -> bool:
    return not isinstance(value, type) and hasattr(value, "value") and hasattr(value, "inputs")


def show(label: str, value: Any) -> str:
    """An indented line, or a few, with the shape before the numbers.

    >>> print(show("b", np.array([1.5, 2])))
        b, shape (2,): [1.5, 2. ]
    """
    if is_node(value):
        label, value = f"{label}, a node", value.value
    if isinstance(value, np.ndarray) and value.ndim:
        head = f"    {label}, shape {value.shape}:" + ("\n        " if value.ndim > 1 else " ")
        margin = head.rpartition("\n")[2]
        return head + np.array2string(value, 100, 4, True, ", ", margin, threshold=100)
    return f"    {label}: {brief(value)}"


def brief(value: Any) -> str:
    """A value in one short line.

    >>> brief((np.int64(1), 1 / 3, [np.array([2.0])]))
    '(1, 0.333333, [[2]])'
    """
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        items = shorten(", ".join(map(brief, value[:40])), 200)
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    if isinstance(value, numbers.Real) and not isinstance(value, int):
        return f"{round(float(value), 9) + 0:.6g}"
    return value if isinstance(value, Words) else reprlib.repr(value)


def explain_error(error: BaseException) -> str:
    """The learner's own last lines that led to an error, the error, and the shapes that were at hand."""
    if isinstance(error, SyntaxError):
        return _unreadable(error)
    lines = [*own_lines(error), shorten(f"{type(error).__name__}: {error}".rstrip(": "), 500)]
    if (steps := _own_steps(error)) and (shapes := _shapes(steps[-1][0])):
        lines.append(f"The shapes at that line: {shapes}.")
    if advice := advice_on(error):
        lines.append(advice)
    return "\n".join(lines)


def own_lines(error: BaseException) -> list[str]:
    """The last few of the learner's lines, each once, however often a recursion passed through it."""
    places = ((frame.f_code.co_filename, line, frame.f_code.co_name) for frame, line in _own_steps(error))
    steps = list(dict.fromkeys(places))
    in_hand = [
        step for step in steps if step[0] == steps[0][0]
    ]  # earlier files have passed, so look here too
    return [place(*step) for step in steps if step in in_hand[-1:] + steps[-MOST_FRAMES:]]


def place(file: str, line: int, function: str = "<module>") -> str:
    inside = "" if function == "<module>" else f", in {function}"
    code = shorten(linecache.getline(file, line).strip(), 200)
    return f"{Path(file).name}, line {line}{inside}:\n    {code}".rstrip(": \n")


def _own_steps(error: BaseException) -> list[tuple[FrameType, int]]:
    return [(frame, line) for frame, line in traceback.walk_tb(error.__traceback__) if _is_own(frame)]


def _is_own(frame: FrameType) -> bool:
    package = str(frame.f_globals.get("__name__", "numpy")).partition(".")[0]
    return package not in NOT_THE_LEARNERS and Path(frame.f_code.co_filename).parent != SOLUTIONS


def _shapes(frame: FrameType) -> str:
    found = []
    for name, value in list(frame.f_locals.items()):
        if isinstance(value, np.ndarray):
            found.append(f"{name} is {value.shape}")
        elif is_node(value) and isinstance(value.value, np.ndarray):
            found.append(f"{name} is a node of {value.value.shape}")
    return ", ".join(found[:12])


def _unreadable(error: SyntaxError) -> str:
    lines = "".join(traceback.format_exception_only(error)).strip()
    if error.filename:
        lines = lines.replace(f'File "{error.filename}"', Path(error.filename).name)
    if any(word in error.msg for word in ("decode", "null bytes", "UTF-8")):
        lines += "\nThe file is not in the encoding that Python reads. In your editor, save it as UTF-8."
    return shorten(lines, 1000)
