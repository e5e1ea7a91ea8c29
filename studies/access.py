"""Who may see and do what. Pages, sockets and the API fetch every object through here.

What someone may not see does not exist for them (404). What they may only see is refused (403).
"""

from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import Case, CharField, OuterRef, Q, QuerySet, Subquery, Value, When
from django.shortcuts import get_object_or_404

from studies.models import Job, Member, PhotoSet, Study

VIEWER, EDITOR, OWNER = ROLES = "viewer", "editor", "owner"


def list_studies(user: User) -> QuerySet[Study]:
    """Give each study with the user's `role` in it."""
    own = Q(owner=user) | Q(owner=None) if user.is_staff else Q(owner=user)
    shared = Member.objects.filter(study=OuterRef("pk"), user=user).values("role")
    role = Case(When(own, then=Value(OWNER)), default=Subquery(shared), output_field=CharField())
    studies: QuerySet[Any] = Study.objects.all()  # The stubs would take `role` for a clash.
    return studies.annotate(role=role).filter(role__isnull=False).order_by("-launched_at")


def holds_role(study: Study, role: str) -> bool:
    return ROLES.index(study.role) >= ROLES.index(role)


def open_study(user: User, slug: str, role: str = VIEWER) -> Study:
    study = get_object_or_404(list_studies(user), slug=slug)
    if not holds_role(study, role):
        raise PermissionDenied(f"Only the study's {role} may do that.")
    return study


def open_photo_set(user: User, slug: str) -> PhotoSet:
    return get_object_or_404(user.photo_sets, slug=slug)


def list_usable_sets(user: User, study: Study | None) -> QuerySet[PhotoSet]:
    """A study may use its editor's photo sets, and keep those that it has."""
    kept = study.photo_sets.values("pk") if study else []
    return PhotoSet.objects.filter(Q(owner=user) | Q(pk__in=kept)).order_by("-created_at")


def list_jobs(user: User) -> QuerySet[Job]:
    visible = Q(photo_set__owner=user) | Q(study__in=list_studies(user).values("pk"))
    jobs = Job.objects.filter(visible).select_related("study", "photo_set")
    return jobs.defer("study__design", "photo_set__attributes").order_by("-pk")


def open_job(user: User, number: int, role: str = VIEWER) -> Job:
    job = get_object_or_404(list_jobs(user), pk=number)
    if job.study and role != VIEWER:
        open_study(user, job.study.slug, role)
    return job
