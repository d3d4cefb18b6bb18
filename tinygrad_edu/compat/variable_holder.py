"""`tf.Module`: any object of the user's that holds variables."""

from collections.abc import Iterator
from typing import Any

from tinygrad_edu import nn
from tinygrad_edu.compat.tensors import Variable
from tinygrad_edu.support import nested


class VariableHolder:
    def __init__(self, name: str | None = None) -> None:
        self.name = name or type(self).__name__.lower()

    @property
    def variables(self) -> tuple[Any, ...]:
        """As TensorFlow orders them: its own by their attributes' names, then those of the modules inside."""
        return tuple(dict.fromkeys(_variables_of(self, set())))

    @property
    def trainable_variables(self) -> tuple[Any, ...]:
        return tuple(variable for variable in self.variables if variable.requires_grad)


def _variables_of(module: Any, seen: set[int]) -> Iterator[Any]:
    seen.add(id(module))
    held = nested.leaves([value for _, value in sorted(vars(module).items())])
    yield from (value for value in held if isinstance(value, Variable))
    for value in held:
        if isinstance(value, nn.Layer):
            yield from value.weights
        elif isinstance(value, VariableHolder) and id(value) not in seen:
            yield from _variables_of(value, seen)
