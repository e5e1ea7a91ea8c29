"""What the live page shows. It only reads, and leaves all statistics to the worker."""

from typing import Any

from studies.models import Rater, Study
from studies.status import count_raters, is_interim, list_latest


def watch_study(study: Study, simulated: bool) -> dict[str, Any]:
    kind = Rater.Kind.SIMULATED if simulated else Rater.Kind.PERSON
    snapshot = study.snapshots.filter(simulated=simulated).values_list("stamp", "live")
    stamp, fieldwork = snapshot.first() or ("", None)
    return {
        **count_raters(study, kind),
        "simulated": simulated,
        "interim": is_interim(study, simulated),
        "latest": list_latest(study, kind),
        "fieldwork": fieldwork,
        "stamp": stamp,
    }
