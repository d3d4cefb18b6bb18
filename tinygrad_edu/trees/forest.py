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
        """A list of the fitted forest's trees, each of which is a model of its own.

        Each can predict, and be shown with `to_text` or `tg.draw`, so
        `print(forest.estimators_[0].to_text())` shows the first. The forest's answer is the mean of their
        probabilities, or of their predicted quantities.
        """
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
    """A model that chooses a class by averaging the probabilities of many different decision trees.

    A decision tree sends each example through a chain of yes-or-no questions about its columns. Each place in
    the tree is a node: the first is the root, and one that asks nothing more, but gives an answer, is a leaf.
    One deep tree overfits, and a small change in the data can give quite another tree. A forest grows many,
    and makes them differ on purpose, so that their mistakes tend to cancel.

    Each tree learns from its own sample of the training set, as large as the set itself but drawn with
    replacement, so that some rows come up several times and others not at all. And each node may choose its
    question only among a few random features.

    A forest is a good first model for a table, as it does well with little tuning. The table may hold
    numbers, text and gaps (missing values), and needs no scaling. The settings from `max_depth` to
    `max_features`, and `criterion`, apply to each tree. All are checked when you call `fit`. Lesson 15 is
    about forests and boosting.

    Formula:
        P(class) = (p₁ + p₂ + … + pₙ) / n        for n trees

        pᵢ is that class's share of the leaf that is reached in tree i

    Args:
        n_estimators: How many trees to grow, at least 1. More trees give steadier answers and take longer,
            but do not make the forest overfit. Default: `100`.
        n_jobs: How many trees to grow at the same time, each on a processor core of its own. `-1` uses every
            core. The forest is the same either way. Default: `None`, one after another.
        verbose: How to show progress while the trees grow: `0` for not at all, `1` for a bar in a terminal or
            notebook and lines of text elsewhere, or `2` for lines everywhere. Default: `0`.
        max_depth: The most questions that may lie on the way from the root to a leaf, a whole number of at
            least 0. Default: `None`, no limit, which suits a forest, as the averaging curbs the overfitting
            of deep trees.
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
            rounded down to at least 1. So `1` is one column, but `1.0` is all of them, as is `None`. Fewer
            make the trees differ more. Default: `"sqrt"`.
        random_state: The seed for drawing the samples and the features, a whole number of at least 0. The
            same seed gives the same model. Default: `None`, which follows `tg.set_seed`.
        criterion: How to measure impurity, which is how mixed the classes in a node are: `"entropy"`, which
            is −Σ p·log₂(p), or `"gini"`, which is 1 − Σ p², where p is each class's share of the node. Both
            are 0 for a node of one class, and they usually give much the same tree. Default: `"entropy"`.
        class_weight: How much the examples of each class count, which helps when a class is rare or costly to
            miss. `{"ill": 10}` makes each example of that class count ten times, and leaves the other classes
            at 1. `"balanced"` makes every class count as much in total as any other. In a forest, weights say
            how likely each row is to be drawn into a tree's sample. Default: `None`, so that every example
            counts once.

    Attributes:
        classes_: The different labels that `fit` met, in sorted order, which is the order of the columns of
            `predict_proba`. Like all of these attributes, it exists only after `fit`.
        estimators_: A list of the trees, each of which can predict, and be shown with `to_text` or `tg.draw`.
        feature_importances_: An array with each column's share of all that the questions gained, which shows
            what the model relied on in training.
        n_features_in_: How many columns the training table had.
        feature_names: The names of those columns, or `None` if they had none.
        columns_: What was learnt about the columns: their `kinds` (number, yes or no, or text), the
            `categories` of each text column, and in `has_gaps`, whether each had gaps.
        nodes_: A list with each tree's nodes, as arrays.

    Example:
        Twenty trees name the species of over 90% of the penguins that they have not seen.

        >>> train, cv, _ = tg.evaluation.split(*tg.data.load_penguins())
        >>> forest = tg.trees.RandomForestClassifier(n_estimators=20, random_state=0).fit(*train)
        >>> forest.classes_.tolist()
        ['Adelie', 'Chinstrap', 'Gentoo']
        >>> forest.score(*cv) > 0.9
        True
    """

    criterion: str = "entropy"
    max_features: int | float | str | None = "sqrt"
    class_weight: Mapping[Any, float] | str | None = None


