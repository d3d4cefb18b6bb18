"""Classes by name, probabilities, and networks inside scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tests.tables.forms import network, trained
from tinygrad_edu import evaluation, nn

X, NUMBERS = tg.data.make_blobs(classes=3)
NAMES = np.array(["ant", "bee", "cow"])
SETUPS = {
    "sparse": (3, 3, nn.SparseCategoricalCrossentropy, lambda y: y),
    "one-hot": (3, 3, nn.CategoricalCrossentropy, lambda y: np.eye(3)[y]),
    "a sigmoid for each": (3, 3, nn.BinaryCrossentropy, lambda y: np.eye(3)[y]),
    "yes or no": (2, 1, nn.BinaryCrossentropy, lambda y: y),
}


@pytest.mark.parametrize("setup", SETUPS)
def test_names_train_as_their_numbers_do(setup):
    classes, outputs, loss, as_targets = SETUPS[setup]
    y = NUMBERS % classes
    by_name = trained(
        X, list(NAMES[y]), network(outputs, loss), class_weight={"bee": 3}, validation_split=0.1
    )
    by_number = trained(
        X, as_targets(y), network(outputs, loss), sample_weight=np.where(y == 1, 3, 1), validation_split=0.1
    )
    logits = by_number.predict(X).astype(float)
    assert_allclose(by_name.predict(X), logits, atol=1e-5)
    assert by_name.evaluate(X, NAMES[y]) == pytest.approx(by_number.evaluate(X, as_targets(y)), rel=1e-4)

    if loss is nn.BinaryCrossentropy:
        expected = 1 / (1 + np.exp(-np.hstack([-logits, logits]) if outputs == 1 else -logits))
    else:
        expected = np.exp(logits) / np.exp(logits).sum(1, keepdims=True)
    for model, labels in (by_name, NAMES[:classes]), (by_number, np.arange(classes)):
        assert_array_equal(model.classes_, labels)
        assert_allclose(model.predict_proba(X), expected, atol=1e-5)
        assert_array_equal(model.predict_classes(X), labels[expected.argmax(1)])
    assert by_name.score(X, NAMES[y]) == by_name.score(X, as_targets(y)) == np.mean(expected.argmax(1) == y)


def test_booleans_several_labels_and_balanced_weights():
    yes = trained(X, NUMBERS == 1, network(1, nn.BinaryCrossentropy), class_weight="balanced")
    assert yes.predict_classes(X).dtype == bool
    weights = len(X) / 2 / np.bincount(NUMBERS == 1)[(NUMBERS == 1).astype(int)]
    by_hand = trained(X, NUMBERS == 1, network(1, nn.BinaryCrossentropy), sample_weight=weights)
    assert_allclose(yes.predict(X), by_hand.predict(X), atol=1e-5)
    several = trained(X, X > 0, network(2, nn.BinaryCrossentropy))
    assert_array_equal(several.predict_classes(X), several.predict(X) > 0)


def test_spare_outputs_are_flagged_and_never_chosen():
    with pytest.warns(tg.MistakeWarning, match="5 outputs, but y has only 3"):
        model = trained(X, NAMES[NUMBERS], network(5), epochs=0)
    assert_allclose(model.predict_proba(X).sum(1), 1)
    assert_array_equal(model.predict_classes(X), NAMES[model.predict(X)[:, :3].argmax(1)])


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda y: trained(X, y, network(2)), r"3 classes.*nn.Dense\(3\)"),
        (lambda y: trained(X, y, network(1, nn.BinaryCrossentropy)), "3 classes.*1 output"),
        (lambda y: trained(X, y, network(1, "mse")), "not known to classify"),
        (lambda y: trained(X, y, class_weight={"Bee": 2}), "The classes are.*'bee'"),
        (lambda y: trained(X, y).evaluate(X, np.char.upper(y)), "If 'ANT' means 'ant'"),
        (lambda y: trained(X, NUMBERS).evaluate(X, y), "not been trained on classes with names"),
        (lambda y: trained(X, NUMBERS, network(1, "mse")).predict_proba(X), "for a classifier"),
        (lambda y: network().predict_classes(X), "learnt nothing yet"),
    ],
)
def test_mistakes(action, message):
    with pytest.raises(ValueError, match=message):
        action(NAMES[NUMBERS])


def test_a_failed_fit_forgets_its_labels_and_a_subclass_keeps_its_own_attributes():
    model = network()
    with pytest.raises(ValueError, match="4 classes"):
        trained(X, ["dog", *NAMES[NUMBERS][1:]], model)
    assert_array_equal(trained(X, NAMES[NUMBERS], model).classes_, NAMES)
    assert not hasattr(network(), "classes_")
    model.classes_ = model.score = 7
    assert model.classes_ == model.score == 7


@pytest.mark.parametrize("setup", SETUPS)
def test_the_auc_metric_is_scikit_learns(setup, rng):
    metrics = pytest.importorskip("sklearn.metrics")
    classes, outputs, loss, as_targets = SETUPS[setup]
    noisy, y, model = X + rng.normal(0, 3, X.shape), NUMBERS % classes, network(outputs, loss)
    model.compile(loss=model.loss, metrics=["auc"])
    trained(noisy, as_targets(y), model, callbacks=[tg.training.EarlyStopping("auc")])
    expected = metrics.roc_auc_score(np.eye(classes)[y], model.predict_proba(noisy))
    assert model.evaluate(noisy, as_targets(y))[1] == pytest.approx(expected)


def test_a_network_ends_a_pipeline():
    pytest.importorskip("sklearn")
    from sklearn.base import clone
    from sklearn.model_selection import KFold, cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    def make():
        model = tg.Sequential([nn.Dense(3, kernel_initializer="zeros")])
        model.compile(nn.Adam(0.1), nn.SparseCategoricalCrossentropy(from_logits=True))
        return make_pipeline(StandardScaler(), model)

    y, options = NAMES[NUMBERS], {"sequential__epochs": 2, "sequential__shuffle": False}
    pipeline = make().fit(X, y, **options)
    assert_array_equal(pipeline.classes_, NAMES)
    assert_array_equal(pipeline.predict_proba(X), pipeline[-1].predict_proba((X - X.mean(0)) / X.std(0)))
    assert "Sequential" in pipeline._repr_html_()
    theirs = cross_val_score(make(), X, y, cv=KFold(3, shuffle=True, random_state=0), params=options)
    assert theirs.min() > 0.8
    assert_allclose(1 - evaluation.cross_validate(make, X, y, 3, fit_options=options).cv_errors, theirs)
    assert cross_val_score(make(), X, y, scoring="roc_auc_ovr", params=options).min() > 0.9
    assert len(evaluation.error_analysis(pipeline, X, y).indices) == round(
        len(y) * (1 - pipeline.score(X, y))
    )
    with pytest.raises(ValueError, match="has been trained"):
        clone(pipeline)


def test_sigmoids_that_fit_never_trained_are_each_a_yes_or_no():
    model = tg.Sequential([nn.Input((1,)), nn.Dense(3)])
    model.set_weights([[[2, 1, -1]], [0, 0, 0]])
    model.compile(loss=nn.BinaryCrossentropy(from_logits=True))
    assert model.predict_classes([[1]]).tolist() == [[1, 1, 0]]
