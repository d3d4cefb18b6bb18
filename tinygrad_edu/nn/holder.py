"""A layer's bookkeeping: finding the weights and layers among its attributes, and freezing them."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from types import FunctionType
from typing import Any

from tinygrad_edu.autograd.graph import scope
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn.settings import Settings
from tinygrad_edu.support import nested
from tinygrad_edu.support.arrays import is_array
from tinygrad_edu.support.errors import warn


class Holder(Settings):
    """The base of `Layer`. Defaults live on the class, so a subclass need not call `super().__init__()`."""

    _trainable, _trainable_was_set = True, False
    _declared: frozenset[Tensor] = frozenset()  # weights, even while they need no gradient
    _frozen: frozenset[Tensor] = frozenset()  # those that will need one again when thawed

    def _is_weight(self, value: object) -> bool:
        """Whether an attribute's value is a weight, rather than a setting or a stored result."""
        return isinstance(value, Tensor) and (
            (value._node.needs_grad and value._node.op is None) or value in self._declared
        )

    def _own_weights(self) -> Iterator[Tensor]:
        return (p.value for p in walk(self) if p.owner is self and self._is_weight(p.value))

    def _set_trainable(self, trainable: bool) -> None:
        self._trainable, self._trainable_was_set = trainable, True
        self._declared |= frozenset(self._own_weights())
        learnt = self._frozen | {weight for weight in self._declared if weight.requires_grad}
        for weight in learnt:
            weight.requires_grad, weight.grad = trainable, None
        self._frozen = frozenset() if trainable else learnt

    def __setattr__(self, name: str, value: Any) -> None:
        # `self.count += 1` makes a new tensor, which must take the old one's place among the weights.
        old = vars(self).get(name)
        if (
            isinstance(old, Tensor)
            and isinstance(value, Tensor)
            and old in self._declared
            and not (old.requires_grad or value.requires_grad)
        ):
            value._become(value._data)
            self._declared = self._declared - {old} | {value}
            self._frozen = frozenset(value if weight is old else weight for weight in self._frozen)
        elif isinstance(old, Tensor) and old in self._declared and old.requires_grad and _is_fixed(value):
            warn(
                f"{self}'s weight {name!r} is being replaced by plain values, so it will no longer be "
                f"trained. To change its values, write layer.{name}.data = values. To freeze it, write "
                f"layer.{name}.requires_grad = False."
            )
        super().__setattr__(name, value)


def _is_fixed(value: Any) -> bool:
    """Inside a call, a weight may be tied to another by a result that only lacks a gradient for now."""
    return is_array(value) and not getattr(value, "requires_grad", False) and scope.get() is None


@dataclass(slots=True)
class Place:
    """Where a tensor or a layer is kept: `container[key]`, among the attributes of `owner`."""

    path: str
    value: Any
    owner: Any
    container: Any
    key: Any


# Most settings are of these types. A hand-written loop walks at every step, so we pass them by at once.
_PLAIN = {bool, int, float, str, frozenset, type(None), FunctionType}


def walk(root: Holder) -> list[Place]:
    """Every tensor and layer among the root's attributes, lists and dicts, in order, at any depth."""
    found: list[Place] = []
    _look_inside(vars(root), root, "", found, opened={id(root)})
    return found


def _look_inside(container: Any, owner: Holder, prefix: str, found: list[Place], opened: set[int]) -> None:
    for key, value in nested.items(container):
        if (kind := type(value)) in _PLAIN or (kind is tuple and _PLAIN.issuperset(map(type, value))):
            continue
        if isinstance(value, Tensor):
            found.append(Place(f"{prefix}{key}", value, owner, container, key))
        elif isinstance(value, Holder):
            found.append(Place(f"{prefix}{key}", value, owner, container, key))
            if id(value) not in opened:
                opened.add(id(value))
                _look_inside(vars(value), value, f"{prefix}{key}.", found, opened)
        elif isinstance(value, nested.CONTAINERS) and id(value) not in opened:
            opened.add(id(value))
            _look_inside(value, owner, f"{prefix}{key}.", found, opened)


def copy_of(layer: Any, *others: Any, copies: dict[int, Any] | None = None) -> Any:
    """A deep copy. A result that the layer keeps, such as `self.attention`, does not become a weight.

    `copies` is `deepcopy`'s memo, from the `id` of each original to what takes its place.
    """
    copies = {} if copies is None else copies
    results = (p.value for p in walk(layer) if isinstance(p.value, Tensor) and p.value._node.op)
    copies.update({id(each): each.detach() for each in results})
    return copy.deepcopy((layer, *others) if others else layer, copies)
