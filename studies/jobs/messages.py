"""Celery's messages. Each only names a row: the database says what is left to do."""

import functools
from typing import Any

from django.conf import settings

from studies.relay import try_redis

JOB, BATCH = "facestudy.job", "facestudy.batch"


@functools.cache
def make_app() -> Any:
    from celery import Celery

    app = Celery("facestudy", broker=settings.REDIS_URL, fixups=[])
    app.conf.update(
        task_default_queue="facestudy",
        task_ignore_result=True,
        task_publish_retry=False,
        broker_transport_options={"max_retries": 0, "socket_connect_timeout": 1},
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
    )
    return app


def send(task: str, number: int, expires: float | None = None) -> None:
    try_redis(lambda: make_app().send_task(task, [number], expires=expires))
