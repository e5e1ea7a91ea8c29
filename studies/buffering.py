"""Sharing the server's few threads, so that no slow connection or researcher holds up a rater."""

import asyncio
import io
from collections.abc import Awaitable, Callable
from typing import Any, cast

from a2wsgi import WSGIMiddleware
from a2wsgi.wsgi import build_environ
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler, WSGIRequest
from django.db import connection
from django.http import HttpResponse

from studies.lanes import Lane
from studies.middleware import HEALTH, RATERS_API
from studies.rating.commits import commit

THREADS = 4
WAITING_THREADS = 8  # for photos, when they or their rows are on another machine
RATERS_PAGES = ("/rate/", "/static/", HEALTH)
UPLOAD = ("POST", "/api/photosets/")
ANSWERS = ("POST", f"{RATERS_API}answers/")
STALLED_S = 60

Application = Callable[[Any, Any, Any], Awaitable[None]]
Buffered = Callable[[Any, bytes, Any], Awaitable[None]]  # takes a request's whole body


def buffer_requests(application: Buffered) -> Application:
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
        await application(scope, bytes(body), send)

    return handle


def replay_to(application: Any) -> Buffered:
    async def handle(scope: Any, body: bytes, send: Any) -> None:
        async def replay() -> dict[str, Any]:
            return {"type": "http.request", "body": body}

        await application(scope, replay, send)

    return handle


def reply_whole(views: WSGIHandler, lane: Lane) -> Buffered:
    """Change threads once for a request. Streaming it, as WSGI does, takes five changes."""

    async def handle(scope: Any, body: bytes, send: Any) -> None:
        environ: Any = build_environ(scope, io.BytesIO(body))  # type: ignore[arg-type]
        request = WSGIRequest(environ | {"CONTENT_LENGTH": str(len(body))})
        response = await lane.run(lambda: cast(HttpResponse, views.get_response(request)))
        headers = [(name.encode(), value.encode("latin-1")) for name, value in response.items()]
        await send(
            {"type": "http.response.start", "status": response.status_code, "headers": headers}
        )
        await send({"type": "http.response.body", "body": response.content})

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
    """Each kind of request has threads of its own. Photos never wait behind a write."""
    pages, researchers = (buffer_requests(replay_to(WSGIMiddleware(views, THREADS))) for _ in "12")
    uploads = stream_requests(WSGIMiddleware(views, THREADS))
    local = not settings.BUCKET and connection.vendor == "sqlite"
    lanes = Lane(commit), Lane() if local else Lane(threads=WAITING_THREADS), Lane(threads=2)
    answers, reads, visits = (buffer_requests(reply_whole(views, lane)) for lane in lanes)

    async def handle(scope: Any, receive: Any, send: Any) -> None:
        request = method, path = scope["method"], scope["path"]
        if path.startswith(RATERS_API):
            pool = answers if request == ANSWERS else reads if method == "GET" else visits
        else:
            pool = pages if path.startswith(RATERS_PAGES) else researchers
        await (uploads if request == UPLOAD else pool)(scope, receive, send)

    return handle
