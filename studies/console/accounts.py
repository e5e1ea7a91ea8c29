"""Signing in: by a link that works once, or by a password that its owner chose."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import AuthenticationForm, SetPasswordForm
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET

from studies.limits import name_visitor, spend_allowance

ATTEMPTS, PERIOD_S = 10, 15 * 60


class SignInForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        visitor = name_visitor(self.request) if self.request else ""
        if not spend_allowance(f"signin/{visitor}", ATTEMPTS, PERIOD_S):
            raise ValidationError("Too many attempts. Wait 15 minutes, or use a sign-in link.")
        return super().clean()


@require_GET
def sign_in_by_link(request: HttpRequest, number: int, token: str) -> HttpResponse:
    user = User.objects.filter(pk=number, is_active=True).first()
    # The token covers the time of the last sign-in, so using it ends it.
    if user and default_token_generator.check_token(user, token):
        login(request, user)
    elif not request.user.is_authenticated:
        messages.error(request, "That link has been used or is over a day old.")
    return redirect("home")


@login_required
def set_password(request: HttpRequest) -> HttpResponse:
    assert isinstance(request.user, User)
    form = SetPasswordForm(request.user, request.POST or None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, f"You can now sign in as {request.user} with that password.")
        return redirect("home")
    return render(request, "console/password.html", {"form": form})
