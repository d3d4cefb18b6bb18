"""Every kind of table gives the same result, and each fault in one is mended or named."""

import datetime
import subprocess
import sys
import unicodedata
from decimal import Decimal

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tests.tables.forms import FORMS, backwards, in_form, network, penguins, trained
from tinygrad_edu import evaluation, nn
from tinygrad_edu.trees import DecisionTreeClassifier as Tree
from tinygrad_edu.trees import DecisionTreeRegressor

NUMBERS = {"a": [1.0, 2.0, 3.0, 4.0], "b": [10.0, 30.0, 20.0, 50.0]}
ROWS = np.array(list(NUMBERS.values())).T


def column(*cells):
    return {"c": list(cells)}


def plain_network(*first):
    model = tg.Sequential([*first, nn.Dense(3, "tanh"), nn.Dense(1)])
    model.compile(loss="mse")
    return model


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_models_and_matches_columns_by_name(form):
    columns, y = penguins()
    table, other = in_form(form, columns), in_form(form, backwards(columns) | {"extra": [1] * len(y)})
    X = tg.data.load_penguins()[0]
    assert Tree().fit(table, y).to_text() == Tree().fit(X, y).to_text()
    assert_array_equal(Tree().fit(table, y).predict(other), y)
    assert_array_equal(trained(table, y).predict(other), trained(X, y).predict(X))


@pytest.mark.parametrize("form", FORMS)
def test_every_form_can_be_split_folded_and_shuffled(form):
    def results(X):
        data = evaluation.split(X, y)
        chosen = evaluation.select_model(lambda d: Tree(max_depth=d), [1, 3], data, folds=3, verbose=0)
        importances = evaluation.permutation_importance(chosen.model, *data.test, n_repeats=2)
        errors = evaluation.error_analysis(chosen.model, X, y)
        assert_array_equal(chosen.model.predict(errors.examples), errors.predicted)
        return repr(chosen), repr(importances), repr(errors)

    columns, y = penguins()
    assert results(in_form(form, columns)) == results(tg.data.load_penguins()[0])


@pytest.mark.parametrize("form", FORMS)
def test_columns_are_matched_wherever_a_table_enters(form):
    table, turned = in_form(form, NUMBERS), in_form(form, backwards(NUMBERS))
    model, scaler = trained(table, [1, 2, 3, 4], plain_network()), nn.Normalization()
    scaler.adapt(table)
    base, line = model.without_head(), evaluation.PolynomialRegression(1).fit(table, [1, 2, 4, 8])
    outer = tg.Sequential([tg.Sequential([scaler]), nn.Dense(1)])
    for use in model, model.predict, base, base.predict, scaler, outer, outer.predict, line.predict:
        assert_allclose(use(turned).tolist(), use(ROWS).tolist(), rtol=1e-6)
    on_base = trained(turned, [1, 2, 3, 4], plain_network(base))
    assert on_base.feature_names == ["a", "b"]


@pytest.mark.parametrize(
    "labels",
    [[0, 2], [2011, 2010], [0.5, 1.5], [("x", 1), ("x", 2)], [datetime.date(2020, 1, d) for d in (1, 2)]],
)
def test_labels_of_any_type_are_names(labels, tmp_path):
    pd = pytest.importorskip("pandas")
    table = pd.DataFrame(ROWS, columns=labels)
    for model in (
        trained(table, [1, 2, 3, 4], plain_network()),
        DecisionTreeRegressor().fit(table, [1, 2, 3, 4]),
    ):
        model.save(tmp_path / "model")
        for each in model, tg.load(tmp_path / "model"):
            assert each.feature_names is None
            assert_array_equal(each.predict(table.iloc[:, ::-1]), model.predict(ROWS))
            assert_array_equal(each.predict(table.iloc[:, ::-1].to_dict("records")), model.predict(ROWS))


def test_tables_that_were_taken_in_order_still_are_with_a_warning():
    pd = pytest.importorskip("pandas")
    numbered = trained(pd.DataFrame(ROWS, columns=[1, 2]), [1, 2, 3, 4], plain_network())
    named, renamed = trained(NUMBERS, [1, 2, 3, 4], plain_network()), pd.DataFrame(ROWS, columns=["p", "q"])
    for model in numbered, named:
        assert_array_equal(model.predict(pd.DataFrame(ROWS)), model.predict(ROWS))
    for model in numbered, named.without_head():
        with pytest.warns(tg.MistakeWarning, match="taken in order"):
            assert_array_equal(model.predict(renamed), model.predict(ROWS))
    with pytest.warns(tg.MistakeWarning, match="taken in order"):
        assert trained(renamed, [1, 2, 3, 4], plain_network(named.without_head())).feature_names == ["p", "q"]
    with pytest.raises(ValueError, match=r"lacks: \['a', 'b'\]"):
        named.predict(renamed)
    twice = pd.DataFrame(ROWS, columns=["a", "a"])
    assert Tree().fit(twice, [0, 0, 1, 1]).score(twice, [0, 0, 1, 1]) == 1


