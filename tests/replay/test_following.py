"""A replay follows the plain run, whatever the callbacks do and whatever the data is like."""

import copy
import gc
import pickle
import threading
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tests.replay.runs import LABELS, LOGITS, At, X, assert_alike, replay_of, small, trained
from tinygrad_edu import nn
from tinygrad_edu.compat import tf
from tinygrad_edu.training import Callback
from tinygrad_edu.training.replay import compiled, traced_step


def setting(find, name, value):
    return lambda model: setattr(find(model), name, value)


def layer(i):
    return lambda model: model.layers[i]


def forget_one_state(model):
    states = model.optimizer.states()
    del states[model.weights[0]]
    model.optimizer.load_states(states)


def halve_in_place(model):
    model.weights[0].data[...] *= 0.5
    model.optimizer.states()[model.weights[1]].averages[0][...] = 0.3


def regularized():
    return nn.Dense(5, "tanh", kernel_regularizer=nn.L2(0.01))


RICH = small(lambda: nn.Dropout(0.2), nn.BatchNormalization, regularized, metrics=["accuracy"])
CHANGES = {
    "rate": setting(lambda model: model.optimizer, "learning_rate", 0.05),
    "beta": setting(lambda model: model.optimizer, "beta_1", 0.5),
    "dropout": setting(layer(1), "rate", 0.6),
    "momentum": setting(layer(2), "momentum", 0.5),
    "activation": setting(layer(0), "activation", tg.sigmoid),
    "own activation": setting(layer(0), "activation", lambda z: z * z),
    "penalty": setting(lambda model: model.layers[3].kernel_regularizer, "l2", 0.5),
    "new penalty": setting(layer(0), "bias_regularizer", nn.L1(0.1)),
    "freeze": setting(layer(0), "trainable", False),
    "freeze statistics": setting(layer(2), "trainable", False),
    "freeze one weight": setting(lambda model: model.weights[1], "requires_grad", False),
    "set_weights": lambda model: model.set_weights([w * 0.5 for w in model.get_weights()]),
    "in place": halve_in_place,
    "new weight": lambda model: setattr(model.layers[0], "bias", tg.Tensor(np.ones(6), True)),
    "new layer": lambda model: model.add(nn.Dense(3)),
    "optimizer": lambda model: setattr(model, "optimizer", nn.SGD(0.1)),
    "compile": lambda model: model.compile("rmsprop", LOGITS, ["accuracy"]),
    "state": forget_one_state,
    "seed": lambda model: tg.set_seed(5),
    "a step by hand": lambda model: model.train_step((X, LABELS)),
    "stop": setting(lambda model: model, "stop_training", True),
}


@pytest.mark.filterwarnings("ignore::tinygrad_edu.MistakeWarning")
@pytest.mark.parametrize("change", CHANGES)
def test_a_change_from_a_callback_takes_effect_at_the_next_step(change):
    report = replay_of(RICH, "auto", callbacks=lambda: [At(CHANGES[change])], epochs=7)
    assert report.replayed == (11 if change in ("stop", "own activation") else 56)


def test_a_layer_thawed_later_keeps_its_own_count_of_steps():
    def callbacks():
        return [
            At(setting(layer(0), "trainable", frozen), step) for frozen, step in [(False, 50), (True, 100)]
        ]

    assert replay_of(small(), "auto", callbacks=callbacks, epochs=20).replayed == 160


def test_a_model_that_never_stops_changing_is_not_compiled_at_every_step():
    def fade(model):
        model.layers[1].rate *= 0.99

    with pytest.warns(tg.MistakeWarning, match="no better than guessing"):  # so few steps, at so low a rate
        report = replay_of(RICH, "auto", callbacks=lambda: [At(fade, None)], epochs=20)
    assert 0 < report.replayed < 6 and "kept changing" in report.reason


def test_a_callback_sees_what_it_would_after_a_plain_step():
    class Spy(Callback):
        def on_train_batch_end(self, batch, logs):
            weight = self.model.weights[0]
            seen.append((batch, logs["loss"], weight.grad, weight.numpy()))

    records = []
    for jit_compile in (True, False):
        records.append(seen := [])
        trained(small(), jit_compile, callbacks=lambda: [Spy()])
    for replayed, plain in zip(*records, strict=True):
        for a, b in zip(replayed, plain, strict=True):
            assert_allclose(a, b, atol=1e-12)


def test_a_copy_made_by_a_callback_is_whole_and_its_own():
    copies = []
    keep = At(lambda model: copies.extend([copy.deepcopy(model), pickle.loads(pickle.dumps(model))]))
    trained(small(), True, callbacks=lambda: [keep])
    expected, _ = trained(small(), False, callbacks=lambda: [At(CHANGES["stop"])])
    for model in [*copies, expected]:
        model.train_step((X, LABELS))
    for model in copies:
        assert_allclose(model.get_weights()[0], expected.get_weights()[0], atol=1e-12)


def test_where_the_stretches_end_makes_no_difference_at_all(monkeypatch):
    long = trained(RICH, True, epochs=10)
    monkeypatch.setattr(compiled, "STRETCH", 0)
    assert_alike(trained(RICH, True, epochs=10), long, tolerance=0)


