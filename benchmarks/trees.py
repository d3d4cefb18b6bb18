"""Trees, forests and boosting beside scikit-learn's: time, memory and accuracy."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from measure import FASHION_MNIST_HELP, options, peak_megabytes, timed
from sklearn import ensemble, tree
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedKFold, cross_val_score

import tinygrad_edu as tg
from tinygrad_edu import trees


def one_tree(name: str, train: Any, test: Any) -> None:
    ours = trees.DecisionTreeClassifier(max_depth=10)
    theirs = tree.DecisionTreeClassifier(criterion="entropy", max_depth=10, random_state=0)
    for who, model in ("ours", ours), ("scikit-learn", theirs):
        seconds, _ = timed(partial(model.fit, *train))
        print(f"{name}, depth 10, {who}: {seconds:.1f} s, accuracy {model.score(*test):.4f}")
    memory = peak_megabytes(partial(ours.fit, *train)) / (train[0].size * 8 / 1e6)
    print(f"{name}: our peak memory is {memory:.2f} times the data as float64")


def ensembles(name: str, X: Any, y: Any, folds: Any) -> None:
    filled = np.where(np.isnan(X), np.nanmedian(X, 0), X)  # scikit-learn's boosting takes no gaps
    for who, model, table in [
        ("our forest", trees.RandomForestClassifier(), X),
        ("scikit-learn's forest", ensemble.RandomForestClassifier(criterion="entropy"), X),
        ("our boosting", trees.GradientBoostingClassifier(), X),
        ("scikit-learn's boosting", ensemble.GradientBoostingClassifier(), filled),
    ]:
        seconds, scores = timed(
            partial(cross_val_score, model.set_params(random_state=0), table, y, cv=folds)
        )
        print(f"{name}, {who}: accuracy {scores.mean():.4f}, {seconds / len(scores):.2f} s a fold")


def main() -> None:
    paths = options(
        __doc__, fashion_mnist=FASHION_MNIST_HELP, heart="UCI's processed Cleveland heart disease table"
    )
    rng = np.random.default_rng(0)
    X = rng.standard_normal((120_000, 20))
    y = X[:, :5].sum(1) + X[:, 5] * X[:, 6] + rng.standard_normal(len(X)) > 0
    one_tree("Normal features", (X[:100_000], y[:100_000]), (X[100_000:], y[100_000:]))

    train, test = ((X.reshape(len(X), -1), y) for X, y in tg.data.load_fashion_mnist(paths.fashion_mnist))
    one_tree("Fashion-MNIST", train, test)
    ensembles("Digits", *tg.data.load_digits(), StratifiedKFold(5, shuffle=True, random_state=0))
    if paths.heart:
        table = pd.read_csv(paths.heart, header=None, na_values="?").to_numpy()
        ensembles(
            "Heart", table[:, :-1], table[:, -1] > 0, RepeatedStratifiedKFold(n_repeats=3, random_state=0)
        )

    for who, forest in (
        ("ours", trees.RandomForestClassifier()),
        ("scikit-learn", ensemble.RandomForestClassifier(criterion="entropy")),
    ):
        seconds, _ = timed(partial(forest.set_params(n_jobs=-1, random_state=0).fit, *train))
        print(
            f"Fashion-MNIST, 100 trees on all cores, {who}: {seconds:.0f} s, "
            f"accuracy {forest.score(*test):.4f}"
        )


if __name__ == "__main__":
    main()
