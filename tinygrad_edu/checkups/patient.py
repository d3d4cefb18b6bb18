"""What is examined: a copy of the model, as it stands and as it started, and a sample of the examples."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from tinygrad_edu.autograd.graph import ancestors
from tinygrad_edu.autograd.ops.traits import WEIGHTED_SUMS
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import BatchNormalization, initializers
from tinygrad_edu.nn.holder import walk
from tinygrad_edu.support import frames, several, tables
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import MistakeWarning, whole_number
from tinygrad_edu.support.rows import take_rows
from tinygrad_edu.support.several import Several
from tinygrad_edu.training import Model, preparation, reading
from tinygrad_edu.training.attempt import Attempt, steps_taken
from tinygrad_edu.training.checks import LARGE_INPUTS, check_batches_have_a_spread
from tinygrad_edu.training.examples import Batch, weights_by_class
from tinygrad_edu.training.guessing import Guess
from tinygrad_edu.training.twins import check_is_separate, twin_of

SAMPLE_ROWS, SAMPLE_VALUES = 2_048, 4_000_000
FEWEST_TO_SHARE = 100  # rows; of fewer, none are held out
# Work is counted in multiplications and not in seconds, so that every machine gives the same answer.
TRIAL_WORK = 3e9  # what a trial aims at, by its number of steps
MOST_STEP_WORK = 3e9  # a model whose one step takes more is refused
FEWEST_STEPS, MOST_STEPS = 30, 300


class Patient:
    """Trials train on the `seen` examples. The `unseen` ones tell learning from memorizing."""

    def __init__(self, model: Any, X: Any, y: Any, validation_data: Any, batch_size: int | None) -> None:
        self.as_it_stands = twin = twin_of(model)
        attempt = model._attempt or Attempt()
        self.is_weighted, self.was_shuffled = attempt.class_weight is not None, attempt.shuffle
        X, y, validation_data = _read_if_several(twin, X, y, validation_data)
        with preparation.learning_the_table(twin, X, y):
            self.examples, self.probe = _sample(twin, X, y, attempt)
        self.validation = (
            None
            if validation_data is None
            else _sample(twin, validation_data[0], validation_data[1], attempt)[0]
        )
        self.column_names = None if isinstance(X, Several) else twin._input_names() or frames.column_names(X)
        check_is_separate(model, self.probe)

        m = len(self.examples.X)
        cut = m if m < FEWEST_TO_SHARE else m * 3 // 4
        self.seen = self.examples.rows(slice(cut))
        self.unseen = self.examples.rows(slice(cut, m)) if cut < m else None
        size = attempt.batch_size if batch_size is None else whole_number("batch_size", batch_size)
        self.batch_size = min(size, cut)

        self.notes = _what_fit_would_say(twin, self.examples, size, attempt)
        self.guess = Guess(twin, self.seen, self.probe, self.batch_size)
        self.steps = _steps_in_a_trial(twin, self.probe, self.batch_size)
        self.steps_trained = steps_taken(twin)
        self.at_the_start = _rewound(twin, model._attempt)

    @property
    def has_plain_features(self) -> bool:
        """Whether X is one array that may be rescaled or blanked, as the ids of an embedding may not."""
        return not (isinstance(self.examples.X, Several) or self.as_it_stands._keeps_integers())

    @property
    def labels(self) -> Array | None:
        """Each example's class, if it has exactly one."""
        y, task = self.examples.y, self.as_it_stands.loss.task
        if y[0].size > 1:
            return y.argmax(1) if task == "categorical" and y.shape[1:] == self.probe.shape[1:] else None
        has_classes = task == "categorical" or self.probe.size > len(self.probe) or len(np.unique(y)) == 2
        return y.ravel() if has_classes else None


def check_arguments(model: Any, X: Any, y: Any, validation_data: Sequence[Any] | None) -> None:
    if not isinstance(model, Model):
        raise TypeError(
            f"checkup examines a network, a tg.Sequential or tg.Model, and not a {type(model).__name__}. For "
            "trees and other models, use tg.evaluation.diagnose_model."
        )
    model._check_has_one_output("checkup")
    if model.loss is None:
        raise RuntimeError(
            "checkup needs to know how the model is trained. First compile it with your optimizer and loss, "
            'as in model.compile(nn.Adam(0.001), "mse"). Do so even if you train it in a loop of your own: '
            "compiling leaves the weights as they are."
        )
    if validation_data is not None and not (
        isinstance(validation_data, tuple | list) and len(validation_data) in (2, 3)
    ):
        raise ValueError("validation_data must be a pair, as in validation_data=(X_cv, y_cv).")
    for inputs, targets in [(X, y), *([] if validation_data is None else [validation_data[:2]])]:
        if not (hasattr(inputs, "__len__") and hasattr(targets, "__len__")):
            raise TypeError(
                "checkup needs the examples X and their targets y, as in tg.checkup(model, X, y)."
            )
        if not (several.could_be_several(inputs) or several.could_be_several(targets) or model._wiring):
            tables.check_same_length(inputs, targets)


