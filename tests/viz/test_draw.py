import copy
import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import tinygrad_edu as tg
from tests.autograd.op_table import SAMPLES
from tests.viz.reading import AWKWARD_NAMES, cards, lines, words, worked_example
from tinygrad_edu import nn
from tinygrad_edu.support.random import generator
from tinygrad_edu.viz.graphs import panels
from tinygrad_edu.viz.graphs.notation import figure


def digits_network():
    X, y = tg.data.load_digits()
    model = tg.Sequential(
        [
            nn.Input((64,)),
            nn.Dense(25, "relu", kernel_regularizer=nn.L2(0.01)),
            nn.Dense(15, "relu"),
            nn.Dense(10),
        ]
    )
    model.compile(loss=nn.SparseCategoricalCrossentropy(from_logits=True))
    return model, X[:8] / 16, y[:8]


def test_the_worked_example_shows_the_engines_numbers():
    picture = tg.draw(worked_example()[0])
    assert cards(picture)["w"] == ["parameter", "2", "", "∂J/∂w = −4", "= 2 × (−2)"]
    assert cards(picture)["(4)  v₄ = v₃²"] == ["4", "= 2²", "∂J/∂v₄ = 0.5", "= 1 × 0.5"]
    assert {"J = 0.5 · (w · x + b − y)²", "∂v₄/∂v₃ = 2 · v₃", "× 4"} <= set(lines(picture))
    assert "measured: −0.003998" in words(picture)


def test_before_backward_there_is_no_gradient_not_even_a_zero():
    assert "∂" not in words(tg.draw(worked_example(backward=False)[0]))


def test_it_shows_the_values_that_were_used_even_after_an_update():
    J, w = worked_example()
    nn.SGD(1.0).step([w])
    assert cards(tg.draw(J))["w"][1] == "2"


def test_a_value_used_twice_has_two_edges_and_a_sum_and_its_variables_name():
    x, weights = tg.Tensor(3.0, True), [tg.Tensor(-2.0, True)]
    f = x * x + x * weights[0]
    f.backward()
    picture = tg.draw(f)
    assert cards(picture)["x"][-2:] == ["∂f/∂x = 4", "= 1 × 3 + 1 × 3 + 1 × (−2)"]
    assert lines(picture).count("∂v₁/∂x = x") == 2
    assert "weights[0]" in cards(picture)


def test_a_plain_array_takes_its_variables_name():
    prices = np.array([1, 2, 3])
    assert cards(tg.draw(tg.Tensor(2.0, True) * prices))["prices"] == ["(3,)  data", "1", "2", "3"]


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_every_op_can_be_drawn_and_explained(sample):
    inputs = [tg.Tensor(x, True) for x in sample.inputs]
    total = sample.ours(*inputs).sum()
    total.backward(retain_graph=True)
    assert figure(total.item()) in lines(tg.draw(total))
    explanation = tg.explain(total, inputs[0])
    np.testing.assert_allclose(explanation.gradient, inputs[0].grad, atol=1e-12)
    if inputs[0].size:
        steepest = inputs[0].grad.flat[np.abs(inputs[0].grad).argmax()]
        assert explanation.measured == pytest.approx(0.001 * steepest, rel=0.05, abs=1e-5)


def test_a_network_has_textbook_names_rules_and_the_cost_that_fit_sees():
    model, X, y = digits_network()
    picture = tg.draw(model, X, y)
    assert {"z⁽²⁾ = a⁽¹⁾ @ W⁽²⁾ + b⁽²⁾", "Xᵀ @ g", "g * (z⁽¹⁾ > 0)", "Layer 3"} <= set(lines(picture))
    assert figure(model.evaluate(X, y)) in cards(picture)["J = loss + penalty"]
    (model.loss(y, model(X)) + model.penalty()).backward()
    assert panels.summary(model.layers[0].kernel.grad) in cards(picture)["W⁽¹⁾"]
    assert "∂" not in words(tg.draw(model, X))


