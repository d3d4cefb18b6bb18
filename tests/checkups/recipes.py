"""A training written down so that it can be run, checked up, and run again as a finding's cure says.

The cure is followed by reading its text, as a user would. None of the check-up's own code for trials is used.
"""

import dataclasses
import math
import re
import warnings
import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import nn


class Data(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    X_cv: np.ndarray
    y_cv: np.ndarray


def shared_out(X, y, train=None):
    """Shuffled, with three quarters for training unless `train` says how many."""
    order = np.random.default_rng(0).permutation(len(X))
    first, second = np.split(order, [train or len(X) * 3 // 4])
    return Data(X[first], y[first], X[second], y[second])


@dataclasses.dataclass
class Recipe:
    name: str
    causes: str  # the kinds that are true causes, with spaces between; empty if the training is sound
    data: Callable[[], Data]
    layers: Callable[[], list]  # not yet built
    optimizer: Callable[[], nn.Optimizer]
    loss: object
    epochs: int = 15
    batch_size: int = 32
    validates: bool = False  # whether the check-up is given the validation set
    mended: Callable[[], Data] | None = None  # where the cure is to mend the data: the data as it should be
    earlier: Callable[[], nn.Optimizer] | None = None  # an optimizer that it was trained with before
    in_real_use: Callable[[np.ndarray], np.ndarray] | None = None  # for a leak: X_cv without the answer


def compiled(recipe, data, layers=None, optimizer=None):
    tg.set_seed(zlib.crc32(recipe.name.encode()))
    model = tg.Sequential(layers or recipe.layers())
    if recipe.earlier and not layers:
        model.compile(recipe.earlier(), recipe.loss)
        train(recipe, model, data)
    model.compile(optimizer or recipe.optimizer(), recipe.loss)
    return model


def train(recipe, model, data, **options):
    """The warnings that fit gave, or its error."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            model.fit(data.X, data.y, recipe.batch_size, recipe.epochs, verbose=0, **options)
        except FloatingPointError as error:
            return [str(error)]
    return [str(each.message) for each in caught]


def check(recipe, model, data):
    validation = (data.X_cv, data.y_cv) if recipe.validates else None
    return tg.checkup(model, data.X, data.y, validation, batch_size=recipe.batch_size)


def cv_loss(recipe, model, data, turn_back=lambda predictions: predictions):
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        predictions = turn_back(model.predict(data.X_cv).astype(np.float64))
        return model.loss(data.y_cv, predictions).item() if np.isfinite(predictions).all() else math.inf


def uncured_loss(recipe, model, data):
    return cv_loss(
        recipe, model, data._replace(X_cv=recipe.in_real_use(data.X_cv)) if recipe.in_real_use else data
    )


def cured_loss(recipe, findings):
    """The validation loss after a whole new training, for as long, with these cures."""
    cure, data, options = "\n".join(finding.cure for finding in findings), recipe.data(), {}
    layers, optimizer = recipe.layers(), recipe.optimizer()
    every = [inner for layer in layers for inner in layer.named_layers().values()]
    weighted = [layer for layer in every if hasattr(layer, "kernel_initializer")]
    if findings[0].kind in ("no_signal", "mismatched_sets") and recipe.mended:
        data = recipe.mended()
    if found := re.search(r"model\.compile\(\S+?\((?:learning_rate=)?([\d.e+-]+)", cure):
        optimizer.learning_rate = float(found[1])
    if found := re.search(r'kernel_initializer="(\w+)"', cure):
        for layer in weighted:
            layer.kernel_initializer, layer.bias_initializer = map(nn.initializers.get, (found[1], "zeros"))
    if 'activation="relu"' in cure:
        for layer in layers[:-1]:
            if getattr(layer, "activation", None) in (tg.sigmoid, np.tanh):
                layer.activation = tg.relu
    if "no activation" in cure:
        layers[-1].activation = nn.activations.linear
    if found := re.search(r"kernel_regularizer=nn\.L2\(([\d.]+)\)", cure):
        for layer in weighted:
            layer.kernel_regularizer = nn.L2(float(found[1]))
    for kind, new, old in re.findall(r"nn\.(L\d)\((\S+)\) in place of nn\.L\d\((\S+)\)", cure):
        for layer in weighted:
            if math.isclose(getattr(layer.kernel_regularizer, kind.lower(), 0), float(old), rel_tol=0.01):
                layer.kernel_regularizer = getattr(nn, kind)(float(new))
    if "EarlyStopping" in cure:
        stop = tg.training.EarlyStopping(patience=10, restore_best_weights=True)
        options = {"validation_data": data[2:], "callbacks": [stop]}
    if found := re.search(r"np\.delete\(X, \[([\d, ]+)\]", cure):
        columns = [int(column) for column in found[1].split(",")]
        data = data._replace(X=np.delete(data.X, columns, 1), X_cv=np.delete(data.X_cv, columns, 1))
    if found := re.search(r"    X \* (\S+)", cure):
        data = data._replace(X=data.X * float(found[1]), X_cv=data.X_cv * float(found[1]))
    if "scaler = " in cure:
        layers.insert(0, nn.Normalization(axis=None if "axis=None" in cure else -1))
    if ".adapt(X)" in cure:
        layers[0].adapt(data.X)
    shift, unit, axis = 0, 1, 0 if "y.mean(0)" in cure else None
    if "y.std(" in cure:
        shift, unit = data.y.mean(axis), data.y.std(axis)
    if "y.min()" in cure:
        shift, unit = data.y.min(), np.ptp(data.y)
    model = compiled(recipe, data, layers, optimizer)
    train(recipe, model, data._replace(y=(data.y - shift) / unit) if np.any(unit != 1) else data, **options)
    return cv_loss(recipe, model, data, lambda predictions: predictions * unit + shift)


def guessing_loss(recipe, model):
    """On the validation set, of a model that is shown nothing but zeros."""
    data = (recipe.mended or recipe.data)()
    twin = tg.Sequential([nn.Dense(model.weights[-1].shape[-1], kernel_initializer="zeros")])
    loss, zeros = model.loss, np.zeros((len(data.y), 1))
    if loss.task in ("binary", "categorical"):
        if not loss.from_logits:
            twin.add(nn.Activation(loss.activation))
        twin.compile(nn.SGD(2), loss)
        with warnings.catch_warnings(action="ignore"):
            twin.fit(zeros, data.y, len(zeros), 200, verbose=0)
        return twin.evaluate(np.zeros((len(data.y_cv), 1)), data.y_cv)
    return loss(data.y_cv, np.broadcast_to(data.y.mean(0), data.y_cv.shape).astype(float)).item()


def helps(recipe, model, findings):
    """Whether the cures take a tenth off the validation loss, and leave it no worse than guessing.

    The twentieth that is allowed on top of guessing is for data so noisy that little more can be had.
    """
    before, after = uncured_loss(recipe, model, recipe.data()), cured_loss(recipe, findings)
    guessing = guessing_loss(recipe, model)
    return after < min(before * (0.9 if before > 0 else 1.1), guessing + 0.05 * abs(guessing))
