"""What a link or a token opens."""

from typing import Any

from django.db.models import Q
from django.http import Http404
from django.shortcuts import get_object_or_404
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from studies.models import Rater, Study
from studies.rating.queries import find_rater


def open_link(key: str) -> tuple[Study, str]:
    """Give a link's study, and the kind of rater that it admits."""
    study = get_object_or_404(Study, Q(link_key=key) | Q(preview_key=key))
    if not study.design:
        raise Http404
    return study, Rater.Kind.PERSON if key == study.link_key else Rater.Kind.PREVIEW


class RaterToken(TokenAuthentication):
    """A header, not a cookie: studies stay apart, and work where cookies are off."""

    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[None, int]:
        if key.isalnum() and (number := find_rater(key)):
            return None, number
        raise AuthenticationFailed


class RaterTokenSchema(OpenApiAuthenticationExtension):
    target_class = RaterToken
    name = "raterToken"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
