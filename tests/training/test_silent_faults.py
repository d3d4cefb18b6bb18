"""Mistakes that would give a wrong result without a word, each beside valid code that must stay quiet."""

import types

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tinygrad_edu import evaluation, nn
from tinygrad_edu.training import Callback, EarlyStopping, ModelCheckpoint

X = np.sin(np.arange(60.0)).reshape(20, 3)


# Which way is better


def best_epoch(monitor, **options):
    stopper = EarlyStopping(monitor, patience=9, **options)
    for epoch, value in enumerate([0.5, 0.9, 0.1]):
        stopper.on_epoch_end(epoch, {monitor: value})
    return {1: "max", 2: "min"}[stopper.best_epoch]


@pytest.mark.parametrize(
    ("mode", "names"),
    [
        ("max", "val_accuracy acc val_precision recall_1 my_f1_score sparse_categorical_accuracy"),
        (
            "min",
            "val_loss val_data_loss mae val_mean_squared_error error_rate eval_cat_err MeanAbsoluteError",
        ),
    ],
)
def test_a_known_figure_needs_no_mode(mode, names):
    assert {best_epoch(name) for name in names.split()} == {mode}


@pytest.mark.parametrize(
    ("name", "guess"),
    [
        ("val_auc", "max"),
        ("r2_score", "max"),
        ("neg_mse", "max"),
        ("one_minus_acc", "min"),
        ("<lambda>", "min"),
        ("val_accuracy_gap", "min"),
        ("loss_reduction", "min"),
    ],
)
def test_any_other_asks_for_one(name, guess):
    with pytest.warns(tg.MistakeWarning, match='mode="max"') as caught:
        assert best_epoch(name) == guess
    assert len(caught) == 1
    assert [best_epoch(name, mode=mode) for mode in ("min", "max")] == ["min", "max"]


def test_a_checkpoint_asks_only_if_it_chooses(tmp_path):
    def auc(y, outputs):
        return 0.5

    model = tg.Sequential([nn.Dense(1)])
    model.compile(loss="mse", metrics=[auc])
    model.fit(X, X[:, 0], verbose=0, callbacks=[ModelCheckpoint(tmp_path / "m", "auc")])
    with pytest.warns(tg.MistakeWarning, match="ModelCheckpoint cannot tell"):
        model.fit(
            X, X[:, 0], verbose=0, callbacks=[ModelCheckpoint(tmp_path / "m", "auc", save_best_only=True)]
        )


def test_selecting_by_a_score_is_pointed_out():
    data, tree = (
        evaluation.split(X, X[:, 0] > 0),
        lambda depth: tg.trees.DecisionTreeClassifier(max_depth=depth),
    )
    evaluation.select_model(tree, [0, 1], data, error=evaluation.eval_cat_err, verbose=0)
    with pytest.warns(tg.MistakeWarning, match="the worst would win"):
        evaluation.select_model(tree, [0, 1], data, error=evaluation.accuracy, verbose=0)


# Which accuracy

P = np.array([[0.4, 0.3, 0.3], [0.2, 0.45, 0.35], [0.1, 0.2, 0.7], [0.6, 0.3, 0.1]])
ONE_HOT = np.eye(3)[[0, 2, 2, 1]]
# By the likeliest class, rows 0 and 2 are right. As twelve yes-or-no answers, 2 + 2 + 3 + 1 are.
BY_CLASS, BY_OUTPUT = 2 / 4, 8 / 12


@pytest.mark.parametrize(
    ("activation", "loss", "y", "accuracy"),
    [
        ("softmax", "binary_crossentropy", ONE_HOT, BY_CLASS),
        ("sigmoid", "binary_crossentropy", ONE_HOT, BY_CLASS),
        ("softmax", "categorical_crossentropy", ONE_HOT, BY_CLASS),
        (None, nn.SparseCategoricalCrossentropy(from_logits=True), ONE_HOT.argmax(1), BY_CLASS),
    ],
)
def test_accuracy_goes_by_the_likeliest_class_unless_asked_otherwise(activation, loss, y, accuracy):
    logits = np.log(P / (1 - P) if activation == "sigmoid" else P)
    model = tg.Sequential([nn.Activation(activation)])
    model.compile(loss=loss, metrics=["accuracy", "categorical_accuracy", "binary_accuracy"])
    assert model.evaluate(logits, y)[1:] == pytest.approx([accuracy, BY_CLASS, BY_OUTPUT])
    assert len(evaluation.error_analysis(model, logits, y).indices) == 2
    assert evaluation.predictions.error_on(model, (logits, y), None) == 1 - BY_CLASS


