import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tests.viz.reading import cards, words
from tinygrad_edu import trees
from tinygrad_edu.trees import DecisionTreeClassifier as Classifier
from tinygrad_edu.trees import DecisionTreeRegressor as Regressor
from tinygrad_edu.trees.runs import distinct

seeds = st.integers(0, 2**32)


def test_the_lectures_conventions():
    assert trees.compute_entropy([]) == 0
    assert trees.compute_entropy(list("abcd")) == 2
    left, right = trees.split_dataset(np.array([[0], [1], [1]]), np.arange(3), 0)
    assert (left, right, type(left[0])) == ([1, 2], [0], int)
    assert trees.get_best_split([[0, 1], [1, 0]], [1, 1], [0, 1]) == -1
    with pytest.raises(ValueError, match="not 0 or 1"):
        trees.split_dataset([[7.2]], [0], 0)


def every_question(column):
    """As yes-or-no features, for the lecture's functions."""
    gaps = np.array([cell is None for cell in column])
    for value in set(column[~gaps]):
        yes = np.array(
            [
                cell is not None and (cell == value if isinstance(value, str) else cell <= value)
                for cell in column
            ]
        )
        yield from (yes, yes | gaps)
    yield gaps


@given(seeds, st.integers(2, 30), st.sampled_from([2, 3, 20]), st.sampled_from([0, 0.3]))
def test_every_node_gains_as_much_as_the_lectures_functions_can(seed, m, classes, missing):
    rng = np.random.default_rng(seed)
    columns = rng.integers(2, size=m), rng.integers(5, size=m), rng.normal(size=m), rng.choice(list("abc"), m)
    X, y = np.array([column.tolist() for column in columns], dtype=object).T, rng.integers(classes, size=m)
    X[rng.random(X.shape) < missing] = None
    questions = np.column_stack([question for column in X.T for question in every_question(column)])
    model = Classifier().fit(X, y)
    nodes, members = model.tree_, {}
    for row, leaf in enumerate(nodes.leaves_for(model._read_inputs(X), model.columns_)):
        members.setdefault(leaf, []).append(row)
    for node in reversed(range(len(nodes.left))):
        if nodes.left[node] > 0:
            members[node] = members[nodes.left[node]] + members[nodes.left[node] + 1]
        best = max(
            trees.compute_information_gain(questions, y, members[node], j) for j in range(questions.shape[1])
        )
        assert nodes.gain[node] == pytest.approx(best, abs=1e-9)
        assert nodes.size[node] == len(members[node])
        assert nodes.impurity[node] == pytest.approx(trees.compute_entropy(y[members[node]]))


@pytest.mark.parametrize("criterion", ["entropy", "gini", "squared_error"])
def test_trees_are_scikit_learns(rng, criterion):
    theirs = pytest.importorskip("sklearn.tree")
    X, new = rng.normal(size=(2, 3000, 4)).astype(np.float32)
    y, settings = (
        X[:, 0] * X[:, 1] + X[:, 2] + rng.normal(size=3000),
        {"max_depth": 4, "min_samples_leaf": 30},
    )
    if criterion == "squared_error":
        ours, expected = Regressor(**settings).fit(X, y), theirs.DecisionTreeRegressor(**settings).fit(X, y)
    else:
        y = np.digitize(y, [-1, 1])
        ours, expected = (
            kind(criterion=criterion, **settings).fit(X, y)
            for kind in (Classifier, theirs.DecisionTreeClassifier)
        )
        assert_allclose(ours.predict_proba(new), expected.predict_proba(new))
    assert_allclose(ours.predict(new), expected.predict(new))
    assert_allclose(ours.feature_importances_, expected.feature_importances_)
    assert ours.score(X, y) == pytest.approx(expected.score(X, y))


@given(seeds, st.sampled_from([5, 1000, 2**20, 2**40]))
def test_distinct_is_unique(seed, bound):
    keys = np.random.default_rng(seed).integers(bound, size=50).repeat(2)
    for ours, expected in zip(distinct(keys, bound), np.unique(keys, return_inverse=True), strict=True):
        assert_array_equal(ours, expected)


@pytest.mark.parametrize(
    ("rule", "nodes"),
    [
        ({}, 5),
        ({"max_depth": 1}, 3),
        ({"max_depth": 0}, 1),
        ({"min_gain": 0.9}, 3),
        ({"min_samples_split": 5}, 3),
        ({"min_samples_leaf": 5}, 1),
    ],
)
def test_the_stopping_rules(rule, nodes):
    assert len(Classifier(**rule).fit(np.arange(8)[:, None], list("aaaabbbc")).tree_.size) == nodes


