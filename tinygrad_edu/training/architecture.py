"""Layers, losses and optimizers as JSON, and back. Only names are stored, never code."""

from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

import numpy as np

from tinygrad_edu.autograd.op import Op
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn.settings import Settings
from tinygrad_edu.nn.symbols import Symbol, has_a_symbol, resolved
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.devices import on_host
from tinygrad_edu.support.tables import MOST_PADDING, text_array
from tinygrad_edu.training import file_names, wiring_file

DEEPEST = 40  # levels of nesting
AS_MADE = object()  # a gap in a stored list or dict, for something that the constructor makes


class MissingClassError(ValueError):
    """A file names a class or function of the user's that was not passed to `load`."""


def name_of(thing: Any) -> str:
    return str(thing.name if isinstance(thing, Op) else thing.__name__)


def is_storable(value: Any) -> bool:
    """Whether this is a number, a text or an array of them, which a file gives back exactly."""
    if type(value := on_host(value)) is np.ndarray or isinstance(value, np.generic):
        kind = value.dtype.kind
        is_text = kind == "U" and value.nbytes <= 4 * MOST_PADDING
        return is_text or (kind in "biuf" and value.dtype.isnative and value.dtype.itemsize <= 8)
    return value is None or type(value) in (bool, int, float, str)


class Encoder:
    def __init__(self) -> None:
        self.numbers: dict[int, int] = {}  # so that a layer used twice is stored once
        self.custom: dict[str, Any] = {}
        self.arrays: dict[str, Array] = {}  # too large for JSON, they go beside the weights
        self._array_names: dict[int, str] = {}
        self.symbols: dict[Symbol, int] = {}  # of the graph of layers that is being encoded

    def encode(self, value: Any) -> Any:
        if value is AS_MADE:
            return {"as_made": True}
        if isinstance(value, Symbol) and value in self.symbols:
            return {"symbol": self.symbols[value]}
        if isinstance(value, slice):
            return {"slice": self.encode([value.start, value.stop, value.step])}
        if value is Ellipsis:
            return {"ellipsis": True}
        if isinstance(value, Tensor):
            is_learnt = value.requires_grad and value._node.op is None
            return {"tensor": self.encode(value.data), "requires_grad": is_learnt}
        if isinstance(value := on_host(value), np.ndarray) and is_storable(np.asarray(value)):
            return {"texts": value.tolist()} if value.dtype.kind == "U" else self._array(value)
        if isinstance(value, np.generic):
            return {"scalar": self.encode(np.asarray(value))}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, list):
            return [self.encode(item) for item in value]
        if isinstance(value, tuple):
            return {"tuple": self.encode(list(value))}
        if isinstance(value, dict):
            return {"dict": [self.encode(list(pair)) for pair in value.items()]}
        if isinstance(value, np.dtype) or value is np.float32 or value is np.float64:
            return {"dtype": np.dtype(value).name, "is_class": isinstance(value, type)}
        if isinstance(value, Settings):
            return self._object(value)
        if isinstance(value, Op) or (callable(value) and hasattr(value, "__name__")):
            return self._reference(value)
        raise TypeError(
            f"The model cannot be saved, because one of its layers was created with {value!r:.60}. "
            "Pass numbers, text, lists, dicts, arrays, layers or named functions."
        )

    def _array(self, array: Array) -> dict[str, str]:
        name = self._array_names.setdefault(id(array), f"arrays/{len(self.arrays)}")
        self.arrays[name] = array
        return {"stored": name}

    def _object(self, value: Settings) -> Any:
        if id(value) in self.numbers:
            return {"same_as": self.numbers[id(value)]}
        number = self.numbers[id(value)] = len(self.numbers)
        reference = self._reference(type(value))
        args, kwargs = value._created_with if "custom" in reference else ((), value.get_config())
        wiring = getattr(value, "_wiring", None)
        if wiring and "built_in" in reference:
            kwargs = {"inputs": wiring.inputs, "outputs": wiring.outputs}
        if not (wiring and has_a_symbol((*args, *kwargs.values()))):
            return {"class": reference, "id": number} | self._arguments(args, kwargs)
        with wiring_file.describing(wiring, self) as graph:
            return {"class": reference, "id": number, "graph": graph} | self._arguments(
                *resolved((args, kwargs))
            )

    def _arguments(self, args: Any, kwargs: Any) -> dict[str, Any]:
        settings = {name: self.encode(setting) for name, setting in kwargs.items()}
        return {"settings": settings, "args": self.encode(list(args))}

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
    def __init__(self, custom: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        self.custom = custom
        self.symbols: list[Symbol] = []  # of the graph of layers that is being decoded
        self.arrays = {name: np.array(array) for name, array in arrays.items() if name.startswith("arrays/")}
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
            case {"as_made": True}:
                return AS_MADE
            case {"symbol": number}:
                return self.symbols[number]
            case {"slice": parts}:
                return slice(*inner(parts))
            case {"ellipsis": True}:
                return Ellipsis
            case {"stored": name}:
                return self.arrays[name]
            case {"texts": texts}:
                return text_array(texts, "an array")
            case {"scalar": array}:
                return inner(array)[()]
            case {"tensor": array, "requires_grad": is_learnt}:
                tensor = Tensor._wrap(inner(array))
                tensor.requires_grad = is_learnt
                return tensor
            case {"array": items, "dtype": dtype} if np.dtype(dtype).kind in "biuf":  # as version 1 has them
                return np.array(items, dtype)
            case {"dtype": name, "is_class": is_class}:
                return np.dtype(name).type if is_class else np.dtype(name)
            case {"built_in": name}:
                return file_names.spellings.get().get(name) or file_names.BY_NAME[name]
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
                with (
                    wiring_file.restoring(value["graph"], self, inner) if "graph" in value else nullcontext()
                ):
                    kwargs = {name: inner(setting) for name, setting in settings.items()}
                    self.objects[number] = kind(*inner(args), **kwargs)
                return self.objects[number]
            case dict():
                raise ValueError(f"it holds an unknown kind of setting, {sorted(value)}")
        return value
