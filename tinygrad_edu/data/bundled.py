"""Small real data sets that come with the package. `files/CREDITS.md` names their makers."""

from pathlib import Path

import numpy as np

from tinygrad_edu.support.arrays import Array


def load_penguins() -> tuple[Array, Array]:
    """344 penguins: `X` has named columns of numbers and text, with gaps, and `y` is the species.

    `X` is a structured array: `X["body_mass_g"]` is a column, and `pd.DataFrame(X)` is the table.
    From Gorman, Williams and Fraser (2014), as prepared by Horst, Hill and Gorman, under CC0.

    >>> X, y = load_penguins()
    >>> X[0].tolist(), str(y[0])
    (('Torgersen', 39.1, 18.7, 181.0, 3750.0, 'male'), 'Adelie')
    """
    with (Path(__file__).parent / "files/penguins.npz").open("rb") as file:
        arrays = np.load(file)
        stored, y = arrays["X"], arrays["y"]
    X = stored.astype([(name, object if name in ("island", "sex") else float) for name in stored.dtype.names])
    X["sex"][X["sex"] == ""] = None
    return X, y


def load_digits() -> tuple[Array, Array]:
    """1,797 handwritten digits: `X` is 8×8 pixels in a row of 64, from 0 to 16, and `y` the digit.

    From E. Alpaydin and C. Kaynak (1998), doi:10.24432/C50P49, under CC BY 4.0.

    >>> X, y = load_digits()
    >>> X.shape, y[:5]
    ((1797, 64), array([0, 1, 2, 3, 4]))
    """
    with (Path(__file__).parent / "files/digits.npz").open("rb") as file:
        arrays = np.load(file)
        return arrays["X"].astype(np.float64), arrays["y"].astype(np.int64)
