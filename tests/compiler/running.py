"""Running a written program as a user would, with nothing of the library."""

import ast
import sys

import numpy as np
from numpy.testing import assert_allclose

import tinygrad_edu as tg


def function_of(listing):
    tree, namespace = ast.parse(listing.source), {}
    for statement in ast.walk(tree):
        if isinstance(statement, ast.Import | ast.ImportFrom):
            module = getattr(statement, "module", None) or statement.names[0].name
            assert module == "numpy" or module in sys.stdlib_module_names
    exec(listing.source, namespace)
    return namespace["forward_and_backward"]


def assert_model_is_written(model, X, y, training=False, sizes=(1, 4, 9)):
    """It is written from the first three examples, and run on others, with other weights."""
    function, rng = (
        function_of(tg.to_python(model, X[:3], y[:3], training=training)),
        np.random.default_rng(1),
    )
    model(X[:1])
    for m in sizes:
        model.set_weights([w * rng.uniform(0.8, 1.2, w.shape) + 0.05 for w in model.get_weights()])
        extra = {"rng": np.random.default_rng(m)} if function.__defaults__ else {}
        value, gradients = function(X[-m:], y[-m:], *model.get_weights(), **extra)
        tg.set_seed(m)
        model.zero_grad()
        cost = model.loss(y[-m:], model(X[-m:], training=training)) + model.penalty()
        cost.backward()
        assert_allclose(value, cost.item(), rtol=1e-9)
        for found, weight in zip(gradients.values(), model.parameters(), strict=True):
            assert np.shape(found) == weight.shape
            assert_allclose(found, 0 if weight.grad is None else weight.grad, rtol=1e-7, atol=1e-10)
