"""Storing the answers that arrive together in one transaction, so that they share one flush.

No reply leaves before that transaction is on disk.
"""

import asyncio
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from django.db import Error, close_old_connections, transaction
from django.http import HttpResponse, JsonResponse

MAX_TOGETHER = 32

Respond = Callable[[], HttpResponse]

logger = logging.getLogger("facestudy")


def commit_together(requests: Sequence[Respond]) -> list[HttpResponse] | None:
    """Give the replies, or None if nothing was stored."""
    try:
        with transaction.atomic():
            replies = []
            for respond in requests:
                replies.append(respond())
                if replies[-1].status_code >= 500 or transaction.get_rollback():
                    transaction.set_rollback(True)
                    break
            else:
                return replies
    except Error:
        logger.exception("Answers were not stored. Their browsers will send them again.")
    close_old_connections()
    return None


def commit(requests: Sequence[Respond]) -> list[HttpResponse]:
    """After a failure each is tried alone, so that one bad request fails no other."""

    def alone(respond: Respond) -> HttpResponse:
        replies = commit_together([respond])
        return replies[0] if replies else JsonResponse({"detail": "Try again."}, status=503)

    return commit_together(requests) or [alone(respond) for respond in requests]


class GroupCommit:
    def __init__(self) -> None:
        self.writer = ThreadPoolExecutor(1)
        self.waiting: list[tuple[Respond, asyncio.Future[HttpResponse]]] = []
        self.task: asyncio.Task[None] | None = None

    def run(self, respond: Respond) -> asyncio.Future[HttpResponse]:
        reply = asyncio.get_running_loop().create_future()
        self.waiting.append((respond, reply))
        if self.task is None or self.task.done():
            self.task = asyncio.create_task(self.drain())
        return reply

    async def drain(self) -> None:
        while self.waiting:
            group, self.waiting = self.waiting[:MAX_TOGETHER], self.waiting[MAX_TOGETHER:]
            work = self.writer.submit(commit, [respond for respond, _ in group])
            for (_, reply), response in zip(group, await asyncio.wrap_future(work), strict=True):
                if not reply.cancelled():
                    reply.set_result(response)
