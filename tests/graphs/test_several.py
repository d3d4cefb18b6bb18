"""Several inputs and outputs, in graphs of layers and in the user's own classes."""

import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tests.viz.reading import words
from tinygrad_edu import nn

_rng = np.random.default_rng(0)
A, B = _rng.normal(size=(2, 40, 3)).astype("float32")
PRICE, KIND = A[:, 0] - B[:, 1], (A[:, 1] > 0) + 1 * (B[:, 0] > 0)
LOGITS = nn.SparseCategoricalCrossentropy(from_logits=True)


class Pair(tg.Model):
    def __init__(self, heads=1):
        self.left, self.right, self.heads = nn.Dense(4, "tanh"), nn.Dense(4, "tanh"), heads
        self.price, self.kind = nn.Dense(1), nn.Dense(3)

    def call(self, inputs):
        a, b = (inputs["a"], inputs["b"]) if isinstance(inputs, dict) else inputs
        h = self.left(a) * self.right(b)
        return self.price(h) if self.heads == 1 else (self.price(h), self.kind(h))


def graph(heads=1):
    a, b = nn.Input((3,), name="a"), nn.Input((3,), name="b")
    h = nn.Dense(4, "tanh")(a) * nn.Dense(4, "tanh")(b)
    outputs = [nn.Dense(1, name="price")(h), nn.Dense(3, name="kind")(h)]
    return tg.Model([a, b], outputs[:heads])


def by_hand(model, a=A, b=B):
    W1, b1, W2, b2, W3, b3 = model.get_weights()[:6]
    return (np.tanh(a @ W1 + b1) * np.tanh(b @ W2 + b2)) @ W3 + b3


@pytest.mark.parametrize("form", [list, tuple, lambda parts: dict(zip("ba", parts[::-1], strict=True))])
@pytest.mark.parametrize("make", [Pair, graph])
@pytest.mark.parametrize("first", ["call", "predict", "fit"])
def test_any_form_of_inputs_whatever_comes_first(make, form, first, tmp_path, capsys):
    model, X = make(), form([A, B])
    model.compile(nn.Adam(0.05), "mse", jit_compile=True)
    {"call": model, "predict": model.predict, "fit": lambda X: model.fit(X, PRICE, verbose=0)}[first](X)
    history = model.fit(X, PRICE, 8, 5, verbose=0, validation_split=0.25)
    assert history.replay.replayed == 20 and history.history["loss"][-1] < history.history["loss"][0]
    assert_allclose(
        history.history["val_loss"][-1], np.mean((by_hand(model)[30:, 0] - PRICE[30:]) ** 2), rtol=1e-5
    )
    model.save(tmp_path / "model")
    assert_allclose(tg.load(tmp_path / "model", [Pair]).predict(X, batch_size=7), by_hand(model), atol=1e-6)
    model.summary()
    assert "Total parameters: 37 " in capsys.readouterr().out


def test_a_table_with_a_column_for_each_input():
    pd = pytest.importorskip("pandas")
    user, age = nn.Input((1,), "int32", name="user"), nn.Input((), name="age")
    model = tg.Model([user, age], nn.Embedding(5, 2)(user)[:, 0] * age[:, None])
    table = pd.DataFrame({"age": [2.0, 3.0], "note": ["x", "y"], "user": [4, 1]})
    for data in table, dict(table), [table.user, table[["age"]]], [[4, 1], [2, 3]]:
        assert_allclose(model.predict(data), model.get_weights()[0][[4, 1]] * [[2], [3]], rtol=1e-6)


@pytest.mark.parametrize("make", [Pair, graph])
def test_the_columns_of_an_input_that_is_a_table_are_matched_by_name(make, tmp_path):
    table, model = pytest.importorskip("pandas").DataFrame(B, columns=["x", "y", "z"]), make()
    model.compile(loss="mse")
    model.fit([A, table], PRICE, verbose=0)
    model.save(tmp_path / "model")
    loaded, shuffled = tg.load(tmp_path / "model", [Pair]), [A, table[["z", "x", "y"]]]
    for found in model.predict(shuffled), model(shuffled).numpy(), loaded.predict(shuffled):
        assert_allclose(found, by_hand(model), atol=1e-6)
    with pytest.raises(ValueError, match="'z'"):
        model.predict([A, table.rename(columns={"z": "w"})])


