import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tinygrad_edu import evaluation as ev
from tinygrad_edu import nn
from tinygrad_edu.evaluation import PolynomialRegression


def test_a_split_is_a_seeded_partition_that_keeps_pairs_together():
    data = ev.split(np.arange(101), -np.arange(101), seed=3)
    assert [len(y) for _, y in data] == [61, 20, 20]
    assert sorted(np.concatenate([X for X, _ in data])) == list(range(101))
    assert all((-y == X).all() for X, y in data)
    assert_array_equal(data.cv, ev.split(np.arange(101), -np.arange(101), seed=3).cv)
    assert not np.array_equal(data.cv, ev.split(np.arange(101), -np.arange(101), seed=4).cv)


def test_stratifying_shares_out_a_rare_class():
    y = np.repeat(["no", "yes"], [995, 5])
    for seed in range(10):
        assert [np.sum(part == "yes") for _, part in ev.split(y, y, seed=seed, stratify=True)] == [3, 1, 1]


def test_data_frames_stay_data_frames():
    pd = pytest.importorskip("pandas")
    table = pd.DataFrame({"a": range(10), "b": list("abcdefghij")}, index=range(50, 60))
    X, y = ev.split(table, table["a"]).cv
    assert list(X.columns) == ["a", "b"]
    assert X["a"].equals(y)


@pytest.mark.parametrize(
    ("m", "fractions", "message"),
    [
        (10, (0.8, 0.2), r"\(0.8, 0, 0.2\)"),
        (10, (60, 20, 20), "add up to 1"),
        (2, (0.6, 0.2, 0.2), "too few"),
    ],
)
def test_bad_splits(m, fractions, message):
    with pytest.raises(ValueError, match=message):
        ev.split(np.zeros(m), np.zeros(m), fractions)


@pytest.mark.parametrize("lambda_", [0.01, 5])
def test_polynomial_regression_is_scikit_learns_ridge(rng, lambda_):
    pytest.importorskip("sklearn")
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import PolynomialFeatures, StandardScaler

    X, y, new = rng.normal(5, 2, (60, 2)), rng.normal(size=60), rng.normal(5, 2, (9, 2))
    theirs = make_pipeline(
        StandardScaler(), PolynomialFeatures(3, include_bias=False), StandardScaler(), Ridge(lambda_)
    )
    assert_allclose(
        PolynomialRegression(3, lambda_).fit(X, y).predict(new), theirs.fit(X, y).predict(new), atol=1e-9
    )


def test_degree_ten_on_calendar_years(rng):
    years, y = np.arange(1950, 2025), rng.normal(size=75)
    expected = np.polynomial.Chebyshev.fit(years, y, 10)(years + 0.5)
    assert_allclose(PolynomialRegression(10).fit(years, y).predict(years + 0.5), expected, atol=1e-8)


def test_the_choice_is_made_on_cv_and_only_the_winner_meets_the_test_set():
    seen = []

    class Constant:
        def __init__(self, value):
            self.value = value

        def fit(self, X, y):
            assert X == ["train"]

        def predict(self, X):
            seen.append((self.value, *X))
            return [self.value]

    data = (["train"], [1]), (["cv"], [2]), (["test"], [3])
    result = ev.select_model(Constant, [1, 2, 3], data, error=ev.eval_mse, verbose=0)
    assert (result.best, result.model.value, result.test_error) == (2, 2, 0.5)
    assert result.train_errors.tolist() == [0, 0.5, 2]
    assert [value for value, where in seen if where == "test"] == [2]
    with pytest.raises(ValueError, match="Pass error="):
        ev.select_model(Constant, [1], data, verbose=0)


def test_errors_leave_out_the_penalty_and_scaling_comes_from_the_training_set(rng):
    def network(factor):
        model = tg.Sequential([nn.Normalization(), nn.Dense(1, kernel_regularizer=nn.L2(factor))])
        model.compile(loss="mse")
        return model

    data = ev.split(rng.normal(500, 50, (50, 2)), rng.integers(2, size=50))  # whole numbers, yet a regression
    result = ev.select_model(network, [100.0], data, verbose=0)
    assert result.cv_errors[0] == pytest.approx(
        np.mean((result.model.predict(data.cv[0])[:, 0] - data.cv[1]) ** 2) / 2
    )
    assert_allclose(result.model.layers[0].mean.data, data.train[0].mean(0), rtol=1e-6)


