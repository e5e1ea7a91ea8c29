"""The worker process: jobs in one thread, and results in another, so that neither waits."""

import contextlib
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from django.conf import settings
from django.db import close_old_connections

from studies import storage
from studies.jobs.messages import BATCH, JOB, make_app, send
from studies.jobs.running import list_waiting, logger, run_next_job, run_numbered_job
from studies.locks import Taken, hold
from studies.reporting.snapshots import lock_snapshots, refresh_snapshots

POLL_S = 0.5
REMIND_S = 5
NICENESS = 5


@contextlib.contextmanager
def going_on() -> Iterator[None]:
    try:
        yield
    except Exception:  # A full disk or a stopped database may pass.
        logger.exception("The worker goes on after an error.")
        time.sleep(2 * POLL_S)
    finally:
        close_old_connections()


def repeat(step: Callable[[], object], pause: float = POLL_S) -> None:
    while True:
        with going_on():
            step()
        time.sleep(pause)


def keep_snapshots() -> None:
    """After each round, wait twice as long as it computed, to leave the cores to raters."""
    with lock_snapshots(wait=True):  # Among several workers, one does this.
        while True:
            start = time.thread_time()
            refresh_snapshots()
            time.sleep(POLL_S + 2 * (time.thread_time() - start))


def remind() -> None:
    """Send a job again if its message was lost with Redis, or its worker has died."""
    for number in list_waiting():
        with contextlib.suppress(Taken):
            with hold(f"job-{number}"):
                pass
            send(JOB, number, expires=REMIND_S)


def run_batch(number: int) -> None:
    from studies.jobs import batches  # It imports torch.

    batches.run_batch(number)


def make_task(run: Callable[[int], object]) -> Callable[[int], None]:
    def task(number: int) -> None:
        close_old_connections()
        with going_on():
            run(number)
        storage.forget_all()

    return task


def take_messages() -> None:
    """One task at a time: a task already uses every core, or every GPU that it is given."""
    app: Any = make_app()
    app.task(name=JOB)(make_task(run_numbered_job))
    app.task(name=BATCH)(make_task(run_batch))
    from celery.signals import setup_logging

    setup_logging.connect(lambda **_: None, weak=False)  # Ours stays.
    threading.Thread(target=repeat, args=[remind, REMIND_S], daemon=True).start()
    quiet = {f"without_{part}": True for part in ("gossip", "mingle", "heartbeat")}
    app.Worker(pool="solo", concurrency=1, quiet=True, **quiet).start()


def end_with_input() -> None:
    sys.stdin.buffer.read()
    os._exit(0)  # Files are written whole, and the next worker resumes the job.


def work(attached: bool) -> None:
    if sys.platform != "win32":
        os.nice(NICENESS)
    if attached:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        threading.Thread(target=end_with_input, daemon=True).start()
    threading.Thread(target=repeat, args=[keep_snapshots], daemon=True).start()
    take_messages() if settings.REDIS_URL else repeat(run_next_job)
