"""A model with several outputs: giving each its own loss and metrics, from what `compile` was told."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.nn import Loss, losses
from tinygrad_edu.nn.joint_loss import JointLoss
from tinygrad_edu.support import nested, several
from tinygrad_edu.support.errors import number, suggestion
from tinygrad_edu.training.metrics import Metric, by_name
from tinygrad_edu.training.own_step import has_own_step


class Choices(NamedTuple):
    """As `compile` got them. Each may be one for all the outputs, or a list or dict with one each."""

    loss: Any
    loss_weights: Any
    metrics: Any

    @property
    def are_for_several(self) -> bool:
        return _is_group(self.loss) or self.loss_weights is not None or self.metrics_are_grouped

    @property
    def metrics_are_grouped(self) -> bool:
        return isinstance(self.metrics, dict) or any(map(_is_group, _listed(self.metrics)))

    def for_model(self, model: Any, output_names: Sequence[str] | None) -> tuple[Any, dict[str, Any]]:
        """The loss and the metrics. A `train_step` of the user's own may use one loss in any way it likes."""
        if output_names and (model._wiring or self.are_for_several or not has_own_step(model)):
            return self.for_outputs(output_names)
        return self.for_one_output()

    def for_one_output(self) -> tuple[Any, dict[str, Metric]]:
        if self.loss_weights is not None:
            raise ValueError(
                "loss_weights is for a model with several outputs, but this has one. Leave it out."
            )
        loss = _only(self.loss, "loss")
        metrics = _only(self.metrics, "metrics") if self.metrics_are_grouped else self.metrics
        return None if loss is None else losses.get(loss), by_name(_listed(metrics))

    def for_outputs(self, names: Sequence[str]) -> tuple[Any, dict[str, Any]]:
        """A metric is kept with the name of its output, and is reported as `price_mae`, say."""
        if "data" in names:
            raise ValueError(
                "An output cannot be called 'data', as the history has a data_loss already. Rename it."
            )
        chosen = {
            name: None if loss is None else losses.get(loss)
            for name, loss in _for_each(self.loss, names, "loss").items()
        }
        if self.loss is not None and not any(chosen.values()):
            raise ValueError(
                "Every output's loss is None, so there would be nothing to learn. Give one a loss."
            )
        weights = _for_each(
            1.0 if self.loss_weights is None else self.loss_weights, names, "loss_weights", 1.0
        )
        weights = {name: number(f"The loss weight of {name!r}", weight) for name, weight in weights.items()}

        is_one_each = self.metrics_are_grouped or len(_listed(self.metrics)) == len(names)
        lists = _for_each(self.metrics if is_one_each else [self.metrics] * len(names), names, "metrics", [])
        metrics = {
            f"{output}_{name}": (output, metric)
            for output, each in lists.items()
            if chosen[output]
            for name, metric in by_name(_listed(each)).items()
        }
        return None if self.loss is None else JointLoss(chosen, weights), metrics


def _is_group(choice: Any) -> bool:
    return isinstance(choice, nested.CONTAINERS)


def _listed(metrics: Any) -> list[Any]:
    return [metrics] if isinstance(metrics, str) or callable(metrics) else list(metrics or [])


def _only(choice: Any, what: str) -> Any:
    if _is_group(choice) and len(choice) != 1:
        raise ValueError(
            f"The model has one output, but {what} is given for {len(choice)}. Give it just once."
        )
    return several.values_of(choice)[0] if _is_group(choice) else choice


def _for_each(choice: Any, names: Sequence[str], what: str, default: Any = None) -> dict[str, Any]:
    if not _is_group(choice):
        return dict.fromkeys(names, choice)
    if isinstance(choice, dict):
        if unknown := [name for name in choice if name not in names]:
            hint = suggestion(unknown[0], names)
            raise ValueError(f"{what} names {unknown[0]!r}, which is no output of the model. {hint}")
        choice = choice if default is None else dict.fromkeys(names, default) | choice
    return dict(zip(names, several.in_order(choice, names, what, "outputs"), strict=True))


def names_of(outputs: Any) -> list[str] | None:
    """For what a `call` of the user's own has returned. None if that is one tensor."""
    if not _is_group(outputs):
        return None
    return list(outputs) if isinstance(outputs, dict) else [f"output_{i + 1}" for i in range(len(outputs))]


class Head(NamedTuple):
    """One output, with its loss and its metrics. For a model with one output, the name is empty."""

    name: str
    loss: Loss
    metrics: Mapping[str, Metric]
    has_several_labels: bool = False


def heads(model: Any, y: Any, outputs: Any) -> list[tuple[Head, Any, Any]]:
    """Each head, with its targets and its output."""
    if not isinstance(model.loss, JointLoss):
        return [(only_head(model), y, outputs)]
    return [
        (Head(name, loss, _metrics_of(model, name)), targets, output)
        for name, loss, targets, output in model.loss.paired(y, outputs)
    ]


def _metrics_of(model: Any, output: str) -> dict[str, Metric]:
    return {name: metric for name, (its_output, metric) in model.metrics.items() if its_output == output}


def only_head(model: Any) -> Head:
    return Head("", model.loss or Loss(), model.metrics, bool(model._has_several_labels))


def check_are_tensors(outputs: Any) -> None:
    parts = several.values_of(outputs) if _is_group(outputs) else [outputs]
    if not parts or not all(isinstance(part, Tensor) for part in parts):
        raise TypeError(
            f"For training, call() must return a tensor, or one flat list or dict of tensors, not "
            f"{outputs!r:.40}. Check that it ends with `return`, and does not leave the graph through "
            ".numpy()."
        )


def as_one(outputs: Any) -> Tensor:
    """A tensor that depends on every output, for reading the graph behind them all."""
    if isinstance(outputs, Tensor):
        return outputs
    sums = [each.sum() for each in nested.leaves(outputs) if isinstance(each, Tensor)]
    return sum(sums[1:], sums[0]) if sums else Tensor(0)
