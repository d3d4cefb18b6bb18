"""Data to learn on: real sets, small and large, your own folders, and generators of made-up ones."""

from tinygrad_edu.data.bundled import load_digits, load_penguins
from tinygrad_edu.data.characters import make_characters
from tinygrad_edu.data.downloads import load_fashion_mnist, load_mnist
from tinygrad_edu.data.generators import make_blobs, make_coffee_roasting, make_heartbeats, make_vowels
from tinygrad_edu.data.images import load_image_folder
from tinygrad_edu.data.patterns import make_ring, make_spirals, make_xor
from tinygrad_edu.data.recordings import load_sound_folder
from tinygrad_edu.data.sound import add_background_noise, bad_phone_line, spectrogram

__all__ = [
    "add_background_noise",
    "bad_phone_line",
    "load_digits",
    "load_fashion_mnist",
    "load_image_folder",
    "load_mnist",
    "load_penguins",
    "load_sound_folder",
    "make_blobs",
    "make_characters",
    "make_coffee_roasting",
    "make_heartbeats",
    "make_ring",
    "make_spirals",
    "make_vowels",
    "make_xor",
    "spectrogram",
]
