"""A file with only a model's weights and its optimizer's state. `docs/model-files.md` describes it."""

from typing import Any

from tinygrad_edu.nn.optimizer import State
from tinygrad_edu.support import model_file
from tinygrad_edu.support.devices import on_host
from tinygrad_edu.support.files import PathLike
from tinygrad_edu.support.model_file import ModelFileError


def save_weights(model: Any, path: PathLike) -> None:
    weights, steps = _weights_of(model), {}
    arrays = {f"weights/{name}": on_host(weight.data) for name, weight in weights.items()}
    states = model.optimizer.states() if model.optimizer else {}
    for name, state in ((name, states[weight]) for name, weight in weights.items() if weight in states):
        steps[name] = state.steps
        for kind, average in zip(model.optimizer._average_names, state.averages, strict=True):
            arrays[f"optimizer/{kind}/{name}"] = on_host(average)
    description = {"kind": "weights", "order": list(weights), "optimizers": {"optimizer": {"steps": steps}}}
    model_file.write(path, description, arrays)


def load_weights(model: Any, path: PathLike) -> None:
    """From such a file, or from a whole model's. Nothing changes unless every weight fits."""
    weights = _weights_of(model)
    description, arrays, _ = model_file.read(path)
    stored = {key.removeprefix("weights/") for key in arrays if key.startswith("weights/")}
    names = list(weights) if stored == set(weights) else description.get("order", sorted(stored))
    needed, held = (
        [tuple(w.shape) for w in weights.values()],
        [arrays[f"weights/{name}"].shape for name in names],
    )
    if needed != held or not (stored == set(weights) or "order" in description):
        raise ModelFileError(
            path,
            f"it holds weights of shapes {held!s:.300}, but {model} has {needed!s:.300}, or has them under "
            "other names. Create the model exactly as it was created before it was saved.",
        )
    model.set_weights([arrays[f"weights/{name}"] for name in names])

    # Training carries on where it left off, if the optimizer keeps the same averages as the one that was
    # saved.
    steps = description.get("optimizers", {}).get("optimizer", {}).get("steps", {})
    kinds = {key.split("/")[1] for key in arrays if key.startswith("optimizer/")}
    if steps and model.optimizer and kinds == set(averages := model.optimizer._average_names):
        states = {
            weight: State(steps[name], [arrays[f"optimizer/{kind}/{name}"].copy() for kind in averages])
            for name, weight in zip(names, weights.values(), strict=True)
            if name in steps
        }
        model.optimizer.load_states(states)


def _weights_of(model: Any) -> dict[str, Any]:
    if not (weights := model.named_weights()):
        raise RuntimeError(
            f"{model} has no weights yet, as it has not seen the shape of its input. Start it with an Input, "
            "or call it once on some examples."
        )
    return dict(weights)
