"""Taking a job from the queue and running it, with its progress written where pages read it."""

import logging
import time

from django.db import InterfaceError, OperationalError
from django.db.models import F

from protection.errors import UserError
from protection.progress import Watcher, watch_progress
from studies import storage
from studies.errors import hide_paths
from studies.jobs.queue import count_simulated
from studies.locks import Taken, hold, one_at_a_time
from studies.models import Job
from studies.news import announce
from studies.photosets.scanning import scan_photo_set
from studies.preparing.launch import prepare_draft
from studies.rating.simulation import simulate_raters

REPORT_EVERY_S = 0.5
MAX_STARTS = 3

logger = logging.getLogger("facestudy")


class Cancelled(BaseException):
    """Like an interrupt, it passes the handlers that deal with one bad photo."""


def perform(job: Job) -> None:
    if job.photo_set:
        scan_photo_set(job.photo_set)
    elif job.study and job.kind == Job.Kind.REHEARSE:
        left = max(0, job.options["until"] - count_simulated(job.study))
        simulate_raters(job.study, left, job.options["dropout"])
    elif job.study and not job.study.prepared:  # A worker may have stopped just after saving.
        prepare_draft(job.study)


def report_to(job: Job) -> Watcher:
    reported = 0.0

    def report(step: str, done: float, total: float, left: float | None) -> None:
        nonlocal reported
        if not done or time.monotonic() - reported > REPORT_EVERY_S:
            reported = time.monotonic()
            wanted = Job.objects.filter(pk=job.pk, cancelling=False)
            if not wanted.update(step=step, done=done, total=total, seconds_left=left):
                raise Cancelled
            announce(f"job-{job.pk}")

    return report


def run_job(job: Job) -> None:
    state, message = Job.State.FAILED, ""
    try:
        with watch_progress(report_to(job)):
            perform(job)
        state = Job.State.DONE
    except Cancelled:
        state = Job.State.CANCELLED
    except (OperationalError, InterfaceError):
        raise  # The job stays as it is, and is resumed when the database is back.
    except (UserError, OSError) as error:
        message = hide_paths(error)
    except Exception as error:
        logger.exception("Job %s failed.", job.pk)
        message = f"It stopped on an unexpected {type(error).__name__}. The server's log has more."
    finally:
        storage.forget_all()
    Job.objects.filter(pk=job.pk).update(state=state, error=message, seconds_left=None)
    announce(f"job-{job.pk}")


@one_at_a_time()
def claim_job(number: int) -> Job | None:
    """Start a job whose lock the caller holds. If it is running, then its worker has died."""
    jobs = Job.objects.filter(pk=number, state__in=Job.ACTIVE)
    jobs.filter(cancelling=True).update(state=Job.State.CANCELLED)
    jobs.filter(starts__gte=MAX_STARTS).update(
        state=Job.State.FAILED,
        error=f"The worker stopped {MAX_STARTS} times during this job. It may need more memory.",
    )
    jobs.update(state=Job.State.RUNNING, starts=F("starts") + 1, step="Starting", total=0)
    return jobs.first()


def run_numbered_job(number: int) -> bool:
    """Run a job unless a live worker has it, and say whether it was ours."""
    try:
        with hold(f"job-{number}"):
            if job := claim_job(number):
                run_job(job)
    except Taken:
        return False
    return True


def list_waiting() -> list[int]:
    return list(
        Job.objects.filter(state__in=Job.ACTIVE).order_by("pk").values_list("pk", flat=True)
    )


def run_next_job() -> bool:
    return any(map(run_numbered_job, list_waiting()))
