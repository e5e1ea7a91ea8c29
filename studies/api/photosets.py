"""Photo sets, their people and their photos."""

from typing import Any

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from protection.errors import UserError
from studies.access import open_photo_set
from studies.api import serializers
from studies.api.base import View
from studies.photosets import archives, erasing, uploading
from studies.photosets.scanning import show_thumbnail


class PhotoSetView(View):
    serializer_class = serializers.PhotoSetSerializer

    def show_set(self, slug: str, status: int = 200) -> Response:
        return self.show(get_object_or_404(uploading.list_photo_sets(self.user), slug=slug), status)


class PhotoSets(PhotoSetView):
    parser_classes = (MultiPartParser,)

    def initial(self, request: Request, *arguments: Any, **options: Any) -> None:
        """Refuse before the body is read, which checking a session's CSRF token does."""
        stated = request.META.get("CONTENT_LENGTH", "")
        size = int(stated) if stated.isdecimal() else 0
        if size > archives.MAX_ARCHIVE_BYTES:
            raise UserError(f"The archive is too large. {archives.LIMITS}")
        if size:
            uploading.require_room(size)
        super().initial(request, *arguments, **options)

    @extend_schema(responses=serializers.PhotoSetSerializer(many=True))
    def get(self, request: Request) -> Response:
        """List your photo sets."""
        return self.show_page(uploading.list_photo_sets(self.user))

    @extend_schema(
        request=serializers.UploadSerializer, responses={201: serializers.PhotoSetSerializer}
    )
    def post(self, request: Request) -> Response:
        """Upload a zip. A job then unpacks it and finds the faces."""
        sent = self.read(serializers.UploadSerializer)
        return self.show_set(uploading.create_photo_set(self.user, **sent).slug, 201)


class OnePhotoSet(PhotoSetView):
    def get(self, request: Request, slug: str) -> Response:
        """Give a photo set, with its counts."""
        return self.show_set(slug)

    def patch(self, request: Request, slug: str) -> Response:
        """Change its name, source or consent terms."""
        photo_set = open_photo_set(self.user, slug)
        serializer = self.get_serializer(photo_set, request.data, partial=True)
        serializer.is_valid(raise_exception=True)
        uploading.describe_photo_set(photo_set, serializer.validated_data)
        return self.show_set(slug)

    def delete(self, request: Request, slug: str) -> Response:
        """Erase its photos, and all images and embeddings that studies made from them."""
        erasing.delete_photo_set(open_photo_set(self.user, slug))
        return Response(status=204)


class Attributes(View):
    parser_classes = (MultiPartParser,)

    @extend_schema(responses=dict)
    def get(self, request: Request, slug: str) -> Response:
        """Give each person's attributes."""
        return Response(open_photo_set(self.user, slug).attributes)

    @extend_schema(request=serializers.TableSerializer, responses=dict)
    def put(self, request: Request, slug: str) -> Response:
        """Upload a table of attributes, which a study names as `SLUG.csv`."""
        photo_set = open_photo_set(self.user, slug)
        uploading.read_table(photo_set, self.read(serializers.TableSerializer)["table"])
        return Response(photo_set.attributes)


class People(View):
    serializer_class = serializers.PersonSerializer

    @extend_schema(responses=serializers.PersonSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """List the people, with how many of their photos show a face."""
        return self.show_page(uploading.list_people(open_photo_set(self.user, slug)))


class Person(View):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str, person: str) -> Response:
        """Erase someone's photos, and all images and embeddings that studies made from them."""
        erasing.remove_person(open_photo_set(self.user, slug), person)
        return Response(status=204)


class Photos(View):
    serializer_class = serializers.PhotoSerializer

    @extend_schema(
        parameters=[serializers.PhotoQuerySerializer],
        responses=serializers.PhotoSerializer(many=True),
    )
    def get(self, request: Request, slug: str) -> Response:
        """List the photos, each with its problem if it cannot be used."""
        photos = open_photo_set(self.user, slug).photos.order_by("pk")
        wanted = self.read_query(serializers.PhotoQuerySerializer)
        if wanted.pop("failed"):
            photos = photos.exclude(problem="")
        return self.show_page(photos.filter(**wanted))


class OnePhoto(View):
    throttle_classes = ()  # A page shows up to two hundred.

    @extend_schema(responses={(200, "image/jpeg"): bytes})
    def get(self, request: Request, slug: str, number: int) -> HttpResponseBase:
        """Give a thumbnail of the detected face, or of the whole photo if there is none."""
        return show_thumbnail(open_photo_set(self.user, slug), number)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str, number: int) -> Response:
        """Erase a photo that is in no person's folder."""
        erasing.remove_loose_photo(open_photo_set(self.user, slug), number)
        return Response(status=204)
