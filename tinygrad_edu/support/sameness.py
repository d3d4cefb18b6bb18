"""Whether two objects of any kind hold the same things. `save` asks this of a model and its rebuilt twin."""

import random
from collections.abc import Callable, Iterator
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

PLAIN = (type(None), bool, int, float, complex, str, bytes, CodeType, ModuleType)


def same(first: Any, second: Any, stand_in: Callable[[Any], Any] = lambda thing: thing) -> bool:
    """Take both apart, down to numbers and text. `stand_in` may give something to compare in a part's place.

    >>> same({"W": np.eye(2)}, {"W": np.eye(2)}), same([1, np.nan], [1, np.nan]), same([1], (1,))
    (True, True, False)
    """
    pairs, seen = [(first, second)], set[tuple[int, int]]()
    for a, b in pairs:  # the list grows as we go, and keeps every part alive so that no id is used twice
        if a is b or (id(a), id(b)) in seen:
            continue
        seen.add((id(a), id(b)))
        a, b = stand_in(a), stand_in(b)
        if type(a) is not type(b):
            return False
        if type(a) in PLAIN:
            if a != b and (a == a or b == b):  # NaN alone is not equal to itself
                return False
            continue
        ours, theirs = _parts(a), _parts(b)
        if len(ours) != len(theirs):
            return False
        pairs += zip(ours, theirs, strict=True)
    return True


def checksum_of_numbers(thing: Any, stand_in: Callable[[Any], Any]) -> str | None:
    """A hash of the numbers in an object, if it has any. Code and text may differ harmlessly between runs."""
    import hashlib

    found, seen, numbers = [thing], set[int](), list[bytes]()
    for part in found:
        if type(part) in (int, float):
            numbers.append(repr(part).encode())
        elif type(part) not in PLAIN and id(part) not in seen:
            seen.add(id(part))
            part = stand_in(part)
            if isinstance(part, np.ndarray | np.generic) and part.dtype.kind in "biuf":
                numbers.append(part.tobytes())
            elif part is not None:
                found += _parts(part)
    return hashlib.sha256(b" ".join(numbers)).hexdigest()[:16] if numbers else None


def _parts(thing: Any) -> list[Any]:
    if type(thing) in (list, tuple):
        return list(thing)
    if type(thing) is dict:
        return list(thing.items())
    if isinstance(thing, set | frozenset):
        return sorted(thing, key=repr)
    if type(thing) is np.ndarray:
        is_numbers = thing.dtype.kind in "biufc"
        return [thing.shape, thing.dtype.str, thing.tobytes()] if is_numbers else [thing.tolist()]
    if isinstance(thing, FunctionType):
        remembered = [cell.cell_contents for cell in thing.__closure__ or () if cell != CellType()]
        return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, remembered]
    if isinstance(thing, type):
        return [thing.__module__, thing.__qualname__]
    if isinstance(thing, np.random.Generator | np.random.RandomState | random.Random):
        return []  # one stream of random numbers is as good as another
    try:
        recipe = thing.__reduce_ex__(4)  # what Python would need to copy it
    except Exception:  # a lock or an open file, which cannot be copied, and holds no part of a model
        return []
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]
