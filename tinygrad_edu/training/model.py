"""The Model: a layer that can be trained, scored and saved."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np

from tinygrad_edu.autograd.graph import set_recording
from tinygrad_edu.autograd.op import Function, plain
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import Loss, Optimizer, optimizers
from tinygrad_edu.support import nested, several
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.devices import on_host
from tinygrad_edu.support.errors import whole_number
from tinygrad_edu.support.files import PathLike
from tinygrad_edu.support.input_summary import Histograms, InputSummary
from tinygrad_edu.support.printing import printable
from tinygrad_edu.support.several import Several
from tinygrad_edu.training import loop, preparation, saving, summary
from tinygrad_edu.training.answering import Answering
from tinygrad_edu.training.attempt import Attempt
from tinygrad_edu.training.callbacks import Callback, History, format_logs
from tinygrad_edu.training.checks import (
    check_finite,
    checked_penalty,
)
from tinygrad_edu.training.examples import outputs_in_batches
from tinygrad_edu.training.failure import has_failed_to_train
from tinygrad_edu.training.file_names import built_in
from tinygrad_edu.training.input_scale import InputScale
from tinygrad_edu.training.metrics import Metric
from tinygrad_edu.training.outputs import Choices, names_of
from tinygrad_edu.training.own_step import has_own_step
from tinygrad_edu.training.reading import read_batch
from tinygrad_edu.training.scoreboard import loss_figures, report

UNSET: Any = None  # until compile()


@built_in
class Model(Answering):
    """A network that can be trained. Make one in any of three ways, then `compile`, `fit` and `predict`.

    For layers that simply follow one another, use `tg.Sequential`. For any other graph, call layers on an
    `nn.Input`. No data flows yet: each call gives a symbol, which stands for that layer's future output and
    can be used in further calls and in arithmetic. Then name where the graph begins and ends:

    >>> user, film = nn.Input((5,)), nn.Input((5,))
    >>> tower = nn.Dense(8, "tanh")  # called twice, it uses the same weights both times
    >>> model = tg.Model([user, film], 2 * nn.Dot(axes=1)([tower(user), tower(film)]))
    >>> model.predict([np.ones((3, 5)), np.ones((3, 5))]).shape, model.count_params()
    ((3, 1), 48)

    `inputs` and `outputs` are each one symbol, or a list or dict of them, and the data is given in the same
    form. For complete freedom, subclass this and define `call`, which may take and return several too:

    >>> class Residual(tg.Model):
    ...     def __init__(self):
    ...         self.hidden, self.back = nn.Dense(8, "relu"), nn.Dense(2)
    ...     def call(self, x):
    ...         return x + self.back(self.hidden(x))
    >>> Residual().predict([[1, 2]]).shape
    (1, 2)
    """

    loss: Loss = UNSET
    optimizer: Optimizer = UNSET
    metrics: Mapping[str, Metric] = {}
    history: History | None = None
    jit_compile: bool | str = "auto"
    stop_training = False

    def train_step(self, data: Any) -> dict[str, Any]:
        """Learn from one batch. `fit` calls this again and again; override it to train in your own way.

        `data` is a tuple of arrays, `(X, y)` or `(X, y, weights)`. If `fit` got no `y`, it is `X` alone.
        The result is a dict of figures, each one number, which `fit` averages into the history.

        >>> model = tg.Sequential([nn.Dense(1, kernel_initializer="zeros")])
        >>> model.compile(nn.SGD(0.1), "mse")
        >>> [round(model.train_step(([[1]], [2]))["loss"], 2) for _ in range(3)]
        [4.0, 1.44, 0.52]
        """
        X, y, weights = read_batch(self, data)
        self.zero_grad()

        outputs = self(X, training=True)  # forward
        data_loss = self.loss(y, outputs, weights)  # how wrong is it?
        loss = check_finite(data_loss + checked_penalty(self.penalty()))
        loss.backward()  # which way should each weight move?
        self.optimizer.step(self.parameters())  # move it a little

        return loss_figures(loss, data_loss) | report(self, y, outputs)

    def penalty(self) -> Tensor:
        """What is added to the loss: the regularizers' penalties, and the terms of `add_loss`.

        `fit` and `evaluate` count it, so override it for a penalty of your own. In a hand-written loop, add
        it to the loss yourself, after the forward pass.
        """
        terms = self._penalty_terms()
        total: Tensor = sum(terms[1:], terms[0]) if terms else self._as_tensor(np.zeros(()))
        return total.named("penalty")

    def compute_metrics(self, x: Any, y: Any, y_pred: Any) -> dict[str, float]:
        """For a `train_step` of your own: hand one batch's targets and outputs to the compiled metrics.

        Inside `fit` the result is empty, because a metric such as precision is computed once, on all that
        was handed over in the epoch, and goes straight into the history. Anywhere else it holds this batch's
        metrics. The inputs `x` are not used; they are here so that code written for Keras runs.
        """
        return report(self, y, y_pred)

    def compile(
        self,
        optimizer: Optimizer | str = "adam",
        loss: Loss | Function | str | Sequence[Any] | Mapping[str, Any] | None = None,
        metrics: Sequence[Any] | Mapping[str, Any] | None = None,
        jit_compile: bool | str = "auto",
        loss_weights: Sequence[float] | Mapping[str, float] | None = None,
    ) -> None:
        """Choose how to train. Each choice is an object, or a name.

        The optimizer turns gradients into steps: `"sgd"`, `"rmsprop"`, `"adam"`, or such as `nn.Adam(0.01)`.
        The loss says how wrong a prediction is: `"mse"`, `"mae"`, `"binary_crossentropy"`,
        `"sparse_categorical_crossentropy"`, `"categorical_crossentropy"`, or a function `(y_true, y_pred)`.
        Metrics are only reported: `"accuracy"`, `"precision"`, `"recall"`, `"auc"`, `"mse"`, `"mae"`, or
        functions of `(y, outputs)`. `"accuracy"` goes by the likeliest class if each example has exactly one,
        and otherwise judges each output as a yes or no; `"categorical_accuracy"` and `"binary_accuracy"`
        insist on one way.

        With several outputs, `loss`, `metrics` and `loss_weights` may each be a list with an entry for every
        output, or a dict by the outputs' names. Training lowers the sum of the losses, each multiplied by its
        weight. An output whose loss is None is not trained on, and needs no targets.

        The weights are kept. Only a model with a `train_step` of its own may have no loss.

        `jit_compile` is only about speed. With `"auto"`, `fit` writes its step down as a NumPy program and
        replays that, unless the model has code of your own, which a replay would not run again. `True` gives
        your word that such code does the same at every step, and `False` never replays. Afterwards,
        `print(model.history.replay)` says what was done, and why.
        """
        jit_compile = preparation.read_jit_compile(jit_compile)
        if loss is None and not has_own_step(self):
            raise ValueError(
                'compile() needs a loss: "mse" for a quantity, "binary_crossentropy" for yes or '
                'no, or "sparse_categorical_crossentropy" for one class of many.'
            )
        metrics = list(metrics) if isinstance(metrics, Iterator) else metrics
        optimizer, choices = optimizers.get(optimizer), Choices(loss, loss_weights, metrics)
        must_wait = choices.are_for_several and not (self._wiring or self._output_names)
        self.loss, self.metrics = (UNSET, {}) if must_wait else choices.for_model(self, self._output_names)
        self._choices = None if self._wiring else choices
        self.optimizer, self.jit_compile, self._attempt = optimizer, jit_compile, None

    def fit(
        self,
        x: Any,
        y: Any = None,
        batch_size: int | None = 32,
        epochs: int = 1,
        verbose: int | str = 1,
        callbacks: Sequence[Callback] | None = None,
        validation_split: float = 0.0,
        validation_data: Sequence[Any] | None = None,
        shuffle: bool = True,
        class_weight: Mapping[Any, float] | str | None = None,
        sample_weight: Any = None,
    ) -> History:
        """Train for `epochs` passes over the examples, calling `train_step` on each batch.

        - `x` has a row for each example, and `y` the target of each. A classifier's targets may be names,
          such as "cat" and "dog". For a table with text or gaps, start the model with `nn.TableEncoder()`.
          For a model with several inputs or outputs, `x` or `y` is a list of arrays, or a dict by name.
        - `batch_size` examples make one step. `shuffle` deals them in a new order in each epoch.
        - `verbose` is 0 for silence, 1 for a progress bar, and 2 for lines.
        - `callbacks` are run at fixed moments, as `EarlyStopping` is at the end of each epoch.
        - `validation_data=(X_cv, y_cv)` is scored after each epoch, and never trained on. In its place,
          `validation_split=0.2` sets the last fifth of the examples aside.
        - `sample_weight` multiplies each example's loss, and `class_weight={1: 10}` or `{"cat": 10}` that of
          a whole class. `class_weight="balanced"` makes every class count as much as any other.

        The data and the design are checked before any weight changes, unless you have overridden
        `train_step`. If 100 steps or more end no better than guessing, a warning says so, and `tg.checkup`
        can tell you why. Calling `fit` again carries on training.
        """
        batch_size = preparation.read_batch_size(batch_size) or 32
        epochs = whole_number("epochs", epochs, minimum=0)
        listeners = preparation.as_callbacks(callbacks, validation_data is not None or bool(validation_split))
        with preparation.learning_the_table(self, x, y, validation_split, verbose):
            training, validation, probe = preparation.training_and_validation(
                self, (x, y, sample_weight), class_weight, validation_split, validation_data
            )
        self.history, self.stop_training = History(), False
        attempt = self._attempt = self._attempt or Attempt()
        attempt.batch_size = min(batch_size, len(training.X))
        attempt.shuffle, attempt.class_weight = bool(shuffle), class_weight
        attempt.look_ahead(self, training, validation, probe)
        listeners.append(self.history)
        for listener in listeners:
            listener.model = self
        self.zero_grad()
        try:
            loop.train(self, training, validation, epochs, batch_size, shuffle, listeners, verbose)
        except KeyboardInterrupt as interrupt:
            interrupt.add_note("The model keeps what it has learnt; model.history has the record.")
            raise
        finally:
            self.zero_grad()
        attempt.review(self)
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
        """The loss, penalty included; with metrics, the list `[loss, *metrics]`; or a dict of all.

        With several outputs, the loss of each follows the whole loss in the list.
        """
        size = preparation.read_batch_size(batch_size)
        examples = preparation.checked(self, x, y, sample_weight).examples
        results = loop.score(self, examples, size)
        self._check_scale(examples.X)
        if verbose:
            print(printable(format_logs(results)))
        if return_dict:
            return results
        del results["data_loss"]
        return list(results.values()) if len(results) > 1 else results["loss"]

    def predict(self, x: Any, batch_size: int | None = None, verbose: int | str = 0) -> Array:
        """The last layer's outputs for each example, as an array. It is silent and trains nothing.

        A model with several outputs gives a list or a dict of arrays.
        """
        size = preparation.read_batch_size(batch_size)
        X, batches = self._read_inputs(x), []
        with set_recording(False):
            for _, outputs in outputs_in_batches(self, X, size):  # call() may squeeze a batch of one
                batches.append([np.atleast_1d(on_host(plain(each))) for each in nested.leaves(outputs)])
        self._check_scale(X)
        joined = map(np.concatenate, zip(*batches, strict=True))
        return nested.mapped(lambda _: next(joined), outputs)

    def summary(self) -> None:
        """Print each layer's output shape and number of parameters."""
        print(summary.table(self))

    def save(self, path: PathLike) -> None:
        """Write the architecture, the weights and the optimizer's state to one file, for `tg.load`.

        Numbers, text, arrays and tensors that you keep in attributes, such as `model.scale = 5`, are saved
        too, so delete any private data from them before you share the file. Before it writes, `save` builds
        the model again as `tg.load` will, and warns of anything that does not come out the same, such as a
        function that you attached after creating the model.
        """
        saving.save(self, path)

    def to(self, device: str) -> Self:
        """Move the weights and the optimizer's state to `"cuda"`, which needs CuPy, or back to `"cpu"`."""
        super().to(device)
        if self.optimizer:
            self.optimizer.load_states(self.optimizer.states())  # which moves them beside the weights
        return self

    # Bookkeeping.

    _bookkeeping = (
        *Answering._bookkeeping,
        *("history", "jit_compile", "stop_training", "_saved_summary", "_training_sample"),
        *("_attempt", "_input_scale", "_choices"),
    )
    _choices: Choices | None = None  # of compile, until a call has shown how many outputs there are
    _saved_summary: InputSummary | None = None
    _training_sample: Array = None
    _attempt: Attempt | None = None
    _input_scale: InputScale | None = None

    def _match_losses_to(self, outputs: Any) -> None:
        """A subclass shows how many outputs it has only by being called."""
        if not self._wiring:
            names = names_of(outputs)
            if self._choices and (names or self._output_names or self._choices.are_for_several):
                self.loss, self.metrics = self._choices.for_model(self, names)
            if names != self._output_names:
                self._output_names = names
            self._choices = None

    def _has_failed_to_train(self, x: Any, y: Any) -> bool:
        """For `diagnose_model`, which lives on a floor below."""
        return has_failed_to_train(self, x, y)

    def _check_scale(self, X: Array, name: str = "X") -> None:
        if self._input_scale:
            self._input_scale.check(X, name)

    def _input_summary(self) -> InputSummary | None:
        """What the training inputs, and the predictions for them, are like."""
        if isinstance(self._training_sample, Several) or self._output_names:
            return None
        if self._training_sample is None or not self._takes(self._training_sample.shape):
            return self._saved_summary
        predictions = self.predict(self._training_sample)
        return InputSummary(Histograms.of(self._training_sample), Histograms.of(predictions))

    def _takes(self, shape: Sequence[int]) -> bool:
        """A `train_step` of the user's own, such as a GAN's, may never give its examples to `call`."""
        own = self.input_shape
        return not has_own_step(self) or (several.is_one_shape(own) and tuple(own[1:]) == tuple(shape[1:]))
