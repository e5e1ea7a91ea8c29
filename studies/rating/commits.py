"""Storing the answers that arrive together in one transaction, so that they share one flush.

No reply leaves before that transaction is on disk.
"""

import logging
from collections.abc import Sequence

from django.db import Error, close_old_connections, transaction
from django.http import HttpResponse, JsonResponse

from studies.lanes import Respond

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