def test_several_labels_at_once_are_each_a_yes_or_no():
    model, y = tg.Sequential([nn.Activation("sigmoid")]), ONE_HOT.copy()
    y[3, 0] = 1
    model.compile(loss="binary_crossentropy", metrics=["accuracy"])
    assert model.evaluate(np.log(P / (1 - P)), y)[1] == pytest.approx(9 / 12)


def test_a_model_trained_on_several_labels_is_scored_so_on_rows_that_happen_to_have_one(tmp_path):
    model = tg.Sequential([nn.Dense(3, "sigmoid")])
    model.compile(loss="binary_crossentropy", metrics=["accuracy", "binary_accuracy"])
    model.fit(X, X > 0, verbose=0)
    model.save(tmp_path / "model")
    _, accuracy, by_output = tg.load(tmp_path / "model").evaluate(X[:4], ONE_HOT)
    assert accuracy == by_output != np.mean(model.predict(X[:4]).argmax(1) == ONE_HOT.argmax(1))


@pytest.mark.parametrize("jit_compile", [False, True])
@pytest.mark.parametrize("kind", ["binary", "classes", "several"])
def test_batch_logs_hold_the_metrics_so_far(kind, jit_compile):
    class Listener(Callback):
        def on_train_batch_end(self, batch, logs):
            heard.append(logs)

    def needs_both_classes(y, outputs):
        return 1 / float(np.ptp(y[..., 0] if y.ndim > 1 else y))

    heard, y = [], {"binary": X[:, 0] > 0, "classes": X.argmax(1), "several": X > 0}[kind]
    model = tg.Sequential(
        [nn.Dense(1 if kind == "binary" else 3, "softmax" if kind == "classes" else "sigmoid")]
    )
    loss = "sparse_categorical_crossentropy" if kind == "classes" else "binary_crossentropy"
    model.compile(nn.SGD(0), loss, ["accuracy", "precision", "recall", needs_both_classes], jit_compile)
    model.fit(X, y, batch_size=1, shuffle=False, verbose=0, callbacks=[Listener()])
    assert np.isnan(heard[0]["needs_both_classes"])
    for rows in 7, 20:
        expected = model.evaluate(X[:rows], y[:rows], return_dict=True)
        for name in "loss", "accuracy", "precision", "recall":
            assert heard[rows - 1][name] == pytest.approx(expected[name])


# Layers made in call()


class Uses(tg.Model):
    def __init__(self, hidden):
        self.hidden, self.head, self.lazy = hidden, nn.Dense(1), None

    def call(self, x):
        return self.head(self.hidden(self, x))


def replaced(model, x):
    model.lazy = nn.Dense(3, "tanh")
    return model.lazy(x)


def made_once(model, x):
    model.lazy = model.lazy or nn.Dense(3, "tanh")
    return model.lazy(x)


@pytest.mark.parametrize(
    "hidden",
    [
        lambda model, x: nn.Dense(3, "tanh")(x),
        lambda model, x: tg.Sequential([nn.BatchNormalization()])(x),
        lambda model, x: x * model.add_weight((3,)),
        replaced,
    ],
)
@pytest.mark.parametrize("action", ["fit", "predict"])
def test_weights_made_in_call_are_pointed_out(hidden, action):
    model = Uses(hidden)
    model.compile(loss="mse")
    with pytest.warns(tg.MistakeWarning, match=r"created inside call\(\)"):
        model.fit(X, X[:, 0], verbose=0) if action == "fit" else model.predict(X, batch_size=10)


@pytest.mark.parametrize("hidden", [lambda model, x: nn.Dropout(0.1)(nn.Flatten()(x)), made_once])
def test_a_layer_with_no_weights_or_one_made_once_is_fine(hidden):
    model = Uses(hidden)
    model.compile(loss="mse")
    model.fit(X, X[:, 0], epochs=2, verbose=0)
    assert_array_equal(model.predict(X), model.predict(X))


def test_a_tensor_made_in_call_is_pointed_out_unless_it_is_there_for_a_derivative(rng):
    def slope(model, x):
        return x * tg.grad(lambda z: (z**2).sum())(tg.Tensor([1, 2, 3], requires_grad=True))

    model = Uses(slope)
    model.compile(loss="mse")
    model.fit(X, X[:, 0], verbose=0)
    model.hidden = lambda model, x: x @ tg.Tensor(rng.normal(size=(3, 3)), requires_grad=True)
    with pytest.warns(tg.MistakeWarning, match=r"shape \(3, 3\) each time"):
        model.fit(X, X[:, 0], verbose=0)


def test_a_layer_that_fit_cannot_find_is_pointed_out_unless_it_is_frozen():
    hidden = types.SimpleNamespace(dense=nn.Dense(3, "tanh"))
    model = Uses(lambda model, x: hidden.dense(x))
    model.compile(loss="mse")
    with pytest.warns(tg.MistakeWarning, match="does not hold it"):
        model.fit(X, X[:, 0], verbose=0)
    hidden.dense.trainable = False
    model.fit(X, X[:, 0], verbose=0)


