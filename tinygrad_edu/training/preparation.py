"""What `fit` and `evaluate` check before they start, so that a mistake is found before any weight changes."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tinygrad_edu.autograd.graph import set_recording
from tinygrad_edu.evaluation.labels import is_one_hot
from tinygrad_edu.nn.inputs import one_input_only
from tinygrad_edu.nn.loss import read_weights
from tinygrad_edu.support import frames, matching, nested, several, tables
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import is_the_librarys, warn
from tinygrad_edu.support.rows import take_rows
from tinygrad_edu.support.several import Several
from tinygrad_edu.training import class_names
from tinygrad_edu.training.callbacks import Callback, check_no_validation_is_watched
from tinygrad_edu.training.checks import (
    check_compiled,
    check_design,
    check_inner_penalties,
    check_layers_are_held,
    check_no_tensor_is_made_afresh,
)
from tinygrad_edu.training.examples import (
    Batch,
    class_labels,
    first_held_out,
    hold_out,
    read_several,
    weights_by_class,
)
from tinygrad_edu.training.metrics import check_suitable
from tinygrad_edu.training.outputs import as_one, heads

PROBE_ROWS, PROBE_VALUES = 32, 2**15  # the most that is run through a model to check it


class Checked(NamedTuple):
    examples: Batch
    targets: Array  # y, as the loss reads it; None if there are several outputs
    probe: Any  # the outputs for a few of the examples, which show what the model gives


def step_of(model: Any) -> Callable[[Any], Any]:
    """The model's `train_step`, unless that name has gone to a method that `fit` could not call."""
    try:
        if not is_the_librarys(model.train_step):
            inspect.signature(model.train_step).bind(None)
    except TypeError:
        ours = (vars(kind).get("train_step") for kind in type(model).__mro__)
        return functools.partial(next(step for step in ours if step and is_the_librarys(step)), model)
    step: Callable[[Any], Any] = model.train_step
    return step


def has_own_step(model: Any) -> bool:
    """Then we cannot know what is done with the data, or whether the model's `call` and loss are used."""
    return not is_the_librarys(model.train_step) and step_of(model) == model.train_step


def read_jit_compile(choice: Any) -> bool | str:
    if isinstance(choice, str) and choice.strip().lower() == "auto":
        return "auto"
    if not isinstance(choice, int | np.bool_) or choice not in (0, 1):
        raise ValueError(f'jit_compile must be "auto", True or False, not {choice!r:.40}.')
    return bool(choice)


@contextlib.contextmanager
def learning_the_table(
    model: Any, x: Any, y: Any, validation_split: float = 0.0, verbose: int | str = 0
) -> Iterator[None]:
    """In its first fit, a model learns the classes' names, and a `TableEncoder` the training rows' columns.

    If the block fails, both are forgotten again, so that the data can be mended.
    """
    names, header, encoder = model._class_names, model._header, model._encoder()
    is_first_table = encoder is not None and not encoder.is_adapted
    with _unbuilt_on_failure(model) if is_first_table else contextlib.nullcontext():
        try:
            if is_first_table:
                encoder.adapt(_training_rows(x, validation_split), verbose=0)
            has_names = names and isinstance(names[0], str)
            if not has_names and (found := class_names.found_in(model, y)) != names:
                model._class_names = found
            if frames.is_records(x) and not model._known_columns():  # dicts have no order but their names'
                model._header = frames.header_of(x)
            yield
        except Exception:
            model._class_names, model._header = names, header
            raise
    if is_first_table and verbose:
        encoder.summary()


def _training_rows(x: Any, validation_split: float) -> Any:
    if not validation_split:
        return x
    return take_rows(x, np.arange(first_held_out(tables.count_rows(x), validation_split)))


@contextlib.contextmanager
def _unbuilt_on_failure(model: Any) -> Iterator[None]:
    """The layers take their sizes from the table, so they have to forget it along with the encoder."""
    before = [
        (layer, {name: list(each) if type(each) is list else each for name, each in vars(layer).items()})
        for layer in {model, *model.named_layers().values()}
    ]
    try:
        yield
    except Exception:
        for layer, attributes in before:
            vars(layer).clear()
            vars(layer).update(attributes)
        raise


def read(model: Any, x: Any, y: Any, sample_weight: Any = None) -> Batch:
    X = model._read_inputs(marked_if_several(model, x, y))
    if y is None:
        if sample_weight is not None:
            raise ValueError("sample_weight reaches train_step after the targets, so give fit y as well.")
    elif _has_several_targets(model, X, y := several.unwrapped(y)):
        y = read_several(y, "y")
        tables.check_same_length(X, y)
        if isinstance(sample_weight, dict) or several.could_be_several(sample_weight):
            return Batch(
                X, y, Several(several.marked(sample_weight, lambda each: read_weights(each, len(X))))
            )
    else:
        y, had_names = class_names.read_targets(model, several.only_value(y))
        tables.check_same_length(X, y)
        if had_names:
            y = class_names.as_the_loss_takes_them(model, y, (len(X), *_probe(model, X).shape[1:]))
    return Batch(X, y, None if sample_weight is None else read_weights(sample_weight, len(X)))


def marked_if_several(model: Any, x: Any, y: Any) -> Any:
    """The number of targets tells a list of inputs from a list of rows."""
    if model._wiring or not (
        isinstance(x, list | tuple) and several.could_be_several(x) and hasattr(y, "__len__")
    ):
        return x
    targets = several.values_of(y)[0] if several.could_be_several(y) and len(y) != len(x) else y
    if len(x) == len(y) or {len(part) for part in x} != {len(targets)}:
        return x
    if model._takes_several(marked := several.marked(x)):
        return marked
    if len(x) > 1:
        raise ValueError(one_input_only(model, len(x)))
    return x[0]


