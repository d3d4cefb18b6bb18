"""Suspects in the sizes of things: the targets, the inputs and the penalty."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tinygrad_edu.autograd.ops.traits import RANGES
from tinygrad_edu.checkups.report import format_loss
from tinygrad_edu.checkups.suspects import Reading, Suspect
from tinygrad_edu.checkups.trials import SUBSTANTIAL, Change, Setup
from tinygrad_edu.nn import L1, L2, Normalization, activations
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.devices import on_host
from tinygrad_edu.support.several import Several, arrays_in, with_arrays
from tinygrad_edu.training.attempt import LARGE_TARGETS, how_to_standardize
from tinygrad_edu.training.checks import checked_penalty, last_activation, out_of_reach, reads_an_input
from tinygrad_edu.training.stages import Stage
from tinygrad_edu.training.vitals import saturated_share, size_of

WHAT_SUITS = "Initial weights and learning rates suit features that lie near 0, and vary by about 1."
LARGE, SMALL = 30, 0.05  # for values that should be near 1


def unreachable_targets(reading: Reading) -> Iterator[Suspect]:
    y, activation = reading.examples.y, last_activation(reading.outputs)
    if not (activation and reading.predicts_quantities and (evidence := out_of_reach(reading.outputs, y))):
        return
    last = reading.stages[-1]
    if last.a.op is activation and (change := reading.setting_activation([last], activations.linear)):
        cure = f"Give the last layer no activation:\n    nn.Dense({reading.outputs.shape[-1]})"
        yield Suspect("unreachable_targets", last.name, evidence, cure, change, "no last activation")
    elif RANGES[activation][1] > 0:
        cure = (
            f"Take the {activation.name} out of the end of call(), or scale the targets to suit it:\n"
            "    y_scaled = (y - y.min()) / (y.max() - y.min())"
        )
        change = _scaling_targets(y.min(), np.ptp(y) or 1)
        yield Suspect("unreachable_targets", last.name, evidence, cure, change, "the targets scaled")


def unscaled_targets(reading: Reading) -> Iterator[Suspect]:
    y = reading.examples.y.astype(np.float64)
    if not reading.predicts_quantities or last_activation(reading.outputs) or not y.std():
        return
    axis, code = how_to_standardize(y)
    if size_of(y) > LARGE:
        why = (
            "A new network's outputs are near 1. It has a very long way to grow, and its first errors are "
            "huge."
        )
    elif np.max(y.std(axis)) < SMALL:
        why = (
            "A new network's outputs vary by about 1, and each step shakes them by more than the targets "
            "differ."
        )
    else:
        return
    yield Suspect(
        "unscaled_targets",
        None,
        f"The targets run from {y.min():,.6g} to {y.max():,.6g}. {why}",
        f"Train a new model on standardized targets, and turn its predictions back:\n{code}",
        _scaling_targets(y.mean(axis), y.std(axis)),
        "standardized targets",
        is_mild=size_of(y) < LARGE_TARGETS,
    )


def _scaling_targets(shift: Array, unit: Array) -> Change:
    def change(setup: Setup) -> None:
        setup.target_scale = shift, unit

    return change


def preparing_inputs(step: Callable[[Array], Array]) -> Change:
    return lambda setup: setup.input_steps.append(step)


def unscaled_inputs(reading: Reading) -> Iterator[Suspect]:
    """One suspect for each way of scaling them, the simplest first."""
    if isinstance(reading.examples.X, Several):
        yield from _unscaled_branches(reading)
        return
    first, X = reading.stages[0], reading.examples.X.astype(np.float64)
    if reading.model._keeps_integers() or not (problem := _badly_scaled(reading, first)):
        return
    evidence = f"{problem} {WHAT_SUITS}"

    def suspect(cure: str, change: Change, brief: str) -> Suspect:
        return Suspect("unscaled_inputs", first.name, evidence, cure, change, brief)

    def adapting(path: str) -> Change:
        return lambda setup: setup.model.named_layers()[path].adapt(X)

    def standardizing(axis: Any) -> Change:
        mean, std = X.mean(axis), X.std(axis)
        return preparing_inputs(lambda X: (X - mean) / np.where(std > 0, std, 1))

    for path, layer in reading.model.named_layers().items():
        if isinstance(layer, Normalization) and layer.input_shape == reading.model.input_shape:
            cure = "Create the model again, and adapt its Normalization layer to these very examples:"
            yield suspect(f"{cure}\n    layer.adapt(X)", adapting(path), "the Normalization adapted")
    for axis, argument in (None, "axis=None"), (tuple(range(X.ndim - 1)), ""):
        cure = (
            "Create the model again, with a first layer that standardizes them:\n"
            f"    scaler = nn.Normalization({argument})\n    scaler.adapt(X)\n"
            "    model = tg.Sequential([scaler, ...])"
        )
        yield suspect(cure, standardizing(axis), "standardized inputs")
    factor = float(f"{1 / size_of(first.inputs):.1g}")
    cure = (
        "The model rescales its inputs itself, and X is not of the size that it expects. Scale them in one "
        f"place only, or train on\n    X * {factor:g}"
    )
    yield suspect(cure, preparing_inputs(lambda X: X * factor), f"X * {factor:g}")


def _unscaled_branches(reading: Reading) -> Iterator[Suspect]:
    """With several inputs, one cure standardizes them all, but for any ids."""
    entrances = (stage for stage in reading.stages if reads_an_input(stage.nodes[0]))
    first, problem = next(
        ((s, found) for s in entrances if (found := _badly_scaled(reading, s))), (None, None)
    )
    if first is None:
        return
    has_ids, scales = reading.model._keeps_integers(), []
    for X in arrays_in(reading.examples.X):
        axis = tuple(range(max(X.ndim - 1, 1)))
        is_ids = has_ids and (X % 1 == 0).all()
        scales.append((0, 1) if is_ids else (X.mean(axis), np.where(X.std(axis) > 0, X.std(axis), 1)))

    def standardized(X: Several) -> Array:
        return with_arrays(
            X, [(each - mean) / std for each, (mean, std) in zip(arrays_in(X), scales, strict=True)]
        )

    cure = (
        "Create the model again, and begin each branch that takes quantities with a layer that standardizes "
        "them:\n    scaler = nn.Normalization()\n    scaler.adapt(that_input_data)\n    x = "
        "scaler(that_input)"
    )
    change = preparing_inputs(standardized)
    yield Suspect(
        "unscaled_inputs", first.name, f"{problem} {WHAT_SUITS}", cure, change, "standardized inputs"
    )


def _badly_scaled(reading: Reading, first: Stage) -> str | None:
    """We look at what reaches the first weights, so any scaling inside the model counts."""
    if first.inputs is None:
        return None
    x = on_host(first.inputs).astype(np.float64)
    x = x.reshape(-1, x.shape[-1])
    varying = np.flatnonzero(np.ptp(x, axis=0) > 0)
    if not len(varying):
        return None
    sizes, spans = np.sqrt(np.mean(x**2, 0)), np.ptp(x, axis=0)[varying]
    offsets = sizes[varying] / spans

    def feature(column: Any) -> str:
        names = reading.column_names
        name = f"{names[column]!r:.40}" if names and len(names) == x.shape[1] else column
        return f"in a sample, feature {name} runs from {x[:, column].min():,.6g} to {x[:, column].max():,.6g}"

    inputs = f"The inputs to {first.name}"
    if sizes.max() > LARGE or (sizes.max() > 3 and saturated_share(first) > 0.3):
        return f"{inputs} are large: {feature(sizes.argmax())}."
    if x.std(0).max() < SMALL / 2:
        return f"{inputs} hardly vary, as if they had been scaled twice: {feature(varying[spans.argmax()])}."
    # One odd feature among many, such as a pixel in a corner, does no harm. It takes a quarter of them.
    if np.quantile(spans, 0.25, method="lower") < SMALL:
        return f"{inputs} vary by very different amounts: {feature(varying[spans.argmin()])}."
    if np.quantile(offsets, 0.75, method="higher") > 3:
        return f"{inputs} are far from 0 for how little they vary: {feature(varying[offsets.argmax()])}."
    return None


def penalty_too_strong(reading: Reading) -> Iterator[Suspect]:
    penalty = checked_penalty(reading.model.penalty()).item()
    gain = reading.possible_gain if reading.setup.target_scale is None else 1  # about, once standardized
    if not 0 < SUBSTANTIAL * gain < penalty < math.inf:
        return
    factor = 10.0 ** math.floor(math.log10(0.03 * gain / penalty))
    in_use = {
        ("L1", each.l1) if isinstance(each, L1) else ("L2", each.l2)
        for layer in reading.model.named_layers().values()
        for each in vars(layer).values()
        if isinstance(each, L1 | L2)
    }
    lines = [
        f"    nn.{kind}({old * factor:.3g}) in place of nn.{kind}({old:.3g})" for kind, old in sorted(in_use)
    ]

    def change(setup: Setup) -> None:
        whole = setup.model.penalty
        setup.model.penalty = lambda: factor * whole()

    yield Suspect(
        "penalty_too_strong",
        None,
        f"Before training, the penalty adds {format_loss(penalty)} to the loss, while getting every example "
        f"right would save only {format_loss(gain)} over guessing. So it pays to shrink the penalty and "
        "ignore the data.",
        "\n".join([f"Create the model again, with the penalty multiplied by {factor:g}.", *lines]),
        change,
        f"{factor:g} times the penalty",
    )
