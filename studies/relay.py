"""Redis only speeds things up, so all that uses it must go on when it is down."""

import contextlib
import logging
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

from django.conf import settings

Result = TypeVar("Result")

REST_S = 5

logger = logging.getLogger("facestudy")
failed_at = -float("inf")


@contextlib.contextmanager
def surviving_redis() -> Iterator[None]:
    global failed_at
    from kombu.exceptions import OperationalError
    from redis import RedisError

    try:
        yield
    except (RedisError, OperationalError, OSError) as error:
        if time.monotonic() - failed_at > 2 * REST_S:
            logger.warning("Going on without Redis, after a %s.", type(error).__name__)
        failed_at = time.monotonic()


def try_redis(call: Callable[[], Result]) -> Result | None:
    """Give None if there is no Redis. After a failure, nobody waits for it again for a while."""
    if settings.REDIS_URL and time.monotonic() - failed_at > REST_S:
        with surviving_redis():
            return call()
    return None
