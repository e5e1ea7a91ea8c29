"""The links that researchers hand out or follow."""

from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.urls import reverse

from studies.models import Study

DEFAULT_PORT = 8000
FIRST_ACCOUNT = "researcher"


def find_address(port: int = DEFAULT_PORT, host: str = "127.0.0.1") -> str:
    return settings.PUBLIC_URL or f"http://{host}:{port}"


def link_raters(study: Study, address: str) -> str:
    """Give the link to hand out, with the placeholders that the recruiter fills."""
    query = study.spec.recruiting.contract.query
    return address + reverse("rate", args=[study.link_key]) + (f"?{query}" if query else "")


def link_preview(study: Study, address: str) -> str:
    return address + reverse("rate", args=[study.preview_key])


def link_signin(name: str, address: str) -> str:
    """Make a link that signs in once. A new account has no password until its owner sets one."""
    user = User.objects.filter(username=name).first() or User.objects.create_user(name)
    return address + reverse("signin", args=[user.pk, default_token_generator.make_token(user)])
