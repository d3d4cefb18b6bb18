"""One call of a layer: what it passes on to the layers inside, and the losses that are added during it."""

from collections.abc import Iterable
from typing import Any, Self

from tinygrad_edu.autograd.graph import clock, scope
from tinygrad_edu.autograd.tensor import Tensor


class Call:
    """A `with` block round a layer's `call`. Inner layers inherit its `training`; nodes remember it."""

    def __init__(self, layer: Any, training: bool | None) -> None:
        self.layer = layer
        self.outer: Call | None = scope.get()
        self.training: bool = bool(self.outer and self.outer.training) if training is None else training

    def __enter__(self) -> Self:
        if self.outer is None:
            vars(self.layer)["_latest_pass"] = ForwardPass(clock())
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


class ForwardPass:
    """When one began, and any terms that a layer added during it. A copy of the layer starts afresh."""

    def __init__(self, began: int = 0) -> None:
        self.began = began
        self.terms: list[Tensor] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return ForwardPass, ()


def add_loss(layer: Any, term: Tensor) -> None:
    if scope.get() is None or not layer.built:
        raise RuntimeError(
            "add_loss belongs inside call(), as each forward pass adds its own terms. For a penalty on a "
            "weight, give the layer a kernel_regularizer, or override the model's penalty()."
        )
    began = scope.get().from_the_outside()[0].layer._latest_pass.began
    if layer._latest_pass.began != began:
        layer._latest_pass = ForwardPass(began)
    layer._latest_pass.terms.append(term)


def added_losses(model: Any, layers: Iterable[Any]) -> list[Tensor]:
    """The terms that these layers have added since the model's latest forward pass began."""
    passes = (layer._latest_pass for layer in layers)
    return [term for each in passes if each.began >= model._latest_pass.began for term in each.terms]
