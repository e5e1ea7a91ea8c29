"""Zip files of photos, as each system writes them. No entry can leave the set's folder."""

import re
import shutil
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO

from protection.errors import PhotoError, UserError
from protection.files import PHOTO_SUFFIXES

MAX_ARCHIVE_BYTES = 4 * 10**9
MAX_UNPACKED_BYTES = 8 * 10**9
MAX_PHOTO_BYTES = 200 * 10**6
MAX_PHOTOS = 50_000
MAX_DEPTH = 10
MAX_NAME_BYTES, MAX_PATH_BYTES = 200, 1000
UTF8_FLAG, ENCRYPTED_FLAG = 0x800, 0x1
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


def read_name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & UTF8_FLAG:
        with suppress(UnicodeError):  # macOS and Linux write UTF-8 without saying so.
            name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name).replace("\\", "/")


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
        text = read_name(member)
        name = PurePosixPath(text)
        if name.is_absolute() or ".." in name.parts or re.search(r"(^|/)[A-Za-z]:", text):
            raise UserError(f"{text!r:.200} would lie outside the archive's folder.")
        hidden = any(part.startswith((".", "__MACOSX")) for part in name.parts)
        if hidden or text.endswith("/") or name.suffix.lower() not in PHOTO_SUFFIXES:
            continue
        check_member(name, member)
        if members.setdefault(name, member) is not member:
            raise UserError(f"{text!r:.200} is in the archive twice.")
    if not members:
        raise UserError("The archive holds no photos.")
    if len(members) > MAX_PHOTOS or measure_members(members) > MAX_UNPACKED_BYTES:
        raise UserError(f"The archive is too large. {LIMITS}")
    while len({name.parts[0] for name in members}) == 1 and min(len(n.parts) for n in members) > 1:
        members = {PurePosixPath(*name.parts[1:]): each for name, each in members.items()}
    return dict(sorted(members.items()))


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
