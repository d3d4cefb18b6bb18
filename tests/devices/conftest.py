import sys

import pytest

from tests.devices import stand_in


@pytest.fixture(params=["stand-in", "cupy"])
def cupy(request, monkeypatch):
    if request.param == "stand-in":
        monkeypatch.setitem(sys.modules, "cupy", stand_in)
        return stand_in
    real = pytest.importorskip("cupy")
    if not real.cuda.is_available():
        pytest.skip("CuPy finds no GPU")
    return real
