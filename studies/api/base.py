"""What the researcher's endpoints share: tokens, paging, and errors as JSON."""

from typing import Any

from django.contrib.auth.models import User
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import SessionAuthentication, TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.generics import GenericAPIView
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer
from rest_framework.throttling import UserRateThrottle

from protection.errors import UserError
from studies import access
from studies.errors import BadSettings, hide_paths
from studies.models import Study
from studies.rating.api import validate
from studies.sharing import find_token_user

FILE = {(200, "application/octet-stream"): bytes}


class ResearcherToken(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if user := find_token_user(key):
            return user, None
        raise AuthenticationFailed("That token is unknown, or has been revoked.")


class ResearcherTokenSchema(OpenApiAuthenticationExtension):
    target_class = ResearcherToken
    name = "researcherToken"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class Pages(PageNumberPagination):
    page_size, max_page_size = 100, 1000
    page_size_query_param = "page_size"


class View(GenericAPIView):
    authentication_classes = (ResearcherToken, SessionAuthentication)
    throttle_classes: Any = (UserRateThrottle,)
    pagination_class = Pages

    @property
    def user(self) -> User:
        assert isinstance(self.request.user, User)
        return self.request.user

    def open_study(self, role: str = access.VIEWER) -> Study:
        return access.open_study(self.user, self.kwargs["slug"], role)

    def read(self, serializer: type[BaseSerializer]) -> Any:
        return validate(serializer(data=self.request.data))

    def read_query(self, serializer: type[BaseSerializer]) -> Any:
        return validate(serializer(data=self.request.query_params.dict()))

    def show(self, value: Any, status: int = 200) -> Response:
        return Response(self.get_serializer(value).data, status)

    def show_page(self, values: Any) -> Response:
        page = self.paginate_queryset(values)
        return self.get_paginated_response(self.get_serializer(page, many=True).data)

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)  # Some replies are files.

    def handle_exception(self, error: Exception) -> Response:
        if isinstance(error, BadSettings):
            return Response({"detail": hide_paths(error), "settings": error.problems}, 400)
        if isinstance(error, UserError):
            return Response({"detail": hide_paths(error)}, 400)
        return super().handle_exception(error)
