"""The commonest model: a plain chain of layers."""

import copy
from collections.abc import Iterable
from typing import Any, Unpack

from tinygrad_edu.nn import Input, Layer, TableEncoder
from tinygrad_edu.nn.layer import LayerOptions, placeholders_only
from tinygrad_edu.nn.symbols import Symbol
from tinygrad_edu.support import several
from tinygrad_edu.support.errors import whole_number
from tinygrad_edu.support.several import marked
from tinygrad_edu.training.file_names import built_in
from tinygrad_edu.training.model import Model
from tinygrad_edu.training.wiring import Wiring


@built_in
class Sequential(Model):
    """A model whose layers are applied one after another, each to the outputs of the one before.

    This is the usual way to make a network. List the layers from the input to the output, then `compile` the
    model to choose how it learns, `fit` it to your examples, and `predict`. It has all the methods of
    `tg.Model`, which is the class to use if layers must branch or join.

    If the list begins with `nn.Input(shape)`, which gives the shape of one example, the weights are made at
    once, and `summary` can show them. Otherwise they are made when the model first sees data.

    Args:
        layers: A list of layers, in order. Another model may be one of them. An `nn.Input` or an
            `nn.TableEncoder` can only come first. Default: `None`, an empty model to fill with `add`.
        **layer_options: `name`, `dtype`, `trainable` and `input_shape`, which `nn.Layer` explains. A `dtype`
            is passed on to each layer that has neither weights yet nor a `dtype` of its own.

    Example:
        The target is 1 where exactly one of two inputs is 1. No straight line separates those cases, so
        logistic regression cannot learn this, but a network with a layer in between can.

        >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
        >>> model = tg.Sequential([nn.Input((2,)), nn.Dense(8, "tanh"), nn.Dense(1, "sigmoid")])
        >>> model.count_params()  # 2·8 + 8 in the first layer, and 8 + 1 in the second
        33
        >>> model.compile(nn.Adam(0.05), "binary_crossentropy")
        >>> history = model.fit(X, y, epochs=200, verbose=0)
        >>> model.predict_classes(X).tolist()
        [0, 1, 1, 0]
    """

    def __init__(self, layers: Iterable[Layer] | None = None, **layer_options: Unpack[LayerOptions]) -> None:
        super().__init__(**layer_options)
        if isinstance(layers, Layer):
            raise TypeError("Put the layers in a list: Sequential([layer, ...]).")
        self.chain: list[Layer] = []
        self._extend(layers or [])

    def _inner_layers(self) -> list[Layer]:
        return list(self.chain)

    def add(self, layer: Layer) -> None:
        """Put one more layer at the end of the model.

        The layers that are already there keep their weights.

        Args:
            layer: The new last layer, such as `nn.Dense(10)`. To add a plain function, wrap it in
                `nn.Activation(function)`.

        Example:
            >>> model = tg.Sequential([nn.Input((2,))])
            >>> for units in (8, 4):
            ...     model.add(nn.Dense(units, "relu"))
            >>> model.predict([[1, 2]]).shape
            (1, 4)
        """
        self._extend([layer])

    def without_head(self, layers: int = 1) -> "Sequential":
        """A copy of the model without its last layers, so that you can reuse the rest for a new task.

        A network's early layers learn features that are useful for many tasks, while its last layer, the
        head, gives the answers to just one. So with few examples, it often pays to take a network that was
        trained on many, and give it a new head. This is transfer learning, the subject of lesson 12.

        Args:
            layers: How many layers to leave off the end. At least one must remain. Default: `1`.

        Returns:
            A new `Sequential`, not yet compiled. Its weights are copies, so training it leaves this model as
            it is.

        Example:
            A head for 10 classes gives way to one for 3. The base is frozen, so that only the new head's
            kernel and bias are left to train.

            >>> base = tg.Sequential([nn.Input((4,)), nn.Dense(8, "relu"), nn.Dense(10)]).without_head()
            >>> base.trainable = False
            >>> model = tg.Sequential([nn.Input((4,)), base, nn.Dense(3)])
            >>> [weight.shape for weight in model.parameters()]
            [(8, 3), (3,)]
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
