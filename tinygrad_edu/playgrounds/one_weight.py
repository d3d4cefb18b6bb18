"""The chain rule for one weight of a run, with the numbers of the engine's own backward pass."""

from typing import Any, NamedTuple

import numpy as np

from tinygrad_edu.autograd import grad
from tinygrad_edu.playgrounds.run import Run
from tinygrad_edu.support.errors import whole_number
from tinygrad_edu.training.twins import twin_of
from tinygrad_edu.viz.graphs.explanation import Derivative, Line
from tinygrad_edu.viz.graphs.notation import factor, figure

Row = tuple[Line, str]  # some arithmetic, and what it means
NUDGE = 0.0001
TIMES = "\N{NO-BREAK SPACE}×\N{NO-BREAK SPACE}"  # so that a long sum breaks only between its terms


class Link(NamedTuple):
    """One slope in the chain."""

    name: Derivative
    slope: float
    why: str
    working: str = ""

    @property
    def row(self) -> Row:
        return [self.name, f" = {self.working}{figure(self.slope)}"], self.why


class OneWeight:
    """Into unit `target` of dense layer `layer`, from unit `source` before it, or else that unit's bias.

    All count from 0. Unless one is chosen, the example is the one that pulls hardest on the weight.
    """

    def __init__(self, run: Run, layer: int, source: int | None, target: int, example: int | None) -> None:
        self.run, self.m = run, len(run.train_set[0])
        self.layer = _checked("layer", layer, len(run.dense))
        self.dense = run.dense[layer]
        self.is_output = self.dense is run.dense[-1]
        self.target = _checked("unit", target, self.dense.units)
        self.outputs, self.stages, self.gradients = run.whole_pass()
        self.stage = self.stages[layer]
        self.weight: Any
        self.index: tuple[int, ...]
        if source is None:
            self.name, self.weight, self.index = "b", self.dense.bias, (target,)
            self.arriving = np.ones(self.m)
        else:
            self.name, self.weight = "w", self.dense.kernel
            self.index = (_checked("unit", source, len(self.weight)), target)
            self.arriving = self.stage.inputs[:, source]
        self.value = self.weight.numpy()[self.index]
        # The cost is a mean, so each example's own gradient is m times its share of the cost's.
        self.pulls = self.m * self.gradients[self.stage.z][:, target] * self.arriving
        self.example = (
            int(np.abs(self.pulls).argmax()) if example is None else _checked("example", example, self.m)
        )

    def explanation(self) -> dict[str, Any]:
        sections = {
            "Forward, for the ringed point": self._forward(),
            "Backward, by the chain rule": self._backward(),
            f"Over all {self.m} training points": self._overall(),
        }
        return {"example": self.example, "sections": list(sections.items())}

    def _forward(self) -> list[Row]:
        i, name, u = self.example, self.name, self.arriving[self.example]
        z, a = self.stage.z.value[i, self.target], self.stage.a.value[i, self.target]
        rest, y = z - self.value * u, self.run.train_set[1]
        loss = self.run.model.loss(y[i : i + 1], self.outputs.numpy()[i : i + 1]).item()
        if name == "b":
            rows: list[Row] = [([f"b = {figure(self.value)}"], "The bias, which the unit adds to its sum.")]
            total = f"z = b + rest = {figure(self.value)} + {factor(rest)} = {figure(z)}"
        else:
            rows = [
                ([f"w = {figure(self.value)}"], "The weight."),
                ([f"u = {figure(u)}"], "What arrives along it, from the unit on its left."),
            ]
            total = f"z = w × u + rest = {figure(self.value)} × {factor(u)} + {factor(rest)} = {figure(z)}"
        rows.append(([total], "The unit's weighted sum. The rest is the sum's other terms."))
        if not self.is_output:
            activation = self.run.settings.activation
            formula = "z" if activation == "linear" else f"{activation}(z)"
            rows.append(
                ([f"a = {formula} = {figure(a)}"], "The unit's output, which goes on to the next layer.")
            )
        truth = self.run.points.classes[y[i]] if self.run.points.classes else figure(y[i])
        return [*rows, ([f"L = {figure(loss)}"], f"This point's loss. The right answer is {truth}.")]

    def _backward(self) -> list[Row]:
        links = [self._from_the_loss()] if self.is_output else [self._from_the_next_layer(), self._slope()]
        why = (
            "The bias is simply added to z." if self.name == "b" else "That is u, because z is w × u + rest."
        )
        links.append(Link(Derivative("z", self.name), self.arriving[self.example], why))
        product: list[str | Derivative] = [Derivative("L", self.name), " = ", links[0].name]
        for link in links[1:]:
            product += [" × ", link.name]
        numbers = " × ".join(factor(link.slope) for link in links)
        product.append(f" = {numbers} = {figure(self.pulls[self.example])}")
        return [
            *(link.row for link in links),
            (product, "The chain rule: multiply the slopes along the way."),
        ]

    def _from_the_loss(self) -> Link:
        g = self.m * self.gradients[self.stage.z][self.example, self.target]
        why = (
            "The slope of the loss: the probability that the network gives this output's class, less 1 if "
            "that class is the right one."
            if self.run.points.classes
            else "The slope of the squared error: twice the amount by which z is too high."
        )
        return Link(Derivative("L", "z"), g, why)

    def _from_the_next_layer(self) -> Link:
        weights = self.run.dense[self.layer + 1].kernel.numpy()[self.target]
        theirs = self.m * self.gradients[self.stages[self.layer + 1].z][self.example]
        g = self.m * self.gradients[self.stage.a][self.example, self.target]
        terms = " + ".join(
            f"{factor(w)}{TIMES}{factor(each)}" for w, each in zip(weights, theirs, strict=True)
        )
        why = (
            "a reaches the loss through each unit of the next layer, so there is a term for each: the weight "
            "to that unit, times the gradient that has come back to that unit's sum."
        )
        return Link(Derivative("L", "a"), g, why, f"{terms} = ")

    def _slope(self) -> Link:
        slope = float(grad(self.dense.activation)(self.stage.z.value[self.example, self.target]))
        why = "The slope of the activation at z."
        if abs(slope) < 0.01:
            why += " It is flat here, so next to no gradient gets through."
        return Link(Derivative("a", "z"), slope, why)

    def _overall(self) -> list[Row]:
        name, g, l2 = self.name, self.gradients[self.weight._node][self.index], self.run.settings.l2
        line: list[str | Derivative] = [Derivative("J", name), " = the mean of ", Derivative("L", name)]
        why = "The cost J is the mean of the points' losses, so its gradient is the mean of theirs."
        if l2 and name == "w":
            line.append(f" + 2λw = {figure(self.pulls.mean())} + {factor(2 * l2 * self.value)}")
            why += " The penalty adds λw² to J, whose slope is 2λw."
        if g:
            effect, step = ("falls", "raise") if g < 0 else ("rises", "lower")
            why += f" J {effect} as {name} rises, so gradient descent will {step} {name}."
        else:
            why += f" A small change of {name} does nothing to J, so gradient descent has no way to go."
        return [([*line, f" = {figure(g)}"], why), self._check(g)]

    def _check(self, g: float) -> Row:
        name, measured = self.name, (self._cost_with(NUDGE) - self._cost_with(-NUDGE)) / (2 * NUDGE)
        why = f"A check with no calculus: move {name} a little each way, and measure how steeply J changes."
        if abs(measured - g) > 0.02 * abs(g):
            why += (
                " Here the two differ, as they can where J has a corner, or is so flat that rounding shows."
            )
        return [f"(J({name} + {NUDGE}) − J({name} − {NUDGE})) / {2 * NUDGE} = {figure(measured)}"], why

    def _cost_with(self, nudge: float) -> float:
        """Measured on a copy."""
        twin, weights = twin_of(self.run.model), self.run.model.get_weights()
        position = next(i for i, each in enumerate(self.run.model.weights) if each is self.weight)
        weights[position][self.index] += nudge
        twin.set_weights(weights)
        return float(twin.evaluate(*self.run.train_set, return_dict=True)["loss"])


def _checked(what: str, place: int, count: int) -> int:
    if whole_number(f"The {what}", place, minimum=0) >= count:
        raise ValueError(f"There is no {what} {place + 1}: this run has {count}.")
    return place
