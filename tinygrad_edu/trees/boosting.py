"""Gradient boosting: gradient descent, where each step is a small tree fitted to the negative gradient.

The gradients come from the autograd engine, so any loss that you can write will do.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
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
from tinygrad_edu.trees.criteria import Variance
from tinygrad_edu.trees.estimator import Classifier, Estimator, Regressor
from tinygrad_edu.trees.growth import Rules, grow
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

    def fit(self, X: Any, y: Any, validation_data: Sequence[Any] | None = None) -> Self:
        """Learn from a table. With `validation_data=(X_cv, y_cv)`, stop early and keep the best round."""
        return self._fit(X, y, validation_data=validation_data)

    def _grow(self, table: RankedTable, y: Array, rules: Rules, **options: Any) -> list[Nodes]:
        rounds, rate = (
            whole_number("n_estimators", self.n_estimators),
            number("learning_rate", self.learning_rate),
        )
        patience = whole_number(
            "n_iter_no_change", PATIENCE if self.n_iter_no_change is None else self.n_iter_no_change
        )
        rows, watched = self._hold_out(table.X, y, options["validation_data"])
        sets = {"loss": (table.X[rows], y[rows])} | ({"val_loss": watched} if watched else {})
        objective = self._objective(y[rows])
        self.initial_scores_ = objective.best_constant(self._first_guess(y[rows]))
        scores = {name: np.tile(self.initial_scores_, (len(X), 1)) for name, (X, _) in sets.items()}
        self.history_: dict[str, list[float]] = {name: [] for name in sets}

        trees, targets = [], np.zeros(len(y))
        with Progress("round", rounds, self.verbose) as progress:
            for done in range(1, rounds + 1):
                before = scores["loss"].copy()
                for k, slope in enumerate(objective.gradient(before).T):  # a tree for each class's score
                    targets[rows] = -slope
                    tree = grow(table, targets, rows, Variance(), rules)
                    leaves = {name: tree.leaves_for(X, self.columns_) for name, (X, _) in sets.items()}
                    tree.value = (
                        rate * objective.best_steps(before, k, leaves["loss"], len(tree.size))[:, None]
                    )
                    for name in sets:
                        scores[name][:, k] += tree.value[leaves[name], 0]
                    trees.append(tree)
                for name, (_, truth) in sets.items():
                    self.history_[name].append(objective.mean_loss(truth, scores[name]))
                progress.finish_round(
                    ", ".join(f"{name} {losses[-1]:.4g}" for name, losses in self.history_.items())
                )
                self.n_estimators_ = int(np.argmin(self.history_["val_loss"])) + 1 if watched else done
                if done - self.n_estimators_ >= patience:
                    break
        return trees[: self.n_estimators_ * len(self.initial_scores_)]

    def _hold_out(self, X: Array, y: Array, validation_data: Any) -> tuple[Array, tuple[Array, Array] | None]:
        """The rows to learn from, and the examples to watch, if any."""
        if validation_data is not None:
            X_cv, y_cv = validation_data
            tables.check_same_length(X_cv, y_cv)
            return np.arange(len(y)), (self._read_inputs(X_cv), self._read_targets(y_cv))
        if self.n_iter_no_change is None:
            return np.arange(len(y)), None
        order = mixed_order(len(y), generator(), y if isinstance(self, Classifier) else None)
        held, kept = np.split(
            order, [math.ceil(len(y) * number("validation_fraction", self.validation_fraction, below=1))]
        )
        if not len(held) or not len(kept):
            raise ValueError(
                f"validation_fraction={self.validation_fraction} of {len(y)} rows leaves one side empty."
            )
        return np.sort(kept), (X[held], y[held])

    def _objective(self, y: Array) -> Objective:
        classifies = isinstance(self, Classifier)
        known = (log_loss,) if classifies else (squared_error, absolute_error)
        loss = (
            self.loss if callable(self.loss) else look_up("loss", self.loss, {f.__name__: f for f in known})
        )
        return Objective(loss, y, LONGEST_LOGIT_STEP if classifies else 2 * float(np.ptp(y)) or 1)

    def _first_guess(self, y: Array) -> Array:
        if not isinstance(self, Classifier):
            return np.array([y.mean()])
        if len(self.classes_) < 2:
            raise ValueError("y holds only one class, so there is nothing to tell apart.")
        logs = np.log(np.maximum(np.bincount(y, minlength=len(self.classes_)), 0.5))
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
    """

    max_depth: int | None = 3
    loss: str | Function = "log_loss"


@dataclass(kw_only=True, eq=False, repr=False)
class GradientBoostingRegressor(GradientBoosting, Regressor):
    """`loss` is `"squared_error"`, `"absolute_error"`, or your own function of `(y, predictions)`.

    >>> def too_low_costs_more(y, predictions):
    ...     return np.maximum(9 * (y - predictions), predictions - y)
    >>> GradientBoostingRegressor(loss=too_low_costs_more).fit([[0]] * 11, range(11)).predict([[0]]).round(2)
    array([9.])
    """

    max_depth: int | None = 3
    loss: str | Function = "squared_error"
