"""A single decision tree."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.printing import printable
from tinygrad_edu.trees import working
from tinygrad_edu.trees.estimator import Classifier, Estimator, Regressor
from tinygrad_edu.trees.growth import Rules, grow
from tinygrad_edu.trees.nodes import Nodes
from tinygrad_edu.trees.runs import RankedTable


class DecisionTree(Estimator):
    def _grow(self, table: RankedTable, y: Array, rules: Rules, **options: Any) -> list[Nodes]:
        return [grow(table, y, np.arange(len(y)), self._criterion(len(y)), rules)]

    @property
    def tree_(self) -> Nodes:
        """The nodes, as parallel arrays."""
        return self.nodes_[0]

    @classmethod
    def _member_of(cls, ensemble: Estimator, nodes: Nodes) -> Self:
        """One of an ensemble's trees, as a model that can be drawn."""
        tree = cls()
        vars(tree).update(
            {name: value for name, value in ensemble.get_params().items() if name in tree.get_params()}
        )
        tree.nodes_, tree.columns_ = [nodes], ensemble.columns_
        if isinstance(tree, Classifier):
            tree.classes_ = ensemble.classes_
        return tree

    def to_text(self, max_depth: int = 10) -> str:
        """The tree as indented questions and answers."""
        return printable(working.as_text(self, max_depth))

    def gain_table(self, X: Any, y: Any, node: int = 0) -> working.GainTable:
        """Each feature's best question at a node, with the arithmetic of its gain. Pass the training set."""
        targets = self._read_targets(y)
        rules = self._rules(1)
        return working.gain_table(
            self, self._read_inputs(X), targets, node, self._criterion(len(targets)), rules
        )


@dataclass(kw_only=True, eq=False, repr=False)
class DecisionTreeClassifier(DecisionTree, Classifier):
    """Asks the question with the greatest information gain, again and again. `criterion` may be `"gini"`.

    A node becomes a leaf when it is pure, lies at `max_depth`, has fewer than `min_samples_split`
    examples, or would gain less than `min_gain`. No leaf has fewer than `min_samples_leaf` examples.

    >>> tree = DecisionTreeClassifier().fit([[7], [9], [15], [20]], ["cat", "cat", "dog", "dog"])
    >>> print(tree.to_text())
    x[0] ≤ 12?  (node 0: 2 cat, 2 dog; entropy 1; gain 1)
    ├─ yes: cat  (node 1: 2 cat; entropy 0)
    └─ no: dog  (node 2: 2 dog; entropy 0)
    """

    criterion: str = "entropy"


class DecisionTreeRegressor(DecisionTree, Regressor):
    """Asks the question that most reduces the variance, and predicts each leaf's mean.

    The stopping rules are those of `DecisionTreeClassifier`.

    >>> DecisionTreeRegressor(max_depth=1).fit([[1], [2], [8], [9]], [10, 20, 70, 80]).predict([[0]])
    array([15.])
    """