@pytest.mark.parametrize(
    "pair",
    [
        (0, 1e-9),
        (1.7e9, 1.7e9 + 30),
        (1, np.nextafter(1, 2)),
        (np.nextafter(1, 0), 1),
        (-1e308, 1e308),
        np.float32([16777216, 16777218]),
    ],
)
def test_close_or_huge_values_are_split(pair):
    X = np.array(pair)[:, None]
    assert Classifier().fit(X, [0, 1]).predict(X).tolist() == [0, 1]


def test_variance_is_centred():
    y = 1e9 + np.array([0, 0, 1, 1])
    model = Regressor().fit(np.arange(4)[:, None], y)
    assert_array_equal(model.predict(np.arange(4)[:, None]), y)
    assert model.tree_.impurity.tolist() == [0.25, 0, 0]


def test_xor_identical_rows_and_equal_columns(rng):
    xor = [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert Classifier().fit(xor, [0, 1, 1, 0]).score(xor, [0, 1, 1, 0]) == 1
    assert_allclose(Classifier().fit([[5]] * 3, [0, 1, 1]).predict_proba([[5]]), [[1 / 3, 2 / 3]])
    X = rng.normal(size=(200, 1)).repeat(2, axis=1)
    for model in Classifier().fit(X, rng.integers(2, size=200)), Regressor().fit(X, rng.normal(size=200)):
        assert model.feature_importances_.tolist() == [1, 0]


def test_a_tree_deeper_than_the_recursion_limit(tmp_path):
    X, y = np.arange(1500)[:, None], np.arange(1500) % 2
    Classifier().fit(X, y).save(tmp_path / "deep")
    model = tg.load(tmp_path / "deep")
    assert model.score(X, y) == 1
    assert "2,992 nodes are folded away" in words(tg.draw(model))
    assert len(model.to_text(max_depth=2000).splitlines()) == 2999
    assert max(len(tg.explain(model, row).lines) for row in ([0], [1499])) == 1501


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: Classifier().fit([[1], [2]], [0.5, 1.7]), "use regression"),
        (lambda: Classifier().predict([[1]]), "Call fit"),
        (lambda: trees.GradientBoostingRegressor().save("never"), "Call fit"),
        (lambda: Regressor().fit([[1], [2]], ["a", "b"]), "text 'a'"),
        (lambda: Classifier().fit([1, 2], [0, 1]), r"reshape\(-1, 1\)"),
        (lambda: Classifier().fit([[1], [2]], [0]), "2 rows"),
        (lambda: Classifier().fit([], []), "empty"),
        (lambda: Classifier().fit([[1], [np.inf]], [0, 1]), "infinity in row 1"),
        (lambda: Classifier(criterion="ginni").fit([[1]], [0]), "Did you mean 'gini'"),
        (lambda: Classifier(max_depth=-1).fit([[1]], [0]), "max_depth"),
        (lambda: Classifier().fit([[1]], [0]).predict([[1, 2]]), "trained on 1 columns"),
        (lambda: Classifier().fit([[1]], [0]).predict([["big"]]), "held numbers"),
    ],
)
def test_mistakes(action, message):
    with pytest.raises(ValueError, match=message):
        action()


def test_a_failed_fit_leaves_the_model_as_it_was():
    model = Classifier().fit([[0], [5]], ["a", "b"])
    with pytest.raises(ValueError, match="rows"):
        model.fit([[0, 1]], ["x", "y"])
    assert model.predict([[5]]) == ["b"]


def test_gaps_and_unseen_categories_follow_the_rules():
    learnt = Classifier().fit([[1], [2], [8], [9], [9], [None]], list("aabbba"))
    assert learnt.predict([[np.nan]]) == ["a"]
    assert Classifier().fit([[1], [8], [9]], list("abb")).predict([[None]]) == ["b"]  # with the majority
    colours = Classifier().fit([["red"], ["red"], ["blue"], ["green"]], list("aabb"))
    assert colours.predict([["mauve"], [" red "]]).tolist() == ["b", "a"]
    assert "not seen in training, so no" in str(tg.explain(colours, ["mauve"]))


