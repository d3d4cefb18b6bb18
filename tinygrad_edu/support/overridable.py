"""A property whose name a subclass is still free to use, as in `self.output = nn.Dense(1)`."""

from collections.abc import Callable
from typing import Any


class overridable:
    """Like `property`. But it has no `__set__`, so an attribute of the same name simply hides it."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function, self.__doc__ = function, function.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else self.function(instance)
