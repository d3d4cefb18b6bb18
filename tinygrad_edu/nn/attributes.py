"""Looking inside layers: what their attributes hold, and what they were created with."""

import inspect
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

from tinygrad_edu.autograd.tensor import Tensor


class Place(NamedTuple):
    """Where a tensor or a layer is kept: `container[key]`, among the attributes of `owner`."""

    path: str
    value: Any
    owner: Any
    container: Any
    key: Any


def walk(root: Any, layer_type: type) -> Iterator[Place]:
    """Every tensor and layer among the root's attributes, lists and dicts, in order, at any depth."""
    opened = {id(root)}

    def look_inside(container: Any, owner: Any, prefix: str) -> Iterator[Place]:
        for key, value in container.items() if isinstance(container, dict) else enumerate(container):
            if not isinstance(value, (Tensor, layer_type, list, tuple, dict)):
                continue
            path = f"{prefix}{key}"
            if isinstance(value, (Tensor, layer_type)):
                yield Place(path, value, owner, container, key)
            if not isinstance(value, Tensor) and id(value) not in opened:
                opened.add(id(value))
                if isinstance(value, layer_type):
                    yield from look_inside(vars(value), value, f"{path}.")
                else:
                    yield from look_inside(value, owner, f"{path}.")

    return look_inside(vars(root), root, "")


def built_in_form(thing: Any) -> Any:
    """A class or function itself; or ours, if it says with `stands_for` that it is only another spelling."""
    return getattr(thing, "__dict__", {}).get("stands_for", thing)


def is_sequential(kind: Any) -> bool:
    """Whether a class is `Sequential` itself, which lives a floor above, and not a user's subclass of it."""
    return "_is_a_plain_chain" in getattr(built_in_form(kind), "__dict__", {})


class Settings:
    """An object that can be made again from its class and its constructor's arguments."""

    __slots__ = ("__dict__", "__weakref__", "_created_with")  # a slot, so that `walk` passes it by
    _created_with: tuple[tuple[Any, ...], dict[str, Any]]

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        instance = super().__new__(cls)
        instance._created_with = args, kwargs
        return instance

    @classmethod
    def _setting_names(cls) -> list[str]:
        """The constructor's named parameters. Our own classes keep each in an attribute."""
        _, *parameters = inspect.signature(cls.__init__).parameters.values()
        return [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]

    def get_config(self) -> dict[str, Any]:
        """The current value of each of the constructor's named parameters."""
        return {name: getattr(self, name) for name in self._setting_names() if hasattr(self, name)}

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.get_config().items())
        return f"{type(self).__name__}({settings})"
