"""The Model: a layer that can be trained, scored and saved."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from tinygrad_edu.autograd.graph import scope, set_recording
from tinygrad_edu.autograd.op import Function
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import losses, optimizers
from tinygrad_edu.nn.attributes import walk
from tinygrad_edu.nn.layer import Layer
from tinygrad_edu.nn.optimizer import Optimizer
from tinygrad_edu.support import tables
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.devices import on_host
from tinygrad_edu.support.errors import look_up, whole_number
from tinygrad_edu.support.input_summary import Histograms, InputSummary, sample_rows
from tinygrad_edu.support.model_file import PathLike
from tinygrad_edu.training import metrics as metric_functions
from tinygrad_edu.training import saving, summary
from tinygrad_edu.training.callbacks import Callback, History, check_no_validation_is_watched, format_logs
from tinygrad_edu.training.checks import check_design
from tinygrad_edu.training.epochs import run_epochs, score
from tinygrad_edu.training.examples import Batch, hold_out, outputs_in_batches, weights_by_class

PROBE_ROWS, PROBE_VALUES = 32, 2**15  # the most that is run through a model to check it


class Model(Layer):
    """Subclass this and define `call`, or use `Sequential`. Then `compile`, `fit` and `predict`.

    >>> class Residual(tg.Model):
    ...     def __init__(self):
    ...         self.hidden, self.back = nn.Dense(8, "relu"), nn.Dense(2)
    ...     def call(self, x):
    ...         return x + self.back(self.hidden(x))
    >>> Residual().predict([[1, 2]]).shape
    (1, 2)
    """

    _casts_input = False  # its layers do, each to its own dtype
    loss: losses.Loss | None = None
    optimizer: Optimizer | None = None
    metrics: Mapping[str, metric_functions.Metric] = {}
    history: History | None = None
    stop_training = False
    feature_names: Sequence[str] | None = None
    _saved_summary: InputSummary | None = None
    _training_sample: Array = None
    _design_checked = False

    def __call__(self, x: Any, *more: Any, training: bool | None = None, **options: Any) -> Tensor:
        if self.feature_names and not isinstance(x, Tensor):
            x = tables.in_column_order(x, self.feature_names)
        outputs = Layer.__call__(self, x, *more, training=training, **options)
        if training and not self._design_checked and scope.get() is None:
            self._design_checked = True  # so that a hand-written loop is checked too, once
            check_design(self, outputs)
        return outputs

    def build(self, input_shape: Sequence[Any]) -> None:
        """Create any missing weights for inputs of this shape, such as `(None, 400)`."""
        if type(self).build is Model.build:
            if len(input_shape) < 2:
                raise ValueError(f"The shape needs a batch axis first: {(None, *input_shape)}.")
            with set_recording(False):
                self(summary.blank_example(input_shape))

    def _build_once(self, input_shape: Sequence[Any]) -> None:
        if type(self).build is not Model.build:
            self.build(input_shape)
        Layer.build(self, input_shape)  # the layers inside build themselves as the input arrives

    @property
    def input_dtype(self) -> np.dtype[Any]:
        return self.layers[0].input_dtype if self.layers else self.dtype

    @property
    def layers(self) -> list[Layer]:
        """The layers directly inside the model, in order, without any `Input`."""
        return self._inner_layers()

    @layers.setter
    def layers(self, value: Any) -> None:
        raise AttributeError(
            "A model lists its own `layers`. Keep yours under another name, such as self.hidden."
        )

    def _inner_layers(self) -> list[Layer]:
        inside = (place.value for place in walk(self, Layer) if place.owner is self)
        return list(dict.fromkeys(value for value in inside if isinstance(value, Layer)))

    def get_layer(self, name: str | None = None, index: int | None = None) -> Layer:
        """A layer by its name, as `summary` shows it, or by its position."""
        if index is not None:
            return self.layers[index]
        return look_up("layer", name, summary.layers_by_name(self.layers))

    def penalty(self) -> Tensor:
        """The sum of the regularizers' penalties, to add to the loss in a hand-written loop."""
        parts = [regularizer(weight) for weight, regularizer in self._penalized_weights().items()]
        total: Tensor = sum(parts[1:], parts[0]) if parts else self._as_tensor(np.zeros(()))
        return total.named("penalty")

    def compile(
        self,
        optimizer: Optimizer | str = "adam",
        loss: losses.Loss | Function | str | None = None,
        metrics: Sequence[metric_functions.Metric] | None = None,
    ) -> None:
        """Choose how to train. Each choice is an object, or its Keras name.

        The metrics are `"accuracy"`, `"precision"`, `"recall"`, `"mse"`, `"mae"`, or functions of
        `(y, outputs)`. The weights are kept.
        """
        if loss is None:
            raise ValueError(
                'compile() needs a loss: "mse" for a quantity, "binary_crossentropy" for yes or '
                'no, or "sparse_categorical_crossentropy" for one class of many.'
            )
        chosen = metric_functions.by_name(
            [metrics] if isinstance(metrics, str) or callable(metrics) else metrics or []
        )
        self.optimizer, self.loss, self.metrics = (optimizers.get(optimizer), losses.get(loss), chosen)

    def fit(
        self,
        x: Any,
        y: Any,
        batch_size: int | None = 32,
        epochs: int = 1,
        verbose: int | str = 1,
        callbacks: Sequence[Callback] | None = None,
        validation_split: float = 0.0,
        validation_data: Sequence[Any] | None = None,
        shuffle: bool = True,
        class_weight: Mapping[int, float] | None = None,
        sample_weight: Any = None,
    ) -> History:
        """Train for `epochs` passes over the examples, a step for each batch. Arguments are Keras's.

        The data and the design are checked before any weight changes. Calling it again carries on training.
        """
        batch_size = whole_number("batch_size", 32 if batch_size is None else batch_size)
        epochs = whole_number("epochs", epochs, minimum=0)
        listeners = [callbacks] if isinstance(callbacks, Callback) else list(callbacks or [])
        if not all(isinstance(listener, Callback) for listener in listeners):
            raise TypeError("callbacks must be a list of Callback objects, as in [EarlyStopping()].")
        if validation_data is not None and (validation_split or len(validation_data) not in (2, 3)):
            raise ValueError("Give either validation_data=(X_cv, y_cv) or validation_split.")

        if validation_data is None and not validation_split:
            check_no_validation_is_watched(listeners)

        training, probe = self._examples(x, y, sample_weight)
        assert self.loss is not None
        if not probe.requires_grad:
            raise RuntimeError(
                "There is nothing to train: no trainable weight affects the outputs. Unfreeze a "
                "layer, and check that call() does not leave the graph through .numpy()."
            )
        check_design(self, probe)
        self._design_checked = True
        self.feature_names = self._known_columns() or tables.column_names(x)
        validation = None if validation_data is None else self._examples(*validation_data)[0]
        if validation_split:
            training, validation = hold_out(training, validation_split, self.loss)
        if class_weight is not None:
            weights = weights_by_class(class_weight, training.y, self.loss, max(probe.shape[-1], 2))
            weights = weights if training.weights is None else weights * training.weights
            training = training._replace(weights=weights.astype(probe.dtype))

        self._training_sample = training.X[sample_rows(training.X)]
        self.history, self.stop_training = History(), False
        listeners.append(self.history)
        for listener in listeners:
            listener.model = self
        run_epochs(self, training, validation, range(epochs), batch_size, shuffle, listeners, verbose)
        return self.history

    def evaluate(
        self,
        x: Any,
        y: Any,
        batch_size: int | None = None,
        verbose: int | str = 0,
        sample_weight: Any = None,
        return_dict: bool = False,
    ) -> Any:
        """The loss, penalty included; with metrics, the list `[loss, *metrics]`; or a dict of all."""
        size = None if batch_size is None else whole_number("batch_size", batch_size)
        results = score(self, self._examples(x, y, sample_weight)[0], size)
        if verbose:
            print(format_logs(results))
        if return_dict:
            return results
        del results["data_loss"]
        return list(results.values()) if self.metrics else results["loss"]

    def predict(self, x: Any, batch_size: int | None = None, verbose: int | str = 0) -> Array:
        """The last layer's outputs for each example, as an array. It is silent and trains nothing."""
        size = None if batch_size is None else whole_number("batch_size", batch_size)
        with set_recording(False):
            parts = [
                on_host(outputs.data) for _, outputs in outputs_in_batches(self, self._read_inputs(x), size)
            ]
        return np.concatenate(parts)

    def to(self, device: str) -> Self:
        """Move the weights and the optimizer's state to `"cuda"`, which needs CuPy, or back to `"cpu"`."""
        super().to(device)
        if self.optimizer:
            self.optimizer.load_states(self.optimizer.states())  # it repacks beside the weights
        return self

    def summary(self) -> None:
        """Print each layer's output shape and number of parameters."""
        print(summary.table(self))

    def save(self, path: PathLike) -> None:
        """Write the architecture, the weights and the optimizer's state to one file, for `tg.load`."""
        saving.save(self, path)

    def _input_summary(self) -> InputSummary | None:
        """What the training inputs, and the predictions for them, are like."""
        if self._training_sample is None:
            return self._saved_summary
        predictions = self.predict(self._training_sample)
        return InputSummary(Histograms.of(self._training_sample), Histograms.of(predictions))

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

    def _examples(self, x: Any, y: Any, sample_weight: Any = None) -> tuple[Batch, Tensor]:
        """The checked examples, and the outputs for a few of them, which show what the model gives."""
        if self.loss is None:
            raise RuntimeError('Choose a loss first, as in model.compile(loss="mse").')
        X, y = self._read_inputs(x), tables.as_numbers(y, "y")
        tables.check_same_length(X, y)
        few = np.linspace(
            0, len(X) - 1, min(len(X), max(PROBE_VALUES // X[0].size, 2), PROBE_ROWS), dtype=int
        )
        with set_recording(True):
            probe = self(X[few], training=False)
        self.loss.check_outputs(probe)
        targets = self.loss.targets(y, (len(X), *probe.shape[1:]), probe.dtype)
        metric_functions.check_suitable(self.metrics, self.loss, targets, probe)
        if sample_weight is not None:
            sample_weight = losses.read_weights(sample_weight, len(X)).astype(probe.dtype)
        return Batch(X, targets, sample_weight), probe
