"""Weights beside scikit-learn's and beside repeated rows; binned boosting beside the exact search."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tinygrad_edu import trees


@pytest.fixture
def data(rng):
    X = rng.normal(size=(300, 4)).astype(np.float32).astype(float)  # scikit-learn rounds to float32
    quantity = X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=300)
    return X, quantity, np.digitize(quantity, [-0.5, 1.5]), rng.uniform(0.01, 3, 300)


def outputs(model, X):
    return getattr(model, "predict_proba", model.predict)(X)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("DecisionTreeClassifier", {"criterion": "entropy"}),
        ("DecisionTreeClassifier", {"criterion": "gini", "class_weight": {0: 1, 1: 0.3, 2: 5}}),
        ("DecisionTreeRegressor", {}),
        ("GradientBoostingRegressor", {"n_estimators": 10}),
        ("GradientBoostingClassifier", {"n_estimators": 5}),
    ],
)
@pytest.mark.parametrize("scale", [1, 1e-4])
def test_weights_are_scikit_learns(name, settings, scale, data):
    theirs = getattr(pytest.importorskip("sklearn.tree" if "Tree" in name else "sklearn.ensemble"), name)
    X, quantity, classes, weights = data
    y, settings = (
        classes if "Classifier" in name else quantity,
        settings | {"max_depth": 3, "min_samples_leaf": 12},
    )
    ours = getattr(trees, name)(**settings).fit(X, y, sample_weight=scale * weights)
    theirs = theirs(**settings, random_state=0).fit(X, y, sample_weight=weights)
    assert_allclose(outputs(ours, X), outputs(theirs, X), atol=1e-9)
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)
    assert ours.n_features_in_ == theirs.n_features_in_


def test_a_balanced_tree_and_forest_are_scikit_learns(rng):
    ensemble, tree = pytest.importorskip("sklearn.ensemble"), pytest.importorskip("sklearn.tree")
    X = rng.normal(size=(3000, 3)).astype(np.float32)
    y, settings = (
        X[:, 0] + rng.normal(size=3000) > 2,
        {"criterion": "gini", "max_depth": 3, "class_weight": "balanced", "random_state": 0},
    )
    ours, theirs = (kind.DecisionTreeClassifier(**settings).fit(X, y) for kind in (trees, tree))
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-9)
    ours, theirs = (kind.RandomForestClassifier(**settings).fit(X, y) for kind in (trees, ensemble))
    assert np.abs(ours.predict_proba(X) - theirs.predict_proba(X)).mean() < 0.04
    assert ours.predict(X)[y].mean() > 0.75


@pytest.mark.parametrize(
    "model",
    [
        trees.DecisionTreeClassifier(max_depth=3),
        trees.GradientBoostingClassifier(4, max_depth=2),
        trees.GradientBoostingClassifier(4, max_depth=2, max_bins=255),
    ],
    ids=repr,
)
def test_a_weight_counts_as_that_many_rows_with_text_and_gaps(model, rng):
    X, y = tg.data.load_penguins()
    weights = rng.integers(4, size=len(y))
    weighted = model.fit(X, y, sample_weight=weights).predict_proba(X)
    history = getattr(model, "history_", {}).get("loss", 0)
    assert_allclose(model.fit(X.repeat(weights), y.repeat(weights)).predict_proba(X), weighted, atol=1e-9)
    assert_allclose(getattr(model, "history_", {}).get("loss", 0), history)


def test_weights_reach_any_loss_the_validation_rows_and_the_working():
    median = trees.GradientBoostingRegressor(1, loss="absolute_error").fit(
        [[0]] * 3, [1, 2, 9], sample_weight=[1, 1, 5]
    )
    assert median.predict([[0]]) == pytest.approx(9)
    X, y, weights = [[1], [2], [3], [4]], list("aaba"), [1, 1, 0.5, 2]
    boosted = trees.GradientBoostingClassifier(3, class_weight={"b": 3}).fit(X, y, (X, y, weights), weights)
    assert_allclose(boosted.history_["val_loss"], boosted.history_["loss"])
    tree = trees.DecisionTreeClassifier(criterion="gini", max_depth=1, class_weight={"b": 3}).fit(
        X, y, weights
    )
    assert "4 a, 1.5 b by weight" in tree.to_text()
    assert tree.gain_table(X, y, sample_weight=weights).arithmetic == [
        "0.397 − (2/5.5 × 0.000 + 3.5/5.5 × 0.490)"
    ]


@pytest.mark.parametrize("class_weight", ["balanced", {1: 2.5}, {np.int64(1): np.float64(2.5)}])
def test_weights_and_bins_are_saved(class_weight, data, tmp_path):
    X, _, y, _ = data
    model = trees.GradientBoostingClassifier(2, max_bins=16, class_weight=class_weight).fit(X, y)
    model.save(tmp_path / "model")
    loaded = tg.load(tmp_path / "model")
    assert loaded.get_params() == model.get_params()
    assert_array_equal(loaded.feature_importances_, model.feature_importances_)


@pytest.mark.parametrize("seed", range(12))
def test_with_a_bin_for_each_value_the_trees_are_the_exact_ones(seed):
    rng = np.random.default_rng(seed)
    X = {
        "n": rng.integers(30, size=200) / 4,
        "yes": rng.integers(2, size=200) * 1.0,
        "text": rng.choice(list("abcd"), 200).astype(object),
    }
    y = np.sin(X["n"]) + X["yes"] + (X["text"] == "c") + rng.normal(0, 0.3, 200)
    for column in X.values():
        is_gap = rng.random(200) < 0.15 * (seed % 2)
        column[is_gap], y = np.nan, y + is_gap * rng.normal(0, 2)
    settings = {"max_depth": [2, 4, None][seed % 3], "min_samples_leaf": 3, "min_gain": 0.01 * (seed > 8)}
    weights = rng.uniform(0.1, 2, 200) if seed % 4 > 1 else None
    exact, binned = (
        trees.GradientBoostingRegressor(3, max_bins=bins, **settings).fit(X, y, sample_weight=weights)
        for bins in (None, 30)
    )
    assert_allclose(binned.predict(X), exact.predict(X), atol=1e-9)
    assert_allclose(binned.feature_importances_, exact.feature_importances_, atol=1e-9)
    gaps = {name: [None] for name in X}
    assert seed % 2 or binned.predict(gaps) == pytest.approx(exact.predict(gaps))


def test_few_bins_are_equally_full_and_rare_categories_share_one():
    x = np.arange(100.0)[:, None] ** 2
    model = trees.GradientBoostingRegressor(1, learning_rate=1, max_depth=None, max_bins=4).fit(
        x, np.arange(100)
    )
    assert_allclose(model.predict(x), np.repeat([12, 37, 62, 87], 25))
    text = [[c] for c in "dddbbbac"]
    model.set_params(max_bins=3).fit(text, [1, 1, 1, 2, 2, 2, 5, 7])
    assert_allclose(model.predict([[c] for c in "abcd"]), [6, 2, 6, 1])


def test_binned_trees_draw_their_features(data):
    X, y = data[:2]
    model = trees.GradientBoostingRegressor(30, max_depth=1, max_bins=32, max_features=1).fit(X, y)
    assert {tree.tree_.feature[0] for tree in model.estimators_} == {0, 1, 2, 3}


@pytest.mark.parametrize(
    ("settings", "weights", "message"),
    [
        ({}, [1, -1], "at least 0"),
        ({}, [1], "each of the 2 examples"),
        ({}, [0, 0], "nothing to learn"),
        ({"class_weight": {"c": 2}}, None, r"The classes are \['a', 'b'\]"),
        ({"max_bins": 256}, None, "at most 255"),
        ({"max_bins": 1}, None, "at least 2"),
    ],
)
def test_mistakes(settings, weights, message):
    with pytest.raises(ValueError, match=message):
        trees.GradientBoostingClassifier(**settings).fit([[1], [2]], ["a", "b"], sample_weight=weights)


def test_a_very_common_value_does_not_use_up_the_bins():
    x = np.append(np.zeros(9_000), np.arange(1, 1_001))[:, None]
    model = trees.GradientBoostingRegressor(n_estimators=1, learning_rate=1, max_depth=10, max_bins=11)
    sizes = np.unique(model.fit(x, x).predict(x), return_counts=True)[1]
    assert sizes.tolist() == [9_000] + [100] * 10


def test_balanced_classes_count_the_rows_own_weights(rng):
    utils = pytest.importorskip("sklearn.utils")
    y, weights = rng.integers(3, size=50), rng.uniform(0, 5, 50)
    theirs = utils.compute_class_weight("balanced", classes=np.arange(3), y=y, sample_weight=weights)
    totals = np.bincount(y, weights * theirs[y])
    stump = trees.DecisionTreeClassifier(max_depth=0, class_weight="balanced").fit(y[:, None], y, weights)
    assert_allclose(stump.predict_proba([[0]])[0], totals / totals.sum())
