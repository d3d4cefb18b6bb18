"""Layers, losses and optimizers as JSON, and back. Only names are stored, never code."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tinygrad_edu.autograd.op import Op
from tinygrad_edu.nn.settings import Settings
from tinygrad_edu.training import file_names

DEEPEST = 40  # levels of nesting


class MissingClassError(ValueError):
    """A file names a class or function of the user's that was not passed to `load`."""


def name_of(thing: Any) -> str:
    return str(thing.name if isinstance(thing, Op) else thing.__name__)


class Encoder:
    def __init__(self) -> None:
        self.numbers: dict[int, int] = {}  # so that a layer used twice is stored once
        self.custom: dict[str, Any] = {}

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, list):
            return [self.encode(item) for item in value]
        if isinstance(value, tuple):
            return {"tuple": self.encode(list(value))}
        if isinstance(value, dict):
            return {"dict": [self.encode(list(pair)) for pair in value.items()]}
        if isinstance(value, np.ndarray):
            return {"array": value.tolist(), "dtype": value.dtype.name}
        if isinstance(value, np.dtype) or value is np.float32 or value is np.float64:
            return np.dtype(value).name
        if isinstance(value, Settings):
            return self._object(value)
        if isinstance(value, Op) or (callable(value) and hasattr(value, "__name__")):
            return self._reference(value)
        raise TypeError(
            f"The model cannot be saved, because one of its layers was created with {value!r:.60}. "
            "Pass numbers, text, lists, dicts, arrays, layers or named functions."
        )

    def _object(self, value: Settings) -> Any:
        if id(value) in self.numbers:
            return {"same_as": self.numbers[id(value)]}
        number = self.numbers[id(value)] = len(self.numbers)
        reference = self._reference(type(value))
        args, kwargs = value._created_with if "custom" in reference else ((), value.get_config())
        settings = {name: self.encode(setting) for name, setting in kwargs.items()}
        return {"class": reference, "id": number, "settings": settings, "args": self.encode(list(args))}

    def _reference(self, thing: Any) -> dict[str, str]:
        if known := file_names.built_in_name(thing):
            return {"built_in": known}
        name = name_of(thing)
        if name == "<lambda>" or self.custom.setdefault(name, thing) is not thing:
            raise ValueError(
                f"The model cannot be saved, because a file holds names and no code, and {name} does "
                "not name one function or class. Define each with its own def or class."
            )
        return {"custom": name}


class Decoder:
    def __init__(self, custom: Mapping[str, Any]) -> None:
        self.custom = custom
        self.objects: dict[int, Any] = {}

    def decode(self, value: Any, depth: int = 0) -> Any:
        if depth > DEEPEST:
            raise ValueError(f"it is nested more than {DEEPEST} deep")

        def inner(item: Any) -> Any:
            return self.decode(item, depth + 1)

        match value:
            case list():
                return [inner(item) for item in value]
            case {"tuple": items}:
                return tuple(inner(items))
            case {"dict": pairs}:
                return dict(inner(pairs))
            case {"array": items, "dtype": dtype} if np.dtype(dtype).kind in "biuf":
                return np.array(items, dtype)
            case {"built_in": name}:
                return file_names.BY_NAME[name]
            case {"custom": name} if name in self.custom:
                return self.custom[name]
            case {"custom": name}:
                raise MissingClassError(
                    f"it uses your own {name}, and a file holds no code. Define it, then pass it: "
                    f"tg.load(path, custom_objects=[{name}])."
                )
            case {"same_as": number}:
                return self.objects[number]
            case {"class": reference, "id": number, "args": args, "settings": settings}:
                kind = inner(reference)
                if not issubclass(kind, Settings):
                    raise ValueError(f"{kind} is not a layer, a loss or an optimizer")
                kwargs = {name: inner(setting) for name, setting in settings.items()}
                self.objects[number] = kind(*inner(args), **kwargs)
                return self.objects[number]
            case dict():
                raise ValueError(f"it holds an unknown kind of setting, {sorted(value)}")
        return value
