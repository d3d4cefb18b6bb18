"""TableEncoder, beside scikit-learn's transformers and wherever a model goes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tests.tables.forms import in_form, network, penguins, trained
from tests.viz.reading import words
from tinygrad_edu import deploy, evaluation, nn


def adapted(table, **options):
    encoder = nn.TableEncoder(**options)
    encoder.adapt(table, verbose=0)
    return encoder


def test_it_gives_what_scikit_learn_gives():
    pytest.importorskip("sklearn")
    from sklearn.impute import SimpleImputer
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    table = in_form("pandas", penguins()[0])
    train, test = table.iloc[1::2], table.iloc[::-1].replace("Dream", "Ross")
    expected = []
    for name in table:
        if name in ("island", "sex"):
            coder = OneHotEncoder(handle_unknown="ignore", sparse_output=False).fit(train[[name]])
            expected.append(coder.transform(test[[name]]))
        else:
            imputer = SimpleImputer(add_indicator=True).fit(train[[name]])
            scaler, filled = (
                StandardScaler().fit(imputer.transform(train[[name]])[:, :1]),
                imputer.transform(test[[name]]),
            )
            expected += [scaler.transform(filled[:, :1]), filled[:, 1:]]
    assert_allclose(adapted(train)(test).numpy(), np.hstack(expected), atol=1e-5)


def test_rare_and_new_categories_share_the_last_input_as_in_scikit_learn():
    preprocessing = pytest.importorskip("sklearn.preprocessing")
    train, test = [[c] for c in "eeeeebbbbdddaac"], [[c] for c in "abcdez"]
    theirs = preprocessing.OneHotEncoder(
        max_categories=3, handle_unknown="infrequent_if_exist", sparse_output=False
    )
    encoder = adapted(train, max_categories=3)
    assert_array_equal(encoder(test).numpy(), theirs.fit(train).transform(test))
    assert encoder.output_names == ["x[0] is b", "x[0] is e", "x[0] is something else"]


def test_many_rows_and_odd_columns(rng):
    m = 70_000  # more than are written at once
    table = {
        "t": 1.7e9 + rng.normal(size=m),
        "same": np.full(m, 3.0),
        "none": np.full(m, np.nan),
        "code": rng.integers(1, 4, m),
    }
    with pytest.warns(tg.MistakeWarning, match="'none' is empty in every training row"):
        x = adapted(table, categorical="code")(table).numpy()
    assert_allclose(x[:, 0], (table["t"] - table["t"].mean()) / table["t"].std(), atol=1e-6)
    assert_array_equal(x[:, 1:4], np.tile([0, 0, 1], (m, 1)))
    assert_array_equal(x[:, 4:], np.eye(3)[table["code"] - 1])
    with pytest.raises(ValueError, match=r"no column 'cod'\. Did you mean 'code'"):
        adapted(table, categorical=["cod"])


def test_an_array_is_never_mistaken_for_one_that_is_encoded_already():
    encoder = adapted(np.array([[1.0, 5], [3, 5]]), categorical=[1])
    assert encoder(np.array([[3.0, 5]])).numpy().tolist() == [[1, 1, 0]]
    with pytest.raises(ValueError, match="trained on 2 columns, but X has 3"):
        encoder(np.array([[3.0, 5, 7]]))
    assert adapted(np.array([[1.0], [3]]))(np.array([[np.nan], [3]])).numpy().tolist() == [[0], [1]]


@pytest.mark.parametrize(
    "way",
    [
        lambda make, X, y: make().fit(X, y, validation_split=0.2, verbose=0),
        lambda make, X, y: make().fit(X[:80], y[:80], validation_data=(X[80:], y[80:]), verbose=0),
        lambda make, X, y: evaluation.select_model(
            lambda _: make(), [0], [(X[:80], y[:80]), (X[80:90], y[80:90]), (X[90:], y[90:])]
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:No row of column 'c'")
def test_nothing_is_learnt_from_held_out_rows(way, rng):
    def weights_after(held_out):
        made = []
        tg.set_seed(0)
        way(lambda: made.append(network(1, "mse")) or made[-1], rows + [held_out] * 20, y)
        return made[0].layers[0].output_names, made[0].get_weights()

    rows, y = [{"n": x, "c": "ab"[int(x > 0)]} for x in rng.normal(size=80)], rng.normal(size=100)
    (names, weights), *others = map(
        weights_after, [{"n": 0.5, "c": "a"}, {"n": 3, "c": "new"}, {"n": None, "c": None}]
    )
    for other_names, other_weights in others:
        assert names == other_names == ["n", "c is a", "c is b"]
        assert all(map(np.array_equal, weights, other_weights))


def test_each_fold_learns_from_its_own_training_rows(rng):
    X, made = rng.normal(size=(60, 2)), []
    result = evaluation.cross_validate(
        lambda: made.append(network(1, "mse")) or made[-1], X, X[:, 0], 3, fit_options={"epochs": 1}
    )
    for model, (trained_on, _) in zip(made, result.folds, strict=True):
        assert_allclose(
            model.layers[0].get_weights(), [X[trained_on].mean(0), X[trained_on].std(0)], rtol=1e-5
        )

    def sharing_an_encoder():
        model = tg.Sequential([made[0].layers[0], nn.Dense(1)])
        model.compile(loss="mse")
        return model

    for make, message in (
        (sharing_an_encoder, "has learnt from some rows"),
        (lambda: made[0], "trained already"),
    ):
        with pytest.warns(tg.MistakeWarning, match=message):
            evaluation.cross_validate(make, X, X[:, 0], 3, fit_options={"epochs": 1})
    with pytest.warns(tg.MistakeWarning, match="one pass over 40 rows"):
        evaluation.cross_validate(lambda: network(1, "mse"), X, X[:, 0], 3)


@pytest.mark.parametrize("make", [network, lambda: Own()])
def test_a_first_fit_that_fails_leaves_nothing_behind(make):
    (columns, y), models = penguins(), [make(), make()]
    for model in models:
        model.compile(loss=nn.SparseCategoricalCrossentropy(from_logits=True))
    with pytest.raises(ValueError, match="4 classes"):
        models[0].fit(columns | {"answer": y}, ["Emperor", *y[1:]])
    assert_array_equal(*(trained(columns, y, model).predict(columns) for model in models))


def test_adapting_again_to_other_rows_is_flagged():
    encoder = adapted([[1], [3]])
    encoder.adapt([[1], [3]])
    with pytest.warns(tg.MistakeWarning, match="Adapt it once"):
        encoder.adapt([[1], [5]])


def test_the_first_fit_prints_and_a_later_one_keeps_what_it_learnt(capsys):
    X, y = tg.data.load_penguins()
    model = tg.Sequential([nn.Input((6,)), nn.TableEncoder(), nn.Dense(3)])
    model.compile(loss=nn.SparseCategoricalCrossentropy(from_logits=True))
    for early in model.summary, lambda: model.predict(X), lambda: model(X):
        with pytest.raises(RuntimeError, match="has not met a table"):
            early()
    model.fit(X, y)
    assert "one-hot: female, male; 11 gaps marked" in capsys.readouterr().out
    before = model.layers[0].get_weights()
    model.fit(X[:100], y[:100])
    assert "one-hot" not in capsys.readouterr().out
    assert_array_equal(model.layers[0].get_weights(), before)
    with pytest.raises(ValueError, match="first layer"):
        tg.Sequential([nn.Dense(2), nn.TableEncoder()])


@pytest.mark.parametrize(
    ("name", "cells", "is_an_id"),
    [
        ("row", np.arange(100), True),
        ("PassengerId", np.arange(100) ** 2, True),
        ("name", [f"person {i}" for i in range(100)], True),
        ("paid", np.arange(100) ** 2, False),
        ("age", np.arange(100) % 60, False),
        ("shop_id", np.arange(100) % 5, False),
        ("length", np.arange(100) / 7, False),
    ],
)
@pytest.mark.filterwarnings("always::tinygrad_edu.MistakeWarning")
def test_an_id_is_flagged(name, cells, is_an_id, recwarn):
    adapted({name: cells, "other": [0, 1] * 50})
    assert [f"{name!r} looks like an id" in str(each.message) for each in recwarn] == [True] * is_an_id


class Own(tg.Model):
    def __init__(self):
        self.hidden, self.head, self.encoder = nn.Dense(8, "relu"), nn.Dense(3), nn.TableEncoder(2)

    def call(self, x):
        return self.head(self.hidden(self.encoder(x)))


@pytest.mark.parametrize(
    "make", [network, Own, lambda: tg.Sequential([tg.Sequential([nn.TableEncoder()]), nn.Dense(3)])]
)
def test_it_is_saved_and_training_carries_on(make, tmp_path):
    X, y = tg.data.load_penguins()
    model = make()
    model.compile(loss=nn.SparseCategoricalCrossentropy(from_logits=True))
    trained(X, y, model).save(tmp_path / "model")
    loaded = tg.load(tmp_path / "model", custom_objects=[Own])
    assert_array_equal(loaded.predict_classes(X), model.predict_classes(X))
    assert_allclose(trained(X, y, loaded).predict(X), trained(X, y, model).predict(X), atol=1e-5)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_the_replay_and_a_loop_of_your_own_take_the_same_steps(offset):
    X, y = tg.data.load_penguins()
    X["body_mass_g"] += offset
    replayed, numbers = trained(X, y, epochs=60, batch_size=344), np.unique(y, return_inverse=True)[1]
    assert replayed.history.replay.source
    tg.set_seed(0)
    own = network()
    own.layers[0].adapt(X, verbose=0)
    for _ in range(60):
        own.loss(numbers, own(X, training=True)).backward()
        own.optimizer.step(own.parameters())
    assert_allclose(own.predict(X), replayed.predict(X), atol=2e-3)


def test_a_new_head_takes_raw_rows():
    X, y = tg.data.load_penguins()
    model = tg.Sequential([trained(X, y).without_head(), nn.Dense(1)])
    model.compile(nn.Adam(0.05), nn.BinaryCrossentropy(from_logits=True))
    assert trained(X, y == "Gentoo", model).score(X, y == "Gentoo") > 0.98


def test_pictures_drift_and_the_check_up_use_its_names():
    columns, y = penguins()
    model = trained(columns, y)
    neurons = words(tg.draw(model, columns, view="neurons"))
    assert "island is Dream" in neurons
    assert "Gentoo" in neurons
    assert "categories one-hot" in words(tg.draw(network(), columns, y))
    program = {}
    exec(tg.to_python(model, columns, y).source, program)
    numbers = np.unique(y, return_inverse=True)[1]
    loss, _ = program["forward_and_backward"](
        model.layers[0].to_numbers(columns), numbers, *model.get_weights()
    )
    assert loss == pytest.approx(model.evaluate(columns, y), rel=1e-5)

    monitor = deploy.DriftMonitor(model)
    monitor.update(columns)
    assert not monitor.report().drifted
    monitor.update(columns | {"sex": [None] * len(y)})
    assert next(iter(monitor.report().features)) == "sex is missing"
    (finding,) = tg.checkup(network(), columns | {"latin": [name[::-1] for name in y]}, y).findings
    assert "X.drop(columns=['latin'])" in finding.cure


def test_onnx_exports_a_table_of_numbers_and_otherwise_says_what_to_do(tmp_path):
    runtime, path = pytest.importorskip("onnxruntime"), tmp_path / "model.onnx"

    def run(inputs):
        return runtime.InferenceSession(path).run(None, {"input": inputs})[0]

    X, y = tg.data.make_coffee_roasting()
    model = trained(X, y, network(2))
    deploy.export_onnx(model, path)
    assert_allclose(run(X.astype("float32")), model.predict(X), atol=1e-4)

    table, y = tg.data.load_penguins()
    model = trained(table, y)
    with pytest.raises(ValueError, match="text or gaps") as refusal:
        deploy.export_onnx(model, path)
    names = {
        "tg": tg,
        "nn": nn,
        "model": model,
        "table": table,
        "path": path,
        "export_onnx": deploy.export_onnx,
    }
    exec("\n".join(line.strip() for line in str(refusal.value).splitlines()[1:]), names)
    assert_allclose(run(names["inputs"]), model.predict(table), atol=1e-4)
