"""Slots: numbered places in the design. Finished raters fill 0 to the quota, each once."""

from datetime import timedelta
from itertools import count

from django.db.models import QuerySet
from django.utils import timezone

from studies.models import Rater, Study


def lock_study(study: Study) -> Study:
    """Make others who hand out this study's slots wait until the transaction ends."""
    return Study.objects.select_for_update(no_key=True).get(pk=study.pk)


def abandon(raters: QuerySet[Rater]) -> None:
    raters.filter(status=Rater.Status.ACTIVE).update(
        status=Rater.Status.ABANDONED, holds_slot=False
    )


def abandon_idle(study: Study) -> None:
    limit = timezone.now() - timedelta(minutes=study.settings["recruiting"]["idle_minutes"])
    idle = study.raters.filter(seen_at__lt=limit, status=Rater.Status.ACTIVE)
    if idle.exists():  # Even an update of nothing would wait for the database's one writer.
        abandon(idle)


def find_free_slot(study: Study, kind: str) -> int | None:
    """Give the lowest slot that nobody holds. Only people are limited by the quota."""
    abandon_idle(study)
    held = set(study.raters.filter(kind=kind, holds_slot=True).values_list("slot", flat=True))
    if kind == Rater.Kind.PERSON:
        # Someone who returned late may be working on a slot that has since been reissued.
        present = [Rater.Status.ACTIVE, Rater.Status.COMPLETE]
        taking_part = study.raters.filter(kind=kind, status__in=present).count()
        if taking_part >= study.spec.recruiting.raters:
            return None
    return next(slot for slot in count() if slot not in held)


def retake_slot(rater: Rater) -> None:
    """Give a returning rater their slot back, unless it has gone to someone else."""
    holders = Rater.objects.filter(
        study=lock_study(rater.study), kind=rater.kind, slot=rater.slot, holds_slot=True
    )
    if not holders.exists():
        Rater.objects.filter(pk=rater.pk).update(holds_slot=True)


def count_finished(study: Study) -> int:
    return study.raters.filter(kind=Rater.Kind.PERSON, status=Rater.Status.COMPLETE).count()
