"""One table in every form that users have, and a small network for it."""

import numpy as np
import pytest

import tinygrad_edu as tg
from tinygrad_edu import nn

FORMS = ["pandas", "polars", "arrow", "batch", "structured", "records", "dict"]


def in_form(form, columns):
    """`columns` is a dict of lists."""
    rows = list(zip(*columns.values(), strict=True))
    match form:
        case "pandas":
            return pytest.importorskip("pandas").DataFrame(columns)
        case "polars":
            return pytest.importorskip("polars").DataFrame(columns)
        case "arrow":
            return pytest.importorskip("pyarrow").table(columns)
        case "batch":
            return pytest.importorskip("pyarrow").record_batch(columns)
        case "structured":
            return np.array(rows, [(name, object) for name in columns])
        case "records":
            return [dict(zip(columns, row, strict=True)) for row in rows]
    return columns


def penguins():
    X, y = tg.data.load_penguins()
    return {name: [None if cell != cell else cell for cell in X[name].tolist()] for name in X.dtype.names}, y


def backwards(columns):
    return dict(reversed(columns.items()))


def network(outputs=3, loss=nn.SparseCategoricalCrossentropy, **encoder_options):
    model = tg.Sequential([nn.TableEncoder(**encoder_options), nn.Dense(8, "relu"), nn.Dense(outputs)])
    model.compile(nn.Adam(0.02), loss if isinstance(loss, str) else loss(from_logits=True))
    return model


def trained(X, y, model=None, epochs=3, **options):
    tg.set_seed(0)
    model = model or network()
    model.fit(X, y, epochs=epochs, verbose=0, **options)
    return model
