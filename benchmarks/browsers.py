"""Raters who make a browser's requests, and take little of the CPU that the server shares."""

import asyncio
import json
import random
import secrets
import time
from dataclasses import dataclass, field
from typing import Any

TIMEOUT_S = 30
AHEAD = 4  # trials whose photos a browser has fetched


class BadReply(Exception):
    """The server did not reply as it does to a working browser."""


FAILURES = BadReply, OSError, EOFError, TimeoutError, ValueError


@dataclass
class Browser:
    port: int
    name: str
    token: str = ""
    trials: list[dict[str, Any]] = field(default_factory=list)
    idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = field(default_factory=list)
    acknowledged: list[tuple[str, int, str]] = field(default_factory=list)

    async def send(self, method: str, path: str, data: object = None) -> bytes:
        """Use an idle connection or open another, so that a trial's photos come side by side."""
        while self.idle and self.idle[-1][0].at_eof():
            self.idle.pop()[1].close()
        body = b"" if data is None else json.dumps(data).encode()
        head = (
            f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
            + f"Authorization: Bearer {self.token}\r\n" * bool(self.token)
            + f"Accept: */*\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        async with asyncio.timeout(TIMEOUT_S):
            reader, writer = link = (
                self.idle.pop()
                if self.idle
                else await asyncio.open_connection("127.0.0.1", self.port, limit=2**20)
            )
            writer.write(head.encode() + body)
            headers = (await reader.readuntil(b"\r\n\r\n")).lower()
            length = headers.partition(b"content-length:")[2].split(b"\r")[0]
            content = await reader.readexactly(int(length))
        self.idle.append(link)
        if headers[9:12] != b"200":
            raise BadReply(f"{method} {path}: {headers[9:12].decode()}")
        return content

    async def enter(self, key: str) -> None:
        ids = {"PROLIFIC_PID": self.name, "STUDY_ID": "load", "SESSION_ID": self.name}
        arrival = {"browser": secrets.token_hex(), "parameters": ids}
        await self.send("GET", f"/rate/{key}/")
        await self.send("POST", f"/api/rate/links/{key}/arrive/", arrival)
        consent = arrival | {"consent": True, "adult": True}
        visit = json.loads(await self.send("POST", f"/api/rate/links/{key}/join/", consent))
        self.token, self.trials = visit["token"], visit["trials"]

    async def answer(self, trial: dict[str, Any]) -> None:
        choice = random.choice(["left", "tie", "right"])
        answer = {"trial": trial["trial"], "choice": choice, "response_ms": 900, "shown_px": 300}
        await self.send("POST", "/api/rate/answers/", [answer | {"confidence": None}])
        self.acknowledged.append((self.name, trial["trial"], choice))

    async def fetch_photos(self, place: int) -> None:
        """Fetch those of one more trial. Every trial's are fetched once in a whole visit."""
        number = self.trials[(place + AHEAD + 1) % len(self.trials)]["trial"]
        await asyncio.gather(
            *(self.send("GET", f"/api/rate/trials/{number}/photos/{n}/") for n in (1, 2, 3))
        )

    async def take_part(self, until: float, pause: float, images: bool) -> list[float]:
        """Give each answer's seconds. At a set pace they count from when it was due."""
        due, latencies = time.monotonic() + random.uniform(0, pause), []
        for place, trial in enumerate(self.trials):
            if max(due, time.monotonic()) > until:
                return latencies
            if pause:
                await asyncio.sleep(due - time.monotonic())
            start = due if pause else time.monotonic()
            await (
                asyncio.gather(self.answer(trial), self.fetch_photos(place))
                if images
                else self.answer(trial)
            )
            latencies.append(time.monotonic() - start)
            due += pause
        await self.send("POST", "/api/rate/finish/", {"comment": ""})
        return latencies