def _has_several_targets(model: Any, X: Any, y: Any) -> bool:
    if not isinstance(y, nested.CONTAINERS):
        return False
    is_dict = isinstance(y, dict)
    if has_own_step(model) and not model._output_names:
        return several.could_be_several(y) and (is_dict or len(y) != len(X))
    if is_dict or (len(y) <= several.MOST_PARTS and (len(y) != len(X) or several.could_be_several(y))):
        _probe(model, X)  # a subclass shows how many outputs it has only by being called
    names = model._output_names
    return bool(names) and (is_dict or (len(y) <= len(names) and all(hasattr(part, "__len__") for part in y)))


def checked(model: Any, x: Any, y: Any, sample_weight: Any = None) -> Checked:
    """The examples, once the model and its loss have been seen to fit them."""
    check_compiled(model)
    if y is None:
        raise ValueError(
            "The loss needs the targets y as well as X, for training and for validation. If the model is to "
            "rebuild X, give X twice. A train_step of your own needs no y, but then there is no validation."
        )
    X, y, _ = examples = read(model, x, y, sample_weight)
    as_one(probe := _probe(model, X))  # which refuses anything but tensors
    for head, given, output in heads(model, y, probe):
        with _about(head.name):
            head.loss.check_outputs(output)
            targets = head.loss._targets(given, (len(X), *output.shape[1:]), output.dtype)
            check_suitable(head.metrics, head.loss, targets, output)
    return Checked(examples, None if model._output_names else targets, probe)


@contextlib.contextmanager
def _about(output: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        if output:
            raise ValueError(f"For the output {output!r}: {error}") from None
        raise


def _probe(model: Any, X: Array) -> Any:
    few = np.linspace(0, len(X) - 1, min(len(X), max(PROBE_VALUES // X[0].size, 2), PROBE_ROWS), dtype=int)
    if model._keeps_integers():  # an id that has no row in an Embedding should be found now
        places = [
            (find(each), each[0].size) for each in several.arrays_in(X) for find in (np.argmin, np.argmax)
        ]
        few = np.union1d(few, [place // size for place, size in places])
    with set_recording(True):
        return model(model._as_tensor(X[few]), training=False)


def training_and_validation(
    model: Any,
    given: tuple[Any, Any, Any],
    class_weight: Any,
    validation_split: float,
    validation_data: Sequence[Any] | None,
) -> tuple[Batch, Batch | None, Any]:
    """`given` is `(x, y, sample_weight)`. The third result is the probe, if the model's step is ours."""
    if validation_data is not None and (validation_split or len(validation_data) not in (2, 3)):
        raise ValueError("Give either validation_data=(X_cv, y_cv) or validation_split.")
    if step_of(model) != model.train_step:
        warn(
            f"fit gives train_step one argument, which the train_step of {model} does not take, so fit takes "
            "its usual step instead. To have yours used, write: def train_step(self, data): X, y = data"
        )
    check_inner_penalties(model)
    validation = probe = None
    if has_own_step(model) and class_weight is None and not validation_split:
        training = read(model, *given)
    else:
        training, targets, probe = checked(model, *given)
        _check_trainable(model, probe, training.X)
        if model._class_names:
            class_names.check_every_output_has_a_class(model._class_names, probe.shape)
        if validation_split:
            labels = class_labels(targets, model.loss) if model.loss.task else None
            training, validation = hold_out(training, validation_split, labels, model._class_names)
        if class_weight is not None:
            if targets is None:
                raise ValueError(
                    "class_weight cannot tell which of the model's outputs it is for. Give sample_weight "
                    "instead, as a dict with an array of weights for each output."
                )
            weights = weights_by_class(model, class_weight, targets[: len(training.X)], probe.shape[-1])
            training = training._replace(
                weights=weights * (1 if training.weights is None else training.weights)
            )
    if (
        isinstance(training.y, np.ndarray)
        and model.loss
        and model.loss.task == "binary"
        and training.y[0].size > 1
    ):
        model._has_several_labels = not is_one_hot(training.y)
    if not isinstance(training.X, Several):
        model._header = matching.header_after_training(model._known_columns(), given[0])
    if validation_data is not None:
        validation = checked(model, *validation_data).examples
    return training, validation, None if has_own_step(model) else probe


def _check_trainable(model: Any, outputs: Any, X: Array) -> None:
    probe = as_one(outputs)
    if not probe.requires_grad and not has_own_step(model):
        raise RuntimeError(
            "There is nothing to train: no trainable weight affects the outputs. Unfreeze a "
            "layer, and check that call() does not leave the graph through .numpy()."
        )
    check_design(model, outputs)
    if not has_own_step(model) and is_the_librarys(model.parameters):
        check_layers_are_held(model, probe)
        check_no_tensor_is_made_afresh(model, probe, lambda: as_one(_probe(model, X)))
    model._design_checked = True


def as_callbacks(callbacks: Sequence[Callback] | None, validates: bool) -> list[Callback]:
    listed = [callbacks] if isinstance(callbacks, Callback) else list(callbacks or [])
    if not all(isinstance(callback, Callback) for callback in listed):
        raise TypeError("callbacks must be a list of Callback objects, as in [EarlyStopping()].")
    if not validates:
        check_no_validation_is_watched(listed)
    return listed
