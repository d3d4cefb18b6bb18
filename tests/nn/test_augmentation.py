import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tinygrad_edu import nn

LAYERS = [
    nn.RandomRotation(0.2),
    nn.RandomZoom(0.3),
    nn.RandomTranslation(0.2, 0.2),
    nn.RandomFlip(),
    nn.RandomWarp(),
    nn.GaussianNoise(0.1),
]


@pytest.mark.parametrize("layer", LAYERS, ids=str)
@pytest.mark.native
def test_each_example_differs_but_only_in_training(layer, rng, tmp_path):
    X = rng.random((1, 6, 7, 3), dtype=np.float32).repeat(40, 0)
    model = tg.Sequential([layer])
    assert_array_equal(model.predict(X), X)
    model.save(tmp_path / "model")
    results = []
    for each in model, tg.load(tmp_path / "model"):
        tg.set_seed(1)
        results.append(each(X, training=True).numpy())
    assert_array_equal(*results)
    assert len(np.unique(results[0], axis=0)) == (4 if isinstance(layer, nn.RandomFlip) else 40)


def test_a_quarter_turn_is_anticlockwise(rng):
    X = rng.random((2, 5, 5, 1))
    assert_allclose(
        nn.RandomRotation((0.25, 0.25))(X, training=True).numpy(), np.rot90(X, axes=(1, 2)), atol=1e-6
    )


@pytest.mark.parametrize(
    ("fill_mode", "mode"),
    [("reflect", "symmetric"), ("constant", "constant"), ("nearest", "edge"), ("wrap", "wrap")],
)
def test_a_shift_fills_as_numpy_pads(rng, fill_mode, mode):
    X = rng.random((2, 4, 8, 3))
    shifted = nn.RandomTranslation((0.5, 0.5), (-0.25, -0.25), fill_mode)(X, training=True)
    assert_allclose(shifted.numpy(), np.pad(X, [(0, 0), (2, 0), (0, 2), (0, 0)], mode)[:, :4, 2:], atol=1e-6)


def test_a_negative_zoom_magnifies_and_a_warp_is_smooth():
    ramp = np.tile(np.arange(21.0)[:, None], (3, 21, 1, 1))
    assert_allclose(nn.RandomZoom((-0.5, -0.5))(ramp, training=True).numpy(), 10 + (ramp - 10) / 2, atol=1e-5)
    moves = nn.RandomWarp(0.1)(ramp, training=True).numpy() - ramp
    assert 0.5 < np.abs(moves).max() <= 2.1
    assert np.abs(np.diff(moves, axis=1)).max() < 0.7


def test_degrees_are_not_a_factor():
    with pytest.raises(ValueError, match="15 / 360"):
        nn.RandomRotation(15)
