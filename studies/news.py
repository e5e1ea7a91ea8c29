"""Telling live pages, through the channel layer, that they need not wait for their next poll."""

import asyncio
from typing import Any

from asgiref.sync import async_to_sync
from channels.layers import channel_layers, get_channel_layer
from django.conf import settings

from studies.relay import REST_S, surviving_redis, try_redis


def announce(topic: str) -> None:
    try_redis(lambda: async_to_sync(get_channel_layer("news").group_send)(topic, {"type": "news"}))


async def listen(topic: str, heard: asyncio.Event) -> None:
    """Set `heard` at each announcement, until cancelled."""
    while settings.REDIS_URL:
        layer: Any = channel_layers.make_backend("news")  # A lost connection spoils a layer.
        try:
            with surviving_redis():
                await layer.group_add(topic, channel := await layer.new_channel())
                while await layer.receive(channel):
                    heard.set()
        finally:
            with surviving_redis():
                await layer.flush()
        await asyncio.sleep(REST_S)
