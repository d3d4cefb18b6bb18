"""A small graph, written as named steps, with a learner's gradient for each step beside the true one."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tinygrad_edu.exercises.checks.compare import Function, close
from tinygrad_edu.exercises.checks.describe import brief
from tinygrad_edu.exercises.checks.nudging import slopes


@dataclass
class Card:
    """One node of a picture of a graph."""

    name: str
    formula: str  # empty for a node that no op made
    inputs: list[str]
    value: Any
    gradient: Any  # the learner's
    expected: Any
    wanted: bool = True  # whether the learner was asked for its gradient

    @property
    def is_right(self) -> bool:
        return close(self.expected, self.gradient)


def first_wrong(cards: list[Card]) -> Card | None:
    """The wrong node that backpropagation reaches first. Later ones may only have inherited its fault."""
    return next((card for card in reversed(cards) if not card.is_right), None)


class Formula(dict[str, str]):
    """Named steps, the last of which is J. The same steps can be worked out on arrays or on nodes.

    >>> Formula(c="w * x", J="c + 1").evaluate({"w": 2, "x": 3})["J"]
    7
    """

    def evaluate(self, given: Mapping[str, Any], total: Function = np.sum) -> dict[str, Any]:
        values = dict(given)
        for name, step in self.items():
            if name not in given:
                values[name] = eval(step, {"total": total}, values)  # only ever the checker's own text
        return values

    def cards(self, given: Mapping[str, Any], gradients: Mapping[str, Any]) -> list[Card]:
        """The learner's gradients beside the true ones, for each name that has one."""
        values, cards = self.evaluate(given), []
        for name, value in values.items():
            true = slopes(lambda nudged, name=name: self.evaluate({**given, name: nudged})["J"], value)
            step = self.get(name, "")
            inputs = [word for word in re.findall(r"\w+", step) if word in values]
            cards.append(Card(name, step, inputs, value, gradients.get(name, true), true))
        return cards

    def __str__(self) -> str:
        return ",  ".join(f"{name} = {step}" for name, step in self.items())


def report(cards: list[Card]) -> str:
    """Each gradient in the order of backpropagation, up to the first that is wrong."""
    lines: list[str] = []
    for card in reversed(cards):
        if not card.is_right:
            both = f"expected {brief(card.expected)}, got {brief(card.gradient)}"
            return "\n".join([*lines, f"    dJ/d{card.name}: {both}    <- the first wrong node"])
        if card.wanted:
            lines.append(f"    dJ/d{card.name}: {brief(card.gradient)}, which is right")
    return "\n".join(lines)
