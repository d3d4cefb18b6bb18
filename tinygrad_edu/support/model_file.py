"""The model file: named arrays and a JSON description, in one safetensors file with a checksum."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import warn
from tinygrad_edu.support.files import PathLike, write_file
from tinygrad_edu.support.packages import require

FORMAT = "tinygrad_edu"
VERSION = 2
LONGEST_DESCRIPTION = 20_000_000  # characters


class ModelFileError(ValueError):
    """A file that cannot be opened as a model."""

    def __init__(self, path: PathLike, cause: str = "") -> None:
        super().__init__(f"Cannot load {os.fspath(path)!r}: {cause}" if cause else path)


def warn_of_losses(names: Sequence[str], advice: str) -> None:
    """`names` are the attributes in which the model that `load` will build differs from the one in hand."""
    if names:
        listed = ", ".join(f"model.{name}" for name in names[:5]) + " and more" * (len(names) > 5)
        warn(
            f"The file will not bring back {listed}, so the loaded model will differ from this one. {advice}"
        )


def write(path: PathLike, description: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
    require("safetensors")
    import safetensors.numpy

    text = json.dumps(description)
    if len(text) > LONGEST_DESCRIPTION:
        raise ValueError(f"The model's settings take over {LONGEST_DESCRIPTION:,} characters.")
    # safetensors would silently scramble an array that is not in C order.
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    metadata = {"format": FORMAT, "version": str(VERSION), "description": text}
    write_file(path, safetensors.numpy.save(arrays, metadata | {"sha256": _checksum(text, arrays)}))


def read(path: PathLike) -> tuple[dict[str, Any], dict[str, Array], int]:
    """The description, the arrays and the format version of a file that is ours, whole and not too new."""
    require("safetensors")
    import safetensors

    if not Path(path).expanduser().is_file():
        raise FileNotFoundError(f"There is no model file at {os.fspath(path)!r}. Check the path.")
    try:
        with safetensors.safe_open(Path(path).expanduser(), "numpy") as file:
            metadata = file.metadata() or {}
            _check_metadata(path, metadata)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, TypeError) as error:
        raise ModelFileError(
            path, f"it is truncated, or is not a file made by model.save() ({error})."
        ) from None
    if metadata.get("sha256") != _checksum(metadata.get("description", ""), arrays):
        raise ModelFileError(path, "its checksum is wrong, so it was altered. Get a fresh copy.")
    return json.loads(metadata["description"]), arrays, int(metadata["version"])


def _check_metadata(path: PathLike, metadata: Mapping[str, str]) -> None:
    if metadata.get("format") != FORMAT:
        raise ModelFileError(path, "it holds arrays, but it was not made by model.save().")
    if (version := metadata.get("version", "")) not in map(str, range(1, VERSION + 1)):
        raise ModelFileError(
            path,
            f"it has format version {version:.20}, newer than version {VERSION}, which this release "
            "reads. Upgrade tinygrad-edu.",
        )
    if len(metadata.get("description", "")) > LONGEST_DESCRIPTION:
        raise ModelFileError(path, f"its description is over {LONGEST_DESCRIPTION:,} characters.")


def _checksum(text: str, arrays: Mapping[str, Array]) -> str:
    import hashlib

    digest = hashlib.sha256(text.encode())
    for name, array in sorted(arrays.items()):
        digest.update(json.dumps([name, array.dtype.name, array.shape]).encode())
        digest.update(array.reshape(-1).view(np.uint8))
    return digest.hexdigest()