def test_every_layer_is_drawn_and_the_model_is_left_as_it_was(rng):
    class Gain(nn.Layer):
        def build(self, input_shape):
            self.gain = self.add_weight((), "ones")

        def call(self, x):
            self.last_input = x
            return x * self.gain

    layers = [
        *(
            nn.Normalization(axis=None),
            nn.RandomRotation(0.1),
            nn.GaussianNoise(0.1),
            nn.Conv2D(6, 3, use_bias=False),
        ),
        *(
            nn.BatchNormalization(),
            nn.LeakyReLU(),
            nn.MaxPooling2D(),
            nn.AveragePooling2D(1),
            nn.Reshape((9, 6)),
        ),
        *(
            nn.Conv1D(3, 2),
            nn.Activation("tanh"),
            nn.GlobalAveragePooling1D(),
            nn.Dropout(0.5),
            Gain(),
            nn.Dense(1, "sigmoid"),
        ),
    ]
    X = rng.normal(size=(4, 8, 8, 1))
    layers[0].adapt(X)
    model = tg.Sequential(layers)
    model.compile(loss="binary_crossentropy")
    state = copy.deepcopy(generator().bit_generator.state)
    assert "not built yet" in words(tg.draw(model, X))
    assert not model.built
    assert generator().bit_generator.state == state

    model.predict(X)
    before, last_input = model.get_weights(), layers[-2].last_input
    shown = words(tg.draw(model, X, [0, 1, 1, 0], training=True))
    for part in "resample(", "mask", "noise", "γ⁽¹⁾", "gain⁽³⁾", "from example 0\nfirst 4 of 6 channels":
        assert part in shown
    for weight, old in zip(model.weights, before, strict=True):
        assert_array_equal(weight.data, old)
        assert weight.grad is None
    assert layers[-2].last_input is last_input


def test_a_freed_value_keeps_its_shape_and_the_picture_says_how_to_keep_it():
    W = tg.Tensor(np.ones((20, 30)), True)
    for retain_graph in False, True:
        total = np.exp(W).sum()
        total.backward(retain_graph=retain_graph)
        card = cards(tg.draw(total))["v₁ = exp(W)"]
        assert card[0] == "(20, 30)"
        assert ("freed" in card) == ("retain_graph=True" in words(tg.draw(total))) == (not retain_graph)


def test_only_the_first_nan_is_marked():
    x = tg.Tensor(-1.0)
    with np.errstate(invalid="ignore"):
        root = np.sqrt(x)
        assert re.findall("first NaN.*", words(tg.draw(root * 2 + 1))) == [
            "first NaN or ∞: the value of root"
        ]


def test_heat_maps_shrink_by_block_means_so_stripes_cancel():
    stripes = np.tile([[1.0], [-1.0]], (24, 5))
    picture = tg.draw(tg.Tensor(stripes))
    assert "cell = mean of 2×1" in lines(picture)
    assert set(re.findall('bgcolor="(#\\w+)" width="3"', picture.source)) == {panels.PALETTE[panels.SHADES]}


def test_a_long_loop_folds_and_can_be_opened():
    h = w = tg.Tensor(0.9, True)
    for _ in range(1000):
        h = np.tanh(w * h)
    h.backward()
    picture = tg.draw(h)
    assert len(cards(picture)) == 6
    assert "998 more rounds of the same 2 steps" in words(picture)
    assert "It would take 2,001 cards to open them, and 2,000 is the most." in words(picture)
    assert f"∂h/∂w = {figure(w.grad)}" in lines(picture)


def test_any_large_graph_keeps_to_the_budget(rng):
    leaves = [tg.Tensor(value, True) for value in rng.normal(size=300)]
    values = list(leaves)
    for op in rng.choice([np.add, np.maximum, np.minimum], 2000):
        values.append(op(values[-1], values[rng.integers(len(values))]))
    assert len(cards(tg.draw(values[-1]))) <= 50
    assert len(cards(tg.draw(np.stack(leaves).sum()))) <= 50


def test_a_deep_network_folds_by_layer_and_one_can_be_unfolded():
    model = tg.Sequential([nn.Input((3,)), *(nn.Dense(3, "relu") for _ in range(15))])
    assert len(cards(tg.draw(model, np.ones((2, 3))))) == 16
    assert len(cards(tg.draw(model, np.ones((2, 3)), max_cards=61))) == 61
    assert [
        name for name in cards(tg.draw(model, np.ones((2, 3)), unfold=model.layers[6])) if name[0] == "W"
    ] == ["W⁽⁷⁾"]


def test_the_neuron_view_holds_the_activations_and_weights():
    model = tg.Sequential([nn.Input((2,)), nn.Dense(3)])
    model.set_weights([[[1, -3, 5], [-2, 4, -6]], [-1, 1, 2]])
    picture = tg.draw(model, [[200, 17]], view="neurons")
    assert {"200", "17", "165", "−531", "900"} <= set(lines(picture))
    assert re.search(r'unit0_1 -> unit1_2 \[color="#cc5500".*penwidth=3.40', picture.source)


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_names_come_out_verbatim(name):
    x = tg.Tensor(1.0, True, name=name)
    for result in x * 2, x * x:
        result.backward()
        assert name in cards(tg.draw(result))
    layer = nn.Dense(1, name=name)
    assert repr(name) in words(tg.draw(layer, [[1.0, 2.0]]))
    tree = tg.trees.DecisionTreeClassifier().fit(
        np.rec.fromarrays([[0, 1]], dtype=[(name, float)]), [name, "other"]
    )
    assert {f"{name}?", f"→ {name}"} <= set(cards(tg.draw(tree)))


