"""Folds, ROC curves, R², importances and residuals, beside scikit-learn's."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tinygrad_edu import evaluation
from tinygrad_edu.evaluation import PolynomialRegression
from tinygrad_edu.trees import DecisionTreeClassifier as Tree
from tinygrad_edu.trees import DecisionTreeRegressor

pytest.importorskip("sklearn")
from sklearn import inspection, linear_model, metrics, model_selection, pipeline

SPLIT = evaluation.split(np.zeros((10, 1)), [0, 1] * 5, (0.8, 0.2, 0))


def held_out(y, *args, **options):
    result = evaluation.cross_validate(Tree, np.zeros((len(y), 1)), y, *args, verbose=0, **options)
    return [rows.tolist() for _, rows in result.folds]


@pytest.mark.parametrize("seed", range(6))
def test_the_folds_are_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    m, k = rng.integers(80, 200), int(rng.integers(2, 7))
    y, groups = rng.choice(["c", "a", "b"], m, p=[0.2, 0.5, 0.3]), rng.integers(25, size=m)
    for options, splitter in [
        ({}, model_selection.KFold(k, shuffle=True, random_state=seed)),
        ({"stratify": True}, model_selection.StratifiedKFold(k, shuffle=True, random_state=seed)),
        ({"groups": groups}, model_selection.GroupKFold(k)),
        ({"groups": [f"patient {g}" for g in groups]}, model_selection.GroupKFold(k)),
    ]:
        expected = [rows.tolist() for _, rows in splitter.split(y, y, options.get("groups"))]
        assert held_out(y, k, seed=seed, **options) == expected


def test_stratified_groups_stay_whole_and_share_out_a_rare_class(rng):
    groups = rng.permutation(np.repeat(np.arange(40), rng.integers(3, 9, 40)))
    y = groups < 8
    folds = held_out(y, 4, stratify=True, groups=groups)
    assert sorted(row for rows in folds for row in rows) == list(range(len(y)))
    assert sum(len(set(groups[rows])) for rows in folds) == 40
    assert [len(set(groups[rows][y[rows]])) for rows in folds] == [2] * 4


def test_errors_weights_and_the_choice_are_scikit_learns(rng):
    X, weights = rng.normal(size=(60, 12)), rng.uniform(0, 3, 60)
    y, folds = X[:, 0] + rng.normal(size=60), model_selection.KFold(5, shuffle=True, random_state=0)
    options = {"cv": folds, "scoring": "neg_mean_squared_error", "return_train_score": True}
    theirs = model_selection.cross_validate(
        linear_model.Ridge(), X, y, params={"sample_weight": weights}, **options
    )
    for n_jobs in 1, 2:
        ours = evaluation.cross_validate(
            linear_model.Ridge, X, y, fit_options={"sample_weight": weights}, n_jobs=n_jobs
        )
        assert_allclose(
            [ours.train_errors, ours.cv_errors], [theirs["train_score"] / -2, theirs["test_score"] / -2]
        )
    assert_allclose(
        [ours.mean, ours.spread], [theirs["test_score"].mean() / -2, theirs["test_score"].std() / 2]
    )

    search = model_selection.GridSearchCV(linear_model.Ridge(), {"alpha": [0.01, 20, 1000]}, **options).fit(
        X, y
    )
    test = X[:9] + 1, y[:9]
    for data in (X, y), [(X[:40], y[:40]), (X[40:], y[40:]), test], [(X, y), (X[:0], y[:0]), test]:
        chosen = evaluation.select_model(linear_model.Ridge, [0.01, 20, 1000], data, folds=5)
        assert chosen.best == search.best_params_["alpha"] == 20
        assert_allclose(chosen.cv_errors, search.cv_results_["mean_test_score"] / -2)
        assert_allclose(chosen.cv_spread, search.cv_results_["std_test_score"] / 2)
        assert_allclose(chosen.model.coef_, search.best_estimator_.coef_)
    assert chosen.test_error == pytest.approx(search.score(*test) / -2)


@pytest.mark.parametrize(("classes", "scoring"), [("ny", "roc_auc"), ("abc", "roc_auc_ovr")])
def test_folds_can_be_judged_by_auc_and_a_pipelines_weights_are_dealt_out(classes, scoring, rng):
    def make():
        return pipeline.make_pipeline(linear_model.LogisticRegression())

    X, y = rng.normal(size=(90, 2)), rng.choice(list(classes), 90)
    options = {"logisticregression__sample_weight": rng.uniform(0, 3, 90)}
    ours = evaluation.cross_validate(
        make, X, y, stratify=True, error=evaluation.auc_error, fit_options=options
    )
    theirs = model_selection.cross_val_score(make(), X, y, cv=ours.folds, scoring=scoring, params=options)
    assert_allclose(ours.cv_errors, 1 - theirs)


def test_a_table_of_tags_and_a_mask_with_gaps():
    pd = pytest.importorskip("pandas")
    X, mask = np.zeros((4, 1)), pd.array([True, None, False, True])
    tree = Tree().fit(X, [0] * 4)
    for tags, sizes in [
        ({"old": mask}, {"old": 2}),
        (pd.DataFrame({"old": mask, "deck": [1, 3, 3, 3]}), {"old": 2, "deck is 1": 1, "deck is 3": 3}),
    ]:
        assert evaluation.error_analysis(tree, X, [1, 1, 1, 0], tags=tags).tag_sizes == sizes
    with pytest.raises(ValueError, match="the column itself"):
        evaluation.error_analysis(tree, X, [1, 1, 1, 0], tags="Sex")


def test_repeats_average_different_samples(rng):
    seen, y = [], rng.normal(size=100)

    class Mean(DecisionTreeRegressor):
        def fit(self, X, y):
            seen.append(y)
            return super().fit(X, y)

    data = evaluation.split(np.zeros((100, 1)), y)
    curve = evaluation.learning_curve(Mean, data, [5, 20], repeats=4)
    errors = np.reshape([np.mean((data.cv[1] - sample.mean()) ** 2) / 2 for sample in seen], (4, 2))
    assert_allclose([curve.cv_errors, curve.cv_spread], [errors.mean(0), errors.std(0)])
    assert curve.cv_spread.min() > 1e-4


@pytest.mark.parametrize("seed", range(5))
def test_roc_auc_and_r2_are_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    y, scores = rng.integers(2, size=80), rng.normal(size=80).round(seed % 3)
    for drop in True, False:
        assert_allclose(
            evaluation.roc_curve(y, scores, drop_intermediate=drop),
            metrics.roc_curve(y, scores, drop_intermediate=drop),
        )
    names, both = np.array(["no", "yes"])[y], np.column_stack([-scores, scores])
    expected = metrics.roc_auc_score(y, scores)
    assert evaluation.roc_auc(names, scores) == evaluation.roc_auc(names, both) == pytest.approx(expected)
    assert evaluation.roc_auc(names, both, pos_label="no") == pytest.approx(expected)
    assert evaluation.roc_auc(names, scores, pos_label="no") == pytest.approx(1 - expected)
    shifted = both + rng.normal(size=(80, 1)).round()  # which changes no probability
    assert evaluation.roc_auc(names, shifted) == pytest.approx(metrics.roc_auc_score(y, np.diff(shifted)))
    chances = 1 / (1 + np.exp(-both))
    assert_allclose(evaluation.roc_curve(y, chances), metrics.roc_curve(y, chances[:, 1]))
    y, p, several = rng.choice(list("abc"), 80), rng.dirichlet([1, 1, 1], 80), rng.integers(2, size=(80, 3))
    assert evaluation.roc_auc(y, p) == pytest.approx(metrics.roc_auc_score(y, p, multi_class="ovr"))
    assert evaluation.roc_auc(several, p) == pytest.approx(metrics.roc_auc_score(several, p))
    for pair in (scores, scores + p[:, 0]), (p, p**2), ([2, 2], [2, 2]), ([2, 2], [2, 2 + 1e-9]):
        assert pickle.loads(pickle.dumps(evaluation.r2_score(*pair))) == pytest.approx(
            metrics.r2_score(*pair)
        )


@pytest.mark.parametrize("classifies", [False, True])
def test_importances_are_scikit_learns_within_their_noise(classifies, rng):
    X = rng.normal(size=(1000, 3))
    y, untouched = X @ [2, 1, 0] + rng.normal(size=1000), X.copy()
    model = (linear_model.LogisticRegression() if classifies else linear_model.Ridge()).fit(
        X, y := y > 0 if classifies else y
    )
    theirs = inspection.permutation_importance(model, X, y, n_repeats=40, random_state=0)
    ours = evaluation.permutation_importance(model, X, y, n_repeats=40)
    assert (abs(ours.importances_mean - theirs.importances_mean) < theirs.importances_std).all()
    assert ours.ranking.tolist() == [0, 1, 2]
    assert_array_equal(X, untouched)


def test_error_analysis_by_hand():
    X, tags = np.zeros((5, 1)), {"few": [0, 1], "many": [1, 2, 3, 4], "none": []}
    wrong = evaluation.error_analysis(Tree().fit(X, [0] * 5), X, [1, 1, 1, 0, 0], tags=tags)
    assert wrong.tag_rates == {"few": 1, "many": 0.5, "none": 0}
    assert "many       2         4       50.0%" in repr(wrong)
    off = evaluation.error_analysis(
        DecisionTreeRegressor().fit(X, [10] * 5), X, [11, 6, 10, 12, 13], tags=tags
    )
    assert (off.indices.tolist(), off.residuals.tolist()) == ([1, 4, 3, 0, 2], [-4, 3, 2, 1, 0])
    assert off.tag_errors == {"many": 2.25, "few": 2.5, "none": 0}
    assert off.tag_biases == {"many": 0.25, "few": -1.5, "none": 0}
    assert off.tag_gains == {"many": 29 / 30, "few": 17 / 30, "none": 0}


def test_each_result_is_plotted_with_its_numbers(rng):
    X = {r"$\oops$": rng.normal(size=60), "b": rng.normal(size=60)}
    y = X["b"] + rng.normal(size=60)
    line, folds = PolynomialRegression(1).fit(X, y), evaluation.cross_validate(DecisionTreeRegressor, X, y)
    curve, yhat = evaluation.roc_curve(y > 0, X["b"]), line.predict(X)
    importances, residuals = (
        evaluation.permutation_importance(line, X, y),
        evaluation.error_analysis(line, X, y, tags={r"$\oops$": y > 0}),
    )
    chosen = evaluation.select_model(PolynomialRegression, [1, 2], (X, y), folds=3)
    for result, shown, expected in [
        (folds, lambda axes: axes.lines[1].get_ydata(), folds.cv_errors),
        (curve, lambda axes: axes.lines[0].get_data(), curve[:2]),
        (evaluation.roc_auc(y > 0, X["b"]), lambda axes: axes.lines[0].get_data(), curve[:2]),
        (evaluation.r2_score(y, yhat), lambda axes: axes.collections[0].get_offsets().T, [y, yhat]),
        (
            importances,
            lambda axes: [bar.get_width() for bar in axes.patches],
            importances.importances_mean[::-1],
        ),
        (residuals, lambda axes: axes.collections[0].get_offsets()[:, 1], residuals.residuals),
        (
            chosen,
            lambda axes: axes.collections[1].get_paths()[0].vertices[:, 1].max(),
            max(chosen.cv_errors + chosen.cv_spread),
        ),
    ]:
        figure = tg.plot(result)
        figure.canvas.draw()
        assert_allclose(shown(figure.axes[0]), expected)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: held_out([0, 1, 0], 5), "too few for 5 folds"),
        (lambda: held_out([0, 1, 0], 1), "at least 2"),
        (lambda: held_out(list(range(9)), 3, stratify=True), "leave stratify out"),
        (lambda: held_out([0, 1] * 3, 3, groups=[1, 2] * 3), "only 2 groups"),
        (lambda: held_out([0, 1] * 3, 2, groups="patient"), "Give the column itself"),
        (lambda: held_out([0, 1] * 2, 2, groups=["a", None, "b", "c"]), "gap in row 1"),
        (lambda: evaluation.select_model(Tree, [1], ([[0]], [0]), stratify=True), "give folds=5"),
        (lambda: evaluation.select_model(Tree, [1], SPLIT, folds=2, groups=range(10)), "no longer line up"),
        (lambda: held_out([0, 1] * 3, 2, error=evaluation.roc_auc), "auc_error"),
        (lambda: evaluation.roc_auc([0, 1, 2], np.eye(3), pos_label=2), "pos_label is for two"),
        (lambda: evaluation.roc_auc([1, 1], [0.2, 0.3]), "only one class"),
        (lambda: evaluation.roc_auc(["a", "b"], ["a", "b"]), "predict_proba"),
        (lambda: evaluation.roc_auc([0, 1, 2], [0.1, 0.2, 0.3]), "a column for each"),
        (lambda: evaluation.roc_curve([0, 1, 2], [0.1, 0.2, 0.3]), "for two classes"),
    ],
)
def test_mistakes(action, message):
    with pytest.raises(ValueError, match=message):
        action()


def test_doubtful_calls_are_flagged():
    with pytest.warns(tg.MistakeWarning, match="all 0 or 1"):
        evaluation.roc_auc([0, 1, 1], [0, 1, 0])
    with pytest.warns(tg.MistakeWarning, match=r"\['b'\] have too few"):
        held_out(list("aaaaab"), 3, stratify=True)
