"""What the cards and the sentences say about sums, images, masks, seeds and neurons."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tinygrad_edu as tg
from tests.autograd.op_table import SAMPLES
from tests.viz import graphs
from tests.viz.reading import cards, heat_map, lines, sentences, words
from tinygrad_edu import nn
from tinygrad_edu.autograd.graph import ancestors
from tinygrad_edu.viz.graphs import glossary, panels
from tinygrad_edu.viz.graphs.notation import figure

ZERO = panels.PALETTE[panels.SHADES]


def test_a_folded_loop_gives_each_share_and_their_sum():
    def run(first, middle, last):  # with a weight of its own for each part, to nudge
        h = 0.5
        for w in first, *[middle] * 38, last:
            h = np.tanh(w * h)
        return h

    nudges = 1e-6 * np.eye(3)
    first, middle, last = ((run(*(1.1 + row)) - run(*(1.1 - row))) / 2e-6 for row in nudges)
    picture = tg.draw(*graphs.loop())
    said = "\n".join(sentences(picture))
    assert f"share 2 of 3 for ∂J/∂w is {figure(middle)}, from 38 uses among the folded steps" in said
    total = f"= {figure(first)} + {figure(middle)} + {figure(last)}"
    assert f"add its 3 shares: ∂J/∂w {total} = {figure(first + middle + last)}." in said
    assert cards(picture)["w"][-1] == total
    assert f"share\n{figure(middle)}" in words(picture)


def test_a_number_that_is_broadcast_gets_a_share_summed_over_its_uses():
    w = tg.Tensor(2.0, True)
    J = (w * np.array([1.0, 2, 3])).sum() + w * w
    J.backward()
    assert "w is used 3 times, so add its 3 shares: ∂J/∂w = 6 + 2 + 2 = 10." in sentences(tg.draw(J))


def test_the_penalty_is_spoken_of_in_plain_words():
    for budget in 50, 6:
        picture = tg.draw(*graphs.digits(), max_cards=budget)
        assert "_penalty" not in words(picture) + str(sentences(picture))
    assert any(
        "W⁽¹⁾ is used twice, counting the penalty" in each for each in sentences(tg.draw(*graphs.digits()))
    )


def test_a_seed_of_ones_own_is_not_called_the_derivative_of_the_result():
    w, L = tg.Tensor(3.0, True), tg.Tensor(1.0)
    v = w * w * L
    v.backward(5.0)
    picture = tg.draw(v)
    assert {"∂L′/∂v = 5", "∂L′/∂w = 30", "given to backward()"} <= set(lines(picture))
    assert not re.search("∂v/∂[vw] ", words(picture) + str(sentences(picture)))
    assert tg.explain(v, w).gradient == 6

    large = tg.Tensor(np.ones(100), True)
    total = np.exp(large).sum()
    total.backward(5.0)
    assert tg.explain(total, large).gradient is None  # rather than five times the right one


def test_a_convolutions_input_is_the_one_example_whose_maps_follow():
    model, X, y = graphs.convolutional()
    picture = tg.draw(model, X, y)
    assert cards(picture)["X"][1] == "example 0 of 8"
    assert_array_equal(heat_map(picture, "X", "value-map0") == ZERO, X[0, :, :, 0] == 0)
    assert cards(picture)["a⁽¹⁾ = relu(z⁽¹⁾)"][2:7] == [*(f"channel {i}" for i in range(4)), "from example 0"]
    assert cards(picture)["W⁽¹⁾"][2:6] == [f"filter {i}" for i in range(4)]
    for word in "unfold", "fold", "rows", "to_the_largest":
        assert f"\n{word}() " in words(picture)
        assert f" {word}() " in str(sentences(picture))


def test_a_signal_has_a_row_for_each_channel_until_a_dense_layer_reads_it(rng):
    model = tg.Sequential([nn.Conv1D(3, 1, activation="tanh"), nn.Dense(3)])
    picture = tg.draw(model, rng.normal(size=(2, 12, 2)))
    assert heat_map(picture, "a⁽¹⁾ = tanh(z⁽¹⁾)", "value-map0").shape == (3, 12)
    assert heat_map(picture, "z⁽²⁾ = a⁽¹⁾ @ W⁽²⁾", "value-map0").shape == (12, 3)


def test_every_word_in_a_rule_is_numpys_or_an_ops_or_is_explained():
    results = (sample.ours(*(tg.Tensor(x, True) for x in sample.inputs)) for sample in SAMPLES)
    ops = {node.op for result in results for node in ancestors(result._node) if node.op}
    used = {
        word for op in ops for text in op.rule_texts.values() for word in re.findall(r"(\w+)\(", text or "")
    }
    unknown = {word for word in used if not any(hasattr(owner, word) for owner in (np, np.linalg, tg))}
    assert "unfold" in unknown
    assert unknown <= glossary.MEANINGS.keys()


@pytest.mark.parametrize("shape", [(28, 28, 1), (784,)])
def test_an_image_that_needs_a_gradient_shows_its_saliency_map(shape):
    first = [nn.Conv2D(1, 1, use_bias=False), nn.Flatten()] if len(shape) == 3 else []
    model = tg.Sequential([nn.Input(shape), *first, nn.Dense(1, use_bias=False)])
    matters = np.zeros((28, 28))
    matters[3:9, 20] = 1
    model.layers[-1].set_weights([matters.reshape(784, 1)])
    image = tg.Tensor(np.ones((1, *shape), "float32"), True)
    score = model(image).sum()
    score.backward()
    picture = tg.draw(score)
    assert cards(picture)["image"][0].endswith("input")
    assert "filter" not in str(cards(picture)["image"])
    assert_array_equal(heat_map(picture, "image", "gradient-map0") != ZERO, matters)


@pytest.mark.parametrize("heads", [(), (2,)])
@pytest.mark.parametrize("low", [-np.inf, -1e9])
def test_attention_is_drawn_the_same_way_up_as_its_mask_which_raises_no_alarm(rng, heads, low):
    Q, K = (tg.Tensor(rng.normal(size=(2, *heads, 6, 4)) / 4, True) for _ in "QK")
    mask = np.triu(np.full((6, 6), low), 1)
    scores = Q @ K.swapaxes(-1, -2) + mask
    A = tg.softmax(scores)
    J = (A**2).sum()
    J.backward(retain_graph=True)
    picture = tg.draw(J)
    assert "NaN" not in words(picture)
    assert "masked" in words(picture)
    assert_array_equal(heat_map(picture, "mask", "value-map0") == panels.MASKED, mask != 0)
    assert_array_equal(heat_map(picture, "scores = v₂ + mask", "value-map0") == panels.MASKED, mask != 0)
    assert_array_equal(heat_map(picture, "A = softmax(scores)", "value-map0") == ZERO, mask != 0)


@pytest.mark.parametrize(
    ("compute", "culprit"),
    [
        (lambda x: tg.softmax(np.where([True, False, True], x, -np.inf)), None),
        (lambda x: tg.softmax(x + np.array([0, -np.inf, 0])), None),
        (lambda x: np.log(tg.Tensor([1, 0, 1])).named("it") * np.array([1, 0, 0]), "it"),
        (lambda x: tg.softmax(x + tg.Tensor([0, -np.inf, 0])) * np.sqrt(-x).named("it"), "it"),
        (lambda x: tg.softmax(x + tg.Tensor([-np.inf] * 3)).named("it"), "it"),
        (lambda x: tg.softmax(np.log(x - 1).named("it")), "it"),
        (lambda x: tg.softmax(x + tg.Tensor([2, -np.inf, 0], name="it")), "it"),
        (lambda x: (x + tg.Tensor([0, -np.inf, 0], name="it")).sum(), "it"),
    ],
)
def test_only_a_masks_infinity_is_excused(compute, culprit):
    with np.errstate(all="ignore"):
        picture = tg.draw(compute(tg.Tensor([1, 2, 4])))
    assert re.findall("first NaN or ∞: the value of (.*)", words(picture)) == [culprit] * bool(culprit)


def test_vanishing_gradients_are_on_one_scale():
    model, X, y = graphs.deep(8)
    picture = tg.draw(model, X, y)
    model.loss(y, model(X)).backward()
    sizes = [np.abs(layer.kernel.grad).mean() for layer in model.layers]
    chart = picture.source.partition("by layer")[2]
    bars = [int(width) for width in re.findall('bgcolor="#86196e" width="(\\d+)"', chart)[:9]]
    powers = int(re.search(r"spans (\d+) powers", words(picture))[1])
    np.testing.assert_allclose(np.diff(bars), np.diff(np.log10(sizes)) * 120 / powers, atol=1.01)
    assert bars[-1] > 2 * bars[0]
    assert cards(picture)["W⁽¹⁾"][-1] == f"mean size {figure(sizes[0], 2)}"
    assert figure(sizes[0], 2) in lines(tg.draw(model, X, y, max_cards=15))  # with the layers folded


@pytest.mark.parametrize("wrap", [tg.Tensor, float])
@pytest.mark.parametrize("examples", [1, 2])
def test_a_network_of_single_numbers_has_two_cards_for_each_neuron(wrap, examples):
    J, weights = graphs.micrograd((3, 4, 4, 1), [(2.0, 3.0, -1.0), (0.5, 1.0, 1.0)][:examples], wrap)
    picture = tg.draw(J)
    assert sum("the sum of" in name for name in cards(picture)) == 9 * examples
    assert "folded" not in words(picture)
    for name, weight in weights.items():
        assert lines(picture).count(f"∂J/∂{name} = {figure(weight.grad)}") == 1
        assert f"{name} = {figure(weight.item())}" in lines(picture)
    every_op = tg.draw(J, view="operations", max_cards=300)
    assert "the sum of" not in words(every_op)
    assert len(cards(every_op)) > 3 * len(cards(picture))


def test_a_weight_that_two_examples_use_shows_the_seconds_share_on_its_own_neuron():
    both, weights = graphs.micrograd(examples=[(2.0, 3.0), (-1.0, 0.5)])
    _, alone = graphs.micrograd(examples=[(-1.0, 0.5)])
    shares = [line for line in lines(tg.draw(both)) if line.startswith("share ")]
    assert sorted(shares) == sorted(f"share {figure(alone[name].grad)}" for name in weights)


def test_a_neurons_steps_have_the_right_local_derivatives():
    J, weights = graphs.micrograd()
    said = "\n".join(sentences(tg.draw(J)))
    b, w = weights["b00"], weights["w001"]
    assert f"∂J/∂w001 = {figure(b.grad)} × 3 = {figure(w.grad)}." in said
    assert "+ −" not in said
    assert "Compute z₁ = w000 · c₁ + w001 · c₂ + b00 = " in said