def test_folds_take_a_dict_of_inputs():
    def make():
        model = Pair()
        model.build({"a": (None, 3), "b": (None, 3)})
        model.compile(nn.Adam(0.05), "mse")
        return model

    errors = tg.evaluation.cross_validate(make, {"a": A, "b": B}, PRICE, 2, fit_options={"epochs": 60})
    assert max(errors.train_errors) < 0.05 * PRICE.var()


def test_gradients_flow_through_a_list_of_tensors():
    class Product(nn.Layer):
        def build(self, input_shape):
            self.shapes = input_shape

        def call(self, inputs):
            return inputs[0] * inputs[1]

    a, b, layer = tg.Tensor(A, True), tg.Tensor(B, True), Product()
    layer([a, b]).sum().backward()
    assert layer.shapes == [(None, 3), (None, 3)]
    assert_array_equal([a.grad, b.grad], [B, A])

    rows, dense = [tg.Tensor([1, 2], True), tg.Tensor([3, 4], True)], nn.Dense(1, kernel_initializer="ones")
    nn.MeanSquaredError()([[0], [0]], list(dense(rows))).backward()
    assert [row.grad.tolist() for row in rows] == [[3, 3], [7, 7]]


@pytest.mark.parametrize("wrap", [np.array, tg.Tensor])
@pytest.mark.parametrize(
    "function",
    [
        lambda m, x: m.dense(x),
        lambda m, x: m.dense(x * 1),
        lambda m, x: m.dense(x + x) / 2,
        lambda m, x: m.dense(x[::-1][::-1]),
        lambda m, x: m.dense(np.stack([1 * row for row in x])),
        lambda m, x: m.dense(x.reshape(2, 3)),
        lambda m, x: m.dense(np.clip(x, -9, 9)),
    ],
)
def test_a_list_of_rows_is_still_one_input(function, wrap):
    class Own(tg.Model):
        def __init__(self):
            self.dense = nn.Dense(1, kernel_initializer="ones")

        def call(self, x):
            return function(self, x)

    for first in "__call__", "predict":
        model = Own()
        for method in first, "__call__", "predict":
            found = getattr(model, method)([wrap(A[0]), wrap(A[1])])
            assert_allclose(
                found.numpy() if method == "__call__" else found, A[:2].sum(1, keepdims=True), rtol=1e-6
            )
        assert model.input_shape == (None, 3)


@pytest.mark.parametrize("make", [Pair, graph])
def test_the_losses_are_weighted_added_and_reported(make, tmp_path):
    model, weights = make(2), [np.linspace(0, 2, 40), np.linspace(1, 3, 40)]
    model.compile(nn.SGD(0), ["mse", LOGITS], metrics=["mae", "accuracy"], loss_weights=[2, 0.5])
    history = model.fit(
        [A, B], [PRICE, KIND], 16, verbose=0, sample_weight=weights, validation_data=([A, B], [PRICE, KIND])
    )
    price, kind = model.predict([A, B])
    errors, surprises = price[:, 0] - PRICE, -tg.log_softmax(kind)[range(40), KIND]
    first, second = ("price", "kind") if make is graph else ("output_1", "output_2")
    expected = {
        f"{first}_loss": np.mean(errors**2 * weights[0]),
        f"{second}_loss": np.mean(surprises * weights[1]),
    }
    expected |= {"loss": np.dot([2, 0.5], list(expected.values())), f"val_{second}_loss": surprises.mean()}
    expected |= {f"{first}_mae": np.abs(errors).mean(), f"{second}_accuracy": np.mean(kind.argmax(1) == KIND)}
    assert_allclose([history.history[name][0] for name in expected], list(expected.values()), rtol=1e-5)
    model.save(tmp_path / "model")
    scores = tg.load(tmp_path / "model", [Pair]).evaluate([A, B], {second: KIND, first: PRICE})
    assert_allclose(
        scores[1:], [np.mean(errors**2), surprises.mean(), *list(expected.values())[-2:]], rtol=1e-5
    )


