"""Training one of the many models that are compared, on some of the rows, and scoring it on others."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from tinygrad_edu.evaluation.directions import is_probably_a_score
from tinygrad_edu.evaluation.predictions import Error, error_on, is_network, is_pipeline_to_network
from tinygrad_edu.evaluation.roc import roc_auc
from tinygrad_edu.support import tables
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import warn
from tinygrad_edu.support.rows import take_rows

Examples: TypeAlias = tuple[Any, Any]
FEW_ROWS = 3_200  # which make 100 steps of the usual size


@dataclass
class Trial:
    """How each model is trained and scored. A `sample_weight` among the options has a number for each row."""

    examples: Examples
    error: Error | None
    fit_options: Mapping[str, Any] | None

    def rows(self, rows: Array | None) -> Examples:
        X, y = self.examples
        return self.examples if rows is None else (take_rows(X, rows), take_rows(y, rows))

    def run(self, model: Any, rows: Array | None, held_out: Examples) -> tuple[float, float]:
        """Train the model on these rows, or on all. The result is its error on them, and on `held_out`."""
        train = self.train(model, rows)
        return error_on(model, train, self.error), error_on(model, held_out, self.error)

    def train(self, model: Any, rows: Array | None) -> Examples:
        if not hasattr(model, "fit"):
            raise TypeError(f"make_model must return a model with fit and predict, not {model!r:.60}.")
        train, options = self.rows(rows), dict(self.fit_options or {})
        for name in weights_among(options):
            if rows is not None and len(options[name]) == tables.count_rows(self.examples[1]):
                options[name] = take_rows(options[name], rows)
        if is_pipeline_to_network(model):
            options.setdefault(f"{model.steps[-1][0]}__verbose", 0)
        if is_network(model):
            options.setdefault("verbose", 0)
            first = _first_layer(model)
            is_left_to_fit = hasattr(first, "to_numbers")  # a TableEncoder, but not a Normalization
            if not getattr(first, "is_adapted", True) and not is_left_to_fit:
                first.adapt(train[0])
        model.fit(*train, **options)
        return train


def weights_among(options: Mapping[str, Any]) -> list[str]:
    """The options that have a weight for each row. In a pipeline, one is called `step__sample_weight`."""
    return [name for name, value in options.items() if name.endswith("sample_weight") and value is not None]


def _first_layer(model: Any) -> Any:
    return next(iter(model.layers), None)


def check_is_new(model: Any) -> None:
    """Whatever a model has learnt already, it may have learnt from the rows that are about to be held out."""
    if not is_network(model):
        return
    if getattr(model, "history", None) is not None:
        warn(
            "make_model gave a network that has been trained already, perhaps on the rows that are now held "
            "out, so the cv errors may be too good. Create the model, and its layers, inside make_model."
        )
    elif getattr(first := _first_layer(model), "is_adapted", False) and first.trainable:
        warn(
            f"make_model gave a network whose {first} has learnt from some rows already, perhaps from those "
            "that are now held out. Create that layer inside make_model, and do not adapt it: each fold then "
            "adapts its own. If it learnt from other data on purpose, set its trainable = False."
        )


def check_trains_for_long_enough(model: Any, options: Mapping[str, Any], rows: int) -> None:
    if is_network(model) and "epochs" not in options and rows < FEW_ROWS:
        warn(
            f"A network trains for one epoch unless it is told otherwise, and one pass over {rows:,} rows is "
            'seldom enough to learn from them. Say how many you want, as in fit_options={"epochs": 50}.'
        )


def check_maker(make_model: Any, example: str) -> None:
    if not callable(make_model) or (hasattr(make_model, "fit") and not isinstance(make_model, type)):
        raise TypeError(f"make_model must make a new model each time it is called, as in `{example}`.")


def check_is_an_error(error: Error | None, caller: str) -> None:
    if error is not roc_auc and is_probably_a_score(name := getattr(error, "__name__", "")):
        warn(
            f"{caller} takes a lower error to be better, but by its name, {name} is better when it is "
            f"higher, so the worst would win. Turn it round: error=lambda y, yhat: 1 - {name}(y, yhat)."
        )
