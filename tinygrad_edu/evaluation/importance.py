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
    """How much a trained model relies on each column. Use rows that it was not trained on.

    Shuffling one column keeps its values, but breaks their link with the answer. Its importance is the
    accuracy, or for a quantity the R², that the model loses then. With `error(y, yhat)`, it is the rise in
    that. Each column is shuffled `n_repeats` times. It works for any model, as it only asks for predictions.

    It tells you about this model, and not about causes. And where two columns hold the same information, a
    model may use either, so a low importance does not show that a column is useless.

    >>> X, y = tg.data.load_penguins()
    >>> train, cv, _ = tg.evaluation.split(X, y)
    >>> result = permutation_importance(tg.trees.DecisionTreeClassifier(max_depth=1).fit(*train), *cv)
    >>> result.names[result.ranking[0]]
    'flipper_length_mm'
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
