import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tinygrad_edu as tg
from tinygrad_edu import nn
from tinygrad_edu.autograd.graph import ancestors
from tinygrad_edu.compiler.differentiation import with_gradients
from tinygrad_edu.compiler.from_graph import from_graph
from tinygrad_edu.compiler.tracing import trace


@pytest.mark.parametrize("optimizer", [nn.Adam(0.1), nn.RMSprop(0.1), nn.SGD(0.1, 0.9, True)], ids=repr)
def test_one_program_holds_a_whole_training_step(optimizer, rng):
    """Draws, masks, labels, batch statistics, the penalty, the backward pass and the update."""
    layers = [nn.RandomRotation(0.1), nn.Conv2D(2, 2, activation="relu"), nn.BatchNormalization()]
    layers += [
        nn.MaxPooling2D(),
        nn.Flatten(),
        nn.Dropout(0.3),
        nn.Dense(3, "softmax", kernel_regularizer="l2"),
    ]
    model = tg.Sequential([nn.Input((5, 5, 1)), *layers]).astype("float64")
    model.compile(optimizer, "sparse_categorical_crossentropy")
    twin, count, kinds = copy.deepcopy(model), len(model.weights), len(optimizer._average_names)
    twin._design_checked = True

    def step(X, y, sample_weight, t, *state):
        for weight, traced in zip(twin.weights, state, strict=False):
            weight._become(traced)
        loss = twin.loss(y, twin(tg.Tensor._wrap(X), training=True), sample_weight) + twin.penalty()
        loss.backward()
        averages, new_averages = iter(state[count:]), []
        for p in twin.parameters():
            p.data, *new = optimizer.update(p.data, p.grad, t, *(next(averages) for _ in range(kinds)))
            new_averages += new
        return [loss.data, *(weight.data for weight in twin.weights), *new_averages]

    def batch():
        return rng.normal(size=(6, 5, 5, 1)), rng.integers(3, size=6), rng.uniform(size=6)

    state = [*model.get_weights(), *(np.zeros(p.shape) for p in model.parameters() for _ in range(kinds))]
    program, doubts = trace(step, *batch(), 1, *state)
    assert doubts == []
    for t in 1, 2, 3:
        data = batch()
        tg.set_seed(t)
        loss, *state = program.run(*data, t, *state)
        tg.set_seed(t)
        assert_allclose(loss, model.train_step(data)["loss"], rtol=1e-10)
        for found, expected in zip(state, model.get_weights(), strict=False):
            assert_allclose(found, expected, atol=1e-7)


def test_a_differentiated_program_runs_and_dead_steps_go():
    a, b, unused = tg.Tensor(np.ones((2, 1)), True), tg.Tensor(np.ones(3), True), tg.Tensor(1.0, True)
    J = (a * b + a).sum() + unused
    program, values, _ = from_graph([node for node in ancestors(J._node) if node.op], J._node)
    both_ways = with_gradients(program, [values[a._node], values[b._node]])
    lean = both_ways.without_dead_steps()
    assert len(lean.steps) == len(both_ways.steps) - 1
    value, da, db = lean.run(np.array([[1.0], [2]]), np.array([1.0, 2, 3]), np.array(0.0))
    assert (value, da.tolist(), db.tolist()) == (27, [[9], [9]], [3, 3, 3])
