"""The loss of a model with several outputs: each has a loss of its own, and those are added up."""

from collections.abc import Mapping
from typing import Any

from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn.loss import Loss
from tinygrad_edu.support import several


class Total(Tensor):
    """A sum of losses that still knows each output's own, for the history."""

    __slots__ = ("by_output",)
    by_output: dict[str, Tensor]


class JointLoss(Loss):
    """`sum(weight * loss(y, output))` over the outputs. `compile` makes one for you.

    `losses` and `weights` go by the outputs' names, in their order. An output whose loss is None is left out,
    and needs no targets.
    """

    def __init__(self, losses: Mapping[str, Loss | None], weights: Mapping[str, float]) -> None:
        self.losses, self.weights = dict(losses), dict(weights)

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Total:
        is_for_each = isinstance(sample_weight, dict) or several.could_be_several(sample_weight)
        sample_weights = self.by_output(sample_weight, "sample_weight") if is_for_each else {}
        values = {
            name: loss(y, output, sample_weights.get(name, sample_weight))
            for name, loss, y, output in self.paired(y_true, y_pred)
        }
        terms = [
            value if self.weights[name] == 1 else self.weights[name] * value for name, value in values.items()
        ]
        added = sum(terms[1:], terms[0])
        total = Total._wrap(added._data, added._node)
        total.by_output = values
        return total

    def paired(self, y_true: Any, y_pred: Any) -> list[tuple[str, Any, Any, Any]]:
        """For each output that has a loss: its name, that loss, its targets and the output itself."""
        outputs = dict(
            zip(self.losses, several.in_order(y_pred, [*self.losses], "y_pred", "outputs"), strict=True)
        )
        return [
            (name, self.losses[name], y, outputs[name]) for name, y in self.by_output(y_true, "y").items()
        ]

    def by_output(self, given: Any, what: str) -> dict[str, Any]:
        names = [name for name, loss in self.losses.items() if loss is not None]
        given, ends = (
            several.unwrapped(given),
            "outputs" if len(names) == len(self.losses) else "outputs with a loss",
        )
        if len(names) == 1 and not (isinstance(given, dict) or several.could_be_several(given)):
            given = [given]
        return dict(zip(names, several.in_order(given, names, what, ends), strict=True))
