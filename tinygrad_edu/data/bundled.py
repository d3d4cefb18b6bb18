"""Small real data sets that come with the package. `files/CREDITS.md` names their makers."""

from importlib import resources

import numpy as np

from tinygrad_edu.arrays import Array


def load_digits() -> tuple[Array, Array]:
    """1,797 handwritten digits: `X` is 8×8 pixels in a row of 64, from 0 to 16, and `y` the digit.

    From E. Alpaydin and C. Kaynak (1998), doi:10.24432/C50P49, under CC BY 4.0.

    >>> X, y = load_digits()
    >>> X.shape, y[:5]
    ((1797, 64), array([0, 1, 2, 3, 4]))
    """
    with (resources.files(__package__) / "files/digits.npz").open("rb") as file:
        arrays = np.load(file)
        return arrays["X"].astype(np.float64), arrays["y"].astype(np.int64)
