"""Two course-style programs, unchanged, on TensorFlow and through tinygrad_edu.compat. Only fit is timed."""

import contextlib
import importlib.util
import io
import subprocess
import sys
import time

import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import compat


def run(program: str) -> None:
    import tensorflow as tf
    from tensorflow.keras.layers import Dense

    if program == "coffee":  # 200,000 rows for 10 epochs: 62,500 steps
        X, y = tg.data.make_coffee_roasting()
        X, y, epochs = np.tile((X - X.mean(0)) / X.std(0), (1000, 1)), np.tile(y[:, None], (1000, 1)), 10
        layers, loss = (
            [Dense(3, activation="sigmoid"), Dense(1, activation="sigmoid")],
            tf.keras.losses.BinaryCrossentropy(),
        )
    else:
        (X, y), epochs = tg.data.make_blobs(400, 6), 1000
        layers = [Dense(120, activation="relu"), Dense(40, activation="relu"), Dense(6)]
        loss = tf.keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model = tf.keras.Sequential([tf.keras.Input(shape=(2,)), *layers])
    model.compile(loss=loss, optimizer=tf.keras.optimizers.Adam(0.01))
    start = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()):  # notebooks leave the progress display on
        losses = model.fit(X, y, epochs=epochs).history["loss"]
    assert losses[-1] < losses[0]
    print(time.perf_counter() - start)


def seconds(program: str, engine: str) -> float:
    done = subprocess.run(
        [sys.executable, __file__, program, engine], capture_output=True, text=True, check=True
    )
    return float(done.stdout.split()[-1])


if __name__ == "__main__":
    if sys.argv[1:]:
        if sys.argv[2] == "ours":
            compat.install()
        run(sys.argv[1])
    elif not importlib.util.find_spec("tensorflow"):
        sys.exit("This benchmark needs TensorFlow.")
    else:
        for program in "coffee", "blobs":
            before, theirs, after = (seconds(program, engine) for engine in ("ours", "tensorflow", "ours"))
            ours = (before + after) / 2
            print(
                f"{program}: ours {ours:.1f} s, TensorFlow {theirs:.1f} s, {theirs / ours:.1f} times as fast"
            )
