"""A study's colleagues, and an account's tokens."""

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from studies import sharing
from studies.access import OWNER
from studies.api.base import View
from studies.api.serializers import MemberSerializer, TokenSerializer
from studies.links import read_address


class Members(View):
    serializer_class = MemberSerializer

    @extend_schema(responses=MemberSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """List the study's colleagues, and the invitations that are still open."""
        return self.show_page(sharing.list_members().filter(study=self.open_study(OWNER)))

    @extend_schema(responses={201: MemberSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Make a link that lets one colleague in, as a viewer or an editor."""
        study, role = self.open_study(OWNER), self.read(MemberSerializer)["role"]
        member, link = sharing.invite_colleague(study, role, read_address(request))
        return Response({**MemberSerializer(member).data, "link": link}, 201)


class OneMember(View):
    serializer_class = MemberSerializer

    def put(self, request: Request, slug: str, number: int) -> Response:
        """Change a colleague's role."""
        study = self.open_study(OWNER)
        return self.show(sharing.change_role(study, number, self.read(MemberSerializer)["role"]))

    def delete(self, request: Request, slug: str, number: int) -> Response:
        """Take away a colleague's access, or an invitation."""
        get_object_or_404(self.open_study(OWNER).members, pk=number).delete()
        return Response(status=204)


class Tokens(View):
    serializer_class = TokenSerializer

    @extend_schema(responses=TokenSerializer(many=True))
    def get(self, request: Request) -> Response:
        """List your tokens."""
        return self.show_page(self.user.tokens.order_by("pk"))

    @extend_schema(responses={201: TokenSerializer})
    def post(self, request: Request) -> Response:
        """Make a token. Its key is given only this once."""
        token, key = sharing.create_token(self.user, self.read(TokenSerializer)["name"])
        return Response({**TokenSerializer(token).data, "key": key}, 201)


class OneToken(View):
    serializer_class = TokenSerializer

    def delete(self, request: Request, number: int) -> Response:
        """Revoke a token."""
        get_object_or_404(self.user.tokens, pk=number).delete()
        return Response(status=204)
