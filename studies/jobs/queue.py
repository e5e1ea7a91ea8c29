"""Asking for slow work, and calling it off. A study or a photo set has one job at a time."""

from django.db import transaction

from protection.errors import UserError
from studies.designing.checking import require_photo_sets
from studies.jobs.messages import JOB, send
from studies.locks import one_at_a_time
from studies.models import Job, PhotoSet, Rater, Study
from studies.status import require_trials

MAX_SIMULATED = 10_000


def call_worker(job: Job) -> Job:
    transaction.on_commit(lambda: send(JOB, job.pk))
    return job


def require_idle(subject: Study | PhotoSet) -> None:
    if subject.jobs.filter(state__in=Job.ACTIVE).exists():
        raise UserError(f"A job is working on '{subject.slug}'. Wait for it, or cancel it.")


@one_at_a_time()
def queue_scan(photo_set: PhotoSet) -> Job:
    require_idle(photo_set)
    return call_worker(photo_set.jobs.create(kind=Job.Kind.SCAN))


@one_at_a_time()
def queue_protection(study: Study) -> Job:
    require_idle(study)
    study.refresh_from_db(fields=["status", "settings"])
    if study.prepared:
        raise UserError(f"The photos of '{study.slug}' are protected already.")
    require_photo_sets(study)
    if waiting := study.photo_sets.filter(ready=False).first():
        raise UserError(f"The photo set '{waiting.name}' has not been searched for faces yet.")
    return call_worker(study.jobs.create(kind=Job.Kind.PROTECT))


def count_simulated(study: Study) -> int:
    return study.raters.filter(kind=Rater.Kind.SIMULATED).count()


@one_at_a_time()
def queue_rehearsal(study: Study, raters: int, dropout: float) -> Job:
    require_idle(study)
    require_trials(study)
    until = count_simulated(study) + raters  # A total, so that a resumed job adds only the rest.
    if until > MAX_SIMULATED:
        raise UserError(f"A study can have up to {MAX_SIMULATED:,} simulated raters.")
    options = {"until": until, "dropout": dropout}
    return call_worker(study.jobs.create(kind=Job.Kind.REHEARSE, options=options))


@one_at_a_time()
def cancel_job(job: Job) -> None:
    """A running job stops at its next report of progress. What it has finished is kept."""
    jobs = Job.objects.filter(pk=job.pk)
    jobs.filter(state=Job.State.QUEUED).update(state=Job.State.CANCELLED)
    jobs.filter(state=Job.State.RUNNING).update(cancelling=True)
    job.refresh_from_db()


@one_at_a_time()
def retry_job(job: Job) -> Job:
    """Queue the same work as a new job, which resumes where the old one stopped."""
    if job.state not in (Job.State.FAILED, Job.State.CANCELLED):
        raise UserError("Only a job that failed or was cancelled can be retried.")
    if job.photo_set:
        return queue_scan(job.photo_set)
    assert job.study
    if job.kind == Job.Kind.PROTECT:
        return queue_protection(job.study)
    left = max(0, job.options["until"] - count_simulated(job.study))
    return queue_rehearsal(job.study, left, job.options["dropout"])
