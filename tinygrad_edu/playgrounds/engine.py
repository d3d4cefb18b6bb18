"""The messages that the page sends, and Python's answers. Both are JSON, however they travel.

A message is `{"ask": NAME, ...}`: the name of a public method of `Session`, and that method's arguments. The
answer is what the method returns, or `{"error": TEXT}`. Nothing that is sent is ever run as code.
"""

import inspect
import json
import traceback
from dataclasses import replace
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import switched
from tinygrad_edu.playgrounds import digits, formulas, pixels
from tinygrad_edu.playgrounds.advice import checkup_of
from tinygrad_edu.playgrounds.frames import frame_of, scene_of
from tinygrad_edu.playgrounds.one_weight import OneWeight
from tinygrad_edu.playgrounds.own_table import OwnTable
from tinygrad_edu.playgrounds.points import points_for
from tinygrad_edu.playgrounds.presets import PRESETS, stories_for
from tinygrad_edu.playgrounds.program import program_of
from tinygrad_edu.playgrounds.run import Run
from tinygrad_edu.playgrounds.settings import (
    ACTIVATIONS,
    DATA,
    MOST_LAYERS,
    MOST_PAINTED,
    MOST_UNITS,
    OPTIMIZERS,
    PAINT_COLOURS,
    PAINTED_REACH,
    Settings,
)
from tinygrad_edu.playgrounds.strokes import image_of
from tinygrad_edu.support.errors import collected_warnings, look_up

LONGEST_MESSAGE = 100_000  # characters
MOST_SESSIONS = 32

Answer = dict[str, Any]


class Session:
    """All that one open page can ask."""

    def __init__(self, table: OwnTable | None) -> None:
        self._table = table
        self._usual = Settings()
        if table:
            across, up = table.first_choice()
            self._usual = Settings(data="own", across=across, up=up, standardize=True)
        self._latest: Run | None = None

    def hello(self) -> Answer:
        """What the page needs to fill in its controls."""
        return {
            "usual": self._usual.as_texts(),
            "choices": {
                "data": {name: title for name, title in DATA.items() if name != "own" or self._table},
                "activation": ACTIVATIONS,
                "optimizer": OPTIMIZERS,
            },
            "columns": self._table.names if self._table else [],
            "most": {
                "layers": MOST_LAYERS,
                "units": MOST_UNITS,
                "painted": MOST_PAINTED,
            },
            "paint": {
                "colours": pixels.CLASS_COLOURS[:PAINT_COLOURS],
                "reach": PAINTED_REACH,
            },
            "presets": [{"title": each.title, "settings": each.settings.as_texts()} for each in PRESETS],
            "formulas": formulas.EXAMPLES,
            "palette": pixels.PALETTE,
        }

    def start(self, settings: dict[str, str]) -> Answer:
        """Begin a new run. A setting that cannot be used keeps its usual value, and gets a message."""
        chosen, problems = self._usual.changed(settings)
        if chosen.data == "own" and not self._table:
            problems.append(
                "That address is for data given to tg.playground(X, y), which this page does not have."
            )
            chosen = replace(chosen, data=self._usual.data)
        if self._table and max(chosen.across, chosen.up) >= (count := len(self._table.names)):
            problems.append(
                f"That address asks for a column that your table lacks: it has {count} of numbers."
            )
            chosen = replace(chosen, across=self._usual.across, up=self._usual.up)
        points = points_for(chosen, self._table)
        run = self._latest = Run(chosen, points) if points.are_enough else None
        return {
            "settings": chosen.as_texts(),
            "problems": problems,
            "notes": stories_for(chosen) + points.notes,
            "scene": scene_of(points, run),
            "frame": run and frame_of(run),
        }

    def set_rate(self, rate: str) -> Answer:
        """The one setting that can change on the way."""
        chosen, problems = self._run.settings.changed({"rate": rate})
        self._run.set_rate(chosen.rate)
        return {"problems": problems}

    def train(self) -> Answer:
        self._run.train_one_epoch()
        return frame_of(self._run)

    def weight(self, layer: int, source: int | None, target: int, example: int | None = None) -> Answer:
        return OneWeight(self._run, layer, source, target, example).explanation()

    def checkup(self) -> Answer:
        return checkup_of(self._run)

    def program(self) -> Answer:
        return {"program": program_of(self._run)}

    def formula(self, formula: str, values: dict[str, str], by: str = "", width: float = 900) -> Answer:
        return formulas.formula_view(formula, values, by, width)

    def drawn_digit(self, strokes: Any, asked: int | None = None) -> Answer:
        return digits.digit_view(image_of(strokes), asked)

    def real_digit(self, digit: int, which: int, asked: int | None = None) -> Answer:
        return digits.digit_view(digits.real_image(digit, which), asked)

    @property
    def _run(self) -> Run:
        if self._latest is None:
            raise ValueError(
                "No network is in training here; the playground may have been restarted. Press Reset."
            )
        return self._latest


