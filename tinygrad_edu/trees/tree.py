"""A single decision tree."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from tinygrad_edu.support.printing import printable
from tinygrad_edu.support.tables import check_same_length
from tinygrad_edu.trees import gains, working
from tinygrad_edu.trees.estimator import Classifier, Estimator, Examples, Regressor
from tinygrad_edu.trees.growth import Rules, grow
from tinygrad_edu.trees.nodes import Nodes
from tinygrad_edu.trees.runs import RankedTable


class DecisionTree(Estimator):
    def _grow(self, examples: Examples, rules: Rules, **options: Any) -> list[Nodes]:
        X, y, weights = examples
        return [
            grow(
                RankedTable(X, self.columns_), y, examples.counted(), self._criterion(len(y)), rules, weights
            )
        ]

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

    def gain_table(self, X: Any, y: Any, node: int = 0, sample_weight: Any = None) -> gains.GainTable:
        """Each feature's best question at a node, with the arithmetic of its gain. Pass the training set."""
        inputs, targets = self._read_inputs(X), self._read_targets(y)
        check_same_length(inputs, targets)
        examples = Examples(inputs, targets, self._weights(targets, sample_weight))
        return gains.gain_table(self, examples.rows(examples.counted()), node)


@dataclass(kw_only=True, eq=False, repr=False)
class DecisionTreeClassifier(DecisionTree, Classifier):
    """Asks the question with the greatest information gain, again and again. `criterion` may be `"gini"`.

    A node becomes a leaf when it is pure, lies at `max_depth`, has fewer than `min_samples_split`
    examples, or would gain less than `min_gain`. No leaf has fewer than `min_samples_leaf` examples.

    `class_weight={"ill": 10}` makes each example of that class count ten times, which helps when it is rare
    or costly to miss. `class_weight="balanced"` makes every class count as much as any other.

    >>> tree = DecisionTreeClassifier().fit([[7], [9], [15], [20]], ["cat", "cat", "dog", "dog"])
    >>> print(tree.to_text())
    x[0] ≤ 12?  (node 0: 2 cat, 2 dog; entropy 1; gain 1)
    ├─ yes: cat  (node 1: 2 cat; entropy 0)
    └─ no: dog  (node 2: 2 dog; entropy 0)
    """

    criterion: str = "entropy"
    class_weight: Mapping[Any, float] | str | None = None


class DecisionTreeRegressor(DecisionTree, Regressor):
    """Asks the question that most reduces the variance, and predicts each leaf's mean.

    The stopping rules are those of `DecisionTreeClassifier`.

    >>> DecisionTreeRegressor(max_depth=1).fit([[1], [2], [8], [9]], [10, 20, 70, 80]).predict([[0]])
    array([15.])
    """
