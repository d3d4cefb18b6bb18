"""An overflow, a failed check and Ctrl-C leave what they would without a replay."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tinygrad_edu as tg
from tests.replay.runs import LABELS, TwoSteps, X, assert_alike, small, trained
from tinygrad_edu import nn
from tinygrad_edu.training.replay import compiled, updates


def failures(make, kind, **options):
    """The message and the weights that are left, replayed and plainly."""
    found = []
    for jit_compile in (True, False):
        tg.set_seed(0)
        model = make(jit_compile)
        with pytest.raises(kind) as caught:
            model.fit(**{"x": X, "y": LABELS, "batch_size": 4, "epochs": 50, "verbose": 0} | options)
        found.append((str(caught.value), model))
    (message, replayed), (expected, plain) = found
    assert message == expected and replayed.history.replay.source
    for a, b in zip(replayed.get_weights(), plain.get_weights(), strict=True):
        assert np.isfinite(a).all()
        assert_allclose(a, b, rtol=1e-6)
    return message


@pytest.mark.filterwarnings("ignore::tinygrad_edu.MistakeWarning")
@pytest.mark.parametrize(
    ("rate", "cause"), [(1e3, "The loss is|A gradient"), (1e308, "made a weight overflow")]
)
def test_an_overflow_stops_training_at_the_same_step_with_the_same_words(rate, cause):
    make = small(lambda: nn.Dropout(0.1), optimizer=lambda: nn.SGD(rate), loss="mse")
    message = failures(make, FloatingPointError, y=X[:, :3] * 100)
    assert "Training stopped at epoch 1" in message and any(part in message for part in cause.split("|"))


@pytest.mark.filterwarnings("ignore::tinygrad_edu.MistakeWarning")
def test_a_gradient_whose_square_overflows_is_caught_though_adam_would_carry_on():
    x = X.copy()
    x[21] = 1e160
    assert "step 6. A gradient overflowed" in failures(
        small(), FloatingPointError, x=x, y=1 - LABELS % 2, shuffle=False
    )


def test_checks_of_values_are_repeated_at_every_step():
    y = LABELS.copy()
    y[40] = -1
    assert "Label -1" in failures(small(kind=TwoSteps), ValueError, y=y, shuffle=False)

    def make(jit_compile):
        model = tg.Sequential([nn.Dense(1, "tanh", kernel_initializer="ones")], dtype="float64")
        model.compile("sgd", "binary_crossentropy", jit_compile=jit_compile)
        return model

    x = abs(X)
    x[40] *= -1
    assert "expects probabilities" in failures(make, ValueError, x=x, y=LABELS % 2, shuffle=False)


def test_ctrl_c_in_the_middle_of_a_step_leaves_the_model_as_it_was_after_a_whole_one(monkeypatch):
    expected, _ = trained(small(nn.BatchNormalization), False, epochs=2)
    take_step = updates.Update.take_step

    def interrupted(update):
        take_step(update)
        if update.t == 17:
            raise KeyboardInterrupt

    monkeypatch.setattr(updates.Update, "take_step", interrupted)
    monkeypatch.setattr(compiled, "STRETCH", 1e9)
    tg.set_seed(0)
    model = small(nn.BatchNormalization)("auto")
    with pytest.raises(KeyboardInterrupt, match="keeps what it has learnt"):
        model.fit(X, LABELS, 8, 50, verbose=0)
    assert_alike((model, 0), (expected, 0))


def test_ctrl_c_while_the_results_are_handed_over_loses_none_of_them(monkeypatch):
    expected, _ = trained(small(), False, epochs=1)
    save = updates.Update.save

    def interrupted(update):
        monkeypatch.setattr(updates.Update, "save", save)
        raise KeyboardInterrupt

    monkeypatch.setattr(updates.Update, "save", interrupted)
    monkeypatch.setattr(compiled, "STRETCH", 1e9)
    tg.set_seed(0)
    model = small()(True)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, LABELS, 8, verbose=0)
    model.history = expected.history
    assert_alike((model, 0), (expected, 0))


@pytest.mark.filterwarnings("ignore::tinygrad_edu.MistakeWarning")
def test_a_weight_that_overflows_at_the_very_last_step_is_not_kept():
    make = small(optimizer=lambda: nn.SGD(1e308), loss="mse")
    assert "made a weight overflow" in failures(
        make, FloatingPointError, y=X[:, :3] * 100, batch_size=64, epochs=1
    )