def test_labels_that_may_be_a_mere_count_are_flagged_and_each_cure_works():
    pd = pytest.importorskip("pandas")
    counted, y = pd.DataFrame(ROWS), [1, 2, 3, 4]
    turned = counted[[1, 0]]
    model = trained(counted, y, plain_network())
    with pytest.warns(tg.MistakeWarning, match=r"put in that order.*sort_index\(axis=1\)"):
        assert_array_equal(model.predict(turned), model.predict(turned.sort_index(axis=1)))
    model = trained(turned, y, plain_network())
    with pytest.warns(tg.MistakeWarning, match=r"taken in order.*table\[\[1, 0\]\]"):
        assert_array_equal(model.predict(pd.DataFrame(turned.to_numpy())), model.predict(turned))


COMPOSED, DECOMPOSED = (unicodedata.normalize(form, "café") for form in ("NFC", "NFD"))


@pytest.mark.parametrize(
    ("in_training", "later"),
    [
        (["True", "False", "unknown"], [True, False, "unknown"]),
        (["true", "false", "unknown"], [True, False, "unknown"]),
        ([True, False, "unknown"], ["True", "FALSE", "unknown"]),
        ([True, False], ["true", "False"]),
        (["007", "7", "x", "y", "z"], ["007", 7, "x", "y", "z"]),
        (["007", "x", "y"], [7.0, "x", "y"]),
        ([1.0, "x", "y"], ["1", "x", "y"]),
        ([COMPOSED, "tea"], [DECOMPOSED, " tea "]),
        ([DECOMPOSED, "tea"], [COMPOSED, "tea"]),
    ],
)
@pytest.mark.filterwarnings("ignore:.*holds both '007' and '7'")
def test_the_same_value_is_the_same_category_and_different_ones_differ(in_training, later):
    labels, encoder = list(range(len(in_training))), nn.TableEncoder()
    assert Tree().fit(column(*in_training), labels).predict(column(*later)).tolist() == labels
    encoder.adapt(column(*in_training), verbose=0)
    assert_array_equal(encoder(column(*later)).numpy(), encoder(column(*in_training)).numpy())


def test_declared_categories_in_each_library():
    pd, pl, pa = map(pytest.importorskip, ["pandas", "polars", "pyarrow"])
    cells, y = ["007", "7", None, "7.0", "12345678901234567890", "12345678901234567891"], list(range(6))
    for table in (
        pd.DataFrame({"c": pd.Categorical(cells)}),
        pl.DataFrame({"c": cells}, schema={"c": pl.Categorical}),
        pa.table({"c": pa.array(cells).dictionary_encode()}),
    ):
        assert Tree().fit(table, y).predict(column(*cells)).tolist() == y
    gappy = pa.table({"c": pa.array([5, None, 6]).dictionary_encode()})
    assert Tree().fit(gappy, [0, 1, 2]).predict(column(5, None, 6)).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("known", "given"),
    [("no", "No"), ("New York", "newyork"), ("Torgersen", "Torgerson"), ("7", "007"), ("no", "no.")],
)
def test_an_unseen_category_that_nearly_matches_is_flagged(known, given):
    tree = Tree().fit(column(known, "other", "else"), [1, 0, 0])
    with pytest.warns(tg.MistakeWarning, match=f"'c' holds '{given}'.*knows '{known}'"):
        assert tree.predict(column(given)) == [0]


@pytest.mark.parametrize(("known", "given"), [("male", "female"), ("A+", "A-"), ("room 101", "room 102")])
def test_one_that_really_differs_is_not(known, given):
    assert Tree().fit(column(known, "other", "else"), [1, 0, 0]).predict(column(given)) == [0]


@pytest.mark.parametrize("fit", [Tree().fit, lambda X, y: trained(X, y, network(3))], ids=["tree", "network"])
def test_faulty_labels_and_two_spellings_are_flagged(fit):
    X = column(1, 2, 3)
    with pytest.raises(ValueError, match="missing label in row 1"):
        fit(X, ["a", np.nan, "b"])
    with pytest.warns(tg.MistakeWarning, match="'nan', in row 1"):
        fit(X, np.array(["a", np.nan, "b"]))
    with pytest.warns(tg.MistakeWarning, match="both 'b' and 'b '"):
        fit(X, ["a", "b ", "b"])
    with pytest.warns(tg.MistakeWarning, match="both 'No' and 'no'"):
        fit(column("no", "No", "yes"), ["a", "b", "c"])
    with pytest.warns(tg.MistakeWarning, match=r"y holds '.\.', but the predictions have"):
        assert fit(X, ["a", "b", "c"]).score(X, ["a.", "b.", "c."]) == 0


def test_a_column_of_nothing_but_new_categories_is_flagged():
    tree = Tree().fit(column("male", "female"), [0, 1])
    with pytest.warns(tg.MistakeWarning, match=r"No row of column 'c'.*\['M', 'F'\]"):
        tree.predict(column(*"MF" * 5, None))
    assert len(tree.predict(column(*"MF" * 5, "male"))) == 11


