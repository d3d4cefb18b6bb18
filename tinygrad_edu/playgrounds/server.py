"""The playground on this computer: a small web server, which answers its own page and nothing else."""

import contextlib
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, Self

from tinygrad_edu.playgrounds.engine import LONGEST_MESSAGE, Engine
from tinygrad_edu.playgrounds.own_table import read_table
from tinygrad_edu.support.errors import whole_number
from tinygrad_edu.support.printing import in_notebook

PAGE = Path(__file__).parent / "page"
HOST, USUAL_PORT = "127.0.0.1", 8642
TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def playground(
    X: Any = None,
    y: Any = None,
    *,
    port: int | None = None,
    open_browser: bool = True,
    background: bool | None = None,
) -> "Playground | None":
    """Open a page in your browser on which you build a small network, and watch it learn.

    You choose the layers and the settings, and press Play. The page shows the network's answers across a
    plane, what each unit responds to, and how much gradient reaches each layer. Click a weight to see its
    chain rule, or press a button for the Python that repeats the run. Two more views let you differentiate a
    formula, and follow a digit that you draw through a convolutional network.

    The page only draws. Every number on it is computed here, in Python, by this library. Only this computer
    can reach it, so your data goes nowhere else, and it needs no internet.

    Args:
        X: Your own inputs, with a row for each example: an array or a table. A plane has two directions, so
            the network trains on two of the columns that hold numbers, which you choose on the page. Rows
            with a gap in those are left out, and of more than 1,000 rows, 1,000 are picked at random.
            Default: `None`, which offers only the page's own data sets.
        y: The target, or right answer, of each row. Text, or whole numbers with up to 10 different values,
            are classes. Other numbers are a quantity to predict. Default: `None`, when there is no `X`.
        port: The number that tells this server from others on the computer. 0 picks any that is free.
            Default: `None`, which is 8642, or any free one if that is taken.
        open_browser: Whether to open the page in a new tab of your browser. Default: `True`.
        background: Whether to return at once, and leave the playground running while your program goes on.
            Default: `None`, which does so in a notebook. Anywhere else it waits until you press Ctrl-C.

    Returns:
        In the background, the running playground. Its address is `.url`, and `.stop()` ends it, as does
        leaving a `with` block. Otherwise `None`, once it has stopped.

    Raises:
        OSError: If it cannot listen at the port that you chose, as when another server is already there.

    Example:
        Usually `tg.playground(X, y)` is all that you write. Here it is stopped again straight away.

        >>> X, y = tg.data.load_penguins()
        >>> with tg.playground(X, y, port=0, open_browser=False, background=True) as running:
        ...     running.url.startswith("http://127.0.0.1:")
        True
    """
    if sys.platform == "emscripten":
        raise RuntimeError("Python in a browser cannot start a server. Run this on your own computer.")
    import webbrowser

    running = Playground(Engine(None if X is None and y is None else read_table(X, y)), port)
    if open_browser:  # which, with some browsers, returns only when they are closed
        threading.Thread(target=webbrowser.open, args=[running.url], daemon=True).start()
    if in_notebook() if background is None else background:
        return running
    with running, contextlib.suppress(KeyboardInterrupt):
        print(f"The playground is at {running.url} (Ctrl-C stops it)", flush=True)
        while running._thread.is_alive():
            running._thread.join(0.1)  # on Windows, Ctrl-C cannot break into a wait that has no end
    return None


class Response(NamedTuple):
    status: int
    content: bytes
    kind: str = "text/plain"


class Playground:
    """A running playground, on a thread of its own."""

    def __init__(self, engine: Engine, port: int | None) -> None:
        self._engine, self._busy = engine, threading.Lock()
        self._server = _listen(self, port)
        port = self._server.server_address[1]
        self._hosts = [name if port == 80 else f"{name}:{port}" for name in (HOST, "localhost")]
        self.url = f"http://{self._hosts[0]}/"
        self._thread = threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True)
        self._thread.start()

    def _respond(self, method: str, path: str, headers: Mapping[str, str], body: BinaryIO) -> Response:
        # Any site that you visit can make your browser send requests here, even under that site's own name.
        # The browser says truly which name it used (Host), and which site is asking (Origin).
        host = headers.get("Host")
        if host not in self._hosts or (method == "POST" and headers.get("Origin") != f"http://{host}"):
            return Response(403, f"The playground answers only its own page. Open {self.url}".encode())
        if (method, path) == ("POST", "/ask"):
            length = headers.get("Content-Length", "")
            if not (length.isdecimal() and len(length) < 10 and int(length) <= LONGEST_MESSAGE):
                return Response(
                    413, f"A message must state its length, at most {LONGEST_MESSAGE:,}.".encode()
                )
            message = body.read(int(length))
            with self._busy:  # one at a time, since Graphviz cannot be shared between threads
                return Response(200, self._engine.answer(message).encode(), "application/json")
        files = {f"/{file.name}": file for file in PAGE.iterdir() if file.suffix in TYPES}
        if method == "GET" and (file := files.get("/index.html" if path == "/" else path)):
            return Response(200, file.read_bytes(), TYPES[file.suffix])
        return Response(404, f"There is nothing here. Open {self.url}".encode())

    def stop(self) -> None:
        """End the playground, and free its port."""
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return (
            f"<Playground at {self.url}; {'end it with .stop()' if self._thread.is_alive() else 'stopped'}>"
        )

    def _repr_html_(self) -> str:
        return f'The playground is at <a href="{self.url}" target="_blank">{self.url}</a>'


def _listen(playground: Playground, port: int | None) -> Any:
    import socketserver
    from http.server import BaseHTTPRequestHandler

    class Handler(BaseHTTPRequestHandler):
        timeout, disable_nagle_algorithm = 10, True  # without the second, each small answer waits 40 ms

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            status, content, kind = playground._respond(self.command, path, self.headers, self.rfile)  # type: ignore[arg-type]
            with contextlib.suppress(ConnectionError):  # the page was closed meanwhile
                self.send_response(status)
                self.send_header("Content-Type", f"{kind}; charset=utf-8")
                self.send_header("Content-Length", str(len(content)))
                self.send_header("Cache-Control", "no-cache")
                self.send_header("X-Content-Type-Options", "nosniff")
                self.end_headers()
                self.wfile.write(content)

        do_POST = do_GET

        def log_message(self, *details: Any) -> None:
            """A line for each frame would bury the terminal."""

    class Server(socketserver.ThreadingTCPServer):
        daemon_threads, request_queue_size = True, 32
        allow_reuse_address = sys.platform != "win32"  # where it would let two servers share a port

    if port is None:
        with contextlib.suppress(OSError):
            return Server((HOST, USUAL_PORT), Handler)
    try:
        return Server((HOST, whole_number("port", port or 0, minimum=0)), Handler)
    except (OSError, OverflowError) as error:
        raise OSError(
            f"Cannot listen on port {port}: {error}. Choose another port, or leave it out to get a free one."
        ) from None
