"""Raw tables beside scikit-learn and XGBoost: the encoder's speed, binned boosting, and small real data."""

import statistics
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from measure import median_seconds, options, peak_megabytes, timed
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import cross_val_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

import tinygrad_edu as tg
from tinygrad_edu import nn


def column_transformer() -> ColumnTransformer:
    """What a TableEncoder does."""
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    text = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return ColumnTransformer(
        [
            ("numbers", numbers, make_column_selector(dtype_include="number")),
            ("text", text, make_column_selector(dtype_exclude="number")),
        ]
    )


def mixed_table(rows: int, text_columns: int) -> pd.DataFrame:
    """20 columns, of numbers or of eight categories, with 2 % of gaps in each."""
    rng, words = np.random.default_rng(0), np.array([f"kind {c}" for c in "abcdefgh"], object)
    columns = [rng.choice(words, rows) if j < text_columns else rng.normal(size=rows) for j in range(20)]
    return pd.DataFrame(
        {f"c{j}": np.where(rng.random(rows) < 0.02, np.nan, c) for j, c in enumerate(columns)}
    )


def encode(table: pd.DataFrame) -> Any:
    encoder = nn.TableEncoder()
    encoder.adapt(table, verbose=0)
    return encoder(table).data


def encoding() -> None:
    for rows, text_columns in (250_000, 10), (500_000, 10), (1_000_000, 10), (1_000_000, 0), (1_000_000, 20):
        table = mixed_table(rows, text_columns)
        for who, action in ("ours", encode), ("scikit-learn", column_transformer().fit_transform):
            seconds, megabytes = (
                median_seconds(partial(action, table), 3),
                peak_megabytes(partial(action, table)),
            )
            print(f"{rows:,} rows, {text_columns} of text, {who}: {seconds:.2f} s, {megabytes:,.0f} MB")


def boosting() -> None:
    models = {
        "ours, binned": tg.trees.GradientBoostingClassifier(max_bins=255),
        "XGBoost": XGBClassifier(n_estimators=100, max_depth=3, learning_rate=0.1),
        "ours, exact": tg.trees.GradientBoostingClassifier(),
    }
    results: dict[str, list[tuple[float, float]]] = {who: [] for who in models}
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((148_000, 20))
        y = X[:, :5].sum(1) + X[:, 5] * X[:, 6] + rng.standard_normal(len(X)) > 0
        for who, model in models.items():
            seconds, _ = timed(partial(model.fit, X[:48_000], y[:48_000]))
            results[who].append((seconds, model.score(X[48_000:], y[48_000:])))
    for who, runs in results.items():
        seconds, scores = zip(*runs, strict=True)
        print(
            f"{who}: {statistics.median(seconds):.2f} s, accuracy {np.mean(scores):.4f}, "
            f"{np.round(scores, 4)}"
        )


def compare(name: str, X: pd.DataFrame, y: Any) -> None:
    classes = len(set(y))

    def network() -> tg.Model:
        model = tg.Sequential(
            [nn.TableEncoder(), nn.Dense(16, "relu"), nn.Dense(classes if classes > 2 else 1)]
        )
        loss = nn.SparseCategoricalCrossentropy if classes > 2 else nn.BinaryCrossentropy
        model.compile(nn.Adam(0.001), loss(from_logits=True))
        return model

    same_shape = MLPClassifier((16,), alpha=0, batch_size=32, max_iter=50, tol=0, random_state=0)
    for kind, ours, fit_options, theirs in (
        ("network", network, {"epochs": 50}, same_shape),
        (
            "forest",
            tg.trees.RandomForestClassifier,
            {},
            RandomForestClassifier(criterion="entropy", random_state=0),
        ),
    ):
        tg.set_seed(0)
        result = tg.evaluation.cross_validate(ours, X, y, stratify=True, fit_options=fit_options, verbose=0)
        errors = 1 - cross_val_score(make_pipeline(column_transformer(), theirs), X, y, cv=result.folds)
        print(
            f"{name}, {kind}: our error {result.mean:.3f} ± {result.spread:.3f}, "
            f"scikit-learn's {errors.mean():.3f} ± {errors.std():.3f}"
        )


def main() -> None:
    chosen = options(
        __doc__, ("encoding", "boosting", "accuracy"), heart="UCI's processed Cleveland heart disease table"
    )
    if chosen.task == "encoding":
        encoding()
    elif chosen.task == "boosting":
        boosting()
    else:
        X, y = tg.data.load_penguins()
        compare("Penguins", pd.DataFrame(X), y)
        if chosen.heart:
            table = pd.read_csv(chosen.heart, header=None, na_values="?")
            compare("Heart", table.iloc[:, :-1], np.where(table.iloc[:, -1] > 0, "ill", "well"))


if __name__ == "__main__":
    main()
