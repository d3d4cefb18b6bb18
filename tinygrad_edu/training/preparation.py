"""What `fit` and `evaluate` check before they start, so that a mistake is found before any weight changes."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tinygrad_edu.evaluation.labels import is_one_hot
from tinygrad_edu.support import frames, matching, several, tables
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import is_the_librarys, warn, whole_number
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
    weights_by_class,
)
from tinygrad_edu.training.metrics import check_suitable
from tinygrad_edu.training.outputs import as_one, check_are_tensors, heads
from tinygrad_edu.training.own_step import has_own_step, step_of
from tinygrad_edu.training.reading import probe_of, read


class Checked(NamedTuple):
    examples: Batch
    targets: Array  # y, as the loss reads it; None if there are several outputs
    probe: Any  # the outputs for a few of the examples, which show what the model gives


def read_batch_size(size: Any) -> int | None:
    if np.ndim(size):
        raise ValueError(
            "batch_size must be a whole number, but it was given an array. If that is one of several inputs "
            "or outputs, put those in a list, as in model.fit([a, b], y)."
        )
    return None if size is None else whole_number("batch_size", size)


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


def checked(model: Any, x: Any, y: Any, sample_weight: Any = None) -> Checked:
    """The examples, once the model and its loss have been seen to fit them."""
    check_compiled(model)
    if y is None:
        raise ValueError(
            "The loss needs the targets y as well as X, for training and for validation. If the model is to "
            "rebuild X, give X twice. A train_step of your own needs no y, but then there is no validation."
        )
    X, y, _ = examples = read(model, x, y, sample_weight)
    check_are_tensors(probe := probe_of(model, X))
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
    if isinstance(training.X, Several):
        model._note_columns_of_several(several.unwrapped(given[0]))
    else:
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
        check_no_tensor_is_made_afresh(model, probe, lambda: as_one(probe_of(model, X)))
    model._design_checked = True


def as_callbacks(callbacks: Sequence[Callback] | None, validates: bool) -> list[Callback]:
    listed = [callbacks] if isinstance(callbacks, Callback) else list(callbacks or [])
    if not all(isinstance(callback, Callback) for callback in listed):
        raise TypeError("callbacks must be a list of Callback objects, as in [EarlyStopping()].")
    if not validates:
        check_no_validation_is_watched(listed)
    return listed
