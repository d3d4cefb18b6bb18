"""What a model holds besides its weights: a random matrix made in `__init__`, or a number that was set later.

Calling the constructors again would not bring these back. So the file keeps each attribute that is data, and
`comparison.py` checks all the rest.
"""

import inspect
import itertools
import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import Layer
from tinygrad_edu.nn.settings import Settings
from tinygrad_edu.support import nested
from tinygrad_edu.support.devices import on_host
from tinygrad_edu.support.errors import is_the_librarys
from tinygrad_edu.support.sameness import same
from tinygrad_edu.support.temporaries import Listing
from tinygrad_edu.training.architecture import AS_MADE, DEEPEST, Encoder, is_storable
from tinygrad_edu.training.file_names import built_in_name
from tinygrad_edu.training.own_step import has_own_step

COMPILED = ("optimizer", "loss", "metrics")
MOST_ITEMS = 100_000  # in the lists and dicts of one attribute; an array counts as one
MOST_TEXT = 10_000_000  # characters of JSON, for all the attributes together
ON_THE_CLASS = (int, float, np.ndarray, Tensor, *nested.CONTAINERS)  # what may be data, and is no method
ABSENT = type("Absent", (), {})()  # of a class of its own, so that it is the same as nothing else


def attributes_of(part: Settings, model: Any) -> dict[str, Any]:
    """Those of one of the model's layers, losses, optimizers or regularizers."""
    on_the_class = {
        name: value
        for kind in reversed(type(part).__mro__)
        for name, value in vars(kind).items()
        if not is_the_librarys(kind) and name[0] != "_" and isinstance(value, ON_THE_CLASS)
    }
    # How an inner model was once trained matters only if a train_step of the user's may train it again.
    is_retired = part is not model and hasattr(part, "compile") and not has_own_step(model)
    left_out = {*part._bookkeeping, *(COMPILED if is_retired else ())}
    return {name: value for name, value in (on_the_class | vars(part)).items() if name not in left_out}


def parts_of(model: Any) -> dict[str, Any]:
    """The model's layers, and the losses, optimizers and regularizers that they hold, under dotted names."""
    found = list[tuple[str, Any]](model.named_layers().items())
    seen = {id(part) for _, part in found}
    for path, thing in found:  # the list grows as we go
        for key, value in nested.items(attributes_of(thing, model) if isinstance(thing, Settings) else thing):
            if isinstance(value, (Settings, *nested.CONTAINERS)) and id(value) not in seen:
                seen.add(id(value))
                found.append((f"{path}.{key}".removeprefix("."), value))
    return {path: thing for path, thing in found if isinstance(thing, Settings)}


# Saving.


def to_keep(model: Any, encoder: Encoder) -> dict[str, dict[str, Any]]:
    """For each part, the attributes that hold data, unless they are already stored as its settings."""
    weights, kept = set(model.weights), dict[str, dict[str, Any]]()
    room = MOST_TEXT
    for path, part in parts_of(model).items():
        has_settings = id(part) in encoder.numbers and built_in_name(type(part))
        stored = {*(part._setting_names() if has_settings else ()), *(COMPILED if part is model else ())}
        for name, value in attributes_of(part, model).items():
            data = AS_MADE if name in stored else data_in(value, weights, itertools.count())
            if data is not AS_MADE and (size := len(json.dumps(encoded := encoder.encode(data)))) <= room:
                kept.setdefault(path, {})[name], room = encoded, room - size
    return kept


def data_in(value: Any, weights: set[Tensor], count: Iterator[int], depth: int = 0) -> Any:
    """The value, with `AS_MADE` in place of whatever the constructor has to supply, such as a layer."""
    if next(count) > MOST_ITEMS or depth > DEEPEST // 4:
        return AS_MADE
    if type(value) not in nested.CONTAINERS:
        return value if _is_data(value, weights) else AS_MADE
    if isinstance(value, dict) and not all(map(is_storable, nested.leaves(list(value)))):
        return AS_MADE
    items = {key: data_in(item, weights, count, depth + 1) for key, item in nested.items(value)}
    if isinstance(value, dict):
        return items  # even if it holds only layers, their order may matter
    return (
        AS_MADE if items and all(item is AS_MADE for item in items.values()) else type(value)(items.values())
    )


def _is_data(value: Any, weights: set[Tensor]) -> bool:
    if isinstance(value, Tensor):
        return value not in weights
    if isinstance(value, Settings):  # such as nn.L2(0.01)
        is_ours = built_in_name(type(value)) and not isinstance(value, Layer)
        return bool(is_ours) and all(map(is_storable, value.get_config().values()))
    return is_storable(value) or (callable(value) and built_in_name(value) is not None)


# Loading.


def put_back(model: Any, kept: Mapping[str, Mapping[str, Any]]) -> None:
    parts = parts_of(model)
    for path, attributes in kept.items():
        if path not in parts:  # an attribute that has just been put back may have brought it
            parts = parts_of(model)
        for name, stored in attributes.items() if path in parts else ():
            made = inspect.getattr_static(parts[path], name, ABSENT)
            if (value := _merged(made, stored)) is not made and value is not ABSENT:
                vars(parts[path])[name] = value


def _merged(made: Any, stored: Any) -> Any:
    """What the file holds, with its gaps filled from what the constructor made. ABSENT if they cannot be."""
    if stored is AS_MADE or (not isinstance(stored, Settings) and same(made, stored, by_value)):
        return made
    if isinstance(made, Tensor) and isinstance(stored, Tensor):
        tensor = type(made)._wrap(stored.data)  # it may be compat's Variable
        tensor.requires_grad = stored.requires_grad
        return tensor
    if type(stored) not in nested.CONTAINERS:
        return stored
    old = dict(nested.items(made)) if isinstance(made, nested.CONTAINERS) else {}
    items = {key: _merged(old.get(key, ABSENT), item) for key, item in nested.items(stored)}
    if any(item is ABSENT for item in items.values()):
        return ABSENT
    if type(made) is type(stored) and list(items) == list(old) and all(items[key] is old[key] for key in old):
        return made  # which other attributes may share
    return items if isinstance(stored, dict) else type(stored)(items.values())


def by_value(thing: Any) -> Any:
    """What to compare in its place, so that a mere difference of class does not count."""
    if isinstance(thing, Tensor):
        return "tensor", on_host(thing.data)
    if isinstance(thing, Listing):  # such as another model's layers
        return list(thing)
    name = built_in_name(thing) if callable(thing) else None  # compat's relu is as good as ours
    return ("built in", name) if name else on_host(thing)