# Each public method of a session answers the message of that name.
MESSAGES = {name: method for name, method in vars(Session).items() if not name.startswith("_")}


class Engine:
    """Keeps a session for each of the pages that spoke last. A page makes up a name for itself, `"page"`."""

    def __init__(self, table: OwnTable | None = None) -> None:
        self._table = table
        self._sessions: dict[str, Session] = {}

    def answer(self, text: str | bytes) -> str:
        try:
            page, method, arguments = _read(text)
            # What a run is warned of goes to its page. Anything else would only clutter the terminal.
            with switched(collected_warnings, []), np.errstate(all="ignore"):
                answer = method(self._session_of(page), **arguments)
        except ValueError as error:
            answer = {"error": str(error)}
        except Exception as error:
            traceback.print_exc()
            answer = {"error": f"The playground met a fault of its own, {error!r:.200}. Try other settings."}
        try:
            return json.dumps(answer, allow_nan=False)
        except ValueError:
            return json.dumps(_without_nan(answer))

    def _session_of(self, page: str) -> Session:
        session = self._sessions.pop(page) if page in self._sessions else Session(self._table)
        self._sessions[page] = session  # so the newest is last
        if len(self._sessions) > MOST_SESSIONS:
            del self._sessions[next(iter(self._sessions))]
        return session


def _read(text: str | bytes) -> tuple[str, Any, dict[str, Any]]:
    if len(text) > LONGEST_MESSAGE:
        raise ValueError(f"The message is over the limit of {LONGEST_MESSAGE:,} characters. Shorten it.")
    try:
        arguments = {**json.loads(text)}
        page, name = str(arguments.pop("page", "")), str(arguments.pop("ask"))
    except (ValueError, TypeError, KeyError, RecursionError):
        raise ValueError('A message is JSON such as {"ask": "hello"}.') from None
    method = look_up("message", name[:40], MESSAGES)
    signature = inspect.signature(method)
    try:
        signature.bind(None, **arguments)
    except TypeError as error:
        raise ValueError(f"The message {name!r} is not as it should be: {error!s:.100}.") from None
    for key, value in arguments.items():
        if not _is_a(signature.parameters[key].annotation, value):
            raise ValueError(f"In the message {name!r}, {key} cannot be {value!r:.40}.")
    return page, method, arguments


def _is_a(kind: Any, value: Any) -> bool:
    """Whether a value from JSON suits the type that a method of `Session` gives for it."""
    if kind == dict[str, str]:
        return isinstance(value, dict) and all(isinstance(each, str) for each in value.values())
    return kind is Any or isinstance(value, int | float if kind is float else kind)


def _without_nan(answer: Any) -> Any:
    """JSON has no NaN or infinity, so they go as null."""
    return json.loads(json.dumps(answer), parse_constant=lambda _: None)
