"""MNIST and Fashion-MNIST: downloaded once, checked, and kept in the user's cache folder."""

import gzip
import math
import os
import zipfile
import zlib
from pathlib import Path
from typing import TypeAlias

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.files import PathLike
from tinygrad_edu.support.packages import require

TrainAndTest: TypeAlias = tuple[tuple[Array, Array], tuple[Array, Array]]

BASE_URL = "https://storage.googleapis.com/tensorflow/tf-keras-datasets/"
SHA256 = {
    "mnist.npz": "731c5ac602752760c8e48fbffcf8c3b850d9dc2a2aedcf2cc48468fc17b673d1",
    "train-images-idx3-ubyte.gz": "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
    "train-labels-idx1-ubyte.gz": "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
    "t10k-images-idx3-ubyte.gz": "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
    "t10k-labels-idx1-ubyte.gz": "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
}
IDX_FILES = [name for name in SHA256 if name.endswith(".gz")]
LARGEST_FILE = 2**30  # bytes, once unpacked


def load_mnist(path: PathLike | None = None) -> TrainAndTest:
    """MNIST: 70,000 real handwritten digits, as grey images of 28 by 28 pixels.

    It is the classic test of a network that reads images, and the next step after `load_digits`. The first
    call downloads it, checks it, and keeps it in your cache folder, or in the folder that the environment
    variable `TINYGRAD_EDU_CACHE` names. Later calls need no internet. Divide the pixels by 255 before
    training, as networks learn best from small numbers. From LeCun, Cortes and Burges.

    Args:
        path: A copy that you already have: the file `mnist.npz`, or a folder with that file or with the four
            `idx` files in which MNIST was published, such as `train-images-idx3-ubyte.gz`, packed or
            unpacked. Default: `None`, which uses the cache, and downloads if need be.

    Returns:
        Two pairs, `(X, y), (X_test, y_test)`: 60,000 examples to train on, and 10,000 to test on. `X` is
        `(60000, 28, 28)`, and holds bytes from 0 for the background to 255 for full ink. `y` is `(60000,)`,
        and holds the digits, from 0 to 9.

    Raises:
        ConnectionError: If the download fails.
        FileNotFoundError: If `path` does not hold the files.
        ValueError: If a file is damaged.

    Example:
        >>> (X, y), (X_test, y_test) = tg.data.load_mnist()  # doctest: +SKIP
        >>> X = X.reshape(-1, 784) / 255  # a row for each image, for nn.Dense  # doctest: +SKIP
        >>> X.shape, X_test.shape  # doctest: +SKIP
        ((60000, 784), (10000, 28, 28))
    """
    place = Path(path).expanduser() if path is not None else _download("mnist.npz")
    if place.is_dir() and not (place / "mnist.npz").exists():
        return _read_idx_folder(place)
    file = place / "mnist.npz" if place.is_dir() else place
    try:
        with np.load(file) as arrays:
            return (arrays["x_train"], arrays["y_train"]), (arrays["x_test"], arrays["y_test"])
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise ValueError(f"{file} is not a whole mnist.npz ({error}). Get it again.") from None


def load_fashion_mnist(path: PathLike | None = None) -> TrainAndTest:
    """Fashion-MNIST: 70,000 grey photos of clothes in ten classes, each 28 by 28 pixels.

    It has the same form as `load_mnist`, and is downloaded and kept in the same way, but it is harder, so it
    shows better what a convolutional network gains (lesson 8). The classes, from 0 to 9, are T-shirt or top,
    trousers, pullover, dress, coat, sandal, shirt, trainer, bag and ankle boot. From Xiao, Rasul and
    Vollgraf (2017).

    Args:
        path: A folder with a copy of the four `idx` files in which it was published, such as
            `train-images-idx3-ubyte.gz`, packed or unpacked. Default: `None`, which uses the cache, and
            downloads if need be.

    Returns:
        Two pairs, `(X, y), (X_test, y_test)`: 60,000 examples to train on, and 10,000 to test on. `X` is
        `(60000, 28, 28)`, and holds bytes from 0 to 255. `y` is `(60000,)`, and holds the class numbers.

    Raises:
        ConnectionError: If the download fails.
        FileNotFoundError: If `path` does not hold the files.
        ValueError: If a file is damaged.

    Example:
        >>> (X, y), (X_test, y_test) = tg.data.load_fashion_mnist()  # doctest: +SKIP
        >>> X = X[..., None] / 255  # one channel, from 0 to 1, for nn.Conv2D  # doctest: +SKIP
        >>> X.shape  # doctest: +SKIP
        (60000, 28, 28, 1)
    """
    if path is None:
        path = [_download(name) for name in IDX_FILES][-1].parent
    return _read_idx_folder(Path(path).expanduser())


def _download(name: str) -> Path:
    require("pooch")
    import pooch

    cache = os.environ.get("TINYGRAD_EDU_CACHE") or pooch.os_cache("tinygrad_edu")
    try:
        return Path(pooch.retrieve(BASE_URL + name, SHA256[name], name, cache, progressbar=True))
    except OSError as error:
        raise ConnectionError(
            f"Could not download {BASE_URL}{name} into {cache}. Connect to the internet, or copy the "
            "files from another machine and pass their folder as path=. load_digits() needs no "
            f"network. ({type(error).__name__})"
        ) from error


def _read_idx_folder(folder: Path) -> TrainAndTest:
    X, y, X_test, y_test = (_read_idx(folder / name) for name in IDX_FILES)
    return (X, y), (X_test, y_test)


def _read_idx(file: Path) -> Array:
    """Two zero bytes, 8 for "bytes", the number of axes, each axis's size, and then the values."""
    unpacked = file.with_suffix("")  # browsers and archive tools often unpack a download
    if not file.is_file() and not unpacked.is_file():
        raise FileNotFoundError(f"There is no {file}. path= must be a folder holding {IDX_FILES}.")
    try:
        with gzip.open(file) if file.is_file() else unpacked.open("rb") as stream:
            header = stream.read(4)
            if len(header) < 4 or header[:3] != b"\0\0\x08":
                raise ValueError("it does not begin like one")
            shape = np.frombuffer(stream.read(4 * header[3]), ">u4").tolist()
            if math.prod(shape) > LARGEST_FILE:
                raise ValueError(f"it claims more than {LARGEST_FILE:,} bytes")
            return np.frombuffer(stream.read(math.prod(shape)), np.uint8).reshape(shape).copy()
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{file} is not a whole idx file: {error}. Get it again.") from None
