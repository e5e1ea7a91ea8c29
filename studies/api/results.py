"""What a study has found, and how its fieldwork is going."""

from typing import Any

from django.http import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.output.findings import state_machines, state_people
from studies.access import EDITOR
from studies.api import serializers
from studies.api.base import FILE, View
from studies.api.serializers import KindSerializer
from studies.reporting import downloads, gallery
from studies.reporting.live import watch_study
from studies.reporting.results import compute_results
from studies.reporting.snapshots import find_snapshot
from studies.status import is_interim, require_prepared


class ResultsView(View):
    @property
    def simulated(self) -> bool:
        return self.read_query(KindSerializer)["raters"] == "simulated"


class Findings(ResultsView):
    @extend_schema(parameters=[KindSerializer], responses=serializers.FindingsSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """Give the findings in words, and every table as results.json has it."""
        require_prepared(study := self.open_study())
        results = compute_results(study, self.simulated)
        machines = state_machines(results.tables, results.level, results.aims)
        return Response(
            {
                "simulated": results.simulated,
                "interim": is_interim(results.study, results.simulated),
                "findings": machines + state_people(results.tables, results.analysis, results.aims),
                "tables": results.tables,
            }
        )


class Raters(ResultsView):
    serializer_class = serializers.RaterSerializer

    @extend_schema(parameters=[KindSerializer], responses=serializers.RaterSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """List the raters by pseudonym, with their checks and why any is excluded."""
        require_prepared(study := self.open_study())
        snapshot, current = find_snapshot(study, self.simulated, "raters")
        if snapshot and current:
            return self.show_page(snapshot.raters)
        return self.show_page(compute_results(study, self.simulated).raters)


class Live(ResultsView):
    @extend_schema(parameters=[KindSerializer], responses=dict)
    def get(self, request: Request, slug: str) -> Response:
        """Give what the live page shows. `fieldwork` comes from the worker, a little later."""
        return Response(watch_study(self.open_study(), self.simulated))


class Export(ResultsView):
    @extend_schema(parameters=[KindSerializer], responses=FILE)
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        """Give all that `facestudy export` writes, as a zip."""
        return downloads.download_all(self.open_study(), self.simulated)


class ExportedFile(ResultsView):
    @extend_schema(parameters=[KindSerializer], responses=FILE)
    def get(self, request: Request, slug: str, name: str) -> HttpResponseBase:
        """Give one file of the export, such as tables/preference.tex."""
        return downloads.download_file(self.open_study(), self.simulated, name)


class Payments(View):
    @extend_schema(parameters=[serializers.BonusSerializer], responses=FILE)
    def get(self, request: Request, slug: str, name: str) -> HttpResponseBase:
        """Give approve.txt, review.csv or bonus.csv."""
        bonus = request.query_params.get("bonus", "")
        return downloads.download_payments(self.open_study(EDITOR), name, bonus)


class Gallery(View):
    serializer_class = serializers.AlbumSerializer

    @extend_schema(responses=serializers.AlbumSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """List the protected photos, with each version's image quality and ranks."""
        study = self.open_study()
        photos: Any = self.paginate_queryset(gallery.list_photos(study))
        albums = self.get_serializer(gallery.list_albums(study, photos), many=True)
        return self.get_paginated_response(albums.data)


class GalleryPhoto(View):
    @extend_schema(
        parameters=[serializers.VersionQuerySerializer], responses={(200, "image/png"): bytes}
    )
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        """Give one photo in one condition, or in `original`."""
        study = self.open_study()
        return gallery.show_photo(study, **self.read_query(serializers.VersionQuerySerializer))
