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
        """The fitted tree's nodes, as arrays with one entry for each node.

        Node 0 is the root, and the numbers are those that `to_text` shows. The arrays are these attributes:

        - `feature`: the position of the column that the node asks about, or -1 for a leaf.
        - `threshold`: the number that the column is compared with; for text, the category's position.
        - `missing_left`: whether an example with a gap in that column answers yes.
        - `left`: the node that a yes leads to, or -1 for a leaf. A no leads to `left + 1`.
        - `size` and `weight`: how many training examples reached the node, and their total weight.
        - `value`: a row with the share of each class among them, or with their mean.
        - `impurity` and `gain`: how mixed they are, and how much the node's question lowers that.
        """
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
        """Write out the fitted tree as indented questions and answers.

        Each line is a node, and begins with its question or, for a leaf, its prediction. In brackets follow
        the node's number, the training examples that reached it, how mixed they are (their entropy, Gini
        impurity or variance), and how much the question lowers that, which is its gain. For a picture, use
        `tg.draw(tree)`.

        Args:
            max_depth: How many levels below the root to show, at least 0. Anything deeper is only counted.
                The tree itself is not changed. Default: `10`.

        Returns:
            A string of several lines, to give to `print`.

        Example:
            >>> X, y = {"weight": [7, 9, 15, 20]}, ["cat", "cat", "dog", "dog"]
            >>> tree = tg.trees.DecisionTreeClassifier().fit(X, y)
            >>> print(tree.to_text())
            weight ≤ 12?  (node 0: 2 cat, 2 dog; entropy 1; gain 1)
            ├─ yes: cat  (node 1: 2 cat; entropy 0)
            └─ no: dog  (node 2: 2 dog; entropy 0)
            >>> print(tree.to_text(max_depth=0))
            weight ≤ 12?  (node 0: 2 cat, 2 dog; entropy 1; gain 1) … 2 more nodes
        """
        return printable(working.as_text(self, max_depth))

    def gain_table(self, X: Any, y: Any, node: int = 0, sample_weight: Any = None) -> gains.GainTable:
        """Show each feature's best question at one node, with the arithmetic of its gain.

        Use it to see why the fitted tree asks what it does, or to check a calculation that you made by hand.
        A question's gain is the node's impurity, which is how mixed its examples are, less the impurity of
        the two sides, each weighted by its share of the examples.

        Args:
            X: The table that the tree was trained on. The tree does not keep all of it, so pass it again.
            y: The answers that the tree was trained on.
            node: The number of the node, as `to_text` shows it. Default: `0`, the root.
            sample_weight: The weights of the rows, if you gave any to `fit`. Default: `None`, no weights.

        Returns:
            A result that prints as a table, the greatest gain first. Its `questions`, `arithmetic` and
            `gains` each have an entry for each column of `X`, in the order of the columns. A column that
            cannot split the node has a gain of 0.

        Raises:
            ValueError: If the tree has no such node, or none of these examples reaches it.

        Example:
            Weight separates the classes completely, and whiskers say nothing about them.

            >>> X, y = {"weight": [7, 9, 15, 20], "whiskers": [1, 0, 1, 0]}, ["cat", "cat", "dog", "dog"]
            >>> tree = tg.trees.DecisionTreeClassifier().fit(X, y)
            >>> tree.gain_table(X, y)
            Node 0: 4 examples, entropy 1.000
            question      before − (share × yes + share × no)   gain
            ────────────────────────────────────────────────────────
            weight ≤ 12?  1.000 − (2/4 × 0.000 + 2/4 × 0.000)  1.000
            whiskers?     1.000 − (2/4 × 1.000 + 2/4 × 1.000)  0.000
        """
        inputs, targets = self._read_inputs(X), self._read_targets(y)
        check_same_length(inputs, targets)
        examples = Examples(inputs, targets, self._weights(targets, sample_weight))
        return gains.gain_table(self, examples.rows(examples.counted()), node)


