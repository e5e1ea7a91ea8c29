"""A whole installation in one zip: its rows as a SQLite file, and its photos.

The rows have that one form whichever database they come from or go to. A backup of an earlier
version is migrated as it is restored.
"""

import contextlib
import itertools
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DatabaseError, connection, connections
from django.db.migrations.loader import MigrationLoader
from django.db.models import Count, Max

from protection.errors import UserError
from protection.files import write_whole
from protection.progress import progress_bar
from studies import models, storage
from studies.locks import one_at_a_time

ROWS = "facestudy.sqlite3"
COPY = "backup"  # the alias of that file
TRIES = 3
CHUNK = 2000
PASSING = ("embeddings", "handoff")  # folders of a study that are made again when needed
TABLES: list[Any] = [  # Sessions, batches and computed results are left out.
    *[User, models.Token, models.PhotoSet, models.Photo, models.Study, models.Member],
    *[models.Study.photo_sets.through, models.Job, models.Measurement, models.Version],
    *[models.Picture, models.Invitation, models.Rater, models.Trial, models.Answer],
]


@contextlib.contextmanager
def open_copy(path: Path) -> Iterator[None]:
    """Make a SQLite file, new or of an earlier version, usable under the alias COPY."""
    file = {"ENGINE": "django.db.backends.sqlite3", "NAME": path}
    connections.settings[COPY] = connections.configure_settings({"default": file})["default"]
    try:
        try:
            loader = MigrationLoader(connections[COPY])
        except DatabaseError as error:
            raise zipfile.BadZipFile(error) from None
        if set(loader.applied_migrations) - set(loader.disk_migrations):
            raise UserError("That backup is of a newer facestudy. Upgrade, and try again.")
        call_command("migrate", database=COPY, verbosity=0)
        yield
    finally:
        connections[COPY].close()
        del connections[COPY], connections.settings[COPY]


def copy_rows(source: str, target: str) -> None:
    for table in TABLES:
        rows = table.objects.using(source).order_by("pk").iterator(CHUNK)
        while chunk := list(itertools.islice(rows, CHUNK)):
            table.objects.using(target).bulk_create(chunk)


@contextlib.contextmanager
def one_moment() -> Iterator[None]:
    """Read as of one moment. Django's own transaction would make SQLite's raters wait."""
    sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:
        cursor.execute("BEGIN" if sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def count_files(alias: str) -> list[Any]:
    """This changes whenever a file that a row names is removed."""
    tables = models.Picture.objects.exclude(file=""), models.Photo.objects, models.Version.objects
    return [table.using(alias).aggregate(Count("pk"), Max("pk")) for table in tables]


def list_photos() -> list[Path]:
    made = [
        path
        for path in storage.list_files(settings.MEDIA_ROOT)
        if (parts := path.relative_to(settings.MEDIA_ROOT).parts)[1:]
        and parts[1] not in PASSING
        and not parts[0].startswith(".")
    ]
    return sorted(made + storage.list_files(settings.PHOTO_SETS))


def write_archive(file: Path, scratch: Path) -> bool:
    """Say whether the photos are still those that the rows name. Answers may come meanwhile."""
    with open_copy(scratch / ROWS), one_moment():
        copy_rows("default", COPY)
        before = count_files(COPY)
    photos = list_photos()
    with (
        zipfile.ZipFile(file, "w") as archive,
        progress_bar("Saving photos", len(photos)) as advance,
    ):
        archive.write(scratch / ROWS, ROWS, zipfile.ZIP_DEFLATED, compresslevel=1)
        for path in storage.list_local(settings.LOCALE_PATHS[0]):
            archive.write(path, path.relative_to(settings.HOME))
        for start in range(0, len(photos), CHUNK // 10):
            some = photos[start : start + CHUNK // 10]
            try:
                storage.fetch_files(some)
                for path in some:
                    archive.write(path, storage.name_file(path))
            except FileNotFoundError:
                return False
            storage.forget(*some)
            advance(len(some))
    return before == count_files("default")


def back_up(out: Path) -> None:
    if out.exists():
        raise UserError(f"{out} exists. Choose another name.")
    with write_whole(out) as file:
        file.touch(mode=0o600)  # It holds faces and recruiters' ids.
        for _ in range(TRIES):
            with tempfile.TemporaryDirectory(prefix=".", dir=settings.HOME) as scratch:
                if write_archive(file, Path(scratch)):
                    with file.open("r+b") as written:
                        os.fsync(written.fileno())
                    return
        raise UserError("Photos kept changing during the backup. Try again when no job is running.")


def place_member(name: str) -> Path:
    parts = PurePosixPath(name).parts
    roots = {"studies": settings.FILES, "photosets": settings.FILES, "locale": settings.HOME}
    if len(parts) < 2 or parts[0] not in roots or ".." in parts:
        raise UserError(f"{name!r:.200} has no place in a backup.")
    path = roots[parts[0]].joinpath(*parts)
    if not path.resolve().is_relative_to((roots[parts[0]] / parts[0]).resolve()):
        raise UserError(f"{name!r:.200} has no place in a backup.")
    return path


def require_unused() -> None:
    used = User.objects.exclude(last_login=None), models.Study.objects, models.PhotoSet.objects
    if any(rows.exists() for rows in used):
        raise UserError(
            "This installation is in use, and a backup never replaces data. Restore into a new"
            " FACESTUDY_HOME, or a new database."
        )


def unpack_photos(archive: zipfile.ZipFile) -> None:
    places = {n: place_member(n) for n in archive.namelist() if n != ROWS and not n.endswith("/")}
    with progress_bar("Restoring photos", len(places)) as advance:
        for name, path in places.items():
            with (
                archive.open(name) as source,
                write_whole(path) as scratch,
                scratch.open("wb") as file,
            ):
                shutil.copyfileobj(source, file)
            if not name.startswith("locale/"):
                storage.publish(path)
                storage.forget(path)
            advance(1)


def restore(file: Path) -> None:
    """The rows come last and all at once, so a restore that fails can be run again."""
    require_unused()
    try:
        with (
            zipfile.ZipFile(file) as archive,
            tempfile.TemporaryDirectory(prefix=".", dir=settings.HOME) as scratch,
        ):
            if ROWS not in archive.namelist():
                raise zipfile.BadZipFile("it has no database")
            with open_copy(Path(archive.extract(ROWS, scratch))):
                unpack_photos(archive)
                with one_at_a_time(), connection.cursor() as cursor:
                    require_unused()
                    User.objects.all().delete()  # the one that a new server makes for its link
                    copy_rows(COPY, "default")
                    for statement in connection.ops.sequence_reset_sql(no_style(), TABLES):
                        cursor.execute(statement)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise UserError(f"{file} is not a whole backup: {error}.") from None
