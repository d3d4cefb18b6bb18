"""Where CuPy differs from NumPy, by its source. The stand-in and the real one both take these tests."""

import numpy as np
import pytest

pytestmark = pytest.mark.device


@pytest.fixture
def x(cupy):
    return cupy.asarray(np.arange(3.0))


@pytest.mark.parametrize(
    "action",
    [
        lambda x: np.asarray(x),
        lambda x: x + np.ones(3),
        lambda x: x + [1, 2, 3],  # noqa: RUF005
        lambda x: np.add.at(x, (x.astype(int),), x),
        lambda x: np.where(True, x, 0),
        lambda x: np.clip(1.0, x, 5),
        lambda x: x.__setitem__(slice(2), [1.0, 2.0]),
        lambda x: x.__setitem__(slice(2), np.ones(2)),
        lambda x: np.linalg.solve(np.diag(x + 1), np.ones_like(x, shape=(2, 3, 1))),
        lambda x: x[3],
    ],
)
def test_what_it_refuses(x, action):
    with pytest.raises((TypeError, ValueError, AttributeError, IndexError)):
        action(x)


def test_what_it_permits(cupy, x):
    assert x[[1, 3, -4]].get().tolist() == [1, 0, 2]
    x[[1, 3]] = [7.0, 8.0]
    cupy.add.at(x, (np.array([2, 2]),), 1.0)
    assert x.get().tolist() == [8, 7, 4]
    np.copyto(np.broadcast_to(x, x.shape), 5.0)
    assert x.get().tolist() == [5, 5, 5]
