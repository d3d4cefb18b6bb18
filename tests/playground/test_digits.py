import base64

import numpy as np
import pytest

from tinygrad_edu.playgrounds.digit_network import digit_sets, trained_network
from tinygrad_edu.playgrounds.digits import real_image
from tinygrad_edu.playgrounds.strokes import image_of


def arc(across, down, radius, start, end):
    angles = np.radians(np.linspace(start, end, 16))
    return np.c_[across + 1.1 * radius * np.cos(angles), down - radius * np.sin(angles)].tolist()


DRAWINGS = [
    (0, [arc(0.5, 0.5, 0.35, 90, 450)]),
    (1, [[[0.5, 0.1], [0.5, 0.9]]]),
    (2, [[*arc(0.5, 0.3, 0.2, 170, -40), [0.28, 0.9], [0.75, 0.9]]]),
    (3, [arc(0.48, 0.3, 0.19, 150, -90) + arc(0.48, 0.69, 0.2, 90, -150)]),
    (4, [[[0.3, 0.1], [0.25, 0.55], [0.75, 0.55]], [[0.65, 0.1], [0.65, 0.9]]]),
    (5, [[[0.72, 0.1], [0.35, 0.1], [0.32, 0.45], *arc(0.48, 0.66, 0.24, 125, -150)]]),
    (6, [[[0.65, 0.1], [0.38, 0.3], *arc(0.5, 0.7, 0.2, 180, 540)]]),
    (7, [[[0.25, 0.1], [0.75, 0.1], [0.42, 0.9]]]),
    (7, [[[0.25, 0.1], [0.75, 0.1], [0.42, 0.9]], [[0.35, 0.5], [0.8, 0.5]]]),
    (8, [arc(0.5, 0.29, 0.19, 0, 360), arc(0.5, 0.69, 0.21, 0, 360)]),
    (9, [[*arc(0.48, 0.3, 0.2, 0, 360), [0.68, 0.9]]]),
]


@pytest.mark.parametrize(("digit", "strokes"), DRAWINGS, ids=[digit for digit, _ in DRAWINGS])
def test_a_drawing_is_read_wherever_it_lies_and_however_small(page, digit, strokes):
    for drawing in strokes, [(0.3 * np.array(stroke) + [0.6, 0]).tolist() for stroke in strokes]:
        assert page.ask("drawn_digit", strokes=drawing)["answer"] == digit


def test_no_ink_joins_one_stroke_to_the_next():
    image = image_of([[[0.2, 0], [0.2, 1]], [[0.8, 0], [0.8, 1]]])
    assert image[:, 3:5].max() == 0 and image[1:7, [1, 6]].min() >= 0.5


def test_the_shipped_weights_read_digits_that_they_were_not_trained_on():
    X, y = digit_sets().test
    assert np.mean(trained_network().predict(X).argmax(1) == y) > 0.98


def shares_in(text):
    return np.frombuffer(base64.b64decode(text), np.uint8).astype(float) / 127 - 1


@pytest.mark.parametrize("asked", [None, 8])
def test_the_saliency_agrees_with_finite_differences(page, asked, monkeypatch, rng):
    image = real_image(3, 0) + rng.uniform(0, 0.05, (8, 8))  # so that no two values tie in a pool
    monkeypatch.setattr("tinygrad_edu.playgrounds.digits.real_image", lambda *_: image)
    answer, digit = page.ask("real_digit", digit=3, which=0, asked=asked), asked or 3

    def log_odds(images):
        odds = np.exp(trained_network().predict(images.reshape(-1, 8, 8, 1)).astype(float))
        return np.log(odds[:, digit] / np.delete(odds, digit, axis=1).sum(1))

    slopes = log_odds(image.ravel() + 5e-4 * np.eye(64)) - log_odds(image.ravel() - 5e-4 * np.eye(64))
    for name, expected in ("slopes", slopes), ("evidence", slopes * image.ravel()):
        assert np.quantile(np.abs(shares_in(answer[name]) - expected / np.abs(expected).max()), 0.9) < 0.02
    p = answer["probabilities"][digit][0]
    assert (answer["answer"], answer["asked"]) == (3, digit)
    assert p == pytest.approx(1 / (1 + np.exp(-log_odds(image)[0])), rel=1e-3)
    assert [(len(maps), len(shares_in(maps[0]))) for maps in answer["maps"]] == [
        (8, 64),
        (8, 16),
        (16, 16),
        (16, 4),
    ]


def test_a_dot_is_answered_and_a_scribble_has_a_limit(page):
    assert page.ask("drawn_digit", strokes=[[[0.5, 0.5]]])["answer"] in range(10)
    assert "up to 2,000 points" in page.reply("drawn_digit", strokes=[[[0.5, 0.5]] * 2001])["error"]
