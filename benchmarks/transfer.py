"""ResNet-18: its time for one image beside PyTorch, and a new head beside training from scratch."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from measure import median_seconds, options, timed

import tinygrad_edu as tg
from tinygrad_edu import nn, pretrained


def in_pytorch(layer: Any) -> Any:
    """The same network from PyTorch's layers. Its weights do not matter for timing."""
    if isinstance(layer, list):
        return torch.nn.Sequential(*map(in_pytorch, layer))
    if isinstance(layer, nn.Conv2D):
        size, _, channels, filters = layer.kernel.shape
        return torch.nn.Conv2d(channels, filters, size, layer.strides, size // 2, bias=False)
    if isinstance(layer, nn.BatchNormalization):
        return torch.nn.BatchNorm2d(layer.gamma.size)
    simple = {
        nn.Activation: torch.nn.ReLU(inplace=True),
        nn.MaxPooling2D: torch.nn.MaxPool2d(3, 2, 1),
        nn.GlobalAveragePooling2D: torch.nn.Sequential(torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten()),
        nn.Dense: torch.nn.Linear(512, 1000),
    }
    return simple[type(layer)] if type(layer) in simple else Block(layer)


class Block(torch.nn.Module):
    def __init__(self, ours: Any) -> None:
        super().__init__()
        self.main, self.shortcut = in_pytorch(ours.main), in_pytorch(ours.shortcut)

    def forward(self, x: Any) -> Any:
        return (self.main(x) + self.shortcut(x)).relu_()


def speed() -> None:
    model, image = (
        pretrained.resnet18(),
        np.random.default_rng(0).standard_normal((1, 224, 224, 3), np.float32),
    )
    theirs = in_pytorch(model.layers).eval().to(memory_format=torch.channels_last)
    with torch.inference_mode():
        runs = partial(model.predict, image), partial(theirs, torch.from_numpy(image).permute(0, 3, 1, 2))
        ours, pytorch = np.median([[median_seconds(run, 21) for run in runs] for _ in range(5)], axis=0)
    print(f"One image: {1000 * ours:.0f} ms, {ours / pytorch:.2f} times PyTorch's {1000 * pytorch:.0f} ms")


def train_and_report(name: str, layers: list[nn.Layer], train: Any, test: Any, epochs: int) -> None:
    tg.set_seed(0)
    model = tg.Sequential([*layers, nn.Dense(train[1].max() + 1)])
    model.compile("adam", nn.SparseCategoricalCrossentropy(from_logits=True), ["accuracy"])
    seconds, _ = timed(partial(model.fit, *train, batch_size=16, epochs=epochs, verbose=0))
    print(
        f"{name}: training {model.evaluate(*train)[1]:.3f}, test {model.evaluate(*test)[1]:.3f}, "
        f"{seconds:.0f} s"
    )


def photos(folder: Path) -> None:
    *train, names = tg.data.load_image_folder(folder / "train", preprocess=pretrained.preprocess)
    *test, _ = tg.data.load_image_folder(folder / "test", preprocess=pretrained.preprocess, class_names=names)
    base = pretrained.resnet18(include_top=False)
    seconds, features = timed(lambda: [(base.predict(X), y) for X, y in (train, test)])
    print(f"The features of {len(train[1]) + len(test[1])} photos: {seconds:.0f} s")
    train_and_report("Only the head", [], *features, epochs=100)
    small = [(X[:, ::2, ::2], y) for X, y in (train, test)]
    train_and_report(
        "From scratch, at half the size", [pretrained.resnet18(False, weights=None)], *small, epochs=12
    )


if __name__ == "__main__":
    chosen = options(
        __doc__, photos="a folder that holds train/ and test/, each with a folder for each class"
    )
    speed()
    if chosen.photos:
        photos(Path(chosen.photos))
