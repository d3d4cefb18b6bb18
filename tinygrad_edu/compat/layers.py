"""Keras's layers and models as an older TensorFlow had them, each a thin subclass of ours."""

from collections import Counter
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np

from tinygrad_edu import nn, training
from tinygrad_edu.autograd.graph import scope, set_recording, switched
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.compat import optimizers
from tinygrad_edu.compat.modules import not_covered
from tinygrad_edu.compat.tensors import Adapted, TensorShape, Variable, eager, only_if_tracking, tracking
from tinygrad_edu.nn import activations
from tinygrad_edu.nn.augmentation import Distortion
from tinygrad_edu.support.arrays import float_dtype
from tinygrad_edu.support.errors import warn
from tinygrad_edu.training.file_names import built_in
from tinygrad_edu.training.summary import blank_example, default_name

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


@dataclass
class Symbol:
    """What `Input`, `model.input` and `layer.output` give: a shape, and the chain of layers that
    led to it.
    """

    shape: TensorShape
    chain: tuple[nn.Layer, ...] = ()

    def through(self, layer: Any) -> "Symbol":
        with set_recording(False):
            shape = layer(blank_example(self.shape), training=False).shape
        layer.input, layer.output = self, Symbol(TensorShape((None, *shape[1:])), (*self.chain, layer))
        return Symbol(layer.output.shape, layer.output.chain)


def Input(shape: Any, batch_size: int | None = None, name: str | None = None, dtype: Any = None) -> Symbol:
    return Symbol(TensorShape((None, *nn.Input(shape).shape)))


def InputLayer(input_shape: Any = None, shape: Any = None, **options: Any) -> Symbol:
    return Input(input_shape if shape is None else shape, **options)


def _outer_calls_left_training_unsaid(is_called_by_the_library: bool) -> bool:
    if scope.get() is None:  # the library never means a model to distort unless it says so
        return not is_called_by_the_library
    return _training_is_unsaid.get()


class Layer(nn.Layer):
    input: Symbol
    output: Symbol
    _given_shape: tuple[Any, ...] | None = None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        ours = (name for kind in cls.__mro__ for name in getattr(kind, "_bookkeeping", ()))
        cls._bookkeeping = tuple({*ours, "input", "output", "_given_shape"})

    def __init__(self, *args: Any, input_dim: int | None = None, **options: Any) -> None:
        if input_dim is not None:
            options["input_shape"] = (input_dim,)
        if "alpha" in options and isinstance(self, nn.LeakyReLU):
            options["negative_slope"] = options.pop("alpha")
        options.setdefault("dtype", floatx())
        options["name"] = options.get("name") or default_name(type(self), _names_used)
        super().__init__(*args, **options)
        self._given_shape = self.input_shape  # which adapt(), or a call, will overwrite
        for name, function in activations.BY_NAME.items():  # graders compare `layer.activation == relu`
            if getattr(self, "activation", None) is function:
                self.activation = ACTIVATIONS[name]

    @classmethod
    def _setting_names(cls) -> list[str]:
        ours = vars(cls).get("_ours")
        return list(ours._setting_names()) if ours else super()._setting_names()

    def __call__(self, x: Any, *more: Any, **options: Any) -> Any:
        if isinstance(x, Symbol):
            return x.through(self)
        is_ours = type(x) is Tensor  # fit, predict or draw is calling
        is_unsaid = options.get("training") is None and _outer_calls_left_training_unsaid(is_ours)
        if is_unsaid and isinstance(self, Distortion):  # in Keras, these alone then act as in training
            options["training"] = True
        with switched(_training_is_unsaid, is_unsaid):
            if is_ours:
                return super().__call__(x, *more, **options)
            with only_if_tracking():
                return eager(super().__call__(x, *more, **options))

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

    @property
    def output_shape(self) -> tuple[Any, ...]:
        return tuple(self.output.shape)

    def __getattr__(self, name: str) -> Any:
        if name in ("input", "output", "output_shape"):
            raise AttributeError(
                f"{type(self).__name__} has no {name} until it is part of a built Sequential."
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


class _ModelType(type):
    def __call__(cls, *args: Any, **options: Any) -> Any:
        return _chain_between(*args, **options) if cls is Model else super().__call__(*args, **options)


class Model(Layer, training.Model, metaclass=_ModelType):
    """Subclass it, or call `Model(inputs, outputs)` for a plain chain of layers."""

    def compile(
        self,
        optimizer: Any = "rmsprop",
        loss: Any = None,
        metrics: Any = None,
        jit_compile: Any = None,
        run_eagerly: bool | None = None,
    ) -> None:
        choice = False if run_eagerly else "auto" if jit_compile is None else jit_compile
        super().compile(optimizers.get(optimizer), loss, metrics, choice)

    def train_step(self, data: Any) -> dict[str, Any]:
        with tracking():
            return super().train_step(data)

    def penalty(self) -> Tensor:
        with tracking():
            return super().penalty()


@built_in
class Sequential(Model, training.Sequential):
    _ours = training.Sequential

    def _extend(self, layers: Any) -> None:
        layers = [nn.Input(layer.shape[1:]) if isinstance(layer, Symbol) else layer for layer in layers]
        first = layers[0] if layers and not self.chain else None
        if isinstance(first, Layer) and isinstance(first, nn.Normalization) and first._given_shape:
            self.input_shape = first._given_shape
        super()._extend(layers)

    def build(self, input_shape: Sequence[Any]) -> None:
        """Build every layer, keeping any weights that it has, and give it an `input` and an `output`."""
        self.input = self.output = Symbol(TensorShape((None, *input_shape[1:])))
        for layer in self.chain:
            self.output = self.output.through(layer)


def _chain_between(inputs: Any, outputs: Any, name: str | None = None) -> Sequential:
    if not isinstance(inputs, Symbol) or not isinstance(outputs, Symbol):
        raise NotImplementedError(
            "Model(inputs, outputs) takes one input and one output. For more, subclass Model."
        )
    return Sequential([inputs, *outputs.chain[len(inputs.chain) :]], name=name)
