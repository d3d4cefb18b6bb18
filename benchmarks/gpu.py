"""A large convolutional network's training step: on our CPU path, on CuPy, and in PyTorch on the GPU."""

from functools import partial

import numpy as np
import torch
from measure import median_seconds

import tinygrad_edu as tg
from tinygrad_edu import nn

FILTERS, BATCH, STEPS = (128, 256, 512), 256, 4


def ours(device: str, X: np.ndarray, y: np.ndarray) -> float:
    layers = [
        part for n in FILTERS for part in (nn.Conv2D(n, 3, padding=1, activation="relu"), nn.MaxPooling2D())
    ]
    model = tg.Sequential([*layers, nn.Flatten(), nn.Dense(10)]).to(device)
    model.compile("adam", nn.SparseCategoricalCrossentropy(from_logits=True))
    return median_seconds(partial(model.fit, X, y, BATCH, verbose=0), 3) / STEPS


def pytorch(X: np.ndarray, y: np.ndarray) -> float:
    pairs = zip((3, *FILTERS), FILTERS, strict=False)
    layers = [
        part
        for pair in pairs
        for part in (torch.nn.Conv2d(*pair, 3, padding=1), torch.nn.ReLU(), torch.nn.MaxPool2d(2))
    ]
    model = torch.nn.Sequential(*layers, torch.nn.Flatten(), torch.nn.Linear(16 * FILTERS[-1], 10)).cuda()
    optimizer = torch.optim.Adam(model.parameters(), fused=True)

    def epoch() -> None:
        for images, labels in zip(np.split(X, STEPS), np.split(y, STEPS), strict=True):
            logits = model(torch.from_numpy(images).cuda().permute(0, 3, 1, 2))
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(logits, torch.from_numpy(labels).cuda()).backward()
            optimizer.step()
        torch.cuda.synchronize()

    return median_seconds(epoch) / STEPS


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    data = rng.random((BATCH * STEPS, 32, 32, 3), np.float32), rng.integers(10, size=BATCH * STEPS)
    gpu, cpu = ours("cuda", *data), ours("cpu", *data)
    print(
        f"A step: {1000 * cpu:.0f} ms on the CPU, {1000 * gpu:.1f} ms on CuPy ({cpu / gpu:.0f} times as fast)"
    )
    print(f"PyTorch on the GPU: {1000 * pytorch(*data):.1f} ms")
