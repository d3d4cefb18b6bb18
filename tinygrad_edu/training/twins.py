"""Experimenting on a copy of a model, so that the model itself never notices."""

import contextlib
import copy
import warnings
from collections.abc import Iterator
from types import CellType, FunctionType
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import ancestors
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn.holder import copy_of
from tinygrad_edu.nn.settings import Settings
from tinygrad_edu.support.errors import is_the_librarys
from tinygrad_edu.support.random import seeded, undisturbed
from tinygrad_edu.training.loop import gradients_kept


def twin_of(model: Any) -> Any:
    """A copy with its own optimizer, and without the records of past training or the metrics."""
    records = (model.history, model._attempt, model._training_sample, model._input_scale)
    copies: dict[int, Any] = dict.fromkeys(map(id, records))
    try:
        twin = copy_of(model, copies=copies)
    except (TypeError, copy.Error) as error:
        raise TypeError(
            f"{model} is measured on a copy, so that it stays as it is, but it cannot be copied: {error}. "
            "Keep things such as open files and locks outside the model's attributes."
        ) from None
    twin.metrics = {}  # one of the user's own may count or log its calls
    parts = {key: each for key, each in copies.items() if isinstance(each, Settings | Tensor)}
    for part in parts.values():
        for name, value in list(getattr(part, "__dict__", {}).items()):
            if isinstance(value, FunctionType) and not is_the_librarys(value):
                vars(part)[name] = _pointing_at(parts, value)
    return twin


def _pointing_at(copies: dict[int, Any], function: FunctionType) -> FunctionType:
    """Python never copies a function, so `lambda x: self.hidden(x)` would still use the original's layer."""

    def swapped(value: Any) -> Any:
        return copies.get(id(value), value)

    names = function.__globals__
    if any(id(names.get(name, names)) in copies for name in function.__code__.co_names):
        names = {name: swapped(value) for name, value in names.items()}
    cells = tuple(
        CellType(swapped(cell.cell_contents))
        if cell != CellType() and id(cell.cell_contents) in copies
        else cell
        for cell in function.__closure__ or ()
    )
    defaults = tuple(map(swapped, function.__defaults__ or ()))
    twin = FunctionType(function.__code__, names, function.__name__, defaults, cells)
    twin.__kwdefaults__, twin.__dict__ = function.__kwdefaults__, function.__dict__
    return twin


def check_is_separate(model: Any, twins_outputs: Tensor) -> None:
    if not {weight._node for weight in model.parameters()}.isdisjoint(ancestors(twins_outputs._node)):
        raise ValueError(
            f"{model} is measured on a copy, but the copy still uses the original's weights. They are "
            "reached through a global variable, or a function that is kept in a list. In call(), reach each "
            "layer through self, as in self.hidden(x)."
        )


@contextlib.contextmanager
def without_a_trace(model: Any) -> Iterator[None]:
    """Experiments are repeatable and silent, and leave the random state and the model's gradients alone."""
    with (
        undisturbed(),
        seeded(0),
        gradients_kept(model),
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
    ):
        yield
