"""Designing, running and deleting studies."""

from django.http import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from studies import access, links
from studies.access import EDITOR, OWNER
from studies.api import serializers
from studies.api.base import FILE, View
from studies.api.serializers import JobSerializer, SettingsSerializer, StudySerializer
from studies.designing import drafts
from studies.designing.checking import check_settings
from studies.designing.planning import plan_study
from studies.designing.templates import TEMPLATES, fill_template
from studies.jobs.queue import queue_protection, queue_rehearsal
from studies.models import Study
from studies.reporting.downloads import download_settings
from studies.status import change_status


class StudyView(View):
    serializer_class = StudySerializer

    def show_study(self, study: Study, status: int = 200) -> Response:
        return self.show(access.open_study(self.user, study.slug), status)


class Studies(StudyView):
    @extend_schema(responses=StudySerializer(many=True))
    def get(self, request: Request) -> Response:
        """List your own and shared studies."""
        return self.show_page(access.list_studies(self.user))

    @extend_schema(request=SettingsSerializer, responses={201: StudySerializer})
    def post(self, request: Request) -> Response:
        """Create a draft. Wherever a study file has a folder, give the slug of a photo set."""
        typed = self.read(SettingsSerializer)["settings"]
        return self.show_study(drafts.create_study(self.user, typed), 201)


class OneStudy(StudyView):
    def get(self, request: Request, slug: str) -> Response:
        """Give a study, with its settings and links."""
        return self.show(self.open_study())

    @extend_schema(request=SettingsSerializer)
    def put(self, request: Request, slug: str) -> Response:
        """Replace the settings. After launch, only the title and the recruiting can change."""
        study = self.open_study(EDITOR)
        drafts.update_study(self.user, study, self.read(SettingsSerializer)["settings"])
        return self.show_study(study)

    @extend_schema(parameters=[serializers.ConfirmationSerializer])
    def delete(self, request: Request, slug: str) -> Response:
        """Delete a study, with its answers and its protected photos."""
        study = self.open_study(OWNER)
        drafts.delete_study(study, self.read_query(serializers.ConfirmationSerializer)["confirm"])
        return Response(status=204)


class StudyFile(View):
    @extend_schema(responses=FILE)
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        """Give the study as TOML."""
        return download_settings(self.open_study(EDITOR))


class Clone(StudyView):
    @extend_schema(request=None, responses={201: StudySerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Make a draft with the same settings. Its photo sets must be your own."""
        return self.show_study(drafts.clone_study(self.user, self.open_study(EDITOR)), 201)


class Control(StudyView):
    change = ""

    @extend_schema(request=None)
    def post(self, request: Request, slug: str) -> Response:
        """Launch, pause, reopen or close a study. Raters under way can always finish."""
        change_status(study := self.open_study(EDITOR), self.change)
        return self.show(study)


class Protect(View):
    serializer_class = JobSerializer

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Start the job that protects a draft's photos and measures recall."""
        return self.show(queue_protection(self.open_study(EDITOR)), 202)


class Rehearse(View):
    serializer_class = JobSerializer

    @extend_schema(request=serializers.RehearsalSerializer, responses={202: JobSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Start a job that adds simulated raters, who never count as people."""
        study = self.open_study(EDITOR)
        return self.show(queue_rehearsal(study, **self.read(serializers.RehearsalSerializer)), 202)


class Invitations(View):
    serializer_class = serializers.LinkSerializer

    @extend_schema(responses=serializers.LinkSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """List the raters' private links."""
        study = self.open_study(EDITOR)
        invitations = study.invitations.order_by("pk")
        return self.show_page(
            links.link_invitations(study, invitations, links.read_address(request))
        )

    @extend_schema(
        request=serializers.CountSerializer, responses={201: serializers.LinksSerializer}
    )
    def post(self, request: Request, slug: str) -> Response:
        """Make private links, one for each rater."""
        study = self.open_study(EDITOR)
        new = links.invite_raters(study, self.read(serializers.CountSerializer)["count"])
        made = links.link_invitations(study, new, links.read_address(request))
        return Response({"links": made}, 201)


class Plans(View):
    serializer_class = serializers.PlanSerializer

    @extend_schema(request=serializers.PlanRequestSerializer)
    def post(self, request: Request) -> Response:
        """Check a design, and estimate its precision, duration and cost. Nothing is saved."""
        sent = self.read(serializers.PlanRequestSerializer)
        typed = drafts.add_slug(sent["settings"], None)
        spec, _ = check_settings(typed, list(access.list_usable_sets(self.user, None)))
        return self.show(plan_study(spec, sent["pay"]))


class Templates(View):
    serializer_class = serializers.TemplateSerializer

    @extend_schema(responses=serializers.TemplateSerializer(many=True))
    def get(self, request: Request) -> Response:
        """List studies to start from. Each lacks only `photos.folder`."""
        return self.show_page(
            [
                {"name": name, "summary": each.summary, "settings": fill_template(name, None)}
                for name, each in TEMPLATES.items()
            ]
        )