@pytest.mark.parametrize("kind", ["logits", "sigmoid", "softmax", "one-hot", "tree", "scikit-learn"])
def test_every_kind_of_classifier_is_read_rightly(kind):
    def make(_=None):
        if kind == "tree":
            return tg.trees.DecisionTreeClassifier()
        if kind == "scikit-learn":
            return pytest.importorskip("sklearn.svm").SVC()
        layer, loss = {
            "logits": (nn.Dense(1), nn.BinaryCrossentropy(from_logits=True)),
            "sigmoid": (nn.Dense(1, "sigmoid"), "binary_crossentropy"),
            "softmax": (nn.Dense(2, "softmax"), "sparse_categorical_crossentropy"),
            "one-hot": (nn.Dense(2, "softmax"), "categorical_crossentropy"),
        }[kind]
        model = tg.Sequential([layer])
        model.compile(nn.Adam(0.5), loss)
        return model

    X, y = tg.data.make_blobs(600, 2, spread=0.1)
    data = ev.split(X, np.eye(2)[y] if kind == "one-hot" else y)
    data.cv[1][:6] = 1 - data.cv[1][:6]
    result = ev.select_model(make, [0], data, verbose=0)
    assert (result.train_errors[0], result.cv_errors[0], result.test_error) == (0, 0.05, 0)
    assert sorted(ev.error_analysis(result.model, *data.cv).indices) == list(range(6))
    assert ev.diagnose_model(result.model, data, 0).verdict == "high variance"
    assert ev.learning_curve(make, data, [1.0], verbose=0).cv_errors == [0.05]


def test_a_learning_curve_trains_on_growing_subsets_and_shows_progress(capsys):
    x = np.linspace(0, 1, 100)
    curve = ev.learning_curve(lambda: PolynomialRegression(2), ev.split(x, x**2), [2, 3, 60])
    assert_allclose(curve.train_errors, 0, atol=1e-20)
    assert (curve.cv_errors < 1e-20).tolist() == [False, True, True]
    assert "size 3/3" in capsys.readouterr().out
    with pytest.raises(ValueError, match="from 1 to 60"):
        ev.learning_curve(lambda: PolynomialRegression(2), ev.split(x, x), [61])


@pytest.mark.parametrize("options", [{}, {"repeats": 1}, {"repeats": 4}])
def test_a_learning_curve_averages_nested_subsets_of_seeded_shuffles(options, rng):
    x, sizes, repeats = rng.normal(size=100), [5, 20, 60], options.get("repeats", 1)
    data = ev.split(x, 2 * x + rng.normal(size=100))
    (x, y), shuffler, errors = data.train, np.random.default_rng(0), np.empty((repeats, len(sizes), 2))
    for repeat in range(repeats):
        order = shuffler.permutation(60)
        for i, size in enumerate(sizes):
            sample = x[order[:size]], y[order[:size]]
            line = np.polyfit(*sample, 1)
            errors[repeat, i] = [np.mean((np.polyval(line, a) - b) ** 2) / 2 for a, b in (sample, data.cv)]

    curve = ev.learning_curve(lambda: PolynomialRegression(1), data, sizes, verbose=0, **options)
    assert_allclose([curve.train_errors, curve.cv_errors], errors.mean(0).T)
    if repeats == 1:
        assert (curve.train_spread, curve.cv_spread) == (None, None)
    else:
        assert_allclose([curve.train_spread, curve.cv_spread], errors.std(0).T, atol=1e-12)


@pytest.mark.parametrize("repeats", [0, -1, 2.5, True, "3", None])
def test_a_learning_curve_refuses_bad_repeats(repeats):
    x = np.linspace(0, 1, 20)
    with pytest.raises(ValueError, match="repeats must be a whole number of at least 1"):
        ev.learning_curve(lambda: PolynomialRegression(1), ev.split(x, x), repeats=repeats)


