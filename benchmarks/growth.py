"""Large and lopsided inputs, each in a process with a cap on memory and time. It fails if any passes a cap.

Each case runs at its usual size and at ten times that. Each input past a stated limit must be refused.
"""

import contextlib
import http.client
import json
import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import tinygrad_edu as tg
from tinygrad_edu import nn
from tinygrad_edu.viz.formula import evaluate, read_values

MEMORY_CAP, TIME_CAP, REFUSAL_CAP = 3 * 2**30, 120, 2  # bytes of address space; seconds; seconds
rng = np.random.default_rng(0)


def post(model, instances, status):
    body = json.dumps({"instances": instances}, separators=",:")

    def send():
        with tg.deploy.serve(model, port=0, background=True) as server:
            connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
            with contextlib.closing(connection):
                connection.request("POST", "/predict", body)
                assert connection.getresponse().status == status

    return send


def long_cell_for_a_network(scale):
    rows = [[0] * 20 * scale for _ in range(10_000)]
    rows[-1][-1] = "x" * 5_000 * scale
    return post(tg.Sequential([nn.Input(20 * scale), nn.Dense(1)]), rows, 422)


def long_cell_for_trees(scale):
    rows = [["a"] * 10 * scale for _ in range(10_000)]
    model = tg.trees.DecisionTreeClassifier().fit(rows[:2], [0, 1])
    rows[-1][-1] = "x" * 5_000 * scale
    return post(model, rows, 200)


def polynomial_predict(scale):
    X = rng.normal(size=(200_000 * scale, 8))
    model = tg.evaluation.PolynomialRegression(4).fit(X[:1000], X[:1000, 0])
    return lambda: model.predict(X)


def polynomial_fit(scale):
    X = rng.normal(size=(50_000 * scale, 8))
    return lambda: tg.evaluation.PolynomialRegression(4).fit(X, X[:, 0])


def plot_of_many_classes(scale):
    y = np.arange(500 * scale)
    return lambda: tg.plot(tg.evaluation.confusion_matrix(y, y)).canvas.draw()


def fit_to_many_classes(scale):
    model = tg.Sequential([nn.Dense(5_000 * scale)])
    model.compile(loss=nn.SparseCategoricalCrossentropy(from_logits=True), jit_compile=True)
    return lambda: model.fit(rng.normal(size=(320, 4)), np.arange(320), verbose=0)


def metrics_after_each_step(scale):
    class Listener(tg.training.Callback):
        def on_train_batch_end(self, batch, logs):
            assert 0 <= logs["recall"] <= 1

    X, model = rng.normal(size=(32_000 * scale, 4)), tg.Sequential([nn.Dense(1, "sigmoid")])
    model.compile(loss="binary_crossentropy", metrics=["accuracy", "recall"])
    return lambda: model.fit(X, X[:, 0] > 0, verbose=0, callbacks=[Listener()])


def saving_attributes(scale):
    model = tg.Sequential([nn.Input(2), *(nn.Dense(2) for _ in range(50 * scale))])
    model.table, model.words = rng.normal(size=10**6 * scale), {str(i): i for i in range(9_000 * scale)}
    return lambda: model.save("model")


def too_many_labels():
    return lambda: tg.evaluation.confusion_matrix(range(50_000), range(50_000))


def one_huge_label():
    labels = ["a"] * 100_000 + ["x" * 50_000]
    return lambda: tg.evaluation.accuracy(labels, labels)


def too_many_terms():
    return lambda: tg.evaluation.PolynomialRegression(10).fit(np.eye(50), np.ones(50))


def too_many_classes_to_draw():
    X = rng.normal(size=(5_000, 2))
    model = tg.trees.DecisionTreeClassifier().fit(X, X[:, 0] > 0)
    return lambda: tg.viz.plot_decision_boundary(model, X, np.arange(5_000))


def too_long_a_formula():
    return lambda: evaluate("x+" * 10**6, {})


def too_many_values():
    return lambda: read_values(["x=" + "1" * 10**6])


def too_fast_a_recording():
    import soundfile

    Path("a").mkdir()
    soundfile.write("a/a.wav", np.zeros(10), 10**9)
    return lambda: tg.data.load_sound_folder(".")


def too_large_a_folder():
    Path("a").mkdir()
    Path("a/a.png").touch()
    return lambda: tg.data.load_image_folder(".", 100_000)


GROWING = [
    *(long_cell_for_a_network, long_cell_for_trees, polynomial_predict, polynomial_fit),
    *(plot_of_many_classes, fit_to_many_classes, metrics_after_each_step, saving_attributes),
]
REFUSED = [
    *(too_many_labels, one_huge_label, too_many_terms, too_many_classes_to_draw, too_long_a_formula),
    *(too_many_values, too_fast_a_recording, too_large_a_folder),
]


def measure(case, *scale):
    """Seconds, the whole process's peak megabytes, and the refusal if there was one."""
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        work, start, refusal = case(*scale), time.perf_counter(), None
        try:
            work()
        except ValueError as error:
            refusal = str(error)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3, refusal


def capped(case, *scale):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply_async(measure, (case, *scale)).get(TIME_CAP)


if __name__ == "__main__":
    failures = []
    for case in GROWING:
        results = [capped(case, scale) for scale in (1, 10)]
        print(f"{case.__name__:26}", *(f"{seconds:7.2f} s {peak:5.0f} MB" for seconds, peak, _ in results))
        failures += [refusal for *_, refusal in results if refusal]
    for case in REFUSED:
        seconds, peak, refusal = capped(case)
        print(f"{case.__name__:26} {seconds:7.2f} s {peak:5.0f} MB  {refusal!s:.70}")
        failures += [case.__name__] * (refusal is None or seconds > REFUSAL_CAP)
    sys.exit(f"Failed: {failures}" if failures else 0)
