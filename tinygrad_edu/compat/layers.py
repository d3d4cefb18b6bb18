"""Keras's layers, each a thin subclass of ours."""

from collections import Counter
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np

from tinygrad_edu import nn
from tinygrad_edu.autograd.graph import scope, switched
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.compat.modules import not_covered
from tinygrad_edu.compat.tensors import Adapted, Variable, as_ours, eager, only_if_tracking
from tinygrad_edu.nn import activations
from tinygrad_edu.nn.augmentation import Distortion
from tinygrad_edu.nn.symbols import Symbol, has_a_symbol
from tinygrad_edu.support import nested
from tinygrad_edu.support.arrays import float_dtype
from tinygrad_edu.support.errors import warn
from tinygrad_edu.support.overridable import overridable
from tinygrad_edu.support.several import values_of
from tinygrad_edu.training.file_names import built_in
from tinygrad_edu.training.summary import default_name

ACTIVATIONS = {name: Adapted(function) for name, function in activations.BY_NAME.items()}
_names_used = Counter[str]()
_training_is_unsaid: ContextVar[bool] = ContextVar("training_is_unsaid", default=False)
_settings = {"floatx": "float32"}


def floatx() -> str:
    return _settings["floatx"]


def clear_session() -> None:
    """Start the layers' names afresh."""
    _names_used.clear()


def set_floatx(value: str) -> None:
    """The dtype of the layers that are created from now on."""
    _settings["floatx"] = float_dtype(value).name


def unused_name(kind: type) -> str:
    return default_name(kind, _names_used)


def Input(shape: Any, batch_size: int | None = None, name: str | None = None, dtype: Any = None) -> Symbol:
    if dtype == "string" or (dtype is not None and np.dtype(dtype).kind not in "biuf"):
        warn(f"An Input holds real numbers, so dtype={dtype!r} is ignored. For text, use a TableEncoder.")
        dtype = None
    symbol: Symbol = nn.Input(shape, dtype or floatx(), name=name)._symbol
    return symbol


def InputLayer(input_shape: Any = None, shape: Any = None, **options: Any) -> Symbol:
    return Input(input_shape if shape is None else shape, **options)


def _outer_calls_left_training_unsaid(is_called_by_the_library: bool) -> bool:
    if scope.get() is None:  # the library never means a model to distort unless it says so
        return not is_called_by_the_library
    return _training_is_unsaid.get()


