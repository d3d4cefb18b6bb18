"""One call of a layer: what it passes on to the layers inside, and the losses that are added during it."""

from collections.abc import Iterable
from typing import Any, Self

from tinygrad_edu.autograd.graph import clock, scope
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.support.errors import warn


class Call:
    """A `with` block round a layer's `call`. Inner layers inherit its `training`; nodes remember it."""

    # What has been created since the outermost call began. Each weight comes with its layer.
    new_layers: tuple[Any, ...] = ()
    new_weights: tuple[tuple[Tensor, Any], ...] = ()

    def __init__(self, layer: Any, training: bool | None) -> None:
        self.layer = layer
        self.outer: Call | None = scope.get()
        self.training: bool = bool(self.outer and self.outer.training) if training is None else training

    def __enter__(self) -> Self:
        if self.outer is None:
            vars(self.layer)["_latest_pass"] = ForwardPass(clock())
        scope.set(self)
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        scope.set(self.outer)
        if self.new_layers or self.new_weights:
            made, self.new_layers, self.new_weights = dict(self.new_weights), (), ()  # nodes keep their call
            if made and not failure:
                _check_weights_are_kept(self.layer, made)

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


def note_new_layer(layer: Any) -> None:
    if call := scope.get():
        call.from_the_outside()[0].new_layers += (layer,)


def note_new_weight(layer: Any, weight: Tensor) -> None:
    """Take note of it, unless an existing layer is simply being built by its first input."""
    outermost = call.from_the_outside()[0] if (call := scope.get()) else None
    if outermost and (layer.built or layer in outermost.new_layers):
        outermost.new_weights += ((weight, layer),)


def _check_weights_are_kept(model: Any, made: dict[Tensor, Any]) -> None:
    """A forward pass may create weights, once. They must then be kept, and not replaced in the next one."""
    kept, earlier = frozenset(model.weights), model._made_in_calls
    vars(model)["_made_in_calls"] = kept & (earlier | made.keys())
    lost = [layer for weight, layer in made.items() if weight not in kept]
    for layer in lost:
        vars(layer)["_made_in_calls"] = frozenset(made)
    if lost or not earlier <= kept:
        warn(
            f"{(lost or [*made.values()])[0]} gets new random weights each time that {model} is called, "
            "because it, or its weight, is created inside call(). So it can never learn, and each prediction "
            "will differ. Create it once, in __init__ or build, as in self.hidden = nn.Dense(8), and use "
            "that in call()."
        )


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
