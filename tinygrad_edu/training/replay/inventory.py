"""Everything in a model that its step may depend on: the tensors, the settings, and whose code it runs."""

import dataclasses
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import numpy as np

from tinygrad_edu.autograd.op import Op
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn.settings import Settings
from tinygrad_edu.support import nested
from tinygrad_edu.support.errors import is_the_librarys

# What training itself changes, and no step reads as a setting.
BOOKKEEPING = {"stop_training", "_latest_pass", "_design_checked", "_training_sample", "_states", "_pack"}
STEP_METHODS = (
    *("train_step", "penalty", "__call__", "call", "compute", "parameters"),
    *("step", "apply", "update"),
)
NUMBERS = (bool, int, float, str)


class Inventory:
    def __init__(self, model: Any) -> None:
        self.tensors: dict[Tensor, tuple[Any, Any]] = {}  # each with its owner, and its name there
        self.own_code: str | None = None  # the first found
        self._containers: list[Any] = []
        self._arrays: list[Any] = []
        self._seen: set[int] = set()
        self._look_at(model, model, "")
        # The library's optimizers are asked for their rate at each step. Other code may have built it in.
        self._ignored = BOOKKEEPING if self.own_code else BOOKKEEPING | {"_learning_rate"}
        self._taken = self._settings()

    def is_unchanged(self) -> bool:
        now = self._settings()
        return len(now) == len(self._taken) and all(
            a is b or (type(a) is type(b) and isinstance(a, (*NUMBERS, bytes)) and a == b)
            for a, b in zip(now, self._taken, strict=True)
        )

    def _settings(self) -> list[Any]:
        ignored = self._ignored
        found = [v for each in self._containers for key, v in nested.items(each) if key not in ignored]
        for tensor in self.tensors:  # a new dtype or device brings a new node
            found += tensor._node, tensor._node.needs_grad
        return found + [array.tobytes() for array in self._arrays if self.own_code]

    @contextmanager
    def restored_afterwards(self) -> Iterator[None]:
        """Undo whatever the block does to the attributes, lists and tensors of the model."""
        containers = [(each, each.copy()) for each in self._containers]
        tensors: list[Any] = [
            (t, t._data, t._grad, getattr(t, "_grad_time", 0), t._origin) for t in self.tensors
        ]
        try:
            yield
        finally:
            for container, contents in containers:
                container.clear()
                (container.update if isinstance(container, dict) else container.extend)(contents)
            for tensor, *state in tensors:
                tensor._data, tensor._grad, tensor._grad_time, tensor._origin = state

    def _look_at(self, thing: Any, owner: Any, name: Any) -> None:
        if thing is None or isinstance(thing, NUMBERS) or id(thing) in self._seen:
            return
        self._seen.add(id(thing))
        if isinstance(thing, Tensor):
            if thing._node.op is None:
                self.tensors[thing] = owner, name
        elif isinstance(thing, np.ndarray):
            self._arrays.append(thing)
        elif isinstance(thing, nested.CONTAINERS):
            self._look_inside(thing, owner, name)
        elif callable(thing) or isinstance(thing, Settings):
            self.own_code = self.own_code or _own_code_in(thing, owner, name)
            if hasattr(thing, "__dict__") and not (inspect.isroutine(thing) or isinstance(thing, type | Op)):
                self._look_inside(vars(thing), thing)
        elif isinstance(thing, SimpleNamespace) or dataclasses.is_dataclass(thing):
            self._look_inside(getattr(thing, "__dict__", {}), owner)

    def _look_inside(self, container: Any, owner: Any, name: Any = None) -> None:
        if not isinstance(container, tuple):
            self._containers.append(container)
        for key, value in nested.items(container):
            runs_outside_the_step = key == "metrics" or str(key).endswith("_initializer")
            if key not in BOOKKEEPING and not (runs_outside_the_step and not isinstance(value, Tensor)):
                self._look_at(value, owner, name or key)


def _own_code_in(thing: Any, owner: Any, name: Any) -> str | None:
    """Words for this function, layer, loss or optimizer, if the user wrote it or any of its methods."""
    place = f"the {name} of {type(owner).__name__}"
    if isinstance(thing, Op):
        return None if all(map(is_the_librarys, (thing.forward, *thing.rules.values()))) else place
    if inspect.isfunction(thing):  # one that the library made on the spot may wrap one of the user's
        return None if is_the_librarys(thing) and not thing.__closure__ else place
    if isinstance(thing, np.ufunc):
        return None
    if not is_the_librarys(type(thing)):
        return f"the class {type(thing).__name__}" if isinstance(thing, Settings) else place
    methods = ((each, getattr(type(thing), each, None)) for each in STEP_METHODS)
    changed = (each for each, method in methods if inspect.isfunction(method) and not is_the_librarys(method))
    return next((f"{type(thing).__name__}.{each}" for each in changed), None)
