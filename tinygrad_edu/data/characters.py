"""Data synthesis: as many labelled characters as you like, rendered from fonts."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tinygrad_edu.data.folders import room_for
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.errors import whole_number
from tinygrad_edu.support.files import PathLike
from tinygrad_edu.support.packages import require

# These come with Matplotlib.
FONTS = (
    *(f"DejaVuSans{face}" for face in ("", "-Bold", "-Oblique", "Mono", "Mono-Bold", "Mono-BoldOblique")),
    *(f"DejaVuSerif{face}" for face in ("", "-Bold", "-Italic")),
    *(f"STIXGeneral{face}" for face in ("", "Bol", "Italic", "BolIta")),
)
DRAWN_SIZE = 64  # pixels, before a character is scaled down


def make_characters(
    m: int = 1000,
    characters: str = "0123456789",
    size: int = 20,
    *,
    fonts: Sequence[PathLike] | None = None,
    seed: int = 0,
) -> tuple[Array, Array]:
    """Draw as many labelled images of printed characters as you like.

    This is data synthesis: making training examples instead of collecting them. Each image shows one
    character, light on black, in a random font, weight, tilt, width and place, so that a network must learn
    the shape and not one drawing of it. Lesson 11 uses them where real examples are few, and lesson 12 to
    train a network that is then adapted to another task.

    Args:
        m: How many images to draw. They are shared as evenly as possible among the characters, in random
            order. Default: `1000`.
        characters: A string with each character once. Each is a class. Default: `"0123456789"`.
        size: The height and width of an image in pixels, at least 4. Default: `20`.
        fonts: A list of the paths of font files, for other scripts or styles. Each character is drawn only
            in those that have it. Default: `None`, for 13 fonts that come with Matplotlib.
        seed: A whole number that fixes the random choices: the same seed gives the same images.
            Default: `0`.

    Returns:
        The pair `(X, y)`. `X` is `(m, size, size, 1)`, with values from 0 for the background to 1 for full
        ink. `y` is `(m,)`, and holds each image's character as its position in `characters`.

    Raises:
        ValueError: If a character is repeated, or none of the fonts can draw it.

    Example:
        >>> X, y = tg.data.make_characters(6, "abc", size=12)
        >>> X.shape, sorted(y.tolist())
        ((6, 12, 12, 1), [0, 0, 1, 1, 2, 2])
    """
    require("PIL", "matplotlib")
    from PIL import Image

    if not characters or len(set(characters)) < len(characters):
        raise ValueError(f"characters must name each class once, as in 'abc', not {characters!r}.")
    usable = [_fonts_with(character, None if fonts is None else tuple(fonts)) for character in characters]
    rng = np.random.default_rng(seed)
    X = room_for(whole_number("m", m), (whole_number("size", size, minimum=4), size, 1))
    y = rng.permutation(m) % len(characters)
    for canvas, label in zip(X, y, strict=True):
        font = usable[label][rng.integers(len(usable[label]))]
        glyph = _glyph(font, characters[label], int(rng.integers(3))).rotate(
            rng.uniform(-12, 12), Image.Resampling.BILINEAR
        )
        glyph = glyph.crop(glyph.getbbox())
        shape = np.array([glyph.height, glyph.width * rng.uniform(0.8, 1.2)])
        shape = np.maximum(np.rint(shape * size * rng.uniform(0.8, 1) / shape.max()), 1).astype(int)
        top, left = np.rint((size - shape) * rng.uniform(0.3, 0.7, 2)).astype(int)
        small = glyph.resize(tuple(shape[::-1]), Image.Resampling.BOX)
        canvas[top : top + shape[0], left : left + shape[1], 0] = np.asarray(small) / 255
    return X, y


def _fonts_with(character: str, fonts: tuple[PathLike, ...] | None) -> list[str]:
    """A font that lacks the character would draw an empty box, under that character's label."""
    import matplotlib
    from matplotlib.font_manager import get_font

    bundled = [Path(matplotlib.get_data_path(), "fonts/ttf", f"{name}.ttf") for name in FONTS]
    files = [str(Path(font).expanduser()) for font in (bundled if fonts is None else fonts)]
    found = [file for file in files if get_font(file).get_char_index(ord(character))]
    if not found or character.isspace():
        raise ValueError(f"None of the fonts can draw {character!r}. Pass one that can, with fonts=[path].")
    return found


@functools.lru_cache(maxsize=4096)
def _glyph(font: str, character: str, thickening: int) -> Any:
    from PIL import Image, ImageDraw, ImageFont

    image, face = Image.new("L", (2 * DRAWN_SIZE, 2 * DRAWN_SIZE)), ImageFont.truetype(font, DRAWN_SIZE)
    ImageDraw.Draw(image).text((DRAWN_SIZE, DRAWN_SIZE), character, 255, face, "mm", stroke_width=thickening)
    return image
