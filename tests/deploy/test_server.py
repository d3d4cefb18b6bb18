"""The server as a real process, on loopback."""

import http.client
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tinygrad_edu as tg
from tinygrad_edu import nn

pytest.importorskip("uvicorn")

BAD_REQUESTS = [
    (b'{"instances": [[1, 2', 400, "not valid JSON"),
    (b"\xff\x00\xfe", 400, "not valid JSON"),
    (b"[[1, 2]]", 422, '{"instances": [...]}'),
    (b'{"instances": []}', 422, "one entry"),
    (b'{"instances": [[1, 2, 3]]}', 422, "shape [2], not [3]"),
    (b'{"instances": [1, 2]}', 422, "a list of one"),
    (b'{"instances": [[1, 2], [3]]}', 422, "different lengths"),
    (b'{"instances": [[1, "two"]]}', 422, "the text 'two'"),
    (b'{"instances": [[1, "\\ud800"]]}', 422, "the text"),
    (b'{"instances": [[1, null]]}', 422, "missing value"),
    (b'{"instances": [[1, NaN]]}', 422, "NaN"),
    (b'{"instances": [[1, 1e999]]}', 422, "inf"),
    (b'{"instances": [[1e300, -1e300]]}', 422, "too large"),
    (b'{"instances": [[1, 1' + b"0" * 400 + b"]]}", 422, "too large"),
    (b'{"instances": [{"a": 1}]}', 422, "list of values"),
    (b'{"instances": ' + b"[" * 20 + b"]" * 20 + b"}", 400, "nested"),
    (b"[" * 100_000, 400, "nested"),
    (json.dumps({"instances": [[1, 2]] * 10_001}).encode(), 413, "10,000"),
]


@pytest.fixture
def start(tmp_path):
    servers = []

    def serve(model):
        model.save(tmp_path / "model")
        command = [sys.executable, "-m", "tinygrad_edu", "serve", tmp_path / "model", "--port", "0"]
        servers.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        port = int(servers[-1].stdout.readline().split("http://127.0.0.1:")[1].split()[0])
        return lambda: closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60))

    yield serve
    for server in servers:
        server.terminate()
        assert server.communicate()[1] == ""


def ask(connection, path, body=None):
    body = json.dumps({"instances": body}).encode() if isinstance(body, list) else body
    connection.request("GET" if body is None else "POST", path, body)
    response = connection.getresponse()
    return response.status, json.load(response)


@pytest.fixture
def network(rng):
    model = tg.Sequential([nn.Dense(4, "relu"), nn.Dense(3)])
    model.compile(loss="mse")
    model.fit(rng.normal(size=(1000, 2)), rng.normal(size=(1000, 3)), verbose=0)
    return model


def test_2000_requests_from_16_clients_with_bad_ones_mixed_in(start, network, rng):
    connect, X = start(network), rng.normal(size=(2000, 2))
    expected = network.predict(X)

    def client(first):
        with connect() as connection:
            for i in range(first, 2000, 16):
                status, answer = ask(connection, "/predict", [X[i].tolist()])
                assert status == 200
                assert_allclose(answer["predictions"], [expected[i]], atol=1e-5)
                if i < 10 * len(BAD_REQUESTS):
                    body, wanted, message = BAD_REQUESTS[i % len(BAD_REQUESTS)]
                    status, answer = ask(connection, "/predict", body)
                    assert (status, message in answer["error"]) == (wanted, True), answer

    with ThreadPoolExecutor(16) as clients:
        list(clients.map(client, range(16)))
    with connect() as connection:
        report = ask(connection, "/monitor")[1]
        assert (report["instances"], report["refused"]) == (2000, 10 * len(BAD_REQUESTS))
        assert 0 < report["latency_ms"]["p50"] <= report["latency_ms"]["p99"]
        assert not report["drift"]["drifted"]
        ask(connection, "/predict", (X + np.array([0, 1])).tolist())
        assert list(ask(connection, "/monitor")[1]["drift"]["features"]) == ["x[1]"]


