"""The Layer: a function that owns its weights, and creates them when it first sees an input."""

import functools
import inspect
import math
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any, ClassVar, Self, TypedDict

import numpy as np
from numpy.typing import DTypeLike

from tinygrad_edu.autograd.op import plain
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import calls, initializers, several_inputs, symbols
from tinygrad_edu.nn.holder import copy_of, walk
from tinygrad_edu.nn.receiver import Receiver
from tinygrad_edu.support import nested, several
from tinygrad_edu.support.allocator import keep_freed_memory
from tinygrad_edu.support.arrays import Array, as_floats, float_dtype
from tinygrad_edu.support.devices import checked_device, is_on_gpu, to_device
from tinygrad_edu.support.errors import suggestion, warn
from tinygrad_edu.support.overridable import overridable
from tinygrad_edu.support.printing import for_printing
from tinygrad_edu.support.temporaries import Listing

# While a file is loading, new weights take no memory: the file has yet to show that it holds them.
placeholders_only: ContextVar[bool] = ContextVar("placeholders_only", default=False)


class LayerOptions(TypedDict, total=False):
    """The keywords that every layer takes. Naming them here lets an editor offer them."""

    name: str | None
    dtype: DTypeLike | None
    trainable: bool
    input_shape: Sequence[Any] | None


class _Weights(Listing[Tensor]):
    complaint = (
        "layer.weights is a new list each time, so changing it leaves the layer as it was. To change a "
        "weight's values, write layer.weights[0].data = values, or use layer.set_weights([...])."
    )


