"""Comparing a model with the one that `load` builds, to find whatever its file does not bring back."""

import inspect
import itertools
from typing import Any

from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import Layer
from tinygrad_edu.nn.settings import Settings
from tinygrad_edu.support import nested
from tinygrad_edu.support.devices import on_host
from tinygrad_edu.support.sameness import checksum_of_numbers, same
from tinygrad_edu.training.architecture import AS_MADE
from tinygrad_edu.training.attributes import ABSENT, attributes_of, by_value, data_in, parts_of
from tinygrad_edu.training.file_names import built_in_name


def differences(model: Any, rebuilt: Any) -> list[str]:
    """The dotted name of each layer or attribute that is not the same in both."""
    names = {
        thing: name
        for each in (model, rebuilt)
        for name, thing in (each.named_layers() | each.named_weights()).items()
    }

    def stand_in(thing: Any) -> Any:
        if isinstance(thing, Layer | Tensor) and thing in names:
            return "the one at", names[thing]  # which is compared in its own turn
        if isinstance(thing, Settings):
            return _kind(thing), sorted(attributes_of(thing, model).items())
        return by_value(thing)

    found, twins = [], rebuilt.named_layers()
    for path, layer in model.named_layers().items():
        if path not in twins or _kind(layer) != _kind(twins[path]):
            found.append(path)
            continue
        for name in attributes_of(layer, model) | attributes_of(twins[path], rebuilt):
            ours, theirs = (inspect.getattr_static(each, name, ABSENT) for each in (layer, twins[path]))
            if not same(ours, theirs, stand_in):
                found.append(f"{path}.{name}".removeprefix("."))
    return found


def checksums(model: Any) -> dict[str, str]:
    """Of the numbers in objects that the file cannot hold. Another day, a global one may have changed."""
    weights, found = set(model.weights), {}

    def stand_in(thing: Any) -> Any:
        if isinstance(thing, Tensor):
            return None if thing in weights else on_host(thing.data)
        return None if isinstance(thing, Settings) else thing  # which has its own turn

    for path, part in parts_of(model).items():
        for name, value in attributes_of(part, model).items():
            has_gaps = any(
                each is AS_MADE for each in nested.leaves(data_in(value, weights, itertools.count()))
            )
            if has_gaps and (checksum := checksum_of_numbers(value, stand_in)):
                found[f"{path}.{name}".removeprefix(".")] = checksum
    return found


def _kind(part: Settings) -> Any:
    return built_in_name(type(part)) or type(part).__qualname__
