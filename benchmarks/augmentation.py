"""What augmentation is worth, over five seeds: on 100 digits, and on spoken digits tested with noise."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from measure import options

import tinygrad_edu as tg
from tinygrad_edu import data, nn

SEEDS = range(5)


def trained(layers: list[nn.Layer], X: Any, y: Any, epochs: int) -> tg.Sequential:
    model = tg.Sequential([*layers, nn.Dense(10)])
    model.compile(nn.Adam(3e-3), nn.SparseCategoricalCrossentropy(from_logits=True), ["accuracy"])
    model.fit(X, y, epochs=epochs, verbose=0)
    return model


def report(name: str, accuracies: Any) -> None:
    print(f"{name}: {np.mean(accuracies):.3f} ± {np.std(accuracies, ddof=1):.3f}")


def digits() -> None:
    X, y = data.load_digits()
    for name in "plain", "augmented", "flipped":
        accuracies = []
        for seed in SEEDS:
            tg.set_seed(seed)
            share = 100 / len(y)
            train, _, test = tg.evaluation.split(
                X.reshape(-1, 8, 8, 1) / 16, y, (share, 0, 1 - share), seed=seed, stratify=True
            )
            gentle = [nn.RandomRotation(0.03, "constant"), nn.RandomWarp(0.08, fill_mode="constant")]
            first = {"plain": [], "augmented": gentle, "flipped": [nn.RandomFlip()]}[name]
            layers = [*first, nn.Conv2D(16, 3, activation="relu"), nn.Flatten(), nn.Dense(64, "relu")]
            accuracies.append(trained(layers, *train, 200).evaluate(*test)[1])
        report(f"100 digits, {name}", accuracies)


def spoken(folder: str) -> None:
    with tempfile.TemporaryDirectory() as sorted_by_digit:
        for file in Path(folder).glob("*.wav"):
            Path(sorted_by_digit, file.name[0]).mkdir(exist_ok=True)
            shutil.copy(file, Path(sorted_by_digit, file.name[0]))
        clips, y, _ = data.load_sound_folder(sorted_by_digit)
    results: dict[str, list[float]] = {}
    for seed in SEEDS:
        tg.set_seed(seed)
        (X, labels), _, (X_test, y_test) = tg.evaluation.split(
            clips, y, (0.7, 0, 0.3), seed=seed, stratify=True
        )
        tests = {"clean": X_test, "with noise at 5 dB": data.add_background_noise(X_test, 5)}
        noisy = [data.add_background_noise(X, snr) for snr in (0, 10, 20)]
        for name, copies in ("plain", [X] * 4), ("augmented", [X, *noisy]):  # the same number of steps
            layers = [
                nn.Conv1D(32, 5, activation="relu"),
                nn.MaxPooling1D(),
                nn.Conv1D(64, 5, activation="relu"),
                nn.GlobalAveragePooling1D(),
            ]
            model = trained(layers, data.spectrogram(np.concatenate(copies)), np.tile(labels, 4), 30)
            for condition, heard in tests.items():
                accuracy = model.evaluate(data.spectrogram(heard), y_test)[1]
                results.setdefault(f"Spoken digits, {name}, tested {condition}", []).append(accuracy)
    for name, accuracies in results.items():
        report(name, accuracies)


if __name__ == "__main__":
    folder = options(__doc__, spoken_digits="the Free Spoken Digit Dataset's WAV files").spoken_digits
    digits()
    if folder:
        spoken(folder)
