import io

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tinygrad_edu as tg
from tinygrad_edu import evaluation, nn, trees, viz


def rendered(figure):
    figure.savefig(io.BytesIO(), format="png", dpi=40)
    return figure.axes


def curves(axes):
    return {line.get_label(): line.get_ydata() for line in axes.lines}


def test_history_with_and_without_the_penalty():
    X, y = tg.data.make_blobs(60, 2)
    model = tg.Sequential([nn.Dense(1, "sigmoid", kernel_regularizer="l2")])
    model.compile(loss="binary_crossentropy", metrics=["accuracy"])
    history = model.fit(X, y, epochs=3, validation_split=0.2, verbose=0)
    loss, accuracy = rendered(tg.plot(history))
    assert_allclose(curves(loss)["validation, no penalty"], history.history["val_data_loss"])
    assert_allclose(curves(accuracy)["training"], history.history["accuracy"])


@pytest.mark.parametrize(
    ("lambdas", "scale"), [([1, 2, 3], "linear"), ([0.001, 0.1, 10], "log"), ([0, 0.001, 10], "symlog")]
)
def test_a_selection_marks_the_baseline_and_the_choice(rng, lambdas, scale):
    x = rng.normal(size=50)
    result = evaluation.select_model(
        lambda each: evaluation.PolynomialRegression(2, each), lambdas, evaluation.split(x, x**2), verbose=0
    )
    (axes,) = rendered(tg.plot(result, baseline=0.25))
    assert axes.get_xscale() == scale
    assert_allclose(curves(axes)["cross-validation"], result.cv_errors)
    assert_allclose(curves(axes)["baseline"], 0.25)
    assert_allclose(curves(axes)[f"chosen: {lambdas[0]}"], result.cv_errors.min())


def test_labels_are_never_read_as_mathematics():
    (axes,) = rendered(tg.plot(evaluation.confusion_matrix(["$a^$", "b", "b"], ["b", "b", "b"])))
    assert [text.get_text() for text in axes.texts] == ["0", "1", "0", "2"]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("predicted", "actual")


def test_thresholds_diagnoses_and_gains():
    choice = evaluation.best_threshold([0, 1, 0, 1], [0.1, 0.4, 0.6, 0.9])
    assert_allclose(curves(rendered(tg.plot(choice))[0])["recall"], [1, 1, 0.5, 0.5])
    (axes,) = rendered(tg.plot(evaluation.diagnose(1, 2, 4)))
    assert [bar.get_height() for bar in axes.patches] == [1, 2, 4]
    X, y = [[0, 1], [1, 1]], [0, 1]
    (axes,) = rendered(tg.plot(trees.DecisionTreeClassifier().fit(X, y).gain_table(X, y)))
    assert [bar.get_width() for bar in axes.patches] == [1, 0]


def test_errors_are_a_gallery_for_images_and_bars_for_a_table():
    for (X, y), has_images in (tg.data.load_digits(), True), (tg.data.load_penguins(), False):
        errors = evaluation.error_analysis(trees.DecisionTreeClassifier(max_depth=1).fit(X, y), X, y)
        first = rendered(tg.plot(errors))[0]
        if has_images:
            assert first.get_title() == f"{errors.predicted[0]}\nis really {errors.actual[0]}"
        else:
            assert first.patches[0].get_width() == errors.confusions[0][2]


def test_the_boundary_lies_where_the_model_changes_its_mind():
    X, y = np.array([[0.0, 0], [1, 1], [9, 0], [10, 1]]), ["a", "a", "b", "b"]
    (axes,) = rendered(viz.plot_decision_boundary(trees.DecisionTreeClassifier().fit(X, y), X, y))
    assert axes.collections[0].get_paths()[0].vertices[:, 0].max() == pytest.approx(5, abs=0.05)


def test_filters_and_feature_maps_are_the_models_own(rng):
    model, image = (
        tg.Sequential([nn.Input((6, 6, 1)), nn.Conv2D(2, 3, activation="relu")]),
        rng.normal(size=(6, 6, 1)),
    )
    assert_allclose(
        rendered(viz.plot_filters(model))[1].images[0].get_array(), model.get_weights()[0][..., 0, 1]
    )
    assert_allclose(
        rendered(viz.plot_feature_maps(model, image))[9].images[0].get_array(),
        model.predict([image])[0, ..., 1],
    )


def test_other_things_are_sent_to_draw():
    with pytest.raises(TypeError, match=r"tg\.draw"):
        tg.plot(tg.Tensor(1.0))


def test_many_classes_are_shown_in_groups_or_refused(rng):
    y = np.arange(1000)
    (image,) = tg.plot(tg.evaluation.confusion_matrix(y, y // 10 * 10)).axes[0].images
    expected = np.zeros((200, 200))
    expected[np.arange(200), np.arange(200) // 2 * 2] = 1
    assert (image.get_array() == expected).all()
    X = rng.normal(size=(1000, 2))
    with pytest.raises(ValueError, match="1,000 classes"):
        tg.viz.plot_decision_boundary(tg.trees.DecisionTreeClassifier().fit(X, y > 5), X, y)
