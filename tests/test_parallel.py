import os
import subprocess
import sys
import time
from pathlib import Path

import joblib
import numpy as np
import pytest
import threadpoolctl
from numpy.testing import assert_array_equal

import tinygrad_edu as tg
from tinygrad_edu import evaluation, nn
from tinygrad_edu.support.parallel import run_jobs

X, y = tg.data.make_blobs(200, spread=0.6)
BACKENDS = ["loky", "threading", "multiprocessing"]
pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded:DeprecationWarning")
DATA = evaluation.split(X, y)


def sweep(n_jobs, fatal_marker=None):
    """Everything that a sweep, a learning curve and a forest give.

    With a marker, one worker dies part-way.
    """

    def network(width=5):
        if fatal_marker and width == 5 and not fatal_marker.exists():
            fatal_marker.touch()
            os._exit(1)
        model = tg.Sequential([nn.Dense(width, lambda z: z * tg.sigmoid(z)), nn.Dropout(0.2), nn.Dense(4)])
        model.compile(nn.Adam(0.05), nn.SparseCategoricalCrossentropy(from_logits=True))
        return model

    tg.set_seed(0)
    options = {"fit_options": {"epochs": 3}, "n_jobs": n_jobs, "verbose": 0}
    chosen = evaluation.select_model(network, range(2, 8), DATA, **options)
    chosen.model.fit(X, y, verbose=0)  # which needs the optimizer to have come back whole
    curve = evaluation.learning_curve(network, DATA, [20, 60], **options)
    forest = tg.trees.RandomForestClassifier(4, n_jobs=n_jobs).fit(X, y)
    return [
        chosen.train_errors,
        chosen.cv_errors,
        *chosen.model.get_weights(),
        curve.cv_errors,
        forest.predict_proba(X),
    ]


def assert_same_as_serial(results):
    for found, expected in zip(results, sweep(1), strict=True):
        assert_array_equal(found, expected)


@pytest.mark.parametrize("backend", BACKENDS)
def test_two_workers_give_the_serial_result(backend):
    with joblib.parallel_config(backend=backend):
        assert_same_as_serial(sweep(2))


@pytest.mark.parametrize("backend", BACKENDS)
def test_scikit_learns_forests_are_seeded_on_every_back_end(backend):
    forest = pytest.importorskip("sklearn.ensemble").RandomForestClassifier

    def results(n_jobs):
        tg.set_seed(0)
        chosen = evaluation.select_model(forest, range(3, 11), DATA, n_jobs=n_jobs, verbose=0)
        return [*chosen.train_errors, *chosen.cv_errors, *chosen.model.feature_importances_]

    with joblib.parallel_config(backend=backend):
        assert results(2) == results(1)


def test_jobs_inside_jobs_do_not_wait_for_each_other():
    def draws(n_jobs):
        def inner(_):
            with joblib.parallel_config(backend="threading"):
                return list(run_jobs(draw, range(3), "job", n_jobs, 0))

        tg.set_seed(0)
        return list(run_jobs(inner, range(3), "job", n_jobs, 0))

    def draw(_):
        time.sleep(0.002)  # so that another thread gets a turn
        return np.random.random()  # noqa: NPY002

    with joblib.parallel_config(backend="threading"):
        assert draws(2) == draws(1)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_job_has_its_own_seed_and_one_blas_thread(n_jobs):
    def job(_):
        threads = [pool["num_threads"] for pool in tg.support.parallel.blas().info()]
        return max(threads, default=1), tg.support.random.generator().random(), np.random.random()  # noqa: NPY002

    before = threadpoolctl.threadpool_info()
    threads, ours, numpys = zip(*run_jobs(job, range(4), "job", n_jobs, 0), strict=True)
    assert (set(threads), len(set(ours)), len(set(numpys))) == ({1}, 4, 4)
    assert threadpoolctl.threadpool_info() == before


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_failed_job_names_its_candidate(n_jobs):
    with pytest.raises(ValueError, match="The candidate -7 failed: degree must be"):
        evaluation.select_model(evaluation.PolynomialRegression, [1, -7], DATA, n_jobs=n_jobs, verbose=0)


@pytest.fixture
def cluster(monkeypatch, tmp_path):
    distributed = pytest.importorskip("distributed")
    from tests import dask_node

    monkeypatch.setattr(distributed.utils, "_get_ip", dask_node.own_address)
    nodes = []

    def start(*arguments):
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
        nodes.append(
            subprocess.Popen(
                [sys.executable, dask_node.__file__, *arguments],
                stdout=subprocess.PIPE,
                text=True,
                cwd=tmp_path,
                env=environment,
            )
        )
        address = nodes[-1].stdout.readline().strip()
        assert address.startswith("tcp://127.0.0.1:")
        return address

    try:
        scheduler = start()
        start(scheduler), start(scheduler)
        with distributed.Client(scheduler), joblib.parallel_config(backend="dask"):
            yield nodes[1:]
    finally:
        for node in nodes:
            node.kill()
            node.communicate()


@pytest.mark.cluster
def test_a_dask_cluster_gives_the_serial_result(cluster):
    assert_same_as_serial(sweep(-1))


@pytest.mark.cluster
def test_even_when_a_worker_is_killed_part_way(cluster, tmp_path):
    results = sweep(-1, fatal_marker=tmp_path / "died")
    assert [worker.poll() for worker in cluster].count(None) == 1
    assert_same_as_serial(results)
