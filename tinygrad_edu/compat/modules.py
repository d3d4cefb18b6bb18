"""Modules that stand in for TensorFlow's, and making `import` find them."""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from tinygrad_edu.support.errors import warn

ROOT = "tensorflow"


_TENSORBOARD = (
    "TensorBoard is left out. To see training, use tg.plot(history), or the callback tg.training.Watch."
)
_SAVED_MODEL = (
    "SavedModel is left out. Use model.save and load_model, or tg.deploy.export_onnx for other runtimes."
)
LEFT_OUT = {
    **dict.fromkeys(("TensorBoard", "tensorboard", "tensorflow.summary"), _TENSORBOARD),
    **dict.fromkeys(("saved_model", ".export"), _SAVED_MODEL),
    "tensorflow_datasets": "tensorflow_datasets is left out. Use keras.datasets or tg.data.",
    "keras.datasets.": "Of Keras's data sets there are mnist and fashion_mnist, and tg.data has others.",
}


def not_covered(name: str) -> str:
    instead = next((f"{advice} " for part, advice in LEFT_OUT.items() if part in name), "")
    return (
        f"{name} is not part of tinygrad_edu.compat, which stands in for TensorFlow here. "
        f"{instead}docs/tensorflow.md lists what is covered."
    )


class Module(ModuleType):
    def __init__(self, name: str, /, **contents: Any) -> None:
        super().__init__(f"{ROOT}.{name}".rstrip("."))
        self.__spec__ = ModuleSpec(self.__name__, None, is_package=True)
        vars(self).update(contents, __path__=[], __all__=[key for key in contents if key[0] != "_"])

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(not_covered(f"{self.__name__}.{name}"))


class _Refuser:
    """`from module import name` swallows an AttributeError and looks for a submodule, which brings
    it here.
    """

    @staticmethod
    def find_spec(name: str, path: Any, target: Any = None) -> None:
        package = ROOT if name == "tensorflow_datasets" else name.rpartition(".")[0]
        if isinstance(sys.modules.get(package), Module):
            raise ImportError(not_covered(name))


def install_as_tensorflow(root: Module) -> None:
    if sys.modules.get(ROOT) not in (None, root):
        raise RuntimeError(
            "The real TensorFlow is already imported. Restart Python or the notebook's kernel, and call "
            "compat.install() before the first `import tensorflow`."
        )
    found = [(ROOT, root)]
    if sys.modules.get("keras") in (None, root.keras):
        found.append(("keras", root.keras))
    else:
        warn(
            "The real Keras is already imported, so `import keras` still gives that. For ours, call "
            "compat.install() first, or write `from tensorflow import keras`."
        )
    for name, module in found:
        found += [
            (f"{name}.{key}", inner) for key, inner in vars(module).items() if isinstance(inner, Module)
        ]
    sys.modules.update(found)
    if _Refuser not in sys.meta_path:
        sys.meta_path.insert(0, _Refuser)
