"""Results as pages show them. The worker computes them, so that raters never wait for that."""

from collections import defaultdict
from contextlib import AbstractContextManager
from functools import lru_cache
from pathlib import Path

from django.conf import settings
from django.core.cache import cache
from django.db.models import Count, Max, QuerySet, Sum
from django.db.models.functions import Length

import evaluation
from evaluation.output.figures import draw_figures
from protection.files import hash_file, hash_values
from studies.locks import Taken, hold, one_at_a_time
from studies.models import Rater, Snapshot, Study
from studies.news import announce
from studies.rating.slots import abandon_idle
from studies.reporting.export import list_files
from studies.reporting.fieldwork import measure_fieldwork
from studies.reporting.report import render_results
from studies.reporting.results import compute_results

RETRY_S = 60

Stamps = dict[tuple[int, bool], str]  # by study, and whether its raters are the simulated ones


def lock_snapshots(wait: bool = False) -> AbstractContextManager[None]:
    return hold("snapshots", wait)


@lru_cache
def hash_code() -> str:
    """An upgrade may change a statistic or its layout, so it makes every snapshot stale."""
    sources = [*Path(evaluation.__file__).parent.rglob("*.py"), *Path(__file__).parent.glob("*.py")]
    sources += (settings.ASSETS / "templates/results").iterdir()
    return hash_values([hash_file(path) for path in sorted(sources)])


def stamp_studies(studies: QuerySet[Study]) -> Stamps:
    """Hash all that results depend on, in two queries for any number of studies."""
    groups = defaultdict(list)
    raters = Rater.objects.filter(study__in=studies).values_list("study", "kind", "status")
    counted = raters.annotate(Count("pk"), Max("seen_at"), comments=Sum(Length("comment")))
    for study, kind, *facts in counted:
        groups[study, kind].append(facts)
    return {
        (study, kind == Rater.Kind.SIMULATED): hash_values(
            hash_code(), kind, facts, sorted(groups[study, kind])
        )
        for study, *facts in studies.values_list("pk", "status", "launched_at", "settings")
        for kind in (Rater.Kind.PERSON, Rater.Kind.SIMULATED)
        if kind == Rater.Kind.PERSON or groups[study, kind]
    }


def stamp_study(study: Study, simulated: bool) -> str:
    return stamp_studies(Study.objects.filter(pk=study.pk)).get((study.pk, simulated), "")


def refresh_snapshot(study: Study, simulated: bool) -> None:
    stamp = stamp_study(study, simulated)  # first, so that a later change makes this one stale
    study = Study.objects.select_related("measurement").get(pk=study.pk)
    results = compute_results(study, simulated)
    drawings = draw_figures(results.tables, results.level, ["svg"], results.aims)
    parts = {
        "stamp": stamp,
        "live": measure_fieldwork(results),
        "raters": results.raters,
        "page": render_results(results, drawings, list(list_files(results))),
    }
    withdrawn = sum(row["status"] == Rater.Status.WITHDRAWN for row in results.raters)
    with one_at_a_time():
        # Someone may have withdrawn meanwhile, or the study been deleted or made a draft again.
        gone = study.raters.filter(kind=Rater.Kind.PERSON, status=Rater.Status.WITHDRAWN)
        same = Study.objects.filter(pk=study.pk).exclude(status=Study.Status.DRAFT)
        if same.select_for_update(no_key=True).exists() and (
            simulated or gone.count() == withdrawn
        ):
            Snapshot.objects.update_or_create(study=study, simulated=simulated, defaults=parts)
    announce(f"study-{study.slug}")


def refresh_snapshots() -> None:
    """Bring every study up to date. One that raises is passed over for a while."""
    busy = Rater.objects.filter(status=Rater.Status.ACTIVE).values("study")
    for study in Study.objects.filter(pk__in=busy).defer("design"):
        abandon_idle(study)
    stored = set(Snapshot.objects.values_list("study", "simulated", "stamp"))
    prepared = Study.objects.exclude(status=Study.Status.DRAFT).order_by("-launched_at")
    for key, stamp in stamp_studies(prepared).items():
        if (*key, stamp) not in stored and cache.add(stamp, "tried", RETRY_S):
            refresh_snapshot(Study(pk=key[0]), key[1])
            cache.delete(stamp)


def find_snapshot(study: Study, simulated: bool, part: str) -> tuple[Snapshot | None, bool]:
    """Give the last snapshot, with one part loaded, and say whether it is up to date."""
    stored = study.snapshots.filter(simulated=simulated).only("study", "stamp", part)
    snapshot = stored.first()
    if snapshot and snapshot.stamp == stamp_study(study, simulated):
        return snapshot, True
    try:
        with lock_snapshots():  # If no worker holds it, nobody else will do this.
            refresh_snapshot(study, simulated)
    except Taken:
        return snapshot, False
    return stored.first(), True
