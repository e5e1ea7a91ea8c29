"""Inviting colleagues to a study, and accepting an invitation."""

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from studies import sharing
from studies.access import OWNER, open_study
from studies.api.serializers import MemberSerializer
from studies.console.base import Request, read_form, render_study, showing_errors
from studies.links import FIRST_ACCOUNT, read_address


class AccountForm(UserCreationForm):
    def clean_username(self) -> str:
        if self.cleaned_data["username"].lower() == FIRST_ACCOUNT:
            raise ValidationError("That name is kept for the server's first account.")
        return super().clean_username()


def share_study(request: Request, slug: str) -> HttpResponse:
    study, link = open_study(request.user, slug, OWNER), ""
    if request.method == "POST":
        with showing_errors(request):
            role = read_form(request, MemberSerializer)["role"]
            _, link = sharing.invite_colleague(study, role, read_address(request))
    members = sharing.list_members().filter(study=study)
    days = sharing.INVITATION_DAYS
    return render_study(request, study, "sharing", members=members, link=link, days=days)


@require_POST
def change_member(request: Request, slug: str, number: int) -> HttpResponse:
    study = open_study(request.user, slug, OWNER)
    with showing_errors(request):
        if "remove" in request.POST:
            get_object_or_404(study.members, pk=number).delete()
        else:
            sharing.change_role(study, number, read_form(request, MemberSerializer)["role"])
    return redirect("sharing", slug)


@login_not_required
def join_study(request: HttpRequest, code: str) -> HttpResponse:
    """Only a POST uses the link up, since mail programs open links to preview them."""
    try:
        member = sharing.open_invitation(code)
    except Http404:
        messages.error(request, "That invitation has been used, withdrawn, or has expired.")
        return redirect("home")
    user = request.user if isinstance(request.user, User) else None
    form = AccountForm(request.POST or None)
    if request.method == "POST" and (user or form.is_valid()):
        with showing_errors(request):
            with transaction.atomic():
                user = user or form.save()
                study = sharing.accept_invitation(code, user)
            login(request, user)
            return redirect("study", study.slug)
    return render(request, "console/join.html", {"member": member, "form": form})