def test_one_loss_serves_all_the_outputs_of_a_subclass_even_outside_fit():
    model = Pair(2)
    model.compile(nn.SGD(0), "mse")
    figures = model.train_step(([A, B], [PRICE, A]))
    price, kind = model.predict([A, B])
    assert_allclose(
        figures["loss"], np.mean((price[:, 0] - PRICE) ** 2) + np.mean((kind - A) ** 2), rtol=1e-5
    )


def test_an_output_with_no_loss_needs_no_targets_and_is_left_alone():
    model = graph(2)
    model.compile("adam", {"price": "mse", "kind": None})
    before = model.get_weights()
    for y in PRICE, [PRICE], {"price": PRICE}:
        assert list(model.fit([A, B], y, verbose=0).history) == ["loss", "data_loss", "price_loss"]
    assert [np.array_equal(*pair) for pair in zip(before, model.get_weights(), strict=True)] == [
        False
    ] * 6 + [True] * 2


def test_a_step_of_ones_own_gets_the_data_as_it_was_given():
    class Own(tg.Model):
        def train_step(self, data):
            X, y = data
            return {"total": X["a"].sum() + X["b"].sum() + y[0].sum() + y[1].sum()}

    model = Own()
    model.compile()
    history = model.fit({"a": A, "b": B}, [PRICE, KIND], 40, verbose=0)
    assert_allclose(history.history["total"], A.sum() + B.sum() + PRICE.sum() + KIND.sum(), rtol=1e-5)


def test_operators_and_functions_on_symbols(tmp_path):
    scale = tg.Tensor([1.0, 2, 3], True, dtype="float32")

    def formula(x):
        x = 1 - scale * x / 2 + np.ones(3, "float32") @ x.T.reshape(3, -1).T[..., None]
        x += np.where((x > 0) & (x != 1), -x, x**2) % 3
        first, second = np.split(tg.leaky_relu(x)[:, ::-1], [1], axis=1)
        return tg.sigmoid(np.hstack([abs(first), second.mean(1, keepdims=True)]).clip(0, 2))

    inputs = nn.Input((3,))
    model = tg.Model(inputs, formula(inputs))
    assert model.output.shape == (None, 2) and model.weights == [scale]
    assert model(A)._origin.activation == "sigmoid"
    model.compile(loss="binary_crossentropy")
    assert model.fit(A, B[:, :2] > 0, 4, 4, verbose=0).replay.replayed == 40
    model.save(tmp_path / "model")
    assert_allclose(tg.load(tmp_path / "model").predict(A), formula(tg.Tensor(A)).numpy(), rtol=1e-5)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("seed", range(25))
def test_a_random_graph_lists_its_layers_as_keras_does(seed):
    keras, orders = pytest.importorskip("keras"), []
    for Model, layers in (tg.Model, nn), (keras.Model, keras.layers):
        rng, symbols = np.random.default_rng(seed), [layers.Input((2,))]
        shared = [layers.Dense(2, name=f"dense{i}") for i in range(5)]
        for _ in range(10):
            a, b = (symbols[i] for i in rng.integers(max(len(symbols) - 4, 0), len(symbols), 2))
            symbols.append(shared[rng.integers(5)](a) if rng.random() < 0.7 else a * b)
        model = Model(symbols[0], [symbols[-1], symbols[-2], symbols[-4]])
        orders.append([layer.name for layer in model.layers if layer.weights])
    assert orders[0] == orders[1]


