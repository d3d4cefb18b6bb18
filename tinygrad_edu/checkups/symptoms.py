"""What can be seen in the layers: units that are dead or saturated, and gradients that vanish or explode."""

import math
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from tinygrad_edu.autograd.graph import ancestors
from tinygrad_edu.autograd.ops.activations import relu, sigmoid
from tinygrad_edu.autograd.ops.elementary import tanh
from tinygrad_edu.checkups.suspects import Reading, Suspect
from tinygrad_edu.checkups.trials import Change, Setup
from tinygrad_edu.nn import activations, initializers
from tinygrad_edu.nn.weighted import Weighted
from tinygrad_edu.training.checks import checked_penalty
from tinygrad_edu.training.own_step import has_own_step
from tinygrad_edu.training.stages import Stage, layer_names
from tinygrad_edu.training.vitals import dead_share, saturated_share, size_of

MOSTLY_DEAD, MOSTLY_SATURATED = 0.7, 0.5
VANISHED, EXPLODED = 0.005, 100  # the gradient at the first layer, over that at the last
HUGE_SUMS = 15


class Symptom(NamedTuple):
    kind: str
    stage: Stage
    evidence: str
    is_mild: bool = False


def saturated(reading: Reading) -> Symptom | None:
    stage = max(reading.hidden, key=lambda stage: np.nan_to_num(saturated_share(stage)), default=None)
    if stage is None or not saturated_share(stage) > MOSTLY_SATURATED:
        return None
    return Symptom(
        "saturated_units",
        stage,
        f"In {stage.name}, {saturated_share(stage):.0%} of the outputs lie on the flat ends of the "
        f"{stage.a.op.name}, because its weighted sums are about {size_of(stage.z.value):.3g} in size. The "
        "slope there is nearly 0, so almost no gradient gets through.",
    )


def dead(reading: Reading) -> Symptom | None:
    for stage in reading.trainable:
        if (stage is not reading.stages[-1] or stage.a.op is relu) and dead_share(stage) > MOSTLY_DEAD:
            return Symptom(
                "dead_units",
                stage,
                f"In {stage.name}, {dead_share(stage):.0%} of the units give 0 for every example. A ReLU "
                "that is never positive has a slope of 0, so it gets no gradient, and cannot come back to "
                "life.",
            )
    return None


def exploding(reading: Reading) -> Symptom | None:
    if not reading.trainable:
        return None
    first, last = (reading.gradients[reading.trainable[i].name] for i in (0, -1))
    stage = max(reading.trainable, key=lambda stage: size_of(stage.z.value))
    if not (first > EXPLODED * last > 0 or size_of(stage.z.value) > HUGE_SUMS):
        return None
    return Symptom(
        "exploding_gradients",
        stage,
        f"The weighted sums in {stage.name} are about {size_of(stage.z.value):.2g} in size, and the gradient "
        f"that reaches {reading.trainable[0].name} is {first:.2g}, where both should be near 1. Weights that "
        "are too large magnify the values on the way forward, and the gradient on the way back.",
    )


def vanishing(reading: Reading) -> Symptom | None:
    if len(reading.trainable) < 2:
        return None
    stage = reading.trainable[0]
    first, last = (reading.gradients[each.name] for each in (stage, reading.trainable[-1]))
    if not first < VANISHED * last < math.inf:
        return None
    why = "On its way back it is multiplied by each layer's weights and slope, and those are too small."
    if (sigmoids := _sigmoids(reading)) > 2:
        why = f"A sigmoid's slope is at most 0.25, and the gradient has to pass through {sigmoids} of them."
    return Symptom(
        "vanishing_gradients",
        stage,
        f"The gradient is {last:.2g} at {reading.trainable[-1].name}, but only {first:.2g} when it reaches "
        f"{stage.name}, so the first layers hardly learn. {why}",
        is_mild=first > VANISHED**2 * last,
    )


def _sigmoids(reading: Reading) -> int:
    return sum(stage.a.op is sigmoid for stage in reading.hidden)


