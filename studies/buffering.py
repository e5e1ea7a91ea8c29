"""Sharing the server's few threads, so that no slow connection or researcher holds up a rater."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from a2wsgi import WSGIMiddleware
from django.conf import settings

THREADS = 4
RATERS_PATHS = ("/rate/", "/api/rate/", "/static/")
UPLOAD = ("POST", "/api/photosets/")
STALLED_S = 60

Application = Callable[[Any, Any, Any], Awaitable[None]]


def buffer_requests(application: Application) -> Application:
    """Without this, a few raters whose connections stall mid-request would stop everyone."""

    async def handle(scope: Any, receive: Any, send: Any) -> None:
        body, more = bytearray(), True
        while more:
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
                await send({"type": "http.response.start", "status": 413})
                await send({"type": "http.response.body", "body": b"The request is too large."})
                return

        async def replay() -> dict[str, Any]:
            return {"type": "http.request", "body": bytes(body)}

        await application(scope, replay, send)

    return handle


def stream_requests(application: Application) -> Application:
    """An upload is too large to buffer. Its view reads it only for someone who has signed in."""

    async def handle(scope: Any, receive: Any, send: Any) -> None:
        async def receive_in_time() -> Any:
            try:
                return await asyncio.wait_for(receive(), STALLED_S)
            except TimeoutError:
                return {"type": "http.disconnect"}

        await application(scope, receive_in_time, send)

    return handle


def share_threads(views: Any) -> Application:
    """Give raters, researchers and uploads a pool each."""
    raters, researchers = (buffer_requests(WSGIMiddleware(views, THREADS)) for _ in range(2))
    uploads = stream_requests(WSGIMiddleware(views, THREADS))

    async def handle(scope: Any, receive: Any, send: Any) -> None:
        pool = raters if scope["path"].startswith(RATERS_PATHS) else researchers
        await (uploads if (scope["method"], scope["path"]) == UPLOAD else pool)(
            scope, receive, send
        )

    return handle
