import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tinygrad_edu import trees
from tinygrad_edu.trees import recursive
from tinygrad_edu.trees.nodes import LEAF


def as_questions(model, node=0):
    nodes = model.tree_
    if nodes.feature[node] == LEAF:
        return model.classes_[nodes.value[node].argmax()]
    sides = (as_questions(model, nodes.left[node] + side) for side in (0, 1))
    return nodes.feature[node], pytest.approx(nodes.threshold[node]), *sides


@given(st.integers(0, 999), st.integers(1, 30), st.sampled_from([0, 1, 3, None]), st.booleans())
def test_the_fast_tree_is_the_recursive_one(seed, rows, depth, with_ties):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(rows, 3)), rng.choice(["a", "b", "c"], rows)
    X = (2 * X).round() + 0.25 if with_ties else X
    plain = recursive.grow(X, y, np.inf if depth is None else depth)
    fast = trees.DecisionTreeClassifier(max_depth=depth).fit(X, y)
    assert plain == as_questions(fast)
    new = np.vstack([X, rng.normal(size=(20, 3))])
    assert [recursive.predict(plain, x) for x in new] == fast.predict(new).tolist()


def test_a_worked_example():
    X, y = np.array([[7.0], [9], [15], [20]]), np.array(["cat", "cat", "dog", "dog"])
    assert recursive.grow(X, y) == (0, 12, "cat", "dog")
