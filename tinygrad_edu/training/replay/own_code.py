"""Telling the library's code, which is known to do the same at every step, from the user's own."""

import inspect
import sys
from typing import Any

import numpy as np

from tinygrad_edu.autograd.op import Op
from tinygrad_edu.nn.losses import FunctionLoss
from tinygrad_edu.nn.settings import Settings
from tinygrad_edu.nn.symbolic import NUMPY_FUNCTIONS
from tinygrad_edu.support.errors import is_the_librarys

STEP_METHODS = (
    "train_step",
    "penalty",
    "parameters",
    "__call__",
    "call",
    "compute",
    "step",
    "apply",
    "update",
)


def own_code_in(thing: Any, owner: Any, name: Any) -> str | None:
    """Words for this function, layer, loss or optimizer, if the user wrote it or any of its methods."""
    place = (
        "the loss function" if isinstance(owner, FunctionLoss) else f"the {name} of {type(owner).__name__}"
    )
    if isinstance(thing, Op):
        return None if all(map(is_ours, (thing.forward, *thing.rules.values()))) else place
    if inspect.isfunction(thing):  # one that the library made on the spot may wrap one of the user's
        return None if is_ours(thing) and not thing.__closure__ else place
    if name == "_calls" and any(thing is each for each in NUMPY_FUNCTIONS):  # a step between layers
        return None
    if isinstance(thing, np.ufunc):
        return None if getattr(np, thing.__name__, None) is thing else place
    if not is_the_librarys(type(thing)):
        return f"the class {type(thing).__name__}" if isinstance(thing, Settings) else place
    for each in STEP_METHODS:
        if inspect.isfunction(method := getattr(type(thing), each, None)) and not is_ours(method):
            return f"{type(thing).__name__}.{each}"
    return None


def is_ours(function: Any) -> bool:
    """We go by where it was written, because `functools.wraps` lends a function another's `__module__`."""
    return str(getattr(function, "__globals__", {}).get("__name__")).startswith("tinygrad_edu.")


def is_the_users(definition: Any) -> bool:
    """Whether a class or function is in the user's script or notebook, and not in Python or a package."""
    module = getattr(definition, "__globals__", {}).get("__name__") or str(definition.__module__)
    is_installed = "site-packages" in str(getattr(sys.modules.get(module), "__file__", ""))
    package = module.partition(".")[0]
    return not (is_installed or package == "tinygrad_edu" or package in sys.stdlib_module_names)
