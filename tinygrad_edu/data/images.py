"""Reading photos as people really have them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tinygrad_edu.autograd.windows import Sizes, per_axis
from tinygrad_edu.data.folders import labelled_files, room_for
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import warn
from tinygrad_edu.support.files import PathLike
from tinygrad_edu.support.progress import Progress

# Pillow needs a plug-in for the last two. They are listed so that photos are never skipped in silence.
SUFFIXES = {
    *(".jpg", ".jpeg", ".jfif", ".png", ".gif", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pgm", ".avif"),
    *(".heic", ".heif"),
}
UNREADABLE = {".dng", ".cr2", ".cr3", ".nef", ".arw", ".dcm", ".exr", ".hdr", ".jp2", ".jxl", ".tga", ".pbm"}


def upright_rgb(image: Any) -> Any:
    """Any Pillow image as a viewer shows it: turned by its rotation tag, in colour, and on white."""
    from PIL import Image, ImageOps

    name, image = getattr(image, "filename", ""), ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):  # Pillow would clip these to 8 bits, not scale them
        image = Image.fromarray(_in_8_bits(np.asarray(image), f"The image {name}".strip()))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def _in_8_bits(values: Array, name: str) -> Array:
    """Whole numbers run up to 65,535. Floats have no fixed range, but nearly always run up to 1 or to 255."""
    low, high = values.min(), values.max()  # NaN, if any value is
    white = 65_535 if values.dtype.kind != "f" else 255 if np.nan_to_num(values).max() > 2 else 1
    if not -0.01 * white <= low <= high <= 1.01 * white or (white > 1 and 0 < high < white / 15):
        warn(
            f"{name} holds values from {low:g} to {high:g}, and is read with 0 as black and {white:,} as "
            "white, so much of it will be lost. Scale it to floats from 0 to 1, or to 8 bits, and save it "
            "again."
        )
    return (np.nan_to_num(values).clip(0, white) * (255 / white)).round().astype(np.uint8)


def load_image_folder(
    path: PathLike,
    size: Sizes = 224,
    *,
    preprocess: Callable[[Any], Array] | None = None,
    class_names: Sequence[str] | None = None,
    verbose: int = 1,
) -> tuple[Array, Array, list[str]]:
    """`(X, y, class_names)` from a folder that holds a folder of images for each class.

    Each image is scaled and cropped to fill `size`, a number or `(height, width)`, with RGB values from 0
    to 1; or is handed to `preprocess`, such as `pretrained.preprocess`. For a test folder, pass the training
    folder's `class_names`, so that the numbers agree. Other files, and hidden ones, are skipped.
    """
    from PIL import Image, ImageOps

    height, width = per_axis("size", size, 2)
    files, y, names = labelled_files(path, SUFFIXES, UNREADABLE, class_names)
    X = room_for(
        len(files), (height, width, 3) if preprocess is None else np.shape(preprocess(_open(files[0])))
    )

    def fill_the_frame(image: Any) -> Array:
        return np.asarray(ImageOps.fit(image, (width, height), Image.Resampling.BICUBIC)) / 255

    with Progress("image", len(files), verbose if len(files) > 1000 else 0) as progress:
        for i, file in enumerate(files):
            array = np.asarray((preprocess or fill_the_frame)(_open(file)))
            if array.shape != X.shape[1:]:
                raise ValueError(
                    f"preprocess gave shape {array.shape} for {file}, but {X.shape[1:]} before. Resize in it."
                )
            X[i] = array
            progress.finish_round()
    return X, y, names


def _open(file: Path) -> Any:
    from PIL import Image

    try:
        with Image.open(file) as image:
            return upright_rgb(image)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(
            f"Cannot read the image {file}: {error}. Save it again as JPEG or PNG, or remove it."
        ) from None
