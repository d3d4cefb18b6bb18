"""Whatever needs a package beyond NumPy names it when it is missing, as it may be in a browser."""

import ast
import sys
from pathlib import Path

import numpy as np
import pytest

import tinygrad_edu as tg
from tinygrad_edu import nn
from tinygrad_edu.support.packages import PACKAGES
from tinygrad_edu.viz import rendering

X, y = tg.data.make_ring(20)


def trained(**options):
    model = tg.Sequential([nn.Dense(1, "sigmoid")])
    model.compile("sgd", "binary_crossentropy")
    model.fit(X, y, verbose=0, **options)
    return model


def animation(folder):
    trained(callbacks=[watch := tg.training.Watch()])
    tg.viz.animate(watch).save(folder / "learning.gif")


def class_folder(folder, name):
    (folder / "class").mkdir()
    (folder / "class" / name).write_bytes(b"never read")
    return folder


USES = [
    ("graphviz", lambda folder: tg.draw(tg.Tensor(1.0) * 2)),
    ("joblib", lambda folder: tg.trees.RandomForestClassifier(2).fit(X, y)),
    ("matplotlib", lambda folder: tg.plot(trained().history)),
    ("matplotlib", lambda folder: tg.viz.plot_images(np.zeros((1, 4, 4)))),
    ("matplotlib", lambda folder: tg.viz.plot_decision_boundary(trained(), X, y)),
    ("matplotlib", lambda folder: tg.draw(tg.Tensor(1.0) * 2).save_slides(folder / "steps.pdf")),
    ("matplotlib", animation),
    ("matplotlib", lambda folder: tg.data.make_characters(2)),
    ("PIL", lambda folder: tg.data.load_image_folder(class_folder(folder, "a.png"))),
    ("safetensors", lambda folder: trained().save(folder / "model.safetensors")),
    ("safetensors", lambda folder: tg.load(Path(__file__).parent / "released/29a44c7/sgd.safetensors")),
    ("soundfile", lambda folder: tg.data.load_sound_folder(class_folder(folder, "a.wav"))),
]


@pytest.mark.parametrize(("module", "use"), USES)
def test_it_names_the_package_and_how_to_get_it(module, use, tmp_path, monkeypatch):
    tg.draw(tg.Tensor(1.0) * 2).save(tmp_path / "first.svg")  # on Linux, the first picture finds its fonts
    monkeypatch.setitem(sys.modules, module, None)
    name = PACKAGES[module][0]
    with pytest.raises(ModuleNotFoundError, match=f"needs the package {name}, which .* install.*{name}"):
        use(tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="only there do pictures borrow Matplotlib's fonts")
def test_a_first_picture_names_the_package_that_has_its_fonts(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ModuleNotFoundError, match="needs the package matplotlib"):
        rendering._load_fonts.__wrapped__()


def test_each_of_those_packages_is_asked_for_somewhere_before_it_is_imported():
    files = Path(tg.__file__).parent.rglob("*.py")
    sources = [ast.parse(file.read_bytes()) for file in files if "exercises" not in file.parts]
    calls = [node for tree in sources for node in ast.walk(tree) if isinstance(node, ast.Call)]
    words = [word for call in calls if ast.unparse(call.func) == "require" for word in call.args]
    asked = {word.value for word in words if isinstance(word, ast.Constant)}
    assert asked == set(PACKAGES)
