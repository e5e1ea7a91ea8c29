"""Reading each request whole before one of the server's few threads is given to it."""

from collections.abc import Awaitable, Callable
from typing import Any

from django.conf import settings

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
