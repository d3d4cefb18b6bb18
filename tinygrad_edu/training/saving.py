"""Saving a network and putting it together again. `docs/model-files.md` describes the format."""

import functools
import json
import warnings
from collections.abc import Mapping
from typing import Any

from tinygrad_edu.autograd.graph import switched
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn.holder import walk
from tinygrad_edu.nn.layer import Layer, placeholders_only
from tinygrad_edu.nn.optimizer import Optimizer, State
from tinygrad_edu.nn.simple import Input
from tinygrad_edu.nn.table_encoder import TableEncoder
from tinygrad_edu.nn.table_layout import Layout
from tinygrad_edu.support import model_file, several
from tinygrad_edu.support.arrays import Array, float_dtype
from tinygrad_edu.support.devices import on_host
from tinygrad_edu.support.errors import warn
from tinygrad_edu.support.files import PathLike
from tinygrad_edu.support.input_summary import InputSummary
from tinygrad_edu.support.random import undisturbed
from tinygrad_edu.training import attributes, comparison
from tinygrad_edu.training.architecture import Decoder, Encoder
from tinygrad_edu.training.input_scale import InputScale
from tinygrad_edu.training.preparation import read_jit_compile
from tinygrad_edu.training.summary import blank_example

MOST_LAYERS = 2_000


def save(model: Any, path: PathLike) -> None:
    if not (model.built or (model.history and model.weights)):  # an own train_step may never call the model
        raise RuntimeError("The model has no weights to save yet. Build it or fit it first.")
    summary, encoder = model._input_summary(), Encoder()
    description, arrays = _describe(model, encoder)
    rebuild = functools.partial(_rebuilt, arrays=arrays, custom=encoder.custom)
    lost = comparison.differences(model, rebuilt := rebuild(description))
    if lost and not _runs(rebuild(description)):
        # A kept attribute, such as `self.ready = True`, may stop the model from making a lost one again.
        owners = {name.rpartition(".")[0] for name in lost}
        kept = {path: each for path, each in description["attributes"].items() if path not in owners}
        if _runs(rebuild(description | {"attributes": kept})):
            description["attributes"] = kept
            lost = comparison.differences(model, rebuilt := rebuild(description))
    model_file.warn_of_losses(
        lost,
        "A file keeps numbers, text, arrays of either, and plain lists and dicts of them, unless they are "
        "huge. Everything else is made again by the constructor. So create it in __init__, always in the "
        "same way, or keep what it holds in an array or a list, as in list(table.columns).",
    )
    description["checksums"] = comparison.checksums(rebuilt)
    model_file.write(path, description, arrays | (summary.to_arrays() if summary else {}))


def _rebuilt(description: Any, arrays: Mapping[str, Array], custom: Mapping[str, Any]) -> Any:
    """What `load` will build. We find that out now, while the model still exists to compare it with."""
    try:
        with undisturbed():
            return restore(json.loads(json.dumps(description)), arrays, custom)
    except (ValueError, KeyError) as error:
        raise ValueError(
            f"The model cannot be saved, because its constructor would not make it again: {error}. "
            "Create every layer and weight in __init__ or build, or pass it to the constructor."
        ) from None


def _runs(model: Any) -> bool:
    try:
        with undisturbed(), warnings.catch_warnings(action="ignore"):
            model.predict(blank_example(model.input_shape))
    except Exception:
        return False
    return True


def _describe(model: Any, encoder: Encoder) -> tuple[dict[str, Any], dict[str, Array]]:
    weights = model.named_weights()
    names = {weight: name for name, weight in weights.items()}
    description: dict[str, Any] = {
        "kind": "network",
        "architecture": encoder.encode(model),
        "layers": {name: _layer_state(layer) for name, layer in model.named_layers().items()},
        "trainable": [name for name, weight in weights.items() if weight.requires_grad],
        "tied": {
            place.path: names[place.value]
            for place in walk(model)
            if isinstance(place.value, Tensor) and names.get(place.value, place.path) != place.path
        },
        "compiled": encoder.encode([model.optimizer, model.loss, dict(model.metrics)]),
        "jit_compile": model.jit_compile,
        "attributes": attributes.to_keep(model, encoder),
        "checksums": {},
        "optimizers": {},
        "feature_names": model._header,
        "tables": {
            name: layer._layout.to_json()
            for name, layer in model.named_layers().items()
            if isinstance(layer, TableEncoder) and layer._layout
        },
    }
    arrays = encoder.arrays | {f"weights/{name}": on_host(weight.data) for name, weight in weights.items()}
    for path, optimizer in _optimizers(model).items():
        states = {names[weight]: state for weight, state in optimizer.states().items() if weight in names}
        steps = {name: state.steps for name, state in states.items()}
        description["optimizers"][path] = {"learning_rate": float(optimizer.learning_rate), "steps": steps}
        for name, state in states.items():
            for kind, average in zip(optimizer._average_names, state.averages, strict=True):
                arrays[f"{path}/{kind}/{name}"] = on_host(average)
    return description, arrays


