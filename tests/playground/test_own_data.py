import datetime

import numpy as np
import pytest

import tinygrad_edu as tg

X, y = tg.data.make_ring(40)


def test_the_penguins_come_as_they_are(page_of):
    page = page_of(*tg.data.load_penguins())
    assert page.ask("hello")["columns"] == [
        "bill_length_mm",
        "bill_depth_mm",
        "flipper_length_mm",
        "body_mass_g",
    ]
    answer = page.start(up=3)
    assert [name for name, _ in answer["scene"]["key"]] == ["Adelie", "Chinstrap", "Gentoo"]
    assert [axis[0] for axis in answer["scene"]["axes"]] == ["bill_length_mm", "body_mass_g"]
    assert "island, sex" in answer["notes"][0] and "2 of 344" in answer["notes"][1]
    assert int(page.train(30)["scores"][1][1][:-1]) > 85


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_data_frame_gives_what_an_array_does(page_of, library):
    frame = pytest.importorskip(library).DataFrame({"a": X[:, 0], "b": list(map(str, X[:, 1])), "y": y})
    assert page_of(frame[["a", "b"]], frame["y"]).start()["frame"] == page_of(X, y).start()["frame"]


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (y == 1, ["False", "True"]),
        (2.0 * y - 1, ["-1", "1"]),
        (y[:, None] + 5, ["5", "6"]),
        (np.eye(2)[y], ["0", "1"]),
        ([["a", "b.0"][k] for k in y], ["a", "b.0"]),
    ],
)
def test_labels_in_any_form_give_one_run(page_of, labels, names):
    answer = page_of(X.tolist(), labels).start()
    assert [name for name, _ in answer["scene"]["key"]] == names
    assert answer["frame"] == page_of(X, y).start()["frame"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int32", "float16", "float32"])
def test_narrow_types_give_what_float64_does(page_of, dtype):
    narrow = (10 * np.abs(X)).round().astype(dtype), y.astype(dtype)
    wide = [array.astype(np.float64) for array in narrow]
    assert page_of(*narrow).start()["frame"] == page_of(*wide).start()["frame"]


@pytest.mark.parametrize("day", [datetime.date(2020, 1, 1), np.datetime64("2020-01-01")])
def test_a_column_of_dates_is_left_out(page_of, day):
    answer = page_of({"day": np.array([day] * 40), "a": X[:, 0], "b": X[:, 1]}, y).start()
    assert answer["notes"][0].endswith("left out: day.") and answer["frame"] == page_of(X, y).start()["frame"]


@pytest.mark.parametrize("labels", [[*y, np.nan], [*map(str, y), None], [*y.tolist(), None]])
def test_a_row_with_no_target_is_left_out(page_of, labels):
    answer = page_of(np.r_[X, [[9, 9]]], labels).start()
    assert "gap in y are left out: 1 of 41" in answer["notes"][0]
    assert answer["frame"] == page_of(X, y).start()["frame"]


def test_it_opens_on_columns_with_many_values(page_of):
    assert [axis[0] for axis in page_of(np.c_[X[:, 0], y, X[:, 1]], y).start()["scene"]["axes"]] == [
        "x[0]",
        "x[2]",
    ]


def test_a_rare_class_survives_the_sampling(page_of, rng):
    assert page_of(rng.normal(size=(50_000, 2)), np.arange(50_000) == 77).start()["frame"]


@pytest.mark.parametrize(
    ("targets", "metric"),
    [(np.arange(40) % 10, "accuracy"), (np.arange(40) % 11, "mean error"), (y + 0.5, "mean error")],
)
def test_only_a_few_whole_numbers_are_classes(page_of, targets, metric):
    assert page_of(X, targets).start()["scene"]["metric"] == metric


def test_a_quantity_is_learnt(page_of):
    page = page_of(X, 1000 + 50 * X[:, 0] * X[:, 1])
    answer = page.start()
    assert "a quantity" in answer["notes"][0]
    frame, (X_train, _) = page.train(80), page.run.train_set
    assert frame["losses"][0] < 0.05 * answer["scene"]["guessing"]
    predictions = page.run.model.predict(X_train)[:, 0] * page.run.points.y.std() + page.run.points.y.mean()
    error = np.abs(predictions - 1000 - 50 * X_train.prod(1)).mean()
    assert float(frame["scores"][0][1]) == pytest.approx(error, rel=0.01)


def test_a_long_table_is_sampled_from_end_to_end(page_of, rng):
    answer = page_of(rng.normal(size=(50_000, 2)), np.arange(50_000) >= 25_000).start()
    colours = [dot[2] for dot in answer["scene"]["train"] + answer["scene"]["cv"]]
    assert len(colours) == 1000 and 400 < colours.count(colours[0]) < 600
    assert "1,000 of your 50,000" in answer["notes"][0]


def test_columns_that_cannot_be_used_get_a_message(page_of):
    page = page_of(np.c_[np.where(y, X[:, 0], np.nan), np.where(y, np.nan, X[:, 1]), X], y)
    answer = page.start()
    assert answer["frame"] is None and "Choose other columns" in answer["notes"][-1]
    assert "your table lacks" in page.start(across=4)["problems"][0]
    assert page.start(across=2, up=3)["frame"]


@pytest.mark.parametrize(
    ("data", "error"),
    [
        ((X, None), "Give both"),
        ((X[:, :1], y), "X has 1 such"),
        ((np.c_[X[:, 0], 0 * y], y), "X has 1 such"),
        ((X, y[1:]), "40 rows, but y has 39"),
        ((X, 0 * y), "nothing to learn"),
        ((X, X), "one target for each row"),
        ((X, np.where(y, np.inf, 1)), "y holds inf"),
        ((X[:, 0], y), "X has 1 such"),
        ((X, "price"), "not the name 'price'"),
        ((X, 3), "a target for each row"),
        ((X, np.nan * y), "y is empty"),
        ((X, [f"name {i}" for i in range(40)]), "40 classes"),
        ((X * 1e200, y), "beyond"),
        ((X, y * 1e200), "beyond"),
        ((X * 1e-200, y), "X has 0 such"),
        ((X, y * 1e-200), "nothing to learn"),
    ],
)
def test_data_that_cannot_be_shown_is_refused_before_any_server_starts(page_of, data, error):
    with pytest.raises((ValueError, TypeError), match=error):
        page_of(*data)