@pytest.mark.parametrize("scale", [1, 0.01, 1e6])
@pytest.mark.parametrize(
    ("train", "cv", "bias", "variance"),
    [(10.8, 14.8, False, True), (15, 15.5, True, False), (15, 19.7, True, True), (10.9, 11.2, False, False)],
)
def test_the_courses_diagnoses_at_any_scale(train, cv, bias, variance, scale):
    result = ev.diagnose(10.6 * scale, train * scale, cv * scale)
    assert (result.high_bias, result.high_variance) == (bias, variance)
    assert any("more training examples" in remedy for remedy in result.advice) == variance
    assert any("larger network" in remedy for remedy in result.advice) == bias


def test_the_rule_is_adjustable_and_mixed_units_are_noticed():
    assert ev.diagnose(10.6, 10.9, 11.2, tolerance=0.01).high_bias
    with pytest.warns(tg.MistakeWarning, match="percentage"):
        ev.diagnose(10.6, 0.108, 0.148)


@pytest.mark.parametrize(
    "tags",
    [
        {"blurred": [True, True, False, False, True], "dark": [False, True, False, True, False]},
        {"blurred": [0, 1, 4], "dark": {1, 3}},
        ["blurred", ["blurred", "dark"], None, "dark", {"blurred"}],
    ],
)
def test_error_analysis(tags):
    model = tg.Sequential([nn.Input((1,)), nn.Dense(1)])
    model.set_weights([[[1]], [0]])
    model.compile(loss=nn.BinaryCrossentropy(from_logits=True))
    result = ev.error_analysis(model, [[1], [-3], [2], [4], [-5]], [0, 1, 0, 1, 0], tags=tags)
    assert result.indices.tolist() == [1, 2, 0]
    assert_allclose(result.confidence, 1 / (1 + np.exp([-3, -2, -1])))
    assert result.confusions == [(0, 1, 2), (1, 0, 1)]
    assert result.tag_gains == {"blurred": 0.4, "dark": 0.2}
    assert "3 of 5" in str(result)


@pytest.mark.parametrize("repeats", [1, 3])
def test_stratifying_quantities_is_pointed_out_and_does_not_sort_them(repeats):
    prices = np.repeat(1000 * np.arange(600), repeats)
    with pytest.warns(tg.MistakeWarning, match="600 different values"):
        data = tg.evaluation.split(prices, prices, stratify=True)
    assert [y.mean() for _, y in data] == pytest.approx([prices.mean()] * 3, rel=0.15)


def test_a_class_too_small_to_share_out_is_named():
    y = ["common"] * 98 + ["rare"] * 2
    with pytest.warns(tg.MistakeWarning, match=r"\['rare'\] have too few examples"):
        tg.evaluation.split(y, y, stratify=True)
    pairs = np.repeat(np.arange(50), 2)
    halves = tg.evaluation.split(pairs, pairs, (0.5, 0, 0.5), stratify=True)
    assert sorted(halves.train[1]) == sorted(halves.test[1]) == list(range(50))


@pytest.mark.parametrize("lambda_", [0, 3])
def test_a_polynomial_fitted_in_blocks_is_scikit_learns(lambda_, monkeypatch, rng):
    pytest.importorskip("sklearn")
    from sklearn import linear_model, pipeline, preprocessing

    X, y = rng.normal(5, size=(203, 3)), rng.normal(size=(203, 2))
    X[:, 2], scale = 0.1, preprocessing.StandardScaler
    theirs = pipeline.make_pipeline(
        scale(), preprocessing.PolynomialFeatures(3), scale(), linear_model.Ridge(lambda_ + 1e-10)
    )
    monkeypatch.setattr(tg.evaluation.polynomial, "BLOCK_VALUES", 500)
    ours = tg.evaluation.PolynomialRegression(3, lambda_).fit(X, y)
    assert np.allclose(ours.predict(X), theirs.fit(X[:, :2], y).predict(X[:, :2]))
