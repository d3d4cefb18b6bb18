import math
import os
import re
import subprocess
import sys

import pytest

from tinygrad_edu.cli import main


def test_the_demo_learns_and_draws_with_nothing_on_the_path(tmp_path):
    command = [sys.executable, "-m", "tinygrad_edu", "demo", "--out", "pictures"]
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"PATH": ""}, capture_output=True, text=True, check=True
    )
    assert float(re.search(r"Test accuracy: ([\d.]+)%", done.stdout)[1]) >= 96
    assert "z⁽³⁾" in (tmp_path / "pictures/forward.svg").read_text(encoding="utf-8")
    assert done.stderr == ""


def test_importing_loads_no_other_library():
    code = "import sys; old = set(sys.modules); import tinygrad_edu; print(*set(sys.modules) - old)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert {name.split(".")[0] for name in loaded if name[0] != "_"} - sys.stdlib_module_names == {
        "numpy",
        "tinygrad_edu",
    }


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["0.5*(w*x+b-y)**2", "w=2", "x=-2", "b=8", "y=2"], "∂J/∂w = −4, ∂J/∂x = 4, ∂J/∂b = 2, ∂J/∂y = −2"),
        (
            ["J = ½ × (w·x + b − y)²", "w=2,", "x", "=", "−2", "b=8 y=2"],
            "∂J/∂w = −4, ∂J/∂x = 4, ∂J/∂b = 2, ∂J/∂y = −2",
        ),
        (["-x^2*3", "x=1"], "∂J/∂x = −6"),
        (["f = max(lambda, 0) * ln(e)", "lambda=3"], "∂f/∂lambda = 1"),
        (["sin(pi*x)", "x=2"], f"∂J/∂x = {math.pi:.4g}"),
        (["x", "x=2"], "∂J/∂x = 1"),
        (["2½*x", "x=4"], "∂J/∂x = 2.5"),
        (["12 ¾ * x + ¼*x", "x=4"], "∂J/∂x = 13"),
        (["x²", "x=-1½"], "∂J/∂x = −3"),
        (["eˣ + √x - √(x) + log10(10^x)", "x=1"], "∂J/∂x = 3.718"),
        (["x³⁻¹", "x=4"], "∂J/∂x = 8"),
        (["２＊ｘ＊ｙ", "ｘ＝３，", "ｙ ＝ １"], "∂J/∂x = 2, ∂J/∂y = 6"),
        (["x₁*1e1", "x₁=2"], "∂J/∂x₁ = 10"),
        (["1/x", "x=0"], "∂J/∂x = −∞"),
    ],
)
def test_draw(arguments, expected, tmp_path, capsys):
    main(["draw", *arguments, "--out", str(tmp_path / "graph.svg")])
    assert f"All the derivatives: {expected}\n" in capsys.readouterr().out
    assert expected.split(",")[0] in (tmp_path / "graph.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["x*y", "x=1"], "y has no value"),
        (["sigmod(x)", "x=1"], "Did you mean 'sigmoid'"),
        (["2x", "x=1"], r"2\*x"),
        (["x", "x=1,5"], "with a point"),
        *(([formula, "x=1"], "Cannot tell") for formula in ("x½", "1.5½*x", "½2*x", "x2½")),
        *(([formula, "x=1"], "Cannot read") for formula in ("2₁*x", "2①*x", "0x10*x", "x #2", "½x", "½½*x")),
        (["sin²(x)", "x=1"], "sin is a function"),
        (["x", "x=2₁"], "Cannot read"),
        (["x", "x=1", "z=2"], "does not use z"),
        (["x", "x=1", "x=2"], "two values"),
        (["1+1"], "nothing to differentiate"),
        (["max(x)", "x=1"], "takes 2 arguments"),
        (["open('made', 'w').close()", "x=1"], "not arithmetic"),
        (["x+" * 300 + "x", "x=1"], "limit of 500"),
        (["x+" * 200 + "x", "x=1"], "limit of 100"),
        (["(" * 240 + "x" + ")" * 240, "x=1"], "Cannot read"),
        (["x", "x=1", "--out", "graph.gif"], "Unknown picture format"),
    ],
)
def test_a_bad_formula_gets_one_line(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match=message) as stop:
        main(["draw", *arguments])
    assert "\n" not in str(stop.value)
    assert not list(tmp_path.iterdir())


def test_serving_a_missing_file():
    with pytest.raises(SystemExit, match="no model file"):
        main(["serve", "absent.safetensors"])


def test_draw_writes_a_program(tmp_path):
    main(["draw", "lambda * x^2 + relu(x)", "lambda=2", "x=3", "--out", str(tmp_path / "f.py")])
    namespace = {}
    exec((tmp_path / "f.py").read_text(), namespace)
    assert namespace["forward_and_backward"](lambda_=5.0, x=2.0) == (22, {"lambda_": 4, "x": 21})
