"""What trees, forests and boosting share: scikit-learn's conventions, and reading the data."""

import dataclasses
import math
import numbers
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from tinygrad_edu.evaluation.explained import r2_score
from tinygrad_edu.evaluation.labels import as_labels, classes_in, positions_of_labels, without_column_axis
from tinygrad_edu.evaluation.metrics import accuracy
from tinygrad_edu.evaluation.predictions import labels_from, sklearn_tags
from tinygrad_edu.support import frames, tables
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.columns import Columns
from tinygrad_edu.support.errors import look_up, not_fitted, number, suggestion, whole_number
from tinygrad_edu.support.files import PathLike
from tinygrad_edu.support.input_summary import Histograms, InputSummary, sample_rows
from tinygrad_edu.support.random import generator, seeded
from tinygrad_edu.support.weights import class_weights, sample_weights
from tinygrad_edu.trees import saving
from tinygrad_edu.trees.criteria import Criterion, Entropy, Gini, Variance
from tinygrad_edu.trees.growth import Rules
from tinygrad_edu.trees.nodes import Nodes


class Examples(NamedTuple):
    """A table as numbers, its targets, and each row's weight or None."""

    X: Array
    y: Array
    weights: Array = None

    def rows(self, chosen: Array) -> "Examples":
        return Examples(*(None if part is None else part[chosen] for part in self))

    def counted(self) -> Array:
        """The rows whose weight is not 0."""
        return np.arange(len(self.y)) if self.weights is None else np.flatnonzero(self.weights)


class Learnt:
    """What `fit` adds. As in scikit-learn, a trailing underscore marks what was learnt."""

    _estimator_type: ClassVar[str]
    columns_: Columns
    nodes_: list[Nodes]  # one for each tree
    classes_: Array
    _saved_summary: InputSummary | None = None
    _sample: Array = None  # of the training inputs


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class Estimator(Learnt):
    """A model made of trees. The settings are only stored here, and `fit` checks them."""

    max_depth: int | None = None
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    min_gain: float = 0.0
    max_features: int | float | str | None = None
    random_state: int | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from a table, which may hold numbers, text and gaps, and one target for each row.

        A row whose `sample_weight` is 3 counts as three such rows would, and one of weight 0 is left out.
        Only `min_samples_split` and `min_samples_leaf` still count rows.
        """
        return self._fit(X, y, sample_weight)

    def _fit(self, X: Any, y: Any, sample_weight: Any, **options: Any) -> Self:
        fitted = type(self)(**self.get_params())  # so that a failure leaves this model as it was
        fitted.columns_, inputs = Columns.learn(X)
        targets = fitted._learn_targets(y)
        tables.check_same_length(inputs, targets)
        examples = Examples(inputs, targets, fitted._weights(targets, sample_weight))
        with self._own_seed():
            fitted.nodes_ = fitted._grow(examples, self._rules(inputs.shape[1]), **options)
        fitted._sample = inputs[sample_rows(inputs)]
        vars(self).update(vars(fitted))
        return self

    def _weights(self, y: Array, sample_weight: Any) -> Array:
        """Each row's own weight times that of its class; or None, if there are neither."""
        weights = None if sample_weight is None else sample_weights(sample_weight, len(y))
        if isinstance(self, Classifier) and self.class_weight is not None:
            of_class = class_weights(self.class_weight, y, self.classes_.tolist(), weights)
            weights = of_class if weights is None else of_class * weights
        if weights is not None and not weights.any():
            raise ValueError("Every row has the weight 0, so there is nothing to learn from.")
        return weights

    def _own_seed(self) -> AbstractContextManager[None]:
        if self.random_state is None:
            return seeded(int(generator().integers(2**63)))
        return seeded(whole_number("random_state", self.random_state, minimum=0))

    def _rules(self, features: int) -> Rules:
        choices = features if self.max_features is None else self.max_features
        if isinstance(choices, str):
            choices = max(
                int(look_up("max_features", choices, {"sqrt": math.sqrt, "log2": math.log2})(features)), 1
            )
        elif not isinstance(choices, numbers.Integral) and 0 < choices <= 1:
            choices = max(int(choices * features), 1)
        return Rules(
            math.inf if self.max_depth is None else whole_number("max_depth", self.max_depth, minimum=0),
            whole_number("min_samples_split", self.min_samples_split, minimum=2),
            whole_number("min_samples_leaf", self.min_samples_leaf),
            number("min_gain", self.min_gain),
            min(whole_number("max_features", choices), features),
        )

    def _learn_targets(self, y: Any) -> Array:
        return self._read_targets(y)

    def _read_targets(self, y: Any) -> Array:
        raise NotImplementedError

    def _criterion(self, rows: int) -> Criterion:
        return Variance()

    def _grow(self, examples: Examples, rules: Rules, **options: Any) -> list[Nodes]:
        raise NotImplementedError

    def _outputs(self, X: Array) -> Array:
        """A row for each example: the probability of each class, or the one predicted quantity."""
        return sum(nodes.value[nodes.leaves_for(X, self.columns_)] for nodes in self.nodes_) / len(
            self.nodes_
        )

    def _read_inputs(self, X: Any) -> Array:
        """A table as numbers, in the columns that the model was trained on."""
        return self.columns_.encode(X)

    @property
    def feature_names(self) -> list[str] | None:
        names: list[str] | None = frames.names_in(self.columns_.names)
        return names

    @property
    def n_features_in_(self) -> int:
        """How many columns the training table had."""
        return len(self.columns_.kinds)

    def _input_names(self) -> list[str] | None:
        return self.feature_names

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of all the impurity that the model's questions remove."""
        removed = np.sum([nodes.importances(len(self.columns_.kinds)) for nodes in self.nodes_], axis=0)
        return removed / (removed.sum() or 1)

    def _input_summary(self) -> InputSummary | None:
        """What the training inputs, and the predictions for them, are like."""
        if self._sample is None:
            return self._saved_summary
        return InputSummary(Histograms.of(self._sample), Histograms.of(self._outputs(self._sample)))

    def save(self, path: PathLike) -> None:
        """Write the model to one file, for `tg.load`."""
        saving.save(self, path)

    def __getattr__(self, name: str) -> Any:
        if name.endswith("_") and not name.startswith("_") and "nodes_" not in vars(self):
            raise not_fitted(self)
        return object.__getattribute__(self, name)

    # What scikit-learn's clone, Pipeline and cross_val_score ask for.

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def set_params(self, **settings: Any) -> Self:
        for name in settings.keys() - self.get_params():
            raise ValueError(
                f"{type(self).__name__} has no setting {name!r}. {suggestion(name, self.get_params())}"
            )
        vars(self).update(settings)
        return self

    def __sklearn_tags__(self) -> Any:
        return sklearn_tags(self._estimator_type)

    def __repr__(self) -> str:
        changed = (
            field.name for field in dataclasses.fields(self) if getattr(self, field.name) != field.default
        )
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in changed)})"