@pytest.mark.parametrize(
    ("cells", "cure"),
    [
        (["1", "2", "?"], r"na_values='\?'"),
        (["$263,000", "$5"], r"replace\('\$'"),
        (["1,5", "2,25"], 'decimal=","'),
        ([f"2020-01-{day}" for day in range(1, 20)], "pd.to_datetime"),
        ([f"{day}.01.2020 10:30" for day in range(1, 20)], "pd.to_datetime"),
    ],
)
def test_text_that_should_be_numbers_gets_its_own_cure(cells, cure):
    with pytest.warns(tg.MistakeWarning, match=cure):
        DecisionTreeRegressor().fit(column(*cells), range(len(cells)))


def test_one_row_in_the_wrong_form():
    table, tree = in_form("pandas", NUMBERS), Tree().fit(NUMBERS, [0, 0, 1, 1])
    with pytest.raises(ValueError, match=r"iloc\[\[0\]\]"):
        tree.predict(table.iloc[0])
    with pytest.raises(ValueError, match="Row 1 needs one value for each"):
        tree.predict([{"a": 1, "b": 2}, "12"])


def test_a_classifier_given_prices_is_flagged(rng):
    with pytest.warns(tg.MistakeWarning, match="1,000 different labels.*regressor"):
        Tree(max_depth=1).fit(rng.normal(size=(1000, 1)), 1000 * np.arange(1000))


def test_cuts_decimals_and_sparse_matrices_work():
    pd, sparse = pytest.importorskip("pandas"), pytest.importorskip("scipy.sparse")
    y, cut = [0, 0, 1, 1], pd.DataFrame({"c": pd.cut([1, 2, 8, 9], [0, 5, 10])})
    assert "c is (0, 5]?" in Tree().fit(cut, y).to_text()
    assert trained(cut, y, network(2)).layers[0].output_names == ["c is (0, 5]", "c is (5, 10]"]
    decimals = [[Decimal(str(x)) for x in row] for row in ROWS]
    for X in decimals, sparse.coo_matrix(ROWS), sparse.csr_array(ROWS):
        assert Tree().fit(X, y).to_text() == Tree().fit(ROWS, y).to_text()
        assert_array_equal(
            trained(X, y, plain_network()).predict(X), trained(ROWS, y, plain_network()).predict(ROWS)
        )
        assert len(evaluation.cross_validate(Tree, X, y, 2, verbose=0).cv_errors) == 2
    with pytest.raises(ValueError, match=r"sparse.*over the limit"):
        Tree().fit(sparse.csr_array((100_000, 100_000)), y)


@pytest.mark.parametrize("form", ["pandas", "polars", "arrow", "records"])
@pytest.mark.parametrize(
    ("cell", "cure"),
    [
        (datetime.timedelta(2), "total_seconds"),
        (datetime.date(2020, 1, 2), "year and weekday"),
        ([1, 2], "one number"),
    ],
)
def test_what_cannot_be_read_is_named_with_its_cure(form, cell, cure):
    table = in_form(form, {"n": [1, 2], "odd": [cell, cell]})
    for model in Tree(), network(2), plain_network():
        with pytest.raises((TypeError, ValueError), match=f"'odd'.*{cure}"):
            model.fit(table, [0, 1])


def test_nanoseconds_are_still_read_and_a_lazy_table_is_refused():
    with pytest.warns(tg.MistakeWarning, match="read as nanoseconds"):
        assert "c ≤ 2?" in Tree().fit({"c": np.array([1, 3], "m8[ns]")}, [0, 1]).to_text()
    with pytest.raises(TypeError, match="collect"):
        Tree().fit(in_form("polars", NUMBERS).lazy(), [0, 0, 1, 1])


def test_the_wrong_separator_is_named():
    table, y = {"a;b;c": ["1;x;2", "3;y;4"]}, [0, 1]
    for model in Tree(), network(2):
        with pytest.warns(tg.MistakeWarning, match="wrong separator.*sep=';'"):
            model.fit(table, y)
    for action in lambda: plain_network().fit(table, y), lambda: Tree().fit(NUMBERS, y * 2).predict(table):
        with pytest.raises(ValueError, match="sep=';'"):
            action()
    for model in Tree(), network(2), plain_network():
        with pytest.raises(ValueError, match=r"no columns.*wrong separator"):
            model.fit(in_form("pandas", table).iloc[:, :-1], y)
    assert Tree().fit({"city, state": ["Waco, TX", "Reno, NV"]}, y).n_features_in_ == 1


def test_arrays_and_records_need_no_other_library():
    program = (
        "import sys, tinygrad_edu as tg\n"
        "tg.trees.DecisionTreeClassifier().fit([{'a': 'x'}, {'a': 'y'}], [0, 1])\n"
        "assert not {'narwhals', 'pandas'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
