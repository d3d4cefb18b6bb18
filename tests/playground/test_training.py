"""The Train view's answers: against the program that it writes, NumPy by hand, and finite differences."""

import base64
import re
import warnings

import numpy as np
import pytest

import tinygrad_edu as tg
from tinygrad_edu.checkups.report import TITLES
from tinygrad_edu.playgrounds import frames, pixels, run
from tinygrad_edu.playgrounds.advice import CURES, warnings_about
from tinygrad_edu.playgrounds.presets import PRESETS
from tinygrad_edu.playgrounds.settings import ACTIVATIONS, OPTIMIZERS

PAINTED = "*".join(f"{x:.2f}_{np.sin(3 * x):.2f}_{i % 3}" for i, x in enumerate(np.linspace(-2, 2, 30)))
RUNS = [
    {},
    *({"activation": name, "layers": "3-2", "data": "xor"} for name in ACTIVATIONS),
    *({"optimizer": name, "data": "ring", "l2": 0.01, "batch": 16, "seed": 7} for name in OPTIMIZERS),
    {"data": "blobs", "noise": 0.37, "layers": "", "points": 99},
    {"data": "coffee", "standardize": "yes"},
    {"data": "painted", "painted": PAINTED},
]


def losses_of_its_program(page, capsys):
    capsys.readouterr()
    with warnings.catch_warnings(action="ignore", category=tg.MistakeWarning):
        exec(page.ask("program")["program"], {})
    return [float(loss) for loss in re.findall(r"^\S+ loss: (.*)", capsys.readouterr().out, re.MULTILINE)]


@pytest.mark.parametrize("settings", RUNS, ids=lambda settings: str(settings)[:60])
def test_the_program_repeats_the_run(page, settings, capsys):
    page.start(**settings)
    page.train(3)
    page.ask("weight", layer=0, source=0, target=0)  # looking must not disturb it
    page.ask("set_rate", rate="0.003")
    frame = page.train(2)
    assert losses_of_its_program(page, capsys) == pytest.approx(frame["losses"], rel=1e-12)


def test_a_checkup_and_another_page_disturb_nothing(page, capsys):
    page.start()
    page.train(2)
    page.ask("checkup")
    page.ask("start", page="another", settings={"data": "ring"})
    page.ask("train", page="another")
    frame = page.train(2)
    assert losses_of_its_program(page, capsys) == pytest.approx(frame["losses"], rel=1e-12)


def test_a_run_leaves_the_users_random_numbers_alone(page):
    def weights():
        return tg.Sequential([tg.nn.Input((2,)), tg.nn.Dense(2)]).get_weights()[0]

    expected = weights()
    tg.set_seed(0)
    page.start()
    page.train(1)
    assert np.array_equal(weights(), expected)


@pytest.mark.parametrize("kind", ["classes", "quantity"])
def test_the_program_holds_the_users_data_and_their_names_stay_text(page_of, kind, capsys, rng):
    X = {'a"\nraise SystemExit #': rng.normal(5, 3, 40), "b'\\": rng.normal(0, 1e-5, 40)}
    y = rng.normal(100, 9, 40) if kind == "quantity" else np.tile(["x\nraise SystemExit", "'y'"], 20)
    page = page_of(X, y)
    page.start()
    frame = page.train(3)
    assert losses_of_its_program(page, capsys) == pytest.approx(frame["losses"], rel=1e-12)


def test_the_usual_settings_learn_the_spirals(page):
    page.start()
    frame = page.train(150)
    assert frame["scores"][0][1] == "100%" and int(frame["scores"][1][1][:-1]) >= 95
    assert frame["warnings"] == []


def by_hand(weights, X):
    """Each layer's sums and outputs, for a network with tanh."""
    sums, values = [], [X]
    for W, b in zip(weights[::2], weights[1::2], strict=True):
        sums.append(values[-1] @ W + b)
        values.append(np.tanh(sums[-1]))
    return sums, values


def losses_by_hand(weights, X, y):
    z = by_hand(weights, X)[0][-1]
    z = z if z.shape[1] > 1 else np.c_[0 * z, z]
    return np.log(np.exp(z).sum(1)) - z[np.arange(len(y)), y]


def bytes_in(text):
    return np.frombuffer(base64.b64decode(text), np.uint8).astype(int)


