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
    """What `fit` adds. A trailing underscore marks what was learnt."""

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
        """Learn from a table of examples and the answer for each.

        Whatever the model had learnt before is replaced. The settings are checked now, and if anything fails,
        the model is left as it was.

        Args:
            X: A table with one example in each row: an array, a list of rows, a dict of columns, a list of
                dicts or a DataFrame. It may hold numbers, text and gaps, which are `None` or NaN, and needs
                no scaling.
            y: The answer for each row: a label, as a whole number or text, for a classifier, or a quantity
                for a regressor.
            sample_weight: A number of at least 0 for each row, which says how much it counts. In a single
                tree, a row of weight 3 counts as three such rows would, except that `min_samples_split` and
                `min_samples_leaf` still count rows. A forest draws it three times as often into each tree's
                sample. A row of weight 0 is left out. A classifier's `class_weight` multiplies these.
                Default: `None`, so that every row counts once.

        Returns:
            The model itself, now trained, so that you can write `model = DecisionTreeClassifier().fit(X, y)`.

        Example:
            This table has text and a gap.

            >>> X = {"ears": ["pointy", "pointy", "floppy", "floppy"], "weight": [4, None, 15, 20]}
            >>> tree = tg.trees.DecisionTreeClassifier().fit(X, ["cat", "cat", "dog", "dog"])
            >>> tree.predict({"ears": ["floppy"], "weight": [18]}).tolist()
            ['dog']

            These two rows cannot be told apart, so the tree predicts their weighted mean, (3 · 10 + 30) / 4.

            >>> tree = tg.trees.DecisionTreeRegressor().fit([[1], [1]], [10, 30], sample_weight=[3, 1])
            >>> tree.predict([[1]])
            array([15.])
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
        """The names of the training table's columns, as a list, or `None` if they had no names.

        It exists only after `fit`. The columns of a table that you give to `predict` are matched to these
        names, so their order does not matter.
        """
        names: list[str] | None = frames.names_in(self.columns_.names)
        return names

    @property
    def n_features_in_(self) -> int:
        """How many columns, or features, the training table had.

        It exists only after `fit`. A column of text counts as one, however many categories it holds.
        """
        return len(self.columns_.kinds)

    def _input_names(self) -> list[str] | None:
        return self.feature_names

    @property
    def feature_importances_(self) -> Array:
        """An array with each column's share of all the impurity that the model's questions remove.

        Impurity is how mixed the answers in a node are. Each question is credited with the impurity that it
        removes, times the number of training examples that it is asked of, or their total weight. The shares
        are in the order of the columns, and add up to 1, unless no question gained anything; then all are 0.

        They exist only after `fit`, and describe the training set, so a column of noise with many different
        values can look important to a model that overfits. `tg.evaluation.permutation_importance` measures
        what matters on new examples.
        """
        removed = np.sum([nodes.importances(len(self.columns_.kinds)) for nodes in self.nodes_], axis=0)
        return removed / (removed.sum() or 1)

    def _input_summary(self) -> InputSummary | None:
        """What the training inputs, and the predictions for them, are like."""
        if self._sample is None:
            return self._saved_summary
        return InputSummary(Histograms.of(self._sample), Histograms.of(self._outputs(self._sample)))

    def save(self, path: PathLike) -> None:
        """Write the trained model to one file, from which `tg.load` can make it again.

        The file holds the settings, the trees, and what was learnt about the columns and the classes. Of a
        loss function of your own it keeps only the name, as predicting does not need it.

        Args:
            path: Where to write the file, such as `"tree.safetensors"`. A file that is already there is
                replaced.

        Example:
            >>> import pathlib, tempfile
            >>> X, y = {"weight": [7, 9, 15, 20]}, ["cat", "cat", "dog", "dog"]
            >>> tree = tg.trees.DecisionTreeClassifier().fit(X, y)
            >>> with tempfile.TemporaryDirectory() as folder:
            ...     path = pathlib.Path(folder) / "tree.safetensors"
            ...     tree.save(path)
            ...     loaded = tg.load(path)
            >>> loaded.predict({"weight": [30]}).tolist()
            ['dog']
        """
        saving.save(self, path)

    def __getattr__(self, name: str) -> Any:
        if name.endswith("_") and not name.startswith("_") and "nodes_" not in vars(self):
            raise not_fitted(self)
        return object.__getattribute__(self, name)

    # What scikit-learn's clone, Pipeline and cross_val_score ask for.

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Give the model's settings, which are the arguments that it was made with.

        "Params" here means what you chose, such as `max_depth`, and not what the model has learnt. Use it to
        see every setting, or to make a new, untrained model with the same ones.

        Args:
            deep: It has no effect. It is accepted because scikit-learn's tools pass it. Default: `True`.

        Returns:
            A dict from the name of each setting to its present value, including those left at their defaults.

        Example:
            >>> tree = tg.trees.DecisionTreeClassifier(max_depth=3)
            >>> settings = tree.get_params()
            >>> settings["max_depth"], settings["criterion"]
            (3, 'entropy')
            >>> tg.trees.DecisionTreeClassifier(**settings)
            DecisionTreeClassifier(max_depth=3)
        """
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def set_params(self, **settings: Any) -> Self:
        """Change some of the model's settings, for the next time that it is trained.

        Trees that have been grown already stay as they are, so call `fit` afterwards. That is also when the
        new values are checked.

        Args:
            **settings: The new values by name, as in `max_depth=3`. Any argument of the model's class may be
                named.

        Returns:
            The model itself, with its new settings.

        Raises:
            ValueError: If the model has no setting of such a name. Nothing is changed then.

        Example:
            >>> tree = tg.trees.DecisionTreeClassifier()
            >>> tree.set_params(max_depth=3, criterion="gini")
            DecisionTreeClassifier(max_depth=3, criterion='gini')
        """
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
        """Give the probability of each class, for each example.

        A single tree gives each class's share of the training examples in the leaf that the example ends in.
        A forest averages those shares over its trees, and boosting turns its summed scores into
        probabilities. Use this to see how sure the model is, or to choose a threshold of your own. A fully
        grown tree's leaves mostly hold one class each, so it claims to be certain even where it is wrong.

        Args:
            X: A table with one example in each row, and the columns that `fit` was given. Named columns are
                matched by name, and others by position. For one example, give a table of one row, such as
                `[[7, 1]]`.

        Returns:
            An array with a row for each example, and a column for each class in the order of `classes_`. Each
            row adds up to 1.

        Example:
            Of the four training animals that weigh 5 kg, three are cats.

            >>> X, y = [[5], [5], [5], [5], [20]], ["cat", "cat", "cat", "dog", "dog"]
            >>> tree = tg.trees.DecisionTreeClassifier().fit(X, y)
            >>> tree.classes_.tolist()
            ['cat', 'dog']
            >>> tree.predict_proba([[5], [20]])
            array([[0.75, 0.25],
                   [0.  , 1.  ]])
        """
        return self._outputs(self._read_inputs(X))

    def predict(self, X: Any) -> Array:
        """Give the likeliest class for each example.

        It is the class with the highest probability in `predict_proba`; of equals, the first in `classes_`. A
        category that was never seen in training answers no to every question about which category it is. A
        gap goes the way that served best in training, or with the majority if that node met no gaps.

        Args:
            X: A table with one example in each row, and the columns that `fit` was given. Named columns are
                matched by name, and others by position. For one example, give a table of one row, such as
                `[[7, 1]]`.

        Returns:
            An array with one label for each row, of the kind that `fit` was given, such as text.

        Example:
            >>> X, y = {"weight": [7, 9, 15, 20]}, ["cat", "cat", "dog", "dog"]
            >>> tree = tg.trees.DecisionTreeClassifier().fit(X, y)
            >>> tree.predict({"weight": [5, 30]}).tolist()
            ['cat', 'dog']
        """
        return labels_from(self.predict_proba(X), True, classes=self.classes_)

    def score(self, X: Any, y: Any) -> float:
        """Measure the accuracy, which is the share of these examples that the model classifies rightly.

        Use examples that the model was not trained on, as trees can memorize their training set. Every
        example counts once, whatever weights were used in training.

        Args:
            X: A table with one example in each row, and the columns that `fit` was given. Named columns are
                matched by name, and others by position. For one example, give a table of one row, such as
                `[[7, 1]]`.
            y: The true label of each row.

        Returns:
            A number from 0 to 1, where higher is better.

        Example:
            The tree takes the dog of 6 kg for a cat, and gets the other three right.

            >>> X, y = {"weight": [7, 9, 15, 20]}, ["cat", "cat", "dog", "dog"]
            >>> tree = tg.trees.DecisionTreeClassifier().fit(X, y)
            >>> tree.score({"weight": [4, 6, 18, 30]}, ["cat", "dog", "dog", "dog"])
            0.75
        """
        return accuracy(y, self.predict(X))


