"""What the researcher's pages share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.contrib.auth.models import User
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from rest_framework.serializers import Serializer

from protection.errors import UserError
from studies import access, links
from studies.errors import hide_paths
from studies.models import Rater, Study


class Request(HttpRequest):
    """The middleware lets only someone who has signed in reach a view that takes this."""

    user: User


@contextmanager
def showing_errors(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        messages.error(request, hide_paths(error))


def read_form(request: HttpRequest, serializer: type[Serializer]) -> Any:
    """Check a small form by the API's rules."""
    sent = serializer(data=request.POST.dict() | request.FILES.dict())
    if not sent.is_valid():
        problems = (f"{name.capitalize()}: {each[0]}" for name, each in sent.errors.items())
        raise UserError(" ".join(problems))
    return sent.validated_data


def take_page(request: HttpRequest, rows: Any, size: int) -> Page:
    return Paginator(rows, size).get_page(request.GET.get("page"))


def choose_raters(request: HttpRequest, study: Study, arriving: bool = False) -> dict[str, bool]:
    """Show the rehearsal until there are people to show, unless the address says which."""
    people = study.raters.filter(kind=Rater.Kind.PERSON, status=Rater.Status.COMPLETE)
    rehearsed = study.raters.filter(kind=Rater.Kind.SIMULATED).exists()
    begun = study.launched if arriving else people.exists()
    asked = request.GET.get("raters", "people" if begun else "simulated")
    return {"rehearsed": rehearsed, "simulated": rehearsed and asked == "simulated"}


def render_study(request: HttpRequest, study: Study, tab: str, **context: Any) -> HttpResponse:
    """Render a tab below the study's heading. Only an editor's page holds its links."""
    context |= {
        "study": study,
        "tab": tab,
        "job": study.jobs.order_by("pk").last(),
        "editor": access.holds_role(study, access.EDITOR),
        "owner": access.holds_role(study, access.OWNER),
    }
    if context["editor"] and study.design:
        address = links.read_address(request)
        context["rater_link"] = links.link_raters(study, address)
        context["preview_link"] = links.link_preview(study, address)
    return render(request, f"console/study/{tab}.html", context)
