"""Finding labelled examples on disk: a folder for each class, named after it."""

import unicodedata
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.files import PathLike

MOST_BYTES = 8e9  # of the array that a folder is read into


class LabelledFiles(NamedTuple):
    files: list[Path]
    y: Array
    class_names: list[str]


def labelled_files(
    path: PathLike, suffixes: Collection[str], class_names: Sequence[str] | None
) -> LabelledFiles:
    root = Path(path).expanduser()
    if not root.is_dir():
        raise FileNotFoundError(f"There is no folder at {str(root)!r}. Check the path.")
    by_class: dict[str, list[Path]] = {}
    for folder in (each for each in root.iterdir() if each.is_dir()):
        files = [
            file for file in folder.rglob("*") if file.suffix.lower() in suffixes and _is_wanted(file, root)
        ]
        if files:
            by_class[_composed(folder.name)] = sorted(files)
    if not by_class:
        raise ValueError(
            f"{str(root)!r} has no folders with such files as {', '.join(sorted(suffixes)[:12])}. "
            "Put each class "
            "in a folder of its own inside it, named after the class."
        )
    names = sorted(by_class) if class_names is None else [_composed(name) for name in class_names]
    if unknown := sorted(by_class.keys() - set(names)):
        raise ValueError(f"The folders {unknown} are not among class_names, {names}. Rename or remove them.")
    y = np.repeat(np.arange(len(names)), [len(by_class.get(name, ())) for name in names])
    return LabelledFiles([file for name in names for file in by_class.get(name, ())], y, names)


def room_for(count: int, shape: tuple[int, ...]) -> Array:
    """An array for this many examples, unless it would be too large."""
    if (needed := 4.0 * count * np.prod(shape)) > MOST_BYTES:
        raise ValueError(
            f"These {count:,} files need {needed / 1e9:.0f} GB, over the limit of {MOST_BYTES / 1e9:.0f}. "
            "Ask for a smaller size."
        )
    return np.zeros((count, *shape), np.float32)


def _is_wanted(file: Path, root: Path) -> bool:
    return file.is_file() and not any(
        part.startswith((".", "__MACOSX")) for part in file.relative_to(root).parts
    )


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)  # macOS stores é as e and an accent
