"""The Formula view: `draw`, `explain` and `to_python` of what was typed, and a curve for each input."""

import itertools
import math
import unicodedata
from collections.abc import Mapping
from typing import Any

import numpy as np

from tinygrad_edu import viz
from tinygrad_edu.autograd import Tensor, no_grad
from tinygrad_edu.playgrounds.settings import read_number
from tinygrad_edu.viz.formula import as_typed, evaluate, names_in
from tinygrad_edu.viz.graphs.notation import figure

MOST_INPUTS, LARGEST = 12, 1e9
# Python's parser calls itself for each level of a formula, and a browser has little room for that.
LONGEST, DEEPEST_BRACKETS = 200, 15
USUAL_REACH, CURVE_POINTS = 4, 121
NARROW, WIDEST, PIXELS_PER_INCH = 600, 2000, 96

EXAMPLES = {
    "A line's cost": ("J = 0.5 * (w*x + b - y)^2", {"w": "2", "x": "-2", "b": "3", "y": "2"}),
    "A neuron": ("a = sigmoid(w*x + b)", {"w": "1.5", "x": "1", "b": "-1"}),
    "Used twice": ("J = x * sin(x)", {"x": "2"}),
    "A dead ReLU": ("J = (v * relu(w*x) - 1)^2", {"v": "1.5", "w": "-1", "x": "2"}),
}


def formula_view(formula: str, values: Mapping[str, str], by: str, width: float) -> dict[str, Any]:
    """An input with no value gets 1. The derivative by the input `by`, or else the first, is explained."""
    _check_size(formula)
    names = names_in(formula)
    if len(names) > MOST_INPUTS:
        raise ValueError(
            f"The formula has {len(names)} names, over the limit of {MOST_INPUTS}. Make some numbers."
        )
    inputs, problems = {}, []
    for name in names:
        try:
            value = read_number(values.get(name, "1"), -LARGEST, LARGEST)
        except ValueError as error:
            value = 1.0
            problems.append(f"{as_typed(name)} cannot be {values[name]!r:.40}, so it is 1 for now. {error}")
        inputs[name] = Tensor(value, requires_grad=True, name=as_typed(name))
    result = evaluate(formula, inputs)
    result.backward(retain_graph=True)
    if not math.isfinite(result.item()):
        problems.append(
            f"{result.name} is {figure(result.item())} here, so its gradients mean nothing. NaN stands for "
            "“not a number”, as from the log or the root of a negative number. ∞ comes from dividing by 0, "
            "or from a number that is too large to hold. The graph marks the step. Try other values."
        )
    by = by if by in inputs else names[0]
    if width > NARROW:
        picture = viz.draw(result, size=(min(width, WIDEST) / PIXELS_PER_INCH, 5))
    else:
        picture = viz.draw(result, direction="down")
    return {
        "result": [result.name, figure(result.item())],
        "by": by,
        "problems": problems,
        "inputs": [_card_for(name, inputs, formula, result.item()) for name in names],
        "picture": picture._natural_svg,
        "explanation": viz.explain(result, inputs[by]).lines,
        "program": viz.to_python(result).source,
    }


def _check_size(formula: str) -> None:
    if not formula.strip():
        raise ValueError("Type a formula, such as w*x + b.")
    plain = unicodedata.normalize("NFKC", formula[: LONGEST + 1])
    if len(plain) > LONGEST:
        raise ValueError(f"The formula is over the limit of {LONGEST} characters. Shorten it.")
    if (
        max(itertools.accumulate((letter in "([{") - (letter in ")]}") for letter in plain))
        > DEEPEST_BRACKETS
    ):
        raise ValueError(f"The formula's brackets are nested deeper than the limit of {DEEPEST_BRACKETS}.")


def _card_for(name: str, inputs: Mapping[str, Tensor], formula: str, result: float) -> dict[str, Any]:
    """How the result changes as this input alone does. Places are from 0 to 1, from the top left corner."""
    value, slope = inputs[name].item(), np.asarray(inputs[name].grad).item()
    reach = USUAL_REACH if abs(value) <= USUAL_REACH else 10 ** math.ceil(math.log10(abs(value)))
    sweep = np.linspace(-reach, reach, CURVE_POINTS)
    with no_grad():
        curve = evaluate(formula, {**inputs, name: Tensor(sweep)}).numpy()
    finite = np.append(curve, result)[np.isfinite(np.append(curve, result))]
    low, high = (finite.min(), finite.max()) if finite.size else (0.0, 0.0)

    def places(xs: Any, ys: Any) -> list[list[float] | None]:
        across = (np.asarray(xs) + reach) / (2 * reach)
        down = 0.5 - (np.asarray(ys) - (low / 2 + high / 2)) / (high - low or 1)
        return [[x, y] if abs(y) < 1e4 else None for x, y in zip(across, down, strict=True)]

    steps = np.array([-reach, 0, reach]) / 3
    return {
        "key": name,
        "name": inputs[name].name,
        "value": value,
        "reach": reach,
        "gradient": figure(slope),
        "curve": places(sweep, curve),
        "dot": places([value], [result])[0],
        "tangent": places(value + steps, result + slope * steps),
    }
