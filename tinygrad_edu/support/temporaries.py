"""Noticing a write to an object that is about to be thrown away, such as the `W[0]` in `W[0][1] = 5`.

Python counts the references to each object. A nameless one has only those of the call in progress. How many
that is differs between versions of Python, so we measure it on a sample.
"""

import sys
from typing import Any, SupportsIndex, TypeVar

from tinygrad_edu.support.errors import warn

T = TypeVar("T")
_when_nameless: dict[str, int] = {}  # the count, for each way of writing


def is_nameless(thing: object, how: str) -> bool:
    """Call this straight from the method that writes. `how` is `"item"`, `"attribute"` or `"method"`."""
    count = sys.getrefcount(thing)
    if count > _when_nameless.setdefault(how, count):
        return False
    # From Python 3.14, a function's own variables may go uncounted.
    return not any(value is thing for value in sys._getframe(2).f_locals.values())


class _Sample:
    def __setitem__(self, index: Any, value: Any) -> None:
        is_nameless(self, "item")

    def _set(self, value: Any) -> None:
        is_nameless(self, "attribute")

    def append(self, *value: Any, **options: Any) -> None:
        is_nameless(self, "method")

    attribute = property(None, _set)


_Sample()[0] = _Sample().attribute = None
_Sample().append(None)


def _guarded(method: Any) -> Any:
    def change(self: "Listing[Any]", *arguments: Any, **options: Any) -> Any:
        if is_nameless(self, "method"):
            warn(self.complaint)
        return method(self, *arguments, **options)

    return change


class Listing(list[T]):
    """A new list of an object's parts. It is yours to change, but that changes nothing in the object."""

    complaint = ""

    def __setitem__(self, index: SupportsIndex | slice, value: Any) -> None:
        if is_nameless(self, "item") and self[index] is not value:  # `weights[0] -= step` puts the same back
            warn(self.complaint)
        super().__setitem__(index, value)

    def __delitem__(self, index: SupportsIndex | slice) -> None:
        if is_nameless(self, "item"):
            warn(self.complaint)
        super().__delitem__(index)

    append, extend, insert = map(_guarded, (list.append, list.extend, list.insert))
    pop, remove, clear, reverse = map(_guarded, (list.pop, list.remove, list.clear, list.reverse))
