"""One training of each kind, from the collection. `benchmarks/checkup.py` runs them all."""

import functools
import re

import numpy as np
import pytest

import tinygrad_edu as tg
from tests.checkups import collection as c
from tests.checkups import held_out, recipes
from tests.checkups.recipes import Recipe
from tinygrad_edu import nn
from tinygrad_edu.checkups.report import TITLES

BY_NAME = {recipe.name: recipe for recipe in [*c.BROKEN, *c.SOUND]}
BROKEN = [
    *("digits, Adam(0.5)", "curve, overflowing", "own layers, Adam(1)", "digits, SGD(1e-5)", "dead filters"),
    *("killed earlier", "large weights, tanh", "ten sigmoids, Adam", "tiny weights", "large weights, deep"),
    *("divided twice", "raw penguins", "never adapted", "raw prices", "tiny targets", "ReLU for negatives"),
    *("L2(1)", "L1(0.1)", "shuffled digits", "label in X", "price in X", "memorized curve"),
    *("validation unscaled", "split when sorted"),
]
SOUND = [
    *("digits, default SGD", "digits from 0 to 16", "digits, L2", "digits, a third mislabelled", "parity"),
    *("deep sigmoids, normalized", "far apart blobs", "faint signal", "noisy curve", "own layers and loss"),
]


@functools.cache
def trained(name):
    recipe = BY_NAME[name]
    model = recipes.compiled(recipe, data := recipe.data())
    recipes.train(recipe, model, data)
    return recipe, model, recipes.check(recipe, model, data)


def check(data, layers, optimizer, loss, epochs=0):
    recipe = Recipe("", "", data, layers, optimizer, loss, epochs)
    model = recipes.compiled(recipe, data())
    recipes.train(recipe, model, data())
    return recipes.check(recipe, model, data())


def kinds(report):
    return [finding.kind for finding in report.findings]


def test_every_kind_is_covered():
    assert {BY_NAME[name].causes for name in BROKEN} == set(TITLES)


@pytest.mark.parametrize("name", BROKEN)
def test_the_cause_comes_first_and_following_its_cure_helps(name):
    recipe, model, report = trained(name)
    first, *others = report.findings
    assert (first.kind, first.is_symptom) == (recipe.causes, False)
    assert all(finding.is_symptom for finding in others)
    assert recipes.helps(recipe, model, [first])


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_training_gets_no_finding_before_or_after(name):
    recipe, _, report = trained(name)
    assert (
        report.findings
        == recipes.check(recipe, recipes.compiled(recipe, recipe.data()), recipe.data()).findings
        == []
    )
    assert str(report).startswith("The check-up found nothing wrong.")


def test_the_symptom_follows_its_cause_and_names_a_layer():
    _, model, report = trained("digits, Adam(0.5)")
    assert kinds(report) == ["learning_rate_too_high", "dead_units"]
    assert model.get_layer(report.findings[1].layer) in model.layers[:2]


def test_the_trial_reports_the_sweeps_own_figures():
    _, _, report = trained("digits, Adam(0.5)")
    rate, loss = re.search(r"With Adam\((.*)\), .* to (\S+) in 300 steps", report.findings[0].trial).groups()
    assert report.learning_rates[float(rate)] == report.cured_loss == pytest.approx(float(loss), rel=0.01)
    assert report.learning_rates[0.5] > 2 > 0.5 > report.cured_loss
    assert report.guessing == pytest.approx(np.log(10), abs=0.02)


def test_two_faults_that_hide_each_other_are_both_found():
    recipe, model, report = trained("all raw")
    assert kinds(report) == ["unscaled_targets", "unscaled_inputs"]
    assert "together" in report.findings[0].trial
    assert recipes.helps(recipe, model, report.findings) and not recipes.helps(
        recipe, model, report.findings[:1]
    )


def test_a_rate_that_is_still_wrong_after_another_cure_is_reported_too():
    report = check(lambda: c.digits(1e-4), c.dense(25, 10), c.adam(1e-7), c.CLASSES)
    assert kinds(report) == ["unscaled_inputs", "learning_rate_too_low"]


def test_a_suspect_whose_cure_makes_no_difference_is_not_reported():
    def normalized():
        return [nn.Dense(25), nn.BatchNormalization(), nn.Activation("relu"), nn.Dense(10)]

    assert kinds(check(lambda: c.digits(16), normalized, c.adam(0.01), c.CLASSES)) == []


def test_a_model_that_has_got_there_slowly_is_left_in_peace():
    slow = lambda: c.curve(20, 2000), c.dense(32, 1), c.adam(0.01), "mse"
    assert kinds(check(*slow))[0] == "unscaled_targets"
    assert kinds(check(lambda: c.digits(16), c.dense(25, 10), c.adam(0.001), c.CLASSES)) == [
        "unscaled_inputs"
    ]
    assert kinds(check(lambda: c.digits(16), c.dense(25, 10), c.adam(0.001), c.CLASSES, 200)) == []


