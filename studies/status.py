"""Where a study stands, and pausing, reopening or closing it."""

from typing import Any

from django.db.models import Count

from protection.errors import UserError
from studies.models import Rater, Study
from studies.rating.slots import abandon_idle, count_finished

ACTIONS = {"pause": Study.Status.PAUSED, "open": Study.Status.OPEN, "close": Study.Status.CLOSED}


def change_status(study: Study, action: str) -> None:
    """Decide whether newcomers may join. Those under way can always finish."""
    if action == "open" and count_finished(study) >= study.spec.recruiting.raters:
        raise UserError(
            f"'{study.slug}' has reached its quota. Raise `raters` under [recruiting] in its study"
            " file, and run that again."
        )
    study.status = ACTIONS[action]
    study.save(update_fields=["status"])


def count_people(study: Study) -> dict[str, Any]:
    abandon_idle(study)
    people = study.raters.filter(kind=Rater.Kind.PERSON)
    counts = dict(people.values_list("status").annotate(Count("pk")))
    return {
        "status": study.status,
        "quota": study.spec.recruiting.raters,
        **{status: counts.get(status, 0) for status in Rater.Status.values},
    }
