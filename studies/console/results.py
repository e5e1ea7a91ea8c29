"""A study's results, its live page, its raters and its gallery."""

from django.conf import settings
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect

from studies.access import open_study
from studies.console.base import Request, choose_raters, render_study, showing_errors, take_page
from studies.designing.checking import require_photo_sets
from studies.designing.planning import plan_study
from studies.errors import BadSettings, hide_paths
from studies.models import Measurement, Rater
from studies.reporting import gallery
from studies.reporting.downloads import download_all
from studies.reporting.live import watch_study
from studies.reporting.snapshots import find_snapshot

RATERS_A_PAGE, PHOTOS_A_PAGE, PROBLEMS_SHOWN = 50, 6, 100
VIEWS = {
    "analyzed": lambda row: row["included"],
    "excluded": lambda row: row["status"] == Rater.Status.COMPLETE and not row["included"],
    "unfinished": lambda row: row["status"] != Rater.Status.COMPLETE,
}


def show_results(request: Request, slug: str) -> HttpResponse:
    study = open_study(request.user, slug)
    if not study.prepared:
        try:
            require_photo_sets(study)
            return render_study(request, study, "draft", plan=plan_study(study.spec))
        except BadSettings as error:
            return render_study(request, study, "draft", problem=error)
    shown = choose_raters(request, study)
    snapshot, current = find_snapshot(study, shown["simulated"], "page")
    return render_study(request, study, "results", snapshot=snapshot, current=current, **shown)


def download_export(request: Request, slug: str) -> HttpResponseBase:
    with showing_errors(request):
        simulated = request.GET.get("raters") == "simulated"
        return download_all(open_study(request.user, slug), simulated)
    return redirect("study", slug)


def show_live(request: Request, slug: str) -> HttpResponse:
    study = open_study(request.user, slug)
    shown = choose_raters(request, study, arriving=True)
    context = {
        "live": watch_study(study, shown["simulated"]),
        "invitations": study.invitations.count(),
        "local": not settings.PUBLIC_URL,
    }
    return render_study(request, study, "live", **shown, **context)


def list_raters(request: Request, slug: str) -> HttpResponse:
    study = open_study(request.user, slug)
    shown, snapshot, current = choose_raters(request, study, arriving=True), None, True
    if study.design:
        snapshot, current = find_snapshot(study, shown["simulated"], "raters")
    rows = snapshot.raters if snapshot else []
    views = {"all": rows} | {name: [*filter(keep, rows)] for name, keep in VIEWS.items()}
    view = request.GET["show"] if request.GET.get("show") in views else "all"
    context = {
        "snapshot": snapshot,
        "current": current,
        "view": view,
        "counts": {name: len(each) for name, each in views.items()},
        "page": take_page(request, views[view], RATERS_A_PAGE),
    }
    return render_study(request, study, "raters", **shown, **context)


def show_gallery(request: Request, slug: str) -> HttpResponse:
    study = open_study(request.user, slug)
    stored = Measurement.objects.filter(study=study).values_list("problems", flat=True)
    problems = [f"{path}: {why}" for path, why in (stored.first() or {}).items()]
    page = take_page(request, gallery.list_photos(study), PHOTOS_A_PAGE)
    page.object_list = gallery.list_albums(study, page.object_list)
    context = {
        "page": page,
        "left_out": len(problems),
        "problems": [hide_paths(each, study.originals) for each in problems[:PROBLEMS_SHOWN]],
    }
    return render_study(request, study, "gallery", **context)
