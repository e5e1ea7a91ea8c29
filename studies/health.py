"""What a load balancer or a monitor asks. It needs no sign-in, so it tells no more than it must."""

import shutil
from collections.abc import Callable

from django.conf import settings
from django.core.cache import cache, caches
from django.db import Error
from django.http import HttpRequest, JsonResponse

from studies.models import Study
from studies.relay import try_redis
from studies.storage import open_bucket

MIN_FREE_BYTES = 50 * 10**6
REMEMBERED_S = 1


def passes(check: Callable[[], object]) -> bool:
    try:
        check()
    except (Error, OSError):
        return False
    return True


def check_parts() -> dict[str, bool]:
    parts = {
        "database": passes(Study.objects.exists),
        "disk": shutil.disk_usage(settings.HOME).free > MIN_FREE_BYTES,
    }
    if bucket := open_bucket():
        parts["storage"] = passes(bucket.check)
    if settings.REDIS_URL:
        parts["redis"] = bool(try_redis(lambda: caches["shared"].get("health", True)))
    return parts


def report_health(request: HttpRequest) -> JsonResponse:
    """Raters need the database and the photos. They carry on without the rest, for a while."""
    parts = cache.get_or_set("health", check_parts, REMEMBERED_S) or {}
    serving = parts["database"] and parts.get("storage", True)
    status = "ok" if all(parts.values()) else "degraded" if serving else "down"
    return JsonResponse({"status": status, **parts}, status=200 if serving else 503)
