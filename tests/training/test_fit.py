import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tinygrad_edu import nn
from tinygrad_edu.training import Callback, EarlyStopping, LearningRateScheduler, ModelCheckpoint

X = np.random.default_rng(0).normal(size=(200, 2))
SIGNS = (X > 0).astype(int)
QUADRANT = SIGNS @ [1, 2]


def network(units=1, activation=None, loss="mse", metrics=(), **options):
    model = tg.Sequential([nn.Dense(16, "relu", **options), nn.Dropout(0.05), nn.Dense(units, activation)])
    model.compile(nn.Adam(0.03), loss, metrics)
    return model


@pytest.mark.parametrize(
    ("units", "activation", "loss", "y", "average"),
    [
        (1, "sigmoid", "binary_crossentropy", SIGNS[:, 0], "binary"),
        (2, "sigmoid", "binary_crossentropy", SIGNS, "micro"),
        (4, "softmax", "sparse_categorical_crossentropy", QUADRANT, "macro"),
        (4, "softmax", "categorical_crossentropy", np.eye(4)[QUADRANT], "macro"),
    ],
)
def test_every_kind_of_classification_is_learnt(units, activation, loss, y, average):
    model = network(units, activation, loss, ["accuracy", "precision", "recall"])
    model.fit(X, y, epochs=15, verbose=0)
    _, accuracy, precision, recall = model.evaluate(X, y)
    assert accuracy > 0.93
    metrics, p = pytest.importorskip("sklearn.metrics"), model.predict(X)
    truth, guess = (QUADRANT, p.argmax(1)) if units == 4 else (y, p > 0.5)
    assert_allclose(
        [precision, recall], metrics.precision_recall_fscore_support(truth, guess, average=average)[:2]
    )


def test_regression_with_a_loss_and_a_metric_of_your_own():
    def worst(y, outputs):
        return np.abs(y - outputs).max()

    model = network(loss=lambda y, outputs: (outputs - y) ** 2, metrics=["mae", worst])
    model.fit(X, X @ [2, -1], epochs=30, verbose=0)
    errors = np.abs(model.predict(X)[:, 0] - X @ [2, -1])
    assert errors.mean() < 0.3
    assert_allclose(
        model.evaluate(X, X @ [2, -1]), [(errors**2).mean(), errors.mean(), errors.max()], rtol=1e-4
    )


def trained(x, y, **options):
    tg.set_seed(3)
    model = network()
    model.fit(x, y, epochs=2, verbose=0, **options)
    return model


def test_a_seeded_run_repeats_exactly_whatever_holds_the_data():
    expected = trained(X, QUADRANT).predict(X)
    assert_array_equal(trained(X.tolist(), QUADRANT.tolist()).predict(X), expected)
    assert_array_equal(trained(tg.Tensor(X), tg.Tensor(QUADRANT)).predict(tg.Tensor(X)), expected)
    assert_array_equal(trained(X, QUADRANT.astype("uint8")[:, None]).predict(X), expected)


def test_dataframe_columns_are_matched_by_name():
    pd = pytest.importorskip("pandas")
    table = pd.DataFrame({"size": X[:, 0], "flag": X[:, 1] > 0}, index=np.arange(200)[::-1])
    model = trained(table, pd.Series(QUADRANT))
    assert_array_equal(
        model.predict(table[["flag", "size"]]), trained(table.to_numpy(float), QUADRANT).predict(table)
    )
    with pytest.raises(ValueError, match=r"lacks: \['flag'\]"):
        model.predict(table[["size"]])
    with pytest.raises(ValueError, match="row 0, column 'size'"):
        model.predict(table.assign(size=pd.NA))


def test_validation_split_holds_out_the_last_rows():
    split = trained(X, QUADRANT, validation_split=0.25)
    explicit = trained(X[:150], QUADRANT[:150], validation_data=(X[150:], QUADRANT[150:]))
    assert split.history.history == explicit.history.history


def test_history_gives_the_loss_with_and_without_the_penalty():
    model = network(kernel_regularizer=nn.L2(0.1))
    history = model.fit(X, QUADRANT, validation_data=(X, QUADRANT), verbose=0).history
    assert_allclose(history["val_data_loss"], np.mean((model.predict(X)[:, 0] - QUADRANT) ** 2), rtol=1e-5)
    assert_allclose(
        history["val_loss"][0] - history["val_data_loss"][0],
        0.1 * (model.get_weights()[0] ** 2).sum(),
        rtol=1e-5,
    )


@pytest.mark.parametrize("terminal", [False, True])
def test_a_thousand_epochs_do_not_flood(terminal, capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    network().fit(X[:4], QUADRANT[:4], epochs=1000)
    printed = capsys.readouterr().out
    assert printed.count("\n") == (1 if terminal else 21)
    assert ("\r" in printed) == terminal
    assert "epoch 1000/1000" in printed


def test_ctrl_c_leaves_a_usable_model():
    class Interrupt(Callback):
        def on_train_batch_end(self, batch, logs):
            if len(self.model.history.epoch) == 2:
                raise KeyboardInterrupt

    model = network()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, QUADRANT, epochs=5, callbacks=[Interrupt()], verbose=0)
    first, _ = model.history.history["loss"]
    assert_array_equal(model.predict(X), model.predict(X))
    assert model.fit(X, QUADRANT, verbose=0).history["loss"][0] < first


