import numpy as np
import pytest

import tinygrad_edu as tg
from tests.viz.reading import worked_example


@pytest.mark.parametrize("backward", [True, False])
def test_the_worked_example(backward):
    J, w = worked_example(backward)
    explanation = tg.explain(J, w)
    assert "∂J/∂w = ∂J/∂v₁ × ∂v₁/∂w = 2 × (−2) = −4" in str(explanation)
    assert "∂J/∂w = 0.5 × 4 × 1 × 1 × (−2) = −4" in str(explanation)
    assert explanation.measured == pytest.approx(0.5 * (2.001 * -2 + 6) ** 2 - 2, rel=1e-9)
    assert w.grad == (-4 if backward else None)


def test_the_nudge_is_measured_so_it_exposes_a_wrong_rule():
    @tg.Op.define()
    def triple(x):
        return 3 * x

    triple.rule("x")(lambda g, y, x: 7 * g)
    x = tg.Tensor(1.0, True)
    explanation = tg.explain(triple(x), x)
    assert (explanation.gradient, explanation.measured) == (7, pytest.approx(0.003))


def test_the_text_grows_with_the_nodes_though_the_paths_double():
    y = x = tg.Tensor(1.0, True)
    for _ in range(60):
        y = y + y
    explanation = tg.explain(y, x, max_steps=100)
    assert explanation.gradient == 2.0**60
    assert str(explanation).count("is a sum") == 60
    assert len(tg.explain(y, x, max_steps=4).lines) < 30


def test_arrays_get_rules_and_shapes_and_a_freed_graph_says_so():
    X, W = np.ones((20, 30)), tg.Tensor(np.ones((30, 4)), True)
    loss = tg.relu(X @ W).sum()
    assert "∂loss/∂W = Xᵀ @ g    shape (30, 4)" in str(tg.explain(loss, W))
    assert tg.explain(loss, W).measured == pytest.approx(0.02)
    loss.backward()
    assert tg.explain(loss, W).measured is None
    assert "retain_graph" in str(tg.explain(loss, W))


def test_a_freed_index_is_not_replayed():
    x = tg.Tensor(np.ones(3), True)
    total = x[np.zeros(100, int)].sum()
    total.backward()
    assert tg.explain(total, x).measured is None


def test_an_unrelated_input_has_gradient_zero():
    a, b = tg.Tensor(1.0, True), tg.Tensor(2.0, True)
    assert "not computed from b" in str(tg.explain(a * 2, b))


def test_a_notebook_gets_fractions_and_names_stay_text():
    x = tg.Tensor(1.0, True, name="<script>")
    page = tg.explain(x * 2, x)._repr_html_()
    assert "<script>" not in page
    assert "∂<i>&lt;script&gt;</i>" in page


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("value", "words"),
    [
        (2.0, "J is not a finite number here"),
        (0.9995, "Raise x by 0.001 and J is no longer a finite number"),
        (0.0, "Raise x by 0.001 and J falls by about 0.0005"),
    ],
)
def test_a_result_with_no_value_is_told_from_a_nudge_that_goes_too_far(value, words):
    x = tg.Tensor(value, True)
    J = np.sqrt(1 - x)
    assert str(tg.explain(J, x)).splitlines()[-1].startswith(words)


def test_a_corner_is_pointed_out_and_every_name_is_defined():
    w, X = tg.Tensor(0.0, True), np.ones(3)
    assert "They disagree" in str(tg.explain(tg.relu(w), w))
    text = str(tg.explain((X + w).sum(), w))
    assert "disagree" not in text
    assert "  X    shape (3,)" in text
    assert "g, summed to one number" in text


def test_a_dense_layer_is_one_step_unless_you_hold_its_product():
    class Keeping(tg.nn.Dense):
        def call(self, x):
            self.product = x @ self.kernel
            return self.product + self.bias

    X, usual, keeping = np.ones((2, 3)), tg.nn.Dense(1), Keeping(1)
    assert "z⁽¹⁾ = X @ W⁽¹⁾ + b⁽¹⁾" in str(
        tg.explain(usual(tg.Tensor(X, name="X", dtype="f4")).sum(), usual.kernel)
    )
    assert tg.explain(keeping(X).sum(), keeping.product).gradient.tolist() == [[1], [1]]