def test_open_sizes_stay_open():
    images = nn.Input((None, 8, 1))
    maps = nn.MaxPooling2D()(nn.Conv2D(2, 3)(images))
    assert (maps.shape, nn.GlobalAveragePooling2D()(maps).shape) == ((None, None, 3, 2), (None, 2))
    assert tg.Model(images, maps).predict(np.ones((1, 12, 8, 1))).shape == (1, 5, 3, 2)
    with pytest.raises(ValueError, match="A size is left open"):
        nn.Dense(1)(nn.Flatten()(maps))


def test_parts_of_a_model_are_models_that_share_its_layers():
    chain = tg.Sequential([nn.Input((3,)), nn.Dense(2, "tanh"), nn.Dense(3)])
    for model in chain, copy.deepcopy(chain), copy.deepcopy(tg.Model(chain.inputs, chain.outputs)):
        encoder = tg.Model(model.inputs, model.layers[0].output)
        decoder = tg.Model(model.layers[1].input, model.output)
        assert encoder.weights + decoder.weights == model.weights
        assert_array_equal(decoder.predict(encoder.predict([A])), chain.predict(A))


def test_a_subclass_may_pass_on_a_graph_and_use_any_names(tmp_path):
    class Own(tg.Model):
        def __init__(self, units):
            x = nn.Input((3,))
            super().__init__(x, nn.Dense(units)(x))

    class Named(tg.Model):
        def __init__(self):
            self.input, self.output, self.inputs = nn.Dense(2, "tanh"), nn.Dense(1), 3

        def call(self, x):
            return self.output(self.input(x))

    x = nn.Input((3,))
    (model := tg.Model(x, Named()(Own(3)(x)))).save(tmp_path / "model")
    assert_array_equal(tg.load(tmp_path / "model", [Own, Named]).predict(A), model.predict(A))


def test_a_very_deep_graph_needs_no_recursion(tmp_path):
    x = inputs = nn.Input((3,))
    for _ in range(600):
        x = x + nn.Activation("tanh")(x) / 600
    (model := tg.Model(inputs, x)).save(tmp_path / "model")
    assert_array_equal(copy.deepcopy(tg.load(tmp_path / "model")).predict(A), model.predict(A))


def test_pictures_and_programs_use_the_names(capsys):
    model = graph(2)
    model.compile(loss=["mse", LOGITS])
    drawn = words(tg.draw(model, [A, B], [PRICE, KIND]))
    assert all(name in drawn for name in ("price_loss", "kind_loss", "y_price", "y_kind"))
    assert "(a, b, y_price, y_kind, W1," in tg.to_python(model, [A, B], {"price": PRICE, "kind": KIND}).source
    model.summary()
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["multiply", "(None,", "4)", "dense,", "dense_1"] in rows


def test_the_checkup_finds_the_branch_with_unscaled_inputs(rng):
    a, b = rng.normal(size=(2, 600, 3))
    model = graph()
    model.compile(nn.Adam(0.01), "mse")
    assert tg.checkup(model, [a, b], a[:, 0] * b[:, 1]).findings == []
    finding = tg.checkup(model, {"a": a, "b": 1000 * b + 5000}, a[:, 0] * b[:, 1]).findings[0]
    assert (finding.kind, finding.layer) == ("unscaled_inputs", "dense_1")
    with pytest.warns(tg.MistakeWarning, match="The inputs to layer 2"):
        model.fit([a, 1000 * b], a[:, 0], verbose=0, callbacks=[watch := tg.training.Watch()])
    assert len(watch.snapshots[-1].layers) == 3


@pytest.mark.parametrize("rows", [2, 3, 20])
def test_a_list_of_rows_passes_through_a_layer_that_leaves_it_alone(rows):
    class Noise(nn.Layer):
        def call(self, x, training=False):
            return x + 0.1 if training else x

    for use in lambda m: m.predict(list(A[:rows])), lambda m: m.fit(list(A[:rows]), PRICE[:rows], verbose=0):
        model = tg.Sequential([Noise(), nn.Dense(1)])
        model.compile(loss="mse")
        use(model)
        assert model.input_shape == model.layers[0].input_shape == (None, 3)


