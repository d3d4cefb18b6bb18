"""The chain rule for one weight of a run, with the numbers of the engine's own backward pass."""

from typing import Any

import numpy as np

from tinygrad_edu.autograd import grad
from tinygrad_edu.playgrounds.run import Run
from tinygrad_edu.support.errors import whole_number
from tinygrad_edu.training.twins import twin_of
from tinygrad_edu.viz.graphs.explanation import NUDGE, Derivative, Line
from tinygrad_edu.viz.graphs.notation import factor, figure

Row = tuple[Line, str]  # some arithmetic, and what it means


class OneWeight:
    """Into unit `target` of dense layer `layer`, from unit `source` before it, or else that unit's bias.

    All count from 0. Unless one is chosen, the example is the one that pulls hardest on the weight.
    """

    def __init__(self, run: Run, layer: int, source: int | None, target: int, example: int | None) -> None:
        self.run, self.layer, self.m = run, _place("layer", layer, len(run.dense)), len(run.train[0])
        self.dense, self.is_output = run.dense[layer], layer == len(run.dense) - 1
        self.target = _place("unit", target, self.dense.units)
        self.outputs, self.stages, self.gradients = run.forward_and_backward()
        self.stage = self.stages[layer]
        self.weight: Any
        self.index: tuple[int, ...]
        if source is None:
            self.name, self.weight, self.index = "b", self.dense.bias, (target,)
            self.arriving = np.ones(self.m)
        else:
            self.name, self.weight = "w", self.dense.kernel
            self.index = (_place("unit", source, len(self.weight)), target)
            self.arriving = self.stage.inputs[:, source]
        self.value = self.weight.numpy()[self.index]
        # The cost is a mean, so each example's own gradient is m times its share of the cost's.
        self.pulls = self.m * self.gradients[self.stage.z][:, target] * self.arriving
        self.example = (
            int(np.abs(self.pulls).argmax()) if example is None else _place("example", example, self.m)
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
        rest, y = z - self.value * u, self.run.train[1]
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
        u, name = self.arriving[self.example], self.name
        links = [self._from_the_loss()] if self.is_output else [self._from_the_next_layer(), self._slope()]
        why = "The bias is simply added to z." if name == "b" else "That is u, because z is w × u + rest."
        links.append((u, ([Derivative("z", name), f" = {figure(u)}"], why)))
        names = [part for _, (line, _) in links for part in (" × ", line[0])][1:]
        numbers = " × ".join(factor(number) for number, _ in links)
        product = [Derivative("L", name), " = ", *names, f" = {numbers} = {figure(self.pulls[self.example])}"]
        return [*(row for _, row in links), (product, "The chain rule: multiply the slopes along the way.")]

    def _from_the_loss(self) -> tuple[float, Row]:
        g = self.m * self.gradients[self.stage.z][self.example, self.target]
        why = (
            "The slope of the loss: the probability that the network gives this output's class, less 1 if "
            "that class is the right one."
            if self.run.points.classes
            else "The slope of the squared error: twice the amount by which z is too high."
        )
        return g, ([Derivative("L", "z"), f" = {figure(g)}"], why)

    def _from_the_next_layer(self) -> tuple[float, Row]:
        weights = self.run.dense[self.layer + 1].kernel.numpy()[self.target]
        theirs = self.m * self.gradients[self.stages[self.layer + 1].z][self.example]
        g = self.m * self.gradients[self.stage.a][self.example, self.target]
        terms = " + ".join(f"{factor(w)} × {factor(each)}" for w, each in zip(weights, theirs, strict=True))
        why = (
            "a reaches the loss through each unit of the next layer, so there is a term for each: the weight "
            "to that unit, times the gradient that has come back to that unit's sum."
        )
        return g, ([Derivative("L", "a"), f" = {terms} = {figure(g)}"], why)

    def _slope(self) -> tuple[float, Row]:
        slope = float(grad(self.dense.activation)(self.stage.z.value[self.example, self.target]))
        why = "The slope of the activation at z."
        why += " It is flat here, so next to no gradient gets through." * (slope < 0.01)
        return slope, ([Derivative("a", "z"), f" = {figure(slope)}"], why)

    def _overall(self) -> list[Row]:
        name, g, l2 = self.name, self.gradients[self.weight._node][self.index], self.run.settings.l2
        line: list[str | Derivative] = [Derivative("J", name), " = the mean of ", Derivative("L", name)]
        why = "The cost J is the mean of the points' losses, so its gradient is the mean of theirs."
        if l2 and name == "w":
            line.append(f" + 2λw = {figure(self.pulls.mean())} + {factor(2 * l2 * self.value)}")
            why += " The penalty adds λw² to J, whose slope is 2λw."
        way = "falls" if g < 0 else "rises"
        check = (
            f"So if {name} is raised by {NUDGE}, J {way} by about {figure(abs(g) * NUDGE)}, and gradient "
            f"descent will {'raise' if g < 0 else 'lower'} {name}."
            if g
            else f"So a small change of {name} does nothing to J, and gradient descent has no way to go."
        )
        return [
            ([*line, f" = {figure(g)}"], why),
            (
                [f"J({name} + {NUDGE}) − J({name}) = {figure(self._nudged())}"],
                f"{check} This line tries it out.",
            ),
        ]

    def _nudged(self) -> float:
        """How far the cost really moves, measured on a copy."""
        twin, weights = twin_of(self.run.model), self.run.model.get_weights()
        before = twin.evaluate(*self.run.train)
        position = next(i for i, each in enumerate(self.run.model.weights) if each is self.weight)
        weights[position][self.index] += NUDGE
        twin.set_weights(weights)
        return float(twin.evaluate(*self.run.train) - before)


def _place(what: str, place: int, count: int) -> int:
    if whole_number(f"The {what}", place, minimum=0) >= count:
        raise ValueError(f"There is no {what} {place + 1}: this run has {count}.")
    return place
