"""Live parts of pages. They poll the database, and sooner when Redis brings news."""

import asyncio
from contextlib import suppress
from typing import Any

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.contrib.sessions.backends.db import SessionStore
from django.http import Http404, HttpRequest
from django.template.loader import render_to_string

from studies.access import open_job, open_study
from studies.api.serializers import JobSerializer
from studies.news import listen
from studies.reporting.live import watch_study

POLL_S = 1
FORBIDDEN = 4403


class Watcher(AsyncJsonWebsocketConsumer):
    """Send `facts` whenever they change, with the `parts` of the page that show them."""

    name = ""  # of the facts, in the parts' templates
    topic = ""  # on which the worker announces them
    parts: tuple[str, ...] = ()
    task: asyncio.Task[None] | None = None
    facts: dict[str, Any] | None = None

    def read(self, user: User, **route: Any) -> dict[str, Any]:
        raise NotImplementedError

    @database_sync_to_async
    def read_news(self) -> dict[str, Any] | None:
        """Access is checked each time, so signing out or being removed ends the stream."""
        request = HttpRequest()
        request.session = SessionStore(self.scope["session"].session_key)
        if not isinstance(user := get_user(request), User):
            raise Http404
        facts = self.read(user, **self.scope["url_route"]["kwargs"])
        if facts == self.facts:
            return None
        self.facts, context = facts, {self.name: facts}
        parts = {p: render_to_string(f"console/live/{p}.html", context) for p in self.parts}
        plain = {key: value for key, value in facts.items() if isinstance(value, str | int)}
        return {**plain, "parts": parts}

    async def connect(self) -> None:
        try:
            news = await self.read_news()
        except Http404:
            await self.close()
            return
        await self.accept()
        self.task = asyncio.create_task(self.watch(news))

    async def watch(self, news: dict[str, Any] | None) -> None:
        heard = asyncio.Event()
        topic = self.topic.format(**self.scope["url_route"]["kwargs"])
        listener = asyncio.create_task(listen(topic, heard))
        try:
            while True:
                if news:
                    await self.send_json(news)
                with suppress(TimeoutError):
                    await asyncio.wait_for(heard.wait(), POLL_S)
                heard.clear()
                news = await self.read_news()
        except Http404:
            await self.close(FORBIDDEN)
        except Exception:
            await self.close()  # The page then connects again.
            raise
        finally:
            listener.cancel()

    async def receive(self, *arguments: Any, **options: Any) -> None:
        """Pages only listen."""

    async def disconnect(self, code: int) -> None:
        if self.task:
            self.task.cancel()


class StudyConsumer(Watcher):
    name, parts = "live", ("counts", "latest", "estimates", "pace", "balance")
    topic = "study-{slug}"

    def read(self, user: User, **route: Any) -> dict[str, Any]:
        simulated = self.scope["query_string"] == b"raters=simulated"
        return watch_study(open_study(user, route["slug"]), simulated)


class JobConsumer(Watcher):
    name, parts = "job", ("progress",)
    topic = "job-{number}"

    def read(self, user: User, **route: Any) -> dict[str, Any]:
        return dict(JobSerializer(open_job(user, route["number"])).data)
