"""The worker process: jobs in one thread, and results in another, so that neither waits."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable

from studies.jobs.running import logger, run_next_job
from studies.reporting.snapshots import lock_snapshots, refresh_snapshots

POLL_S = 0.5
NICENESS = 5


def repeat(step: Callable[[], object], rest: float) -> None:
    """After each step, wait `rest` times as long as it computed, to leave the cores to raters."""
    while True:
        start = time.thread_time()
        try:
            step()
        except Exception:  # A full disk or a locked database may pass.
            logger.exception("The worker goes on after an error.")
            time.sleep(10 * POLL_S)
        time.sleep(POLL_S + rest * (time.thread_time() - start))


def keep_snapshots() -> None:
    with lock_snapshots():  # Among several workers, one does this.
        repeat(refresh_snapshots, rest=2)


def end_with_input() -> None:
    sys.stdin.buffer.read()
    os._exit(0)  # Files are written whole, and the next worker resumes the job.


def work(attached: bool) -> None:
    if sys.platform != "win32":
        os.nice(NICENESS)
    if attached:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        threading.Thread(target=end_with_input, daemon=True).start()
    threading.Thread(target=keep_snapshots, daemon=True).start()
    repeat(run_next_job, rest=0)