class Layer(Receiver):
    """The base of every layer and model. A subclass needs nothing but `call`.

    Tensors that need a gradient and other layers are found among its attributes, also inside lists
    and dicts. Create weights in `build` if their shape depends on the input. If `call` has a
    `training` parameter, it is filled in. Given several inputs, as in `layer([a, b])`, `call` gets a list or
    a dict of tensors, and `build` their shapes. It may return several tensors too.

    >>> class Scale(nn.Layer):
    ...     def build(self, input_shape):
    ...         self.factor = self.add_weight(input_shape[-1:], "ones")
    ...     def call(self, x):
    ...         return x * self.factor
    >>> Scale()([[1, 2]])
    Tensor([[1., 2.]], dtype=float32, requires_grad=True)
    """

    name: str = ""
    dtype: np.dtype[Any] = np.dtype(np.float32)
    device = "cpu"
    built = False
    input_shape: Any = None  # a shape, or a list or dict of them

    # The idea: on the first input, `build` the weights; on every input, `call`.

    def __call__(self, x: Any, *more: Any, training: bool | None = None, **options: Any) -> Any:
        if symbols.are_given(x, more, options):  # no data yet: a graph of layers is being described
            return self._note_step((x, *more), training, options)
        x = self._receive(x, more, options)  # as a tensor, or as a list or dict of them
        if not self.built:
            self._build_for(x)
        with calls.Call(self, training) as call:
            if self._call_takes_training:
                options["training"] = call.training
            return self.call(x, *more, **options) if more or options else self.call(x)

    def build(self, input_shape: Any) -> None:
        """Create the weights for inputs of this shape, whose first entry, the batch size, is None."""
        self._mark_built(input_shape)

    def call(self, x: Any, *args: Any, **kwargs: Any) -> Any:
        """Compute the output. Call the layer itself, `layer(x)`, rather than this method."""
        raise NotImplementedError(f"{type(self).__name__} needs a method call(self, x).")

    def add_weight(
        self,
        shape: Sequence[int] = (),
        initializer: initializers.Initializer | str = "glorot_uniform",
        trainable: bool = True,
        name: str | None = None,
    ) -> Tensor:
        """A new weight, to be kept in an attribute. One that is not trainable is still saved."""
        if placeholders_only.get():
            weight = Tensor._wrap(np.broadcast_to(np.zeros((), self.dtype), shape))
            weight._node.needs_grad, weight._node.name = trainable, name
        else:
            values = initializers.get(initializer)(tuple(shape))
            weight = Tensor(
                to_device(np.broadcast_to(values, shape), self.device), trainable, name=name, dtype=self.dtype
            )
        self._declared |= {weight}
        if trainable:
            calls.note_new_weight(self, weight)
        return weight

    def add_loss(self, value: Any) -> None:
        """From inside `call`, add one number to the cost that training lowers.

        Use it for a term that depends on what flows through the layer, and not only on the final
        predictions. The model's `penalty()` includes the terms of the latest forward pass, so `fit` and
        `evaluate` count them.

        >>> class Quiet(nn.Layer):
        ...     def call(self, x):
        ...         self.add_loss(0.5 * (x**2).mean())  # large values now cost something
        ...         return x
        >>> model = tg.Sequential([Quiet()])
        >>> outputs = model([[2, 4]])
        >>> model.penalty().item()
        5.0
        """
        term = value if isinstance(value, Tensor) else Tensor(value, dtype=self.dtype)
        if term.size != 1:
            warn(
                f"add_loss takes one number, but {self} gave it shape {term.shape}. As in Keras, the values "
                "are summed, so the term grows with the batch size. Call .mean() or .sum() on it yourself."
            )
        calls.add_loss(self, term.sum() if term.ndim else term)

    @overridable
    def output(self) -> Any:
        """The symbol that the layer gave when first called on one, as in `tg.Model(x, layer.output)`."""
        return self._use().output

    @overridable
    def input(self) -> Any:
        """The symbol that it was called on then."""
        return self._use().input

    # The weights.

    @property
    def weights(self) -> list[Tensor]:
        """Every weight, trainable or not, layer by layer in the order in which they were made."""
        return _Weights(self.named_weights().values())

    def parameters(self) -> list[Tensor]:
        """The weights that training changes."""
        tensors = dict.fromkeys(place.value for place in walk(self) if isinstance(place.value, Tensor))
        return [each for each in tensors if each._node.needs_grad and each._node.op is None]

    def zero_grad(self) -> None:
        """Clear the gradient of every weight.

        Gradients add up over calls of `backward()`. An optimizer's `step` clears those that it uses, so you
        need this only after a `backward()` whose gradients, or some of them, no step has used.
        """
        for weight in self.weights:
            weight.grad = None

    def named_layers(self) -> dict[str, "Layer"]:
        """This layer (named "") and every layer inside it, once each, under dotted names."""
        found = {id(self): ("", self)}
        for place in walk(self):
            if isinstance(place.value, Layer):
                found.setdefault(id(place.value), (place.path, place.value))
        return dict(found.values())

    def named_weights(self) -> dict[str, Tensor]:
        """Every weight, trainable or not, once each, under a dotted name."""
        names: dict[Tensor, str] = {}
        for place in walk(self):
            if place.owner._is_weight(place.value):
                names.setdefault(place.value, place.path)
        return {name: weight for weight, name in names.items()}

    def count_params(self) -> int:
        """How many numbers the weights hold."""
        return sum(math.prod(weight.shape) for weight in self.weights)

    def get_weights(self) -> list[Array]:
        """A copy of each weight. The list is empty until the layer is built."""
        return [weight.numpy() for weight in self.weights]

    def set_weights(self, values: Sequence[Any]) -> None:
        """Replace every weight, in the order of `get_weights`."""
        weights, arrays = self.weights, [as_floats(plain(value)) for value in values]
        expected, given = [w.shape for w in weights], [array.shape for array in arrays]
        if expected != given:
            cure = "" if self.built else " Build it first: call it once, or give it an Input."
            raise ValueError(f"{self} has weights of shapes {expected}, but got {given}.{cure}")
        for weight, array in zip(weights, arrays, strict=True):
            weight.data = array

    @property
    def trainable(self) -> bool:
        """Set this to False, at any time, to freeze the layer and everything inside it."""
        return self._trainable

    @trainable.setter
    def trainable(self, trainable: bool) -> None:
        for layer in self.named_layers().values():
            layer._set_trainable(bool(trainable))

    def astype(self, dtype: DTypeLike) -> Self:
        """A copy of the layer that computes in another precision."""
        twin: Self = copy_of(self)
        for weight in twin.weights:
            weight._become(weight.data.astype(float_dtype(dtype)))
        for layer in twin.named_layers().values():
            layer.dtype = float_dtype(dtype)
        return twin

    def to(self, device: str) -> Self:
        """Move the weights to `"cuda"`, which needs CuPy, or back to `"cpu"`. Plain data will follow them."""
        device = checked_device(device)
        for weight in self.weights:
            weight._become(to_device(weight.data, device))
        for layer in self.named_layers().values():
            layer.device = device
        return self

    # Bookkeeping.

    _bookkeeping: ClassVar[tuple[str, ...]] = (
        *("name", "dtype", "device", "built", "input_shape", "_latest_pass"),
        *("_trainable", "_trainable_was_set", "_declared", "_frozen", "_made_in_calls", "_first_use"),
    )
    _call_takes_training: ClassVar[bool] = False
    _latest_pass = calls.ForwardPass()
    _made_in_calls: frozenset[Tensor] = frozenset()
    _first_use: symbols.Use | None = None

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        layer = super().__new__(cls, *args, **kwargs)
        calls.note_new_layer(layer)
        return layer

    def __init__(
        self,
        *,
        name: str | None = None,
        dtype: DTypeLike | None = None,
        trainable: bool = True,
        input_shape: Sequence[Any] | None = None,
        **unknown: Any,
    ) -> None:
        for argument in unknown:
            valid = [*self._setting_names(), "name", "dtype", "trainable", "input_shape"]
            hint = suggestion(argument, valid)
            raise TypeError(f"{type(self).__name__} has no argument {argument!r}. {hint}")
        self.name = "" if name is None else str(name)
        if dtype is not None:
            self.dtype = float_dtype(dtype)
        self.input_shape = None if input_shape is None else (None, *np.ravel(input_shape).tolist())
        self._trainable = bool(trainable)

    def __init_subclass__(cls) -> None:
        cls._call_takes_training = "training" in inspect.signature(cls.call).parameters
        if own_build := vars(cls).get("build"):  # so that it need not call super().build() either

            @functools.wraps(own_build)
            def build(self: Layer, input_shape: Any) -> None:
                own_build(self, input_shape)
                self._mark_built(input_shape)

            cls.build = build  # type: ignore[method-assign]

    def _note_step(self, args: Sequence[Any], training: bool | None, options: dict[str, Any]) -> Any:
        return symbols.Symbol.note(
            self, args, options if training is None else options | {"training": training}
        )

    def _use(self) -> symbols.Use:
        if self._first_use is None:
            raise AttributeError(
                f"{self} has not been called on a symbol, so it has no input or output to give. If it is in "
                "a Sequential, ask that very Sequential for its inputs first, even if it is inside another "
                "model: tg.Model(sequential.inputs, layer.output)."
            )
        return self._first_use

    def _build_for(self, x: Any) -> None:
        if any(is_on_gpu(plain(part)) for part in nested.leaves(x)):
            self.device = "cuda"
        self._build_once(several_inputs.shapes_of(x))

    def _build_once(self, input_shape: Sequence[Any]) -> None:
        """What happens when the first input arrives."""
        self.build(input_shape)

    def _mark_built(self, input_shape: Sequence[Any]) -> None:
        keep_freed_memory()
        self._declared = frozenset(self._own_weights())
        if not self._trainable:  # freeze what is new, and leave alone what has been chosen since
            for layer in [self] if self.built else self.named_layers().values():
                if layer is self or not layer._trainable_was_set:
                    layer._set_trainable(False)
        self.input_shape, self.built = several.for_any_batch(input_shape), True

    def _regularizer_of(self, name: str) -> Any:
        """The attribute `w_regularizer` applies to the parameter `w`."""
        return getattr(self, f"{name}_regularizer", None)

    def _penalty_terms(self) -> list[Tensor]:
        """Those of the regularizers, and then those of `add_loss`."""
        layers = self.named_layers().values()
        regularizers = {
            weight: regularizer
            for layer in layers
            for name, weight in vars(layer).items()
            if isinstance(weight, Tensor) and weight.requires_grad
            if (regularizer := layer._regularizer_of(name))
        }
        added = calls.added_losses(self, layers)
        return [regularizer(weight) for weight, regularizer in regularizers.items()] + added

    @for_printing
    def __repr__(self) -> str:
        return type(self).__name__ + (f" {self.name!r}" if self.name else "")
