"""A visit under way: answering, finishing and withdrawing."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from studies.models import Answer, Rater, Study, Trial
from studies.rating import queries
from studies.rating.joining import Refusal
from studies.rating.plan import CHOICES
from studies.rating.slots import count_finished, lock_study, retake_slot

FAILED_CHECKS = 2  # The fewest for which Prolific allows a rejection.
UNDER_WAY = (Rater.Status.ACTIVE, Rater.Status.ABANDONED)


def mark_present(number: int) -> None:
    """Note that a rater is here, and take them back if they had been given up on."""
    if queries.touch_active(number):
        return
    lost = Rater.objects.filter(pk=number, status=Rater.Status.ABANDONED)
    with transaction.atomic():
        if (rater := lost.first()) and lost.update(
            seen_at=timezone.now(), status=Rater.Status.ACTIVE
        ):
            retake_slot(rater)


def store_answers(rater: int, answers: Sequence[Mapping[str, Any]]) -> None:
    """Store all or none. A trial keeps its first answer, so a replay is harmless."""
    trials, rows = queries.find_trials(rater, [answer["trial"] for answer in answers]), []
    judged = any(trial.task == Trial.Task.IDENTIFICATION for trial in trials.values())
    confident = judged and queries.asks_confidence(rater)
    for answer in answers:
        if answer["trial"] not in trials:
            raise ValidationError(f"This visit has no trial {answer['trial']}.")
        pk, task = trials[answer["trial"]]
        if answer["choice"] not in CHOICES[task]:
            raise ValidationError(f"Trial {answer['trial']} offers {', '.join(CHOICES[task])}.")
        asked = task == Trial.Task.IDENTIFICATION and confident
        if asked != (answer["confidence"] is not None):
            raise ValidationError(
                f"Trial {answer['trial']} takes {'a' if asked else 'no'} confidence."
            )
        rows.append(
            (pk, answer["choice"], answer["confidence"], answer["response_ms"], answer["shown_px"])
        )
    with transaction.atomic(savepoint=False):
        queries.insert_answers(rows)
        mark_present(rater)


@transaction.atomic
def finish(rater: Rater, comment: str = "") -> None:
    """Complete a visit, which releases its code. Every answer must be stored first."""
    study = lock_study(rater.study)
    mark_present(rater.pk)
    rater.refresh_from_db(fields=["status", "outcome", "comment", "finished_at"])
    if rater.status == Rater.Status.ACTIVE:
        if rater.trials.filter(answer__isnull=True, skipped=False).exists():
            raise Refusal("trials")
        own_exit = study.spec.recruiting.failed_checks
        failed = (own_exit.code or own_exit.url) and count_failed_checks(rater) >= FAILED_CHECKS
        rater.outcome = "failed_checks" if failed else "complete"
        rater.status, rater.finished_at = Rater.Status.COMPLETE, timezone.now()
    if rater.status == Rater.Status.COMPLETE:
        rater.comment = comment or rater.comment
        rater.save(update_fields=["status", "outcome", "comment", "finished_at"])
    if count_finished(study) >= study.spec.recruiting.raters:
        Study.objects.filter(pk=study.pk).update(status=Study.Status.CLOSED)


def count_failed_checks(rater: Rater) -> int:
    checks = Answer.objects.filter(trial__rater=rater, trial__kind=Trial.Kind.ATTENTION)
    return checks.exclude(choice=F("trial__expected")).count()


@transaction.atomic
def withdraw(rater: Rater) -> None:
    """Erase all that a rater said. Their id and outcome stay, so that they are still paid."""
    lock_study(rater.study)
    rater.trials.all().delete()
    if rater.kind == Rater.Kind.PERSON:
        rater.study.snapshots.filter(simulated=False).delete()
    Rater.objects.filter(pk=rater.pk).update(
        status=Rater.Status.WITHDRAWN, holds_slot=False, screening=[], comment=""
    )
    rater.refresh_from_db()


def describe_exit(study: Study, kind: str, outcome: str, recruit: str) -> dict[str, str]:
    """A preview must not hand out a code that a recruiter would pay for."""
    return study.spec.recruiting.find_exit(outcome if kind == Rater.Kind.PERSON else "", recruit)


def describe_visit(rater: Rater) -> dict[str, Any]:
    """Give what the browser needs, which tells nothing of conditions or right answers."""
    if rater.status not in UNDER_WAY:
        ending = describe_exit(rater.study, rater.kind, rater.outcome, rater.recruit)
        return {"step": rater.status, "token": rater.token, **ending}
    asked = rater.trials.filter(skipped=False).order_by("position")
    rows = asked.values_list("position", "task", "kind", "expected", "answer")
    trials = [
        {
            "trial": position,
            "task": task,
            "practice": kind == Trial.Kind.PRACTICE,
            "instructed": expected if kind == Trial.Kind.ATTENTION else "",
            "answered": answer is not None,
        }
        for position, task, kind, expected, answer in rows
    ]
    return {"step": "trials", "token": rater.token, "trials": trials}