@dataclass(kw_only=True, eq=False, repr=False)
class DecisionTreeClassifier(DecisionTree, Classifier):
    """A model that chooses a class by asking a chain of yes-or-no questions about an example.

    Each place in the tree is called a node. The first, the root, holds all the training examples. `fit` tries
    every question there, such as "weight ≤ 12?" or "island is Dream?", and keeps the one that best separates
    the classes. That is the one with the greatest gain: the fall in impurity, a measure of how mixed the
    classes are. Then it does the same on each side, again and again. A node that asks nothing is a leaf, and
    predicts the commonest class among its training examples.

    A node becomes a leaf when it is pure (all of one class), lies at `max_depth`, has fewer than
    `min_samples_split` examples, would gain less than `min_gain`, or has no question that can split it. Left
    to itself, a tree grows until it has memorized its training set, and so overfits.

    Use a tree on a table when you want a model that you can read, with `to_text` or `tg.draw`. The table may
    hold numbers, text and gaps (missing values), and needs no scaling. A forest or boosting is usually more
    accurate. The settings are checked when you call `fit`. Lesson 14 grows a tree by hand.

    Formula:
        gain = H(node) − (s · H(yes side) + (1 − s) · H(no side))

        H is the impurity, and s the share of examples that answer yes

    Args:
        max_depth: The most questions that may lie on the way from the root to a leaf, a whole number of at
            least 0. A smaller one gives a simpler tree that overfits less. Default: `None`, no limit.
        min_samples_split: The fewest training examples that a node must hold to be split, at least 2. A
            larger number stops the growth sooner. Default: `2`.
        min_samples_leaf: The fewest training examples that a leaf may hold, at least 1. A question that would
            leave fewer on either side is not asked. Raise it to keep single odd examples from getting leaves
            of their own. Default: `1`.
        min_gain: The least that a question must lower the impurity by, or the node becomes a leaf.
            Default: `0.0`, which allows even a question that gains nothing, as it may open the way to one
            that does.
        max_features: How many features, or columns, each node may choose its question from. They are drawn at
            random for each node, and if none of them can split it, it tries the rest. Give a count such as
            `3`, a share such as `0.5`, or `"sqrt"` or `"log2"` for that function of the number of columns,
            rounded down to at least 1. So `1` is one column, but `1.0` is all of them, as is `None`.
            Default: `None`.
        random_state: The seed for drawing the features, which matters only with `max_features`. It is a whole
            number of at least 0. The same seed gives the same model. Default: `None`, which follows
            `tg.set_seed`.
        criterion: How to measure impurity, which is how mixed the classes in a node are: `"entropy"`, which
            is −Σ p·log₂(p), or `"gini"`, which is 1 − Σ p², where p is each class's share of the node. Both
            are 0 for a node of one class, and they usually give much the same tree. Default: `"entropy"`.
        class_weight: How much the examples of each class count, which helps when a class is rare or costly to
            miss. `{"ill": 10}` makes each example of that class count ten times, and leaves the other classes
            at 1. `"balanced"` makes every class count as much in total as any other. Default: `None`, so that
            every example counts once.

    Attributes:
        classes_: The different labels that `fit` met, in sorted order, which is the order of the columns of
            `predict_proba`. Like all of these attributes, it exists only after `fit`.
        feature_importances_: An array with each column's share of all that the questions gained, which shows
            what the model relied on in training.
        n_features_in_: How many columns the training table had.
        feature_names: The names of those columns, or `None` if they had none.
        columns_: What was learnt about the columns: their `kinds` (number, yes or no, or text), the
            `categories` of each text column, and in `has_gaps`, whether each had gaps.
        tree_: The nodes, as arrays with an entry for each node. `to_text` shows the same in words.
        nodes_: A list that holds only `tree_`. Forests and boosting have an entry here for each of their
            trees.

    Example:
        One question tells these cats from these dogs. Its threshold lies halfway between 9 and 15.

        >>> X, y = {"weight": [7, 9, 15, 20]}, ["cat", "cat", "dog", "dog"]
        >>> tree = tg.trees.DecisionTreeClassifier().fit(X, y)
        >>> print(tree.to_text())
        weight ≤ 12?  (node 0: 2 cat, 2 dog; entropy 1; gain 1)
        ├─ yes: cat  (node 1: 2 cat; entropy 0)
        └─ no: dog  (node 2: 2 dog; entropy 0)
        >>> tree.predict({"weight": [5, 30]}).tolist()
        ['cat', 'dog']
    """

    criterion: str = "entropy"
    class_weight: Mapping[Any, float] | str | None = None


