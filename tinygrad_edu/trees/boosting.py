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
        """Learn from a table, by adding one round of trees after another.

        Whatever the model had learnt before is replaced. Too many rounds overfit, so give `validation_data`
        to have their number chosen for you. This is called early stopping: training ends when the loss on
        those rows has not improved for `n_iter_no_change` rounds, or for 10 if that is `None`. Only the trees
        up to the best round are kept.

        Args:
            X: A table with one example in each row: an array, a list of rows, a dict of columns, a list of
                dicts or a DataFrame. It may hold numbers, text and gaps, which are `None` or NaN, and needs
                no scaling.
            y: The answer for each row: a label, as a whole number or text, for a classifier, or a quantity
                for a regressor.
            validation_data: Rows to watch but not to learn from, as `(X_cv, y_cv)`, or as
                `(X_cv, y_cv, weights)` if they have weights of their own. Default: `None`, so that every
                round is run, unless the model has an `n_iter_no_change`; then it sets `validation_fraction`
                of the rows aside to watch.
            sample_weight: A number of at least 0 for each row, which multiplies that row's loss. A row of
                weight 0 is left out. A classifier's `class_weight` multiplies these. Pass it by name.
                Default: `None`, so that every row counts once.

        Returns:
            The model itself, now trained. Its `history_` holds each round's losses, and its `n_estimators_`
            says how many rounds were kept.

        Example:
            The predictions start at 20, and move to 15 and 25 in the first round. That suits the validation
            rows exactly, and every later round does worse on them, so training ends ten rounds on.

            >>> model = tg.trees.GradientBoostingRegressor(n_estimators=100, learning_rate=0.5)
            >>> model = model.fit([[1], [2]], [10, 30], validation_data=([[1], [2]], [15, 25]))
            >>> model.n_estimators_, len(model.history_["val_loss"])
            (1, 11)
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
        """A list of the fitted model's trees, in the order in which they were added.

        A classifier with more than two classes has one for each class in every round. Each is a
        `DecisionTreeRegressor`, even in a classifier, because its leaves hold steps to add to the running
        score, already shrunk by `learning_rate`. Show one with `to_text` or `tg.draw`.
        """
        return [DecisionTreeRegressor._member_of(self, nodes) for nodes in self.nodes_]


@dataclass(kw_only=True, eq=False, repr=False)
class GradientBoostingClassifier(GradientBoosting, Classifier):
    """A model that chooses a class by adding up many small trees, each correcting those before it.

    A decision tree sends each example through a chain of yes-or-no questions about its columns. Each place in
    the tree is a node: the first is the root, and one that asks nothing more, but gives an answer, is a leaf.
    Boosting starts by giving every example the same score. In each round it fits a small tree to the errors
    that remain, and adds a little of that tree's answer to the scores. Strictly, those errors are the
    negative gradient of the loss, so this is gradient descent in which each step is a tree.

    The scores are logits: as in logistic regression, a sigmoid turns one into a probability. With more than
    two classes, each class has a score of its own, and a tree of its own in each round, and softmax turns the
    scores into probabilities that add up to 1.

    Boosting is often the most accurate model for a table, but unlike a forest it can overfit if it runs for
    too many rounds. The table may hold numbers, text and gaps (missing values), and needs no scaling. The
    settings from `max_depth` to `max_features` apply to each tree. All are checked when you call `fit`.
    Lesson 15 is about forests and boosting.

    Formula:
        z = z₀ + learning_rate · (tree₁(x) + tree₂(x) + …)
        P = sigmoid(z) for two classes, and softmax(z) for more

    Args:
        n_estimators: The most rounds to run, at least 1. Each adds one tree, or one for each class if there
            are more than two. Default: `100`.
        learning_rate: The factor by which each tree's correction is shrunk, usually from 0.01 to 1. A smaller
            one needs more rounds, but often ends up better on new examples. Default: `0.1`.
        n_iter_no_change: Turns on early stopping: training ends when the loss on some held-out rows has not
            improved for this many rounds, and only the trees up to the best round are kept. The rows are the
            `validation_data` that you give to `fit`, or else are set aside from the training rows.
            Default: `None`, which runs every round, unless `fit` is given `validation_data`; then it waits 10
            rounds.
        validation_fraction: The share of the training rows to set aside for early stopping, above 0 and below
            1. It is used only if you give `n_iter_no_change` and no `validation_data`. Default: `0.1`.
        verbose: How to show each round's progress and loss: `0` for not at all, `1` for a bar in a terminal
            or notebook and lines of text elsewhere, or `2` for lines everywhere. Default: `0`.
        max_depth: The most questions that may lie on the way from the root to a leaf, a whole number of at
            least 0. `None` is no limit. Boosting works best with shallow trees, as deep ones soon overfit.
            Default: `3`.
        min_samples_split: The fewest training examples that a node must hold to be split, at least 2. A
            larger number stops the growth sooner. Default: `2`.
        min_samples_leaf: The fewest training examples that a leaf may hold, at least 1. A question that would
            leave fewer on either side is not asked. Raise it to keep single odd examples from getting leaves
            of their own. Default: `1`.
        min_gain: The least that a question must gain, or the node becomes a leaf. The gain is the fall in the
            variance of the errors that the tree is fitted to, so gains tend to shrink as the rounds go by.
            Default: `0.0`, which allows even a question that gains nothing, as it may open the way to one
            that does.
        max_features: How many features, or columns, each node may choose its question from. They are drawn at
            random for each node, and if none of them can split it, it tries the rest. Give a count such as
            `3`, a share such as `0.5`, or `"sqrt"` or `"log2"` for that function of the number of columns,
            rounded down to at least 1. So `1` is one column, but `1.0` is all of them, as is `None`.
            Default: `None`.
        random_state: The seed for drawing the features and for choosing the rows to set aside, a whole number
            of at least 0. The same seed gives the same model. Default: `None`, which follows `tg.set_seed`.
        max_bins: A way to train faster on a large table. Each column's values are sorted into at most this
            many equally full bins, from 2 to 255, and a tree tries only the edges between bins as thresholds.
            With many thousands of rows, `255` is several times as fast and about as accurate. If a text
            column has more categories than bins, the rarest are never asked about. Default: `None`, which
            tries every threshold.
        loss: What training lowers. It may be your own function of `(y, logits)`, where `y` holds each
            example's position in `classes_`, and the logits have shape `(m,)` for `m` examples of two
            classes, and `(m, classes)` for more. Write it with arithmetic and NumPy functions, and return a
            loss for each example. Its gradient is worked out for you. It should be convex, or shaped like a
            bowl, and it trains more slowly. Default: `"log_loss"`, the only built-in one, which is the
            cross-entropy that logistic regression uses.
        class_weight: How much the examples of each class count, which helps when a class is rare or costly to
            miss. `{"ill": 10}` makes each example of that class count ten times, and leaves the other classes
            at 1. `"balanced"` makes every class count as much in total as any other. Default: `None`, so that
            every example counts once.

    Attributes:
        classes_: The different labels that `fit` met, in sorted order, which is the order of the columns of
            `predict_proba`. Like all of these attributes, it exists only after `fit`.
        estimators_: A list of the trees in order, with one for each class in a round if there are more than
            two. Their leaves hold steps to add to a score, already shrunk by `learning_rate`.
        n_estimators_: How many rounds were kept, which after early stopping may be fewer than `n_estimators`.
        history_: A dict with a list of the mean loss after each round that was run: `"loss"` on the training
            rows, and with early stopping, `"val_loss"` on the held-out rows. `tg.plot(model.history_)` draws
            it.
        initial_scores_: The scores z₀ that every example starts from: an array of one for two classes, and
            otherwise of one for each class.
        feature_importances_: An array with each column's share of all that the questions gained, which shows
            what the model relied on in training.
        n_features_in_: How many columns the training table had.
        feature_names: The names of those columns, or `None` if they had none.
        columns_: What was learnt about the columns: their `kinds` (number, yes or no, or text), the
            `categories` of each text column, and in `has_gaps`, whether each had gaps.
        nodes_: A list with each tree's nodes, as arrays.

    Example:
        There are three species of penguin, so ten rounds make thirty trees.

        >>> train, cv, _ = tg.evaluation.split(*tg.data.load_penguins())
        >>> model = tg.trees.GradientBoostingClassifier(n_estimators=10, learning_rate=0.3).fit(*train)
        >>> model.n_estimators_, len(model.estimators_)
        (10, 30)
        >>> model.score(*cv) > 0.9
        True
    """

    max_depth: int | None = 3
    loss: str | Function = "log_loss"
    class_weight: Mapping[Any, float] | str | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class GradientBoostingRegressor(GradientBoosting, Regressor):
    """A model that predicts a quantity by adding up many small trees, each correcting those before it.

    A decision tree sends each example through a chain of yes-or-no questions about its columns. Each place in
    the tree is a node: the first is the root, and one that asks nothing more, but gives an answer, is a leaf.
    Boosting starts by predicting the same number for every example. In each round it fits a small tree to the
    errors that remain, and adds a little of that tree's answer to the predictions. Strictly, those errors are
    the negative gradient of the loss, which for the squared error is just y − ŷ. So this is gradient descent
    in which each step is a tree.

    Boosting is often the most accurate model for a table, but unlike a forest it can overfit if it runs for
    too many rounds. The table may hold numbers, text and gaps (missing values), and needs no scaling. The
    settings from `max_depth` to `max_features` apply to each tree. All are checked when you call `fit`.
    Lesson 15 is about forests and boosting.

    Formula:
        ŷ = ŷ₀ + learning_rate · (tree₁(x) + tree₂(x) + …)

        The trees in estimators_ are kept already multiplied by the rate.

    Args:
        n_estimators: The most rounds to run, at least 1. Each adds one tree. Default: `100`.
        learning_rate: The factor by which each tree's correction is shrunk, usually from 0.01 to 1. A smaller
            one needs more rounds, but often ends up better on new examples. Default: `0.1`.
        n_iter_no_change: Turns on early stopping: training ends when the loss on some held-out rows has not
            improved for this many rounds, and only the trees up to the best round are kept. The rows are the
            `validation_data` that you give to `fit`, or else are set aside from the training rows.
            Default: `None`, which runs every round, unless `fit` is given `validation_data`; then it waits 10
            rounds.
        validation_fraction: The share of the training rows to set aside for early stopping, above 0 and below
            1. It is used only if you give `n_iter_no_change` and no `validation_data`. Default: `0.1`.
        verbose: How to show each round's progress and loss: `0` for not at all, `1` for a bar in a terminal
            or notebook and lines of text elsewhere, or `2` for lines everywhere. Default: `0`.
        max_depth: The most questions that may lie on the way from the root to a leaf, a whole number of at
            least 0. `None` is no limit. Boosting works best with shallow trees, as deep ones soon overfit.
            Default: `3`.
        min_samples_split: The fewest training examples that a node must hold to be split, at least 2. A
            larger number stops the growth sooner. Default: `2`.
        min_samples_leaf: The fewest training examples that a leaf may hold, at least 1. A question that would
            leave fewer on either side is not asked. Raise it to keep single odd examples from getting leaves
            of their own. Default: `1`.
        min_gain: The least that a question must gain, or the node becomes a leaf. The gain is the fall in the
            variance of the errors that the tree is fitted to, so gains tend to shrink as the rounds go by.
            Default: `0.0`, which allows even a question that gains nothing, as it may open the way to one
            that does.
        max_features: How many features, or columns, each node may choose its question from. They are drawn at
            random for each node, and if none of them can split it, it tries the rest. Give a count such as
            `3`, a share such as `0.5`, or `"sqrt"` or `"log2"` for that function of the number of columns,
            rounded down to at least 1. So `1` is one column, but `1.0` is all of them, as is `None`.
            Default: `None`.
        random_state: The seed for drawing the features and for choosing the rows to set aside, a whole number
            of at least 0. The same seed gives the same model. Default: `None`, which follows `tg.set_seed`.
        max_bins: A way to train faster on a large table. Each column's values are sorted into at most this
            many equally full bins, from 2 to 255, and a tree tries only the edges between bins as thresholds.
            With many thousands of rows, `255` is several times as fast and about as accurate. If a text
            column has more categories than bins, the rarest are never asked about. Default: `None`, which
            tries every threshold.
        loss: What training lowers. `"squared_error"` is (ŷ − y)² / 2, which aims at the mean.
            `"absolute_error"` is the distance from ŷ to y, which aims at the median, and so is less swayed by
            a few wild values. It may also be your own function of `(y, predictions)`, both of shape `(m,)`
            for `m` examples. Write it with arithmetic and NumPy functions, and return a loss for each
            example. Its gradient is worked out for you. It should be convex, or shaped like a bowl, and it
            trains more slowly. Default: `"squared_error"`.

    Attributes:
        estimators_: A list of the trees in order. Their leaves hold steps to add to the prediction, already
            shrunk by `learning_rate`. Like all of these attributes, it exists only after `fit`.
        n_estimators_: How many rounds were kept, which after early stopping may be fewer than `n_estimators`.
        history_: A dict with a list of the mean loss after each round that was run: `"loss"` on the training
            rows, and with early stopping, `"val_loss"` on the held-out rows. `tg.plot(model.history_)` draws
            it.
        initial_scores_: An array that holds ŷ₀, the number that every prediction starts from. It is the
            constant with the lowest loss, which for the squared error is the mean of `y`.
        feature_importances_: An array with each column's share of all that the questions gained, which shows
            what the model relied on in training.
        n_features_in_: How many columns the training table had.
        feature_names: The names of those columns, or `None` if they had none.
        columns_: What was learnt about the columns: their `kinds` (number, yes or no, or text), the
            `categories` of each text column, and in `has_gaps`, whether each had gaps.
        nodes_: A list with each tree's nodes, as arrays.

    Example:
        Both predictions start at the mean, 20, and each round closes half of the gap that remains. So the
        first goes to 15, and then to 12.5.

        >>> model = tg.trees.GradientBoostingRegressor(n_estimators=2, learning_rate=0.5)
        >>> model.fit([[1], [2]], [10, 30]).predict([[1], [2]])
        array([12.5, 27.5])

        With a loss of your own, guessing too low can cost nine times as much as guessing too high. For the
        numbers from 0 to 10, with nothing to tell them apart, the best guess is then 9 and not 5.

        >>> def too_low_costs_more(y, predictions):
        ...     return np.maximum(9 * (y - predictions), predictions - y)
        >>> model = tg.trees.GradientBoostingRegressor(n_estimators=5, loss=too_low_costs_more)
        >>> model.fit([[0]] * 11, range(11)).predict([[0]]).round(2)
        array([9.])
    """

    max_depth: int | None = 3
    loss: str | Function = "squared_error"
