"""The local server, on a port of its own."""

import http.client
import json
import re
import signal
import subprocess
import sys
import webbrowser
from queue import Queue
from urllib.parse import urlsplit

import pytest

import tinygrad_edu as tg
from tinygrad_edu.playgrounds import server

pytestmark = pytest.mark.native
HELLO = json.dumps({"ask": "hello"})


def started(**options):
    return tg.playground(**{"port": 0, "open_browser": False, "background": True} | options)


@pytest.fixture(scope="module")
def url():
    with started() as running:
        yield running.url


def request(url, path, body=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=30)
    headers = {
        name.replace("_", "-"): value for name, value in ({"Origin": url[:-1]} | headers).items() if value
    }
    try:
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def test_it_serves_its_page_under_both_of_its_names(url):
    port = urlsplit(url).port
    assert url == f"http://127.0.0.1:{port}/"
    assert "<title>" in request(url, "/?from=a-link", Origin=None)[1]
    status, text = request(url, "/ask", HELLO, Host=f"localhost:{port}", Origin=f"http://localhost:{port}")
    assert status == 200 and "presets" in json.loads(text)


def test_it_listens_only_to_this_computer():
    with started() as running:
        assert running._server.socket.getsockname()[0] == "127.0.0.1"


@pytest.mark.parametrize(
    "origin", [None, "null", "http://other.example", "http://127.0.0.1:1", "{}.other.example"]
)
def test_a_message_from_another_page_is_refused(url, origin):
    assert request(url, "/ask", HELLO, Origin=origin and origin.format(url[:-1]))[0] == 403


@pytest.mark.parametrize(("path", "body"), [("/", None), ("/ask", HELLO)])
def test_a_request_under_another_name_is_refused(url, path, body):
    host = f"other.example:{urlsplit(url).port}"
    status, text = request(url, path, body, Host=host, Origin=f"http://{host}")
    assert status == 403 and url in text


@pytest.mark.parametrize(
    "path", ["/../server.py", "/%2e%2e/server.py", "/page/../engine.py", "/ask", "/main.js/"]
)
def test_it_serves_no_other_file(url, path):
    assert request(url, path)[0] == 404


@pytest.mark.parametrize("length", ["100001", "-1", "many", "9" * 5000])
def test_a_long_message_is_refused_unread(url, length):
    assert request(url, "/ask", "", Content_Length=length)[0] == 413


def test_a_chosen_port_is_insisted_on_but_the_usual_one_is_not(url, monkeypatch):
    taken = urlsplit(url).port
    with pytest.raises(OSError, match=f"Cannot listen on port {taken}.*Choose another"):
        started(port=taken)
    monkeypatch.setattr(server, "USUAL_PORT", taken)
    with started(port=None) as second:
        assert second.url != url
    with started(port=urlsplit(second.url).port) as third:  # stopping has freed it
        assert third.url == second.url and "stopped" in repr(second)


def test_a_notebook_gets_it_back_at_once_and_a_tab_opens(monkeypatch):
    monkeypatch.setattr(server, "in_notebook", lambda: True)
    monkeypatch.setattr(webbrowser, "open", (opened := Queue()).put)
    with tg.playground(port=0) as running:
        assert opened.get(timeout=30) == running.url and f'href="{running.url}"' in running._repr_html_()


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGINT to send")
def test_the_command_serves_until_it_is_interrupted(interruptible):
    command = [sys.executable, "-m", "tinygrad_edu", "playground", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            assert request(re.search(r"http://\S+", process.stdout.readline())[0], "/ask", HELLO)[0] == 200
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.stdout.read(), process.wait()) == ("", 0)
