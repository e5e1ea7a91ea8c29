"""Rate limits by visitor. They count in memory, so no address is stored."""

import ipaddress

from django.core.cache import cache
from django.http import HttpRequest
from django.utils.crypto import salted_hmac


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
    return cache.add(key, 1, seconds) or cache.incr(key) <= limit
