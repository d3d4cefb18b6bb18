"""Walking through lists, tuples and dicts, however they are nested."""

from collections.abc import Callable, Iterable
from typing import Any

CONTAINERS = (list, tuple, dict)


def items(container: Any) -> Iterable[tuple[Any, Any]]:
    """Each key or position, with what is kept there."""
    return container.items() if isinstance(container, dict) else enumerate(container)


def is_record(container: Any) -> bool:
    """Whether a container has a class of its own, as a named tuple has, which `mapped` would lose."""
    return type(container) not in (list, tuple, dict, slice)


def mapped(function: Callable[[Any], Any], value: Any, is_leaf: Callable[[Any], bool] | None = None) -> Any:
    """The same containers, with the function applied to everything in them, even to a slice's ends.

    >>> mapped(abs, {"a": [-1, (2, slice(-3, -4, -5))]})
    {'a': [1, (2, slice(3, 4, 5))]}
    """
    if not isinstance(value, (*CONTAINERS, slice)) or (is_leaf and is_leaf(value)):
        return function(value)
    if isinstance(value, slice):
        return slice(*mapped(function, (value.start, value.stop, value.step)))
    if isinstance(value, dict):
        return {key: mapped(function, item, is_leaf) for key, item in value.items()}
    inner = [mapped(function, item, is_leaf) for item in value]
    return inner if isinstance(value, list) else tuple(inner)


def leaves(value: Any, is_leaf: Callable[[Any], bool] | None = None) -> list[Any]:
    """Everything in the containers, in order.

    >>> leaves([1, {"a": (2, 3)}])
    [1, 2, 3]
    """
    found: list[Any] = []
    mapped(found.append, value, is_leaf)
    return found
