"""Signing in, by a link that works once or by a password, and an account's tokens."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm, SetPasswordForm
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.contrib.auth.views import LoginView
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from studies.api.serializers import TokenSerializer
from studies.console.base import Request, read_form, showing_errors
from studies.limits import name_visitor, spend_allowance
from studies.sharing import create_token

ADDRESS_ATTEMPTS, ACCOUNT_ATTEMPTS, PERIOD_S = 10, 50, 15 * 60


class SignInForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        visitor = name_visitor(self.request) if self.request else ""
        account = self.cleaned_data.get("username", "")
        if not (
            spend_allowance(f"signin/{visitor}", ADDRESS_ATTEMPTS, PERIOD_S)
            and spend_allowance(f"account/{account}", ACCOUNT_ATTEMPTS, PERIOD_S)
        ):
            raise ValidationError("Too many attempts. Wait 15 minutes, or use a sign-in link.")
        return super().clean()


sign_in = LoginView.as_view(template_name="console/signin.html", authentication_form=SignInForm)


@login_not_required
@require_GET
def sign_in_by_link(request: HttpRequest, number: int, token: str) -> HttpResponse:
    user = User.objects.filter(pk=number, is_active=True).first()
    # The token covers the time of the last sign-in, so using it ends it.
    if user and default_token_generator.check_token(user, token):
        login(request, user)
    elif not request.user.is_authenticated:
        messages.error(request, "That link has been used or is over a day old.")
    return redirect("home")


def set_password(request: Request) -> HttpResponse:
    form = SetPasswordForm(request.user, request.POST or None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, f"You can now sign in as {request.user} with that password.")
        return redirect("home")
    return render(request, "console/password.html", {"form": form})


def show_account(request: Request) -> HttpResponse:
    key = ""
    if request.method == "POST":
        with showing_errors(request):
            _, key = create_token(request.user, read_form(request, TokenSerializer)["name"])
    tokens = request.user.tokens.order_by("pk")
    return render(request, "console/account.html", {"tokens": tokens, "key": key})


@require_POST
def revoke_token(request: Request, number: int) -> HttpResponse:
    get_object_or_404(request.user.tokens, pk=number).delete()
    messages.success(request, "The token is revoked.")
    return redirect("account")
