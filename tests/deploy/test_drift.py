import pickle

import numpy as np
import pytest

import tinygrad_edu as tg
from tinygrad_edu import nn
from tinygrad_edu.deploy import DriftMonitor


def trained(X):
    model = tg.Sequential([nn.Flatten(), nn.Dense(1)])
    model.compile(loss="mse")
    model.fit(X, np.zeros(len(X)), verbose=0)
    return model


@pytest.mark.parametrize("rows", [30, 100, 3000])
def test_no_false_alarm_among_many_features(rng, rows):
    model = trained(rng.exponential(size=(200, 100)).round(1))
    for _ in range(10):
        monitor = DriftMonitor(model)
        monitor.update(rng.exponential(size=(rows, 100)).round(1))
        assert not monitor.report().drifted


def test_it_names_what_moved_forgets_the_past_and_never_grows(rng):
    monitor = DriftMonitor(trained(rng.normal(size=(2000, 5))), window=300)
    assert "Too few" in str(monitor.report())
    monitor.update(rng.normal(size=(20_000, 5)))
    size = len(pickle.dumps([monitor._older, monitor._newer]))
    for row in rng.normal([0, 0.7, 0, 0, 0], [1, 1, 1, 5, 1], (600, 5)):
        monitor.update([row])
    report = monitor.report()
    assert list(report.features) == ["x[3]", "x[1]"]
    assert report.features["x[1]"] == pytest.approx(0.274, abs=0.06)  # 2Φ(0.35) - 1
    assert 300 <= report.rows <= 600
    assert len(pickle.dumps([monitor._older, monitor._newer])) == size


def test_a_tables_gaps_and_new_categories():
    X, y = tg.data.load_penguins()
    monitor = DriftMonitor(tg.trees.DecisionTreeClassifier().fit(X, y))
    X["island"], X["flipper_length_mm"] = "Atlantis", np.nan
    with pytest.warns(tg.MistakeWarning, match="No row of column 'island'"):
        monitor.update(X)
    assert set(monitor.report().features) == {"island", "flipper_length_mm"}
    assert monitor.report().predictions


def test_large_images_are_watched_by_channel(rng):
    monitor = DriftMonitor(trained(rng.random((100, 20, 20, 3))))
    monitor.update(rng.random((100, 20, 20, 3)) + np.array([0, 0.2, 0]))
    assert list(monitor.report().features) == ["mean of channel 1"]


def test_an_untrained_model_has_nothing_to_compare_with():
    with pytest.raises(ValueError, match="fit"):
        DriftMonitor(tg.Sequential([nn.Input((2,)), nn.Dense(1)]))
