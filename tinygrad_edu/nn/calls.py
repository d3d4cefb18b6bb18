"""One call of a layer: what it passes on to the layers inside, and the losses that are added during it."""

from typing import Any, Self

from tinygrad_edu.autograd.graph import scope
from tinygrad_edu.autograd.tensor import Tensor


class Call:
    """A `with` block round a layer's `call`. Inner layers inherit its `training`; nodes remember it."""

    def __init__(self, layer: Any, training: bool | None) -> None:
        self.layer = layer
        self.outer: Call | None = scope.get()
        self.training: bool = bool(self.outer and self.outer.training) if training is None else training

    def __enter__(self) -> Self:
        if self.outer is None and self.layer._added_losses:  # a new forward pass begins
            for layer in self.layer.named_layers().values():
                if layer._added_losses:
                    layer._added_losses = AddedLosses(self)
        scope.set(self)
        return self

    def __exit__(self, *exception: object) -> None:
        scope.set(self.outer)

    def from_the_outside(self) -> list["Call"]:
        """The calls that this one is inside, outermost first, and then itself."""
        calls = [self]
        while outer := calls[-1].outer:
            calls.append(outer)
        return calls[::-1]


class AddedLosses:
    """The terms that one layer has added in one forward pass. A copy of the layer starts with none."""

    def __init__(self, forward_pass: Call | None = None) -> None:
        self.forward_pass = forward_pass
        self.terms: list[Tensor] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return AddedLosses, ()


def add_loss(layer: Any, term: Tensor) -> None:
    """Keep a term with its layer, and mark the layers round it, so that their next call clears it."""
    if scope.get() is None:
        raise RuntimeError(
            "add_loss belongs inside call(), as each forward pass adds its own terms. For a penalty on a "
            "weight, give the layer a kernel_regularizer, or override the model's penalty()."
        )
    calls = scope.get().from_the_outside()
    for each in (layer, *(call.layer for call in calls)):
        if not each._added_losses or each._added_losses.forward_pass is not calls[0]:
            each._added_losses = AddedLosses(calls[0])
    layer._added_losses.terms.append(term)
