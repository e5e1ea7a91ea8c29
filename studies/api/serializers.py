"""What the researcher's API takes and gives."""

from typing import Any

from django.urls import reverse
from rest_framework import serializers
from rest_framework.serializers import ModelSerializer, Serializer

from studies import access, links
from studies.designing.planning import DEFAULT_PAY, MAX_PAY
from studies.jobs.queue import MAX_SIMULATED
from studies.models import Job, Member, Photo, PhotoSet, Study, Token
from studies.reporting.results import PUBLIC_RECRUITING
from studies.spec.files import read_toml, tidy_settings


class JobSerializer(ModelSerializer):
    study: Any = serializers.SlugRelatedField(slug_field="slug", read_only=True, allow_null=True)
    photo_set: Any = serializers.SlugRelatedField(
        slug_field="slug", read_only=True, allow_null=True
    )

    class Meta:
        model = Job
        exclude = ("options", "starts")


class PhotoSetSerializer(ModelSerializer):
    people = serializers.IntegerField(read_only=True)
    faces = serializers.IntegerField(read_only=True)
    failed = serializers.IntegerField(read_only=True)
    job = serializers.IntegerField(
        read_only=True, allow_null=True, help_text="Its latest job's id."
    )

    class Meta:
        model = PhotoSet
        exclude = ("id", "owner", "attributes")
        read_only_fields = ("slug", "ready", "created_at")


class UploadSerializer(ModelSerializer):
    archive = serializers.FileField(help_text="A zip with a folder for each person.")

    class Meta:
        model = PhotoSet
        fields = ("archive", "name", "source", "consent")
        extra_kwargs = {"name": {"required": False, "allow_blank": True}}


class TableSerializer(Serializer):
    table = serializers.FileField(help_text="CSV or Excel, with a column `person`.")


class PersonSerializer(Serializer):
    person = serializers.CharField()
    photos = serializers.IntegerField()
    faces = serializers.IntegerField()


class PhotoSerializer(ModelSerializer):
    class Meta:
        model = Photo
        exclude = ("photo_set",)


class PhotoQuerySerializer(Serializer):
    person = serializers.CharField(required=False, allow_blank=True, trim_whitespace=False)
    failed = serializers.BooleanField(default=False)


class SettingsSerializer(Serializer):
    settings = serializers.DictField(required=False, help_text="The keys of a study file.")
    toml = serializers.CharField(required=False, help_text="Or the text of one.")

    def validate(self, sent: dict[str, Any]) -> dict[str, Any]:
        if ("settings" in sent) == ("toml" in sent):
            raise serializers.ValidationError("Give either `settings` or `toml`.")
        if "toml" in sent:
            sent["settings"] = read_toml(sent["toml"].encode(), "toml")
        return sent


class PaySerializer(Serializer):
    pay = serializers.FloatField(min_value=0, max_value=MAX_PAY, default=DEFAULT_PAY)


class PlanRequestSerializer(SettingsSerializer, PaySerializer):
    """`pay` is for an hour, with the recruiter's fee."""


class TaskPlanSerializer(Serializer):
    task = serializers.CharField()
    trials = serializers.IntegerField()
    faces = serializers.IntegerField()
    width = serializers.FloatField(allow_null=True)
    difference = serializers.FloatField(allow_null=True)


class PlanSerializer(Serializer):
    people = serializers.IntegerField()
    photos = serializers.IntegerField()
    raters = serializers.IntegerField()
    minutes = serializers.FloatField()
    hours = serializers.FloatField()
    cost = serializers.FloatField()
    tasks = TaskPlanSerializer(many=True)


class TemplateSerializer(Serializer):
    name = serializers.CharField()
    summary = serializers.CharField()
    settings = serializers.DictField()


class StudySerializer(ModelSerializer):
    """A viewer gets no link and no completion code."""

    title = serializers.CharField()
    role = serializers.CharField()
    settings = serializers.SerializerMethodField()
    links = serializers.SerializerMethodField()

    class Meta:
        model = Study
        fields = ("slug", "title", "status", "role", "settings", "links")

    def get_settings(self, study: Study) -> dict[str, Any]:
        typed = tidy_settings(study.spec)
        if not access.holds_role(study, access.EDITOR):
            typed["recruiting"] = study.spec.recruiting.model_dump(include=set(PUBLIC_RECRUITING))
        return typed

    def get_links(self, study: Study) -> dict[str, str]:
        address = links.read_address(self.context["request"])
        found = {"page": address + reverse("study", args=[study.slug])}
        if study.design and access.holds_role(study, access.EDITOR):
            found["preview"] = links.link_preview(study, address)
            found["raters"] = links.link_raters(study, address)
        return found


class ConfirmationSerializer(Serializer):
    confirm = serializers.CharField(default="", help_text="The slug, if people have taken part.")


class RehearsalSerializer(Serializer):
    raters = serializers.IntegerField(min_value=1, max_value=MAX_SIMULATED, default=30)
    dropout = serializers.FloatField(min_value=0, max_value=1, default=0.1)


class CountSerializer(Serializer):
    count = serializers.IntegerField(min_value=1, max_value=links.MAX_INVITATIONS)


class LinkSerializer(Serializer):
    link = serializers.CharField(source="*")


class LinksSerializer(Serializer):
    links = serializers.ListField(child=serializers.CharField())


class FindingsSerializer(Serializer):
    simulated = serializers.BooleanField()
    interim = serializers.BooleanField(help_text="True until the study is closed.")
    findings = serializers.ListField(child=serializers.CharField())
    tables = serializers.DictField(child=serializers.ListField(child=serializers.DictField()))


class KindSerializer(Serializer):
    raters = serializers.ChoiceField(["people", "simulated"], default="people")


class BonusSerializer(Serializer):
    bonus = serializers.CharField(default="", help_text="For bonus.csv, such as 0.50.")


class RaterSerializer(Serializer):
    """A row of raters.csv, of which these are the first columns."""

    rater = serializers.CharField()
    simulated = serializers.BooleanField()
    status = serializers.CharField()
    included = serializers.BooleanField()
    exclusion = serializers.CharField()

    def to_representation(self, row: dict[str, Any]) -> dict[str, Any]:
        return row


class AlbumSerializer(Serializer):
    photo = serializers.CharField()
    person = serializers.CharField()
    versions = serializers.ListField(child=serializers.DictField())


class VersionQuerySerializer(Serializer):
    photo = serializers.CharField(trim_whitespace=False)
    condition = serializers.CharField()


class MemberSerializer(ModelSerializer):
    user = serializers.CharField(read_only=True, allow_null=True, help_text="Once accepted.")
    link = serializers.CharField(read_only=True, default=None, help_text="Only when it is new.")

    class Meta:
        model = Member
        fields = ("id", "user", "role", "link")


class TokenSerializer(ModelSerializer):
    key = serializers.CharField(read_only=True, default=None, help_text="Only when it is new.")

    class Meta:
        model = Token
        fields = ("id", "name", "key", "created_at")
        read_only_fields = ("created_at",)