# Writes that go nowhere


def run_often(code):
    """In a function and outside one, and often enough for Python to switch to its quicker instructions."""
    W, model = tg.Tensor(np.ones((2, 2)), requires_grad=True), tg.Sequential([nn.Input(2), nn.Dense(2)])
    names = {"W": W, "model": model, "nn": nn, "box": types.SimpleNamespace(W=W), "Ws": [W], "tg": tg}
    with tg.no_grad():
        exec(
            f"for _ in range(2): {code}\ndef f(W, model):\n for _ in range(3000): {code}\nf(W, model)", names
        )
    return W, model


@pytest.mark.parametrize(
    "code",
    [
        *("W[0][1] = 5", "W[0][1] += 5", "W.T[0] = 5", "W.reshape(-1)[0] = 5", "W[0].data = [5, 5]"),
        *("model.layers[-1] = 5", "del model.layers[0]", "model.layers.append(5)", "model.layers.pop()"),
        "model.weights[0] = W",
    ],
)
def test_a_write_to_a_passing_copy_is_pointed_out(code):
    with pytest.warns(tg.MistakeWarning, match="changes nothing|is a new list") as caught:
        W, model = run_often(code)
    assert (len(caught), W.sum().item(), len(model.layers)) == (3002, 4, 1)


@pytest.mark.parametrize(
    "code",
    [
        *("W[0, 1] = 5", "W[0] += 1", "W.data[0][1] = 5", "box.W[0, 1] = 5", "Ws[0][0, 1] = 5"),
        *("W.data = W.data + 1", "box.W.data += 1", "row = W[0]; row[1] = 5; W[0] = row"),
        "t = tg.Tensor([1, 2]); t[0] = 5; t.data = t.data; W[0] = t",
        "model.weights[0][0, 0] = 5; W[0] = model.layers[0].kernel[0, 0]",
        "model.weights[1] += 1; W[0] = model.weights[1] + 1",
        "mine = model.layers; mine[0] = 5; mine.append(1); W[0] = mine.pop(0); del mine[0]",
    ],
)
def test_a_write_that_lands_is_quiet(code):
    assert run_often(code)[0].numpy().max() > 1


def test_a_write_to_a_row_of_a_loop_is_pointed_out_unless_it_is_put_back():
    W = tg.Tensor(np.ones((2, 2)))
    with pytest.warns(tg.MistakeWarning, match="changes nothing"):
        for row in W:
            row[0] = 5
    for i, row in enumerate(W):
        row[0] = 5
        W[i] = row
    assert W.tolist() == [[5, 1], [5, 1]]
    for row in W:
        row.requires_grad = True


def test_replacing_a_weight_or_setting_lr_is_pointed_out():
    first, second = tg.Sequential([nn.Input(2), nn.Dense(2), nn.Dense(2)]).layers
    second.kernel = first.kernel
    second.bias = tg.Tensor([1, 2], requires_grad=True)
    with pytest.warns(tg.MistakeWarning, match="no longer be trained"), tg.no_grad():
        first.bias = first.bias * 0.5
    with pytest.warns(tg.MistakeWarning, match="learning_rate"):
        nn.Adam().lr = 0.1


# One example by itself


@pytest.mark.parametrize(
    ("shape", "first"),
    [
        ((8, 8), nn.Flatten),
        ((300, 90, 1), nn.Flatten),
        ((8, 8, 3), lambda: nn.Conv2D(2, 3)),
        ((5,), nn.Flatten),
    ],
)
def test_a_missing_batch_axis_is_named(shape, first):
    model, x = tg.Sequential([nn.Input(shape), first(), nn.Dense(2)]), np.ones(shape)
    for call in model.predict, model:
        for example in x, x.tolist(), tg.Tensor(x):
            with pytest.raises(ValueError, match="one example with no batch axis"):
                call(example)
    assert_allclose(model.predict(x[None]), model([x]).numpy())
    with pytest.raises(ValueError, match=r"^(?!.*no batch axis)"):
        model.predict(np.ones((4, *shape[:-1], 7)))


def test_a_model_that_squeezes_its_output_predicts_for_one_example():
    model = tg.Sequential([nn.Dense(1), nn.Activation(lambda x: x.squeeze())])
    assert_allclose(model.predict(X, batch_size=19), model.predict(X), atol=1e-6)


def test_batch_normalization_needs_an_axis_of_known_size():
    (layer := nn.BatchNormalization()).build((5,))
    assert layer.gamma.shape == (5,)
    for axis in 0, 2, -2, -3:
        with pytest.raises(ValueError, match="cannot find channels"):
            nn.BatchNormalization(axis=axis)(X)
