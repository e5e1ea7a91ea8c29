"""Where a study stands, and launching, pausing, reopening or closing it."""

from typing import Any

from django.db.models import Count, F, Q
from django.utils import timezone

from protection.errors import UserError
from studies.locks import one_at_a_time
from studies.models import Rater, Study
from studies.rating.slots import count_finished, lock_study

ACTIONS = {"pause": Study.Status.PAUSED, "open": Study.Status.OPEN, "close": Study.Status.CLOSED}
LAUNCH = "launch"


@one_at_a_time()
def change_status(study: Study, action: str) -> None:
    """Decide whether newcomers may join. Those under way can always finish."""
    lock_study(study)
    study.refresh_from_db(fields=["status", "design"])
    if action == LAUNCH:
        launch_study(study)
        return
    if not study.launched:
        raise UserError(f"'{study.slug}' has not been launched.")
    if action == "open" and study.design:
        require_trials(study)
    if action == "open" and count_finished(study) >= study.spec.recruiting.raters:
        raise UserError(
            f"'{study.slug}' has reached its quota. Raise `raters` under [recruiting], on its"
            " design page or in its study file."
        )
    study.status = ACTIONS[action]
    study.save(update_fields=["status"])


def launch_study(study: Study) -> None:
    """Freeze the design, and let people in."""
    require_trials(study)
    if study.launched:
        raise UserError(f"'{study.slug}' has been launched already.")
    study.status, study.launched_at = Study.Status.OPEN, timezone.now()
    study.save(update_fields=["status", "launched_at"])


def is_interim(study: Study, simulated: bool) -> bool:
    return bool(study.design) and not simulated and study.status != Study.Status.CLOSED


def require_prepared(study: Study) -> None:
    if not study.prepared:
        raise UserError(f"'{study.slug}' is a draft. Protect its photos first.")


def require_trials(study: Study) -> None:
    require_prepared(study)
    if not study.design:
        raise UserError(f"'{study.slug}' has no task for raters.")
    if not study.pictures.exclude(file="").exists():
        raise UserError(f"'{study.slug}' has nothing to show raters, since its photos are deleted.")


def count_raters(study: Study, kind: str = Rater.Kind.PERSON) -> dict[str, Any]:
    counts = dict(study.raters.filter(kind=kind).values_list("status").annotate(Count("pk")))
    return {
        "status": study.status,
        "quota": study.spec.recruiting.raters,
        **{status: counts.get(status, 0) for status in Rater.Status.values},
    }


def list_latest(study: Study, kind: str, count: int = 8) -> list[Any]:
    """Describe the raters who were seen last, and how far each has come."""
    latest = study.raters.filter(kind=kind).order_by("-seen_at").values("pk")[:count]
    raters = Rater.objects.filter(pk__in=latest).order_by("-seen_at")
    return list(
        raters.values("status", "started_at", "seen_at", rater=F("pseudonym")).annotate(
            answers=Count("trials__answer"), asked=Count("trials", filter=Q(trials__skipped=False))
        )
    )
