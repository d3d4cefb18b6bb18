"""Where the cards go: directions, sizes, and graphs that are large."""

import itertools
import re

import numpy as np
import pytest
from PIL import Image

import tinygrad_edu as tg
from tests.viz import graphs
from tests.viz.reading import boxes, cards, lines, words
from tinygrad_edu import nn
from tinygrad_edu.viz import picture as pictures
from tinygrad_edu.viz.graphs.notation import figure


def long_chain(steps=24):
    h = tg.Tensor(0.5, True, name="x")
    for i in range(steps):
        h = np.sin(h) if i % 3 else h * tg.Tensor(1.5, True)
    h.backward()
    return (h,)


def size_of(picture):
    """In inches; and how much the picture has been scaled to get there."""
    width, height = re.match(r'<svg width="(\d+)pt" height="(\d+)pt"', picture._svg).groups()
    return int(width) / 72, int(height) / 72, float(re.search(r"scale\(([\d.]+)", picture._svg)[1])


def assert_no_cards_overlap(picture):
    for a, b in itertools.combinations(boxes(picture).values(), 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


@pytest.mark.parametrize(
    "graph", [graphs.chain, graphs.used_thrice, graphs.digits, lambda: graphs.digits()[:1]]
)
@pytest.mark.parametrize(("direction", "axis"), [("right", 0), ("down", 1)])
def test_a_picture_runs_the_way_that_is_asked(graph, direction, axis):
    picture = tg.draw(*graph(), direction=direction)
    places = boxes(picture)
    first, last = places["card0"], places[f"card{len(places) - 1}"]
    assert last[axis] - first[axis] > 2 * abs(last[1 - axis] - first[1 - axis])
    assert_no_cards_overlap(picture)


@pytest.mark.parametrize("size", [(12, 6), (6, 9)])
@pytest.mark.parametrize("graph", [long_chain, graphs.digits, graphs.used_thrice])
def test_a_picture_fits_its_size_and_loses_nothing(graph, size):
    subject = graph()
    picture = tg.draw(*subject, size=size)
    assert max(np.divide(size_of(picture)[:2], size)) == pytest.approx(1, abs=0.01)
    assert sorted(lines(picture)) == sorted(lines(tg.draw(*subject)))
    assert_no_cards_overlap(picture)


def test_a_long_chain_is_broken_into_lines_for_a_slide_and_for_a_notebook():
    one_line, *_ = size_of(tg.draw(*long_chain(), direction="right"))
    assert size_of(tg.draw(*long_chain(), size=(12, 6)))[2] > 2 * 12 / one_line
    assert size_of(tg.draw(*long_chain()))[0] < 18 < one_line / 3


def test_a_wide_picture_takes_the_width_of_a_notebook(browser, tmp_path):
    svg = tg.draw(*graphs.chain())._repr_svg_()
    (tmp_path / "a.svg").write_text(svg, encoding="utf-8")
    (tmp_path / "a.html").write_text(f'<!doctype html><meta charset="utf-8">{svg}<img src="a.svg">', "utf-8")
    browser.open(tmp_path / "a.html", (900, 700))
    assert all(800 < browser.box(tag)["width"] < 900 for tag in ("svg", "img"))


def test_a_png_has_the_resolution_that_is_asked(tmp_path, monkeypatch):
    picture = tg.draw(*graphs.chain(), size=(10, 5))
    for dpi, width in (None, 1100), (300, 3000):
        picture.save(tmp_path / "a.png", dpi=dpi)
        assert Image.open(tmp_path / "a.png").width == pytest.approx(width, abs=5)
    monkeypatch.setattr(pictures, "LONGEST_SIDE", 500)
    with pytest.warns(tg.MistakeWarning, match="at most 50 pixels to an inch"):
        picture.save(tmp_path / "a.png")
    assert Image.open(tmp_path / "a.png").width <= 500


@pytest.mark.parametrize("graph", [graphs.loop, lambda: graphs.residual_loop(30), lambda: graphs.deep(15)])
def test_a_folded_picture_names_the_smallest_budget_that_opens_it(graph):
    subject = graph()
    needed = int(re.search(r"max_cards=(\d+)", words(tg.draw(*subject)))[1])
    assert len(boxes(tg.draw(*subject, max_cards=needed))) == needed
    assert "folded away" not in words(tg.draw(*subject, max_cards=needed))
    assert "folded away" in words(tg.draw(*subject, max_cards=needed - 1))


@pytest.mark.parametrize("direction", ["right", "down"])
def test_a_large_graph_is_laid_out_in_one_pass_with_every_card_and_arrow(direction):
    picture = tg.draw(*graphs.residual_loop(66), max_cards=200, direction=direction)
    assert "layout=nop2" in picture.source
    assert len(boxes(picture)) == 200
    assert picture.source.count(" -> ") == 66 * 5
    assert lines(picture).count("again") == 65  # x has a tag at each use but the first
    assert_no_cards_overlap(picture)
    axis, places = direction == "down", boxes(picture)
    for tail, head in re.findall(r"(card\d+) -> (card\d+)", picture.source):
        assert places[tail][2 + axis] < places[head][axis]


def test_no_arrow_of_a_large_tangle_is_long(rng):
    values = [tg.Tensor(value, True) for value in rng.normal(size=20)]
    for op in rng.choice([np.add, np.maximum], 250):
        values.append(op(values[-1], values[rng.integers(len(values))]))
    picture = tg.draw(values[-1], max_cards=300)
    places = boxes(picture)
    arrows = re.findall(r"(card\d+) -> (card\d+)", picture.source)
    assert max(places[head][0] - places[tail][2] for tail, head in arrows) < 1500
    assert_no_cards_overlap(picture)


def test_too_many_arrows_are_refused():
    leaves = [tg.Tensor(1.0, True) for _ in range(80)]
    with pytest.raises(ValueError, match="over 5,000 arrows"):
        tg.draw(sum(np.stack(leaves).sum() for _ in range(80)), max_cards=2000)


def test_a_loops_weight_has_one_card_with_the_whole_gradient():
    h = w = tg.Tensor(0.9, True, name="w")
    for _ in range(6):
        h = np.tanh(w * h)
    h.backward()
    assert cards(tg.draw(h))["w"][-2:] == [f"∂h/∂w = {figure(w.grad)}", "= the sum over 7 uses"]


# Architectures.


def test_an_architecture_has_the_shapes_and_counts_of_the_layers():
    picture = tg.draw(graphs.convolutional()[0])
    assert picture.title == "Sequential with 392 parameters"
    assert cards(picture) == {
        "input": ["(m, 8, 8, 1)"],
        "conv2d": ["Conv2D, 4 filters of 3×3, relu", "(m, 8, 8, 4)", "40 parameters"],
        "max_pooling2d": ["MaxPooling2D", "(m, 4, 4, 4)"],
        "conv2d_1": ["Conv2D, 6 filters of 2×2", "(m, 2, 2, 6)", "102 parameters"],
        "flatten": ["Flatten", "(m, 24)"],
        "dense": ["Dense, 24 → 10", "(m, 10)", "250 parameters"],
    }


def links(picture):
    names = dict(re.findall(r"\t(card\d+) \[label=.*?<b>(.*?) *</b>", picture.source))
    return {
        (names[tail], names[head]) for tail, head in re.findall(r"(card\d+) -> (card\d+)", picture.source)
    }


def test_an_architecture_shows_branches_however_the_model_was_written():
    class Residual(tg.Model):
        def __init__(self):
            super().__init__()
            self.hidden, self.drop = nn.Dense(4, name="hidden"), nn.Dropout(0.5)

        def call(self, x):
            return x + self.drop(self.hidden(x))

    written = Residual()
    with pytest.raises(RuntimeError, match=r"model\.build"):
        tg.draw(written)
    written.build((None, 4))
    x = nn.Input((4,), name="input")
    wired = tg.Model(x, x + nn.Dropout(0.5)(nn.Dense(4, name="hidden")(x)))
    expected = {("input", "hidden"), ("hidden", "dropout"), ("dropout", "add"), ("input", "add")}
    assert links(tg.draw(written)) == links(tg.draw(wired)) == expected


def test_an_architecture_keeps_open_sizes_open_and_counts_shared_weights_once():
    words_in, shared = nn.Input((None,), dtype="int32"), nn.Dense(4)
    picture = tg.draw(tg.Model(words_in, shared(shared(nn.Embedding(10, 4)(words_in)))))
    assert picture.title.endswith("60 parameters")
    assert lines(picture).count("(m, ?, 4)") == 3
    assert lines(picture).count("20 parameters") == lines(picture).count("the same weights again") == 1
    chain = tg.Sequential([nn.Input((None, 3)), nn.Conv1D(2, 3), nn.GlobalAveragePooling1D()])
    assert [line for line in lines(tg.draw(chain)) if line[:2] == "(m"] == [
        "(m, 64, 3)",
        "(m, 62, 2)",
        "(m, 2)",
    ]
    assert "leaves open is taken as 64" in words(tg.draw(chain))
    assert "leaves open" not in words(picture) + words(tg.draw(graphs.digits()[0]))


def test_an_architecture_has_the_right_shape_for_each_use_wherever_the_batch_goes():
    class Shuffling(tg.Model):
        def call(self, x):
            return x.reshape(-1, 3).T.sum(axis=1)

    def shapes(model):
        return [line for line in lines(tg.draw(model)) if line[:1] == "("]

    model, relu = Shuffling(), nn.ReLU()
    model.build((None, 5, 3))
    assert shapes(model) == ["(m, 5, 3)", "(5m, 3)", "(3, 5m)", "(3,)"]
    reusing = tg.Sequential([nn.Input((4,)), nn.Dense(8), relu, nn.Dense(2), relu])
    assert shapes(reusing) == ["(m, 4)", "(m, 8)", "(m, 8)", "(m, 2)", "(m, 2)"]


def test_a_model_with_no_input_yet_is_drawn_without_shapes_and_stays_unbuilt():
    model = tg.Sequential([nn.Dense(3, "relu"), nn.Dense(1)])
    assert cards(tg.draw(model)) == {
        "input": [],
        "dense": ["Dense, 3 units, relu"],
        "dense_1": ["Dense, 1 unit"],
    }
    assert not model.built
