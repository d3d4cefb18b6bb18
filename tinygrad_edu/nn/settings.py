"""What an object was created with, so that it can be printed, and made again from a file."""

import inspect
from types import MethodType
from typing import Any, ClassVar, Self


class _ConstructorSignature:
    """Makes `help` and `inspect.signature` show a class's `__init__`, and not the `*args` of its `__new__`.

    It leaves out the types, which the docstring gives in words, and `**unknown`, which only refuses.
    An instance gets None, so that its signature is still that of its `__call__`.
    """

    def __get__(self, instance: Any, owner: Any) -> inspect.Signature | None:
        if instance is not None:
            return None
        parameters = inspect.signature(MethodType(owner.__init__, owner)).parameters.values()
        shown = (p for p in parameters if (p.name, p.kind) != ("unknown", p.VAR_KEYWORD))
        return inspect.Signature([p.replace(annotation=p.empty) for p in shown])


class Settings:
    """An object that can be made again from its class and its constructor's arguments."""

    __slots__ = ("__dict__", "__weakref__", "_created_with")  # a slot, so that `walk` passes it by
    _created_with: tuple[tuple[Any, ...], dict[str, Any]]
    # The attributes that a model file leaves out, or stores in a way of its own.
    _bookkeeping: ClassVar[tuple[str, ...]] = ()
    _keyword_settings: ClassVar[tuple[str, ...]] = ()  # those that follow a * among the parameters
    __signature__ = _ConstructorSignature()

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
        """The settings of this layer, loss, optimizer or penalty, as they are now.

        These are the constructor's named parameters, so you can see which defaults are in force, or make
        another object like this one. Weights are not included, and nor are the options that every layer
        takes, such as `name`. In a subclass of your own, a parameter is included if it can be given by
        position and is kept in an attribute of the same name.

        Returns:
            A dict from each parameter's name to its current value. That may be a fuller form of what you
            gave: a pair in place of one size, or a function in place of its name.

        Example:
            >>> config = nn.MaxPooling2D(3).get_config()
            >>> config
            {'pool_size': (3, 3), 'strides': (3, 3), 'padding': 'valid'}
            >>> another = nn.MaxPooling2D(**config)
        """
        return {name: getattr(self, name) for name in self._setting_names() if hasattr(self, name)}

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.get_config().items())
        return f"{type(self).__name__}({settings})"