def test_units_that_died_before_the_rate_was_lowered():
    recipe = BY_NAME["digits, Adam(0.5)"]
    model = recipes.compiled(recipe, data := recipe.data())
    recipes.train(recipe, model, data)
    model.optimizer.learning_rate = 0.003
    (finding,) = recipes.check(recipe, model, data).findings
    assert (finding.kind, finding.is_symptom) == ("dead_units", False) and "started again" in finding.trial


def test_a_loaded_model_is_tried_from_new_weights(tmp_path):
    recipe, model, _ = trained("digits, Adam(0.5)")
    model.save(tmp_path / "model")
    assert (
        kinds(recipes.check(recipe, tg.load(tmp_path / "model"), recipe.data()))[0]
        == "learning_rate_too_high"
    )


def test_a_model_that_scales_its_own_inputs():
    layers = lambda: [nn.Activation(lambda x: x / 255), *c.dense(25, 10)()]  # noqa: E731
    (finding,) = check(c.digits, layers, c.sgd(0.1), c.CLASSES).findings
    assert finding.kind == "unscaled_inputs" and "rescales its inputs itself" in finding.cure


def test_a_cure_inside_the_users_code_is_given_without_a_trial():
    layers = lambda: [*(c.OwnDense(16, tg.sigmoid) for _ in range(8)), nn.Dense(4)]  # noqa: E731
    (finding,) = check(
        c.blobs, layers, c.sgd(0.1), nn.SparseCategoricalCrossentropy(from_logits=True)
    ).findings
    assert (finding.kind, finding.layer, finding.trial) == ("vanishing_gradients", "own_dense", None)


def test_a_last_activation_inside_the_users_code_is_met_by_scaling_the_targets():
    report = check(
        lambda: c.curve(20, 300),
        lambda: [nn.Dense(32, "relu"), c.OwnDense(1, tg.sigmoid)],
        c.adam(0.01),
        c.huber,
    )
    assert kinds(report) == ["unreachable_targets"] and "y.min()" in report.findings[0].cure


def test_where_there_is_no_cause_to_find_it_says_what_it_saw():
    blind = lambda: [nn.Activation(lambda x: 0 * x + 1), nn.Dense(4)]  # noqa: E731
    report = check(c.blobs, blind, c.adam(0.01), c.CLASSES)
    assert not report.findings and not report.memorizes_a_batch and "no hidden layer" in report.summary
    assert report.verdict == "The check-up found no cause that it knows"
    report = check(c.digits, c.dense(25, 10), c.adam(), c.CLASSES, epochs=1)
    assert not report.findings and report.memorizes_a_batch and "train it for longer" in report.summary


@pytest.mark.parametrize(
    ("encode", "columns"),
    [
        (lambda y: 10 - 3 * y, [2]),
        (lambda y: np.eye(4)[y], [2, 3, 4, 5]),
        (lambda y: y == 0, None),  # one class is given away, as feathers give away a bird
        (lambda y: y + np.random.default_rng(0).normal(0, 0.5, len(y)), None),
    ],
)
def test_what_counts_as_a_leak(encode, columns):
    report = check(lambda: c.leaking(c.blobs(spread=1), encode), c.dense(16, 4), c.adam(0.01), c.CLASSES)
    assert kinds(report) == ["label_leak"] * bool(columns)
    assert not columns or f"np.delete(X, {columns}, axis=1)" in report.findings[0].cure


def test_a_link_that_the_network_misses_is_still_a_link():
    def ring():
        X = np.random.default_rng(0).normal(size=(800, 2))
        return recipes.shared_out(X, (np.square(X).sum(1) > 1.4).astype(int))

    assert kinds(check(ring, c.dense(1), c.adam(0.01), c.YES_OR_NO)) == []


def test_targets_that_are_all_the_same():
    report = check(lambda: c.blobs()._replace(y=np.zeros(600)), c.dense(8, 1), c.adam(0.01), "mse")
    assert kinds(report) == ["no_signal"] and "same target" in report.findings[0].evidence


def test_a_leak_is_told_from_an_exercise_by_the_other_columns(rng):
    X = rng.normal(size=(400, 3))
    linked = np.column_stack([X[:, 0], X[:, 1:] + X[:, :1]])
    graded = np.column_stack([np.clip(np.rint(2 * X[:, 0]), 0, 4), linked[:, 1:]])
    clusters = np.column_stack([X[:, 0] + 3 * np.sign(X[:, 0]), linked[:, 1:]])
    for inputs, y, loss, is_leak in [
        (X, 2 * X[:, 0] + 1, "mse", False),
        (linked, 2 * X[:, 0] + 1, "mse", True),
        (X, X[:, 0] > 0, c.YES_OR_NO, False),
        (linked, X[:, 0] > 0, c.YES_OR_NO, True),
        (graded, graded[:, 0] > 0, c.YES_OR_NO, True),
        (clusters, X[:, 0] > 0, c.YES_OR_NO, False),
    ]:
        report = check(
            lambda inputs=inputs, y=y: recipes.shared_out(inputs, y), c.dense(1), c.adam(0.03), loss
        )
        assert kinds(report) == ["label_leak"] * is_leak