def test_a_users_op_needs_no_text_and_may_use_plain_words():
    @tg.Op.define("twice x, more or less")
    def double(x):
        return 2 * x

    double.rule("x")(lambda g, y, x: 2 * g)
    result = double(tg.Tensor(4.0, True, name="k"))
    result.backward()
    assert {"(1)  result = twice k, more or less", "× 2"} <= set(lines(tg.draw(result)))


def test_drawing_never_runs_a_users_op_on_other_numbers_nor_trips_on_rounded_ones():
    @tg.Op.define()
    def doubled(shares):
        assert shares.sum() == pytest.approx(1)
        return 2 * shares

    @doubled.rule("shares")
    def doubled_grad(g, y, shares):
        assert shares.sum() == pytest.approx(1)
        return 2 * g

    all_but_singular = tg.Tensor([[1, 1.0001], [1, 1]], True)
    for result in (
        doubled(tg.Tensor([1 / 3] * 3, True)),
        np.linalg.solve(all_but_singular, np.array([1.0, 2])),
    ):
        total = result.sum()
        total.backward()
        assert figure(total.item()) in lines(tg.draw(total))


def test_a_tensor_that_is_stacked_thousands_of_times_has_one_arrow():
    w = tg.Tensor(1.0, True)
    total = np.stack([w] * 5200).sum()
    total.backward(retain_graph=True)
    assert "share\n5200" in words(tg.draw(total))


@pytest.mark.parametrize("size", [None, (8, 4)])
def test_an_edit_of_the_source_reaches_the_page(size):
    picture = tg.draw(tg.Tensor(1.0) * 2, size=size)
    picture.source = picture.source.replace("Values flow", "Numbers go")
    assert "Numbers go" in picture.step_through().html
    assert 'transform="scale(1 1)' in picture.step_through().html


def test_each_format_is_written(tmp_path):
    picture = tg.draw(worked_example()[0])
    for name, start in (
        ("a.svg", b"<svg"),
        ("a.PDF", b"%PDF"),
        ("new/a.dot", b"digraph"),
        ("a.html", b"<!doctype"),
        ("a.png", b"\x89PNG"),
    ):
        picture.save(tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    assert np.asarray(Image.open(tmp_path / "a.png").convert("L")).min() < 60


def test_two_pictures_share_no_ids():
    first, second = (
        set(re.findall(' id="(.*?)"', tg.draw(worked_example(b)[0])._repr_svg_())) for b in (True, False)
    )
    assert first and not first & second


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: tg.draw(np.ones(3)), "An array has no history"),
        (lambda: tg.draw(nn.Dense(1), view="neurons"), "give it a few examples"),
        (lambda: tg.draw(nn.Dense(1), [[1]], [1]), "compile"),
        (lambda: tg.draw(tg.Tensor(1.0), max_cards=10**6), "at most 2,000"),
        (lambda: tg.draw(tg.Tensor(1.0)).save("a.jpg"), "The choices are: .svg"),
        (lambda: tg.draw(nn.Conv1D(1, 1), np.ones((1, 2, 1)), view="neurons"), "Dense layers"),
        (lambda: tg.draw(tg.trees.RandomForestClassifier()), r"estimators_\[0\]"),
        (lambda: tg.draw(tg.Tensor(1.0), direction="up"), "right, down"),
        (lambda: tg.draw(tg.Tensor(1.0), size=(1920, 1080)), "in inches"),
        (lambda: tg.draw(tg.Tensor(1.0), size=12), "a width and a height"),
        (lambda: tg.draw(tg.Tensor(1.0), size=(12, float("nan"))), "a width and a height"),
        (lambda: tg.draw(tg.Tensor(1.0), blank="values"), "gradients"),
        (lambda: tg.draw(nn.Dense(1), blank="all"), "a graph of tensors"),
        (lambda: tg.draw(nn.Dense(1), [[1]], view="neurons", direction="down"), "left to right"),
        (lambda: tg.draw(tg.Tensor(1.0)).save("a.png", dpi=0), "pixels to an inch"),
        (lambda: tg.draw(tg.Tensor(1.0), size=(200, 200)).save("a.png", dpi=600), "at most dpi="),
        (lambda: tg.draw(tg.Tensor(1.0)).save_slides("a.pptx"), ".pdf"),
        (lambda: tg.draw(tg.Tensor(1.0)).step_through().save("a.svg"), ".html"),
        (lambda: tg.draw(nn.Dense(1)).save_slides("a.pdf"), "Only a graph of tensors has steps"),
        (lambda: tg.explain(tg.Tensor([1, 2]), tg.Tensor(1)), "one number"),
    ],
)
def test_a_wrong_request_says_what_to_do(action, message):
    with pytest.raises((TypeError, ValueError, RuntimeError), match=message):
        action()
