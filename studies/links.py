"""The links that researchers hand out or follow."""

from collections.abc import Iterable

from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.http import HttpRequest
from django.urls import reverse

from protection.errors import UserError
from studies.models import Invitation, Study

DEFAULT_PORT = 8000
FIRST_ACCOUNT = "researcher"
MAX_INVITATIONS = 100_000


def find_address(port: int = DEFAULT_PORT, host: str = "127.0.0.1") -> str:
    return settings.PUBLIC_URL or f"http://{host}:{port}"


def read_address(request: HttpRequest) -> str:
    return settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")


def link_raters(study: Study, address: str) -> str:
    """Give the link to hand out, with the placeholders that the recruiter fills."""
    query = study.spec.recruiting.contract.query
    return address + reverse("rate", args=[study.link_key]) + (f"?{query}" if query else "")


def link_preview(study: Study, address: str) -> str:
    return address + reverse("rate", args=[study.preview_key])


def invite_raters(study: Study, count: int) -> list[Invitation]:
    if study.spec.recruiting.recruiter != "invitations":
        raise UserError(f"'{study.slug}' was not launched with recruiter = \"invitations\".")
    return Invitation.objects.bulk_create(Invitation(study=study) for _ in range(count))


def link_invitations(study: Study, invitations: Iterable[Invitation], address: str) -> list[str]:
    link = f"{link_raters(study, address)}?{study.spec.recruiting.contract.id_parameter}="
    return [link + invitation.code for invitation in invitations]


def link_signin(name: str, address: str, operator: bool = False) -> str:
    """Make a link that signs in once. A new account has no password until its owner sets one."""
    user = User.objects.filter(username=name).first()
    if user is None:
        operator = operator or name == FIRST_ACCOUNT or not User.objects.exists()
        user = User.objects.create_user(name)
    if operator:
        User.objects.filter(pk=user.pk).update(is_staff=True)
    return address + reverse("signin", args=[user.pk, default_token_generator.make_token(user)])
