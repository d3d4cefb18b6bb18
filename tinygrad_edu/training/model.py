"""The Model: a layer that can be trained, scored and saved. To read it, begin with `train_step`."""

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
    """A network that can be trained: make it, then `compile`, `fit` and `predict`.

    A model is some layers, joined so that the outputs of one are the inputs of another. `compile` chooses
    how it will learn, `fit` trains it by calling `train_step` on one batch of examples after another, and
    `predict` uses it. A model is itself a layer, so it can be a part of a larger one. There are three ways
    to make one:

    - For layers that simply follow one another, use `tg.Sequential`. Begin with that.
    - For layers that branch, join or are used twice, describe the graph by calling them on an `nn.Input`.
      No data flows yet: each call gives a symbol, which stands for that layer's future output and can be
      used in further calls and in arithmetic. Then `tg.Model(inputs, outputs)` names where the graph begins
      and ends.
    - For complete freedom, write a subclass that creates its layers in `__init__` and uses them in `call`,
      which may take several inputs and return several outputs too.

    Args:
        inputs: Where a graph begins: one `nn.Input`, or a list or dict of them. Data is later given in the
            same form. Default: `None`, for a subclass, which has no graph.
        outputs: Where it ends: one symbol, or a list or dict of them. Targets are given, and predictions
            come back, in the same form. Default: `None`, for a subclass.
        name: What to call the model in summaries and messages. Default: `None`, the name of its class.
        dtype: The type of number for any weights that the model creates itself. The layers inside it have
            their own. Default: `None`, which means `"float32"`.
        trainable: Whether training may change the weights. Default: `True`.
        input_shape: The shape of one example, such as `(400,)`. Default: `None`, which takes it from
            `inputs`, or from the first data.

    Attributes:
        optimizer: The optimizer that `compile` chose, or None before that.
        loss: The loss that `compile` chose, or None before that.
        history: The `History` of the latest `fit`, or None before any.
        stop_training: A callback sets this to True to end `fit` early.

    Example:
        A graph with two inputs, which scores how well a film suits a user:

        >>> user, film = nn.Input((5,)), nn.Input((5,))
        >>> tower = nn.Dense(8, "tanh")  # called twice, it uses the same weights both times
        >>> model = tg.Model([user, film], 2 * nn.Dot(axes=1)([tower(user), tower(film)]))
        >>> model.predict([np.ones((3, 5)), np.ones((3, 5))]).shape, model.count_params()
        ((3, 1), 48)

        A subclass, which adds its input to what two layers make of it:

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
        """Learn from one batch of examples, by one step of gradient descent.

        It predicts, measures how wrong that was, finds the gradient of each weight, and has the optimizer
        move the weights a little. `fit` calls this again and again. To train in your own way, override it:
        write a method of this name in a subclass. Lesson 4 shows how training works.

        Args:
            data: A tuple of arrays, `(X, y)`, or `(X, y, weights)` with a weight for each example's loss. If
                `fit` got no `y`, it is `X` alone, which only a step of your own can use.

        Returns:
            A dict of figures, each one number, which `fit` averages into the history. `"loss"` is the loss
            before the weights moved, with the penalty, and `"data_loss"` is without it. Outside `fit`, it
            holds the batch's metrics too.

        Example:
            The first prediction is 0, so the loss is (0 − 2)². The step takes w and b to 0.4 each.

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
        """What training adds to the loss, to steer the model away from answers that you do not want.

        It is the sum of the penalties of the layers' regularizers, such as `nn.L2`, and of the terms that
        layers gave to `add_loss` in the latest forward pass. `fit` and `evaluate` count it, so override it
        for a penalty of your own. In a hand-written loop, add it to the loss yourself, after the forward
        pass.

        Returns:
            A tensor that holds one number, which is 0 if there are no penalties.

        Example:
            With the weights 1 and 2, the penalty is 0.1 · (1 + 4).

            >>> model = tg.Sequential([nn.Input((2,)), nn.Dense(1, kernel_regularizer=nn.L2(0.1))])
            >>> model.set_weights([[[1], [2]], [0]])
            >>> model.penalty().item()
            0.5
        """
        terms = self._penalty_terms()
        total: Tensor = sum(terms[1:], terms[0]) if terms else self._as_tensor(np.zeros(()))
        return total.named("penalty")

    def compute_metrics(self, x: Any, y: Any, y_pred: Any) -> dict[str, float]:
        """Hand one batch's targets and outputs to the metrics that `compile` chose.

        You need this only in a `train_step` of your own, so that `fit` can still report metrics such as
        accuracy. End that method with `return {"loss": loss} | self.compute_metrics(X, y, outputs)`.

        Args:
            x: The batch's inputs. They are not used, and are here so that code written for Keras runs.
            y: The batch's targets, the right answers.
            y_pred: The model's outputs for the batch.

        Returns:
            Inside `fit`, an empty dict, because a metric such as precision is computed once, on all that was
            handed over in the epoch, and goes straight into the history. Anywhere else, a dict of this
            batch's metrics by name.

        Example:
            The model doubles its input, so it is wrong by 0 and by 1.

            >>> model = tg.Sequential([nn.Input((1,)), nn.Dense(1)])
            >>> model.set_weights([[[2]], [0]])
            >>> model.compile("sgd", "mse", metrics=["mae"])
            >>> X, y = [[1], [2]], [2, 5]
            >>> model.compute_metrics(X, y, model(X))
            {'mae': 0.5}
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
        """Choose how the model will be trained: with which optimizer, on which loss, and reporting what.

        Call it once before `fit`. It trains nothing, and if you call it again to change a choice, the
        weights are kept. The loss is one number that says how wrong the predictions are, and training
        tries to lower it. The optimizer is the rule that turns the loss's gradients into changes of the
        weights. Metrics are further scores, which are only reported to you. The loss must suit the task:

        - To predict a quantity, use `"mse"`, the mean squared error, or `"mae"`, the mean absolute error.
        - For yes or no, use `"binary_crossentropy"`, the loss of logistic regression, and end the model with
          `nn.Dense(1, "sigmoid")`, which gives a probability.
        - For one class of many, use `"sparse_categorical_crossentropy"`, and end the model with
          `nn.Dense(classes, "softmax")`, which gives a probability for each class. If each target is a
          one-hot row, with a 1 for its class and a 0 for every other, use `"categorical_crossentropy"`.
        - A classifier may also end with no activation. Its outputs are then logits, raw scores of any size,
          and the loss must be told so, as in `nn.BinaryCrossentropy(from_logits=True)`.

        The metric `"accuracy"` goes by the likeliest class if each example has exactly one, and otherwise
        judges each output as a yes or no. `"categorical_accuracy"` insists on the first way, and
        `"binary_accuracy"` on the second.

        With several outputs, `loss`, `metrics` and `loss_weights` may each be a list with an entry for every
        output, or a dict by the outputs' names. Training lowers the sum of the losses, each multiplied by
        its weight. An output whose loss is None is not trained on, and needs no targets.

        Args:
            optimizer: `"sgd"`, which is plain gradient descent, `"rmsprop"` or `"adam"`; or, to choose the
                learning rate, an object such as `nn.Adam(0.01)`. Default: `"adam"`, which adapts the size of
                the step to each weight.
            loss: One of the names above, an object such as `nn.MeanSquaredError()`, or your own function of
                `(y_true, y_pred)`. Default: `None`, which is allowed only for a model with a `train_step` of
                its own.
            metrics: A list of what to report beside the loss. For classes there are `"accuracy"`,
                the share of right answers; `"precision"`, how often a yes is right; `"recall"`, how many of
                the true yeses are found; and `"auc"`, the chance that a true yes is scored above a true no.
                For quantities there are `"mse"` and `"mae"`. You may also give functions of two arrays,
                `(y, outputs)`. Default: `None`, the loss alone.
            jit_compile: This is only about speed. `fit` can write its step down as a NumPy program and
                replay that, which is quicker. A replay would not run code of your own again, such as a
                layer that you wrote, so `True` gives your word that such code does the same at every step.
                `False` never replays. Afterwards, `print(model.history.replay)` says what was done, and why.
                Default: `"auto"`, which replays if the model has no code of yours and the training is long
                enough to gain by it.
            loss_weights: For a model with several outputs, the number by which each one's loss is
                multiplied. Default: `None`, which is 1 for each.

        Example:
            This is logistic regression on two features.

            >>> model = tg.Sequential([nn.Input((2,)), nn.Dense(1, "sigmoid")])
            >>> model.compile(nn.SGD(0.1), "binary_crossentropy", metrics=["accuracy"])
            >>> history = model.fit([[0, 1], [1, 0]], [0, 1], epochs=3, verbose=0)
            >>> list(history.history)
            ['loss', 'data_loss', 'accuracy']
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
        """Train the model on examples, so that its predictions for `x` come closer to the targets `y`.

        `compile` the model first. `fit` deals the examples into small groups, called batches, and calls
        `train_step` on each, which moves every weight a little. One pass through all the examples is an
        epoch, and most models need many. Calling `fit` again carries on from the weights as they are. If
        you interrupt it, the model keeps what it has learnt. Lesson 4 shows it at work.

        A low loss on the training examples may mean only that the model has memorized them, which is called
        overfitting. To see whether it has, give a validation set: other examples, which are scored after
        each epoch and never trained on.

        The data and the design are checked before any weight changes, unless you have overridden
        `train_step`. If 100 steps or more end no better than guessing, a warning says so, and `tg.checkup`
        can tell you why.

        Args:
            x: The inputs, with a row for each example: an array, a list of lists, or a table with named
                columns. For a table with text or gaps, start the model with `nn.TableEncoder()`. For a model
                with several inputs, give a list of arrays, or a dict of them by name.
            y: The target, or right answer, of each example. A classifier's may be class numbers, counted
                from 0, or names such as "cat" and "dog". For several outputs, give a list or a dict.
                Default: `None`, which is only for a `train_step` of your own that needs no targets.
            batch_size: How many examples make one step. Smaller batches give more steps in an epoch, but
                noisier ones, and `len(x)` makes every step use all the examples. An epoch's last batch has
                what is left over. Default: `32`, which None also means.
            epochs: How many passes to make through the examples. Default: `1`, which is seldom enough.
            verbose: How much to show: 0 for nothing, 1 for a progress bar, and 2 for lines of text, about
                20 at most. Default: `1`, which also prints lines where there is no terminal or notebook.
            callbacks: A list of objects that act at fixed moments, as `tg.training.EarlyStopping` does at
                the end of each epoch. `tg.training.Callback` explains them. Default: `None`.
            validation_split: The share of the examples to set aside as the validation set, from 0 to below
                1. With 0.2 it is the last fifth of the rows, taken before any shuffling, so shuffle sorted
                data yourself first. Default: `0.0`, which sets none aside.
            validation_data: A validation set of your own, `(X_cv, y_cv)` or `(X_cv, y_cv, weights)`, in
                place of `validation_split`. Default: `None`.
            shuffle: Whether to deal the examples in a new random order in each epoch. Default: `True`.
            class_weight: A dict that makes some classes count for more, which helps if they are rare. With
                `{1: 10}` or `{"cat": 10}`, the loss of each example of that class is multiplied by 10.
                `"balanced"` makes every class, as a whole, count as much as any other. Default: `None`, so
                that all examples count alike.
            sample_weight: A number for each example, by which its loss is multiplied. Default: `None`, which
                is 1 for each.

        Returns:
            A `History`, which is also kept as `model.history`. Its `.history` is a dict with a list for each
            figure, such as `"loss"` and `"val_loss"`, that holds its value in each epoch. `tg.plot(history)`
            draws them.

        Example:
            One unit learns the line y = 2x + 1 from four points, and is validated on a fifth.

            >>> X, y = [[0], [1], [2], [3]], [1, 3, 5, 7]
            >>> model = tg.Sequential([nn.Dense(1)])
            >>> model.compile(nn.SGD(0.1), "mse")
            >>> history = model.fit(X, y, epochs=200, validation_data=([[4]], [9]), verbose=0)
            >>> round(history.history["val_loss"][-1], 3)
            0.0
            >>> model.predict([[10]]).round(1)
            array([[21.]], dtype=float32)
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
        """Measure the model's loss and metrics on some examples, without training on them.

        Use it on examples that `fit` has not seen, to learn how well the model will do on new ones. The loss
        and the metrics are those that `compile` chose, and the loss includes any penalty. Layers that act
        only in training, such as dropout, are off.

        Args:
            x: The inputs, with a row for each example, in any form that `fit` takes.
            y: The target, or right answer, of each example.
            batch_size: How many examples go through the model at once. Lower it if memory runs short.
                Default: `None`, which chooses by the size of an example.
            verbose: With 1 or 2, the results are printed too. Default: `0`, which prints nothing.
            sample_weight: A number for each example, by which its loss is multiplied. It does not affect the
                metrics. Default: `None`, which is 1 for each.
            return_dict: Whether to return a dict of the figures by name, which also has `"data_loss"`, the
                loss without the penalty. Default: `False`.

        Returns:
            The loss, as one number; or, if there are metrics, the list `[loss, *metrics]`; or the dict. With
            several outputs, the loss of each follows the whole loss in the list.

        Example:
            The model doubles its input, so it is wrong by 0 and by 3. The mean squared error is 9 / 2.

            >>> model = tg.Sequential([nn.Input((1,)), nn.Dense(1)])
            >>> model.set_weights([[[2]], [0]])
            >>> model.compile("sgd", "mse", metrics=["mae"])
            >>> model.evaluate([[1], [2]], [2, 7])
            [4.5, 1.5]
            >>> model.evaluate([[1], [2]], [2, 7], return_dict=True)
            {'loss': 4.5, 'data_loss': 4.5, 'mae': 1.5}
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
        """Run examples through the model, and give the last layer's outputs for each.

        It trains nothing, and layers that act only in training, such as dropout, are off. Prepare the inputs
        exactly as you prepared the training set. A classifier's outputs are often logits, raw scores of any
        size: `predict_proba` gives probabilities instead, and `predict_classes` the likeliest class.

        Args:
            x: The inputs, with a row for each example, in any form that `fit` takes. Even one example must
                be a row in a batch: write `X[:1]`, and not `X[0]`.
            batch_size: How many examples go through the model at once. Lower it if memory runs short.
                Default: `None`, which chooses by the size of an example.
            verbose: It has no effect, because `predict` is always silent. Default: `0`.

        Returns:
            A NumPy array with a row for each example, such as `(m, units)` for `m` examples if the last layer
            is dense. A model with several outputs gives a list or a dict of arrays.

        Example:
            This model computes 2x + 1.

            >>> model = tg.Sequential([nn.Input((1,)), nn.Dense(1)])
            >>> model.set_weights([[[2]], [1]])
            >>> model.predict([[0], [10]])
            array([[ 1.],
                   [21.]], dtype=float32)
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
        """Print a table of the layers, with each one's output shape and number of parameters.

        Parameters are the numbers in a layer's weights and biases, and the trainable ones are those that
        `fit` may change. `None` in a shape stands for the number of examples, which may be anything. The
        model must know the shape of its input, so start it with `nn.Input`, or `build` or `fit` it first.

        Example:
            The first layer has 2 · 3 weights and 3 biases.

            >>> tg.Sequential([nn.Input((2,)), nn.Dense(3, "relu"), nn.Dense(1)]).summary()
            Sequential, input (None, 2)
            Layer            Output shape  Parameters
            ─────────────────────────────────────────
            dense (Dense)    (None, 3)              9
            dense_1 (Dense)  (None, 1)              4
            Total parameters: 13 (13 trainable)
        """
        print(summary.table(self))

    def save(self, path: PathLike) -> None:
        """Write the model to one file, from which `tg.load` makes it again.

        The file holds the architecture, which is the layers and how they are joined; the weights; the
        choices of `compile`; and the optimizer's state, which is what it remembers of earlier steps. So the
        loaded model can predict, or carry on training where this one stopped. The file holds no code.

        Numbers, text, arrays and tensors that you keep in attributes, such as `model.scale = 5`, are saved
        too, so delete any private data from them before you share the file. Before it writes, `save` builds
        the model again as `tg.load` will, and warns of anything that does not come out the same, such as a
        function that you attached after creating the model.

        Args:
            path: Where to write, such as `"model.safetensors"`. A file that is already there is replaced.
                The format is safetensors whatever the name; for ONNX, use `tg.deploy.export_onnx`.

        Raises:
            RuntimeError: If the model has no weights yet. Build it or fit it first.

        Example:
            >>> import tempfile
            >>> model = tg.Sequential([nn.Input((2,)), nn.Dense(1)])
            >>> with tempfile.TemporaryDirectory() as folder:
            ...     model.save(f"{folder}/model.safetensors")
            ...     again = tg.load(f"{folder}/model.safetensors")
            >>> np.array_equal(again.predict([[1, 2]]), model.predict([[1, 2]]))
            True
        """
        saving.save(self, path)

    def to(self, device: str) -> Self:
        """Move the weights and the optimizer's state to a graphics card, or back.

        A graphics card, or GPU, does the arithmetic of a large network faster than the main processor does.
        Nothing else in your program has to change: `fit` and `predict` still take NumPy arrays, and
        `predict` still returns them.

        Args:
            device: `"cuda"` for an NVIDIA GPU, which needs the CuPy package, or `"cpu"` for the main
                processor, where every model begins.

        Returns:
            The model itself, and not a copy.

        Example:
            >>> model = tg.Sequential([nn.Input((2,)), nn.Dense(1)])
            >>> model.to("cuda").device  # doctest: +SKIP
            'cuda'
            >>> model.to("cpu").device
            'cpu'
        """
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