def test_data_frames_in_every_form_give_the_same_tree():
    pd = pytest.importorskip("pandas")
    X, y = tg.data.load_penguins()
    table, expected = pd.DataFrame(X), Classifier().fit(X, y)
    padded = table.assign(
        island=table["island"] + " ",
        body_mass_g=table["body_mass_g"].map(lambda g: "" if g != g else f" {g}"),
    )
    for form in table, table.convert_dtypes(), table.astype({"sex": "category"}), padded:
        assert Classifier().fit(form, pd.Series(y)).to_text() == expected.to_text()
    assert_array_equal(expected.predict(table.iloc[:, ::-1].assign(extra=1)), y)
    assert_array_equal(expected.predict(table.to_dict("records")), y)
    assert (
        str(tg.explain(expected, table.iloc[0]))
        == str(tg.explain(expected, X[0]))
        == str(tg.explain(expected, table[:1]))
    )
    with pytest.raises(ValueError, match=r"lacks: \['sex'\]"):
        expected.predict(table.drop(columns="sex"))


@pytest.mark.parametrize(
    ("cells", "culprit"),
    [(["1", "2", "?", "4"], r"row 2 has '\?'"), (["1,5", "2,5", "3,5", "4"], "row 0 has '1,5'")],
)
def test_a_text_column_of_mostly_numbers_is_named(cells, culprit):
    with pytest.warns(tg.MistakeWarning, match=f"'dose'.*{culprit}"):
        Classifier().fit(np.rec.fromarrays([cells], names="dose"), [0, 0, 1, 1])


@pytest.mark.parametrize("unit", [" mm", "kg", " °C", " km/h"])
def test_numbers_with_a_unit_are_named_and_the_cure_works(unit):
    cells, y = [f"{i}.5{unit}" for i in range(20)], [0] * 12 + [1] * 8
    with pytest.warns(tg.MistakeWarning, match=rf"'size'.*'0.5{unit}'.*removesuffix\('{unit.strip()}'\)"):
        Classifier().fit(np.rec.fromarrays([cells], names="size"), y)
    tree = Classifier(max_depth=1)
    tree.fit(np.rec.fromarrays([[cell.removesuffix(unit.strip()) for cell in cells]], names="size"), y)
    assert tree.predict([[11.9], [12.1]]).tolist() == [0, 1]


@pytest.mark.parametrize(
    "cells",
    [["1st", "2nd", "3rd"], ["36 months", "60 months"], [f"{i}{seat}" for i in range(20) for seat in "ABC"]],
)
def test_categories_that_start_with_a_digit_raise_no_alarm(cells, recwarn):
    Classifier().fit([[cell] for cell in cells], np.arange(len(cells)) % 2)
    assert not recwarn.list


def test_the_drawing_and_the_gain_table_show_the_working():
    X, y = (
        np.rec.fromarrays([[7, 9, 15, 20], [1, 0, 1, 0]], names="weight,spots"),
        ["cat", "cat", "cat", "dog"],
    )
    model = Classifier().fit(X, y)
    assert cards(tg.draw(model))["weight ≤ 17.5?"] == ["3 cat, 1 dog", "node 0: entropy 0.811; gain 0.811"]
    assert model.gain_table(X, y).arithmetic[1] == "0.811 − (2/4 × 0.000 + 2/4 × 1.000)"
    assert_allclose(model.gain_table(X, y).gains, [0.8113, 0.3113], atol=1e-4)


def test_the_branch_that_takes_gaps_says_so_and_advice_suits_a_tree():
    X, y = [[1], [2], [8], [9], [None]], list("aabba")
    model = Classifier().fit(X, y)
    assert "├─ yes or missing: a" in model.to_text()
    assert "yes or missing" in words(tg.draw(model))
    assert "use a forest" in tg.evaluation.diagnose_model(model, [(X, y), (X, y[::-1]), (X, y)], 0).advice


@pytest.mark.parametrize(
    "model", [tg.trees.RandomForestRegressor(), tg.evaluation.PolynomialRegression(2)], ids=repr
)
def test_an_unfitted_model_raises_scikit_learns_own_error(model):
    import pickle

    theirs = pytest.importorskip("sklearn.exceptions").NotFittedError
    with pytest.raises(theirs, match="Call fit") as caught:
        model.predict([[1]])
    for error in caught.value, pickle.loads(pickle.dumps(caught.value)):
        assert isinstance(error, theirs) and isinstance(error, RuntimeError)
