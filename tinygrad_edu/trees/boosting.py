"""Gradient boosting: gradient descent, where each step is a small tree fitted to the negative gradient.

The gradients come from the autograd engine, so any loss that you can write will do.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from tinygrad_edu.autograd import sigmoid, softmax
from tinygrad_edu.autograd.op import Function
from tinygrad_edu.evaluation.splits import mixed_order
from tinygrad_edu.support import tables
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import look_up, number, whole_number
from tinygrad_edu.support.progress import Progress
from tinygrad_edu.support.random import generator
from tinygrad_edu.trees.bins import BinnedTable
from tinygrad_edu.trees.criteria import Variance
from tinygrad_edu.trees.estimator import Classifier, Estimator, Examples, Regressor
from tinygrad_edu.trees.growth import Rules, grow
from tinygrad_edu.trees.histograms import grow_from_histograms
from tinygrad_edu.trees.nodes import Nodes
from tinygrad_edu.trees.objective import Objective, absolute_error, log_loss, squared_error
from tinygrad_edu.trees.runs import RankedTable
from tinygrad_edu.trees.tree import DecisionTree, DecisionTreeRegressor

PATIENCE = 10  # rounds, when there is validation data and no n_iter_no_change
LONGEST_LOGIT_STEP = 10.0


@dataclass(eq=False, repr=False)
class GradientBoosting(Estimator):
    n_estimators: int = 100
    learning_rate: float = 0.1
    n_iter_no_change: int | None = None
    validation_fraction: float = 0.1
    verbose: int = 0
    max_bins: int | None = field(default=None, kw_only=True)

    def fit(  # type: ignore[override]
        self, X: Any, y: Any, validation_data: Sequence[Any] | None = None, sample_weight: Any = None
    ) -> Self:
        """Learn from a table. With `validation_data=(X_cv, y_cv)`, stop early and keep the best round.

        `sample_weight` multiplies each row's loss. The validation rows' weights may follow `y_cv`.
        """
        return self._fit(X, y, sample_weight, validation_data=validation_data)

    def _grow(self, examples: Examples, rules: Rules, **options: Any) -> list[Nodes]:
        rounds = whole_number("n_estimators", self.n_estimators)
        rate = number("learning_rate", self.learning_rate)
        patience = PATIENCE if self.n_iter_no_change is None else self.n_iter_no_change
        patience = whole_number("n_iter_no_change", patience)
        train, watched = self._hold_out(examples, options["validation_data"])
        sets = {"loss": train} | ({"val_loss": watched} if watched else {})
        objective, grow_tree = self._objective(train), self._grower(train, rules)
        self.initial_scores_ = objective.best_constant(self._first_guess(train))
        scores = {name: np.tile(self.initial_scores_, (len(each.y), 1)) for name, each in sets.items()}
        self.history_: dict[str, list[float]] = {name: [] for name in sets}

        trees = []
        with Progress("round", rounds, self.verbose) as progress:
            for done in range(1, rounds + 1):
                before = scores["loss"].copy()
                for k in range(before.shape[1]):  # a tree for each class's score
                    slope, _ = derivatives = objective.derivatives(before, k)
                    tree, leaves = grow_tree(-slope)
                    steps = objective.best_steps(before, k, derivatives, leaves, len(tree.size))
                    tree.value = rate * steps[:, None]
                    scores["loss"][:, k] += tree.value[leaves, 0]
                    if watched:
                        scores["val_loss"][:, k] += tree.value[tree.leaves_for(watched.X, self.columns_), 0]
                    trees.append(tree)
                for name, each in sets.items():
                    self.history_[name].append(objective.mean_loss(each.y, scores[name], each.weights))
                progress.finish_round(
                    ", ".join(f"{name} {losses[-1]:.4g}" for name, losses in self.history_.items())
                )
                self.n_estimators_ = int(np.argmin(self.history_["val_loss"])) + 1 if watched else done
                if done - self.n_estimators_ >= patience:
                    break
        return trees[: self.n_estimators_ * len(self.initial_scores_)]

    def _grower(self, train: Examples, rules: Rules) -> Callable[[Array], tuple[Nodes, Array]]:
        """A function from the rows' targets to a tree that is fitted to them, and each row's leaf in it."""
        X, _, weights = train
        if self.max_bins is not None:
            binned = BinnedTable(X, self.columns_, self.max_bins)
            return lambda targets: grow_from_histograms(binned, targets, weights, rules)
        ranked = RankedTable(X, self.columns_)

        def exactly(targets: Array) -> tuple[Nodes, Array]:
            tree = grow(ranked, targets, np.arange(len(X)), Variance(), rules, weights)
            return tree, tree.leaves_for(X, self.columns_)

        return exactly

    def _hold_out(self, examples: Examples, validation_data: Any) -> tuple[Examples, Examples | None]:
        """The examples to learn from, and those to watch, if any."""
        if examples.weights is not None:
            examples = examples.rows(examples.counted())
        if validation_data is not None:
            if len(validation_data) not in (2, 3):
                raise ValueError(
                    "validation_data must be (X_cv, y_cv), or (X_cv, y_cv, weights). Give the training rows' "
                    "weights by name, as in fit(X, y, sample_weight=weights)."
                )
            X_cv, y_cv, weights = (*validation_data, None)[:3]
            tables.check_same_length(X_cv, targets := self._read_targets(y_cv))
            return examples, Examples(self._read_inputs(X_cv), targets, self._weights(targets, weights))
        if self.n_iter_no_change is None:
            return examples, None
        m = len(examples.y)
        order = mixed_order(m, generator(), examples.y if isinstance(self, Classifier) else None)
        held, kept = np.split(
            order, [math.ceil(m * number("validation_fraction", self.validation_fraction, below=1))]
        )
        if not len(held) or not len(kept):
            raise ValueError(
                f"validation_fraction={self.validation_fraction} of {m} rows leaves one side empty."
            )
        return examples.rows(np.sort(kept)), examples.rows(held)

    def _objective(self, train: Examples) -> Objective:
        classifies = isinstance(self, Classifier)
        known = (log_loss,) if classifies else (squared_error, absolute_error)
        loss = (
            self.loss if callable(self.loss) else look_up("loss", self.loss, {f.__name__: f for f in known})
        )
        longest_step = LONGEST_LOGIT_STEP if classifies else 2 * float(np.ptp(train.y)) or 1
        return Objective(loss, train.y, train.weights, longest_step)

    def _first_guess(self, train: Examples) -> Array:
        _, y, weights = train
        if not isinstance(self, Classifier):
            return np.array([np.average(y, weights=weights)])
        if len(self.classes_) < 2:
            raise ValueError("y holds only one class, so there is nothing to tell apart.")
        totals = np.bincount(y, weights, len(self.classes_))
        logs = np.log(np.where(totals > 0, totals, min(0.5, totals[totals > 0].min() / 2)))
        return logs[1:] - logs[0] if len(logs) == 2 else logs - logs.mean()

    def _outputs(self, X: Array) -> Array:
        scores = np.tile(self.initial_scores_, (len(X), 1))
        for i, tree in enumerate(self.nodes_):
            scores[:, i % scores.shape[1]] += tree.value[tree.leaves_for(X, self.columns_), 0]
        if not isinstance(self, Classifier):
            return scores
        return softmax(scores) if scores.shape[1] > 1 else sigmoid(np.hstack([-scores, scores]))

    @property
    def estimators_(self) -> list[DecisionTree]:
        """The trees in order, with one for each class in a round if there are over two. Leaves hold steps."""
        return [DecisionTreeRegressor._member_of(self, nodes) for nodes in self.nodes_]


@dataclass(kw_only=True, eq=False, repr=False)
class GradientBoostingClassifier(GradientBoosting, Classifier):
    """Adds up `n_estimators` rounds of small trees, each shrunk by `learning_rate`, to make logits.

    `loss` may be your own function of `(y, logits)`, where `y` holds class positions, and the logits are
    `(m,)` for two classes and `(m, classes)` for more. With `n_iter_no_change`, `validation_fraction` of
    the rows is set aside for early stopping. `history_` holds the losses of each round, for `tg.plot`.

    A tree tries every threshold. With many thousands of rows, `max_bins=255` is several times as fast and
    about as accurate: it tries only the edges between that many equally full bins.
    """

    max_depth: int | None = 3
    loss: str | Function = "log_loss"
    class_weight: Mapping[Any, float] | str | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class GradientBoostingRegressor(GradientBoosting, Regressor):
    """`loss` is `"squared_error"`, `"absolute_error"`, or your own function of `(y, predictions)`.

    The other settings are those of `GradientBoostingClassifier`.

    >>> def too_low_costs_more(y, predictions):
    ...     return np.maximum(9 * (y - predictions), predictions - y)
    >>> GradientBoostingRegressor(loss=too_low_costs_more).fit([[0]] * 11, range(11)).predict([[0]]).round(2)
    array([9.])
    """

    max_depth: int | None = 3
    loss: str | Function = "squared_error"
