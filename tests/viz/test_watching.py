"""Watch, its plot and its animation; the picture of a check-up; and histories side by side."""

import base64
import io
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import tinygrad_edu as tg
from tests.checkups import collection as c
from tests.viz.test_plots import curves, rendered
from tinygrad_edu import nn
from tinygrad_edu.training import Watch

X, Y = tg.data.make_blobs(120, classes=3)


def trained(*callbacks, epochs=4, x=X, y=Y, rate=0.05, name=None, **options):
    tg.set_seed(0)
    layers = [nn.Dense(8, "relu", name=name), nn.BatchNormalization(0.5), nn.Dropout(0.1), nn.Dense(3)]
    model = tg.Sequential(layers)
    model.compile(nn.Adam(rate), c.CLASSES, ["accuracy"], jit_compile=True)
    model.fit(x, y, epochs=epochs, callbacks=list(callbacks), verbose=0, **options)
    return model


def test_watching_changes_nothing_and_records_the_model_as_it_was():
    watched, alone, halfway = trained(watch := Watch()), trained(), trained(epochs=2)
    for a, b in zip(watched.get_weights(), alone.get_weights(), strict=True):
        assert_array_equal(a, b)
    assert watched.history.replay.replayed == alone.history.replay.replayed > 0
    for snapshot, model in (watch.snapshots[2], halfway), (watch.snapshots[4], alone):
        assert snapshot.loss == pytest.approx(model.evaluate(X, Y)[0], rel=1e-5)
        margin = 0.06 * np.ptp(X, axis=0)
        across, up = np.linspace(X.min(0) - margin, X.max(0) + margin, 80).T
        assert_array_equal(snapshot.boundary[10], model.predict([[x, up[10]] for x in across]).argmax(1))


def test_the_boundary_of_a_single_logit():
    model = tg.Sequential([nn.Dense(1)])
    model.compile(nn.Adam(0.1), nn.BinaryCrossentropy(from_logits=True))
    model.fit(X, X[:, 0] > X[:, 0].mean(), epochs=10, callbacks=[watch := Watch()], verbose=0)
    margin = 0.06 * np.ptp(X, axis=0)
    across, up = np.linspace(X.min(0) - margin, X.max(0) + margin, 80).T
    z, last = model.predict([[x, up[40]] for x in across]).ravel(), watch.snapshots[-1]
    assert z.min() < 0 < z.max()
    assert_array_equal(last.boundary[40], z > 0)
    assert_allclose(last.confidence[40], 1 / (1 + np.exp(-np.abs(z))), rtol=1e-5)


def test_a_metric_of_the_users_own_is_called_by_training_alone():
    calls = []

    def logged(y, outputs):
        calls.append(len(y))
        return 0.0

    model = tg.Sequential([nn.Dense(3)])
    model.compile(nn.Adam(), c.CLASSES, [logged])
    model.fit(X, Y, epochs=3, callbacks=[Watch()], verbose=0)
    tg.checkup(model, X, Y)
    assert calls == [len(X)] * 3


@pytest.mark.parametrize("epochs", [7, 8, 9, 50])
@pytest.mark.parametrize("most", [7, 8])
def test_a_long_training_is_thinned_evenly_and_keeps_both_ends(epochs, most):
    trained(watch := Watch(most), epochs=epochs, x=X[:32], y=Y[:32])
    kept = [snapshot.epoch for snapshot in watch.snapshots]
    assert 4 <= len(kept) <= most and (kept[0], kept[-1]) == (0, epochs) and len(set(np.diff(kept[:-1]))) == 1


def test_the_record_carries_on_for_one_model_and_starts_again_for_another():
    trained(watch := Watch(), epochs=2).fit(X, Y, epochs=2, callbacks=[watch], verbose=0)
    assert [snapshot.epoch for snapshot in watch.snapshots] == [0, 1, 2, 3, 4] and "dense_1" in str(watch)
    trained(watch, epochs=1, x=np.hstack([X, X]))
    assert [(snapshot.epoch, snapshot.boundary) for snapshot in watch.snapshots] == [(0, None), (1, None)]


def test_the_plot_of_a_watch_puts_every_size_on_one_logarithmic_scale():
    trained(watch := Watch(), name="$a^$")
    panels = rendered(tg.plot(watch))
    assert len({(axes.get_yscale(), axes.get_ylim()) for axes in panels[:3]}) == 1
    assert [axes.get_yscale() for axes in panels[2:4]] == ["log", "linear"]
    assert_allclose(panels[1].lines[1].get_ydata(), [each.layers[1].gradient for each in watch.snapshots])