def _optimizers(model: Any) -> dict[str, Optimizer]:
    """The compiled one, and any that a `train_step` of the user's own keeps for itself."""
    parts = attributes.parts_of(model).items()
    others = {
        path: part for path, part in parts if isinstance(part, Optimizer) and part is not model.optimizer
    }
    return others | ({"optimizer": model.optimizer} if model.optimizer else {})


def _layer_state(layer: Layer) -> dict[str, Any]:
    return {
        "name": layer.name,
        "dtype": layer.dtype.name,
        "trainable": layer.trainable,
        "input_shape": layer.input_shape if layer.built else None,
    }


def restore(description: Mapping[str, Any], arrays: Mapping[str, Array], custom: Mapping[str, Any]) -> Any:
    """The model that a file describes. Its weights take no memory until the file's are seen to fit."""
    if len(description["layers"]) > MOST_LAYERS:
        raise ValueError(f"it has more than {MOST_LAYERS:,} layers")
    decoder = Decoder(custom, arrays)
    with switched(placeholders_only, True):
        model = decoder.decode(description["architecture"])
        _build_layers(model, description["layers"], description.get("tables", {}))

    places = {place.path: place for place in walk(model)}
    for alias, original in description["tied"].items():
        if places[alias].value is not places[original].value:
            places[alias].container[places[alias].key] = places[original].value
    weights, trainable = model.named_weights(), set(description["trainable"])
    stored = {name.removeprefix("weights/"): a for name, a in arrays.items() if name.startswith("weights/")}
    for name in sorted(weights.keys() | stored.keys()):
        needed, held = (getattr(side.get(name), "shape", "nothing") for side in (weights, stored))
        if needed != held:
            raise ValueError(f"for {name}, the architecture needs {needed} but the weights hold {held}")
        weights[name]._become(stored[name].astype(float_dtype(stored[name].dtype)))
        weights[name].requires_grad = name in trainable

    model.optimizer, model.loss, model.metrics = decoder.decode(description["compiled"])
    model.jit_compile = read_jit_compile(description.get("jit_compile", "auto"))
    kept = {
        path: {name: decoder.decode(value) for name, value in each.items()}
        for path, each in description["attributes"].items()
    }
    attributes.put_back(model, kept)
    for path, optimizer in _optimizers(model).items():
        progress, states = description["optimizers"].get(path, {"steps": {}}), {}
        for name, steps in progress["steps"].items():
            averages = [arrays[f"{path}/{kind}/{name}"] for kind in optimizer._average_names]
            states[weights[name]] = State(int(steps), [each.reshape(stored[name].shape) for each in averages])
        optimizer.load_states(states)
        optimizer.learning_rate = progress.get("learning_rate", optimizer.learning_rate)
    model.feature_names = description["feature_names"]
    model._saved_summary = InputSummary.from_arrays(arrays)
    model._input_scale = (
        InputScale(model._saved_summary) if model._saved_summary and not model._keeps_integers() else None
    )
    _warn_of_changes(model, description["checksums"])
    return model


def _warn_of_changes(model: Any, then: Mapping[str, str]) -> None:
    now = comparison.checksums(model) if then else {}
    if changed := [name for name in then if now.get(name) != then[name]]:
        warn(
            f"model.{changed[0]} holds other numbers than it did when the model was saved, so the "
            "predictions may differ. A file cannot hold that kind of object, so your constructor has "
            "supplied it, perhaps from a global variable. Make it as it was then. To have it saved, keep its "
            "numbers in an array."
        )


def _build_layers(model: Layer, states: Mapping[str, Any], tables: Mapping[str, Any]) -> None:
    layers = model.named_layers()
    for path, state in states.items():  # outer layers come first, and may create inner ones
        if path not in layers:
            layers = model.named_layers()
        layer = layers[path]
        layer.name = state["name"]
        layer.dtype = layer.dtype if isinstance(layer, Input) else float_dtype(state["dtype"])
        if path in tables and isinstance(layer, TableEncoder):
            layer._layout = Layout.from_json(tables[path])
        if state["input_shape"] and not layer.built:
            layer._build_once(several.for_any_batch(state["input_shape"]))
    for path, state in states.items():
        layers[path].trainable = state["trainable"]
