"""Which columns a model relies on: spoil one at a time, and see how much worse it gets."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tinygrad_edu.evaluation.explained import r2_score
from tinygrad_edu.evaluation.predictions import Error, error_on, task_of
from tinygrad_edu.evaluation.trials import check_is_an_error
from tinygrad_edu.support import frames, tables
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import whole_number
from tinygrad_edu.support.printing import for_printing
from tinygrad_edu.support.rows import with_column_reordered
from tinygrad_edu.support.text import format_table, shorten

MOST_PRINTED = 25


@dataclass(repr=False, eq=False)
class Importances:
    """`importances[j, r]` is the `harm` done by the r-th shuffle of the column `names[j]`."""

    names: list[str]
    importances: Array
    harm: str

    @property
    def importances_mean(self) -> Array:
        return self.importances.mean(1)

    @property
    def importances_std(self) -> Array:
        return self.importances.std(1)

    @property
    def ranking(self) -> Array:
        """The columns' positions, the most important first."""
        return np.argsort(-self.importances_mean, kind="stable")

    @for_printing
    def __repr__(self) -> str:
        mean, std = self.importances_mean, self.importances_std
        rows = [[shorten(self.names[j], 40), f"{mean[j]:.3g}", f"{std[j]:.2g}"] for j in self.ranking]
        more = f"\n… and {len(rows) - MOST_PRINTED:,} more columns" * (len(rows) > MOST_PRINTED)
        return format_table(["shuffled column", self.harm, "±"], rows[:MOST_PRINTED]) + more


def permutation_importance(
    model: Any, X: Any, y: Any, *, n_repeats: int = 5, random_state: int = 0, error: Error | None = None
) -> Importances:
    """Measure how much a trained model relies on each column, by shuffling one column at a time.

    To permute is to shuffle. Shuffling one column among the rows keeps its values, but breaks their link with
    the answer. The column's importance is how much worse the model then does. This works for any model, as it
    only asks for predictions, and nothing is trained again.

    It tells you about this model, and not about causes. And where two columns hold the same information, a
    model may use either, so a low importance does not show that a column is useless.

    Formula:
        importance = error with the column shuffled − error as it was

    Args:
        model: A trained network, model of trees, or other model with `predict`.
        X: A table with one example in each row. Use rows that the model was not trained on, such as the
            cross-validation set.
        y: The true answer for each row.
        n_repeats: How many times to shuffle each column. More shuffles give a steadier mean, and take longer.
            Default: `5`.
        random_state: The seed of the shuffles, a whole number of at least 0. The same seed gives the same
            shuffles. Default: `0`.
        error: A function of `(y, yhat)`, the true and the predicted answers, that is lower for a better
            model. The importance is then the rise in it. Default: `None`, which measures the accuracy that a
            classifier loses, or the R² (see `r2_score`) that a model of a quantity loses.

    Returns:
        A result that prints as a table, the most important column first, and that `tg.plot` can draw. It has
        these attributes:

        - `names`: the columns' names, or `"x[0]"`, `"x[1]"` and so on if they have none.
        - `importances_mean`: each column's importance, averaged over the shuffles. Near 0, or by chance a
          little below, means that the model does as well without it.
        - `importances_std`: the standard deviation over the shuffles, which says how much of that is luck.
        - `importances`: every measurement, with a row for each column of `X` and a column for each shuffle.
        - `ranking`: the columns' positions, the most important first.
        - `harm`: what was measured, in words, such as `"accuracy lost"`.

    Example:
        This tree asks only one question, so only one column matters to it.

        >>> train, cv, _ = tg.evaluation.split(*tg.data.load_penguins())
        >>> tree = tg.trees.DecisionTreeClassifier(max_depth=1).fit(*train)
        >>> result = tg.evaluation.permutation_importance(tree, *cv)
        >>> result.names[result.ranking[0]]
        'flipper_length_mm'
        >>> result.importances_mean > 0
        array([False, False, False,  True, False, False])
    """
    tables.check_same_length(X, y)
    check_is_an_error(error, "permutation_importance")
    harm = "rise in error" if error else "accuracy lost"
    if error is None and task_of(model) == "regression":
        error, harm = lambda y, yhat: 1 - r2_score(y, yhat), "R² lost"
    if (names := frames.header_of(X)) is None:
        X = tables.as_array(X, "X")
        if X.ndim != 2:
            raise ValueError(f"X must be a table with a row for each example, not shape {X.shape}.")
        names = [f"x[{j}]" for j in range(X.shape[1])]

    rng = np.random.default_rng(whole_number("random_state", random_state, minimum=0))
    orders = [rng.permutation(tables.count_rows(X)) for _ in range(whole_number("n_repeats", n_repeats))]
    before = error_on(model, (X, y), error)
    after = [
        [error_on(model, (with_column_reordered(X, j, order), y), error) for order in orders]
        for j in range(len(names))
    ]
    return Importances(names, np.array(after) - before, harm)