def test_early_stopping_and_checkpoints_keep_the_best_epoch(tmp_path):
    model, stopper = network(), EarlyStopping(patience=3, restore_best_weights=True)
    checkpoint = ModelCheckpoint(tmp_path / "best.safetensors", save_best_only=True)
    validation = X, -QUADRANT
    losses = model.fit(
        X, QUADRANT, epochs=99, validation_data=validation, callbacks=[stopper, checkpoint], verbose=0
    ).history["val_loss"]
    assert len(losses) == np.argmin(losses) + 4
    assert (
        model.evaluate(*validation)
        == tg.load(tmp_path / "best.safetensors").evaluate(*validation)
        == min(losses)
    )


def test_watching_a_figure_that_is_not_reported():
    with pytest.raises(ValueError, match="needs validation_data"):
        network().fit(X, QUADRANT, callbacks=[EarlyStopping()], verbose=0)


def test_a_misspelt_hook_is_refused():
    with pytest.raises(TypeError, match="Did you mean 'on_epoch_end'"):
        type("Mine", (Callback,), {"on_epoch_ended": print})


@pytest.mark.parametrize("schedule", [lambda epoch, rate: rate / 2, lambda epoch: 0.015 / 2**epoch])
def test_learning_rate_scheduler(schedule):
    history = network().fit(X, QUADRANT, epochs=3, callbacks=[LearningRateScheduler(schedule)], verbose=0)
    assert_allclose(history.history["learning_rate"], [0.015, 0.0075, 0.00375])


def test_summary(capsys):
    model = tg.Sequential([nn.Dense(25, "relu", input_shape=(400,)), nn.Dropout(0.1), nn.Dense(15, "relu")])
    model.add(nn.Dense(10, name="out"))
    model.summary()
    words = " ".join(capsys.readouterr().out.split())
    assert (
        "dense (Dense) (None, 25) 10,025 dropout (Dropout) (None, 25) 0 dense_1 (Dense) (None, 15) 390"
        in words
    )
    assert "Total parameters: 10,575" in words
    assert model.get_layer("out") is model.get_layer(index=-1)


def test_columns_are_matched_by_name_in_rows_and_after_adapt():
    pd = pytest.importorskip("pandas")
    table, scaling = pd.DataFrame({"a": [0.0, 2], "b": [100.0, 300]}), nn.Normalization()
    scaling.adapt(table[["b", "a"]])
    model = tg.Sequential([scaling, nn.Dense(1, kernel_initializer="ones")])
    model.compile(nn.SGD(0), "mse")
    assert model.fit(table, [-2, 2], verbose=0).history["loss"] == [0]
    assert model.predict([table.iloc[0], table.iloc[1][["b", "a"]], {"a": 1, "b": 200}]).tolist() == [
        [-2],
        [2],
        [0],
    ]


def batches_of(**options):
    """The rows that each step is given."""
    model, seen = network(), []
    model.train_step = lambda data: seen.append(data[1].tolist()) or {}
    model.fit(X[:10], np.arange(10), batch_size=4, epochs=2, verbose=0, **options)
    return seen


def test_each_epoch_deals_every_example_once_in_a_new_order():
    assert batches_of(shuffle=False) == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9]] * 2
    dealt = np.concatenate(batches_of()).reshape(2, 10).tolist()
    assert sorted(dealt[0]) == sorted(dealt[1]) == list(range(10))
    assert len({tuple(order) for order in (*dealt, range(10))}) == 3


@pytest.mark.parametrize(
    ("stopper", "figures", "epochs"),
    [
        (EarlyStopping("loss", patience=1), [5, 4.9, 4.8, 4.8, 1], 4),
        (EarlyStopping("loss", min_delta=0.5, patience=1), [5, 4, 3.9, 1, 0], 3),
        (EarlyStopping("accuracy", patience=1), [0.1, 0.2, 0.3, 0.2, 0.9], 4),
        (EarlyStopping("accuracy", patience=1, mode="min"), [0.3, 0.2, 0.3, 0.1, 0], 3),
    ],
)
def test_what_counts_as_an_improvement(stopper, figures, epochs):
    model, remaining = network(), iter(figures)
    model.train_step = lambda data: {stopper.monitor: next(remaining)}
    assert len(model.fit(X[:4], X[:4], epochs=5, callbacks=[stopper], verbose=0).epoch) == epochs


def test_class_weights_multiply_sample_weights_and_leave_validation_alone():
    model = tg.Sequential([nn.Dense(1, "sigmoid", kernel_initializer="zeros")])
    model.compile(nn.SGD(0), "binary_crossentropy")
    options = {"sample_weight": [1, 2, 3, 4], "class_weight": {1: 10}, "validation_split": 0.5}
    history = model.fit(X[:4], [0, 1, 0, 1], verbose=0, **options).history
    assert_allclose([history["loss"], history["val_loss"]], np.log(2) * np.array([[10.5], [3.5]]), rtol=1e-6)


def test_no_two_examples_of_a_large_batch_share_their_dropout():
    layers = [nn.Conv2D(32, 3, kernel_initializer="ones"), nn.Dropout(0.5), nn.GlobalAveragePooling2D()]
    model, seen = tg.Sequential(layers), []
    model.compile(nn.SGD(0), "mse", [lambda y, outputs: seen.append(outputs) or 0])
    model.fit(np.ones((64, 28, 28, 1)), np.ones((64, 32)), batch_size=64, epochs=2, verbose=0)
    assert len(np.unique(np.concatenate(seen), axis=0)) == 128
