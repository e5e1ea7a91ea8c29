"""The list of studies, and each study's page. Every researcher's account sees every study."""

import io
import tempfile
import zipfile
from pathlib import Path

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import LoginView
from django.core.cache import cache
from django.db.models import Count, Max, Q
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from evaluation.output.figures import draw_figures
from protection.errors import UserError
from protection.files import hash_values
from studies.console.accounts import SignInForm
from studies.links import link_preview, link_raters
from studies.models import Rater, Study
from studies.reporting.export import export_results
from studies.reporting.report import render_results
from studies.reporting.results import compute_results
from studies.status import ACTIONS, change_status, count_people

sign_in = LoginView.as_view(template_name="console/signin.html", authentication_form=SignInForm)


def home(request: HttpRequest) -> HttpResponseBase:
    if not request.user.is_authenticated:
        return sign_in(request)
    finished = Q(raters__kind=Rater.Kind.PERSON, raters__status=Rater.Status.COMPLETE)
    studies = Study.objects.defer("design").annotate(finished=Count("raters", filter=finished))
    return render(request, "console/studies.html", {"studies": studies.order_by("-launched_at")})


@login_required
def show_study(request: HttpRequest, slug: str) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    people = count_people(study)
    rehearsed = study.raters.filter(kind=Rater.Kind.SIMULATED).exists()
    default = "simulated" if rehearsed and not people["complete"] else "people"
    simulated = request.GET.get("raters", default) == "simulated"
    address = settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")
    context = {
        "study": study,
        "people": people,
        "rater_link": link_raters(study, address),
        "preview_link": link_preview(study, address),
        "rehearsed": rehearsed,
        "simulated": simulated,
        "results": show_results(study, simulated),
    }
    return render(request, "console/study.html", context)


def show_results(study: Study, simulated: bool) -> str:
    """Render the results, or reuse them if no rater has done anything since."""
    groups = study.raters.values_list("kind", "status").annotate(Count("pk"), Max("seen_at"))
    key = hash_values(
        study.pk, study.launched_at, study.status, study.settings, simulated, [*groups]
    )
    if (page := cache.get(key)) is None:
        results = compute_results(study, simulated)
        page = render_results(results, draw_figures(results.tables, results.level, ["svg"]))
        cache.set(key, page)
    return page


@login_required
@require_POST
def control_study(request: HttpRequest, slug: str) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    if request.POST.get("action") not in ACTIONS:
        raise Http404
    try:
        change_status(study, request.POST["action"])
    except UserError as error:
        messages.error(request, str(error))
    return redirect("study", slug)


@login_required
def download_export(request: HttpRequest, slug: str) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    simulated = request.GET.get("raters") == "simulated"
    file = io.BytesIO()
    with tempfile.TemporaryDirectory() as name, zipfile.ZipFile(file, "w") as archive:
        export_results(compute_results(study, simulated), Path(name))
        for path in sorted(Path(name).rglob("*.*")):
            archive.write(path, path.relative_to(name), zipfile.ZIP_DEFLATED)
    download = content_disposition_header(True, f"{slug}{'-simulated' * simulated}.zip")
    return HttpResponse(
        file.getvalue(), "application/zip", headers={"Content-Disposition": download}
    )
