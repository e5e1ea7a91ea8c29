"""The limits of an uploaded zip, and unpacking it within them."""

import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from protection.archives import MAX_PHOTO_BYTES, name_photo, read_zip_name, strip_top
from protection.errors import PhotoError, UserError

MAX_ARCHIVE_BYTES = 4 * 10**9
MAX_UNPACKED_BYTES = 8 * 10**9
MAX_PHOTOS = 50_000
MAX_DEPTH = 10
MAX_NAME_BYTES, MAX_PATH_BYTES = 200, 1000
ENCRYPTED_FLAG = 0x1
LIMITS = (
    f"Up to {MAX_PHOTOS:,} photos of {MAX_PHOTO_BYTES // 10**6} MB each, in a zip of"
    f" {MAX_ARCHIVE_BYTES // 10**9} GB that unpacks to {MAX_UNPACKED_BYTES // 10**9} GB."
)

Members = dict[PurePosixPath, zipfile.ZipInfo]


@contextmanager
def open_archive(file: Path | IO[bytes]) -> Iterator[zipfile.ZipFile]:
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        raise UserError("That is not a zip file, or it is cut off.") from None
    with archive:
        yield archive


def check_member(name: PurePosixPath, member: zipfile.ZipInfo) -> None:
    sizes = [len(part.encode()) for part in name.parts]
    plain = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    faults = {
        f"lies over {MAX_DEPTH} folders deep": len(sizes) > MAX_DEPTH + 1,
        "has too long a name": max(sizes) > MAX_NAME_BYTES or sum(sizes) > MAX_PATH_BYTES,
        "has a control character in its name": re.search(r"[\x00-\x1f]", str(name)),
        f"is larger than {MAX_PHOTO_BYTES // 10**6} MB": member.file_size > MAX_PHOTO_BYTES,
        "has a password. Zip the folder without one": member.flag_bits & ENCRYPTED_FLAG,
        "is compressed in an unusual way. Upload the folder instead": not plain,
    }
    for fault, found in faults.items():
        if found:
            raise UserError(f"{str(name)!r:.200} {fault}.")


def list_members(archive: zipfile.ZipFile) -> Members:
    """Give the photos by their names in the set, which leave out folders that hold them all."""
    members: Members = {}
    for member in archive.infolist():
        if name := name_photo(read_zip_name(member)):
            check_member(name, member)
            if members.setdefault(name, member) is not member:
                raise UserError(f"{str(name)!r:.200} is in the archive twice.")
    if not members:
        raise UserError("The archive holds no photos.")
    if len(members) > MAX_PHOTOS or measure_members(members) > MAX_UNPACKED_BYTES:
        raise UserError(f"The archive is too large. {LIMITS}")
    return dict(sorted(strip_top(members).items()))


def measure_members(members: Members) -> int:
    return sum(member.file_size for member in members.values())


def unpack_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: Path) -> None:
    """Write an entry as a plain file, even if it is a link. Reading stops at its stated size."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with archive.open(member) as source, path.open("xb") as target:
            shutil.copyfileobj(source, target)
    except (FileExistsError, NotADirectoryError):
        raise PhotoError("has the same name as another file") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError):
        path.unlink(missing_ok=True)
        raise PhotoError("is damaged in the archive") from None
