"""Finding labelled examples on disk: a folder for each class, named after it."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import warn
from tinygrad_edu.support.files import PathLike

MOST_BYTES = 8e9  # of the array that a folder is read into
TRAINING_WORDS = {"train", "training", "trainset"}
OTHER_SET_WORDS = {"test", "testing", "testset", "val", "valid", "validation", "dev", "cv", "eval"}


class LabelledFiles(NamedTuple):
    files: list[Path]
    y: Array
    class_names: list[str]


def labelled_files(
    path: PathLike,
    suffixes: Collection[str],
    unreadable: Collection[str],
    class_names: Sequence[str] | None,
    converted_to: str | None = None,
) -> LabelledFiles:
    """Files with an `unreadable` suffix are examples too, so they are not passed over in silence."""
    root = Path(path).expanduser()
    if not root.is_dir():
        raise FileNotFoundError(f"There is no folder at {str(root)!r}. Check the path.")
    by_class: dict[str, list[Path]] = {}
    skipped: list[Path] = []
    for folder in sorted(each for each in root.iterdir() if each.is_dir()):
        found = sorted(file for file in folder.rglob("*") if _is_wanted(file, root))
        skipped += _of_kinds(found, unreadable, suffixes)
        if files := _of_kinds(found, suffixes, [converted_to]):
            by_class[_composed(folder.name)] = files
    if skipped:
        complaint = (
            f"Files such as {skipped[0]} cannot be read, and are left out: {len(skipped):,} in all. "
            f"Convert them to {converted_to or '.png'}."
        )
        if not by_class:
            raise ValueError(complaint)
        warn(complaint)
    if not by_class:
        raise ValueError(
            f"{str(root)!r} has no folders with such files as {', '.join(sorted(suffixes))}. "
            "Put each class in a folder of its own inside it, named after the class."
        )
    if class_names is None:
        _check_they_are_classes(root, by_class)
    names = sorted(by_class) if class_names is None else [_composed(name) for name in class_names]
    if unknown := sorted(by_class.keys() - set(names)):
        raise ValueError(f"The folders {unknown} are not among class_names, {names}. Rename or remove them.")
    y = np.repeat(np.arange(len(names)), [len(by_class.get(name, ())) for name in names])
    return LabelledFiles([file for name in names for file in by_class.get(name, ())], y, names)


def _of_kinds(files: list[Path], suffixes: Collection[str], unless: Collection[str | None]) -> list[Path]:
    """The files with these suffixes, but for those that have been converted to one of the others."""
    converted = {file.with_suffix("") for file in files if file.suffix.lower() in unless}
    return [
        file
        for file in files
        if file.suffix.lower() in suffixes
        and (file.suffix.lower() in unless or file.with_suffix("") not in converted)
    ]


def _check_they_are_classes(root: Path, by_class: Mapping[str, list[Path]]) -> None:
    words = {name: set(re.findall("[a-z]+", name.lower())) for name in by_class}
    training = [name for name in by_class if words[name] & TRAINING_WORDS]
    has_sets = training and any(words[name] & OTHER_SET_WORDS for name in by_class)
    holders = {file.parent for files in by_class.values() for file in files}
    only_holds_folders = len(by_class) == 1 < len(holders) and all(each.parent != root for each in holders)
    if has_sets or only_holds_folders:
        inner = root / (training or list(by_class))[0]
        warn(
            f"The folders in {str(root)!r} are taken as the classes, and they are {list(by_class)[:10]}. "
            f"That looks like the level above the classes. Load a folder further in, such as {str(inner)!r}. "
            "If these really are the classes, say so with class_names=."
        )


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
