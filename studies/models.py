import secrets
from functools import cached_property
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.utils import timezone

from studies.fields import DocumentField
from studies.spec import StudySpec
from studies.spec.fields import STORED


def make_secret() -> str:
    return secrets.token_hex(16)


def make_pseudonym() -> str:
    return f"r{secrets.token_hex(5)}"


class PhotoSet(models.Model):
    """Uploaded photos. A study that is made on the web names one by its slug, not by a path."""

    owner = models.ForeignKey(User, models.PROTECT, related_name="photo_sets")
    slug = models.SlugField(unique=True)
    name = models.CharField(max_length=200)
    source = models.TextField(max_length=10_000, blank=True)
    consent = models.TextField(max_length=10_000, blank=True)
    attributes = DocumentField(default=dict)  # of each person
    ready = models.BooleanField(default=False)  # once every photo has been searched for a face
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def folder(self) -> Path:
        return settings.PHOTO_SETS / self.slug

    @property
    def archive(self) -> Path:
        return self.folder.with_suffix(".zip")

    @property
    def table(self) -> Path:
        return self.folder.with_suffix(".csv")

    @property
    def thumbnails(self) -> Path:
        return self.folder.with_suffix(".faces")


class Photo(models.Model):
    photo_set = models.ForeignKey(PhotoSet, models.CASCADE, related_name="photos")
    person = models.CharField(max_length=255, blank=True)  # empty if it is in no person's folder
    name = models.CharField(max_length=1024)  # its path below the set's folder
    checked = models.BooleanField(default=False)
    problem = models.TextField(blank=True)  # why it cannot be used
    has_thumbnail = models.BooleanField(default=False)

    class Meta:
        indexes = [models.Index(fields=["photo_set", "person"], name="photos_of_person")]

    @property
    def thumbnail(self) -> Path:
        return self.photo_set.thumbnails / f"{self.pk}.jpg"


class Study(models.Model):
    """A draft has only settings. Once it is launched, its design does not change."""

    class Status(models.TextChoices):
        DRAFT = "draft"
        READY = "ready"  # protected and measured, but not open to people
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    slug = models.SlugField(unique=True)
    settings = DocumentField()  # a StudySpec, with every default filled in
    design = DocumentField()  # for each task, the photos and cells that slots are cut from
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    # Links carry a random key, since a slug can be guessed and may give the topic away.
    link_key = models.CharField(max_length=32, unique=True, default=make_secret)
    preview_key = models.CharField(max_length=32, unique=True, default=make_secret)
    launched_at = models.DateTimeField(default=timezone.now)  # until then, when it was last saved
    # A study that a command made has no owner, and belongs to the server's operators.
    owner = models.ForeignKey(User, models.PROTECT, related_name="studies", null=True)
    photo_sets = models.ManyToManyField(PhotoSet, related_name="studies")
    originals = models.TextField(blank=True)  # the folder of photos, if it is not a photo set

    role: str  # of whoever `access` fetched it for

    @cached_property
    def spec(self) -> StudySpec:
        return StudySpec.model_validate(self.settings, context=STORED)

    @property
    def title(self) -> str:
        return self.settings["title"] or self.slug

    @property
    def folder(self) -> Path:
        return Path(settings.MEDIA_ROOT) / self.slug

    @property
    def prepared(self) -> bool:
        return self.status != self.Status.DRAFT

    @property
    def launched(self) -> bool:
        return self.status not in (self.Status.DRAFT, self.Status.READY)


class Role(models.TextChoices):
    VIEWER = "viewer"
    EDITOR = "editor"


class Member(models.Model):
    """A colleague with whom a study is shared. Until they accept, it is an invitation."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships", null=True)
    role = models.CharField(max_length=10, choices=Role)
    digest = models.CharField(max_length=64, db_index=True)  # of the code in the link
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "user"], name="one_role")]


class Token(models.Model):
    """A key to the API. Only its hash is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)


class Job(models.Model):
    """Slow work on a study or a photo set, which a worker does."""

    class Kind(models.TextChoices):
        SCAN = "scan", "Find faces"
        PROTECT = "protect", "Protect and measure"
        REHEARSE = "rehearse", "Rehearse with simulated raters"

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    ACTIVE = (State.QUEUED, State.RUNNING)

    kind = models.CharField(max_length=10, choices=Kind)
    study = models.ForeignKey(Study, models.CASCADE, related_name="jobs", null=True)
    photo_set = models.ForeignKey(PhotoSet, models.CASCADE, related_name="jobs", null=True)
    options = DocumentField(default=dict)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    cancelling = models.BooleanField(default=False)
    starts = models.PositiveSmallIntegerField(default=0)
    step = models.TextField(blank=True)
    done = models.FloatField(default=0)  # this and the next two are of the step
    total = models.FloatField(default=0)
    seconds_left = models.PositiveIntegerField(null=True)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def active(self) -> bool:
        return self.state in self.ACTIVE


class Batch(models.Model):
    """A share of one condition's photos, which any worker may protect."""

    slug = models.SlugField()  # of its study, which may have no row yet
    recipe = DocumentField()
    files = DocumentField()  # each photo's source and target
    starts = models.PositiveSmallIntegerField(default=0)
    done = models.BooleanField(default=False)
    problems = DocumentField(default=dict)  # by target


class Snapshot(models.Model):
    """Results that the worker keeps up to date, so that no page has to compute them."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="snapshots")
    simulated = models.BooleanField()
    stamp = models.CharField(max_length=64)  # of all that it was computed from
    live = DocumentField()
    raters = DocumentField()
    page = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "simulated"], name="one_snapshot")]


class Measurement(models.Model):
    """What was found about a study's photos before launch."""

    study = models.OneToOneField(Study, models.CASCADE, primary_key=True)
    tables = DocumentField()  # recall, percentage, transfer_recall and quality
    provenance = DocumentField()  # versions, hashes and counts
    problems = DocumentField()  # why each photo was left out, by path
    attributes = DocumentField(default=dict)  # of each person pictured


class Version(models.Model):
    """One photo in one condition, with its own figures."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="versions", db_index=False)
    person = models.CharField(max_length=255)
    photo = models.CharField(max_length=1024)
    condition = models.CharField(max_length=200)
    file = models.TextField()  # as `storage.name_file` gives it
    figures = DocumentField()  # its quality, and where each recognizer ranks its person

    class Meta:
        indexes = [models.Index(fields=["study", "photo"], name="versions_of_photo")]


class Picture(models.Model):
    """One photo in one condition, as raters are shown it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="pictures")
    person = models.CharField(max_length=255)
    photo = models.CharField(max_length=1024)
    condition = models.CharField(max_length=200)
    file = models.CharField(max_length=255)  # empty once its person has been removed

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "photo", "condition"], name="one_picture")
        ]

    @property
    def path(self) -> Path:
        return Path(settings.MEDIA_ROOT, self.file)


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
    screening = DocumentField(default=list)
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
    skipped = models.BooleanField(default=False)  # It shows someone who has been removed.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["rater", "position"], name="one_trial")]


class Answer(models.Model):
    trial = models.OneToOneField(Trial, models.CASCADE, primary_key=True)
    choice = models.CharField(max_length=5)
    confidence = models.PositiveSmallIntegerField(null=True)  # from 1, a guess, to 3, sure
    response_ms = models.PositiveIntegerField()
    shown_px = models.PositiveIntegerField()  # a photo's longer side, in CSS pixels
    stored_at = models.DateTimeField(default=timezone.now)