def test_tiny_averages_are_flushed_as_in_a_plain_run():
    def make(jit_compile):
        model = small()(jit_compile)
        model.train_step((X, LABELS))
        model.layers[0].bias.data = np.full(6, -99.0)  # every unit is dead from now on
        model.optimizer.beta_1 = 0.1
        return model

    model, _ = trained(make, True, epochs=9)
    assert not model.optimizer.states()[model.weights[0]].averages[0].any()


# When it replays, and when it does not.


def test_auto_replays_only_where_that_pays():
    assert replay_of(small(), "auto").replayed == 48
    short = replay_of(small(), "auto", epochs=2)
    assert short.replayed == 0 and not short.source and "too few steps" in repr(short)
    uneven = replay_of(small(), "auto", batch_size=9)
    assert (uneven.replayed, uneven.steps) == (42, 48) and "last batch" in repr(uneven)
    assert replay_of(small(), "auto", batch_size=60, epochs=40).replayed == 80
    assert "jit_compile=False" in repr(replay_of(small(), False))


@pytest.mark.parametrize("choice", ["yes", None, 2, "True"])
def test_jit_compile_takes_three_values(choice):
    with pytest.raises(ValueError, match='must be "auto", True or False'):
        small()(choice)


def test_the_choice_is_saved(tmp_path):
    small()(False).save(tmp_path / "model.tg")
    assert tg.load(tmp_path / "model.tg").jit_compile is False


@pytest.mark.parametrize(
    "form", [np.asfortranarray, lambda x: (x * 2).astype("int8"), lambda x: np.repeat(x, 2, axis=0)[::2]]
)
def test_data_of_any_layout_and_dtype(form):
    assert replay_of(small(), x=form(X), y=LABELS[:, None].astype(float), class_weight={1: 3}).replayed == 48


def test_float32_stays_close_and_float16_runs_plainly():
    def of(dtype):
        def make(jit_compile):
            model = tg.Sequential([nn.Dense(6, "relu"), nn.BatchNormalization(), nn.Dense(3)], dtype=dtype)
            model.compile("sgd", LOGITS, jit_compile=jit_compile)
            return model

        return make

    assert replay_of(of("float32"), tolerance=1e-5).replayed == 48
    assert "float16" in replay_of(of("float16")).reason


def test_a_normalization_layer_many_classes_and_sequences():
    def make(jit_compile):
        (scaling := nn.Normalization(dtype="float64")).adapt(X.reshape(64, 2, 2))
        model = tg.Sequential([scaling, nn.Dense(classes)], dtype="float64")
        model.compile("adam", LOGITS, jit_compile=jit_compile)
        return model

    for classes in (3, 200):  # noqa: B007
        assert replay_of(make, x=X.reshape(64, 2, 2), y=np.c_[LABELS, LABELS[::-1]]).replayed == 48


@pytest.mark.parametrize("optimizer", ["adam", "rmsprop", "sgd"])
def test_through_compat(optimizer):
    def make(jit_compile):
        layers = tf.keras.layers
        chain = [layers.Dense(6, "relu"), layers.Dropout(0.2), layers.Dense(3, "softmax")]
        model = tf.keras.Sequential(chain).astype("float64")
        model.compile(optimizer, "sparse_categorical_crossentropy", ["accuracy"], jit_compile=jit_compile)
        return model

    assert replay_of(make, "auto").replayed == 48


def test_a_name_stays_text_in_the_code():
    source = replay_of(small(lambda: nn.Dense(4, "relu", name='a"""\nraise SystemExit #'))).source
    assert "\nraise" not in source and "a_raise_SystemExit_kernel" in source


def test_tracing_leaves_the_model_alone_for_other_threads(monkeypatch):
    model, seen, run = small(nn.BatchNormalization)("auto"), [], traced_step.TracedStep._make_working_copies

    def meanwhile(step):
        other = threading.Thread(target=lambda: seen.append(model.predict(X)))
        other.start(), other.join(), run(step)

    monkeypatch.setattr(traced_step.TracedStep, "_make_working_copies", meanwhile)
    before = model.predict(X)
    assert model.fit(X, LABELS, 8, 6, verbose=0).replay.replayed == 48
    assert_array_equal(seen, [before])


def test_shared_layers_and_tied_weights_stay_shared():
    def make(jit_compile):
        twice, first, second = (nn.Dense(4, "tanh", dtype="float64") for _ in range(3))
        model = tg.Sequential([nn.Input((4,)), twice, tg.Sequential([first, twice]), second], dtype="float64")
        second.kernel = first.kernel
        model.compile("adam", LOGITS, jit_compile=jit_compile)
        return model

    assert replay_of(make, "auto").replayed == 48


def test_run_eagerly_is_keras_for_no_replay():
    model = tf.keras.Sequential([tf.keras.layers.Dense(1)])
    model.compile("sgd", "mse", run_eagerly=True)
    assert model.jit_compile is False


@pytest.mark.parametrize("make", [RICH, small(lambda: nn.Activation(lambda z: z * z))])
def test_the_examples_are_let_go_as_soon_as_fit_ends(make):
    model, x = make(True), X.copy()
    held = weakref.ref(x)
    gc.disable()
    try:
        assert model.fit(x, LABELS, verbose=0).replay.replayed == 2
        del x
        assert held() is None
    finally:
        gc.enable()


def test_a_stop_asked_for_as_an_epoch_begins_comes_after_one_step():
    class Stop(Callback):
        def on_epoch_begin(self, epoch, logs):
            self.model.stop_training = epoch == 1

    assert replay_of(small(), callbacks=lambda: [Stop()]).replayed == 9
