"""The packages that load on first use. An extra's may be missing, and in a browser any may."""

import importlib
import sys
from typing import Any

# By the name that is imported: the name to install, and what it does for us.
PACKAGES = {
    "graphviz": ("graphviz", "describes each graph that is drawn"),
    "joblib": ("joblib", "runs the jobs of a forest or of a comparison of models"),
    "matplotlib": ("matplotlib", "draws plots, slides and animations, and has the fonts for pictures"),
    "narwhals": ("narwhals", "reads data frames"),
    "PIL": ("pillow", "reads and draws images"),
    "pooch": ("pooch", "downloads data sets"),
    "safetensors": ("safetensors", "reads and writes model files"),
    "soundfile": ("soundfile", "reads recordings"),
    "threadpoolctl": ("threadpoolctl", "shares the processor's cores out"),
    "tqdm": ("tqdm", "shows the progress bar, which verbose=2 does without"),
}


def require(*modules: str) -> None:
    """Call this before importing one of those packages, so that its absence is explained."""
    for module in modules:
        try:
            importlib.import_module(module)
        except ModuleNotFoundError as error:
            name, job = PACKAGES[module]
            cure = f"Install it with: pip install {name}"
            if sys.platform == "emscripten":
                cure = (
                    f'In a browser, try: import micropip; await micropip.install("{name}"). Not every '
                    "package is made for browsers, so if that fails, run this part on your own computer."
                )
            raise ModuleNotFoundError(
                f"This needs the package {name}, which {job}, and it is missing. {cure}", name=module
            ) from error


def import_extra(module: str, extra: str) -> Any:
    """An optional package, or an error that says how to get it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs {module}, which comes with the extra {extra!r}. In the project's folder, run: "
            f'pip install ".[{extra}]". If you were given a wheel file, write its name in place of the dot.'
        ) from error
