"""Taking in a photo set and its table of attributes, and counting what it holds."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.storage import FileSystemStorage
from django.core.files.uploadedfile import UploadedFile
from django.db.models import Count, Min, OuterRef, Q, QuerySet, Subquery

from evaluation.output.spreadsheet import render_rows, write_csv
from evaluation.people.attributes import read_attributes
from protection.errors import UserError
from studies import storage
from studies.jobs.queue import queue_scan
from studies.locks import one_at_a_time
from studies.models import Job, PhotoSet
from studies.photosets import archives
from studies.slugs import choose_slug

SPARE_BYTES = 10**9  # An upload must leave room for raters' answers.


def require_room(size: int) -> None:
    if size + SPARE_BYTES > shutil.disk_usage(settings.PHOTO_SETS).free:
        raise UserError("The server's disk has too little room for these photos.")


def is_taken(slug: str) -> bool:
    return PhotoSet.objects.filter(slug=slug).exists() or storage.exists(settings.PHOTO_SETS / slug)


def create_photo_set(user: User, archive: UploadedFile, name: str = "", **terms: str) -> PhotoSet:
    """Check an archive's list of files, and leave it for the worker to unpack."""
    with archives.open_archive(archive) as opened:
        require_room(archives.measure_members(archives.list_members(opened)))
    name = name or Path(archive.name or "").stem[:200] or "Photos"
    with one_at_a_time():
        photo_set = user.photo_sets.create(
            slug=choose_slug(name, "photos", is_taken), name=name, **terms
        )
    try:  # No transaction is open, since a bucket may take minutes.
        local = FileSystemStorage(settings.PHOTO_SETS, allow_overwrite=True)
        local.save(photo_set.archive.name, archive)  # A large upload is moved, not copied.
        storage.publish(photo_set.archive)
        queue_scan(photo_set)
    except OSError as error:
        photo_set.archive.unlink(missing_ok=True)
        photo_set.delete()
        raise UserError(f"The photos could not be stored: {error.strerror or error}") from None
    finally:
        storage.forget(photo_set.archive)
    return photo_set


def describe_photo_set(photo_set: PhotoSet, terms: dict[str, str]) -> None:
    PhotoSet.objects.filter(pk=photo_set.pk).update(**terms)  # A job may be changing the rest.


def list_photo_sets(user: User) -> QuerySet[Any]:
    """Give each set with its counts, and the number of its latest job."""
    usable = Q(photos__checked=True, photos__problem="")
    jobs = Job.objects.filter(photo_set=OuterRef("pk")).order_by("-pk")
    return user.photo_sets.order_by("-created_at").annotate(
        job=Subquery(jobs.values("pk")[:1]),
        people=Count("photos__person", filter=~Q(photos__person=""), distinct=True),
        faces=Count("photos", filter=usable),
        failed=Count("photos", filter=~Q(photos__problem="")),
    )


def list_people(photo_set: PhotoSet) -> QuerySet[Any, Any]:
    people = photo_set.photos.exclude(person="").values("person").order_by("person")
    return people.annotate(
        photos=Count("pk"), faces=Count("pk", filter=Q(checked=True, problem="")), first=Min("pk")
    )


def read_table(photo_set: PhotoSet, table: UploadedFile) -> None:
    """Take a CSV or Excel table with a column `person`, for results by group."""
    people = {row["person"] for row in list_people(photo_set)}
    with tempfile.TemporaryDirectory(dir=settings.PHOTO_SETS) as folder:
        path = Path(folder, "table").with_suffix(Path(table.name or "").suffix[:10])
        path.write_bytes(table.read())
        try:
            save_attributes(photo_set, read_attributes(path, people))
        except UserError as error:
            raise UserError(str(error).replace(str(path), table.name or "")) from None


def save_attributes(photo_set: PhotoSet, attributes: dict[str, dict[str, str]]) -> None:
    photo_set.attributes = attributes
    photo_set.save(update_fields=["attributes"])
    storage.erase(photo_set.table)
    if rows := [{"person": person, **values} for person, values in attributes.items()]:
        write_csv(render_rows(rows), photo_set.table)
        storage.publish(photo_set.table)
        storage.forget(photo_set.table)
