"""Live counts of raters, for a study's page."""

import asyncio
from typing import Any

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer

from studies.models import Study
from studies.status import count_people

POLL_S = 2


@database_sync_to_async
def read_counts(slug: str) -> dict[str, Any] | None:
    study = Study.objects.defer("design").filter(slug=slug).first()
    return count_people(study) if study else None


class CountsConsumer(AsyncJsonWebsocketConsumer):
    """It polls the database, and so also hears of changes that commands make."""

    watcher: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        if not self.scope["user"].is_authenticated:
            await self.close()
            return
        await self.accept()
        self.watcher = asyncio.create_task(self.watch(self.scope["url_route"]["kwargs"]["slug"]))

    async def watch(self, slug: str) -> None:
        sent = None
        while counts := await read_counts(slug):
            if counts != sent:
                await self.send_json(sent := counts)
            await asyncio.sleep(POLL_S)
        await self.close()

    async def disconnect(self, code: int) -> None:
        if self.watcher:
            self.watcher.cancel()