def test_a_frame_shows_the_network_the_right_way_up(page):
    scene = page.start(data="blobs", layers="3")["scene"]
    frame, weights, (X, y) = page.train(20), page.run.model.get_weights(), page.run.train_set
    cells = (np.array([dot[:2] for dot in scene["train"]]) * frames.CELLS).astype(int)
    under_the_dots = cells[:, 1] * frames.CELLS + cells[:, 0]
    assert scene["train"][X[:, 1].argmax()][1] < 0.1 and scene["train"][X[:, 0].argmax()][0] > 0.9

    for unit, tile in enumerate(frame["responses"][1]):
        shown = bytes_in(tile)[under_the_dots] / 127 - 1
        assert shown == pytest.approx(by_hand(weights, X)[1][1][:, unit], abs=0.12)
    shades = 255 - bytes_in(frame["plane"]).reshape(-1, 3)[under_the_dots]
    colours = 255 - np.array([list(bytes.fromhex(dot[2][1:])) for dot in scene["train"]])
    cosines = (
        (shades * colours).sum(1) / (np.linalg.norm(shades, axis=1) + 1e-9) / np.linalg.norm(colours, axis=1)
    )
    assert np.mean(cosines > 0.99) > 0.9
    assert frame["losses"][0] == pytest.approx(losses_by_hand(weights, X, y).mean())
    assert frame["weights"][1] == pytest.approx(weights[2], abs=1e-4)


def test_the_boundary_is_where_the_output_is_zero_and_the_bars_are_the_gradients(page):
    page.start(data="ring", layers="4")
    frame, weights, (X, y) = page.train(30), page.run.model.get_weights(), page.run.train_set
    (left, bottom), (right, top) = page.run.points.corners
    ends = np.reshape(frame["boundary"], (-1, 2)) * [right - left, bottom - top] + [left, top]
    assert len(ends) > 50 and np.abs(by_hand(weights, ends)[0][-1]).max() < 0.05

    sums, values = by_hand(weights, X)
    last = 1 / (1 + np.exp(-sums[1])) - y[:, None]
    first = last @ weights[2].T * (1 - values[1] ** 2)
    lengths = [np.sqrt((g**2).sum(1).mean()) for g in (first, last)]
    assert [float(label) for _, label in frame["gradients"]] == pytest.approx(lengths, rel=0.05)


def test_the_line_of_zero_goes_round_a_circle_and_through_a_saddle():
    across, down = np.meshgrid(np.arange(21), np.arange(21))
    pieces = pixels.zero_line(np.hypot(across - 8, down - 11) - 6.3)
    assert np.linalg.norm(pieces - [8, 11], axis=-1) == pytest.approx(6.3, abs=0.03)
    assert np.linalg.norm(pieces[:, 0] - pieces[:, 1], axis=1).sum() == pytest.approx(
        2 * np.pi * 6.3, rel=0.01
    )
    assert pixels.zero_line(np.array([[1.0, -1], [-1, 1]])).shape == (2, 2, 2)


def number(text):
    return float(text.replace("−", "-").strip("( )\xa0"))


@pytest.mark.parametrize("data", ["ring", "blobs"])
@pytest.mark.parametrize(("layer", "source", "target"), [(0, 1, 2), (1, 2, 1), (2, 1, 0), (1, None, 1)])
def test_a_weights_chain_rule_agrees_with_finite_differences(page, data, layer, source, target):
    page.start(data=data, layers="3-2", l2=0.03)
    page.train(2)
    answer = page.ask("weight", layer=layer, source=source, target=target, example=5)
    lines = [
        "".join(part if isinstance(part, str) else "d{}/d{}".format(*part) for part in line)
        for _, rows in answer["sections"]
        for line, _ in rows
    ]
    sides = {line.split(" = ")[0]: line.split(" = ")[1:] for line in lines}

    def costs(nudge):
        weights = page.run.model.get_weights()
        weights[2 * layer + (source is None)][target if source is None else (source, target)] += nudge
        losses = losses_by_hand(weights, *page.run.train_set)
        return np.array([losses[5], losses.mean() + 0.03 * sum((W**2).sum() for W in weights[::2])])

    name, slopes = "b" if source is None else "w", (costs(1e-6) - costs(-1e-6)) / 2e-6
    assert number(sides["L"][-1]) == pytest.approx(costs(0)[0], rel=1e-3)
    assert [number(sides[f"d{top}/d{name}"][-1]) for top in "LJ"] == pytest.approx(slopes, rel=1e-3)
    assert number(lines[-1].split(" = ")[-1]) == pytest.approx(slopes[1], rel=1e-3)
    gradient, check = (why for _, why in answer["sections"][-1][1])
    assert gradient.endswith(f"{'lower' if slopes[1] > 0 else 'raise'} {name}.") and "differ" not in check
    worked = [
        (each[-2], each[-1])
        for each in sides.values()
        if len(each) > 1 and re.search(r"\d\)?\s[×+]\s", each[-2])
    ]
    assert len(worked) >= 2
    for arithmetic, result in worked:  # a learner with a calculator gets what is printed
        terms = [[number(each) for each in term.split("×")] for term in arithmetic.split(" + ")]
        assert sum(map(np.prod, terms)) == pytest.approx(number(result), rel=0.01)


