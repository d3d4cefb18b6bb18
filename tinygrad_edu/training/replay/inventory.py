"""Everything that a model's step may depend on, so that we can tell when any of it has changed."""

import dis
import functools
import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import CellType, CodeType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from tinygrad_edu.autograd.op import Op
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn.settings import Settings
from tinygrad_edu.support import nested
from tinygrad_edu.training.replay.own_code import is_ours, is_the_users, own_code_in

# What training itself changes, and no step reads as a setting.
BOOKKEEPING = {"stop_training", "_latest_pass", "_design_checked", "_training_sample", "_states", "_pack"}
BOOKKEEPING |= {"_choices", "_first_use", "_chain_wiring"}
PLAIN = (bool, int, float, str, bytes)


class Watched(NamedTuple):
    """An object's attributes, a list's items, or the variables that a function reads from outside."""

    owner: Any
    name: Any  # of the owner's attribute that leads here, if these are not the attributes themselves
    items: Callable[[], Iterable[tuple[Any, Any]]]


class Inventory:
    def __init__(self, model: Any) -> None:
        self.tensors: dict[Tensor, tuple[Any, Any]] = {}  # each with its owner, and its name there
        self.own_code: str | None = None  # words for the first that was found
        self._watched: list[Watched] = []
        self._containers: list[Any] = []
        self._arrays: list[Any] = []
        self._seen: set[int] = set()
        self._further: list[tuple[Any, Any, Any]] = []  # what only the user's code could reach
        self._look_at(model, model, "")
        while self.own_code and self._further:
            self._look_further(*self._further.pop())
        # The library's optimizers are asked for their rate at each step. Other code may have built it in.
        self._ignored = BOOKKEEPING if self.own_code else BOOKKEEPING | {"_learning_rate"}
        self.take_stock()

    def take_stock(self) -> None:
        self._stock = self._contents()

    def is_unchanged(self) -> bool:
        now = self._contents()
        return len(now) == len(self._stock) and all(map(_same, now, self._stock))

    def _contents(self) -> list[Any]:
        ignored = self._ignored
        found = [value for each in self._watched for key, value in each.items() if key not in ignored]
        for tensor in self.tensors:  # a new dtype or device brings a new node
            found += tensor._node, tensor._node.needs_grad
        return found + [array.tobytes() for array in self._arrays if self.own_code]

    def snapshot(self) -> list[dict[Any, Any]]:
        return [{k: v for k, v in each.items() if k not in BOOKKEEPING} for each in self._watched]

    def changes_since(self, snapshot: list[dict[Any, Any]]) -> Iterator[tuple[Any, str]]:
        """The owner and the name of each attribute or variable that is not as it was."""
        for watched, before, now in zip(self._watched, snapshot, self.snapshot(), strict=True):
            for key in before | now:
                if key not in before or key not in now or not _same(before[key], now[key]):
                    yield watched.owner, str(watched.name or key)

    @contextmanager
    def restored_afterwards(self) -> Iterator[None]:
        """Undo whatever the block does to the attributes, lists and tensors."""
        containers = [(each, each.copy()) for each in self._containers]
        slots = ("_data", "_grad", "_grad_time", "_origin")
        tensors = [(tensor, slot, getattr(tensor, slot, 0)) for tensor in self.tensors for slot in slots]
        try:
            yield
        finally:
            for container, contents in containers:
                if isinstance(container, list):
                    container[:] = contents
                    continue
                for key in container.keys() - contents.keys():
                    del container[key]
                container.update(contents)
            for tensor, slot, value in tensors:
                setattr(tensor, slot, value)

    def _look_at(self, thing: Any, owner: Any, name: Any) -> None:
        if thing is None or isinstance(thing, PLAIN) or id(thing) in self._seen:
            return
        self._seen.add(id(thing))
        if isinstance(thing, Tensor):
            if thing._node.op is None:
                self.tensors[thing] = owner, name
        elif isinstance(thing, np.ndarray):
            self._arrays.append(thing)
        elif isinstance(thing, nested.CONTAINERS):
            self._look_inside(thing, owner, name)
        else:
            if callable(thing) or isinstance(thing, Settings):
                self.own_code = self.own_code or own_code_in(thing, owner, name)
            if isinstance(thing, Settings) or hasattr(thing, "function"):  # as compat's activations have
                self._look_inside(getattr(thing, "__dict__", {}), thing)
            self._further.append((thing, owner, name))

    def _look_inside(self, container: Any, owner: Any, name: Any = None) -> None:
        if not isinstance(container, tuple):
            self._containers.append(container)
        self._watch(Watched(owner, name, functools.partial(nested.items, container)))

    def _watch(self, watched: Watched) -> None:
        self._watched.append(watched)
        for key, value in list(watched.items()):
            runs_outside_the_step = key == "metrics" or str(key).endswith("_initializer")
            if key not in BOOKKEEPING and (isinstance(value, Tensor) or not runs_outside_the_step):
                self._look_at(value, watched.owner, watched.name or key)

    def _look_further(self, thing: Any, owner: Any, name: Any) -> None:
        """The user's code may read its class's attributes, objects of its own, and variables outside it."""
        leads_to: Iterable[Any] = ()
        if inspect.ismethod(thing):
            leads_to = thing.__self__, thing.__func__
        elif isinstance(thing, functools.partial):
            leads_to = thing.func, thing.args, thing.keywords
        elif isinstance(thing, Op):
            leads_to = thing.forward, thing.rules
        elif isinstance(thing, property):
            leads_to = (thing.fget,)
        elif inspect.isfunction(thing):
            if is_the_users(thing):
                self._watch(Watched(thing, None, _outer_variables(thing)))
        elif isinstance(thing, type):
            if is_the_users(thing):
                self._watch(
                    Watched(thing, None, lambda: (x for x in vars(thing).items() if x[0][:2] != "__"))
                )
                leads_to = *thing.__bases__, vars(thing).get("__call__")
        elif isinstance(thing, SimpleNamespace) or is_the_users(type(thing)):
            if not isinstance(thing, Settings):
                self._look_inside(getattr(thing, "__dict__", {}), thing)
            leads_to = (type(thing),)
        for each in leads_to:
            self._look_at(each, owner, name)


def may_remember(function: Any) -> bool:
    """Whether a call could change anything: it assigns outside itself, or can reach a list or object."""
    if not inspect.isfunction(function):
        return True
    assigns = any(each.opname in ("STORE_GLOBAL", "STORE_DEREF") for each in dis.get_instructions(function))
    harmless = (*PLAIN, type(None), ModuleType, np.ndarray, np.generic, np.ufunc)
    reached = [*(value for _, value in _outer_variables(function)()), *(function.__defaults__ or ())]
    return assigns or not all(isinstance(each, harmless) or is_ours(each) for each in reached)


def _same(a: Any, b: Any) -> bool:
    return a is b or (type(a) is type(b) and isinstance(a, PLAIN) and a == b)


def _outer_variables(function: Any) -> Callable[[], list[tuple[str, Any]]]:
    """A way to read the variables of its closure, and the globals that it mentions."""
    codes = [function.__code__]
    for code in codes:  # the list grows: a lambda or a comprehension inside has code of its own
        codes += [each for each in code.co_consts if isinstance(each, CodeType)]
    loads = (each for code in codes for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL")
    names = list(dict.fromkeys(each.argval for each in loads))
    cells = list(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    return lambda: [
        *((name, function.__globals__.get(name)) for name in names),
        *((name, cell.cell_contents) for name, cell in cells if cell != CellType()),
    ]
