"""Data to learn on: real sets, small and large, and generators of made-up ones."""

from tinygrad_edu.data.bundled import load_digits, load_penguins
from tinygrad_edu.data.downloads import load_fashion_mnist, load_mnist
from tinygrad_edu.data.generators import make_blobs, make_coffee_roasting, make_heartbeats

__all__ = [
    "load_digits",
    "load_fashion_mnist",
    "load_mnist",
    "load_penguins",
    "make_blobs",
    "make_coffee_roasting",
    "make_heartbeats",
]
