"""Random forests: many trees, each made different on purpose, voting together."""

import copy
import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import whole_number
from tinygrad_edu.support.parallel import run_jobs
from tinygrad_edu.support.random import generator
from tinygrad_edu.trees.criteria import Criterion
from tinygrad_edu.trees.estimator import Classifier, Estimator, Regressor
from tinygrad_edu.trees.growth import Rules, grow
from tinygrad_edu.trees.nodes import Nodes
from tinygrad_edu.trees.runs import RankedTable
from tinygrad_edu.trees.tree import DecisionTree, DecisionTreeClassifier, DecisionTreeRegressor


@dataclass(eq=False, repr=False)
class RandomForest(Estimator):
    n_estimators: int = 100
    n_jobs: int | None = None
    verbose: int = 0

    def _grow(self, table: RankedTable, y: Array, rules: Rules, **options: Any) -> list[Nodes]:
        job = functools.partial(_grow_on_a_sample, table, y, self._criterion(len(y)), rules)
        trees = range(whole_number("n_estimators", self.n_estimators))
        return list(run_jobs(job, trees, "tree", self.n_jobs, self.verbose, runs_users_code=False))

    @property
    def estimators_(self) -> list[DecisionTree]:
        """The trees, each of which can predict and be drawn."""
        kind = DecisionTreeClassifier if isinstance(self, Classifier) else DecisionTreeRegressor
        return [kind._member_of(self, nodes) for nodes in self.nodes_]


def _grow_on_a_sample(table: RankedTable, y: Array, criterion: Criterion, rules: Rules, _: int) -> Nodes:
    rows = np.sort(generator().integers(len(y), size=len(y)))  # sampling with replacement
    return grow(table, y, rows, copy.copy(criterion), rules)


@dataclass(kw_only=True, eq=False, repr=False)
class RandomForestClassifier(RandomForest, Classifier):
    """Averages the probabilities of `n_estimators` trees.

    Each learns from its own sample with replacement, and each of its nodes may choose only among
    `max_features` random features. `n_jobs=-1` uses every core. Other settings are a single tree's.
    """

    criterion: str = "entropy"
    max_features: int | float | str | None = "sqrt"


class RandomForestRegressor(RandomForest, Regressor):
    """Averages the predictions of `n_estimators` trees.

    As in scikit-learn, nodes see every feature by default.
    """