class Classifier(Estimator):
    _estimator_type = "classifier"
    class_weight: Mapping[Any, float] | str | None = None

    def _learn_targets(self, y: Any) -> Array:
        self.classes_ = classes_in(_one_column(as_labels(y, "y")))
        return self._read_targets(y)

    def _read_targets(self, y: Any) -> Array:
        return positions_of_labels(_one_column(as_labels(y, "y")), self.classes_)

    def _criterion(self, rows: int) -> Criterion:
        kind = look_up("criterion", self.criterion, {"entropy": Entropy, "gini": Gini})
        return kind(len(self.classes_), rows)

    def predict_proba(self, X: Any) -> Array:
        """The probability of each of `classes_`, for each row."""
        return self._outputs(self._read_inputs(X))

    def predict(self, X: Any) -> Array:
        """The likeliest class for each row."""
        return labels_from(self.predict_proba(X), True, classes=self.classes_)

    def score(self, X: Any, y: Any) -> float:
        """The accuracy."""
        return accuracy(y, self.predict(X))


class Regressor(Estimator):
    _estimator_type = "regressor"

    def _read_targets(self, y: Any) -> Array:
        return _one_column(without_column_axis(tables.as_numbers(y, "y"))).astype(np.float64)

    def predict(self, X: Any) -> Array:
        """The predicted quantity for each row."""
        return self._outputs(self._read_inputs(X))[:, 0]

    def score(self, X: Any, y: Any) -> float:
        """R²: 1 for perfect predictions, and 0 for always predicting the mean."""
        return float(r2_score(y, self.predict(X)))


def _one_column(y: Array) -> Array:
    if y.ndim != 1:
        raise ValueError(
            f"y must be one target for each row, not shape {y.shape}. For one-hot rows, use y.argmax(axis=1)."
        )
    return y
