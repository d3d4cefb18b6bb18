"""What a failure says, and that any correct way of writing an answer passes."""

import importlib
import sys

import numpy as np
import pytest

import tinygrad_edu as tg
from tinygrad_edu.exercises import check
from tinygrad_edu.exercises.catalogue import SOLUTIONS, find
from tinygrad_edu.exercises.checker import run_milestone
from tinygrad_edu.exercises.importing import importing_from

KAHN = """
def in_order(result):
    users, found = {id(result): 0}, [result]
    for node in found:
        for source in node.inputs:
            if id(source) not in users:
                found.append(source)
            users[id(source)] = users.get(id(source), 0) + 1
    order = [result]
    for node in order:
        for source in node.inputs:
            users[id(source)] -= 1
            if not users[id(source)]:
                order.append(source)
    return tuple(reversed(order))
"""
IN_PLACE = """
def nudge_gradient(f, x, step=1e-5):
    found = []
    for i in range(x.size):
        x.flat[i] += step
        up = f(x)
        x.flat[i] -= 2 * step
        found.append((up - f(x)) / 2 / step)
        x.flat[i] += step
    return np.reshape(found, x.shape)
"""
OTHER_WAYS = [
    ("dense", "return X @ W + b", "return [list(dense_loop(row, W, b)) for row in X]"),
    ("dense", "(X: np.ndarray, W: np.ndarray, b", "(inputs, W, b", "X @ W", "np.dot(inputs, W)"),
    ("softmax", "np.exp(Z - Z.max(axis=1, keepdims=True))", "np.exp(Z.T - np.logaddexp.reduce(Z, 1)).T"),
    ("losses", "np.log(yhat)", "np.log(yhat + 1e-12)"),
    ("choosing", "rng.permutation(m)", "np.argsort(np.random.default_rng().random(m))"),
    ("precision", "/ (P + R) if P + R else 0.0", "/ (P + R + 1e-12)"),
    ("entropy", "return left, right", "return [np.array(left[::-1], int), np.array(right, int)]"),
    ("tree", "int(np.argmax(gains))", "len(gains) - 1 - np.argmax(gains[::-1])", ">= 0.5", "> 0.5"),
    ("tree", "return int(y[node_indices].mean() >= 0.5)", "return y[node_indices].mean() >= 0.5"),
    ("nudging", "    return gradient\n", f"    return gradient\n{IN_PLACE}"),
    (
        "node",
        "record(np.subtract, self, other)",
        "self + -1 * other",
        "multiply, other, self",
        "multiply, self, other",
    ),
    ("order", "    return order\n", f"    return order\n{KAHN}"),
    ("rules", "[g / b, -g * a / b**2]", "(g / b, -g * y / b)"),
    ("backward", "    J.grad = ", "    for each in in_order(J): each.grad = 0 * each.grad\n    J.grad = "),
    ("sums", "g * np.ones(a.shape)", "np.broadcast_to(g, a.shape)"),
    ("matmul", "a.mT @ g", "np.einsum('smn,smp->np', a, g) if a.ndim > b.ndim else a.swapaxes(-1, -2) @ g"),
    ("activations", "(a > 0)", "(a >= 0)"),
    (
        "layer",
        "rng.normal(0, np.sqrt(2 / n_in), size=(n_in, n_out))",
        "rng.uniform(-1, 1, (n_in, n_out)) * (6 / n_in) ** 0.5",
    ),
    ("regularization", "rng.random(A.value.shape) >= rate", "rng.binomial(1, 1 - rate, A.value.shape)"),
    ("adam", "(np.sqrt(v_hat) + EPSILON)", "np.sqrt(v_hat + EPSILON**2)"),
    ("training", "parameter.grad = np.zeros(parameter.value.shape)", "parameter.grad.fill(0)"),
    ("training", "parameter.grad = np.zeros(parameter.value.shape)", "parameter.grad[...] = 0"),
    ("adam", "+ EPSILON)", "+ EPSILON / np.sqrt(1 - BETA_2**self.t))"),
    ("attention", "-1e9", "-np.inf"),
    (
        "dense",
        "import numpy as np",
        "import dataclasses, numpy as np\n@dataclasses.dataclass\nclass A: x: 'int'",
    ),
]


@pytest.mark.parametrize("way", OTHER_WAYS, ids=lambda way: way[0])
def test_another_correct_way_passes(way, checked, edited):
    for seed in range(4):
        finding = checked(way[0], edited(*way), seed)
        assert finding.passed, finding.message


def test_a_right_answer_that_overflows_on_the_way_passes_with_a_remark(checked, edited):
    finding = checked("softmax", edited("softmax", "return np.where(", "return 1 / (1 + np.exp(-z))  # "))
    assert (
        finding.passed and "overflow" in finding.message and "return 1 / (1 + np.exp(-z))" in finding.message
    )


@pytest.mark.parametrize(
    "saved", [lambda s: s.replace("\n", "\r\n").encode(), lambda s: s.encode("utf-8-sig")]
)
def test_a_file_from_a_windows_editor_passes(saved, checked, edited):
    assert checked("dense", saved(edited("dense") + "# café\n")).passed


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_file_in_another_encoding_is_told_the_cure(encoding, checked, edited):
    assert "save it as UTF-8" in checked("dense", (edited("dense") + "'café'\n").encode(encoding)).message


