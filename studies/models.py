import secrets
from functools import cached_property

from django.db import models
from django.db.models import Q
from django.utils import timezone

from studies.spec import StudySpec


def make_secret() -> str:
    return secrets.token_hex(16)


def make_pseudonym() -> str:
    return f"r{secrets.token_hex(5)}"


class Study(models.Model):
    """A launched study. Its design does not change."""

    class Status(models.TextChoices):
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    slug = models.SlugField(unique=True)
    settings = models.JSONField()  # a StudySpec, with every default filled in
    design = models.JSONField()  # for each task, the photos and cells that slots are cut from
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    # Links carry a random key, since a slug can be guessed and may give the topic away.
    link_key = models.CharField(max_length=32, unique=True, default=make_secret)
    preview_key = models.CharField(max_length=32, unique=True, default=make_secret)
    launched_at = models.DateTimeField(default=timezone.now)

    @cached_property
    def spec(self) -> StudySpec:
        return StudySpec.model_validate(self.settings)

    @property
    def title(self) -> str:
        return self.settings["title"] or self.slug


class Measurement(models.Model):
    """What was found about a study's photos before launch."""

    study = models.OneToOneField(Study, models.CASCADE, primary_key=True)
    tables = models.JSONField()  # recall, percentage, transfer_recall and quality
    provenance = models.JSONField()  # versions, hashes and counts
    problems = models.JSONField()  # why each photo was left out, by path
    attributes = models.JSONField(default=dict)  # of each person pictured


class Picture(models.Model):
    """One photo in one condition, as raters are shown it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="pictures")
    person = models.CharField(max_length=255)
    photo = models.CharField(max_length=1024)
    condition = models.CharField(max_length=200)
    file = models.FileField(max_length=255)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "photo", "condition"], name="one_picture")
        ]


class Invitation(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="invitations")
    code = models.CharField(max_length=32, unique=True, default=make_secret)


class Rater(models.Model):
    """One visit to one study."""

    class Kind(models.TextChoices):
        PERSON = "person"
        SIMULATED = "simulated"
        PREVIEW = "preview"

    class Status(models.TextChoices):
        ACTIVE = "active"
        ABANDONED = "abandoned"
        COMPLETE = "complete"
        SCREENED_OUT = "screened_out"
        WITHDRAWN = "withdrawn"

    study = models.ForeignKey(Study, models.CASCADE, related_name="raters")
    kind = models.CharField(max_length=10, choices=Kind)
    status = models.CharField(max_length=12, choices=Status, default=Status.ACTIVE)
    pseudonym = models.CharField(max_length=12, default=make_pseudonym)
    token = models.CharField(max_length=32, unique=True, default=make_secret)
    recruit = models.CharField(max_length=200, blank=True)  # the recruiter's id for them
    # Hashes of the two things that can resume this visit.
    link_secret = models.CharField(max_length=64, blank=True)
    browser_secret = models.CharField(max_length=64, db_index=True)
    slot = models.PositiveIntegerField(null=True)  # with the seed, it decides their trials
    holds_slot = models.BooleanField(default=False)
    outcome = models.CharField(max_length=15, blank=True)  # decides their code; outlives withdrawal
    screening = models.JSONField(default=list)
    comment = models.TextField(blank=True)
    started_at = models.DateTimeField(default=timezone.now)
    seen_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "kind", "slot"], condition=Q(holds_slot=True), name="one_holder"
            ),
            models.UniqueConstraint(
                fields=["study", "recruit"], condition=~Q(recruit=""), name="one_visit"
            ),
            models.UniqueConstraint(fields=["study", "pseudonym"], name="one_pseudonym"),
        ]


class Trial(models.Model):
    """One screen for one rater."""

    class Task(models.TextChoices):
        IDENTIFICATION = "identification"
        PREFERENCE = "preference"

    class Kind(models.TextChoices):
        SCORED = "scored"
        PRACTICE = "practice"
        ATTENTION = "attention"
        GOLD = "gold"
        REPEAT = "repeat"

    rater = models.ForeignKey(Rater, models.CASCADE, related_name="trials", db_index=False)
    position = models.PositiveSmallIntegerField()  # from 1
    task = models.CharField(max_length=15, choices=Task)
    kind = models.CharField(max_length=10, choices=Kind)
    reference = models.ForeignKey(Picture, models.RESTRICT, related_name="+")  # an original
    first = models.ForeignKey(Picture, models.RESTRICT, related_name="+")  # the probe, or the left
    second = models.ForeignKey(Picture, models.RESTRICT, related_name="+", null=True)  # the right
    expected = models.CharField(max_length=5, blank=True)  # in attention checks and gold trials

    class Meta:
        constraints = [models.UniqueConstraint(fields=["rater", "position"], name="one_trial")]


class Answer(models.Model):
    trial = models.OneToOneField(Trial, models.CASCADE, primary_key=True)
    choice = models.CharField(max_length=5)
    confidence = models.PositiveSmallIntegerField(null=True)  # from 1, a guess, to 3, sure
    response_ms = models.PositiveIntegerField()
    shown_px = models.PositiveIntegerField()  # a photo's longer side, in CSS pixels
    stored_at = models.DateTimeField(default=timezone.now)
