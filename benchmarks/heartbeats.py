"""A Conv1D network finds premature ventricular beats in patients whose records it never saw.

The data is an .npz file cut from the MIT-BIH Arrhythmia Database: `beats` (100 samples each, 200 units to
the millivolt), `is_pvc` and `record`. `records` holds out whole patients. `rare` drops the three records
with the most such beats, which leaves 1.2 % positive, and chooses a threshold.
"""

import warnings
from typing import Any

import numpy as np
from measure import options

import tinygrad_edu as tg
from tinygrad_edu import evaluation, nn


def trained(X: Any, y: Any) -> tg.Sequential:
    model = tg.Sequential(
        [
            *(nn.Conv1D(16, 7, activation="relu"), nn.MaxPooling1D(), nn.Conv1D(32, 5, activation="relu")),
            *(nn.MaxPooling1D(), nn.Flatten(), nn.Dropout(0.3), nn.Dense(1)),
        ]
    )
    model.compile("adam", nn.BinaryCrossentropy(from_logits=True))
    model.fit(X, y, batch_size=64, epochs=8, verbose=0)
    return model


def report(name: str, y: Any, yhat: Any) -> None:
    scores = (evaluation.accuracy, evaluation.precision, evaluation.recall, evaluation.f1_score)
    with warnings.catch_warnings(action="ignore", category=tg.MistakeWarning):  # always no has no precision
        print(f"{name}: " + ", ".join(f"{score.__name__} {score(y, yhat):.3f}" for score in scores))


def main() -> None:
    chosen = options(__doc__, ["records", "rare"], path="the .npz file")
    beats, y, record = (np.load(chosen.path)[name] for name in ("beats", "is_pvc", "record"))
    X = ((beats - np.median(beats, 1, keepdims=True)) / 200)[..., None]
    tg.set_seed(0)
    if chosen.task == "records":
        found = np.zeros(len(y), bool)
        for fold in range(3):  # every record is held out once
            held = np.unique(record)[fold::3]
            unseen = np.isin(record, held)
            found[unseen] = trained(X[~unseen], y[~unseen]).predict(X[unseen])[:, 0] > 0
            report(f"Records {held.tolist()}, {y[unseen].sum()} positive", y[unseen], found[unseen])
        report("All records, each while unseen", y, found)
    else:
        kept = ~np.isin(record, (106, 119, 200))
        train, cv, (X_test, y_test) = evaluation.split(X[kept], y[kept], stratify=True)
        model = trained(*train)
        threshold = evaluation.best_threshold(cv[1], tg.sigmoid(model.predict(cv[0])))
        print(f"{y[kept].mean():.1%} positive. On the cross-validation set, {threshold!r}")
        p = tg.sigmoid(model.predict(X_test))
        for name, yhat in (
            ("always no", p > 1),
            ("threshold 0.5", p >= 0.5),
            ("chosen threshold", p >= threshold),
        ):
            report(f"Test, {name}", y_test, yhat)


if __name__ == "__main__":
    main()