def test_a_failure_gives_the_smallest_input_and_shapes_before_values(checked, edited):
    message = checked("dense", edited("dense", "X @ W + b", "(X @ W + b).T + 1 * (W.size > 1)")).message
    parts = [
        "Right so far: dense_loop",
        "wrong shape",
        "X, shape (1, 2)",
        "the shape (1, 2), and got the shape (2, 1)",
    ]
    places = [message.index(part) for part in [*parts, "    expected,", "    got,"]]
    assert places == sorted(places)


def test_an_error_points_at_the_learners_line_and_shows_what_was_printed(checked, edited):
    source = edited("dense", "return X @ W + b", "print('here'); return np.linalg.multi_dot([X, W[:1]]) + b")
    message, line = checked("dense", source).message, len(source.splitlines())
    assert f"c1_dense.py, line {line}, in dense:\n    print('here'); return" in message
    assert "X is (1, 2)" in message and "printed:\nhere\n" in message + "\n" and "linalg.py" not in message


def test_an_exit_outside_any_function_is_shown_its_line(checked, edited):
    found = checked("dense", edited("dense") + "raise SystemExit(0)\n")
    assert not found.passed and "before anything could be checked" in found.message
    assert "raise SystemExit(0)" in found.message and "Something calls exit()" in found.message


def test_a_misspelt_name_is_not_blamed_on_the_input(checked, edited):
    message = checked(
        "tree", edited("tree", "or max_depth == 0", "or depth == 0", "feature == -1", "0")
    ).message
    assert "NameError" in message and "stopping rule" not in message


def test_an_error_deep_in_earlier_files_also_shows_the_line_in_hand(solve, edited, tmp_path):
    (solve(tmp_path) / "e16_adam.py").write_text(edited("adam", "y_batch) +", "y) +"))
    message = run_milestone(find("adam"), tmp_path, [], 0).message
    assert "IndexError" in message and "in cost:\n    return cross_entropy(network(X_batch), y)" in message


def test_inputs_are_fresh_unless_a_seed_is_given():
    def dense(X, W, b):
        return X

    assert check(dense, seed=1).message == check(dense, seed=1).message
    assert len({check(dense).message for _ in range(4)}) > 1


def test_a_notebook_can_check_a_function_by_any_name():
    before, profiler = (list(sys.path), list(sys.meta_path)), sys.getprofile()
    result = check(lambda X, W, b: X @ W + b, "dense")
    assert result and result.name == "dense" and "nn" in repr(result)
    assert not check(tg.sigmoid) and "lets tinygrad_edu do the work" in check(tg.sigmoid).message
    assert (sys.path, sys.meta_path) == before and sys.getprofile() is profiler
    with pytest.raises(ValueError, match="Did you mean 'softmax'"):
        check(lambda Z: Z, "softmx")
    with pytest.raises(TypeError, match="no quotation marks"):
        check("softmax")
    with pytest.raises(ValueError, match="nothing to draw"):
        result.draw()


def test_an_unknown_name_is_offered_choices_that_differ_only_in_case():
    with pytest.raises(ValueError, match="The choices are") as refusal:
        check(lambda: None, "layer")
    assert {"dense", "Dense"} <= set(str(refusal.value).rstrip(".").split(": ")[-1].split(", "))


def test_a_notebook_can_check_a_class_with_no_earlier_file():
    class GradientDescent:
        def __init__(self, parameters, rate):
            self.parameters, self.rate = parameters, rate

        def step(self):
            for each in self.parameters:
                each.value = each.value - self.rate * each.grad

    assert check(GradientDescent) and "e03_node" not in sys.modules


def test_a_notebook_is_checked_with_its_own_nodes():
    cells = {"__name__": "notebook"}
    exec((SOLUTIONS / "e03_node.py").read_text(), cells)
    exec("def dropout(A, p, on, rng): return A * (rng.random(A.value.shape) >= p * on) / (1 - p * on)", cells)
    assert all(check(cells[name]) for name in ["Node", "record", "dropout"])


def red_nodes(picture):
    return [line.split()[0] for line in picture.source.splitlines() if 'color="#c81e1e"' in line]


def test_only_the_first_wrong_node_is_drawn_in_red(checked, edited):
    picture = checked("by_hand", edited("by_hand", "dJ_dd * 1", "dJ_dd * 3")).picture()
    assert red_nodes(picture) == ["a"] and picture.source.count("should be") == 4  # a, c, b and w
    assert red_nodes(checked("backward", edited("backward", "grad +=", "grad =")).picture()) == ["x"]
    assert red_nodes(check(lambda g, y, a, b: [g, g], "subtract_rule").draw()) == ["b"]


def test_the_solutions_engine_agrees_with_the_librarys(rng):
    X, y = rng.normal(size=(6, 4)), rng.integers(0, 3, 6)
    with importing_from(SOLUTIONS):
        mine = importlib.import_module("e14_training")
        network = mine.Network([4, 5, 3], rng)
        mine.backward(mine.cross_entropy(network(X), y))
    W1, b1, W2, b2 = theirs = [tg.Tensor(node.value, requires_grad=True) for node in network.parameters]
    tg.softmax_cross_entropy(tg.relu(X @ W1 + b1) @ W2 + b2, y).backward()
    for node, tensor in zip(network.parameters, theirs, strict=True):
        np.testing.assert_allclose(node.grad, tensor.grad, atol=1e-12)
