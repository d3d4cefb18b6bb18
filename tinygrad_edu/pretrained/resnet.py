"""ResNet-18 (He, Zhang, Ren and Sun, 2015), with the ImageNet weights that timm publishes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tinygrad_edu import nn
from tinygrad_edu.autograd import Tensor
from tinygrad_edu.data.images import upright_rgb
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.files import PathLike
from tinygrad_edu.support.packages import import_extra, require
from tinygrad_edu.support.random import seeded
from tinygrad_edu.training import Sequential
from tinygrad_edu.training.file_names import built_in

REPOSITORY = "timm/resnet18.a1_in1k"
REVISION = "491b427b45c94c7fb0e78b5474cc919aff584bbf"
SHA256 = "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612"
SHORT_SIDE, CROP = 235, 224
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def _convolution(filters: int, size: int, strides: int) -> list[nn.Layer]:
    convolution = nn.Conv2D(
        filters, size, strides, padding=size // 2, use_bias=False, kernel_initializer="he_normal"
    )
    return [convolution, nn.BatchNormalization(momentum=0.9, epsilon=1e-5)]


@built_in
class ResidualBlock(nn.Layer):
    """`relu(x + two convolutions of x)`. The shortcut gives the gradient a straight road back."""

    def __init__(self, filters: int, strides: int = 1, **layer_options: Any) -> None:
        super().__init__(**layer_options)
        self.filters, self.strides = filters, strides
        self.main = [*_convolution(filters, 3, strides), nn.Activation("relu"), *_convolution(filters, 3, 1)]
        self.shortcut = _convolution(filters, 1, strides) if strides > 1 else []  # to match the new shape

    def call(self, x: Tensor) -> Tensor:
        change = x
        for layer in self.main:
            change = layer(change)
        for layer in self.shortcut:
            x = layer(x)
        return (x + change).relu()


def resnet18(include_top: bool = True, weights: PathLike | None = "imagenet") -> Sequential:
    """Make ResNet-18, a network for photos that someone else has already trained.

    It learnt from ImageNet, over a million photos of 1,000 kinds of thing. On the way, it learnt to see
    edges, textures and shapes that are useful for nearly any photo. So you can replace its last layer, which
    is called its top or head, with one for your own classes, and train only that, on far fewer photos than a
    whole network would need. This is transfer learning, which lesson 12 explains.

    It is a convolutional network, 18 layers deep, from He, Zhang, Ren and Sun (2015). "Res" is for residual:
    each block of layers adds its result to its input, which gives the gradient a straight road back. It is
    built from this library's own layers, so you can train, save and export it like any model. Prepare each
    photo for it with `preprocess`.

    Shapes:
        From `m` images, `(m, 224, 224, 3)`, to `(m, 1000)`, or to `(m, 512)` without the top. It takes other
        heights and widths too, but was trained on this size.

    Args:
        include_top: Whether to keep the last layer. Without it, the network gives 512 features, numbers that
            describe each image, ready for a new head. Default: `True`, with which it gives a logit, or raw
            score, for each of ImageNet's 1,000 classes. `tg.softmax` turns those into probabilities.
        weights: Where the weights come from. Give the path of a copy of the published `model.safetensors`,
            or of its folder, to work offline, or `None` for random weights that have learnt nothing.
            Default: `"imagenet"`, which downloads that file once (47 MB, from `timm/resnet18.a1_in1k` on
            Hugging Face), and checks that it is the published one. That needs one more package, which
            `pip install ".[pretrained]"` in the project's folder installs.

    Returns:
        A `tg.Sequential` model, ready to `predict`. All its layers can be trained: to freeze them, so that
        training leaves them as they are, set `model.trainable = False`.

    Raises:
        ConnectionError: If the weights cannot be downloaded. The message says how to fetch them by hand.
        ValueError: If the file is damaged, or does not hold this network's weights.

    Example:
        With random weights, nothing is downloaded:

        >>> base = tg.pretrained.resnet18(include_top=False, weights=None)
        >>> base.predict(np.zeros((1, 64, 64, 3))).shape
        (1, 512)

        To classify your own photos, kept in a folder for each class, compute their features once, and train a
        small head on those:

        >>> from tinygrad_edu.pretrained import preprocess, resnet18
        >>> X, y, names = tg.data.load_image_folder("photos", preprocess=preprocess)  # doctest: +SKIP
        >>> features = resnet18(include_top=False).predict(X)  # doctest: +SKIP
        >>> head = tg.Sequential([nn.Dense(len(names))])  # doctest: +SKIP
        >>> head.compile("adam", nn.SparseCategoricalCrossentropy(from_logits=True))  # doctest: +SKIP
        >>> history = head.fit(features, y, epochs=100)  # doctest: +SKIP
    """
    layers = [*_convolution(64, 7, 2), nn.Activation("relu"), nn.MaxPooling2D(3, 2, padding=1)]
    for filters, strides in (64, 1), (128, 2), (256, 2), (512, 2):
        layers += [ResidualBlock(filters, strides), ResidualBlock(filters)]
    layers += [nn.GlobalAveragePooling2D(), *[nn.Dense(1000)] * include_top]
    if weights is None:
        return Sequential([nn.Input((None, None, 3)), *layers], name="resnet18")
    stored = _read(weights)
    with seeded(0):  # the initial weights are thrown away, so they should use up none of your random numbers
        model = Sequential([nn.Input((None, None, 3)), *layers], name="resnet18")
    names = list(_timm_names(include_top))
    if missing := [name for name in names if name not in stored]:
        raise ValueError(f"{weights} is not the file of {REPOSITORY}: it lacks {missing[0]}.")
    # PyTorch's kernels are (out, in, height, width), and ours are (height, width, in, out).
    arrays = (
        stored[name].transpose(2, 3, 1, 0) if stored[name].ndim == 4 else stored[name].T for name in names
    )
    model.set_weights([np.ascontiguousarray(array) for array in arrays])
    return model


def _timm_names(include_top: bool) -> Iterator[str]:
    """timm's name for each weight, in our order."""
    pairs = [("conv1", "bn1")]
    for stage in range(1, 5):
        for block in (f"layer{stage}.0", f"layer{stage}.1"):
            pairs += [(f"{block}.conv{i}", f"{block}.bn{i}") for i in (1, 2)]
            pairs += [(f"{block}.downsample.0", f"{block}.downsample.1")] * (
                stage > 1 and block.endswith("0")
            )
    for convolution, normalization in pairs:
        yield f"{convolution}.weight"
        yield from (f"{normalization}.{name}" for name in ("weight", "bias", "running_mean", "running_var"))
    yield from ["fc.weight", "fc.bias"] * include_top


