"""What a model is before any training: a layer that holds other layers, and takes data as users have it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from tinygrad_edu.autograd.graph import scope, set_recording
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import Layer, TableEncoder, symbols
from tinygrad_edu.nn.holder import walk
from tinygrad_edu.nn.several_inputs import in_known_order
from tinygrad_edu.nn.symbols import Symbol, symbols_in
from tinygrad_edu.support import frames, matching, nested, several, tables
from tinygrad_edu.support.arrays import Array, is_array
from tinygrad_edu.support.errors import look_up
from tinygrad_edu.support.overridable import overridable
from tinygrad_edu.support.several import Inputs, NamedInputs
from tinygrad_edu.support.temporaries import Listing
from tinygrad_edu.training import summary
from tinygrad_edu.training.checks import check_design
from tinygrad_edu.training.examples import check_batch_axis, few_rows_of, read_several
from tinygrad_edu.training.wiring import Wiring
from tinygrad_edu.training.wiring_inputs import columns_by_name


class _Layers(Listing[Layer]):
    complaint = (
        "model.layers is a new list each time, so changing it leaves the model as it was. Make a new model "
        "from the layers that you want, as in tg.Sequential([*model.layers[:-1], nn.Dense(3)]), or use "
        "model.add(layer). In a class of your own, assign to the attribute that holds the layer."
    )


class Network(Layer):
    """What `Model` is built on."""

    def __init__(
        self,
        inputs: Any = None,
        outputs: Any = None,
        *,
        name: str | None = None,
        dtype: DTypeLike | None = None,
        trainable: bool = True,
        input_shape: Sequence[Any] | None = None,
        **unknown: Any,
    ) -> None:
        super().__init__(name=name, dtype=dtype, trainable=trainable, input_shape=input_shape, **unknown)
        if inputs is not None or outputs is not None:
            self._become_graph(Wiring(inputs, outputs))

    def call(self, x: Any, *args: Any, **kwargs: Any) -> Any:
        """Compute the model's outputs from its inputs, which is called the forward pass.

        Write this method in a subclass of `tg.Model`, to say how its layers are used. A `Sequential` and a
        graph of layers already have one. To run it, call the model itself, as `model(x)`, or use `predict`:
        those first turn the data into tensors. If your `call` has a parameter named `training`, it is told
        whether the model is being trained.

        Args:
            x: A tensor with a row for each example; or, with several inputs, a list or dict of tensors.
            *args: Any further arguments in `model(x, ...)`, for a `call` of your own that takes them.
            **kwargs: Any further keywords, in the same way.

        Returns:
            A tensor with a row for each example; or, with several outputs, a list or dict of tensors.

        Example:
            This model gives its one layer each feature and that feature's square.

            >>> class Quadratic(tg.Model):
            ...     def __init__(self):
            ...         self.dense = nn.Dense(1, kernel_initializer="ones")
            ...     def call(self, x):
            ...         return self.dense(np.concatenate([x, x**2], axis=1))
            >>> Quadratic().predict([[3]])
            array([[12.]], dtype=float32)
        """
        return self._wiring.run(self._calls, x) if self._wiring else super().call(x)

    @overridable
    def input(self) -> Any:
        """The symbol that the model starts from, or a list or dict of them if it has several inputs.

        A symbol stands for data that will flow later, as `tg.Model` explains. Use this one to make another
        model that shares these layers, such as one that shows what a layer in the middle computes. A graph
        of layers has symbols, and so has a `Sequential` that knows the shape of its input. A subclass with
        its own `call` has none.

        Example:
            >>> model = tg.Sequential([nn.Input((2,)), nn.Dense(3, "relu"), nn.Dense(1)])
            >>> hidden = tg.Model(model.input, model.layers[0].output)
            >>> hidden.predict([[1, 2]]).shape
            (1, 3)
        """
        return self._ends().inputs

    @overridable
    def output(self) -> Any:
        """The symbol that the model ends with, or a list or dict of them if it has several outputs.

        Call further layers on it to make a longer model that shares this one's layers. `input` says which
        models have symbols.

        Example:
            >>> model = tg.Sequential([nn.Input((2,)), nn.Dense(3, "relu")])
            >>> longer = tg.Model(model.input, nn.Dense(1)(model.output))
            >>> longer.predict([[1, 2]]).shape
            (1, 1)
        """
        return self._ends().outputs

    @overridable
    def inputs(self) -> list[Symbol]:
        """The symbols that the model starts from: the same as `input`, but always in a list.

        Example:
            >>> model = tg.Sequential([nn.Input((2,)), nn.Dense(3)])
            >>> [symbol.shape for symbol in model.inputs]
            [(None, 2)]
        """
        return symbols_in(self._ends().inputs)

    @overridable
    def outputs(self) -> list[Symbol]:
        """The symbols that the model ends with: the same as `output`, but always in a list.

        Example:
            >>> model = tg.Sequential([nn.Input((2,)), nn.Dense(3)])
            >>> [symbol.shape for symbol in model.outputs]
            [(None, 3)]
        """
        return symbols_in(self._ends().outputs)

    @property
    def feature_names(self) -> Sequence[str] | None:
        """The names of the columns of the table that the model was trained on, or None if they had none.

        The columns of any later table are matched to these by name, so they may come in another order.
        """
        names: Sequence[str] | None = frames.names_in(self._header)
        return names

    @feature_names.setter
    def feature_names(self, names: Sequence[str] | None) -> None:
        self._header = names

    @property
    def layers(self) -> list[Layer]:
        """A new list of the layers directly inside the model, in order, without any `Input`.

        `model.layers[0]` is the first layer itself, so you can read its weights or freeze it. But the list is
        made afresh each time, so you cannot add or remove a layer through it. A model that is inside this one
        counts as one layer.
        """
        return _Layers(self._inner_layers())

    @layers.setter
    def layers(self, value: Any) -> None:
        raise AttributeError(
            "A model lists its own `layers`. Keep yours under another name, such as self.hidden."
        )

    def get_layer(self, name: str | None = None, index: int | None = None) -> Layer:
        """Find one of the model's layers, by its name or by its position.

        Args:
            name: The layer's name, as `summary` shows it. That is the `name` that you gave the layer, or else
                one made from its kind: `"dense"`, `"dense_1"` and so on. Default: `None`, for use with
                `index`.
            index: Its position in `model.layers`, where 0 is the first and −1 the last. If you give this,
                `name` is ignored. Default: `None`.

        Returns:
            The layer itself, and not a copy.

        Example:
            >>> model = tg.Sequential([nn.Input((2,)), nn.Dense(3, "relu", name="hidden"), nn.Dense(1)])
            >>> model.get_layer("hidden").kernel.shape
            (2, 3)
            >>> model.get_layer(index=-1).units
            1
        """
        if index is not None:
            return self.layers[index]
        layers = self._wiring.in_order_of_use() if self._wiring else self.layers
        return look_up("layer", name, summary.layers_by_name(layers))

    def build(self, input_shape: Any) -> None:
        """Create any weights that are still missing, for inputs of a given shape.

        A layer cannot make its weights until it knows how many inputs it has, so it usually waits for the
        first data. Call this if you want them sooner, for `summary` or `set_weights`. A model that starts
        with `nn.Input` has no need of it.

        Args:
            input_shape: The shape of a batch, with None first for the number of examples: `(None, 400)` for
                400 features. For several inputs, give a list or dict of shapes.

        Example:
            >>> model = tg.Sequential([nn.Dense(25, "relu"), nn.Dense(1)])
            >>> model.build((None, 400))
            >>> [weight.shape for weight in model.weights]
            [(400, 25), (25,), (25, 1), (1,)]
        """
        if type(self).build is Network.build:
            if several.is_one_shape(input_shape) and len(input_shape) < 2:
                raise ValueError(f"The shape needs a batch axis first: {(None, *input_shape)}.")
            with set_recording(False):
                self(several.unwrapped(summary.blank_example(input_shape)), training=False)

    # Bookkeeping.

    _bookkeeping = (*Layer._bookkeeping, "_header", "_design_checked", "_wiring", "_calls")
    _wiring: Wiring | None = None  # if it is a graph of layers
    _output_names: list[str] | None = None  # if it is known to have several outputs
    _casts_input = False  # its layers do, each to its own dtype
    _design_checked = False
    _header: frames.Header | None = None
    _headers: Sequence[frames.Header | None] = ()  # with several inputs, of each that was a table
    _inherited_header: frames.Header | None = None  # from the model that this one was cut from

    @classmethod
    def _setting_names(cls) -> list[str]:
        is_given_only_a_graph = cls.__init__ is Network.__init__  # which a file stores in a way of its own
        return [] if is_given_only_a_graph else super()._setting_names()

    def __call__(self, x: Any, *more: Any, training: bool | None = None, **options: Any) -> Any:
        if self._wiring and not isinstance(x, Tensor):
            x = self._wiring.arranged(x)
        if self._headers and several.could_be_several(x):
            x = self._with_columns_matched(x)
        try:
            outputs = Layer.__call__(self, x, *more, training=training, **options)
        except (ValueError, IndexError):
            if scope.get() is None and (is_array(x) or isinstance(x, list)) and not self._encoder():
                check_batch_axis(self, x)
            raise
        except TypeError as error:
            if isinstance(x, list | tuple) and "required positional argument" in str(error):
                error.add_note(
                    "Several inputs arrive as one list. Write call(self, inputs), then a, b = inputs."
                )
            raise
        if (
            training
            and not self._design_checked
            and scope.get() is None
            and not symbols.has_a_symbol(outputs)
        ):
            self._design_checked = True  # so that a hand-written loop is checked too, once
            check_design(self, outputs)
        return outputs

    def _become_graph(self, wiring: Wiring) -> None:
        self._wiring = wiring
        self.graph, self._calls, self._output_names = wiring.layers, wiring.calls(), wiring.output_names
        self._looks_up_integers = any(each.dtype.kind in "iu" for each in symbols_in(wiring.inputs))
        self._mark_built(wiring.input_shape)

    def _ends(self) -> Wiring:
        if self._wiring is None:
            raise AttributeError(
                f"{self} has no symbols for its inputs and outputs, as its layers are joined by its own "
                "call(). Call it on one: inputs = nn.Input(shape), and then outputs = model(inputs)."
            )
        return self._wiring

    def _build_once(self, input_shape: Sequence[Any]) -> None:
        if type(self).build is not Network.build:
            self.build(input_shape)
        self._mark_built(input_shape)  # the layers inside build themselves as the input arrives

    @property
    def input_dtype(self) -> np.dtype[Any]:
        layers = self._inner_layers()
        dtype = (self._encoder() or layers[0]).input_dtype if layers else self.dtype
        declared = (symbol.dtype for symbol in symbols_in(self._wiring.inputs)) if self._wiring else ()
        return np.result_type(dtype, *(each for each in declared if each.kind == "f"))

    def _inner_layers(self) -> list[Layer]:
        inside = (place.value for place in walk(self) if place.owner is self)
        return list(dict.fromkeys(value for value in inside if isinstance(value, Layer)))

    def _encoder(self) -> TableEncoder | None:
        """The layer that reads raw tables for this model, if it has one."""
        inside = [] if self._wiring and self._wiring.has_several_inputs else self._inner_layers()
        for layer in inside:  # the list grows as we go
            if isinstance(layer, TableEncoder):
                return layer
            if isinstance(layer, Network):
                inside += [each for each in layer._inner_layers() if each not in inside]
        return None

    @property
    def _has_own_code(self) -> bool:
        return super()._has_own_code or type(self).call is Network.call  # then a train_step of theirs does

    def _takes_several(self, group: Any, more: Any = (), options: Any = None) -> bool:
        if self._wiring:
            return self._wiring.has_several_inputs
        is_a_table = not isinstance(group, Inputs | NamedInputs) and self._encoder()
        return not is_a_table and super()._takes_several(group, more, options)

    def _as_input(self, x: Any) -> Tensor:
        return super()._as_input(x if isinstance(x, Tensor) else self._as_first_layer_takes(x))

    def _as_first_layer_takes(self, x: Any) -> Any:
        if encoder := self._encoder():
            return encoder._as_input(x)
        if type(x) is np.ndarray and not x.dtype.names:  # as at every step of training
            return x
        return matching.in_column_order(x, self._known_columns(), insists=bool(self.feature_names))

    def _read_inputs(self, x: Any) -> Array:
        """Any kind of data as a checked array, or as `Several`, with a row for each example."""
        x = several.unwrapped(x)
        x = self._wiring.arranged(x) if self._wiring else x
        x = columns_by_name(x) if isinstance(self.input_shape, dict) else x
        if isinstance(x, nested.CONTAINERS) and self._takes_several(x if self.built else few_rows_of(x)):
            return read_several(self._with_columns_matched(x), "X")
        if encoder := self._encoder():
            return encoder.to_numbers(x)
        insists = any(getattr(each, "feature_names", None) for each in (self, *self.layers[:1]))
        X = tables.as_numbers(matching.in_column_order(x, self._known_columns(), insists), "X")
        one_feature = X.ndim == 1 and self.input_shape in (None, (None, 1))
        return X[:, None] if one_feature else X

    def _with_columns_matched(self, inputs: Any) -> Any:
        """Any of several inputs may be a table, whose columns are put in the order of training."""
        inputs = in_known_order(self, inputs)
        if len(self._headers) != len(inputs):
            return inputs
        headers = iter(self._headers)
        return several.marked(inputs, lambda part: matching.in_column_order(part, next(headers)))

    def _note_columns_of_several(self, x: Any) -> None:
        inputs = self._wiring.arranged(x) if self._wiring else x
        if isinstance(inputs, nested.CONTAINERS) and not self._headers:
            headers = [frames.header_of(part) for part in several.values_of(in_known_order(self, inputs))]
            if any(headers):
                self._headers = headers

    def _known_columns(self) -> frames.Header | None:
        """Those that it was trained on; before that, those that its first layer knows."""
        if (encoder := self._encoder()) and encoder._layout:
            return encoder._layout.columns.names
        if own := self._header or self._inherited_header:
            return own
        first = next(iter(self._inner_layers()), None)
        return first._known_columns() if isinstance(first, Network) else getattr(first, "feature_names", None)

    def _input_names(self) -> Sequence[str] | None:
        """A name for each column of what `_read_inputs` gives."""
        encoder = self._encoder()
        names: Sequence[str] | None = (
            encoder.output_names if encoder else frames.names_in(self._known_columns())
        )
        return names
