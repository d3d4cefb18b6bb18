"""Small real data sets that come with the package. `files/CREDITS.md` names their makers."""

from pathlib import Path

import numpy as np

from tinygrad_edu.support.arrays import Array


def load_penguins() -> tuple[Array, Array]:
    """Measurements of 344 real penguins, from which to tell their species.

    It is a small table as tables really come: named columns, some of numbers and some of text, with a few
    gaps. That makes it good practice for decision trees, as in lesson 14, and for `nn.TableEncoder`, which
    turns such a table into numbers for a network. It comes with the package, so nothing is downloaded.
    From Gorman, Williams and Fraser (2014), as prepared by Horst, Hill and Gorman, under CC0.

    Returns:
        The pair `(X, y)`. `X` is a structured array, one whose columns have names: `X["body_mass_g"]` is a
        column, `X[0]` is a penguin, and with pandas `pd.DataFrame(X)` is the table. Its columns are
        `island`, `bill_length_mm`, `bill_depth_mm`, `flipper_length_mm`, `body_mass_g` and `sex`. A missing
        number is NaN, and a missing sex is `None`. `y` holds each penguin's species: `"Adelie"`,
        `"Chinstrap"` or `"Gentoo"`.

    Example:
        >>> X, y = tg.data.load_penguins()
        >>> X[0].tolist(), str(y[0])
        (('Torgersen', 39.1, 18.7, 181.0, 3750.0, 'male'), 'Adelie')
        >>> int(np.isnan(X["body_mass_g"]).sum())  # two were not weighed
        2
    """
    with (Path(__file__).parent / "files/penguins.npz").open("rb") as file:
        arrays = np.load(file)
        stored, y = arrays["X"], arrays["y"]
    X = stored.astype([(name, object if name in ("island", "sex") else float) for name in stored.dtype.names])
    X["sex"][X["sex"] == ""] = None
    return X, y


def load_digits() -> tuple[Array, Array]:
    """1,797 real handwritten digits, as tiny images of 8 by 8 pixels.

    A network learns them in seconds, so they are a good first problem with more than two classes, as in
    lesson 6. They come with the package, so nothing is downloaded. Divide the pixels by 16 before training,
    as networks learn best from small numbers. From E. Alpaydin and C. Kaynak (1998), doi:10.24432/C50P49,
    under CC BY 4.0.

    Returns:
        The pair `(X, y)`. `X` is `(1797, 64)`: each row holds one image's pixels, line after line, as floats
        from 0 for blank paper to 16 for full ink. `y` is `(1797,)`, and holds the digits, from 0 to 9.

    Example:
        >>> X, y = tg.data.load_digits()
        >>> X.shape, y[:5]
        ((1797, 64), array([0, 1, 2, 3, 4]))
        >>> images = X.reshape(-1, 8, 8, 1) / 16  # the shape that nn.Conv2D takes
        >>> X[0].reshape(8, 8)[3]  # a line across the middle of a 0 meets ink twice
        array([ 0.,  4., 12.,  0.,  0.,  8.,  8.,  0.])
    """
    with (Path(__file__).parent / "files/digits.npz").open("rb") as file:
        arrays = np.load(file)
        return arrays["X"].astype(np.float64), arrays["y"].astype(np.int64)
