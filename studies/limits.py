"""Rate limits by visitor. They count keyed hashes, in memory or in Redis, and store no address."""

import ipaddress
from contextlib import suppress

from django.core.cache import BaseCache, cache, caches
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

from studies.relay import try_redis


def name_visitor(request: HttpRequest) -> str:
    """Name a visitor by their address. One IPv6 customer has a whole /64."""
    try:
        address = ipaddress.ip_address(request.META.get("REMOTE_ADDR", ""))
    except ValueError:
        return ""
    if isinstance(address, ipaddress.IPv6Address):
        return str(address.ipv4_mapped or ipaddress.ip_network((int(address), 64), strict=False))
    return str(address)


def spend_allowance(key: str, limit: int, seconds: int) -> bool:
    """Count one use, and say whether it is within the limit for this period."""
    key = salted_hmac("limit", key, algorithm="sha256").hexdigest()

    def count(counts: BaseCache) -> int:
        with suppress(ValueError):  # The period may end between the two calls.
            return 1 if counts.add(key, 1, seconds) else counts.incr(key)
        return 1

    return max(count(cache), try_redis(lambda: count(caches["shared"])) or 0) <= limit
