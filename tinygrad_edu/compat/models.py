"""Keras's models: ours, with Keras's defaults, datasets, and its ways of saving."""

import functools
import inspect
import weakref
from collections.abc import Sequence
from typing import Any

from tinygrad_edu import loading, nn, training
from tinygrad_edu.autograd.graph import switched
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.compat import initializers, layers, losses, optimizers
from tinygrad_edu.compat import metrics as keras_metrics
from tinygrad_edu.compat.datasets import Dataset
from tinygrad_edu.compat.feeding import Feeder, joined
from tinygrad_edu.compat.layers import Layer
from tinygrad_edu.compat.modules import not_covered
from tinygrad_edu.compat.tensors import tracking
from tinygrad_edu.nn.layer import placeholders_only
from tinygrad_edu.nn.symbols import Symbol, symbols_in
from tinygrad_edu.support import several
from tinygrad_edu.support.files import PathLike
from tinygrad_edu.support.printing import printable
from tinygrad_edu.support.text import format_table
from tinygrad_edu.training import weights_file
from tinygrad_edu.training.file_names import built_in, spellings
from tinygrad_edu.training.preparation import as_callbacks
from tinygrad_edu.training.wiring import Wiring

_starts_of_sequentials = weakref.WeakSet[Symbol]()


@built_in
class Model(Layer, training.Model):
    """Subclass it, or call `Model(inputs, outputs)`."""

    _ours: Any = training.Model

    def __init__(self, *args: Any, input_dim: int | None = None, **options: Any) -> None:
        if type(self) is Model:
            options |= dict(zip(("inputs", "outputs", "name"), args, strict=False))
            args, options["inputs"] = (), _start_of(options.get("outputs"), options.get("inputs"))
        super().__init__(*args, input_dim=input_dim, **options)

    def compile(  # type: ignore[override]
        self,
        optimizer: Any = "rmsprop",
        loss: Any = None,
        metrics: Any = None,
        jit_compile: Any = None,
        run_eagerly: Any = None,
        loss_weights: Any = None,
    ) -> None:
        choice = False if run_eagerly else "auto" if jit_compile is None else jit_compile
        loss, metrics = losses.for_compile(loss), keras_metrics.for_compile(metrics)
        super().compile(optimizers.get(optimizer), loss, metrics, choice, loss_weights)

    @functools.wraps(training.Model.fit)
    def fit(self, *args: Any, **options: Any) -> Any:
        signature = inspect.signature(super().fit)
        if unknown := sorted(options.keys() - signature.parameters.keys()):
            raise TypeError(not_covered(f"fit's argument {unknown[0]}"))
        given = signature.bind(*args, **options).arguments
        if isinstance(given.get("validation_data"), Dataset):
            given["validation_data"], _ = joined(given["validation_data"])
        if isinstance(given["x"], Dataset):
            if (
                given.get("y") is not None
                or given.get("sample_weight") is not None
                or given.get("validation_split")
            ):
                raise ValueError(
                    "A dataset brings its own targets and weights, so give no y or sample_weight. In place "
                    "of validation_split, give a second dataset as validation_data."
                )
            feeder = Feeder(self, given["x"], given.pop("class_weight", None))
            given |= dict(
                zip(("x", "y", "sample_weight"), map(several.unwrapped, feeder.examples), strict=True)
            )
            given |= {"batch_size": feeder.batch_size, "shuffle": False}
            given["callbacks"] = [feeder, *as_callbacks(given.get("callbacks"), validates=True)]
        return super().fit(**given)

    def evaluate(
        self,
        x: Any,
        y: Any = None,
        batch_size: int | None = None,
        verbose: int | str = 0,
        sample_weight: Any = None,
        return_dict: bool = False,
    ) -> Any:
        if isinstance(x, Dataset):
            x, y, sample_weight = (*joined(x)[0], None, None)[:3]
        return super().evaluate(x, y, batch_size, verbose, sample_weight, return_dict)

    def predict(self, x: Any, batch_size: int | None = None, verbose: int | str = 0) -> Any:
        return super().predict(joined(x)[0][0] if isinstance(x, Dataset) else x, batch_size, verbose)

    def summary(self) -> None:
        if self.input_shape is not None or self._encoder():
            return super().summary()
        rows = [
            [
                f"{layer.name} ({type(layer).__name__})",
                "?",
                f"{layer.count_params():,}" if layer.built else "?",
            ]
            for layer in self.layers
        ]
        print(printable(f"{self} is not built yet, as it has not seen the shape of its input."))
        print(format_table(["Layer", "Output shape", "Parameters"], rows, left=2))

    def add(self, layer: nn.Layer) -> None:
        """Append a layer to a `Model(inputs, outputs)` that is a plain chain, as to a `Sequential`."""
        chain = self._as_a_chain("add")
        self._become_graph(Wiring(chain.inputs, layer(chain.outputs)))

    def without_head(self, layers: int = 1) -> training.Sequential:
        """A copy of such a chain without its last layers, as a `Sequential`."""
        chain = self._as_a_chain("without_head")
        whole = Sequential([chain.inputs, *chain.layers])
        whole._inherited_header = self._known_columns()
        return whole.without_head(layers)

    def _as_a_chain(self, method: str) -> Wiring:
        if not (self._wiring and self._wiring.is_a_chain):
            raise TypeError(
                f"{method} needs a plain chain of layers, and {self} is not one. Make a new model that ends "
                "where you want it to, as in Model(model.inputs, layer.output)."
            )
        return self._wiring

    def save_weights(self, filepath: PathLike) -> None:
        """Write the weights and the optimizer's state, in our own format, whatever the file is called."""
        weights_file.save_weights(self, filepath)

    def load_weights(self, filepath: PathLike) -> None:
        """Read those into a model of the same design, from `save_weights` or from `save`."""
        weights_file.load_weights(self, filepath)

    def train_step(self, data: Any) -> dict[str, Any]:
        with tracking():
            return super().train_step(data)

    def penalty(self) -> Tensor:
        with tracking():
            return super().penalty()


