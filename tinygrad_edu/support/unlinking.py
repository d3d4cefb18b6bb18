"""Freeing a deep graph in a browser.

Freeing a node frees its parents, which frees theirs, and so on, each from inside the last. On a computer,
Python sees that getting deep and puts the rest off. Under Pyodide it cannot see the browser's stack, which
overflows after a few thousand nodes and takes the interpreter with it. So there we put it off ourselves.
"""

from typing import Any

_waiting: list[Any] = []


def let_go_of_parents(node: Any, waiting: list[Any] = _waiting) -> None:  # globals are gone at shutdown
    """For `__del__`. The first node to go frees all the others, in a loop."""
    is_first = not waiting
    if is_first:
        waiting.append(None)  # which stays to the end, to tell the others that the loop is running
    waiting.append(getattr(node, "parents", ()))  # it has none if its __init__ failed
    node.parents = ()
    while is_first and waiting:
        waiting.pop()
