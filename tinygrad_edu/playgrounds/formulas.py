"""The Formula view: `draw`, `explain` and `to_python` of what was typed, and a curve for each input."""

import keyword
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from tinygrad_edu import viz
from tinygrad_edu.autograd import Tensor, no_grad
from tinygrad_edu.playgrounds.settings import read_number
from tinygrad_edu.support.errors import number
from tinygrad_edu.viz.formula import evaluate, names_in
from tinygrad_edu.viz.graphs.notation import figure

MOST_INPUTS, LARGEST = 12, 1e9
USUAL_REACH, CURVE_POINTS = 4, 121
NARROW = 600  # pixels

EXAMPLES = {
    "A line's cost": ("J = 0.5 * (w*x + b - y)^2", {"w": "2", "x": "-2", "b": "3", "y": "2"}),
    "A neuron": ("a = sigmoid(w*x + b)", {"w": "1.5", "x": "1", "b": "-1"}),
    "Used twice": ("J = x * sin(x)", {"x": "2"}),
    "A dead ReLU": ("J = (v * relu(w*x) - 1)^2", {"v": "1.5", "w": "-1", "x": "2"}),
}


def formula_view(formula: str, values: Mapping[str, str], by: str, width: float) -> dict[str, Any]:
    """An input with no value gets 1. The derivative by the input `by`, or else the first, is explained."""
    if not formula.strip():
        raise ValueError("Type a formula, such as w*x + b.")
    names = names_in(formula)
    if not 0 < len(names) <= MOST_INPUTS:
        raise ValueError(
            f"A formula needs from 1 to {MOST_INPUTS} names to differentiate by, as x^2 has x. This has "
            f"{len(names)}. The letter e and pi stand for their usual numbers."
        )
    inputs = {name: _input(name, values.get(name, "1")) for name in names}
    result = evaluate(formula, inputs)
    result.backward(retain_graph=True)
    by, inches = by if by in inputs else names[0], number("width", width, 100, 10_000) / 96
    picture = viz.draw(result, direction="down") if width < NARROW else viz.draw(result, size=(inches, 5))
    return {
        "result": [result.name, figure(result.item())],
        "by": by,
        "inputs": [_about(name, inputs, formula, result.item()) for name in names],
        "picture": picture._natural_svg,
        "explanation": viz.explain(result, inputs[by]).lines,
        "program": viz.to_python(result).source,
    }


def _input(name: str, text: str) -> Tensor:
    typed = name.removesuffix("_") if keyword.iskeyword(name[:-1]) else name
    try:
        return Tensor(read_number(text, -LARGEST, LARGEST), requires_grad=True, name=typed)
    except ValueError as error:
        raise ValueError(f"{typed} cannot be {text!r:.40}. {error}") from None


def _about(name: str, inputs: Mapping[str, Tensor], formula: str, result: float) -> dict[str, Any]:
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
