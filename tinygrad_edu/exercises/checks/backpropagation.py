"""Checks of backpropagation, by hand and as a loop: every node's gradient is compared with nudging."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from tinygrad_edu.exercises.checks.case import Case, Wrong, likely
from tinygrad_edu.exercises.checks.compare import Function, numbers, require
from tinygrad_edu.exercises.checks.describe import Words, brief, show
from tinygrad_edu.exercises.checks.formulas import Card, Formula, first_wrong, report
from tinygrad_edu.exercises.checks.graphs import GRAPHS, nodes_of
from tinygrad_edu.exercises.checks.nodes import piece

README_GRAPH = Formula(c="w * x", a="c + b", d="a - y", s="d ** 2", J="s / 2")


def _require_gradients(case: Case, cards: list[Card], cause: str = "") -> None:
    if card := first_wrong(cards):
        fault = "gradient" if np.shape(card.expected) == np.shape(card.gradient) else "shape of gradient"
        wrong = case.wrong(f"gave the wrong {fault} for {card.name}", report(cards), cause=cause)
        wrong.cards = cards
        raise wrong


def check_by_hand(by_hand: Function, rng: Generator) -> None:
    formula = Formula(c="w * x", a="c + b", d="a - y", J="d ** 2 / 2")
    for _ in range(3):
        case = Case(dict(zip("wxby", numbers(rng, 4).tolist(), strict=True)))
        got, keys = case.run(by_hand), ["J", *(f"dJ_d{name}" for name in "dacbw")]
        if not isinstance(got, dict) or not all(isinstance(got.get(key), float | int) for key in keys):
            wanted = f"Expected a dictionary with a number under each of the keys {keys}."
            raise case.wrong("returned the wrong kind of thing", wanted, show("got", got))
        require(case, formula.evaluate(case.arguments)["J"], got["J"], "J, in the forward pass")
        cards = formula.cards(case.arguments, {name: got[f"dJ_d{name}"] for name in "dacbw"})
        cards = [replace(card, wanted=card.name not in "xy") for card in cards]  # x and y are data
        if card := first_wrong(cards):
            user = next(other for other in cards if card.name in other.inputs)
            step = f"the step {user.name} = {user.formula}. dJ/d{card.name} is dJ/d{user.name}"
            _require_gradients(case, cards, f"{step} times how far {user.name} moves when {card.name} does.")


def check_backward(backward: Function, rng: Generator) -> None:
    Node, record = (piece(backward, "e03_node", name) for name in ("Node", "record"))
    rules = piece(backward, "e05_rules", "RULES")

    def total(a: Any) -> Any:  # an op of the checker's own, since the learner has no sum yet
        return np.sum(a)

    rules[total] = lambda g, y, a: [g * np.ones(a.shape)]
    try:
        for formula, shapes in GRAPHS:
            given = {name: numbers(rng, *shape) for name, shape in shapes.items()}
            case = Case({"graph": Words(formula), **given})
            if "**" in str(formula):
                case.note = (
                    "This is the first graph whose op has an option, n. Pass **node.options to the rule."
                )
            if "total" in str(formula):
                case.note = (
                    "This is the first graph with broadcasting. Each share must go through unbroadcast. "
                    "(total is an op of the checker's, which adds up all the elements.)"
                )
            nodes = nodes_of(formula, given, Node, lambda a: record(total, a))
            _run_backward(case, backward, nodes["J"])
            cards = formula.cards(given, {name: node.grad for name, node in nodes.items()})
            _require_gradients(case, cards, _backward_slip(cards))
    finally:
        del rules[total]


def _run_backward(case: Case, backward: Function, J: Any) -> None:
    try:
        case.run(lambda *_: backward(J))
    except Wrong as wrong:
        if type(J.grad) in (int, float):
            wrong.cause = likely(f"J.grad is the plain number {brief(J.grad)}. Use np.ones, to get an array.")
        raise


def _backward_slip(cards: list[Card]) -> str:
    card = first_wrong(cards)
    if card is None or np.shape(card.gradient) != np.shape(card.expected):
        return ""
    if card.name == "J":
        return "J.grad is not set to 1. Every other gradient is a multiple of it."
    uses = Counter(name for other in cards for name in other.inputs)
    if uses[card.name] > 1:
        return (
            f"= in place of +=. {card.name} is used more than once, so it gets a share from each use, "
            "and they must be added up."
        )
    if len(cards) > 3 and not np.any(card.gradient):
        return (
            f"no gradient reaches {card.name}. Either the nodes are visited in the wrong order, which must "
            "start at J, or a break or a return ends the loop early. To skip one node, use continue."
        )
    if shared := next((each.name for each in cards if card.name in each.inputs and uses[each.name] > 1), ""):
        return (
            f"{shared} passes its gradient on too early, or more than once. It is used twice, so it must "
            "wait for both shares. Visit each node once, going backward through in_order(J)."
        )
    return ""