class RandomForestRegressor(RandomForest, Regressor):
    """A model that predicts a quantity by averaging the predictions of many different decision trees.

    A decision tree sends each example through a chain of yes-or-no questions about its columns. Each place in
    the tree is a node: the first is the root, and one that asks nothing more, but gives an answer, is a leaf.
    The questions are chosen to lower the variance of `y`, which is its mean squared distance from its mean.
    One deep tree overfits, and a small change in the data can give quite another tree. A forest grows many,
    and makes them differ on purpose, so that their mistakes tend to cancel.

    Each tree learns from its own sample of the training set, as large as the set itself but drawn with
    replacement, so that some rows come up several times and others not at all. If you give `fit` a
    `sample_weight`, it says how likely each row is to be drawn.

    A forest is a good first model for a table, as it does well with little tuning, but it never predicts
    outside the range of the training set's `y`. The table may hold numbers, text and gaps (missing values),
    and needs no scaling. The settings from `max_depth` to `max_features` apply to each tree. All are checked
    when you call `fit`. Lesson 15 is about forests and boosting.

    Formula:
        ŷ = (ŷ₁ + ŷ₂ + … + ŷₙ) / n        for n trees

        ŷᵢ is the mean of y in the leaf that is reached in tree i

    Args:
        n_estimators: How many trees to grow, at least 1. More trees give steadier answers and take longer,
            but do not make the forest overfit. Default: `100`.
        n_jobs: How many trees to grow at the same time, each on a processor core of its own. `-1` uses every
            core. The forest is the same either way. Default: `None`, one after another.
        verbose: How to show progress while the trees grow: `0` for not at all, `1` for a bar in a terminal or
            notebook and lines of text elsewhere, or `2` for lines everywhere. Default: `0`.
        max_depth: The most questions that may lie on the way from the root to a leaf, a whole number of at
            least 0. Default: `None`, no limit, which suits a forest, as the averaging curbs the overfitting
            of deep trees.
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
            rounded down to at least 1. So `1` is one column, but `1.0` is all of them, as is `None`. Fewer
            make the trees differ more. Default: `None`, so that they differ only by their samples.
        random_state: The seed for drawing the samples and the features, a whole number of at least 0. The
            same seed gives the same model. Default: `None`, which follows `tg.set_seed`.

    Attributes:
        estimators_: A list of the trees, each of which can predict, and be shown with `to_text` or `tg.draw`.
            Like all of these attributes, it exists only after `fit`.
        feature_importances_: An array with each column's share of all that the questions gained, which shows
            what the model relied on in training.
        n_features_in_: How many columns the training table had.
        feature_names: The names of those columns, or `None` if they had none.
        columns_: What was learnt about the columns: their `kinds` (number, yes or no, or text), the
            `categories` of each text column, and in `has_gaps`, whether each had gaps.
        nodes_: A list with each tree's nodes, as arrays.

    Example:
        The forest learns y = x² well enough to put 3² near 9. Its answer is the mean of its trees' answers.

        >>> X = np.linspace(0, 4, 100).reshape(-1, 1)
        >>> forest = tg.trees.RandomForestRegressor(n_estimators=20, random_state=0).fit(X, X[:, 0] ** 2)
        >>> forest.predict([[3]]).round()
        array([9.])
        >>> answers = [tree.predict([[3]]) for tree in forest.estimators_]
        >>> np.allclose(np.mean(answers), forest.predict([[3]]))
        True
    """
