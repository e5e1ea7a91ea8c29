"""Threads for raters' requests. Under load, passing each to a thread costs more than its work."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from django.db import close_old_connections
from django.http import HttpResponse

MAX_TOGETHER = 32

Respond = Callable[[], HttpResponse]


def respond_in_turn(requests: Sequence[Respond]) -> list[HttpResponse]:
    replies = []
    for respond in requests:
        replies.append(respond())
        if replies[-1].status_code >= 500:  # The database may have restarted.
            close_old_connections()
    return replies


class Lane:
    """A lane of one thread takes all the requests that wait for it at once."""

    def __init__(
        self,
        work: Callable[[Sequence[Respond]], list[HttpResponse]] = respond_in_turn,
        threads: int = 1,
    ) -> None:
        self.work, self.threads, self.pool = work, threads, ThreadPoolExecutor(threads)
        self.waiting: list[tuple[Respond, asyncio.Future[HttpResponse]]] = []
        self.tasks: set[asyncio.Task[None]] = set()

    def run(self, respond: Respond) -> asyncio.Future[HttpResponse]:
        reply = asyncio.get_running_loop().create_future()
        self.waiting.append((respond, reply))
        self.tasks = {task for task in self.tasks if not task.done()}
        if len(self.tasks) < self.threads:
            self.tasks.add(asyncio.create_task(self.drain()))
        return reply

    async def drain(self) -> None:
        most = MAX_TOGETHER if self.threads == 1 else 1
        while self.waiting:
            group, self.waiting = self.waiting[:most], self.waiting[most:]
            work = self.pool.submit(self.work, [respond for respond, _ in group])
            await asyncio.wait([done := asyncio.wrap_future(work)])
            for place, (_, reply) in enumerate(group):
                if not reply.cancelled():
                    error = done.exception()
                    reply.set_exception(error) if error else reply.set_result(done.result()[place])