def test_a_huge_body_is_refused_unread_and_the_server_carries_on(start, network):
    connect = start(network)
    with connect() as connection:
        connection.request("POST", "/predict", headers={"Content-Length": str(10**10)})
        assert connection.getresponse().status == 413
    with connect() as connection:
        connection.request("POST", "/predict", iter([b" " * 1_000_001] * 16))  # in chunks, with no length
        assert connection.getresponse().status == 413
    with connect() as connection:
        connection.request("POST", "/predict", b"{", headers={"Content-Length": "50"})  # and then hangs up
    with connect() as connection:
        assert ask(connection, "/health")[1]["input_shape"] == [2]
        assert ask(connection, "/predict")[0] == 405
        assert "POST /predict" in ask(connection, "/elsewhere")[1]["error"]


def test_trees_take_text_gaps_and_names(start):
    X, y = tg.data.load_penguins()
    model = tg.trees.RandomForestClassifier(5).fit(X, y)
    row = ["Biscoe", 50, 15, 220, None, "male"]
    with start(model)() as connection:
        for instance in row, dict(zip(X.dtype.names[::-1], row[::-1], strict=True)):
            answer = ask(connection, "/predict", [instance])[1]
            assert answer == {
                "predictions": ["Gentoo"],
                "classes": ["Gentoo"],
                "probabilities": model.predict_proba([row]).tolist(),
                "class_names": ["Adelie", "Chinstrap", "Gentoo"],
            }
        assert "lacks the columns" in ask(connection, "/predict", [{"island": "Dream"}])[1]["error"]
        assert (
            "held numbers"
            in ask(connection, "/predict", [["Biscoe", "long", 15, 220, 1, "male"]])[1]["error"]
        )
        assert ask(connection, "/health")[1]["classes"] == ["Adelie", "Chinstrap", "Gentoo"]


def connection_to(url):
    return closing(http.client.HTTPConnection(url.removeprefix("http://"), timeout=60))


def test_in_the_background_a_models_own_failure_is_counted_and_the_port_is_freed():
    class Fragile(tg.Model):
        def call(self, x):
            if x.sum() > 5:
                raise MemoryError("a secret")
            return x

    model = Fragile()
    model.build((None, 2))
    with tg.deploy.serve(model, port=0, background=True) as server:
        with connection_to(server.url) as connection:
            status, answer = ask(connection, "/predict", [[9, 9]])
        assert (status, "MemoryError" in answer["error"], "secret" in answer["error"]) == (500, True, False)
        with connection_to(server.url) as connection:
            assert ask(connection, "/predict", [[1, 2]]) == (200, {"predictions": [[1, 2]]})
            assert ask(connection, "/monitor")[1]["refused"] == 1
    with tg.deploy.serve(model, port=int(server.url.rpartition(":")[2]), background=True) as again:
        assert (again.url, "stopped" in repr(server)) == (server.url, True)


def test_a_path_is_not_a_model():
    with pytest.raises(TypeError, match=r"tg\.load"):
        tg.deploy.serve("model.safetensors", port=0)


def test_in_a_jupyter_kernel_it_serves_and_stops(network, tmp_path):
    pytest.importorskip("ipykernel")
    from jupyter_client.manager import start_new_kernel

    def next_url():
        while True:
            message = client.get_iopub_msg(timeout=60)
            assert message["msg_type"] != "error", message["content"]
            if found := re.search(r"http://127\.0\.0\.1:\d+", message["content"].get("text", "")):
                return found[0]

    def assert_serves_until(stop):
        with connection_to(url := next_url()) as connection:
            assert_allclose(
                ask(connection, "/predict", [[1, 2]])[1]["predictions"], network.predict([[1, 2]])
            )
        stop()
        assert client.execute("model.predict([[1, 2]])", reply=True, timeout=60)["content"]["status"] == "ok"
        with connection_to(url) as connection, pytest.raises(ConnectionRefusedError):
            ask(connection, "/health")

    network.save(tmp_path / "model")
    kernel, client = start_new_kernel(cwd=tmp_path)
    try:
        client.execute("import tinygrad_edu as tg; model = tg.load('model'); tg.deploy.serve(model, port=0)")
        assert_serves_until(kernel.interrupt_kernel)
        client.execute("server = tg.deploy.serve(model, port=0, background=True); print(server.url)")
        assert_serves_until(lambda: client.execute("server.stop()"))
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)
