import functools
import gzip
import hashlib
import http.server
import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tinygrad_edu import data
from tinygrad_edu.data import downloads

IMAGES, LABELS = np.arange(2 * 28 * 28).astype("uint8").reshape(2, 28, 28), np.uint8([3, 7])


def test_digits_are_scikit_learn_s():
    expected = pytest.importorskip("sklearn.datasets").load_digits(return_X_y=True)
    for ours, theirs in zip(data.load_digits(), expected, strict=True):
        assert_array_equal(ours, theirs)


def test_generators_repeat_and_follow_their_rules():
    X, y = data.make_coffee_roasting(500)
    assert y.tolist() == [175 < t < 260 and 12 < d < 15 and d <= 21 - 3 * t / 85 for t, d in X]
    assert data.make_heartbeats(1000, abnormal=0.005)[1].sum() == 5
    assert np.bincount(data.make_blobs(12, 3)[1]).tolist() == [4, 4, 4]
    for make in (data.make_coffee_roasting, data.make_heartbeats, data.make_blobs):
        assert_array_equal(make(seed=1)[0], make(seed=1)[0])
        assert not np.array_equal(make(seed=1)[0], make(seed=2)[0])


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "served"
    folder.mkdir()
    np.savez(folder / "mnist.npz", x_train=IMAGES, y_train=LABELS, x_test=IMAGES, y_test=LABELS)
    for name in downloads.IDX_FILES:
        array = IMAGES if "images" in name else LABELS
        header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
        (folder / name).write_bytes(gzip.compress(header + array.tobytes()))
    return folder


@pytest.fixture
def server(folder, tmp_path, monkeypatch):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("TINYGRAD_EDU_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setattr(downloads, "BASE_URL", f"http://127.0.0.1:{server.server_port}/")
        sums = {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in folder.iterdir()}
        monkeypatch.setattr(downloads, "SHA256", sums)
        yield server
        server.shutdown()


def assert_loaded(sets):
    for X, y in sets:
        assert_array_equal(X, IMAGES)
        assert_array_equal(y, LABELS)


@pytest.mark.parametrize("load", [data.load_mnist, data.load_fashion_mnist])
def test_download_then_cache_then_offline(load, server, tmp_path, monkeypatch):
    assert_loaded(load())
    server.shutdown()
    server.server_close()
    assert_loaded(load())
    monkeypatch.setenv("TINYGRAD_EDU_CACHE", str(tmp_path / "empty"))
    with pytest.raises(ConnectionError, match="path="):
        load()


def test_a_download_with_the_wrong_checksum_is_not_kept(server, folder, tmp_path):
    (folder / "mnist.npz").write_bytes(b"a login page")
    with pytest.raises(ValueError, match="SHA256"):
        data.load_mnist()
    assert not (tmp_path / "cache" / "mnist.npz").exists()


def test_path(folder):
    assert_loaded(data.load_mnist(folder / "mnist.npz"))
    packed = folder / downloads.IDX_FILES[0]
    packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
    packed.write_bytes(packed.read_bytes()[:50])
    with pytest.raises(ValueError, match=r"train-images.*not a whole idx"):
        data.load_fashion_mnist(folder)
    packed.unlink()
    assert_loaded(data.load_fashion_mnist(folder))
    with pytest.raises(FileNotFoundError, match="folder holding"):
        data.load_fashion_mnist(folder / "elsewhere")


@pytest.mark.parametrize("maker", [data.make_xor, data.make_ring, data.make_spirals])
def test_a_pattern_repeats_and_only_its_neighbours_and_no_line_tell_its_classes(maker):
    (X, y), (exact, _) = maker(600), maker(600, noise=0)
    assert np.array_equal(maker(600)[0], X) and not np.array_equal(maker(600, seed=1)[0], X)
    assert np.std(X - exact) == pytest.approx(0.1, rel=0.1) and y.sum() == 300
    distances = np.linalg.norm(exact[:, None] - exact, axis=-1) + 9 * np.eye(600)
    assert np.mean(y[distances.argmin(1)] == y) > 0.99
    with_ones = np.c_[X, np.ones(600)]
    assert np.mean((with_ones @ np.linalg.lstsq(with_ones, y)[0] > 0.5) == y) < 0.75
    with pytest.raises(ValueError, match="noise must be"):
        maker(noise=-1)