def cut_off(reading: Reading) -> Iterator[Suspect]:
    """A layer to which the graph does not lead at all. A step of the user's own may train it otherwise."""
    model = reading.model
    reached = {*ancestors(reading.outputs._node), *ancestors(checked_penalty(model.penalty())._node)}
    for layer, name in layer_names(model).items():
        weights = layer.parameters()
        if weights and reached.isdisjoint(weight._node for weight in weights) and not has_own_step(model):
            yield Suspect(
                "vanishing_gradients",
                name,
                f"No gradient at all reaches {name}, though it has weights to train.",
                "Either call() never uses it, or a later layer leaves the graph through .numpy(), .data, "
                ".item() or .detach(). Compute with the tensors themselves, as in np.maximum(x, 0).",
            )
            return


class Remedy(NamedTuple):
    cure: str
    change: Change | None = None
    brief: str = ""


def with_remedies(look: Callable[[Reading], Symptom | None]) -> Callable[[Reading], Iterator[Suspect]]:
    """For a symptom that is there before any training: a suspect for each remedy, the mildest first."""

    def suspects(reading: Reading) -> Iterator[Suspect]:
        if symptom := look(reading):
            for remedy in _remedies(reading, symptom):
                yield Suspect(symptom.kind, symptom.stage.name, symptom.evidence, *remedy, symptom.is_mild)

    return suspects


def _remedies(reading: Reading, symptom: Symptom) -> Iterator[Remedy]:
    last = reading.stages[-1]
    is_dead_output = symptom.kind == "dead_units" and symptom.stage is last
    if is_dead_output and (change := reading.setting_activation([last], activations.linear)):
        cure = "Create the model again, with no activation in the last layer:"
        yield Remedy(f"{cure}\n    nn.Dense({last.a.shape[-1]})", change, "no last activation")

    if not (symptom.kind == "vanishing_gradients" and _sigmoids(reading) > 2):  # no weights would cure that
        yield _new_weights(reading, "glorot_uniform")
        yield _new_weights(reading, "he_normal")

    squashing = [stage for stage in reading.hidden if stage.a.op in (sigmoid, tanh)]
    if use_relu := reading.setting_activation(squashing, activations.get("relu")):

        def use_relu_and_redraw(setup: Setup) -> None:
            use_relu(setup)
            _redrawing(reading, "he_normal")(setup)

        cure = (
            "Create the model again, with a ReLU in each hidden layer, and initial weights that suit it:\n"
            '    activation="relu", kernel_initializer="he_normal"'
        )
        yield Remedy(cure, use_relu_and_redraw, "ReLUs")
    else:
        yield Remedy(
            "In your own layers, use tg.relu as the activation, start the biases at 0, and create the other "
            'weights with\n    self.add_weight(shape, "he_normal")'
        )


def _new_weights(reading: Reading, initializer: str) -> Remedy:
    lines = ["Create the model again, so that it starts from new weights."]
    owners = [stage.weight.owner for stage in reading.trainable]
    if any(isinstance(owner, Weighted) for owner in owners):
        lines += ["Give each layer", f'    kernel_initializer="{initializer}", bias_initializer="zeros"']
        if initializer == "glorot_uniform":
            lines.append("Those are the defaults, so you can also leave both out.")
    if not all(isinstance(owner, Weighted) for owner in owners):
        lines.append("In your own code, start each bias at 0, and create each matrix with")
        lines.append(f'    self.add_weight(shape, "{initializer}")')
    return Remedy("\n".join(lines), _redrawing(reading, initializer), "new weights")


def _redrawing(reading: Reading, initializer: str) -> Change:
    matrices = [stage.weight.path for stage in reading.trainable if stage.weight.value.ndim > 1]

    def change(setup: Setup) -> None:
        for name, weight in setup.model.named_weights().items():
            if name in matrices:
                weight.data = initializers.get(initializer)(weight.shape)
            elif weight.requires_grad and re.fullmatch(r"(b|bias)\d*", name.rpartition(".")[2]):
                weight.data = np.zeros(weight.shape)

    return change