def _start_of(outputs: Any, inputs: Any) -> Any:
    """A layer that two Sequentials share has an `output` in only one of them. Either's input will do."""
    start = outputs
    while isinstance(start, Symbol) and start is not inputs and start.step and len(start.step.reads()) == 1:
        (start,) = start.step.reads()
    are_starts = all(isinstance(each, Symbol) and each in _starts_of_sequentials for each in (start, inputs))
    return start if are_starts and start.shape == inputs.shape else inputs


@built_in
class Sequential(Model, training.Sequential):
    _ours = training.Sequential
    add, without_head = training.Sequential.add, training.Sequential.without_head

    def _extend(self, layers: Any) -> None:
        layers = [_as_an_input(layer) if isinstance(layer, Symbol) else layer for layer in layers]
        first = layers[0] if layers and not self.chain else None
        if isinstance(first, Layer) and isinstance(first, nn.Normalization) and first._given_shape:
            self.input_shape = first._given_shape
        super()._extend(layers)

    def build(self, input_shape: Sequence[Any]) -> None:
        """Build every layer, keeping any weights that it has, and give it an `input` and an `output`."""
        if not placeholders_only.get():
            _starts_of_sequentials.update(symbols_in(self._wired_for(input_shape).inputs))


def _as_an_input(symbol: Symbol) -> nn.Input:
    layer = nn.Input(symbol.shape[1:], symbol.dtype)
    layer._symbol = symbol
    return layer


_SPELLINGS = {
    **layers.LAYERS,
    **layers.ACTIVATIONS,
    **losses.BY_NAME,
    "Model": Model,
    "Sequential": Sequential,
    "SGD": optimizers.SGD,
    "Adam": optimizers.Adam,
    "RMSpropWithMomentum": optimizers.RMSprop,
    "Adjusted": initializers.Initializer,
}


def load_model(filepath: PathLike, custom_objects: Any = None, compile: bool = True) -> Any:
    """`tg.load`, but the model is made of the classes that stand in for Keras's."""
    with switched(spellings, _SPELLINGS):
        model = loading.load(filepath, custom_objects or ())
    if isinstance(model, Sequential) and model.input_shape:
        model._wired_for(model.input_shape)
    if not compile:
        model.optimizer, model.loss, model.metrics = None, None, {}
    return model
