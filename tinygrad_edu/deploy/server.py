"""The prediction service over HTTP, on Starlette and uvicorn."""

import contextlib
import json
import threading
from typing import Any, Self

from tinygrad_edu.deploy.form import form_page
from tinygrad_edu.deploy.service import RequestError, Service
from tinygrad_edu.support.packages import import_extra
from tinygrad_edu.support.printing import printable

MOST_BYTES = 16_000_000  # in one request: about five photos


def serve(model: Any, host: str = "127.0.0.1", port: int = 8000, *, background: bool = False) -> Any:
    """Run a small web server, so that other programs, or you in a browser, can ask a model for predictions.

    A server is a program that waits for requests and answers them. Whatever sends the requests needs neither
    Python nor this library. Open the server's address in a browser for a form, in which you can try one row.
    Programs use three paths after that address, and get answers in JSON, a text format that looks much like
    Python's lists and dicts:

    - `POST /predict` is sent `{"instances": [...]}`, with an entry for each example: a list of its features
      or, if the model knows its columns' names, a dict. It answers with `"predictions"`, as `model.predict`
      gives them. A model that classifies adds each example's class in `"classes"`, and its
      `"probabilities"` in the order of `"class_names"`. One request may hold up to 10,000 examples and
      16 MB. A bad one is answered with an `"error"` that says what is wrong, and the server carries on.
    - `GET /health` shows that the server is running, and describes the model and the input that it takes.
    - `GET /monitor` gives the number of requests, how long they took, and whether their data has drifted
      away from the training set, as `DriftMonitor` explains.

    It runs until you stop it with Ctrl-C, or with the stop button of a notebook. To send it requests from
    the same notebook or script, use `background=True`.

    There is no login, so think before you choose a host that other machines can reach. It needs two more
    packages, which `pip install ".[serve]"` in the project's folder installs. Lesson 16 is about putting a
    model to work.

    Args:
        model: A trained network with one input and one output, or one of this library's tree models. For a
            model in a file, pass `tg.load(path)`.
        host: The network address to listen on. With `"0.0.0.0"`, anyone who can reach this computer can use
            the model. Default: `"127.0.0.1"`, which only this computer can reach.
        port: The number that tells this server from others on the same computer. 0 picks one that is free.
            Default: `8000`, so that the address is `http://127.0.0.1:8000`.
        background: Whether to return at once, and leave the server running while your program goes on.
            Default: `False`, which prints the address, and waits until the server is stopped.

    Returns:
        With `background=True`, the running server. Its address is `server.url`, and `server.stop()` ends it,
        as does leaving a `with server:` block. Otherwise `None`, once the server has stopped.

    Raises:
        OSError: If it cannot listen at that host and port, as when another server is already there.

    Example:
        Ask whether coffee is good after roasting at 200 °C for 13.5 minutes. A request that carries data, as
        this one does, is a POST.

        >>> import json
        >>> from urllib.request import urlopen
        >>> X, y = tg.data.make_coffee_roasting()
        >>> model = tg.trees.DecisionTreeClassifier().fit(X, y)
        >>> question = json.dumps({"instances": [[200, 13.5]]}).encode()
        >>> with tg.deploy.serve(model, port=0, background=True) as server:  # doctest: +SKIP
        ...     answer = json.load(urlopen(server.url + "/predict", data=question))
        >>> answer["classes"]  # doctest: +SKIP
        [1]
    """
    server = Server(model, host, port)
    if background:
        return server
    with server, contextlib.suppress(KeyboardInterrupt), server._uvicorn.capture_signals():
        print(
            printable(f"Serving {model} on {server.url} (Ctrl-C or a notebook's stop button stops it)"),
            flush=True,
        )
        while server._thread.is_alive():
            server._thread.join(0.1)  # on Windows, Ctrl-C cannot break into a wait that has no end
    return None


class Server:
    """A running server. It has a thread of its own, because a notebook's thread is busy with the notebook."""

    def __init__(self, model: Any, host: str, port: int) -> None:
        uvicorn, app = import_extra("uvicorn", "serve"), make_app(Service(model))
        self._listener = _listen(host, port)
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self._listener.getsockname()[1]}"
        self._uvicorn = uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=5))
        self._thread = threading.Thread(target=self._uvicorn.run, args=([self._listener],), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """Finish the requests in hand, and free the port."""
        self._uvicorn.should_exit = True
        self._thread.join()
        self._listener.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<Server on {self.url}; {'end it with .stop()' if self._thread.is_alive() else 'stopped'}>"


def _listen(host: str, port: int) -> Any:
    import socket

    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        raise OSError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another port or host, or stop the server "
            "that is already there."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each small answer waits 40 ms
    return listener


def make_app(service: Service) -> Any:
    import_extra("starlette", "serve")
    from starlette.applications import Starlette
    from starlette.concurrency import run_in_threadpool
    from starlette.exceptions import HTTPException
    from starlette.requests import ClientDisconnect, Request
    from starlette.responses import HTMLResponse, Response
    from starlette.routing import Route

    def answer(content: Any, status: int = 200) -> Response:
        return Response(json.dumps(content), status, media_type="application/json")

    async def read_body(request: Request) -> bytes:
        body, claimed = bytearray(), int(request.headers.get("content-length", 0))
        if claimed <= MOST_BYTES:
            async for chunk in request.stream():
                body += chunk
                if len(body) > MOST_BYTES:
                    break
        if max(claimed, len(body)) > MOST_BYTES:
            raise RequestError(
                f"The body is over the limit of {MOST_BYTES:,} bytes. Send fewer instances.", 413
            )
        return bytes(body)

    async def predict(request: Request) -> Response:
        try:
            return answer(await run_in_threadpool(service.predict, await read_body(request)))
        except (RequestError, ClientDisconnect) as error:
            service.count_refusal()
            return answer({"error": str(error)}, getattr(error, "status", 400))

    def wrong_address(request: Request, error: Any) -> Response:
        cure = "Use POST /predict, GET /health or GET /monitor, or open / for a form."
        return answer({"error": f"{error.detail}. {cure}"}, error.status_code)

    def failure(request: Request, error: Exception) -> Response:
        """The model's own fault. Starlette goes on to log the details, which a client should not see."""
        service.count_refusal()
        return answer({"error": f"The model failed with {type(error).__name__}. See the server's log."}, 500)

    routes = [
        Route("/", lambda request: HTMLResponse(form_page(service))),
        Route("/predict", predict, methods=["POST"]),
        Route("/health", lambda request: answer(service.health())),
        Route("/monitor", lambda request: answer(service.monitor())),
    ]
    return Starlette(routes=routes, exception_handlers={HTTPException: wrong_address, Exception: failure})