def _read_if_several(twin: Any, X: Any, y: Any, validation_data: Any) -> tuple[Any, Any, Any]:
    """Rows can be drawn from several inputs only once it is known that this is what they are."""
    if twin._encoder() or not (several.could_be_several(X) or several.could_be_several(y) or twin._wiring):
        return X, y, validation_data
    with preparation.learning_the_table(twin, X, y):
        read = preparation.checked(twin, X, y).examples
    twin._check_has_one_output("checkup")
    if not isinstance(read.X, Several):
        return X, y, validation_data
    return read.X, read.y, None if validation_data is None else reading.read(twin, *validation_data[:2])


def _sample(twin: Any, X: Any, y: Any, attempt: Attempt) -> tuple[Batch, Tensor]:
    """Some rows in a random order, and a few outputs. No other row is trained on or scored."""
    m = tables.count_rows(X)
    order = np.random.default_rng(0).choice(m, min(m, SAMPLE_ROWS), replace=False)
    try:
        first = preparation.checked(twin, _rows(X, order[:1]), _rows(y, order[:1]))
        order = order[: max(SAMPLE_VALUES // max(first.examples.X.size, first.probe.size), FEWEST_TO_SHARE)]
        examples, targets, probe = preparation.checked(twin, _rows(X, order), _rows(y, order))
    except ValueError:
        preparation.checked(twin, X, y)  # which finds the same fault, and names the row by its real number
        raise
    if attempt.class_weight is not None:
        weights = weights_by_class(twin, attempt.class_weight, targets, probe.shape[-1])
        examples = examples._replace(weights=weights)
    return examples, probe


def _what_fit_would_say(twin: Any, examples: Batch, batch_size: int, attempt: Attempt) -> list[str]:
    """Its warnings about the design, which name faults that no kind of finding covers."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        preparation.training_and_validation(twin, examples, None, 0, None)
        check_batches_have_a_spread(twin, batch_size)
    said = [str(each.message) for each in caught if each.category is MistakeWarning]
    if attempt.lag_warning:
        said.append(attempt.lag_warning)
    return [message for message in dict.fromkeys(said) if not message.startswith(LARGE_INPUTS)]


def _rows(data: Any, order: Any) -> Any:
    if isinstance(data, Several):
        return data[order]
    if isinstance(data, list | tuple):
        return [data[i] for i in order]
    return take_rows(data, order)


def _steps_in_a_trial(twin: Any, probe: Tensor, batch_size: int) -> int:
    nodes = [node for node in ancestors(probe._node) if node.op]
    products = sum(
        node.value.size * (node.inputs[1].size // node.shape[-1])
        for node in nodes
        if node.op in WEIGHTED_SUMS
    )
    # Any other op waits for memory, and so takes as long for each value as many multiplications in a product.
    work = (products + 20 * sum(node.value.size for node in nodes)) * batch_size / len(probe)
    work += 30 * sum(weight.size for weight in twin.parameters())
    if work > MOST_STEP_WORK:
        raise ValueError(
            f"A check-up trains about twenty copies of the model, and one step of {twin} takes {work:.2g} "
            f"multiplications, over the limit of {MOST_STEP_WORK:.0g}. Give it a smaller batch_size, or "
            "smaller images. If the first layers are frozen, run them once, features = base.predict(X), and "
            "check a model of the remaining layers on those features."
        )
    return int(np.clip(10 * math.floor(TRIAL_WORK / work / 10), FEWEST_STEPS, MOST_STEPS))


def _rewound(trained: Any, attempt: Any) -> Any:
    """A copy as it was before training. A cure that is tried on ruined weights would seem not to work."""
    twin = twin_of(trained)
    if attempt:
        for name, weight in twin.named_weights().items():
            if weight.requires_grad and np.shape(attempt.starting_weights.get(name)) == weight.shape:
                weight.data = attempt.starting_weights[name]
    elif steps_taken(twin):  # it comes from a file, which does not keep the start
        for place in walk(twin):
            if getattr(place.value, "requires_grad", False):
                usual = initializers.glorot_uniform if place.value.ndim > 1 else None
                if initializer := getattr(place.owner, f"{place.key}_initializer", usual):
                    place.value.data = np.broadcast_to(initializer(place.value.shape), place.value.shape)
    for layer in twin.named_layers().values():
        if isinstance(layer, BatchNormalization) and layer.trainable and layer.built:
            layer.moving_mean.data = np.zeros(layer.gamma.shape)
            layer.moving_variance.data = np.ones(layer.gamma.shape)
            layer.momentum = min(layer.momentum, 0.8)  # or its averages would lag behind so short a trial
    twin.optimizer.load_states({})
    return twin
