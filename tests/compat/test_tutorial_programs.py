"""The programs in tutorials/ give on compat what they gave on the real TensorFlow."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

FOLDER = Path(__file__).parent / "tutorials"
EXPECTED = json.loads((FOLDER / "tensorflow.json").read_text())
ON_COMPAT = """
import runpy, sys, warnings
from tinygrad_edu import MistakeWarning, compat
compat.install()
warnings.simplefilter("error", MistakeWarning)
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    path = tmp_path_factory.mktemp("compat") / "results.json"
    done = subprocess.run(
        [sys.executable, "-c", ON_COMPAT, FOLDER / "programs.py", path], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "Epoch 4: saving model to" in done.stdout
    return json.loads(path.read_text())


def test_the_record_is_from_the_real_one_and_has_every_program(results):
    assert "tinygrad" in results["version"] and "tinygrad" not in EXPECTED["version"]
    assert list(results) == list(EXPECTED)


@pytest.mark.parametrize("program", list(EXPECTED)[1:])
def test_a_program(results, program):
    for name, expected in EXPECTED[program].items():
        assert_allclose(results[program][name], expected, rtol=1e-4, atol=1e-5, strict=True, err_msg=name)