@pytest.mark.parametrize("x", [X, np.hstack([X, X])], ids=["boundary", "none"])
def test_the_animation_has_a_frame_for_each_snapshot(x, tmp_path):
    trained(watch := Watch(), x=x)
    animation = tg.viz.animate(watch, fps=5).save(tmp_path / "training.gif")
    content = (tmp_path / "training.gif").read_bytes()
    assert base64.b64decode(re.search('base64,(.*?)"', animation._repr_html_())[1]) == content
    with Image.open(io.BytesIO(content)) as film:
        assert (film.format, film.n_frames, film.info["duration"]) == ("GIF", 5, 200)
        first = np.asarray(film.convert("RGB"), float)
        film.seek(4)
        change = np.abs(np.asarray(film.convert("RGB")) - first).max(-1) > 20
    assert (change[60:, :300].mean() > 0.2) == (x is X)
    assert change.any()


def test_misuse_is_explained(tmp_path):
    history = trained(watch := Watch(), epochs=1).history
    for action, error, words in [
        (lambda: tg.plot(Watch()), ValueError, "seen no training"),
        (lambda: tg.viz.animate(history), TypeError, "needs a Watch"),
        (lambda: tg.viz.animate(watch, fps=0), ValueError, "fps"),
        (lambda: tg.viz.animate(watch).save(tmp_path / "a.mp4"), ValueError, r"\.gif"),
        (lambda: tg.plot({"a": history.history}), TypeError, "must be a History"),
        (lambda: tg.plot([history] * 21), ValueError, "limit of 20"),
        (lambda: tg.plot([1, 2]), TypeError, "must be a History"),
    ]:
        with pytest.raises(error, match=words):
            action()


def test_histories_side_by_side_with_the_level_of_guessing():
    fast, slow = trained(validation_data=(X, Y)).history, trained(rate=0.001, epochs=6).history
    figure = tg.plot({"$fast^": fast, "_slow": slow})
    loss, accuracy = rendered(figure)
    assert_allclose(curves(loss)["_slow"], slow.history["loss"])
    assert_allclose(curves(accuracy)[r"\$fast^, validation"], fast.history["val_accuracy"])
    assert_allclose(
        [curves(loss)["guessing"][0], curves(accuracy)["guessing"][0]], [np.log(3), 1 / 3], rtol=0.01
    )
    assert len(figure.legends[0].texts) == 4
    assert "training 2" in curves(tg.plot([fast, slow]).axes[0])
    assert curves(tg.plot(fast).axes[0])["guessing"][0] == pytest.approx(np.log(3))


def test_shares_stay_on_a_linear_axis():
    wide = [0.9, 0.1, 0.001]
    sizes = ["loss", "mean_squared_error", "MeanSquaredError", "MeanAbsoluteError"]
    shares = ["accuracy", "recall", "auc", "error_rate", "ErrorRate", "error rate"]
    for names, scale in (sizes, "log"), (shares, "linear"):
        assert {axes.get_yscale() for axes in tg.plot(dict.fromkeys(names, wide)).axes} == {scale}


@pytest.mark.parametrize(
    ("layers", "rate", "times", "title"),
    [
        (c.dense(*[8] * 8, 3, activation="sigmoid", name="$a^$"), 0.1, 1, "The gradient vanishes"),
        (c.dense(8, 3, bias_initializer=c.constant(-9)), 0.1, 1, "Units are dead"),
        (c.dense(8, 3), 0.1, 1e30, "The inputs need scaling"),
        (c.dense(8, 3), 0.1, 1, "The check-up found nothing wrong"),
    ],
)
def test_the_picture_of_a_check_up(layers, rate, times, title):
    model = tg.Sequential(layers())
    model.compile(nn.SGD(rate), c.CLASSES)
    report = tg.checkup(model, X * times, Y)
    sizes, shares, sweep = rendered(figure := tg.plot(report))
    assert figure.get_suptitle() == title and (sizes.get_yscale(), shares.get_yscale()) == ("log", "linear")
    gradients = [layer.gradient for layer in report.layers]
    assert_allclose(curves(sizes)["gradient"], np.clip(gradients, *sizes.get_ylim()))
    assert times > 1 or all(sizes.get_ylim()[0] < g < sizes.get_ylim()[1] for g in gradients if g)
    assert ("with the cure" in curves(sweep)) == bool(report.findings)


def test_a_callback_may_compile_the_model_again():
    class Recompiling(tg.training.Callback):
        def on_epoch_end(self, epoch, logs):
            self.model.compile(nn.SGD(0.1), c.CLASSES)

    trained(Recompiling(), watch := Watch(), epochs=2)
    assert len(watch.snapshots) == 3


def test_names_that_are_alike_keep_their_own_entries():
    history = trained().history
    figure = tg.plot(dict.fromkeys(["guessing", "a" * 50 + "1", "a" * 50 + "2"], history))
    assert len(figure.legends[0].texts) == 4