class DecisionTreeRegressor(DecisionTree, Regressor):
    """A model that predicts a quantity by asking a chain of yes-or-no questions about an example.

    Each place in the tree is called a node. The first, the root, holds all the training examples. `fit` tries
    every question there, such as "size ≤ 5?", and keeps the one with the greatest gain: the one that most
    reduces the variance, which is the mean squared distance of the values of `y` from their mean. Then it
    does the same on each side, again and again. A node that asks nothing is a leaf, and predicts the mean of
    its training examples. So the predictions rise and fall in steps, and never leave the range of the
    training set's `y`.

    A node becomes a leaf when all its examples have the same `y`, or it lies at `max_depth`, has fewer than
    `min_samples_split` examples, would gain less than `min_gain`, or has no question that can split it. Left
    to itself, a tree grows until it has memorized its training set, and so overfits.

    Use a tree on a table when you want a model that you can read, with `to_text` or `tg.draw`. The table may
    hold numbers, text and gaps (missing values), and needs no scaling. A forest or boosting is usually more
    accurate. The settings are checked when you call `fit`. Lesson 14 is about trees.

    Formula:
        gain = V(node) − (s · V(yes side) + (1 − s) · V(no side))

        V is the variance of y, and s the share of examples that answer yes

    Args:
        max_depth: The most questions that may lie on the way from the root to a leaf, a whole number of at
            least 0. A smaller one gives a simpler tree that overfits less. Default: `None`, no limit.
        min_samples_split: The fewest training examples that a node must hold to be split, at least 2. A
            larger number stops the growth sooner. Default: `2`.
        min_samples_leaf: The fewest training examples that a leaf may hold, at least 1. A question that would
            leave fewer on either side is not asked. Raise it to keep single odd examples from getting leaves
            of their own. Default: `1`.
        min_gain: The least that a question must lower the variance by, or the node becomes a leaf. Its unit
            is the square of the unit of `y`. Default: `0.0`, which allows even a question that gains nothing,
            as it may open the way to one that does.
        max_features: How many features, or columns, each node may choose its question from. They are drawn at
            random for each node, and if none of them can split it, it tries the rest. Give a count such as
            `3`, a share such as `0.5`, or `"sqrt"` or `"log2"` for that function of the number of columns,
            rounded down to at least 1. So `1` is one column, but `1.0` is all of them, as is `None`.
            Default: `None`.
        random_state: The seed for drawing the features, which matters only with `max_features`. It is a whole
            number of at least 0. The same seed gives the same model. Default: `None`, which follows
            `tg.set_seed`.

    Attributes:
        feature_importances_: An array with each column's share of all that the questions gained, which shows
            what the model relied on in training. Like all of these attributes, it exists only after `fit`.
        n_features_in_: How many columns the training table had.
        feature_names: The names of those columns, or `None` if they had none.
        columns_: What was learnt about the columns: their `kinds` (number, yes or no, or text), the
            `categories` of each text column, and in `has_gaps`, whether each had gaps.
        tree_: The nodes, as arrays with an entry for each node. `to_text` shows the same in words.
        nodes_: A list that holds only `tree_`. Forests and boosting have an entry here for each of their
            trees.

    Example:
        The one question that is allowed parts the small inputs from the large. The leaves predict the mean of
        10 and 20, and the mean of 70 and 80.

        >>> tree = tg.trees.DecisionTreeRegressor(max_depth=1).fit([[1], [2], [8], [9]], [10, 20, 70, 80])
        >>> tree.predict([[0], [100]])
        array([15., 75.])
    """
