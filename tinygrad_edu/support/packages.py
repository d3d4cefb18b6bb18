"""The packages that load on first use. In a browser, or after `pip install --no-deps`, one may be missing."""

import importlib
import sys

# By the name that is imported: the name to install, and what it does for us.
PACKAGES = {
    "graphviz": ("graphviz", "describes each graph that is drawn"),
    "joblib": ("joblib", "runs the jobs of a forest or of a comparison of models"),
    "matplotlib": ("matplotlib", "draws plots, slides and animations, and has the fonts for characters"),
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
