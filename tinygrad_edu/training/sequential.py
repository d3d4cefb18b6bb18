"""The commonest model: a plain chain of layers."""

import copy
from collections.abc import Iterable
from typing import Any

from tinygrad_edu.nn import Input, Layer, TableEncoder
from tinygrad_edu.nn.layer import placeholders_only
from tinygrad_edu.nn.symbols import Symbol
from tinygrad_edu.support import several
from tinygrad_edu.support.errors import whole_number
from tinygrad_edu.support.several import marked
from tinygrad_edu.training.file_names import built_in
from tinygrad_edu.training.model import Model
from tinygrad_edu.training.wiring import Wiring


@built_in
class Sequential(Model):
    """Layers applied one after another.

    >>> model = tg.Sequential([nn.Input((2,)), nn.Dense(3, "sigmoid"), nn.Dense(1, "sigmoid")])
    >>> model.count_params()
    13
    """

    def __init__(self, layers: Iterable[Layer] | None = None, **layer_options: Any) -> None:
        super().__init__(**layer_options)
        if isinstance(layers, Layer):
            raise TypeError("Put the layers in a list: Sequential([layer, ...]).")
        self.chain: list[Layer] = []
        self._extend(layers or [])

    def _inner_layers(self) -> list[Layer]:
        return list(self.chain)

    def add(self, layer: Layer) -> None:
        """Append a layer."""
        self._extend([layer])

    def without_head(self, layers: int = 1) -> "Sequential":
        """A copy of the model without its last layers, to which you can add a new head.

        >>> base = tg.Sequential([nn.Input((4,)), nn.Dense(8, "relu"), nn.Dense(10)]).without_head()
        >>> base.trainable = False
        >>> len(tg.Sequential([nn.Input((4,)), base, nn.Dense(3)]).parameters())
        2
        """
        if whole_number("layers", layers) >= len(self.chain):
            raise ValueError(f"The model has only {len(self.chain)} layers, so nothing would be left.")
        start = [Input(self.input_shape[1:])] if several.is_one_shape(self.input_shape) else []
        base = type(self)(start + copy.deepcopy(self.chain[:-layers]))
        base._inherited_header = self._known_columns()
        return base

    def _extend(self, layers: Iterable[Layer]) -> None:
        for layer in layers:
            if not isinstance(layer, Layer):
                raise TypeError(
                    f"Sequential takes layers, such as nn.Dense(10), not {layer!r}. "
                    "Wrap a function in nn.Activation(function)."
                )
            if isinstance(layer, Input) and self.chain:
                raise ValueError("An Input describes what the model is given, so it must come first.")
            if isinstance(layer, TableEncoder) and self.chain:
                raise ValueError("A TableEncoder reads the raw table, so it must be the model's first layer.")
            # A borrowed layer's shape says only what it was given before, which may not apply here.
            if not self.chain and layer.input_shape and not layer.built:
                self.input_shape = layer.input_shape
            if isinstance(layer, Input):
                self._chain_wiring = Wiring(layer, layer)
                if layer.dtype.kind in "iu":
                    self._looks_up_integers = True
                continue
            self.chain.append(layer)
            if "dtype" in vars(self) and "dtype" not in vars(layer) and not layer.built:
                layer.dtype = self.dtype
        if encoder := self._encoder():  # only the table can tell how many inputs it makes
            self.input_shape = encoder.input_shape if encoder.is_adapted else None
        if self.input_shape and self.chain and not placeholders_only.get():
            self.build(self.input_shape)

    def call(self, x: Any) -> Any:
        for layer in self.chain:
            x = layer(marked(x) if isinstance(x, tuple) else x)  # a tuple is several outputs, not rows
        return x

    # Bookkeeping.

    _bookkeeping = (*Model._bookkeeping, "_chain_wiring")
    _chain_wiring: Wiring | None = None  # the chain in symbols, as far as anybody has asked for those

    def _takes_several(self, group: Any, more: Any = (), options: Any = None) -> bool:
        if self._has_own_code:
            return super()._takes_several(group, more, options)
        return bool(self.chain) and self.chain[0]._takes_several(group, more, options)

    def _ends(self) -> Wiring:
        if self.input_shape is None:
            raise AttributeError(
                f"{self} does not know its input's shape yet. Start it with nn.Input(shape)."
            )
        return self._wired_for(self.input_shape)

    def _wired_for(self, input_shape: Any) -> Wiring:
        """Call each layer on a symbol, which builds it and gives it an `input` and an `output`."""
        wiring, shape = self._chain_wiring, several.for_any_batch(input_shape)
        if wiring is None or wiring.input_shape != shape:
            for step in wiring.steps if wiring else ():  # those symbols were for another shape
                if step.function._first_use and step.function._first_use.output is step.results:
                    step.function._first_use = None
            inputs = several.each_shape(lambda each: Symbol(each, self.input_dtype), shape)
            wiring = Wiring(inputs, inputs)
        x = wiring.outputs
        for layer in self.chain[len(wiring.steps) :]:
            x = layer(x)
        self._chain_wiring = Wiring(wiring.inputs, x) if x is not wiring.outputs else wiring
        return self._chain_wiring
