"""What an object was created with, so that it can be printed, and made again from a file."""

import inspect
from typing import Any, ClassVar, Self


class Settings:
    """An object that can be made again from its class and its constructor's arguments."""

    __slots__ = ("__dict__", "__weakref__", "_created_with")  # a slot, so that `walk` passes it by
    _created_with: tuple[tuple[Any, ...], dict[str, Any]]
    # The attributes that a model file leaves out, or stores in a way of its own.
    _bookkeeping: ClassVar[tuple[str, ...]] = ()
    _keyword_settings: ClassVar[tuple[str, ...]] = ()  # those that follow a * among the parameters

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        instance = super().__new__(cls)
        instance._created_with = args, kwargs
        return instance

    @classmethod
    def _setting_names(cls) -> list[str]:
        """The constructor's named parameters. Our own classes keep each in an attribute."""
        _, *parameters = inspect.signature(cls.__init__).parameters.values()
        return [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD] + [*cls._keyword_settings]

    def get_config(self) -> dict[str, Any]:
        """The current value of each of the constructor's named parameters."""
        return {name: getattr(self, name) for name in self._setting_names() if hasattr(self, name)}

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.get_config().items())
        return f"{type(self).__name__}({settings})"
