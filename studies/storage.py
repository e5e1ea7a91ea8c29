"""Where photos are kept: in the data folder, or in a bucket.

The algorithms work on files. So work is done below `settings.FILES`, between a `fetch` and a
`publish`. Without a bucket, that folder is the store, and both do nothing.
"""

from __future__ import annotations

import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from django.conf import settings

if TYPE_CHECKING:
    from studies.bucket import Bucket


def open_bucket() -> Bucket | None:
    if not settings.BUCKET:
        return None
    from studies.bucket import Bucket

    return Bucket(settings.BUCKET)


def name_file(path: Path) -> str:
    """Name a file so that it is found on any machine, unless it is the user's own."""
    inside = any(path.is_relative_to(root) for root in (settings.MEDIA_ROOT, settings.PHOTO_SETS))
    return path.relative_to(settings.FILES).as_posix() if inside else str(path.absolute())


def find_file(name: str) -> Path:
    return settings.FILES / name


def read_file(path: Path) -> bytes:
    bucket = open_bucket()
    return (
        bucket.read(path) if bucket and path.is_relative_to(settings.FILES) else path.read_bytes()
    )


def list_local(path: Path) -> list[Path]:
    """A name that starts with a period is that of a file still being written."""
    found = path.rglob("[!.]*") if path.is_dir() else [path]
    return [each for each in found if each.is_file()]


def list_files(path: Path) -> list[Path]:
    """List a stored file, or all those below a folder."""
    bucket = open_bucket()
    return bucket.list_files(path) if bucket else list_local(path)


def exists(path: Path) -> bool:
    bucket = open_bucket()
    return bool(bucket.list_files(path)) if bucket else path.exists()


def fetch(path: Path) -> None:
    """Make a local copy of a file or a folder, if there is one."""
    if bucket := open_bucket():
        fetch_files(bucket.list_files(path))


def fetch_files(paths: Iterable[Path]) -> None:
    if bucket := open_bucket():
        bucket.repeat(bucket.download, (path for path in paths if not path.exists()))


def publish(*paths: Path) -> None:
    if bucket := open_bucket():
        bucket.repeat(bucket.upload, (file for path in paths for file in list_local(path)))


def remove_local(path: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def forget(*paths: Path) -> None:
    """Remove local copies, which would outlive the erasure of a person on another machine."""
    for path in paths if settings.BUCKET else ():
        remove_local(path)


def forget_all() -> None:
    forget(*settings.MEDIA_ROOT.iterdir(), *settings.PHOTO_SETS.iterdir())


def erase(*paths: Path) -> None:
    """Remove files or folders for good."""
    if bucket := open_bucket():
        bucket.repeat(lambda path: bucket.delete(bucket.list_files(path)), paths)
    for path in paths:
        remove_local(path)


def erase_files(paths: Collection[Path]) -> None:
    """For many files, which a bucket removes a thousand at a time."""
    if bucket := open_bucket():
        bucket.delete(paths)
    for path in paths:
        path.unlink(missing_ok=True)


def copy_folder(source: Path, target: Path) -> None:
    fetch(source)
    if source.is_dir():
        shutil.copytree(source, target, ignore=shutil.ignore_patterns(".*"))
        publish(target)
    forget(source, target)