def test_a_call_that_returns_more_when_asked_leaves_the_model_with_one_output():
    class Own(tg.Model):
        def __init__(self):
            self.dense = nn.Dense(3)

        def call(self, x, with_input=False):
            return (self.dense(x), x) if with_input else self.dense(x)

    model = Own()
    model.compile(loss=LOGITS)
    for _ in range(2):
        outputs, _ = model(A, with_input=True)
        assert model.loss is LOGITS
        model.fit(A, KIND, verbose=0)
    assert model.predict_classes(A).shape == (len(outputs),)


def test_a_subclass_gets_named_inputs_in_one_order_from_any_kind_of_table():
    class Own(tg.Model):
        def call(self, x):
            return np.stack([*x.values(), x["a"]], 1)

    model = Own()
    assert model.predict({"a": [1], "b": [2]}).tolist() == [[1, 2, 1]]
    assert model.predict({"b": [2], "a": [1]}).tolist() == model({"b": [2], "a": [1]}).tolist() == [[1, 2, 1]]
    assert model.predict(np.array([(2, 1)], [("b", int), ("a", int)])).tolist() == [[1, 2, 1]]


def test_dicts_and_tables_of_targets_are_split_and_trained_on_by_rows():
    train, cv, _ = tg.evaluation.split({"a": A, "b": B}, {"price": PRICE, "kind": KIND})
    assert_array_equal(train[0]["a"][:, 0] - train[0]["b"][:, 1], train[1]["price"])
    assert (len(train[1]["kind"]), len(cv[0]["b"])) == (24, 8)
    model, table = compiled(2, ["mse", LOGITS]), np.rec.fromarrays([KIND, PRICE], names="kind,price")
    assert model.evaluate([A, B], table) == model.evaluate([A, B], [PRICE, KIND])


def test_a_subclass_that_is_given_a_graph_is_saved(tmp_path):
    class Own(tg.Model):
        pass

    x = nn.Input((3,))
    (model := Own(x, outputs=nn.Dense(2)(x), name="own")).save(tmp_path / "model")
    loaded = tg.load(tmp_path / "model", [Own])
    assert type(loaded) is Own
    assert_array_equal(loaded.predict(A), model.predict(A))


def test_comparing_symbols_inverting_them_and_stopping_their_gradient():
    a, b, dense = nn.Input((2, 2)), nn.Input((2, 2)), nn.Dense(2)
    assert a.shape == (a + 0).shape == (None, 2, 2)
    assert [b, a].index(a) == 1 and a not in [nn.Input((3,)), b, dense]
    model = tg.Model(
        [a, b], np.where(a == b, np.linalg.inv(a), 9) * (a != np.int64(0)) + 0 * dense(a).detach()
    )
    outputs = model([[[[2, 0], [0, 4]]], [[[2, 0], [0, 5]]]])
    assert outputs.tolist() == [[[0.5, 0], [0, 9]]] and not outputs.requires_grad


def test_a_sequential_leaves_a_borrowed_layer_its_first_output():
    x, dense = nn.Input((3,)), nn.Dense(2)
    first = dense(x)
    assert tg.Sequential([nn.Input((3,)), dense]).outputs[0] is not first
    assert dense.output is first


def test_a_linear_code_may_also_feed_a_second_head():
    x = nn.Input((3,))
    code = nn.Dense(1)(x)
    assert len(tg.Model(x, [nn.Dense(3)(code), nn.Dense(2)(code)])(A, training=True)) == 2  # with no warning


def tied(x):
    dense = nn.Dense(2)
    return dense(x) @ dense.kernel.T


class TwoArguments(tg.Model):
    def call(self, a, b):
        return a + b


def compiled(heads, *args, **options):
    model = graph(heads)
    model.compile("adam", *args, **options)
    return model