@pytest.mark.parametrize(
    ("title", "verdict", "cure"),
    [
        ("Underfitting", "still high", {"layers": "3"}),
        ("Overfitting", "overfitting", {"l2": "0.01"}),
        ("Dead units", "learning rate is too high", {"rate": "0.01"}),
        ("Vanishing gradients", "gradient vanishes", {"activation": "tanh"}),
    ],
)
def test_a_preset_shows_its_fault_and_its_advice_cures_it(page, title, verdict, cure):
    (preset,) = (each for each in PRESETS if each.title == title)
    assert page.start(**preset.settings.as_texts())["notes"][0].startswith(title)
    ill = page.train(200)
    assert verdict in page.ask("checkup")["verdict"]
    assert ("That is overfitting" in str(ill["warnings"])) == (title == "Overfitting")
    assert ("no better than guessing" in str(ill["warnings"])) == (title[0] in "DV")
    assert (sum(map(sum, ill["dead"])) >= 8) == (title == "Dead units")
    assert page.start(**preset.settings.as_texts() | cure)["notes"] == []
    cured = page.train(200)
    assert cured["losses"][1] < 0.6 * ill["losses"][1] and cured["warnings"] == []


def test_the_checkup_gives_the_losses_that_the_page_shows(page):
    page.start(data="ring", points=100, noise=0.5)
    frame = page.train(60)
    report = tg.checkup(page.run.model, *page.run.train_set, page.run.cv_set)
    assert [report.loss, report.validation_loss] == pytest.approx(frame["losses"])


@pytest.mark.parametrize(
    ("settings", "warning"),
    [({"activation": "linear"}, "no activation between"), ({"data": "coffee"}, "set Standardize to Yes")],
)
def test_the_librarys_warnings_reach_the_page(page, settings, warning):
    assert warning in page.start(**settings)["frame"]["warnings"][0]
    assert warning in page.train(1)["warnings"][0]


@pytest.mark.parametrize("batch", [8, 1000])
def test_a_diverging_run_stops_at_its_last_sound_weights(page, batch, capsys):
    page.start(activation="relu", optimizer="sgd", rate=100, l2=10, batch=batch)
    frame = page.train(30)
    assert f"diverged in epoch {frame['epoch'] + 1}:" in frame["ending"]
    assert (
        page.run.model.evaluate(*page.run.train_set, return_dict=True)["data_loss"]
        == frame["losses"][0]
        < 1e12
    )
    assert page.ask("weight", layer=0, source=0, target=0)["sections"] and page.ask("checkup")["verdict"]
    page.start()
    assert page.train(1)["ending"] is None


def test_the_checkup_judges_the_rate_that_is_now_chosen(page):
    page.start(data="ring", rate=10)
    page.train(2)
    assert "too high" in page.ask("checkup")["verdict"]
    page.ask("set_rate", rate="0.03")
    assert "too high" not in page.ask("checkup")["verdict"]


def test_a_finding_speaks_of_the_pages_controls(page):
    page.start(data="coffee")
    page.train(20)
    title, parts = page.ask("checkup")["findings"][0]
    assert title == "The inputs need scaling" and dict(parts)["Cure here"] == "Set Standardize to Yes."
    assert set(CURES) <= set(TITLES)


def test_a_bumpy_curve_is_not_called_overfitting(page):
    page.start(rate=0.3)
    assert not any("overfitting" in str(page.train(1)["warnings"]) for _ in range(100))


@pytest.mark.parametrize(("training_loss", "is_overfitting"), [(0.01, True), (0.5, False)])
def test_a_climb_is_overfitting_only_if_the_training_loss_fell(page, training_loss, is_overfitting):
    page.start()
    page.run.rates = [0.03] * 60
    page.run.train_scores = [run.Score(0.1, 1)] + [run.Score(training_loss, 1)] * 60
    page.run.cv_scores = [run.Score(0.1, 1)] + [run.Score(0.5, 1)] * 60
    assert ("That is overfitting" in str(warnings_about(page.run))) == is_overfitting


def test_the_checkup_counts_a_short_last_batch_as_a_step(page):
    page.start(data="ring", points=100, batch=32)  # 70 points are for training
    page.train(2)
    summary = page.ask("checkup")["summary"]
    assert "after step 6" in summary and "an epoch has 3." in summary


def test_a_run_has_a_last_epoch(page, monkeypatch):
    monkeypatch.setattr(run, "MOST_EPOCHS", 3)
    page.start()
    frame = page.train(5)
    assert frame["epoch"] == 3 and "the most for one run" in frame["ending"]


@pytest.mark.parametrize("painted", ["", "0_0_0*1_1_1", "*".join(["1_1_1"] * 9)])
def test_too_few_painted_points_are_shown_but_not_trained_on(page, painted):
    answer = page.start(data="painted", painted=painted)
    assert answer["frame"] is None and "paint at least" in answer["notes"][0]
    assert len(answer["scene"]["train"]) == painted.count("_") // 2
    assert "Press Reset" in page.reply("train")["error"]