class Layer(nn.Layer):
    _given_shape: tuple[Any, ...] | None = None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        ours = (name for kind in cls.__mro__ for name in getattr(kind, "_bookkeeping", ()))
        cls._bookkeeping = tuple({*ours, "_given_shape"})

    def __init__(self, *args: Any, input_dim: int | None = None, **options: Any) -> None:
        if input_dim is not None:
            options |= (
                {"input_dim": input_dim} if isinstance(self, nn.Embedding) else {"input_shape": (input_dim,)}
            )
        if "alpha" in options and isinstance(self, nn.LeakyReLU):
            options["negative_slope"] = options.pop("alpha")
        if isinstance(self, nn.Embedding) and (length := options.pop("input_length", None)):
            options["input_shape"] = (length,)
        options.setdefault("dtype", floatx())
        options["name"] = options.get("name") or unused_name(type(self))
        super().__init__(*args, **options)
        self._given_shape = self.input_shape  # which adapt(), or a call, will overwrite
        for name, function in activations.BY_NAME.items():  # graders compare `layer.activation == relu`
            if getattr(self, "activation", None) is function:
                self.activation = ACTIVATIONS[name]

    @classmethod
    def _setting_names(cls) -> list[str]:
        ours = vars(cls).get("_ours")
        return list(ours._setting_names()) if ours else super()._setting_names()

    def __call__(self, *args: Any, **options: Any) -> Any:
        if not args:
            args = (options.pop(next((name for name in ("inputs", "query") if name in options), "x")),)
        if has_a_symbol((*args, *options.values())):
            return super().__call__(*args, **options)
        first = values_of(args[0])[0] if isinstance(args[0], nested.CONTAINERS) and args[0] else args[0]
        is_ours = type(first) is Tensor  # fit, predict or draw is calling
        is_unsaid = options.get("training") is None and _outer_calls_left_training_unsaid(is_ours)
        if is_unsaid and isinstance(self, Distortion):  # in Keras, these alone then act as in training
            options["training"] = True
        with switched(_training_is_unsaid, is_unsaid):
            if is_ours:
                return as_ours(super().__call__(*args, **options))
            with only_if_tracking():
                return eager(super().__call__(*args, **options))

    def add_weight(
        self,
        shape: Sequence[int] = (),
        initializer: Any = "glorot_uniform",
        trainable: bool = True,
        name: str | None = None,
    ) -> Tensor:
        weight = super().add_weight(shape, initializer, trainable, name)
        weight.__class__ = Variable
        return weight

    def get_weights(self) -> list[Any]:
        return [np.array(weight) for weight in super().get_weights()]

    @property
    def trainable_variables(self) -> list[Tensor]:
        return self.parameters()

    trainable_weights = trainable_variables

    @overridable
    def variables(self) -> list[Tensor]:
        return self.weights

    @overridable
    def non_trainable_weights(self) -> list[Tensor]:
        return [weight for weight in self.weights if not weight.requires_grad]

    non_trainable_variables = non_trainable_weights

    @overridable
    def losses(self) -> list[Tensor]:
        """The regularizers' penalties, and the terms that `add_loss` added in the latest call."""
        with only_if_tracking():
            return list(map(eager, self._penalty_terms()))

    @property
    def output_shape(self) -> Any:
        return nested.mapped(lambda symbol: tuple(symbol.shape), self.output)

    def __getattr__(self, name: str) -> Any:
        if name in ("input", "output", "output_shape"):
            raise AttributeError(
                f"{type(self).__name__} has no {name} until it is called on a symbol, or is in a built "
                "Sequential."
            )
        raise AttributeError(not_covered(f"{type(self).__name__}.{name}"))


def _keras_version(ours: type[nn.Layer]) -> Any:
    return built_in(
        type(ours.__name__, (Layer, ours), {"_ours": ours, "__module__": __name__, "__doc__": ours.__doc__})
    )


@built_in
class BatchNormalization(Layer, nn.BatchNormalization):
    _ours = nn.BatchNormalization

    def __init__(self, *args: Any, input_dim: int | None = None, **options: Any) -> None:
        names = ["axis", "momentum", "epsilon"]
        if args and isinstance(args[0], float):
            warn(f"In Keras, BatchNormalization's first argument is the axis. Write momentum={args[0]}.")
            del names[0]
        if len(args) > len(names):
            raise TypeError("BatchNormalization takes only axis, momentum and epsilon by position.")
        super().__init__(**dict(zip(names, args, strict=False)), input_dim=input_dim, **options)


_APART = ("Layer", "Input", "BatchNormalization", "TableEncoder")  # Keras has no TableEncoder
_OURS = (getattr(nn, name) for name in nn.__all__ if name not in _APART)
LAYERS = {ours.__name__: _keras_version(ours) for ours in _OURS if issubclass(ours, nn.Layer)}
LAYERS["BatchNormalization"] = BatchNormalization
globals().update(LAYERS)  # where pickle looks for them


def Lambda(function: Any, **options: Any) -> Any:
    """For a function of one tensor."""
    return LAYERS["Activation"](function, **options)


def _as_a_function(kind: Any) -> Any:
    return lambda inputs, *args, **options: kind(*args, **options)(inputs)


FUNCTIONS = {name.lower(): _as_a_function(LAYERS[name]) for name in ("Add", "Concatenate", "Dot")}