def chain():
    model = tg.Sequential([nn.Dense(1)])
    model.compile(loss="mse")
    return model


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda x: chain().fit([A, B], PRICE), "takes one input, but was given 2"),
        (lambda x: nn.Dense(1)([x, x]), "takes one input, but was given 2"),
        (lambda x: nn.Dense(1)([tg.Tensor(A), tg.Tensor(B)]), "have been stacked"),
        (lambda x: nn.Add()(x, x), "in one list"),
        (lambda x: nn.Add()([x, x[:, :2]]), "inputs of the same shape"),
        (lambda x: nn.Concatenate()([x, x[:, None]]), "nn.Flatten"),
        (lambda x: nn.Concatenate()([PRICE, KIND]), "Make each a column"),
        (lambda x: nn.Dot(1)([x, x[:, :2]]), "same number of units"),
        (lambda x: nn.Dot(0)([x, x]), "Axis 0 counts the examples"),
        (lambda x: 1 if x.sum() > 0 else 0, "is a symbol"),
        (tied, "computed from a weight"),
        (lambda x: x.sum(1) + x[:, :1], "pair every example with every other"),
        (lambda x: nn.Concatenate([x, x]), "Create the layer first"),
        (lambda x: nn.Dense(1)(nn.Dense(1)), "was given the layer"),
        (lambda x: x.reshape(x.shape[0], -1), "use nn.Flatten"),
        (lambda x: compiled(1, "mse").fit(A, B, PRICE), "put those in a list"),
        (lambda x: TwoArguments()([tg.Tensor(A), tg.Tensor(PRICE)]), "Several inputs arrive as one list"),
        (lambda x: tg.evaluation.split([A, B], PRICE), "give a dict of them"),
        (lambda x: np.median(x), "np.median has no derivative"),
        (lambda x: tg.Model(x, nn.Dense(1)), "Call the layer on what comes before it"),
        (lambda x: tg.Model(A, x), "The data is given to fit"),
        (lambda x: tg.Model(x, x + nn.Input((3,), name="lost")), "'lost'.* is not among the model's inputs"),
        (lambda x: tg.Model([x, nn.Input((3,))], 2 * x), "No output is computed from the input 'input_2'"),
        (lambda x: tg.Model([x, x], 2 * x), "listed twice"),
        (lambda x: graph().predict(A), "has 2 inputs, 'a', 'b', but X is one"),
        (lambda x: graph().predict({"a": A, "B": B}), "nothing under 'b'"),
        (lambda x: graph().predict([A, B[:, :2]]), r"input 'b' takes shape \(None, 3\)"),
        (lambda x: graph().predict([A, B[:5]]), r"X\[0\] has 40 rows, but X\[1\] has 5"),
        (lambda x: graph()([A, B[:1]]), "input 'b' has 1 rows"),
        (lambda x: graph().predict([A, B * np.nan]), r"X\[1\] holds nan"),
        (lambda x: compiled(2, ["mse"]), "has 2 outputs, 'price', 'kind', but loss has 1"),
        (lambda x: compiled(2, "mse", metrics={"prise": "mae"}), "Did you mean 'price'"),
        (lambda x: compiled(1, ["mse", "mse"]), "has one output"),
        (lambda x: compiled(2, "mse").fit([A, B], PRICE), "has 2 outputs, 'price', 'kind', but y is one"),
        (lambda x: compiled(2, ["mse", LOGITS]).fit([A, B], [KIND, PRICE]), "For the output 'kind': Label"),
        (lambda x: compiled(2, "mse").fit([A, B], [PRICE, A], class_weight={0: 2}), "Give sample_weight"),
        (lambda x: compiled(2, LOGITS).predict_classes([A, B]), "for a model with one output"),
        (lambda x: tg.checkup(compiled(2, "mse"), [A, B], [PRICE, A]), "for a model with one output"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises((TypeError, ValueError, tg.MistakeWarning), match=message):
        mistake(nn.Input((3,)))


def test_the_server_says_what_it_cannot_take():
    with pytest.raises(ValueError, match="several inputs or outputs"):
        tg.deploy.service.Service(graph())
