"""Modules that stand in for TensorFlow's, and making `import` find them."""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

ROOT = "tensorflow"


def not_covered(name: str) -> str:
    return (
        f"{name} is not part of tinygrad_edu.compat, which stands in for TensorFlow here. "
        "docs/tensorflow.md lists what is covered."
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
        if name.startswith(f"{ROOT}.") and isinstance(sys.modules.get(ROOT), Module):
            raise ImportError(not_covered(name))


def install_as_tensorflow(root: Module) -> None:
    if sys.modules.get(ROOT) not in (None, root):
        raise RuntimeError(
            "The real TensorFlow is already imported. Restart Python or the notebook's kernel, and call "
            "compat.install() before the first `import tensorflow`."
        )
    found = [(ROOT, root)]
    for name, module in found:
        found += [
            (f"{name}.{key}", inner) for key, inner in vars(module).items() if isinstance(inner, Module)
        ]
    sys.modules.update(found)
    if _Refuser not in sys.meta_path:
        sys.meta_path.insert(0, _Refuser)
