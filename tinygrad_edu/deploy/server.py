"""The prediction service over HTTP, on Starlette and uvicorn."""

import contextlib
import json
from typing import Any

from tinygrad_edu.deploy.service import RequestError, Service
from tinygrad_edu.support.errors import import_extra

MOST_BYTES = 16_000_000  # in one request: about five photos


def serve(model: Any, host: str = "127.0.0.1", port: int = 8000) -> None:
    """Answer `POST /predict`, `GET /health` and `GET /monitor` until interrupted. Port 0 picks a free one.

    There is no login, so think before you choose a host that other machines can reach.
    """
    import socket

    uvicorn, app = import_extra("uvicorn", "serve"), make_app(Service(model))
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise OSError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another port or host."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each small answer waits 40 ms
    address = f"[{host}]" if ":" in host else host
    with listener, contextlib.suppress(KeyboardInterrupt):
        print(
            f"Serving {model} on http://{address}:{listener.getsockname()[1]} (Ctrl-C stops it)", flush=True
        )
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def make_app(service: Service) -> Any:
    import_extra("starlette", "serve")
    from starlette.applications import Starlette
    from starlette.concurrency import run_in_threadpool
    from starlette.exceptions import HTTPException
    from starlette.requests import ClientDisconnect, Request
    from starlette.responses import Response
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
        return answer(
            {"error": f"{error.detail}. Use POST /predict, GET /health or GET /monitor."}, error.status_code
        )

    routes = [
        Route("/predict", predict, methods=["POST"]),
        Route("/health", lambda request: answer(service.health())),
        Route("/monitor", lambda request: answer(service.monitor())),
    ]
    return Starlette(routes=routes, exception_handlers={HTTPException: wrong_address})
