"""The settings of a run. They travel as text, which is how the page's address holds them."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from tinygrad_edu import nn
from tinygrad_edu.support.errors import look_up, suggestion

MOST_LAYERS, MOST_UNITS, MOST_POINTS = 6, 8, 1000
MOST_PAINTED, PAINT_COLOURS, PAINTED_REACH = 500, 3, 2.5  # the last is how far the plane goes from 0

DATA = {
    "spirals": "Spirals",
    "ring": "Ring",
    "xor": "Four quarters",
    "blobs": "Three clouds",
    "coffee": "Coffee roasting",
    "painted": "Paint your own",
    "own": "Your data",
}
ACTIVATIONS = {
    "relu": "ReLU",
    "leaky_relu": "Leaky ReLU",
    "tanh": "tanh",
    "sigmoid": "Sigmoid",
    "linear": "None",
}
OPTIMIZERS = {"sgd": "Plain descent", "momentum": "Momentum", "rmsprop": "RMSprop", "adam": "Adam"}
OPTIMIZER_CALLS: dict[str, tuple[type[nn.Optimizer], dict[str, float]]] = {
    "sgd": (nn.SGD, {}),
    "momentum": (nn.SGD, {"momentum": 0.9}),
    "rmsprop": (nn.RMSprop, {}),
    "adam": (nn.Adam, {}),
}


@dataclass(frozen=True)
class Settings:
    data: str = "spirals"
    points: int = 360
    noise: float = 0.1
    painted: tuple[tuple[float, float, int], ...] = ()
    across: int = 0  # which two columns of the user's own table
    up: int = 1
    standardize: bool = False
    layers: tuple[int, ...] = (8, 8)
    activation: str = "tanh"
    optimizer: str = "adam"
    rate: float = 0.03
    l2: float = 0.0
    batch: int = 64
    seed: int = 0

    def changed(self, texts: Mapping[str, str]) -> tuple["Settings", list[str]]:
        """These settings with some replaced, and a message for each text that could not be used."""
        settings, problems = self, []
        for name, text in list(texts.items())[:50]:
            if name not in READERS:
                problems.append(f"There is no setting {name!r:.40}. {suggestion(name, READERS)}")
                continue
            try:
                settings = replace(settings, **{name: READERS[name](unicodedata.normalize("NFKC", text))})
            except ValueError as error:
                problems.append(f"The setting {name}={text!r:.40} was left out. {error}")
        return settings, problems

    def as_texts(self) -> dict[str, str]:
        texts = {
            name: _written(value) for name, value in asdict(self).items() if not isinstance(value, tuple)
        }
        painted = "*".join("_".join(map(_written, point)) for point in self.painted)
        return texts | {"layers": "-".join(map(str, self.layers)), "painted": painted}


def _written(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def read_number(text: str, low: float, high: float) -> float:
    try:
        value = float(text.replace("−", "-"))
    except ValueError:
        value = math.nan
    if not low <= value <= high:
        raise ValueError(f"It must be a number from {low:g} to {high:g}, with a point before any decimals.")
    return value


def _count(text: str, low: int, high: int) -> int:
    if not (re.fullmatch(r"\s*\d{1,9}\s*", text) and low <= int(text) <= high):
        raise ValueError(f"It must be a whole number from {low} to {high}.")
    return int(text)


def _choice(text: str, choices: Mapping[str, str]) -> str:
    return look_up("choice", text[:40], {name: name for name in choices})


def _layers(text: str) -> tuple[int, ...]:
    sizes = re.split(r"[-,\s]+", text.strip()) if text.strip() else []
    if len(sizes) > MOST_LAYERS or not set(sizes) <= {str(n) for n in range(1, MOST_UNITS + 1)}:
        raise ValueError(f"Give up to {MOST_LAYERS} layers of 1 to {MOST_UNITS} units each, as in 8-4.")
    return tuple(map(int, sizes))


def _painted(text: str) -> tuple[tuple[float, float, int], ...]:
    points = [point.split("_") for point in text.split("*") if point]
    if len(points) > MOST_PAINTED:
        raise ValueError(f"There can be at most {MOST_PAINTED} painted points. Erase some.")
    place = partial(read_number, low=-PAINTED_REACH, high=PAINTED_REACH)
    try:
        return tuple((place(x1), place(x2), _count(k, 0, PAINT_COLOURS - 1)) for x1, x2, k in points)
    except ValueError:
        raise ValueError(
            "Its points are damaged. If this came as a link, the link may be cut short."
        ) from None


READERS: dict[str, Callable[[str], Any]] = {
    "data": partial(_choice, choices=DATA),
    "points": partial(_count, low=20, high=MOST_POINTS),
    "noise": partial(read_number, low=0, high=1),
    "painted": _painted,
    "across": partial(_count, low=0, high=9999),
    "up": partial(_count, low=0, high=9999),
    "standardize": lambda text: look_up("answer", text[:40], {"yes": True, "no": False}),
    "layers": _layers,
    "activation": partial(_choice, choices=ACTIVATIONS),
    "optimizer": partial(_choice, choices=OPTIMIZERS),
    "rate": partial(read_number, low=1e-6, high=100),
    "l2": partial(read_number, low=0, high=10),
    "batch": partial(_count, low=8, high=MOST_POINTS),  # smaller ones would make an epoch too long to watch
    "seed": partial(_count, low=0, high=999_999),
}
