"""Saving a model of trees and putting it together again. `docs/model-files.md` describes the format."""

import dataclasses
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from tinygrad_edu.evaluation.predictions import classes_of
from tinygrad_edu.support import model_file
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.columns import Columns
from tinygrad_edu.support.files import PathLike
from tinygrad_edu.support.input_summary import InputSummary
from tinygrad_edu.support.sameness import same
from tinygrad_edu.support.tables import text_array
from tinygrad_edu.trees.nodes import LEAF, Nodes

FIELDS = [field.name for field in dataclasses.fields(Nodes)]


def save(model: Any, path: PathLike) -> None:
    arrays = {
        f"nodes/{name}": np.concatenate([getattr(tree, name) for tree in model.nodes_]) for name in FIELDS
    }
    arrays["node_counts"] = np.array([len(tree.left) for tree in model.nodes_])
    description = {
        "kind": "trees",
        "class": type(model).__name__,
        "settings": {name: _as_json(setting) for name, setting in model.get_params().items()},
        "columns": dataclasses.asdict(model.columns_),
        "classes": None if classes_of(model) is None else model.classes_.tolist(),
    }
    if hasattr(model, "initial_scores_"):
        arrays["initial_scores"], description["history"] = model.initial_scores_, model.history_
    _check(model, description, arrays)
    summary = model._input_summary()
    model_file.write(path, description, arrays | (summary.to_arrays() if summary else {}))


def _check(model: Any, description: Any, arrays: Mapping[str, Array]) -> None:
    """Compare the model with the one that `load` will build."""
    known = {type(model).__name__: type(model)}
    known |= {_as_json(each): each for each in model.get_params().values() if callable(each)}
    try:
        rebuilt = restore(json.loads(json.dumps(description)), arrays, known)
    except TypeError as error:
        raise ValueError(
            f"The model cannot be saved, because its constructor would not make it again: {error}. "
            "It must take each of its settings by name, and those must be numbers or text."
        ) from None
    names = (vars(model) | vars(rebuilt)).keys() - {"_sample", "_saved_summary"}
    model_file.warn_of_losses(
        [name for name in sorted(names) if not same(vars(model).get(name), vars(rebuilt).get(name), _plain)],
        "A file of trees keeps their settings and what they have learnt. Store anything else separately.",
    )


def _plain(thing: Any) -> Any:
    """JSON does not say what kind of integer a label or a setting was, and it makes no difference."""
    if isinstance(thing, Mapping) and any(isinstance(key, np.generic) for key in thing):
        return {_plain(key): value for key, value in thing.items()}
    is_labels = isinstance(thing, np.ndarray) and thing.dtype.kind in "iu"
    return thing.astype(np.int64) if is_labels else thing.item() if isinstance(thing, np.generic) else thing


def _as_json(setting: Any) -> Any:
    if callable(setting):  # predicting does not need the loss, so its name is enough
        return getattr(setting, "__name__", "your own")
    if isinstance(setting, Mapping):  # class weights; JSON's own keys could only be text
        return {"pairs": [[_as_json(key), _as_json(value)] for key, value in setting.items()]}
    return setting.item() if isinstance(setting, np.generic) else setting


def _from_json(setting: Any) -> Any:
    return dict(setting["pairs"]) if isinstance(setting, dict) else setting


def restore(description: Mapping[str, Any], arrays: Mapping[str, Array], known: Mapping[str, Any]) -> Any:
    """`known` holds the classes and the loss functions that the file may name."""
    if description["class"] not in known:
        raise ValueError(f"it uses your own {description['class']}; pass it in custom_objects")
    model = known[description["class"]](
        **{name: _from_json(each) for name, each in description["settings"].items()}
    )
    if "loss" in description["settings"]:
        model.loss = known.get(model.loss, model.loss)
    model.columns_ = Columns(**description["columns"])
    if arrays["node_counts"].sum() != len(arrays["nodes/left"]) or not arrays["node_counts"].min() > 0:
        raise ValueError("its trees do not have the nodes that they claim")
    arrays = {"nodes/weight": arrays["nodes/size"].astype(np.float64), **arrays}  # version 1 has no weights
    ends = np.cumsum(arrays["node_counts"])[:-1]
    parts = [np.split(arrays[f"nodes/{name}"], ends) for name in FIELDS]
    model.nodes_ = [_checked(Nodes(*fields), model.columns_) for fields in zip(*parts, strict=True)]
    if description["classes"] is not None:
        is_text = any(isinstance(label, str) for label in description["classes"])
        model.classes_ = (
            text_array(description["classes"], "its classes") if is_text else np.array(description["classes"])
        )
    if "initial_scores" in arrays:
        model.initial_scores_, model.history_ = arrays["initial_scores"], description["history"]
        model.n_estimators_ = len(model.nodes_) // len(model.initial_scores_)
    model._saved_summary = InputSummary.from_arrays(arrays)
    return model


def _checked(nodes: Nodes, columns: Columns) -> Nodes:
    """A child that came before its parent would send `predict` round in circles."""
    asking = np.flatnonzero(nodes.feature != LEAF)
    left, feature = nodes.left[asking], nodes.feature[asking]
    in_range = (
        (left > asking) & (left + 1 < len(nodes.left)) & (feature >= 0) & (feature < len(columns.kinds))
    )
    if not in_range.all() or len({len(getattr(nodes, name)) for name in FIELDS}) != 1:
        raise ValueError("its nodes do not form a tree")
    return nodes