class Regressor(Estimator):
    _estimator_type = "regressor"

    def _read_targets(self, y: Any) -> Array:
        return _one_column(without_column_axis(tables.as_numbers(y, "y"))).astype(np.float64)

    def predict(self, X: Any) -> Array:
        """Give the predicted quantity for each example.

        A single tree gives the mean of the training examples in the leaf that the example ends in. A forest
        averages its trees' answers, and boosting adds its trees' steps to its starting value. A category that
        was never seen in training answers no to every question about which category it is. A gap goes the way
        that served best in training, or with the majority if that node met no gaps.

        Args:
            X: A table with one example in each row, and the columns that `fit` was given. Named columns are
                matched by name, and others by position. For one example, give a table of one row, such as
                `[[7, 1]]`.

        Returns:
            An array of shape `(m,)`, with one number for each of the `m` rows.

        Example:
            The two leaves hold the mean of 10 and 20, and the mean of 70 and 80.

            >>> tree = tg.trees.DecisionTreeRegressor(max_depth=1).fit([[1], [2], [8], [9]], [10, 20, 70, 80])
            >>> tree.predict([[3], [7]])
            array([15., 75.])
        """
        return self._outputs(self._read_inputs(X))[:, 0]

    def score(self, X: Any, y: Any) -> float:
        """Measure R², which is how much of the variation in `y` the model's predictions explain.

        It sets the model's squared error beside that of always predicting the mean. Use examples that the
        model was not trained on, as trees can memorize their training set.

        Formula:
            R² = 1 − Σ (ŷ − y)² / Σ (ȳ − y)²        ȳ is the mean of y

        Args:
            X: A table with one example in each row, and the columns that `fit` was given. Named columns are
                matched by name, and others by position. For one example, give a table of one row, such as
                `[[7, 1]]`.
            y: The true quantity for each row.

        Returns:
            A number that is 1 for perfect predictions, 0 for ones that are no better than the mean, and
            negative for worse ones.

        Example:
            The tree predicts 10 and 30, and so is off by 10 each time. The mean, 20, would be off by 20. So
            R² is 1 − 200 / 800.

            >>> tree = tg.trees.DecisionTreeRegressor().fit([[1], [9]], [10, 30])
            >>> tree.score([[0], [10]], [0, 40])
            0.75
        """
        return float(r2_score(y, self.predict(X)))


def _one_column(y: Array) -> Array:
    if y.ndim != 1:
        raise ValueError(
            f"y must be one target for each row, not shape {y.shape}. For one-hot rows, use y.argmax(axis=1)."
        )
    return y
