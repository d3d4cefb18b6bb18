"""Whether a model trains by the usual `train_step`, or by one that the user has written."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from tinygrad_edu.support.errors import is_the_librarys


def step_of(model: Any) -> Callable[[Any], Any]:
    """The model's `train_step`, unless that name has gone to a method that `fit` could not call."""
    try:
        if not is_the_librarys(model.train_step):
            inspect.signature(model.train_step).bind(None)
    except TypeError:
        ours = (vars(kind).get("train_step") for kind in type(model).__mro__)
        return functools.partial(next(step for step in ours if step and is_the_librarys(step)), model)
    step: Callable[[Any], Any] = model.train_step
    return step


def has_own_step(model: Any) -> bool:
    """Then we cannot know what is done with the data, or whether the model's `call` and loss are used."""
    return not is_the_librarys(model.train_step) and step_of(model) == model.train_step
