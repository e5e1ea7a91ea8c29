"""The list of studies, and what an editor does to one."""

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db.models import Count, Q
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from studies import access, links
from studies.access import EDITOR, OWNER, open_study
from studies.api.serializers import CountSerializer, RehearsalSerializer
from studies.console.accounts import sign_in
from studies.console.base import Request, read_form, render_study, showing_errors, take_page
from studies.designing import drafts
from studies.errors import BadSettings
from studies.jobs import queue
from studies.models import Rater
from studies.reporting.downloads import attach
from studies.status import ACTIONS, LAUNCH, change_status


@login_not_required
def home(request: Request) -> HttpResponseBase:
    if not request.user.is_authenticated:
        return sign_in(request)
    finished = Q(raters__kind=Rater.Kind.PERSON, raters__status=Rater.Status.COMPLETE)
    studies = access.list_studies(request.user).defer("design")
    context = {
        "page": take_page(request, studies.annotate(finished=Count("raters", filter=finished)), 30),
        "has_photos": request.user.photo_sets.exists(),
    }
    return render(request, "console/studies.html", context)


@require_POST
def control_study(request: Request, slug: str) -> HttpResponse:
    study, action = open_study(request.user, slug, EDITOR), request.POST.get("action", "")
    if action not in (LAUNCH, *ACTIONS):
        raise Http404
    with showing_errors(request):
        change_status(study, action)
    return redirect("live" if study.launched and study.design else "study", slug)


@require_POST
def protect_study(request: Request, slug: str) -> HttpResponse:
    with showing_errors(request):
        queue.queue_protection(open_study(request.user, slug, EDITOR))
    return redirect("study", slug)


@require_POST
def rehearse_study(request: Request, slug: str) -> HttpResponse:
    study = open_study(request.user, slug, EDITOR)
    with showing_errors(request):
        queue.queue_rehearsal(study, **read_form(request, RehearsalSerializer))
    return redirect("study", slug)


@require_POST
def clone_study(request: Request, slug: str) -> HttpResponse:
    try:
        clone = drafts.clone_study(request.user, open_study(request.user, slug, EDITOR))
    except BadSettings:  # Its photos are someone else's, or a folder's.
        return redirect("design-clone", slug)
    messages.success(request, "This is the clone. Change what you like.")
    return redirect("design", clone.slug)


def delete_study(request: Request, slug: str) -> HttpResponse:
    study = open_study(request.user, slug, OWNER)
    if request.method == "POST":
        with showing_errors(request):
            drafts.delete_study(study, request.POST.get("confirm", "").strip())
            messages.success(request, f"'{study.title}' is deleted.")
            return redirect("home")
    people = study.raters.filter(kind=Rater.Kind.PERSON).count()
    return render_study(request, study, "delete", people=people)


def invite_raters(request: Request, slug: str) -> HttpResponseBase:
    """Make private links, or download all that have been made."""
    study = open_study(request.user, slug, EDITOR)
    if request.method == "POST":
        with showing_errors(request):
            new = links.invite_raters(study, read_form(request, CountSerializer)["count"])
            messages.success(request, f"The list has {len(new):,} more links.")
        return redirect("live", slug)
    invitations = study.invitations.order_by("pk")
    made = links.link_invitations(study, invitations, links.read_address(request))
    return attach("".join(f"{link}\n" for link in made).encode(), f"{slug}-links.txt")