def _read(weights: PathLike) -> dict[str, Array]:
    require("safetensors")
    import hashlib

    import safetensors.numpy

    if weights == "imagenet":
        hub = import_extra("huggingface_hub", "pretrained")
        try:
            weights = hub.hf_hub_download(REPOSITORY, "model.safetensors", revision=REVISION)
        except OSError as error:
            raise ConnectionError(
                "Cannot download the weights. "
                f"Get model.safetensors from https://huggingface.co/{REPOSITORY} "
                "on a machine that is online, and pass its path: resnet18(weights=path)."
            ) from error
        if hashlib.sha256(Path(weights).read_bytes()).hexdigest() != SHA256:
            raise ValueError(
                f"The downloaded weights are not the published ones: their checksum differs. Delete "
                f"{Path(weights).resolve()} and try again."
            )
    path = Path(weights).expanduser()
    try:
        return safetensors.numpy.load_file(path / "model.safetensors" if path.is_dir() else path)
    except safetensors.SafetensorError as error:
        raise ValueError(
            f"{path} is truncated, or is not a safetensors file ({error}). Download it again."
        ) from None


def preprocess(pillow_image: Any) -> Array:
    """Prepare a photo for `resnet18`, in the form in which that network saw photos in training.

    A trained network works well only on numbers like those that it learnt from. So the photo is scaled until
    its shorter side is 235 pixels, and its middle, 224 pixels square, is cut out: whatever lies outside that
    is lost. Then each colour is standardized, which means shifted and scaled by the mean and the standard
    deviation that it has in the training photos.

    Before that, a photo that a camera has tagged as rotated is turned upright, a grey one is given three
    colour channels, and anything transparent is put on white. To prepare a whole folder, pass this function
    itself, as in `tg.data.load_image_folder("photos", preprocess=tg.pretrained.preprocess)`.

    Formula:
        output = (pixel / 255 − mean) / std

        mean = 0.485, 0.456, 0.406       for red, green and blue
        std  = 0.229, 0.224, 0.225

    Args:
        pillow_image: One image from Pillow, the package that is imported as `PIL`. Get it from a file with
            `Image.open(path)`, or from an array with `Image.fromarray(pixels)`.

    Returns:
        A float32 array of shape `(224, 224, 3)`, for the height, the width and the colours. A model takes a
        batch of images, so for a single one, add an axis: `model.predict(x[None])`.

    Raises:
        ValueError: If the image is over 100 times as long as it is wide.

    Example:
        White is 255 in every colour, so its red becomes (1 − 0.485) / 0.229 = 2.25.

        >>> from PIL import Image
        >>> x = tg.pretrained.preprocess(Image.new("RGB", (640, 480), "white"))
        >>> x.shape
        (224, 224, 3)
        >>> print(x[0, 0].round(2))
        [2.25 2.43 2.64]
    """
    require("PIL")
    from PIL import Image

    if not isinstance(pillow_image, Image.Image):
        raise TypeError("preprocess takes a Pillow image: Image.open(path), or Image.fromarray(pixels).")
    image = upright_rgb(pillow_image)
    if max(image.size) > 100 * min(image.size):
        raise ValueError(f"An image of {image.size} is over 100 times as long as it is wide. Crop it first.")
    width, height = (SHORT_SIDE * side // min(image.size) for side in image.size)
    left, top = round((width - CROP) / 2), round((height - CROP) / 2)
    image = image.resize((width, height), Image.Resampling.BICUBIC).crop((left, top, left + CROP, top + CROP))
    return ((np.asarray(image) / 255 - MEAN) / STD).astype(np.float32)
