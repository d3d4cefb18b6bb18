import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tinygrad_edu import trees
from tinygrad_edu.support import model_file

KINDS = [getattr(trees, name) for name in trees.__all__ if name[0].isupper()]
FILES = Path(__file__).parents[1] / "released/29a44c7"


def small(kind):
    return kind(**({} if "Decision" in kind.__name__ else {"n_estimators": 15}), random_state=0)


def penguins_for(kind):
    X, species = tg.data.load_penguins()
    return X, species if "Classifier" in kind.__name__ else np.nan_to_num(X["body_mass_g"], nan=4000)


def test_a_forest_is_the_mean_of_different_trees_and_beats_one():
    train, cv, _ = tg.evaluation.split(*tg.data.load_digits())
    forest = trees.RandomForestClassifier(20).fit(*train)
    assert_allclose(
        forest.predict_proba(cv[0]),
        np.mean([tree.predict_proba(cv[0]) for tree in forest.estimators_], axis=0),
    )
    assert len({tree.tree_.feature[0] for tree in forest.estimators_}) > 5
    assert forest.score(*cv) > trees.DecisionTreeClassifier().fit(*train).score(*cv) + 0.05


def test_a_forest_repeats_under_either_kind_of_seed():
    X, y = tg.data.make_blobs(100, spread=1)

    def outputs(seed, **settings):
        tg.set_seed(seed)
        return trees.RandomForestClassifier(5, **settings).fit(X, y).predict_proba(X)

    assert_array_equal(outputs(1), outputs(1))
    assert_array_equal(outputs(1, random_state=7), outputs(2, random_state=7))
    assert not np.array_equal(outputs(1), outputs(2))


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_boosting_is_scikit_learns(rng, classes):
    ensemble = pytest.importorskip("sklearn.ensemble")
    X, settings = (
        rng.normal(size=(1000, 3)).astype(np.float32),
        {"n_estimators": 10, "max_depth": 2, "min_samples_leaf": 20},
    )
    y = X[:, 0] + X[:, 1] ** 2 + rng.normal(size=1000)
    name, method = (
        ("GradientBoostingClassifier", "predict_proba")
        if classes
        else ("GradientBoostingRegressor", "predict")
    )
    y = np.digitize(y, [0.5, 1.5][: classes - 1]) if classes else y
    ours, theirs = (
        getattr(getattr(library, name)(**settings).fit(X, y), method)(X) for library in (trees, ensemble)
    )
    assert_allclose(ours, theirs, atol=1e-6)


def test_a_users_loss_is_minimized_at_any_scale(rng):
    X = rng.integers(2, size=(400, 1))
    y = 1e5 * (X[:, 0] + rng.exponential(size=400))
    for loss, quantile in ("absolute_error", 0.5), (lambda y, p: np.maximum(4 * (y - p), p - y).mean(), 0.8):
        found = trees.GradientBoostingRegressor(10, 1.0, loss=loss).fit(X, y).predict([[0], [1]])
        assert_allclose([np.mean(y[X[:, 0] == x] <= found[x]) for x in (0, 1)], quantile, atol=0.01)


def test_a_users_classification_loss():
    X, y = tg.data.make_blobs(100, 2)
    exponential = trees.GradientBoostingClassifier(5, loss=lambda y, z: np.exp((1 - 2 * y) * z)).fit(X, y)
    assert exponential.score(X, y) == 1


def test_early_stopping_keeps_the_best_round(rng):
    X = rng.normal(size=(300, 2))
    train, cv, _ = tg.evaluation.split(X, X[:, 0] + rng.normal(size=300))
    model = trees.GradientBoostingRegressor(500, n_iter_no_change=5).fit(*train, validation_data=cv)
    assert len(model.history_["val_loss"]) == model.n_estimators_ + 5 < 500
    assert tg.evaluation.eval_mse(cv[1], model.predict(cv[0])) == pytest.approx(
        min(model.history_["val_loss"])
    )
    assert trees.GradientBoostingRegressor(500, n_iter_no_change=5).fit(*train).n_estimators_ < 200


@pytest.mark.parametrize("kind", KINDS)
def test_saving(kind, tmp_path):
    X, y = penguins_for(kind)
    model = small(kind).fit(X, y)
    model.save(tmp_path / "model")
    tg.load(tmp_path / "model").save(tmp_path / "again")
    loaded = tg.load(tmp_path / "again")
    assert (repr(loaded), loaded.feature_names) == (repr(model), list(X.dtype.names))
    assert_array_equal(loaded.predict(X), model.predict(X))
    assert_array_equal(loaded._input_summary().predictions.counts, model._input_summary().predictions.counts)


def test_a_file_whose_nodes_go_round_in_circles_is_refused(tmp_path):
    trees.DecisionTreeRegressor().fit([[0], [5]], [0, 1]).save(tmp_path / "tree")
    description, arrays, _ = model_file.read(tmp_path / "tree")
    model_file.write(tmp_path / "tree", description, arrays | {"nodes/left": np.array([0, -1, -1])})
    with pytest.raises(ValueError, match="do not form a tree"):
        tg.load(tmp_path / "tree")


@pytest.mark.parametrize("name", ["forest-v1", "boosting-v1"])
def test_a_version_1_file_opens_for_good(name):
    model, expected = tg.load(FILES / f"{name}.safetensors"), json.loads((FILES / f"{name}.json").read_text())
    assert_allclose(model.predict_proba(expected["X"]), expected["probabilities"])
    assert model.classes_.tolist() == ["Adelie", "Chinstrap", "Gentoo"]
    assert model._input_summary().inputs.counts.sum() == 344 * 6


@pytest.mark.parametrize("kind", KINDS)
def test_scikit_learns_tools(kind):
    pytest.importorskip("sklearn")
    from sklearn.base import clone, is_classifier
    from sklearn.model_selection import GridSearchCV, cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    X, y = tg.data.make_blobs(120, 2)
    model = small(kind).fit(X, y)
    assert is_classifier(model) == ("Classifier" in kind.__name__)
    assert clone(model).get_params() == model.get_params()
    assert not hasattr(clone(model), "nodes_")
    assert cross_val_score(make_pipeline(StandardScaler(), model), X, y, cv=3).min() > 0.8
    assert GridSearchCV(model, {"max_depth": [0, 2]}, cv=2).fit(X, y).best_params_ == {"max_depth": 2}