def test_several_targets_are_scaled_one_by_one(rng):
    X = rng.normal(size=(400, 3))
    recipe = Recipe(
        "",
        "",
        lambda: recipes.shared_out(X, (X[:, :2] + 3) * [1e5, 0.1]),
        c.dense(16, 2),
        c.adam(0.01),
        "mse",
    )
    model = recipes.compiled(recipe, data := recipe.data())
    assert "/ y.std(0)" in recipes.train(recipe, model, data)[0]
    (finding,) = recipes.check(recipe, model, data).findings
    assert "/ y.std(0)" in finding.cure and recipes.helps(recipe, model, [finding])


def test_a_layer_that_the_gradient_cannot_reach_is_named():
    cut = nn.Activation(lambda x: tg.Tensor(np.maximum(x.numpy(), 0)))
    report = check(c.digits, lambda: [nn.Dense(25), cut, nn.Dense(10)], c.adam(1e-4), c.CLASSES, epochs=3)
    assert (report.findings[0].kind, report.findings[0].layer) == ("vanishing_gradients", "dense")
    assert ".numpy()" in report.findings[0].cure


@pytest.mark.filterwarnings("ignore::tinygrad_edu.MistakeWarning")
def test_what_the_latest_fit_did_is_taken_into_account():
    X, y, *_ = c.sorted_split()
    model = tg.Sequential(c.dense(25, 15, 10)())
    model.compile(nn.Adam(0.03), c.CLASSES)
    model.fit(X, y, epochs=3, shuffle=False, verbose=0)
    report = tg.checkup(model, X, y)
    assert not report.findings and "shuffle=False" in report.summary

    X, y, *_ = c.blobs(2, 1, 2000)
    X, y = X[(y == 0) | (np.arange(len(y)) % 30 == 0)], y[(y == 0) | (np.arange(len(y)) % 30 == 0)]
    model = tg.Sequential([nn.Dense(1)])
    model.compile(nn.Adam(0.03), c.YES_OR_NO)
    model.fit(X, y, epochs=20, class_weight={1: 30}, verbose=0)
    report = tg.checkup(model, X, y)
    assert report.loss < 0.8 * report.guessing and "weighted by class" in report.summary

    model = tg.Sequential([nn.Dense(8), nn.BatchNormalization(), nn.Activation("relu"), nn.Dense(1)])
    model.compile(nn.Adam(), c.YES_OR_NO)
    assert "batches of one example" in tg.checkup(model, X[:64], y[:64], batch_size=1).summary


def test_a_validation_set_that_is_only_sixteen_times_too_large():
    data = c.digits()._replace(X_cv=c.digits(1).X_cv)
    recipe = Recipe("", "", lambda: data, c.dense(25, 10), c.adam(), c.CLASSES, validates=True)
    report = recipes.check(recipe, recipes.compiled(recipe, data), data)
    assert kinds(report) == ["mismatched_sets"] and "scale of X" in report.findings[0].trial


def test_a_higher_rate_that_only_memorizes_faster_is_no_cure():
    report = check(lambda: c.faint(400, 30), c.dense(64, 1), c.sgd(0.003), c.YES_OR_NO, epochs=30)
    assert min(report.learning_rates.values()) < 0.1 and "learning_rate_too_low" not in kinds(report)


def test_the_jitter_of_noisy_data_is_not_blamed_on_the_rate():
    for seed in 0, 2, 5:
        tg.set_seed(seed)
        model = tg.Sequential([nn.Input((5,)), *c.dense(8, 1)()])
        model.compile(nn.SGD(0.03, 0.9), "mse")
        assert kinds(tg.checkup(model, *c.curve(noise=1.5, m=400)[:2])) == []


def test_an_innocent_suspect_is_not_reported_beside_the_cause():
    layers = c.dense(25, 10, kernel_regularizer=nn.L2(0.008))
    assert kinds(check(c.digits, layers, c.adam(1e-6), c.CLASSES)) == ["learning_rate_too_low"]


def test_held_out_rows_that_are_easy_by_luck_do_not_make_a_mismatch():
    (recipe,) = (each for each in held_out.BROKEN if each.causes == "overfitting")
    model = recipes.compiled(recipe, data := recipe.data())
    recipes.train(recipe, model, data)
    assert kinds(recipes.check(recipe, model, data)) == ["overfitting"]
