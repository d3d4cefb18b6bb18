"""The networks and data that every framework in the training benchmark is given."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Workload:
    shape: tuple[int, ...]  # of one example
    filters: tuple[int, ...]  # 3×3 convolutions, each with ReLU and 2×2 max pooling
    units: tuple[int, ...]  # dense layers, with ReLU on all but the last
    batch: int
    steps: int  # in an epoch
    epochs: int

    def data(self) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        """Noisy copies of one pattern for each class, so that the loss has somewhere to fall."""
        rng = np.random.default_rng(0)
        y = rng.integers(self.units[-1], size=self.batch * self.steps)
        patterns = rng.standard_normal((self.units[-1], *self.shape), dtype=np.float32)
        X = rng.standard_normal((len(y), *self.shape), dtype=np.float32)
        patterns -= patterns.mean(0)
        patterns *= (12 if self.filters else 3) / np.sqrt(X[0].size) / patterns.std()  # pooling blurs them
        for rows, labels in zip(np.split(X, self.steps), np.split(y, self.steps), strict=True):
            rows += patterns[labels]
        return X, y


WORKLOADS = {
    "tiny": Workload((2,), (), (3, 2), batch=32, steps=400, epochs=12),
    "digits": Workload((400,), (), (25, 15, 10), batch=32, steps=160, epochs=20),
    "wide": Workload((784,), (), (256, 128, 10), batch=128, steps=100, epochs=10),
    "conv": Workload((28, 28, 1), (32, 64), (10,), batch=128, steps=16, epochs=6),
}
# Not tuned for: these show whether other small networks gain alike.
OTHERS = {
    "blobs": Workload((2,), (), (120, 40, 6), batch=32, steps=200, epochs=10),
    "deep": Workload((30,), (), (32, 32, 32, 32, 4), batch=64, steps=200, epochs=10),
}
