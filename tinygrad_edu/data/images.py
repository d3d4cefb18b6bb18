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
from tinygrad_edu.support.packages import require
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
    """Read your own photos, from a folder that holds a folder of images for each class.

    Put the cats in `pets/cat` and the dogs in `pets/dog`, say, and load `"pets"`. The folders' names become
    the classes, and images in folders further in count too. They may be JPEG, PNG, GIF, BMP, WebP or TIFF
    files, among others, and of any size. Each is read as a viewer shows it: upright, in colour, and with
    anything transparent on white. Other files, and hidden ones, are skipped, with a warning if they are
    images of a kind that cannot be read, such as a camera's raw files. Lesson 12 trains on such a folder.

    Args:
        path: The folder that holds the classes' folders.
        size: The size in pixels that each image is scaled and cropped to fill, keeping its middle: one
            number for a square, or `(height, width)`. Default: `224`.
        preprocess: A function to use instead of that scaling and cropping, such as the `preprocess` of
            `tg.pretrained`. It is handed each Pillow image, and must return arrays of one shape.
            Default: `None`.
        class_names: The classes, in the order in which to number them. For a test folder, pass the training
            folder's, so that the numbers agree even if a class is missing. Default: `None`, the folders'
            names in sorted order.
        verbose: 1 shows progress if there are more than 1,000 images, and 0 never does. Default: `1`.

    Returns:
        `(X, y, class_names)`. `X` is `(m, height, width, 3)`, for `m` images, with red, green and blue from
        0 to 1; or it holds what `preprocess` returned. `y` is `(m,)`, and holds each image's class as its
        position in the list `class_names`. They come one class after another, so shuffle before you split.

    Raises:
        FileNotFoundError: If there is no such folder.
        ValueError: If it has no folders of images, a folder is not among `class_names`, an image is
            damaged, or `X` would take more than 8 GB.

    Example:
        >>> import pathlib, tempfile
        >>> from PIL import Image
        >>> with tempfile.TemporaryDirectory() as fruit:
        ...     for name, colour in [("tomato", "red"), ("lemon", "yellow")]:
        ...         pathlib.Path(fruit, name).mkdir()
        ...         Image.new("RGB", (40, 30), colour).save(f"{fruit}/{name}/photo.png")
        ...     X, y, class_names = tg.data.load_image_folder(fruit, size=8)
        >>> X.shape, y, class_names
        ((2, 8, 8, 3), array([0, 1]), ['lemon', 'tomato'])
        >>> X[1, 0, 0].tolist()  # a pixel of the tomato
        [1.0, 0.0, 0.0]
    """
    require("PIL")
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
