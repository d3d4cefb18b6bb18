"""Random forests: many trees, each made different on purpose, voting together."""

import copy
import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import whole_number
from tinygrad_edu.support.parallel import run_jobs
from tinygrad_edu.support.random import generator
from tinygrad_edu.trees.criteria import Criterion
from tinygrad_edu.trees.estimator import Classifier, Estimator, Examples, Regressor
from tinygrad_edu.trees.growth import Rules, grow
from tinygrad_edu.trees.nodes import Nodes
from tinygrad_edu.trees.runs import RankedTable
from tinygrad_edu.trees.tree import DecisionTree, DecisionTreeClassifier, DecisionTreeRegressor


@dataclass(eq=False, repr=False)
class RandomForest(Estimator):
    n_estimators: int = 100
    n_jobs: int | None = None
    verbose: int = 0

    def _grow(self, examples: Examples, rules: Rules, **options: Any) -> list[Nodes]:
        table, (_, y, weights) = RankedTable(examples.X, self.columns_), examples
        job = functools.partial(_grow_on_a_sample, table, y, weights, self._criterion(len(y)), rules)
        trees = range(whole_number("n_estimators", self.n_estimators))
        return list(run_jobs(job, trees, "tree", self.n_jobs, self.verbose, runs_users_code=False))

    @property
    def estimators_(self) -> list[DecisionTree]:
        """The trees, each of which can predict and be drawn."""
        kind = DecisionTreeClassifier if isinstance(self, Classifier) else DecisionTreeRegressor
        return [kind._member_of(self, nodes) for nodes in self.nodes_]


def _grow_on_a_sample(
    table: RankedTable, y: Array, weights: Array, criterion: Criterion, rules: Rules, _: int
) -> Nodes:
    """Sampling with replacement. A row with twice the weight is drawn twice as often."""
    rows = np.sort(generator().choice(len(y), len(y), p=None if weights is None else weights / weights.sum()))
    return grow(table, y, rows, copy.copy(criterion), rules)


@dataclass(kw_only=True, eq=False, repr=False)
class RandomForestClassifier(RandomForest, Classifier):
    """Averages the probabilities of `n_estimators` trees.

    Each learns from its own sample with replacement, and each of its nodes may choose only among
    `max_features` random features. `n_jobs=-1` uses every core. Other settings are a single tree's.
    Weights, of rows or of classes, say how likely each row is to be drawn into a sample.
    """

    criterion: str = "entropy"
    max_features: int | float | str | None = "sqrt"
    class_weight: Mapping[Any, float] | str | None = None


class RandomForestRegressor(RandomForest, Regressor):
    """Averages the predictions of `n_estimators` trees.

    As in scikit-learn, nodes see every feature by default.
    """
