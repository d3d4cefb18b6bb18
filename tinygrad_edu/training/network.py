"""What a model is before any training: a layer that holds other layers, and takes data as users have it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import scope, set_recording
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import Layer
from tinygrad_edu.nn.holder import walk
from tinygrad_edu.support import tables
from tinygrad_edu.support.arrays import Array, is_array
from tinygrad_edu.support.errors import look_up
from tinygrad_edu.support.temporaries import Listing
from tinygrad_edu.training import summary
from tinygrad_edu.training.checks import check_design
from tinygrad_edu.training.examples import check_batch_axis


class _Layers(Listing[Layer]):
    complaint = (
        "model.layers is a new list each time, so changing it leaves the model as it was. Make a new model "
        "from the layers that you want, as in tg.Sequential([*model.layers[:-1], nn.Dense(3)]), or use "
        "model.add(layer). In a class of your own, assign to the attribute that holds the layer."
    )


class Network(Layer):
    """The base of `Model`, which adds `compile`, `fit`, `predict` and `save`."""

    feature_names: Sequence[str] | None = None

    @property
    def layers(self) -> list[Layer]:
        """A new list of the layers directly inside the model, in order, without any `Input`."""
        return _Layers(self._inner_layers())

    @layers.setter
    def layers(self, value: Any) -> None:
        raise AttributeError(
            "A model lists its own `layers`. Keep yours under another name, such as self.hidden."
        )

    def get_layer(self, name: str | None = None, index: int | None = None) -> Layer:
        """A layer by its name, as `summary` shows it, or by its position."""
        if index is not None:
            return self.layers[index]
        return look_up("layer", name, summary.layers_by_name(self.layers))

    def build(self, input_shape: Sequence[Any]) -> None:
        """Create any missing weights for inputs of this shape, such as `(None, 400)`."""
        if type(self).build is Network.build:
            if len(input_shape) < 2:
                raise ValueError(f"The shape needs a batch axis first: {(None, *input_shape)}.")
            with set_recording(False):
                self(summary.blank_example(input_shape), training=False)

    # Bookkeeping.

    _bookkeeping = (*Layer._bookkeeping, "feature_names", "_design_checked")
    _casts_input = False  # its layers do, each to its own dtype
    _design_checked = False

    def __call__(self, x: Any, *more: Any, training: bool | None = None, **options: Any) -> Tensor:
        if self.feature_names and not isinstance(x, Tensor):
            x = tables.in_column_order(x, self.feature_names)
        try:
            outputs = Layer.__call__(self, x, *more, training=training, **options)
        except (ValueError, IndexError):
            if scope.get() is None and (is_array(x) or isinstance(x, list)):
                check_batch_axis(self, x)
            raise
        if training and not self._design_checked and scope.get() is None:
            self._design_checked = True  # so that a hand-written loop is checked too, once
            check_design(self, outputs)
        return outputs

    def _build_once(self, input_shape: Sequence[Any]) -> None:
        if type(self).build is not Network.build:
            self.build(input_shape)
        self._mark_built(input_shape)  # the layers inside build themselves as the input arrives

    @property
    def input_dtype(self) -> np.dtype[Any]:
        layers = self._inner_layers()
        return layers[0].input_dtype if layers else self.dtype

    def _inner_layers(self) -> list[Layer]:
        inside = (place.value for place in walk(self) if place.owner is self)
        return list(dict.fromkeys(value for value in inside if isinstance(value, Layer)))

    def _read_inputs(self, x: Any) -> Array:
        """Any kind of data as a checked array, with a row for each example."""
        X = tables.as_numbers(tables.in_column_order(x, self._known_columns()), "X")
        one_feature = X.ndim == 1 and self.input_shape in (None, (None, 1))
        return X[:, None] if one_feature else X

    def _known_columns(self) -> Sequence[str] | None:
        """Those that it was trained on; before that, those that its first layer was adapted to."""
        return self.feature_names or next(
            (getattr(first, "feature_names", None) for first in self.layers[:1]), None
        )
